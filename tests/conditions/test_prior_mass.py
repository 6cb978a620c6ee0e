"""Prior masses agree with sampling from the prior, and tell a possible rate from an impossible one."""

import numpy as np
import pytest
from scipy import special, stats

from ratecheck.conditions.gaussian import GaussianFamily
from ratecheck.conditions.monotone import MonotoneFamily
from ratecheck.conditions.prior_mass import blocks, shares
from ratecheck.conditions.rare_events import log_probability
from ratecheck.conditions.sequence import SequenceFamily
from ratecheck.models import GaussianDP, GaussianSequence, MonotoneDP
from ratecheck.rates import Rate
from ratecheck.truths import Exponential, PowerSequence, Rough

GAUSSIAN = GaussianDP(base=(0, 1), sigma_prior=(2, 0.25))
DRAWS, ATOMS, SIZES = 40_000, 12, [10, 15, 22, 32]


def test_the_sequence_models_saddlepoint_matches_subset_simulation():
    family, rng = (
        SequenceFamily(GaussianSequence(), PowerSequence(beta=1)),
        np.random.default_rng(0),
    )
    deviations = np.arange(1.0, 81) ** -1.5  # and the truth's coordinates are the same

    def score(z):
        return np.sum((deviations * (z - 1)) ** 2, axis=1) + 2 * special.zeta(3, 81)

    simulated = np.mean([log_probability(score, 80, 0.06**2, rng) for _ in range(3)])
    assert simulated < -20
    assert family.log_prior_mass(1, 0.06, np.zeros(1), rng) == pytest.approx(simulated, rel=0.06)


def sticks(rng):
    left = np.cumprod(rng.random((DRAWS, ATOMS - 1)), axis=1)
    return -np.diff(left, axis=1, prepend=1, append=0)


def plain_gaussian(rng):
    """Each prior draw's -n KL, at the first and the last size."""
    atoms, weights = rng.normal(size=(DRAWS, ATOMS)), sticks(rng)
    sigmas, truth = 0.25 / rng.gamma(2, size=(DRAWS, 1)), Rough(beta=1)
    logs = 0
    for x in truth.quantile((np.arange(50) + 0.5) / 50):
        heights = np.sum(
            weights * np.exp(-(((x - atoms) / sigmas) ** 2).clip(max=600) / 2) / sigmas, axis=1
        )
        logs += np.log(heights / np.sqrt(2 * np.pi) / truth.density(x)) / 50
    return SIZES[0] * logs, SIZES[-1] * logs


def plain_censored(rng):
    """Aalen's log likelihood ratio at the quantiles, with the exposure exp(-F(t) - t / 10)."""
    truth, t = Exponential(), np.linspace(0, 8, 4001)
    exposure = np.exp(-truth.table.integral(1, t) - t / 10)
    events, exposed = (
        np.append(0, np.cumsum(y[1:] + y[:-1]) / 1000)
        for y in (exposure * truth.density(t), exposure)
    )
    atoms = stats.gamma.ppf(np.linspace(0, stats.gamma.cdf(4, 2), 2001), 2) * 2
    atoms = np.interp(rng.random((DRAWS, ATOMS)), np.linspace(0, 1, 2001), atoms)
    steps = sticks(rng) * rng.gamma(4, 1 / 4, (DRAWS, 1)) / atoms
    expected = np.sum(steps * np.interp(atoms, t, exposed), axis=1) / events[-1]
    for n in SIZES[0], SIZES[-1]:
        points = np.interp((np.arange(n) + 0.5) / n, events / events[-1], t)
        ratios = (np.sum(steps * (atoms > x), axis=1) / truth.density(x) for x in points)
        yield sum(np.log(ratio + 1e-300) for ratio in ratios) + n * (1 - expected)


CENSORED = MonotoneDP(upper=8, base="truncated-gamma", data="censored", total_mass_prior=(4, 4))


@pytest.mark.parametrize(
    ("family", "gamma", "wrong", "plain"),
    [
        (GaussianFamily(GAUSSIAN, Rough(beta=1)), [0, 1], [2, 0.2], plain_gaussian),
        (MonotoneFamily(CENSORED, Exponential()), [0.5], [2], plain_censored),
    ],
    ids=["gaussian", "censored"],
)
def test_noiseless_fits_give_the_prior_mean_of_the_likelihood_ratio(family, gamma, wrong, plain):
    rng = np.random.default_rng(0)
    first, last = map(special.logsumexp, plain(rng))

    def growth(gamma):
        logs = family.integrated(SIZES, np.array(gamma, dtype=float), rng)[0]
        return np.mean(logs[-1] - logs[0])

    assert growth(gamma) == pytest.approx(first - last, rel=0.2)
    assert growth(wrong) != pytest.approx(first - last, rel=0.4)


def test_pooled_quantiles_keep_means_and_the_outermost_points():
    levels, weights = blocks(10**5)
    assert levels[0] == shares(10**5)[0]
    assert -np.log(levels) @ weights == pytest.approx(-np.log(shares(10**5)).mean(), rel=1e-6)


@pytest.mark.parametrize(
    ("family", "possible"),
    [
        (GaussianFamily(GAUSSIAN, Rough(beta=1)), "n^(-1/3) * log(n)^(7/6)"),
        (MonotoneFamily(CENSORED, Exponential()), "1000 * (n/log n)^(-1/3)"),
    ],
    ids=["gaussian", "censored"],
)
def test_a_mixtures_prior_mass_rejects_an_impossible_rate(family, possible):
    for rate, status in (possible, "supported"), ("n^(-0.45)", "contradicted"):
        found = family.prior_mass(Rate.parse(rate), [100, 3000], np.random.default_rng(0))
        assert found.status == status
        assert found.interval[0] < found.value < found.interval[1]


def test_the_second_family_starves_a_truth_that_is_positive_at_the_end():
    family = MonotoneFamily(MonotoneDP(upper=8, gamma=0.2), Exponential())
    found = family.prior_mass(
        Rate.parse("(n/log n)^(-1/3)"), [100, 10_000], np.random.default_rng(0)
    )
    assert found.status == "contradicted"
