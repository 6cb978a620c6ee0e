"""Posteriors as other libraries give them. xarray stands in for ArviZ, which is built on it."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

from ratecheck import InputError, Study, check_rate, distance, load
from ratecheck.core.chains import by_chain
from ratecheck.models import OwnModel

SIZES, RATE = [100, 1600, 25_600], "n^(-1/4)"
BETA = np.array([1.0, -2.0, 0.5])


def labelled(draws):
    places = {"chain": range(draws.shape[0]), "draw": range(draws.shape[1])}
    return xr.DataArray(draws, places, ["chain", "draw", "k"][: draws.ndim], name="d")


def extracted(draws):
    return labelled(draws).stack(sample=["chain", "draw"])


def tidy(draws):
    return labelled(draws).to_dataframe().reset_index()


FORMS = {
    "an array": lambda x: x,
    "draws first": lambda x: labelled(x).T,
    "az.extract": extracted,
    "az.extract, without its index": lambda x: extracted(x).reset_index("sample"),
    "only the chains' labels": lambda x: extracted(x).reset_index("sample").drop_vars("draw"),
    "a frame without names": lambda x: labelled(x).to_series().rename(None).to_frame(),
    "a stacked Dataset": lambda x: extracted(x).to_dataset(),
    "a Series": lambda x: labelled(x).T.to_series(),
    "a shuffled Series": lambda x: labelled(x).to_series().sample(frac=1, random_state=0),
    "a frame's index": lambda x: labelled(x).to_dataframe(),
    "a frame's index and columns": lambda x: extracted(x).to_dataframe(),
    "a frame's shuffled columns": lambda x: tidy(x).sample(frac=1, random_state=0),
    "a row for each chain": lambda x: labelled(x).to_pandas(),
    "a column for each chain": lambda x: labelled(x).T.to_pandas(),
    "a dictionary of columns": lambda x: tidy(x).to_dict("list"),
    "Stan's names": lambda x: tidy(x).set_axis(["chain__", "iter__", "d"], axis=1),
}


@pytest.mark.parametrize("form", FORMS)
def test_chains_are_seen_however_they_are_laid_out(form):
    def run(form, apart):
        def trial(n, rng):
            return FORMS[form](rng.lognormal(apart * np.arange(4)[:, None], 0.1, (4, 100)) / n**0.5)

        return check_rate(trial, SIZES, 1, RATE).evidence

    assert run(form, 1).unconverged.all()
    mixed, plain = run(form, 0), run("an array", 0)
    assert mixed.rows["ess"].tolist() == plain.rows["ess"].tolist()
    assert not mixed.unconverged.any()


@given(st.integers(1, 80), st.integers(1, 4), st.randoms(use_true_random=False))
def test_stacking_in_any_order_is_undone(chains, draws, random):
    values, size = np.arange(chains * draws * 2).reshape(chains, draws, 2), chains * draws
    shuffled = extracted(values).isel(sample=random.sample(range(size), size))
    assert np.array_equal(by_chain(shuffled, "x"), values)


@pytest.mark.parametrize(
    ("draws", "cause"),
    [
        (np.ones((500, 10)), "500 chains of 10 draws.*group_by_chain.*ratecheck.distance"),
        (np.ones((200, 512)), "200 chains of 512 draws"),
        (pd.DataFrame(np.ones((100, 4))), "100 chains of 4 draws"),
        (np.ones((4, 100, 3)), r"shape \(4, 100, 3\).*ratecheck.distance"),
        (extracted(np.ones((4, 100, 3))), r"shape \(4, 100, 3\)"),
        (labelled(np.ones((4, 9, 30))).mean(["chain", "draw"]), r"indexed by \['k'\]"),
        (labelled(np.ones((4, 9, 30))).to_series(), "several values for one draw"),
        (pd.DataFrame(np.ones((4, 100))).stack(), "not one value for each chain"),
        (extracted(np.ones((4, 100)))[:350], "equally many"),
        (xr.DataTree.from_dict({"posterior": labelled(np.ones((4, 9))).to_dataset()}), "distance`"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_what_is_not_chains_by_draws_is_refused(draws, cause):
    with pytest.raises(InputError, match=f"(?s){cause}"):
        check_rate(lambda n, rng: draws, SIZES, 1)


def test_many_chains_with_labels_and_one_column_of_draws_are_taken():
    for make in (lambda x: labelled(x.reshape(100, 10)), lambda x: x[:, None]):
        result = check_rate(lambda n, rng, make=make: make(rng.random(1000)) / n, SIZES, 2)
        assert not result.evidence.troubled.any()


def test_density_draws_must_have_their_chains_first():
    model = OwnModel(fit=lambda x, grid, rng: np.ones((100, 4, 64)), points=64)
    with pytest.raises(InputError, match="100 chains of 4 draws"):
        model.trial("uniform")(10, np.random.default_rng(0))


@pytest.mark.parametrize("no", [False, 0, np.nan, np.array([True, False])])
def test_a_trial_may_say_that_it_has_not_converged(no, tmp_path):
    def trial(n, rng):
        return {"error": rng.uniform(1, 1.1) / n, "converged": True if n < 1000 else no}

    check_rate(trial, SIZES, 5, RATE, folder=tmp_path)
    (result,) = load(tmp_path)
    assert [row.unconverged for row in result.by_size] == [0, 5, 5]
    assert result.verdict == "inconclusive"


def test_counts_and_times_are_recorded_and_judged_only_on_request():
    others = {"divergences": 0, "n_divergent": 2, "Time": 1.0, "wall_seconds": 1.0, "lp__": -3.0}

    def trial(n, rng):
        return others | dict.fromkeys(["kl_divergence", "time_error"], 1 / n)

    results = Study(trial, SIZES, replicates=2).run()
    assert [each.metric for each in results] == ["kl_divergence", "time_error"]
    assert set(results.summaries().outcome) == others.keys()
    assert check_rate(trial, SIZES, 2, metric="Time").slope == pytest.approx(0)
    assert check_rate(lambda n, rng: {"time": n}, SIZES, 2).slope == pytest.approx(1)


def posterior(n, rng):
    noise = rng.normal(size=(4, 100, 4)) / n**0.5
    return {"beta": BETA + noise[..., :3], "sigma": 2 + noise[..., 3]}


def dataset(draws):
    return xr.Dataset({name: labelled(each) for name, each in draws.items()})


FITS = {
    "a dictionary": dict,
    "a Dataset": lambda draws: dataset(draws).transpose("k", "draw", "chain"),
    "az.extract": lambda draws: dataset(draws).stack(sample=["chain", "draw"]),
    "InferenceData": lambda draws: SimpleNamespace(posterior=dataset(draws)),
    "a DataTree": lambda draws: xr.DataTree.from_dict({"posterior": dataset(draws)}),
}


@pytest.mark.parametrize("form", FITS)
def test_a_distance_is_the_norm_of_each_draw(form):
    draws, truth = posterior(100, np.random.default_rng(0)), {"beta": BETA, "sigma": 2}
    gaps = np.abs([*(draws["beta"][2, 7] - BETA), draws["sigma"][2, 7] - 2])
    for metric, expected in (
        ("l1", sum(gaps)),
        ("L2", sum(gaps**2) ** 0.5),
        ("sup", max(gaps)),
        (lambda draw, true: abs(draw["beta"][1] - true["beta"][1]), gaps[1]),
    ):
        found = distance(FITS[form](draws), truth, metric)
        assert found.outcomes["distance"][2, 7] == pytest.approx(expected)
        assert found.diagnostics["distance"].converged


@pytest.mark.parametrize("nested", [False, True])
def test_two_modes_at_one_distance_have_not_converged(nested):
    def run(signs):
        def trial(n, rng):
            beta = rng.normal(size=(4, 200, 300))
            beta[..., 123] += np.array(signs)[:, None]
            beta[..., 5] = 0  # fixed by the model
            found = distance({"beta": beta / n**0.5}, {"beta": 0})
            return {"l2": found, "seconds": 1} if nested else found

        return check_rate(trial, SIZES, 1, RATE).evidence.unconverged

    assert run([1, 1, -1, -1]).all()
    assert not run([1, 1, 1, 1]).any()


@pytest.mark.parametrize(("count", "unconverged"), [(0, False), (4, False), (5, True)])
def test_divergences_are_counted_and_many_spoil_a_fit(count, unconverged):
    def trial(n, rng, tree):
        draws, marks = posterior(n, rng), np.arange(400).reshape(4, 100) < count
        groups = {"posterior": dataset(draws), "sample_stats": dataset({"diverging": marks})}
        fit = xr.DataTree.from_dict(groups) if tree else draws | {"divergent__": marks}
        return distance(fit, {"sigma": 2})

    results = Study(trial, SIZES, grid={"tree": [0, 1]}, replicates=1).run()
    assert [each.evidence.unconverged.all() for each in results] == [unconverged] * 2
    assert results.summaries()["mean"].tolist() == [count] * 6
    assert ("diverged" in repr(results[0])) == bool(count)


@pytest.mark.parametrize(
    ("fit", "truth", "metric", "cause"),
    [
        ({"beta": np.ones((500, 3))}, {"beta": BETA}, "l2", "group_by_chain"),
        ({"beta": np.ones(500)}, {"beta": 1}, "l2", "group_by_chain"),
        ({"beta": np.ones((2, 50, 1))}, {"beta": BETA}, "l2", r"\(chains, draws, 3\)"),
        ({"beta": np.ones((2, 50))}, {"beat": 1}, "l2", "did you mean 'beta'"),
        ({"beta": np.ones((2, 50))}, {"beta": 1}, "l3", "unknown metric"),
        ({"beta": np.ones((2, 50))}, {"beta": 1}, lambda draw, true: BETA, "one number"),
        ({"a": np.ones((2, 50)), "b": np.ones((1, 50))}, {"a": 1, "b": 1}, "l2", "differ"),
        ({"beta": np.ones((2, 50))}, 1, "l2", "by name"),
        (np.ones((2, 50)), {"beta": 1}, "l2", "ArviZ object"),
    ],
)
def test_a_posterior_that_does_not_suit_its_truth_is_refused(fit, truth, metric, cause):
    with pytest.raises(InputError, match=cause):
        distance(fit, truth, metric)


def test_a_replay_gives_the_posterior_that_was_measured():
    study = Study(
        model={"name": "polya-tree", "upper": 8}, truths="step", sizes=SIZES, replicates=2
    )
    again = study.replay(1600, 1).posterior.distance(study.experiments[0].truth, "l1")
    assert again.mean() == pytest.approx(study.run()[0].evidence.mean[3])
