"""Hyperparameters that are functions of the data, from one fit up to a theorem's assumptions."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ratecheck import InputError, Rate, Study
from ratecheck.conditions.assumptions import theorem_for
from ratecheck.conditions.builtin import conditions_of
from ratecheck.conditions.rules import settles
from ratecheck.metrics import parse_metric
from ratecheck.models import GaussianDP, GaussianSequence, MonotoneDP, MonotoneFinite, PolyaTree
from ratecheck.truths import Exponential, Laplace, Normal, PowerSequence, Rough, Uniform

X = Exponential().sample(60, np.random.default_rng(0))
SIZES = [100, 400, 1600]


def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize(
    ("model", "fixed", "values"),
    [
        (MonotoneDP, {}, {"upper": 9, "shape": 3, "gamma": 0.4, "mass": 2}),
        (MonotoneDP, {"data": "censored"}, {"upper": 8, "total_mass_prior": (2, 1)}),
        (MonotoneDP, {"upper": 8, "data": "poisson"}, {"mass_prior": (2, 2), "gamma_sd": 1}),
        (MonotoneFinite, {"upper": 8}, {"components": 3, "dirichlet": 2}),
        (GaussianDP, {}, {"base": (-1, 2), "mass": 2, "sigma_prior": (2, 1)}),
        (GaussianDP, {}, {"base_prior": (0, 1, 2, 2), "mass_prior": (2, 2)}),
        (PolyaTree, {}, {"upper": 8, "c": 2, "levels": (1, 4)}),
        (GaussianSequence, {}, {"alpha": 1, "gamma": 0.5}),
    ],
)
def test_a_rule_gives_the_draws_of_its_value(model, fixed, values):
    rules = {key: lambda x, value=value: np.array(value) for key, value in values.items()}
    truth = PowerSequence(beta=1) if model is GaussianSequence else Exponential()
    plain, ruled = (model(**fixed, **each).trial(truth)(60, rng()) for each in (values, rules))
    for name, draws in plain.outcomes.items():
        assert np.array_equal(draws, ruled.outcomes[name])
    recorded = [x for name, x in ruled.outcomes.items() if name not in plain.outcomes]
    assert sorted(recorded) == sorted(np.hstack(list(values.values())))


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.lists(st.floats(0.01, 8), min_size=1, max_size=9))
def test_a_rule_sees_the_data_and_cannot_change_them(values):
    def spoiling(x):
        x *= 2
        return x.mean()

    x = np.array(values)
    found = PolyaTree(upper=8, c=spoiling, levels=(1, 1)).fit(x, rng=0, draws=2)
    plain = PolyaTree(upper=8, c=2 * x.mean(), levels=(1, 1)).fit(values, rng=0, draws=2)
    assert found.chosen == {"c": 2 * np.mean(values)}
    assert np.array_equal(found.heights, plain.heights)


def test_a_rule_gets_the_exposure_or_n_if_it_asks():
    model = MonotoneDP(upper=8, mass=lambda x, exposure: len(x) / exposure)
    assert model.fit(X, exposure=30, draws=1).chosen == {"mass": 2}
    assert GaussianSequence(gamma=lambda x, n: 1 / n).fit(X, 4).gamma == 0.25


@pytest.mark.parametrize("value", [None, "2", True, np.nan, np.inf, -1, (1, 2), [[1]], len, 1j])
def test_nonsense_from_a_rule_is_refused(value):
    with pytest.raises(InputError, match=r"rule.*gamma"):
        MonotoneDP(upper=8, gamma=lambda x: value).fit(X)


def test_a_sample_that_is_thinned_reaches_the_rule_whole():
    trial = MonotoneDP(upper=8, mass=lambda x: len(np.unique(x)) / 1e5).trial("step")
    assert trial(110_000, rng()).outcomes["mass"] == pytest.approx(1.1)
    with pytest.raises(InputError, match="whole sample"):
        Study(trial, sizes=[10, 100, 10**9])


def test_a_chosen_interval_leaves_the_truth_beyond_it_in_the_distance():
    tree = PolyaTree(upper=lambda x: 2 * x.max(), c=1e12, levels=(1,)).fit([2], draws=1)
    assert tree.l1(Uniform()).item() == pytest.approx(1, abs=1e-4)
    assert tree.l2(Uniform()).item() == pytest.approx(8**-0.5, abs=1e-4)


def test_a_rough_prior_from_a_rule_gets_the_coordinates_that_it_needs():
    models = GaussianSequence(alpha=0.2), GaussianSequence(alpha=lambda x: 0.2)
    plain, ruled = (m.trial(PowerSequence(beta=3))(10**5, rng()).outcomes["l2"] for m in models)
    assert np.array_equal(plain, ruled)


def poisson(**rules):
    return MonotoneDP(upper=8, data="poisson", **rules)


@pytest.mark.parametrize(
    ("model", "truth", "status"),
    [
        (poisson(gamma=lambda x: 1 / x.mean()), Exponential(), "supported"),
        (poisson(gamma=lambda x: x.max()), Exponential(), "supported"),  # it rises, to a limit
        (poisson(gamma=lambda x: 1 + (x[0] > 2)), Exponential(), "supported"),  # it has no limit
        (GaussianDP(base=lambda x: (x.mean(), x.var())), Normal(loc=-1e4, scale=9), "supported"),
        (GaussianDP(base=lambda x: (0, np.log(len(x)) ** 2)), Laplace(), "supported"),
        (poisson(gamma=lambda x: np.log(len(x))), Exponential(), "contradicted"),
        (poisson(mass=len), Exponential(), "contradicted"),
        (GaussianDP(base=lambda x: (len(x) ** 2, 1)), Normal(), "contradicted"),
        (GaussianDP(base=lambda x: (0, x.var() / len(x))), Normal(), "contradicted"),
        (GaussianDP(base=lambda x: (0, len(x) ** 0.5)), Normal(), "contradicted"),
        (PolyaTree(upper=8, c=lambda x: 1 + 100 / len(x)), Exponential(), "inconclusive"),
        (poisson(gamma=lambda x: -1), Exponential(), "inconclusive"),
        (poisson(mass=lambda x: 1e9), Exponential(), "inconclusive"),
    ],
)
def test_a_rule_settles_or_drifts(model, truth, status):
    assert settles(model, truth, SIZES, rng())[0].status == status


@pytest.mark.parametrize(
    "model", [PolyaTree(upper=8, c=np.mean), GaussianDP(noise=Laplace(), mass=np.std)]
)
def test_a_model_with_no_other_conditions_has_its_rule_examined(model):
    (found,) = conditions_of(model, Exponential(), Rate.of(-0.3), SIZES, rng())
    assert (found.label, found.status) == ("(2.1)", "supported")


class Shifted(GaussianDP):
    def base_measure(self, data):
        return len(data) ** 2, 1


@pytest.mark.parametrize(
    ("model", "cause", "pending"),
    [
        (GaussianDP(sigma_prior=(2, 1), base=len), "(2.1)", True),
        (poisson(gamma=len), "(2.1)", True),
        (GaussianDP(sigma_prior=len), "`sigma_prior` does not depend", False),
        (poisson(shape=len), "`shape` does not depend", False),
        (MonotoneDP(upper=8, base="truncated-gamma", shape=3, gamma=len), "`gamma` does", False),
        (Shifted(sigma_prior=(2, 1)), "Shifted may change", False),
    ],
)
def test_no_theorem_is_inherited_unseen(model, cause, pending):
    truth = Rough(beta=1) if isinstance(model, GaussianDP) else Exponential()
    rate = theorem_for(model, truth, parse_metric("l1"))
    (unmet,) = rate.unmet
    assert cause in unmet
    assert bool(rate.pending) == pending


def test_a_grid_of_functions_is_named_recorded_and_examined():
    def steady(x):
        return 1 / x[0]

    grid = {"model.gamma": [steady, lambda x, n: n**-0.5, lambda x: 1 / 0, 2]}
    keys = {"truths": PowerSequence(beta=1), "sizes": SIZES, "replicates": 3, "rate": "theorem"}
    found = Study(model=GaussianSequence(), grid=grid, conditions=True, **keys).run()
    assert [c.parameters["model.gamma"] for c in found] == ["steady", "rule 2", "rule 3", 2]
    assert [bool(c.rate.unmet) for c in found] == [False, True, True, False]
    first = [each[0].status for each in found.conditions.values()]
    assert first == ["supported", "contradicted", "inconclusive", "true by construction"]
    assert found.outcomes["gamma"][1].mean == pytest.approx([0.1, 0.05, 0.025])
    assert "ZeroDivisionError: division by zero" in str(found[2])
    assert Study(model=GaussianSequence(gamma=steady), **keys).run()[0].rate.unmet


def test_a_rule_in_a_file_reaches_workers_and_an_edit_makes_its_fits_stale(cli):
    Path("rule.py").write_text("def gamma(x, n):\n    return 1 + 1 / n\n")
    Path("s.toml").write_text(
        'truths = [{name = "sequence", beta = 1}]\nsizes = [100, 400, 1600]\nreplicates = 2\n'
        'rate = "none"\ntime_limit = 60\nmodel = {name = "gaussian-sequence", gamma = "rule.py:gamma"}'
    )
    found = Study.from_file("s.toml").run("out", jobs=2, progress=False)
    assert found.outcomes["gamma"][0].mean[0] == pytest.approx(1.01)
    Path("rule.py").write_text("def gamma(x, n):\n    return 2\n")
    assert "stale: rule.py has changed" in cli("run", "s.toml", "--out", "out", "--jobs", 1)[2]


def test_another_function_makes_stored_fits_stale(tmp_path):
    def run(rule):
        model = PolyaTree(upper=8, c=rule, levels=(1, 1))
        return Study(model=model, truths="step", sizes=SIZES, replicates=2).run(tmp_path / "out")

    assert run(lambda x: x.mean())[0].slope == run(lambda x: x.mean())[0].slope
    with pytest.raises(InputError, match="stale"):
        run(lambda x: x.max())
