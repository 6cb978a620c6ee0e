import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from ratecheck import check_rate
from ratecheck.report.wording import mass_text
from tests.verdict.test_escapes import judged


def test_tail_mass_matches_the_conjugate_normal_model():
    """Over data and posterior together, root n times the error is N(0, 2)."""

    def trial(n, rng):
        return np.abs(rng.normal() + rng.normal(size=200)) / np.sqrt(n)

    tails = check_rate(trial, [10, 100, 1000], 400, "n^(-1/2)", J=[2, 50]).tails
    two, fifty = np.searchsorted(tails.multipliers, [2, 50])
    assert (
        np.abs(tails.mass[two] - 2 * stats.norm.sf(2 / np.sqrt(2))).max()
        < 4 * tails.error[two].min()
    )
    assert tails.j_star == pytest.approx(1.96 * np.sqrt(2), rel=0.08)
    assert tails.headline == float(f"{1.5 * tails.j_star[0]:.2g}")
    assert mass_text(tails, fifty, 0) == "below 1/80,000"


@given(st.lists(st.lists(st.floats(0.01, 10), min_size=1, max_size=30), min_size=3, max_size=12))
def test_j_star_is_the_smallest_j_that_leaves_five_percent(draws):
    n = np.array([1.0 + row % 3 for row in range(len(draws))])
    draws = [np.array(each) for each in draws]
    tails = judged(draws, "1", n).tails
    for size, j_star in zip(tails.sizes, tails.j_star, strict=True):
        own = [each for each, at in zip(draws, n, strict=True) if at == size]
        assert np.mean([np.mean(each > j_star * 1.0001) for each in own]) <= 0.0501
        assert np.mean([np.mean(each >= j_star / 1.0001) for each in own]) > 0.0499
    assert (np.diff(tails.mass, axis=0) <= 0).all()
