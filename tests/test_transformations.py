import numpy as np
import pytest
from scipy import stats

from ratecheck import transformations as psi

COORDINATES = np.arange(1, 6)
CASES = {
    "scale": (stats.norm(0, 2), lambda x: psi.gaussian_scale(x, 2, 3), stats.norm(0, 3)),
    "regularity": (
        stats.norm(0, COORDINATES**-1.5),
        lambda x: psi.gaussian_regularity(x, 1, 2),
        stats.norm(0, COORDINATES**-2.5),
    ),
    "Pólya tree": (
        stats.beta(COORDINATES**2, COORDINATES**2),
        lambda x: psi.polya_tree(x, COORDINATES, 1, 0.3),
        stats.beta(0.3 * COORDINATES**2, 0.3 * COORDINATES**2),
    ),
    "base measure": (
        stats.gamma(2),
        lambda x: psi.base_measure(x, stats.gamma(2), stats.gamma(2, scale=0.5)),
        stats.gamma(2, scale=0.5),
    ),
    "mass": (stats.beta(1, 2), lambda x: psi.dirichlet_mass(x, 2, 5), stats.beta(1, 5)),
}


@pytest.mark.parametrize("name", CASES)
def test_psi_carries_one_prior_to_the_other(name):
    old, transform, new = CASES[name]
    draws = old.rvs((4000, 5), random_state=np.random.default_rng(0))
    assert stats.kstest(new.cdf(transform(draws)).ravel(), "uniform").pvalue > 0.001
    assert stats.kstest(new.cdf(draws).ravel(), "uniform").pvalue < 0.001


def test_quantiles_stay_exact_far_in_both_tails():
    assert psi.base_measure([-20, 20], stats.norm(), stats.norm(1, 2)) == pytest.approx([-39, 41])
