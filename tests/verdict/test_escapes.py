"""The tail, the strays and the constant, on posteriors whose truth is known."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from experiments.studies import known_posteriors as known
from ratecheck import RateResult, assert_rate, check_rate, fit_rate, replay
from ratecheck.execution.outcomes import outcome_of
from ratecheck.verdict.claim import Claim, checked
from ratecheck.verdict.evidence import Evidence, Point
from ratecheck.verdict.masses import share_limit
from ratecheck.verdict.sample import rising

SIZES = [4**k for k in range(4, 11)]
N = np.repeat(SIZES, 20).astype(float)
KINDS = known.TRUE | known.FALSE


def judged(draws, rate, n=N):
    options, outcomes = checked({}), [outcome_of(each) for each in draws]
    evidence = Evidence.of_outcomes(Point(""), "", n, outcomes, options)
    return RateResult(evidence, Claim.of(rate, options, n, {}))


def simulated(kind, rng):
    return [np.atleast_1d(KINDS[kind][0](n, rng)) for n in N.tolist()]


def verdicts(kind, studies=25):
    rng = np.random.default_rng(0)
    return Counter(judged(simulated(kind, rng), KINDS[kind][1]).verdict for _ in range(studies))


@pytest.mark.parametrize("kind", known.FALSE)
def test_a_false_claim_rarely_holds(kind):
    assert verdicts(kind)["holds"] <= 3  # more has probability 0.03 at a rate of 5%


@pytest.mark.parametrize("kind", known.TRUE)
def test_a_true_claim_is_rarely_violated(kind):
    found = verdicts(kind)
    assert found["violated"] <= 2  # more has probability 0.02 at a rate of 2.5%
    if kind in ("normal mean", "Cauchy", "mass 0.3 n^(-1/4) at distance 1"):
        assert found["holds"] >= 20


@settings(max_examples=25)
@given(st.sampled_from(list(KINDS)), st.integers(0, 10**6), st.floats(1e-30, 1e30))
def test_the_unit_and_the_order_of_rows_and_draws_change_nothing(kind, seed, unit):
    rng = np.random.default_rng(seed)
    draws, order = simulated(kind, rng), rng.permutation(len(N))
    first = judged(draws, KINDS[kind][1])
    second = judged([unit * rng.permutation(draws[k]) for k in order], KINDS[kind][1], N[order])
    assert (first.reason, first.sharpness) == (second.reason, second.sharpness)
    assert len(first.strays) == len(second.strays)


@settings(max_examples=25)
@given(st.sampled_from(list(KINDS)), st.integers(0, 10**6))
def test_a_weaker_claim_is_never_violated_where_a_stronger_one_holds(kind, seed):
    draws = simulated(kind, np.random.default_rng(seed))
    found = [judged(draws, f"n^(-{power})").verdict for power in (0.55, 0.5, 0.45, 0.35, 0.2, 0.01)]
    assert "holds" not in found or "violated" not in found[found.index("holds") :]


@pytest.mark.parametrize("x", [np.log(N), np.log(N) ** 4, -(np.log(N) ** 4)])
def test_the_trends_p_value_is_that_of_real_permutations(x):
    rng = np.random.default_rng(0)
    dealt = rng.permuted(np.tile(np.arange(len(x)) < 14, (40_000, 1)), axis=1).astype(float)
    ranked = dealt[np.argsort(dealt @ x)]
    for p in (0.025, 0.0025):
        assert 0.7 < rising(x, ranked[-round(p * len(ranked))]) / p < 2.5


def test_strays_are_listed_and_replay_as_they_were():
    result = check_rate(known.stuck_data_sets, SIZES, rate="n^(-1/3)")
    stray = result.strays[0]
    assert result.decided_by in ("tail", "strays")
    assert result.replay_command(stray.n, stray.replicate) in repr(result)
    again = replay(known.stuck_data_sets, stray.n, stray.replicate)
    assert np.sqrt(np.mean(again**2)) == pytest.approx(stray.distance)
    with pytest.raises(AssertionError, match="violated"):
        assert_rate(known.stuck_data_sets, SIZES, "n^(-1/3)")


def test_holds_states_what_it_could_have_missed_and_more_replicates_shrink_that():
    few, many = (check_rate(known.narrow, SIZES, count, "n^(-1/2)") for count in (20, 80))
    assert few.resolution.slowest_slope == pytest.approx(-0.45)
    assert few.resolution.data_sets == pytest.approx(1 - 0.05 ** (1 / 80))
    assert many.resolution.data_sets < few.resolution.data_sets / 3
    assert many.resolution.mass < few.resolution.mass < 0.01
    assert "n^(-0.450) could have passed" in repr(few)


def test_only_draws_are_called_posterior_mass():
    assert "posterior mass" in repr(check_rate(known.narrow, SIZES, rate="n^(-1/2)"))
    assert "posterior" not in repr(check_rate(known.point_estimate, SIZES, rate="n^(-1/2)"))


@pytest.mark.parametrize(
    ("J", "replicates", "verdict"),
    [(0.01, 20, "violated"), (5, 20, "inconclusive"), (5, 100, "holds")],
)
def test_the_constant_is_a_claim_of_its_own(J, replicates, verdict):
    result = check_rate(known.normal_mean, SIZES, replicates, "n^(-1/2)", J=J, max_mass=0.05)
    low, high = result.constant.interval
    assert result.constant.verdict == result.verdict == verdict
    assert low <= 2 * stats.norm.sf(J / np.sqrt(2)) <= high


def test_a_rare_data_set_that_lies_outside_does_not_pass_for_a_small_mass():
    rng = np.random.default_rng(0)
    passed = [share_limit(rng.random(80) < 0.06, 0.975, 1) <= 0.05 for _ in range(1000)]
    assert np.mean(passed) < 0.025


@given(st.integers(1, 300), st.floats(0, 1))
def test_limits_for_a_share_of_flags_are_clopper_and_pearsons(total, share):
    flags = np.arange(total) < share * total
    expected = stats.binomtest(int(flags.sum()), total).proportion_ci()
    assert [share_limit(flags, 0.975, end) for end in (0, 1)] == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize(
    ("power", "sharpness"), [(3 / 7, "sharp"), (1 / 3, "up to logs"), (0.55, "faster")]
)
def test_a_large_log_factor_does_not_make_any_slope_sharp(power, sharpness):
    distances = N**-power * np.random.default_rng(0).lognormal(0, 0.05, len(N))
    result = fit_rate(N, distances, "n^(-3/7) log(n)^1.2")
    assert (result.verdict, result.sharpness) == ("holds", sharpness)
    assert "pure power -0.429" in repr(result)


def test_a_curved_claim_is_not_taken_for_noise():
    n = np.array([16.0, 32, 64, 128, 256, 512])
    result = fit_rate(n, n**-2 * np.random.default_rng(0).lognormal(0, 0.01, 6), "exp(-n/20)")
    assert result.verdict == "violated"
    assert fit_rate(n, 3 * np.exp(-n / 20), "exp(-n/20)").verdict == "holds"


def test_standard_errors_of_summary_rows_give_an_interval_that_covers():
    rng, n = np.random.default_rng(0), np.array([100.0, 400, 1600])
    errors = n**-0.5 * [0.05, 0.02, 0.04]
    results = [fit_rate(n, rng.normal(n**-0.5, errors), standard_error=errors) for _ in range(500)]
    assert 0.92 < np.mean([each.interval[0] < -0.5 < each.interval[1] for each in results]) < 0.98


def test_failures_at_the_last_sizes_name_the_option_that_leaves_them_out():
    n, distances = [10.5, 100, 1000, 48393.6170212766], [0.1, 0.01, 0.001, np.nan]
    assert "n = 48,394," in (reason := fit_rate(n, distances, "1/n").reason)
    assert "--max-size 1000" in reason
    assert fit_rate(n, distances, "n^(-1/2)", max_size=1000).verdict == "holds"
