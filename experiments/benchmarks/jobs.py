"""The two benchmark problems, and ratecheck's own way of solving each.

A sampler is a function from data to L1 distances shaped (chains, draws), warm-up left out.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ratecheck.arrays import Floats
from ratecheck.models import GaussianDP, MonotoneDP
from ratecheck.truths import Exponential, Laplace, Truth

DRAWS = 3000
UPPER, SHAPE, GAMMA = 8.0, 2.0, 0.6667


def monotone(x: Floats) -> Floats:
    model = MonotoneDP(upper=UPPER, shape=SHAPE, gamma=GAMMA, mass=1)
    return model.fit(x, rng=0, chains=2, draws=DRAWS).distance(Exponential(), "l1")


def gaussian(x: Floats) -> Floats:
    model = GaussianDP(mass=1, variance_prior=(2, 0.1 * x.var()))
    return model.fit(x, rng=0, chains=4, draws=DRAWS // 3).distance(Laplace(), "l1")


class Job(NamedTuple):
    """A truth, and ratecheck's sampler for data from it."""

    truth: Truth
    sampler: Callable[[Floats], Floats]

    def data(self, n: int, seed: int) -> Floats:
        return self.truth.sample(n, np.random.default_rng(seed))


JOBS = {"monotone": Job(Exponential(), monotone), "gaussian": Job(Laplace(), gaussian)}
