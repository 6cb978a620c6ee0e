import json
import random

import numpy as np
import pytest

from ratecheck import InputError, assert_rate, check_rate, compare, fit_rate, replay
from ratecheck.models import MonotoneDP
from ratecheck.truths import Exponential

SIZES = [100, 400, 1600, 6400]


def steady(n, rng):
    return n**-0.5 * rng.lognormal(0, 0.05)


def conjugate(n, rng):
    mean = rng.normal(0.3, n**-0.5) * n / (n + 1)
    return np.abs(rng.normal(mean, (n + 1) ** -0.5, 200) - 0.3)


def spoilt(trial, at, replicates, spoil):
    """`trial`, with `spoil` in its place in these replicates at one size, under seed 0."""
    states = [
        replay(lambda n, rng: rng.bit_generator.state, at, replicate) for replicate in replicates
    ]
    return lambda n, rng: (spoil if rng.bit_generator.state in states else trial)(n, rng)


def raises(n, rng):
    raise FloatingPointError("overflow in the likelihood")


@pytest.mark.parametrize("shape", [(), (50,), (1, 400), (4, 200)])
def test_a_trial_returns_a_number_or_draws(shape):
    result = check_rate(
        lambda n, rng: steady(n, rng) * rng.lognormal(0, 0.05, shape), SIZES, 20, "n^(-1/2)"
    )
    assert (result.verdict, result.sharpness) == ("holds", "sharp")
    assert result.interval[0] < result.slope < result.interval[1]
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["sizes"] == SIZES


def test_a_built_in_model_is_an_ordinary_trial():
    trial = MonotoneDP(upper=8).trial(Exponential(), ["l1", "hellinger"])
    result = check_rate(trial, [256, 2048, 16384], 4, "n^(-1/2)", metric="l1")
    assert result.verdict == "violated"
    assert result.slope == pytest.approx(-0.3, abs=0.05)
    with pytest.raises(InputError, match="several distances"):
        check_rate(lambda n, rng: {"a": 1, "b": 2}, SIZES, 2)


def test_a_replicate_depends_only_on_its_identity():
    few = check_rate(steady, np.geomspace(400, 6400, 3), 3, seed=2**70)
    many = check_rate(steady, SIZES, 8, seed=2**70, jobs=2)
    kept = (many.evidence.n > 100) & (many.evidence.rows["replicate"] < 3)
    assert np.array_equal(few.evidence.mean, many.evidence.mean[kept])
    assert few.verdict == "no claim"


@pytest.mark.parametrize("jobs", [1, 2])
def test_global_generators_differ_between_replicates_and_repeat_under_a_seed(jobs):
    def trial(n, rng):
        return np.random.random() + random.random()  # noqa: NPY002

    state = random.getstate()
    first = check_rate(trial, SIZES, 5, jobs=jobs).evidence.mean
    assert random.getstate() == state
    assert len(set(first)) == 20
    assert np.array_equal(first, check_rate(trial, SIZES, 5).evidence.mean)


def test_identical_replicates_are_noticed():
    result = check_rate(lambda n, rng: steady(n, np.random.default_rng(1)), SIZES, 20, "n^(-1/2)")
    assert result.verdict == "inconclusive"
    assert "identical" in result.reason


@pytest.mark.parametrize("spoil", [raises, lambda n, rng: np.nan, lambda n, rng: [1, np.inf]])
def test_failures_at_the_largest_size_are_counted_and_block_holds(spoil):
    result = check_rate(spoilt(steady, 6400, [3, 4, 5], spoil), SIZES, 20, "n^(-1/3)")
    assert result.verdict == "inconclusive"
    assert [row.failed for row in result.by_size] == [0, 0, 0, 3]
    assert "replicate 3 at n = 6,400" in repr(result)


def test_one_failure_blocks_a_verdict_only_if_it_could_change_it():
    trial = spoilt(steady, 6400, [0], raises)
    assert "could change" in check_rate(trial, SIZES, 20, "n^(-1/2)").reason
    assert check_rate(trial, SIZES, 20, "n^(-1/4)").verdict == "holds"
    assert check_rate(trial, SIZES, 20, "n^(-1)").verdict == "violated"


def test_unconverged_fits_are_counted_and_weighed_by_how_far_their_chains_disagree():
    def chains(apart):
        return lambda n, rng: steady(n, rng) * rng.lognormal([[0], [apart]], 0.01, (2, 200))

    for apart, verdict in ((0.05, "holds"), (3, "inconclusive")):
        result = check_rate(spoilt(chains(0), 6400, [7], chains(apart)), SIZES, 20, "n^(-1/2)")
        assert result.by_size[-1].unconverged == 1
        assert result.verdict == verdict
    assert check_rate(chains(0.05), SIZES, 20, "n^(-1/2)").verdict == "inconclusive"


def test_another_summary_can_be_regressed_but_does_not_hide_the_tail():
    def trial(n, rng):  # one draw in ten does not contract
        return np.append(steady(n, rng) * np.ones(9), rng.lognormal(0, 0.05))

    by_mean, by_median = (
        check_rate(trial, SIZES, 20, "n^(-1/2)", quantile=each) for each in ("mean", 0.5)
    )
    assert (by_mean.verdict, by_mean.decided_by) == ("violated", "centre")
    assert by_median.slope == pytest.approx(-0.5, abs=0.01)
    assert by_median.verdict == "violated"


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"sizes": [10, 100]}, "three different sizes"),
        ({"sizes": [10, 10, 100, 1000]}, "listed twice"),
        ({"sizes": [10, 20.5, 100]}, r"sizes\[1\]"),
        ({"replicates": 0}, "replicates"),
        ({"seed": -1}, "seed"),
        ({"jobs": 0}, "jobs"),
        ({"rate": -0.5}, "text such as"),
        ({"rate": lambda: 1}, "rate function fails at n = 100"),
        ({"max_mass": 0.05}, "give one J"),
        ({"min_size": 1000}, "from min_size"),
        ({"trial": 3}, "function of"),
        ({"trial": lambda n, rng: None}, "is None; return a number"),
        ({"trial": lambda n, rng: np.ones((2, 2, 2))}, "shape"),
        ({"trial": lambda n, rng: -1.0}, "negative"),
        ({"trial": lambda n, rng: 0.0}, "zero"),
    ],
)
def test_check_rate_refuses_bad_input_by_name(changes, cause):
    with pytest.raises(ValueError, match=cause):
        check_rate(**{"trial": steady, "sizes": SIZES, "rate": "n^-0.5"} | changes)


@pytest.mark.parametrize(
    ("n", "distance", "cause"),
    [
        (SIZES, [0.1, 0.05, 0.025, 0], r"distance\[3\] is 0: zero"),
        (SIZES, [0.1, -1, 0.025, 1], "negative"),
        (SIZES, [np.nan] * 4, "every distance is NaN"),
        (SIZES, [1, 2, 3], "4 values"),
        ([1, np.nan, 3], [1, 2, 3], r"n\[1\] is nan"),
        ([1, 1, 2], [1, 2, 3], "three different sizes"),
    ],
)
def test_fit_rate_refuses_bad_input_by_name(n, distance, cause):
    with pytest.raises(ValueError, match=cause):
        fit_rate(n, distance, "n^-0.5")


def test_one_row_per_size_uses_the_residuals_and_says_so():
    result = fit_rate(SIZES, np.power(SIZES, -0.5), "n^(-1/2)")
    assert result.verdict == "holds"
    assert "residuals" in result.notes[0]


def test_assert_rate_passes_a_true_rate_and_explains_a_false_one():
    assert assert_rate(conjugate, SIZES, "n^(-1/2)", sharp=True).sharpness == "sharp"
    with pytest.raises(AssertionError, match=r"(?s)violated: slope -0\.\d+.*6,400.*seed=0"):
        assert_rate(conjugate, SIZES, "n^(-2/3)")
    with pytest.raises(AssertionError, match="sharp"):
        assert_rate(conjugate, SIZES, "n^(-1/3)", sharp=True)
    with pytest.raises(AssertionError, match=r"(?s)inconclusive.*Run about"):
        assert_rate(conjugate, SIZES, "n^(-1/2)", replicates=3)


def test_assert_rate_fails_when_every_distance_is_nan():
    with pytest.raises(AssertionError, match=r"fits failed.*the distance is nan"):
        assert_rate(lambda n, rng: np.nan, SIZES, "n^(-1/2)")


@pytest.mark.parametrize(("min_size", "outcome"), [(None, "no clear difference"), (100, "steeper")])
def test_a_comparison_minds_failures_only_at_the_sizes_that_are_judged(min_size, outcome):
    n = np.repeat([10.0, 100, 1000, 10_000], 10)
    noise = np.random.default_rng(0).lognormal(0, 0.01, (2, len(n)))
    noise[0, :5] = np.nan
    results = (
        fit_rate(n, n**-p * e, min_size=min_size) for p, e in zip((0.3, 0.5), noise, strict=True)
    )
    assert compare(*results).outcome == outcome
