"""The prior mass of the Kullback-Leibler neighbourhood (1.1): the condition that sets the rate."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import product
from typing import TYPE_CHECKING

import numpy as np
from numpy.random import Generator
from scipy.integrate import cumulative_trapezoid

from ratecheck.conditions.evidence import Condition, Subject
from ratecheck.core.arrays import Floats
from ratecheck.models.sampling import Length
from ratecheck.rates import Rate

if TYPE_CHECKING:
    from ratecheck.conditions.general import _Own

RUNS = 5
NOISELESS = Length(draws=150)  # of a fit to data without sampling noise
RUNG = math.sqrt(10)  # the largest ratio of one such fit's size to the one before
BLOCKS = 3000
MASS = Subject(
    "Prior mass",
    "The neighbourhood (1.1) has prior mass exp(−C n εₙ²) or more. That implies (2.5).",
    "−log mass / n εₙ²",
)


def corners(low: Floats, high: Floats) -> Floats:
    """A box's distinct corners, one in each row."""
    return np.unique(list(product(*np.column_stack([low, high]))), axis=0)


def prior_mass(family: "_Own", rate: Rate, sizes: Sequence[int], rng: Generator) -> Condition:
    """From a family's `log_prior_mass`. Independent runs give the error.

    One run at each corner of K_n finds that of least mass. Fresh runs there avoid a minimum's bias.
    """

    def runs(n: int) -> list[float]:
        def run(gamma: Floats) -> float:
            return np.asarray(family.log_prior_mass(n, float(rate(n)), gamma, rng)).item()

        worst = min(corners(*family.gamma_set(n)), key=run)
        return [run(worst) for _ in range(RUNS)]

    sizes = getattr(family, "mass_sizes", sizes)
    logs = np.array([runs(n) for n in sizes])
    if not np.isfinite(logs).all():
        reason = "The neighbourhood was not reached: it is empty, or its mass is too small to find."
        return MASS.found("inconclusive", "not reached", reason)
    if logs[-1].mean() >= math.log(1 / 2):
        reason = "The neighbourhood holds half the prior at the largest n, so no rate could fail."
        return MASS.found("inconclusive", "radius too large", reason)
    return _judged(MASS, rate, sizes, -logs)


def _judged(subject: Subject, rate: Rate, sizes: Sequence[int], costs: Floats) -> Condition:
    """`costs` are minus the log masses, shaped (sizes, runs)."""
    ratios = np.maximum(costs, 0.01) / (rate(sizes) ** 2 * sizes)[:, None]
    return subject.bounded(sizes, ratios).remark(
        f"Minus the log mass grows by {costs[-1].mean() - costs[0].mean():,.0f} "
        f"from n = {sizes[0]:,.0f} to {sizes[-1]:,.0f}."
    )


class Mixtures(ABC):
    """A family whose prior mass comes from fits to data that have no sampling noise.

    Let Z(n) be the prior mean of exp(-n KL), where KL is the divergence from the truth per
    observation. It is at least exp(-n eps^2) times the mass of {KL <= eps^2}, and at most that mass
    plus exp(-n eps^2). So the mass at eps_n is exp(-O(n eps_n^2)) exactly when -log Z(n) is
    O(n eps_n^2).

    The slope of -log Z(n) is the mean of KL under the prior reweighted by exp(-n KL). That law is the
    posterior given n evenly spaced quantiles of the truth, which the model's own sampler draws from.
    Integrating the slope over n gives masses far too small for any sampling from the prior.
    """

    @abstractmethod
    def gamma_set(self, n: float) -> tuple[Floats, Floats]:
        """K_n, as the lowest and the highest corner of a box."""

    @abstractmethod
    def noiseless_divergences(self, n: int, gamma: Floats, rng: Generator) -> tuple[Floats, Floats]:
        """Each draw's KL and V_2 per observation, shaped (chains, draws), given `shares(n)`."""

    def log_mass_at_end(self, n: Floats, gamma: Floats) -> Floats:
        """The log prior probability that a kernel reaches the last of the n points."""
        return np.zeros_like(n)

    def integrated(self, sizes: Sequence[int], gamma: Floats, rng: Generator) -> Floats:
        """-log Z(n), up to a constant, and the median of n V_2. Each is shaped (sizes, chains)."""
        n = np.array(sizes, dtype=float)[:, None]
        fits = np.array([self.noiseless_divergences(m, gamma, rng) for m in sizes])
        divergences, variances = n * fits[:, 0].mean(axis=-1), n * np.median(fits[:, 1], axis=-1)
        integral = cumulative_trapezoid(divergences, np.log(n), axis=0, initial=0)
        return np.array([integral - self.log_mass_at_end(n, gamma), variances])

    def prior_mass(
        self, rate: Rate, sizes: Sequence[int], rng: Generator, subject: Subject = MASS
    ) -> Condition:
        """The masses do not depend on the rate or its constant factor.

        One gamma serves all sizes: of the corners of the box that holds every K_n, that with the
        least mass in a trial up to the smallest size.
        """

        def costs(ladder: Sequence[int], gamma: Floats) -> Floats:
            """(1.1) bounds V_2 as well as KL, so the larger must be of order n eps_n^2."""
            return self.integrated(ladder, gamma, rng).max(axis=0)

        count = max(math.ceil(math.log(sizes[-1], RUNG) - 1e-9) + 1, 5)
        rungs = sorted({round(n) for n in np.geomspace(1, sizes[-1], count)})
        first = min(int(np.searchsorted(rungs, sizes[0])), len(rungs) - 3)
        lows, highs = zip(*map(self.gamma_set, sizes), strict=True)
        gamma, *others = candidates = corners(np.min(lows, axis=0), np.max(highs, axis=0))
        if others:
            gamma = max(candidates, key=lambda g: costs(rungs[first::-2][::-1], g)[-1].mean())
        return _judged(subject, rate, rungs[first:], costs(rungs, gamma)[first:])


def shares(n: int) -> Floats:
    """The levels of the n quantiles that stand for a sample."""
    return (np.arange(n) + 0.5) / n


def blocks(n: int) -> tuple[Floats, Floats]:
    """Levels and weights for a mean over those quantiles. Neighbours are pooled, but not in the tails."""
    cuts = np.unique(np.round(n * np.sin(np.linspace(0, np.pi / 2, BLOCKS)) ** 2)) / n
    return (cuts[1:] + cuts[:-1]) / 2, np.diff(cuts)


def stick_weights(mass: float, rng: Generator) -> Floats:
    """A Dirichlet process's weights. The last takes what is left, about exp(-10) or less."""
    left = np.cumprod(rng.beta(mass, 1, round(10 + 10 * mass)))
    return -np.diff(left, prepend=1, append=0)
