import numpy as np
import pytest
from scipy import integrate, stats

from ratecheck.truths import (
    Arccos,
    Exponential,
    GaussianMixture,
    Laplace,
    OwnTruth,
    Rough,
    SciPy,
    Step,
    Uniform,
    as_truth,
)


@pytest.mark.parametrize("truth", [Step(), Exponential(), Arccos(), Uniform()], ids=str)
def test_a_truth_has_mass_one_and_samples_follow_it(truth):
    edges = np.linspace(truth.breaks[0], truth.breaks[-1], 17)
    shares = [integrate.quad(truth.density, a, a + 0.5)[0] for a in edges[:-1]]
    assert sum(shares) == pytest.approx(1, abs=1e-8)
    counts = np.histogram(truth.sample(200_000, np.random.default_rng(0)), edges)[0]
    assert stats.chisquare(counts, np.multiply(shares, 200_000 / sum(shares))).pvalue > 0.001


def test_masses_before_scaling_are_those_printed():
    masses = [
        truth.shape(np.array(1.0)) / truth.density(1) for truth in (Step(), Exponential(), Arccos())
    ]
    assert masses == pytest.approx([22, 2.40, 1.45], abs=0.005)


@pytest.mark.parametrize(
    "truth",
    [
        Rough(beta=0.5),
        Rough(beta=2),
        GaussianMixture(),
        Laplace(scale=2),
        SciPy.of(stats.gamma(3, 1, scale=2)),
    ],
    ids=lambda truth: truth.label,
)
def test_samples_quantiles_and_density_agree_on_the_line(truth):
    edges = truth.quantile(np.linspace(0.05, 0.95, 19))
    grid = np.linspace(edges[:-1], edges[1:], 4001)
    assert np.trapezoid(truth.density(grid), grid, axis=0) == pytest.approx(0.05, rel=1e-4)
    cells = np.searchsorted(edges, truth.sample(100_000, np.random.default_rng(0)))
    assert stats.chisquare(np.bincount(cells)).pvalue > 0.001


@pytest.mark.parametrize(("beta", "c"), [(1, 0.65), (2, 0.83)])
def test_the_rough_family_is_its_series(beta, c):
    x, k = np.linspace(-3, 3, 50), np.arange(1, 2**14 + 1)[:, None]
    series = k ** (-beta - 0.5) * np.cos(2 * k * x + 2 * np.pi * (k**2 * (5**0.5 - 1) / 2 % 1))
    ratio = Rough(beta=beta).density(x) / (stats.norm.pdf(x) * (1 + c * series.sum(axis=0)))
    assert ratio == pytest.approx(ratio[0], rel=1e-5)


class Wrapped(stats.rv_continuous):
    """Its draws are those of another law."""

    def _pdf(self, x):
        return stats.cauchy.pdf(x)

    def _cdf(self, x):
        return stats.cauchy.cdf(x)

    def _rvs(self, size, random_state):
        return random_state.standard_cauchy(size) % 3


@pytest.mark.parametrize("make", [as_truth, OwnTruth])
@pytest.mark.parametrize(
    "law",
    [
        stats.vonmises(1, loc=1),
        stats.vonmises_line(4, -5, 3),
        stats.wrapcauchy(0.3, loc=2),
        Wrapped()(loc=7),
    ],
)
def test_a_law_whose_own_draws_are_wrapped_is_sampled_as_its_quantiles_say(law, make):
    truth, rng = make(law), np.random.default_rng(0)
    draws, edges = truth.sample(5000, rng), law.ppf(np.linspace(0.1, 0.9, 9))
    assert truth.breaks[0] <= draws.min() < draws.max() <= truth.breaks[-1]
    for each, fits in ((draws, True), (law.rvs(5000, rng), False)):
        counts = np.bincount(np.searchsorted(edges, each), minlength=10)
        assert (stats.chisquare(counts).pvalue > 0.001) == fits
    assert truth.density(truth.breaks[-1] + 1) < 1e-12


def test_a_rough_truth_keeps_its_smoothness_far_beyond_what_ten_million_points_resolve():
    """At beta = 0.5, the energy beyond the k-th cosine is proportional to 1 / k."""
    x = np.linspace(0, np.pi, 2**17, endpoint=False)
    energies = np.abs(np.fft.rfft(Rough(beta=0.5).density(x) / stats.norm.pdf(x))) ** 2
    assert 1000 * energies[1000:].sum() == pytest.approx(30 * energies[30:].sum(), rel=0.1)
