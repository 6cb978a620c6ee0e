"""Lower bounds, consistency, exponential rates, parameters and worst cases, through every door."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import ratecheck
from experiments.validation import kinds
from ratecheck import InputError, Study, assert_rate, check_rate, fit_rate, fit_table

SIZES = [100, 400, 1600, 6400]
CASES = [
    pytest.param(trial, keys, rate, verdict, id=f"{kind}, {place}, {rate}")
    for kind, cases in kinds.KINDS.items()
    for place, (trial, keys, *rates) in enumerate(cases)
    for rate, verdict in zip(rates, ("holds", "violated"), strict=True)
    if rate
]


@pytest.mark.parametrize(("trial", "keys", "rate", "verdict"), CASES)
def test_each_kind_is_decided_rightly(trial, keys, rate, verdict):
    assert Study(trial, rate=rate, budget=np.inf, max_size=10**8, **keys).run().verdict == verdict


@pytest.mark.parametrize(
    ("trial", "keys", "true", "false"),
    [
        (kinds.biased(0), {"bound": "lower"}, "n^(-0.8)", "n^(-1/4)"),
        (kinds.wrong_model(lambda n: n), {"log_scale": True}, "exp(-c*n)", "exp(-c*n^2)"),
        (kinds.mean_in, {"grid": {"d": [2, 10, 100]}}, "d/n^0.3", "1/(d*n^0.3)"),
        (kinds.hodges, {"worst_over": {"t": [0.5, 4]}}, "n^(-1/8)", "n^(-1/2)"),
    ],
)
def test_every_door_takes_each_kind(cli, trial, keys, true, false):
    options = {key: value for key, value in keys.items() if key != "grid"}
    grid = keys.get("grid") or options.pop("worst_over", {})
    Study(trial, SIZES, grid=grid, **options).run("fits", progress=False)
    table = ratecheck.load("fits").replicates().drop(columns="check")
    table.to_csv("t.csv", index=False)
    options |= {"worst_over": "t"} if "worst_over" in keys else {}
    flags = [f"--{k.replace('_', '-')}" + f"={v}" * (v is not True) for k, v in options.items()]
    for rate, verdict, status in ((true, "holds", 0), (false, "violated", 1)):
        assert ratecheck.load("fits", rate, **options).verdict == verdict
        assert ratecheck.Results.of(fit_table(table, rate, **options), "").verdict == verdict
        assert cli("slope", "t.csv", "--rate", rate, *flags)[0] == status
    assert_rate(trial, SIZES, true, **keys)
    with pytest.raises(AssertionError, match="is false"):
        assert_rate(trial, SIZES, false, **keys)
    assert ratecheck.load("fits").verdict == "no claim"


def test_the_exponent_of_a_parameter_is_measured_and_the_headline_follows_it():
    results = Study(kinds.mean_in, SIZES, grid={"d": [4, 16, 64]}, rate="1/(d*sqrt(n))").run()
    (row,) = results.dependence().itertuples()
    assert (row.parameter, row.claimed, row.verdict) == ("d", pytest.approx(-1), "violated")
    assert row.low < row.exponent == pytest.approx(0.5, abs=0.05)
    assert "The claim is violated" in repr(results)
    assert results.exit_status == 1
    assert "sharp" not in set(results.table().sharpness)


@pytest.mark.parametrize(
    ("rate", "limits", "verdicts"),
    [
        ("1/sqrt(d*n)", {"d": 0}, ["holds"]),
        (lambda n, d: 1 / (d * n**0.5), None, ["violated"]),
        ("n^(-1/2 + 1/(10*d))", None, []),
    ],
)
def test_what_a_rate_scales_with_and_where_that_tends(rate, limits, verdicts):
    results = Study(kinds.mean_in, SIZES, grid={"d": [4, 16, 64]}, rate=rate, limits=limits).run()
    assert results.dependence().verdict.tolist() == verdicts


def test_with_too_few_values_nothing_is_sharp():
    results = Study(kinds.mean_in, SIZES, grid={"d": [50, 100]}, rate="sqrt(d/n)").run()
    assert "not tested" in repr(results)
    assert (results.verdict, set(results.table().sharpness)) == ("holds", {"unknown"})


def test_one_line_of_a_grid_can_violate_the_dependence():
    def trial(n, rng, d, hard):
        return d ** (1 if hard else 0.3) / n * rng.lognormal(0, 0.05)

    grid = {"d": [2, 8, 32], "hard": [0, "", [], 1]}
    assert Study(trial, SIZES, grid=grid, rate="sqrt(d)/n").run().verdict == "violated"


def test_a_sum_and_a_maximum_agree_and_have_no_logs():
    one, other = (
        Study(kinds.private_mean, SIZES, grid={"eps": [1, 0.1, 0.01]}, rate=rate).run()
        for rate in ("n^(-1/2) + 1/(n*eps)", "max(1/(n*eps), n^(-1/2))")
    )
    columns = ["predicted", "verdict", "sharpness"]
    assert one.table()[columns].equals(other.table()[columns])
    assert not {"violated", "up to logs"} & set(one.table()[columns].to_numpy().ravel())
    dots = one.plot_regimes("eps", Figure().subplots()).collections[1:]
    assert (set(dots[0].get_array()), set(dots[-1].get_array())) == ({1}, {0})


def test_a_lower_bound_has_words_of_its_own_and_sees_the_mass_inside():
    result = check_rate(kinds.half_near, SIZES, rate="n^(-1/4)", bound="lower")
    assert (result.verdict, result.decided_by) == ("violated", "tail")
    assert "nearest" in result.reason
    assert check_rate(kinds.half_near, SIZES, rate="n^(-1/4)").verdict == "holds"
    assert check_rate(kinds.half_near, SIZES, rate="1/n", bound="lower").sharpness == "slower"


def test_an_inconsistent_posterior_has_its_limit_estimated():
    floor = check_rate(kinds.biased(0.2), rate="1", bound="lower").floor
    assert floor.interval[0] < floor.level == pytest.approx(0.2, rel=0.02)
    assert check_rate(kinds.biased(0), SIZES, rate="o(1)").floor is None


def test_an_exponential_rate_has_its_constant_and_a_plot_that_hides_no_value():
    trial, keys = kinds.wrong_model(lambda n: n), {"log_scale": True}
    result = check_rate(trial, [400, 1600, 6400, 25_600], rate="exp(-c*n)", **keys)
    assert result.c_interval[0] < result.c == pytest.approx(1 / 8, rel=0.03)
    axes = result.plot(Figure().subplots())
    assert axes.get_xscale() == "linear"
    assert min(axes.lines[0].get_ydata()) == pytest.approx(-25_600 / 8 / np.log(10), rel=0.03)
    given = Study(
        lambda n, rng, c: trial(n, rng),
        result.sizes,
        grid={"c": [0.1, 0.2]},
        rate="exp(-c*n)",
        **keys,
    )
    assert [each.verdict for each in given.run()] == ["holds", "violated"]


def test_choosing_the_worst_of_equals_does_not_bias_the_level():
    rng, n, theta = (
        np.random.default_rng(0),
        np.tile(np.repeat(SIZES, 10), 30),
        np.arange(30).repeat(40),
    )
    results = (
        fit_rate(n, rng.lognormal(0, 1, len(n)), worst_over={"theta": theta}) for _ in range(25)
    )
    assert (
        abs(np.mean([each.evidence.logs.mean() for each in results])) < 0.12
    )  # naively it is 0.65


def test_a_case_with_an_escaping_tail_violates_a_worst_case_that_it_does_not_lead():
    def trial(n, rng, stuck):
        draws = kinds.biased(0)(n, rng) * (0.2 if stuck else 1)
        return np.where(rng.random(len(draws)) < 0.1 * stuck, 1, draws)

    result = check_rate(trial, SIZES, rate="n^(-0.4)", worst_over={"stuck": [0, 1]})
    assert (result.verdict, result.worst[6400]) == ("violated", {"stuck": 0})


def test_the_worst_built_in_truth_is_named_and_replays():
    keys = {"model": "gaussian-sequence", "truths": "sequence", "rate": "n^(-1/6)"}
    (result,) = Study(sizes=SIZES, worst_over={"truth.beta": [2, 0.5]}, **keys).run()
    assert result.worst[6400] == {"truth.beta": 0.5}
    assert "beta=0.5" in result.replay_command(6400, 3)
    assert isinstance(result.replicates(), pd.DataFrame)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"rate": "o(1)", "bound": "lower"}, "opposite"),
        ({"rate": "c/sqrt(n)"}, "constant factor is always free"),
        ({"rate": "exp(c*n)"}, "not positive"),
        ({"rate": "exp(-c*n)", "J": 2}, "has none"),
        ({"limits": {"d": 3}}, "must tend to 0"),
        ({"worst_over": "d"}, "unknown parameter 'd'"),
        ({"bound": "both"}, "'upper', 'lower' or 'exact'"),
    ],
)
def test_a_claim_that_makes_no_sense_is_refused(keys, cause):
    with pytest.raises(InputError, match=cause):
        check_rate(kinds.biased(0), SIZES, **{"rate": "1/n"} | keys)
