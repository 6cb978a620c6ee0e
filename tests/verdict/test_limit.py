"""The verdict is about the limit: slow starts, teeth, floors, log factors and powers."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special

from experiments.studies import known_posteriors as known
from experiments.validation import textbook
from ratecheck import Rate, check_rate, fit_rate

SEVEN = 4.0 ** np.arange(4, 11)


def exactly(curve, rate=None, sizes=SEVEN, spread=0.05, **options):
    """The means of the logs lie on the curve itself, so that no seed decides the outcome."""
    scores = special.ndtri((np.arange(20) + 0.5) / 20)
    sizes = np.asarray(sizes, dtype=float)
    return fit_rate(
        sizes.repeat(20), np.outer(curve(sizes), np.exp(spread * scores)).ravel(), rate, **options
    )


def test_a_slow_start_is_undecided_until_its_straight_run_is_seen():
    def slow(n):
        return (n + 500) ** -0.5

    short = exactly(slow, "n^(-1/2)", [25, 100, 400, 1600])
    assert (short.verdict, short.decided_by) == ("inconclusive", "range")
    assert "try n = 25,600" in short.reason
    assert np.isnan(short.onset)
    long = exactly(slow, "n^(-1/2)", 4.0 ** np.arange(2, 11))
    assert (long.verdict, long.sharpness) == ("holds", "sharp")
    assert long.slope > -0.42 > -0.47 > long.final_interval[1]
    assert exactly(slow, "n^(-0.625)", 4.0 ** np.arange(2, 11)).verdict == "violated"


@pytest.mark.parametrize("corner", SEVEN[1:5])
def test_the_onset_is_where_the_corner_is(corner):
    result = exactly(lambda n: np.maximum(n, corner) ** -0.5, "n^(-1/2)")
    assert (result.verdict, result.onset, round(result.final_slope, 6)) == ("holds", corner, -0.5)
    assert f"straight from n = {corner:,.0f}" in " ".join(result.notes)


def test_a_start_that_is_only_taking_off_is_no_violation():
    assert exactly(lambda n: (n + 5e6) ** -0.5, "n^(-1/2)", spread=0.002).decided_by == "range"


@given(
    st.sampled_from(list(textbook.CASES)), st.sampled_from([0.5, 2, 3]), st.sampled_from([1, 1.25])
)
def test_a_power_of_the_distance_or_of_the_size_changes_no_verdict(case, k, false):
    trial, a, _ = textbook.CASES[case]
    rng, n = np.random.default_rng(0), np.repeat([100, 400, 1600, 6400, 25_600], 8)
    d, power = np.array([np.mean(trial(m, rng)) for m in n.tolist()]), -a * false
    found = [
        fit_rate(*columns, Rate.of(p))
        for *columns, p in (
            (n, d, power),
            (n, d**k, power * k),
            (n.astype(float) ** k, d, power / k),
        )
    ]
    assert len({(each.verdict, each.decided_by, each.sharpness) for each in found}) == 1


def test_a_tolerance_that_is_given_is_a_difference_in_slope():
    found = [
        exactly(lambda n: n**-0.48, "n^(-1/2)", tolerance=t).verdict for t in (None, 0.03, 0.01)
    ]
    assert found == ["holds", "holds", "violated"]


@pytest.mark.parametrize("rate", ["n^(-1/42)", "n^(-1/2) log(n)^6", "log(n)^(-0.1)", "o(1)"])
@pytest.mark.parametrize("options", [{}, {"tolerance": 1}])
def test_a_distance_that_does_not_fall_never_holds(rate, options):
    rng, n = np.random.default_rng(0), SEVEN.repeat(20)
    found = {fit_rate(n, rng.lognormal(0, 0.3, len(n)), rate, **options).verdict for _ in range(20)}
    assert "holds" not in found


def test_a_generous_log_factor_covers_a_slower_power_only_while_it_lasts():
    rate = "n^(-1/2) log(n)^2"
    assert exactly(lambda n: n**-0.29, rate, spread=0.01).decided_by == "range"
    assert exactly(lambda n: n**-0.5 * np.log(n) ** 2, rate, spread=0.01).verdict == "holds"
    assert exactly(lambda n: n**-0.45, rate, spread=0.01).verdict == "holds"


@pytest.mark.parametrize("period", [2, 3, 5])
@pytest.mark.parametrize("sizes", [*textbook.DESIGNS, 2.0 ** np.arange(5, 18)], ids=len)
def test_a_saw_toothed_curve_is_no_violation(period, sizes):
    result = exactly(lambda n: 2 ** -np.floor(np.log2(n) / period), f"n^(-1/{period})", sizes)
    assert result.verdict != "violated"


def test_a_saw_toothed_curve_is_decided_over_enough_teeth():
    teeth = (lambda n: 2 ** -np.floor(np.log2(n) / 3), 2.0 ** np.arange(5, 30))
    assert [exactly(teeth[0], rate, teeth[1]).verdict for rate in ("n^(-1/3)", "n^(-0.42)")] == [
        "holds",
        "violated",
    ]


def test_a_spurt_while_the_prior_gives_way_does_not_pass_a_false_claim():
    result = exactly(
        lambda n: np.hypot(200 / (200 + n), n**-0.5), "n^(-0.625)", textbook.DESIGNS[0], 0.2
    )
    assert result.decided_by == "range"
    assert exactly(lambda n: np.exp(-(n**0.3)), "n^(-1/2)").verdict == "holds"


def test_the_textbooks_error_rates():
    found = {1: Counter(), 1.25: Counter()}
    for seed, (trial, a, p) in enumerate(textbook.CASES.values()):
        for power, tally in found.items():
            sizes = textbook.DESIGNS[seed % 4]
            tally[
                check_rate(trial, sizes, rate=textbook.claim(a, p, power), seed=seed).verdict
            ] += 1
    assert max(found[1]["violated"], found[1.25]["holds"]) <= 3  # more has probability 0.03 at 4%
    assert min(found[1]["holds"], found[1.25]["violated"]) >= 12  # and fewer at 55%


def test_more_replicates_do_not_make_a_widening_law_less_decided():
    trial = known.TRUE["noise that widens from 10% to 40%, then stays"][0]
    found = [check_rate(trial, SEVEN, 400, "n^(-1/2)", seed).verdict for seed in range(4)]
    assert found.count("holds") >= 3


@pytest.mark.parametrize(
    ("law", "curve"),
    [
        ("power", lambda n: 3 * n**-0.4),
        ("power and log", lambda n: n**-0.5 * np.log(n) ** 1.5),
        ("constant", lambda n: 0.4 * n**0.0),
        ("power and floor", lambda n: n**-0.5 + 0.01),
        ("two powers", lambda n: 100 / n + n**-0.3),
        ("log", lambda n: 1 / np.log(n)),
        ("exponential", lambda n: np.exp(-0.02 * n**0.5)),
    ],
)
def test_the_best_law_is_the_true_one_and_its_formula_is_a_rate(law, curve):
    laws = exactly(curve, spread=0.02).laws()
    assert (laws.law[0], laws.fits[0], len(laws)) == (law, True, 7)
    assert Rate.parse(laws.formula[0])(SEVEN) == pytest.approx(curve(SEVEN), rel=0.05)
    assert laws.set_index("law").fits["power"] == (law in ("power", "constant"))


@pytest.mark.parametrize(
    ("curve", "said"),
    [
        (lambda n: np.maximum(n**-0.5, 0.01), {"floor at about 0.01"}),
        (lambda n: n**-0.5 * np.log(n), {"log factor would explain"}),
        (lambda n: n**-0.2, set()),
    ],
)
def test_a_floor_and_a_log_factor_are_named_only_where_they_are(curve, said):
    notes = " ".join(exactly(curve, "n^(-1/2)", spread=0.02).notes)
    assert {
        words for words in ("floor at about 0.01", "log factor would explain") if words in notes
    } == said


def test_a_rounding_floor_names_the_sizes_before_it():
    n = 2.0 ** np.arange(2, 13)
    errors = np.append(0.3 * n[:6] ** -6, [1.7e-15, 9.5e-16, 1.7e-15, 1.7e-15, 2.1e-15])
    assert "`max_size = 128`" in " ".join(fit_rate(n, errors, "n^(-6)").notes)
    assert fit_rate(n, errors, "n^(-6)", max_size=128).verdict == "holds"


@pytest.mark.parametrize(("rare", "said"), [(1.0, True), (0.0, False)])
def test_a_slower_root_mean_square_is_pointed_out(rare, said):
    def trial(n, rng):
        return (rare * (rng.random() < n**-0.4) + 1 / n) * rng.lognormal(0, 0.1)

    notes = check_rate(trial, [16, 64, 256, 1024], 400, "1/n").notes
    assert any("root mean square" in note for note in notes) == said
