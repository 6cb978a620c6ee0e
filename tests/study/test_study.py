"""One engine behind every door: grids, outcomes, axes, identities and results."""

import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import ratecheck
from ratecheck import InputError, Study, check_rate
from ratecheck.models import GaussianSequence, OwnModel, PolyaTree
from ratecheck.study import conditions
from ratecheck.truths import OwnTruth, PowerSequence, SciPy, as_truth

SIZES = [100, 400, 1600, 6400]
RATE = "n^(-min(alpha, beta)/(2*alpha + 1))"
CALLS = []


def trial(n, rng, alpha=1, beta=1):
    CALLS.append((alpha, beta))
    draws = n ** (-min(alpha, beta) / (2 * alpha + 1)) * rng.lognormal(rng.normal(0, 0.05), 0.1, 20)
    return {"l2": draws, "covered": rng.random() < 0.8, "atoms": rng.poisson(1)}


def study(**changes):
    grid = {"alpha": [0.5, 1, 2], "beta": [1, 2]}
    keys = {"trial": trial, "sizes": SIZES, "grid": grid, "metrics": ["l2"], "rate": RATE}
    return Study(**keys | changes)


def test_a_grid_gives_tables_with_its_columns_and_survives_pickle_and_the_store(tmp_path):
    results = study().run(tmp_path)
    table, fits, others = results.table(), results.replicates(), results.summaries()
    assert list(table)[:4] == ["alpha", "beta", "check", "metric"]
    assert np.allclose(
        table.predicted, -np.minimum(table.alpha, table.beta) / (2 * table.alpha + 1)
    )
    assert np.allclose(table.slope, table.predicted, atol=0.01)
    assert (len(fits), fits.covered.dtype, set(others.outcome)) == (480, bool, {"covered", "atoms"})
    row = others.query("outcome == 'covered'").iloc[0]
    expected = stats.binomtest(int(fits.covered[:20].sum()), 20).proportion_ci()
    assert (row.low, row.high) == pytest.approx(expected)
    for again in (pickle.loads(pickle.dumps(results)), ratecheck.load(tmp_path)):
        assert again.table().equals(table)
    assert [each.name for each in results.select(alpha=2, beta=1)] == ["trial (alpha=2, beta=1)"]


def test_a_new_value_computes_only_what_is_new(tmp_path):
    study(grid={"alpha": [1], "beta": [1]}).run(tmp_path)
    CALLS.clear()
    grown = study(grid={"alpha": [1.0, 2], "beta": [1]})
    results = grown.run(tmp_path)
    assert (CALLS.count((1, 1)), CALLS.count((2, 1))) == (4, 81)  # with their reruns
    assert results.table().equals(grown.run().table())


def test_a_rate_may_be_a_function_of_the_parameters_and_is_stored_as_numbers(tmp_path):
    def rate(n, beta):
        return np.sqrt(beta * np.log(2 * n / beta) / n)

    formula = study(rate="sqrt(beta log(2n/beta)/n)").run().table()
    study(rate=rate).run(tmp_path)
    assert np.allclose(ratecheck.load(tmp_path).table().predicted, formula.predicted)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"grid": {"alpha": [], "beta": [1]}}, "empty list"),
        ({"grid": {"alpha": 1, "beta": [1]}}, "needs a list"),
        ({"grid": {"alpha": [1, 1.0], "beta": [1]}}, "twice"),
        (
            {"grid": {"alpha": [1], "beta": [1], "gamma": [1]}},
            "unexpected keyword argument 'gamma'",
        ),
        ({"grid": {"alpha": [1]}}, "unknown name 'beta'"),
        ({"grid": {"alpha": [print], "beta": [1]}}, "numbers, text or lists"),
        ({"grid": {"n": [1]}}, "cannot be a parameter"),
        ({"grid": {"alpha": range(1, 200), "beta": range(1, 200)}}, "the limit is 10,000"),
        ({"grid": {"alpha": range(10**12)}}, "limit of 10,000"),
        ({"tolerence": 0.1}, "did you mean 'tolerance'"),
        (
            {"trial": None, "model": "gaussian-sequence", "truths": "sequence"},
            "write model.alpha or truth.alpha",
        ),
        (
            {"trial": None, "model": "polya-tree", "truths": "step", "grid": {"model.uper": [8]}},
            "'upper'",
        ),
    ],
)
def test_a_bad_grid_is_refused_before_any_fit(changes, cause):
    CALLS.clear()
    with pytest.raises(InputError, match=cause):
        study(**changes)
    assert not CALLS


def test_every_door_gives_the_same_numbers(cli):
    Path("s.toml").write_text(
        'model = "gaussian-sequence"\ntruths = "sequence"\nsizes = [100, 400, 1600]\nreplicates = 3\n'
        'seed = 4\nrate = "n^(-beta/(2*beta + 1))"\n[grid]\ntruth.beta = [1]\nmodel.alpha = [2]'
    )
    model, truth = GaussianSequence(alpha=2), PowerSequence(beta=1)
    design = {"sizes": SIZES[:3], "replicates": 3, "seed": 4}
    means = Study.from_file("s.toml").run()[0].evidence.mean
    for result in (
        Study(model=model, truths=[truth], **design).run()[0],
        check_rate(model.trial(truth), **design),
    ):
        assert np.array_equal(result.evidence.mean, means)
    assert ratecheck.replay(model.trial(truth), 1600, 2, 4).outcomes["l2"].mean() == means[-1]
    assert repr(means[-1].item()) in cli("replay", "s.toml", "--n", 1600, "--replicate", 2)[1]


def test_a_case_with_its_own_trial_keeps_the_studys_metrics():
    results = Study(sizes=SIZES, metrics=["l2"], cases=[{"trial": trial}]).run()
    assert [each.metric for each in results] == ["l2"]


def test_an_identity_outlives_a_new_setting_but_not_a_new_default(tmp_path):
    def model(**defaults):
        fields = {
            "__annotations__": dict.fromkeys(defaults, float),
            "__module__": "ratecheck.later",
        }
        return type("Later", (GaussianSequence,), fields | defaults)()

    def run(model):
        return Study(model=model, truths=PowerSequence(beta=1), sizes=SIZES, replicates=2).run(
            tmp_path
        )

    seconds = run(model())[0].evidence.rows["seconds"].tolist()
    assert run(model(added=1.0))[0].evidence.rows["seconds"].tolist() == seconds
    for changed, name in ((model(added=2.0), "added"), (model(added=1.0, gamma=3.0), "gamma")):
        with pytest.raises(InputError, match=f"model.{name} was 1.0"):
            run(changed)


def test_conditions_are_stored_until_their_code_changes(tmp_path, monkeypatch, capsys):
    class Family:
        def gamma_set(self, n):
            return -1, 1

        def radius(self, n):
            return 1 / n

    def checked_again():
        Study(conditions=Family, sizes=SIZES, rate="log(n)/sqrt(n)").run(tmp_path)
        return "Checking the conditions" in capsys.readouterr().err

    assert [checked_again(), checked_again()] == [True, False]
    Family.radius = lambda self, n: 2 / n
    assert [checked_again(), checked_again()] == [True, False]
    monkeypatch.setattr(conditions, "_own_code", lambda: "another release")
    assert checked_again()


@pytest.mark.parametrize(("order", "verdict"), [(2, "holds"), (1, "holds"), (3, "violated")])
def test_a_step_size_tends_to_zero(tmp_path, order, verdict):
    def solver(h, rng):
        return h**2 * rng.lognormal(0, 0.01) * (10 if h > 0.5 else 1)

    keys = {"variable": "h", "rate": f"h^{order}", "max_size": 0.5}
    Study(solver, [1, 0.1, 0.05, 0.025], **keys).run(tmp_path)
    (result,) = ratecheck.load(tmp_path)
    assert (result.verdict, result.predicted) == (verdict, pytest.approx(order))
    assert result.interval[0] < result.slope == pytest.approx(2, abs=0.01)
    assert (result.sharpness == "faster") == (order == 1)
    assert "n =" not in repr(result)


@pytest.mark.parametrize(("power", "verdict"), [(1, "holds"), (2, "violated")])
def test_a_bound_may_grow_when_asked(power, verdict):
    def clusters(n, rng):
        return np.log(n) ** power * rng.lognormal(0, 0.02)

    assert check_rate(clusters, SIZES, rate="log(n)", grows=True).verdict == verdict
    with pytest.raises(InputError, match="`grows`"):
        check_rate(clusters, SIZES, rate="log(n)")


def test_a_comparison_sees_a_constant_factor_at_each_point_of_a_grid():
    def worse(n, rng, **point):
        return {"l2": 1.35 * trial(n, rng, **point)["l2"] * rng.lognormal(0, 0.05)}

    cases, compare = [{}, {"trial": worse}], [{"checks": ["trial", "worse"], "expect": "larger"}]
    results = study(cases=cases, compare=compare).run()
    assert len(results.comparisons) == 6
    assert results.exit_status == 0
    assert all(
        each.ratio_interval[0] < 1.35 < each.ratio_interval[1] for each in results.comparisons
    )
    assert "larger errors, 1.3" in str(results.comparisons[0])


class Triangle(stats.rv_continuous):
    def _pdf(self, x):
        return 1 - np.abs(x)


@pytest.mark.parametrize(
    ("source", "law", "tau"),
    [
        (lambda x: np.exp(-np.abs(x - 50)), stats.laplace(50), 1),
        (OwnTruth(lambda x: 1 - np.abs(x), support=(-1, 1)), stats.triang(0.5, -1, 2), np.inf),
        (Triangle(a=-1, b=1, name="uniform")(), stats.triang(0.5, -1, 2), np.inf),
        (stats.rv_histogram(([1], [2, 3]), density=True), stats.uniform(2), np.inf),
        (stats.hypsecant(), stats.hypsecant(), 1),
        (SciPy(distribution="laplace"), stats.laplace(), 1),
        (stats.moyal(), stats.moyal(), 1),
        (stats.t(3), stats.t(3), 0),
        *([(stats.Normal(mu=1, sigma=2), stats.norm(1, 2), 2)] if hasattr(stats, "Normal") else []),
    ],
)
def test_a_truth_of_ones_own_has_its_own_density_samples_and_tails(source, law, tau):
    truth, places = as_truth(source), law.ppf([0.1, 0.6, 0.9])
    assert truth.density(places) == pytest.approx(law.pdf(places), rel=1e-4)
    assert stats.kstest(truth.sample(2000, np.random.default_rng(0)), law.cdf).pvalue > 0.001
    assert truth.regularity.tau == pytest.approx(tau, abs=0.02)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (lambda x: 2 * x, "support"),
        (lambda x: 1 / (1 + x**2), "support"),
        (stats.poisson(3), "continuous"),
    ],
)
def test_what_is_no_usable_density_is_refused(source, cause):
    with pytest.raises(InputError, match=cause):
        as_truth(source)


def test_a_truth_in_a_file_is_the_truth_from_python_and_has_a_theorem(cli):
    def hump(x):
        return x * (1 - x)

    Path("mine.py").write_text("def hump(x):\n    return x * (1 - x)")
    entry = {"name": "mine.py:hump", "support": [0, 1], "beta": 2}
    keys = {"model": PolyaTree(upper=1), "sizes": [10, 20, 40], "replicates": 2}
    one, other = (
        Study(truths=each, **keys).run()[0] for each in (entry, OwnTruth(hump, support=(0, 1)))
    )
    assert np.array_equal(one.evidence.mean, other.evidence.mean)
    (check,) = Study(model="gaussian-dp", truths=entry, sizes=SIZES, rate="theorem").manifest.checks
    assert check.claim().rate.power == pytest.approx(-2 / 5)


def test_a_posterior_without_a_metric_says_so():
    posterior = PolyaTree(upper=8).fit([1, 2, 3], draws=2)
    with pytest.raises(InputError, match="has no metric sup"):
        posterior.distance(as_truth("step"), "sup")


def test_functions_that_look_alike_never_share_fits():
    def scaled(factor):
        return OwnModel(fit=lambda x, grid, rng: factor[0] * np.ones_like(grid), points=256)

    cases = [{"name": str(k), "model": scaled([k])} for k in (1, 2)]
    one, other = Study(truths="uniform", sizes=SIZES, replicates=1, cases=cases).run()
    assert one.evidence.mean[0] != other.evidence.mean[0]


def test_a_study_of_format_1_resumes_without_refitting_and_opening_it_changes_nothing(cli):
    shutil.copytree(Path(__file__).parent / "format-1-own", ".", dirs_exist_ok=True)
    before = Path("out/results.sqlite").read_bytes()
    old = ratecheck.load("out")
    assert Path("out/results.sqlite").read_bytes() == before
    assert old["numpy flags"].evidence.unconverged.all()
    assert (
        "27 of 36 fits are stored already"
        in cli("run", "study.toml", "--out", "out", "--replicates", 4)[2]
    )
    for was, now in zip(old, Study.from_file("study.toml").run(), strict=True):
        assert np.allclose(was.evidence.mean, now.evidence.mean, rtol=1e-9)
