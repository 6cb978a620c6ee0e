"""The Gaussian sequence model as a `general.Family`. theta is an array of its first coordinates."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy import optimize, special

from ratecheck.core.arrays import Floats
from ratecheck.models import GaussianSequence
from ratecheck.truths import PowerSequence

# The coordinates, in blocks 1% wide, each of which is represented by its middle.
BLOCKS = np.unique(np.floor(1.01 ** np.arange(7000)))


@dataclass(frozen=True)
class SequenceFamily:
    """The hyperparameter is alpha if that is estimated, and otherwise the log of the scale gamma."""

    model: GaussianSequence
    truth: PowerSequence

    def _hyperparameter(self, squares: Floats, n: float) -> Floats:
        alpha, gamma = self.model.chosen(squares, n)
        return np.array([alpha if self.model.estimate == "alpha" else math.log(gamma)])

    def _deviations(self, indices: Floats, value: Floats) -> Floats:
        if self.model.estimate == "alpha":
            return np.sqrt(self.model.gamma * indices ** (-2 * value[0] - 1))
        return np.sqrt(np.exp(value[0]) * indices ** (-2 * self.model.alpha - 1))

    def _truth(self, n: float) -> Floats:
        """Its coordinates that are observed."""
        return self.truth.first(self.model.coordinates(self.truth, n))

    def simulate(self, n: int, rng: Generator) -> tuple[Floats, int]:
        return self.model.simulate(self.truth, n, rng), n

    def estimate(self, data: tuple[Floats, int]) -> Floats:
        return self._hyperparameter(data[0] ** 2, data[1])

    def gamma_set(self, n: float) -> tuple[Floats, Floats]:
        """An oracle set as in Section 2.2: about the maximiser of the expected marginal likelihood."""
        centre = self._hyperparameter(self._truth(n) ** 2 + 1 / n, n)
        half = min(2 / math.log(n), centre[0] / 2) if self.model.estimate == "alpha" else 1.0
        return centre - half, centre + half

    def radius(self, n: float) -> float:
        return 1 / n

    def psi(self, theta: Floats, gamma: Floats, new_gamma: Floats) -> Floats:
        indices = np.arange(1.0, len(theta) + 1)
        return theta * self._deviations(indices, new_gamma) / self._deviations(indices, gamma)

    def near_truth(self, n: int, radius: float) -> Floats:
        """The truth, cut off where the rest is within the radius, or where the data end."""
        theta = self._truth(n)
        rest = self.truth.squares_beyond(0) - np.cumsum(theta**2) + theta**2
        return np.where(rest > radius**2, theta, 0)

    def log_likelihood_ratio(self, theta: Floats, data: tuple[Floats, int]) -> float:
        x, n = data
        return n * float(np.sum((x - self.truth.first(len(x))) ** 2 - (x - theta) ** 2)) / 2

    def divergences(self, theta: Floats) -> tuple[float, float]:
        squared = self.distance(theta, self.truth.first(len(theta))) ** 2
        squared += self.truth.squares_beyond(len(theta))
        return squared / 2, squared

    def prior(self, n: int, gamma: Floats, rng: Generator) -> Floats:
        count = self.model.coordinates(self.truth, n)
        return self._deviations(np.arange(1.0, count + 1), gamma) * rng.standard_normal(count)

    def distance(self, theta: Floats, other: Floats) -> float:
        return float(np.linalg.norm(theta - other))

    def log_prior_mass(self, n: int, radius: float, gamma: Floats, rng: Generator) -> float:
        """The saddlepoint formula for the squared distance Q, a sum of squared normals.

        The prior is tilted by exp(-s Q), with the s that brings Q's mean down to radius^2.
        """
        counts, indices = np.diff(BLOCKS), (BLOCKS[1:] + BLOCKS[:-1] - 1) / 2
        variances = self._deviations(indices, gamma) ** 2
        squares = indices ** (-2 * self.truth.beta - 1)

        def excess(log_s: float) -> float:
            shrink = 1 / (1 + 2 * math.exp(log_s) * variances)
            return counts @ (variances * shrink + squares * shrink**2) - radius**2

        if excess(-20) <= 0:  # the ball holds about half of the prior, or more
            return 0.0
        if excess(200) > 0:
            return -math.inf
        s = math.exp(optimize.brentq(excess, -20, 200))
        shrink = 1 / (1 + 2 * s * variances)
        cumulant = -counts @ (np.log1p(2 * s * variances) / 2 + s * squares * shrink)
        curvature = counts @ (2 * variances * shrink**2 * (variances + 2 * squares * shrink))
        return cumulant + s * radius**2 + math.log(special.erfcx(s * math.sqrt(curvature / 2)) / 2)
