"""The verdict's error rates, on simulated studies whose true slope is known."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ratecheck import fit_rate
from ratecheck.results.comparison import compare
from ratecheck.verdict.regression import Curve

SEVEN = 4.0 ** np.arange(4, 11)
NOISES = {
    "normal": lambda rng, size: rng.normal(size=size),
    "right-skewed": lambda rng, size: (rng.gamma(4, size=size) - 4) / 2,
    "log of |normal|": lambda rng, size: (np.log(np.abs(rng.normal(size=size))) + 0.6352) / 1.111,
}


def simulate(rng, curve, sizes=SEVEN, replicates=20, spread=(0.4, 0.1), noise="right-skewed"):
    """Columns n and distance. The spread of log distance goes from spread[0] to spread[1]."""
    n = np.repeat(sizes, replicates)
    scale = np.repeat(np.geomspace(*spread, len(sizes)), replicates)
    return n, curve(n) * np.exp(scale * NOISES[noise](rng, len(n)))


def verdicts(curve, rate, studies=200, **design):
    rng = np.random.default_rng(0)
    found = Counter(fit_rate(*simulate(rng, curve, **design), rate).verdict for _ in range(studies))
    return Counter({verdict: count / studies for verdict, count in found.items()})


@pytest.mark.parametrize("noise", NOISES)
@pytest.mark.parametrize("spread", [(0.5, 0.05), (0.1, 0.4)])
@pytest.mark.parametrize(("sizes", "replicates"), [(SEVEN, 20), (SEVEN[:4], 10)])
def test_the_95_percent_interval_covers_93_to_97_percent(noise, spread, sizes, replicates):
    rng, covered = np.random.default_rng(0), []
    for _ in range(2000):
        n, distance = simulate(rng, lambda n: n**-0.4, sizes, replicates, spread, noise)
        low, high = Curve.of(n, np.log(distance)).slope().interval()
        covered.append(low < -0.4 < high)
    assert 0.93 < np.mean(covered) < 0.97


@pytest.mark.parametrize(
    "design", [{}, {"sizes": SEVEN[:3], "replicates": 5}, {"replicates": 1}], ids=str
)
@pytest.mark.parametrize(("rate", "wrong"), [("n^(-1/3)", "violated"), ("n^(-2/5)", "holds")])
def test_wrong_verdicts_are_under_two_and_a_half_percent(design, rate, wrong):
    found = [verdicts(lambda n: n ** (-1 / 3), rate, 150, noise=each, **design) for each in NOISES]
    assert np.mean([each[wrong] for each in found]) < 0.025


def test_an_adequate_design_decides():
    design = {"spread": (0.2, 0.05)}
    assert verdicts(lambda n: n ** (-1 / 3), "n^(-1/3)", **design)["holds"] > 0.97
    assert verdicts(lambda n: n ** (-1 / 3), "n^(-5/12)", **design)["violated"] > 0.97


FLATTENING = {
    "a floor": lambda n: 1 / n + 1e-4,
    "flat at the last step": lambda n: 1 / np.minimum(n, SEVEN[-2]),
    "flat from the middle": lambda n: 1 / np.minimum(n, SEVEN[3]),
    "the claimed rate, then flat": lambda n: np.minimum(n, SEVEN[-2]) ** (-1 / 3),
}


@pytest.mark.parametrize("shape", FLATTENING)
@pytest.mark.parametrize(
    "design", [{}, {"spread": (1, 1)}, {"replicates": 1, "spread": (0.05, 0.05)}], ids=str
)
def test_a_curve_that_falls_and_then_flattens_does_not_pass(shape, design):
    assert verdicts(FLATTENING[shape], "n^(-1/3)", studies=100, **design)["holds"] <= 0.05


@pytest.mark.parametrize(
    ("power", "verdict", "sharpness"),
    [
        (-1 / 3, "holds", "sharp"),
        (-0.3, "holds", "sharp"),
        (-0.5, "holds", "faster"),
        (-0.2, "violated", "unknown"),
        (0.2, "violated", "unknown"),
    ],
)
def test_sharpness_and_the_sign_of_the_slope(power, verdict, sharpness):
    data = simulate(np.random.default_rng(0), lambda n: n**power, spread=(0.1, 0.05))
    result = fit_rate(*data, "(n/log n)^(-1/3)")
    assert (result.verdict, result.sharpness) == (verdict, sharpness)
    assert result.slope == pytest.approx(power, abs=0.01)
    assert result.predicted == pytest.approx(-0.297, abs=5e-4)


def test_a_logarithmic_rate_is_judged_against_log_log_n():
    data = simulate(np.random.default_rng(0), lambda n: np.log(n) ** -0.5, spread=(0.05, 0.05))
    true, false = fit_rate(*data, "log(n)^(-1/2)"), fit_rate(*data, "log(n)^(-3/4)")
    assert true.predicted == pytest.approx(-0.5)
    assert (true.verdict, false.verdict) == ("holds", "violated")


def test_the_replicates_that_an_inconclusive_verdict_asks_for_mostly_suffice():
    rng, design, decided = np.random.default_rng(0), {"sizes": SEVEN[:4], "spread": (0.3, 0.3)}, []
    for _ in range(100):
        first = fit_rate(*simulate(rng, lambda n: n**-0.5, replicates=10, **design), "n^(-1/2)")
        if first.findings[0].replicates:
            asked = first.findings[0].replicates
            second = simulate(rng, lambda n: n**-0.5, replicates=asked, **design)
            decided.append(fit_rate(*second, "n^(-1/2)").verdict == "holds")
    assert len(decided) > 50
    assert np.mean(decided) > 0.65


def test_the_lack_of_fit_test_keeps_its_level():
    rng = np.random.default_rng(0)
    studies = (simulate(rng, lambda n: 1 / n, replicates=8, noise="normal") for _ in range(1500))
    rejected = [Curve.of(n, np.log(distance)).lack_of_fit() < 0.05 for n, distance in studies]
    assert 0.03 < np.mean(rejected) < 0.07


@given(st.integers(0, 10**6), st.floats(1e-6, 1e6), st.floats(-1, 0))
def test_the_verdict_ignores_row_order_and_the_unit(seed, unit, power):
    rng = np.random.default_rng(seed)
    n, distance = simulate(rng, lambda n: n**power, replicates=4)
    order = rng.permutation(len(n))
    first = fit_rate(n, distance, "n^-0.5")
    second = fit_rate(n[order], unit * distance[order], "7 n^-0.5")
    assert (first.verdict, first.sharpness) == (second.verdict, second.sharpness)
    assert first.interval == pytest.approx(second.interval)
    assert first.slope == pytest.approx(np.polyfit(np.log(n), np.log(distance), 1)[0])


def test_the_implied_log_power_is_recovered():
    data = simulate(
        np.random.default_rng(0), lambda n: n**-0.4 * np.log(n) ** 0.5, spread=(0.05, 0.05)
    )
    low, high = fit_rate(*data, "n^-0.4 log(n)^1.2").implied_log_power.interval()
    assert 0.45 < low < 0.5 < high < 0.55


def test_an_undecided_logarithmic_rate_says_that_no_reachable_n_decides_it():
    data = simulate(np.random.default_rng(0), lambda n: np.log(n) ** -0.4, replicates=3)
    assert "would take n = 10^" in fit_rate(*data, "log(n)^(-1/2)").reason


def test_the_interval_for_a_difference_in_slopes_covers_and_gains_from_pairing():
    rng, covered = np.random.default_rng(0), []
    for _ in range(500):
        n, first = simulate(rng, lambda n: n**-0.3, replicates=6)
        second = first * n**-0.01 * rng.lognormal(0, 0.02, len(n))
        found = compare(fit_rate(n, first), fit_rate(n, second))
        covered.append(found.interval[0] < -0.01 < found.interval[1])
        assert found.outcome == "steeper"
    assert 0.92 < np.mean(covered) < 0.98
