"""A mixture's prior mass near the truth, from fits to data that have no sampling noise.

Let Z(n) be the prior mean of exp(-n KL), where KL is the divergence from the truth per observation.
It is at least exp(-n eps^2) times the mass of {KL <= eps^2}, and at most that mass plus
exp(-n eps^2). So the mass at eps_n is exp(-O(n eps_n^2)) exactly when -log Z(n) is O(n eps_n^2).

The slope of -log Z(n) is the mean of KL under the prior reweighted by exp(-n KL). That law is the
posterior given n evenly spaced quantiles of the truth, which the model's own sampler draws from.
Integrating the slope over n gives masses far too small for any sampling from the prior.
"""

import math
from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.random import Generator
from scipy.integrate import cumulative_trapezoid

from ratecheck.core.arrays import Floats

CHAINS, DRAWS = 4, 150
RUNG = math.sqrt(10)  # the largest ratio of one size to the one before
BLOCKS = 3000


class NoiselessFamily(Protocol):
    def gamma_set(self, n: float) -> tuple[Floats, Floats]:
        """K_n, as the lowest and the highest corner of a box."""

    def noiseless_divergences(self, n: int, gamma: Floats, rng: Generator) -> tuple[Floats, Floats]:
        """Each draw's KL and V_2 per observation, shaped (chains, draws), given `shares(n)`."""

    def log_mass_at_end(self, n: Floats, gamma: Floats) -> Floats:
        """The log prior probability that a kernel reaches the last of the n points."""


def shares(n: int) -> Floats:
    """The levels of the n quantiles that stand for a sample."""
    return (np.arange(n) + 0.5) / n


def blocks(n: int) -> tuple[Floats, Floats]:
    """Levels and weights for a mean over those quantiles. Neighbours are pooled, but not in the tails."""
    cuts = np.unique(np.round(n * np.sin(np.linspace(0, np.pi / 2, BLOCKS)) ** 2)) / n
    return (cuts[1:] + cuts[:-1]) / 2, np.diff(cuts)


def ladder(largest: int) -> list[int]:
    """The sizes at which to fit, from one observation up."""
    rungs = math.ceil(math.log(largest, RUNG) - 1e-9) + 1
    return sorted({round(n) for n in np.geomspace(1, largest, max(rungs, 5))})


def integrated(
    family: NoiselessFamily, sizes: Sequence[int], gamma: Floats, rng: Generator
) -> tuple[Floats, Floats]:
    """-log Z(n), up to a constant, and the median of n V_2. Each is shaped (sizes, chains)."""
    n = np.array(sizes, dtype=float)[:, None]
    fits = np.array([family.noiseless_divergences(m, gamma, rng) for m in sizes])
    divergences, variances = n * fits[:, 0].mean(axis=-1), n * np.median(fits[:, 1], axis=-1)
    integral = cumulative_trapezoid(divergences, np.log(n), axis=0, initial=0)
    return integral - family.log_mass_at_end(n, gamma), variances


def costs(family: NoiselessFamily, sizes: Sequence[int], gamma: Floats, rng: Generator) -> Floats:
    """What must be of order n eps_n^2. (1.1) bounds V_2 as well as KL, so it is the larger of the two."""
    return np.maximum(*integrated(family, sizes, gamma, rng))
