"""Gaussian mixtures as a `general.Family`.

theta is (atoms, weights, sigma). gamma is (m, s^2).
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.random import Generator

from ratecheck.conditions.approximation import JUDGED, SIGMAS, approximate, bulk, kullback_leibler
from ratecheck.conditions.prior_mass import NOISELESS, Mixtures, blocks, shares, stick_weights
from ratecheck.conditions.regularity import centre_and_spread
from ratecheck.core.arrays import Floats
from ratecheck.models import GaussianDP
from ratecheck.truths import Truth

Mixture = tuple[Floats, Floats, float]


def density(theta: Mixture, grid: Floats) -> Floats:
    atoms, weights, sigma = theta
    kernels = np.exp(-(((grid[:, None] - atoms) / sigma) ** 2) / 2)
    return kernels @ weights / (sigma * math.sqrt(2 * math.pi)) + 1e-300


@dataclass(frozen=True)
class GaussianFamily(Mixtures):
    """For the model without noise."""

    model: GaussianDP
    truth: Truth

    @cached_property
    def _mean_and_variance(self) -> Floats:
        table = self.truth.table
        return np.array([table.mean, table.heights @ np.diff((table.edges - table.mean) ** 3) / 3])

    def simulate(self, n: int, rng: Generator) -> Floats:
        return self.truth.sample(n, rng)

    def estimate(self, data: Floats) -> Floats:
        return np.array(self.model.base_measure(data))

    def gamma_set(self, n: float) -> tuple[Floats, Floats]:
        """The sets of Section 3, in the truth's own unit. c0 of (3.3) is read off its tails."""
        if self.model.base:
            return np.array(self.model.base), np.array(self.model.base)
        mean, variance = centre = self._mean_and_variance
        half = math.log(n) / math.sqrt(n) * np.array([math.sqrt(variance), variance])
        low, high = centre - half, centre + half
        if self.model.empirical_base != "variance":
            gaps = np.abs(self.truth.quantile(np.array([1e-9, 1 - 1e-9])) - mean)
            tau = min(self.truth.regularity.tau or 1, 2)
            c0 = -math.log(1e-9) / gaps.max() ** tau
            ranges = math.sqrt(variance) / math.log(n), 2 * (2 * math.log(n) / c0) ** (1 / tau)
            if self.truth.regularity.tau == math.inf:
                ranges = ranges[0], 2 * gaps.max()
            low[1], high[1] = np.power(ranges, 1 if self.model.empirical_base == "range" else 2)
        return low, high

    def radius(self, n: float) -> float:
        least_variance = self.gamma_set(n)[0][1]
        return min(least_variance, math.sqrt(least_variance)) / n

    def psi(self, theta: Mixture, gamma: Floats, new_gamma: Floats) -> Mixture:
        """The quantile map between two normal laws is linear."""
        (mean, variance), (new_mean, new_variance) = gamma, new_gamma
        atoms = new_mean + (theta[0] - mean) * math.sqrt(new_variance / variance)
        return atoms, theta[1], theta[2]

    def near_truth(self, n: int, radius: float) -> Mixture:
        """The mixture of (3.4), with the largest sigma that is near enough."""
        for sigma in SIGMAS * centre_and_spread(self.truth)[1]:
            fit = approximate(self.truth, sigma)
            if max(fit.divergence, fit.norm(2) ** 2) <= radius**2 / 2:
                break
        return fit.atoms, fit.weights, sigma

    def log_likelihood_ratio(self, theta: Mixture, data: Floats) -> float:
        """The mixture is smooth, so its log is interpolated between the data's quantiles."""
        ordered = np.sort(data)
        knots = np.union1d(
            ordered[:: 1 + len(data) // 500], np.linspace(data.min(), data.max(), 1500)
        )
        logs = np.interp(ordered, knots, np.log(density(theta, knots)))
        return float(np.sum(logs) - np.sum(np.log(self.truth.density(ordered))))

    def divergences(self, theta: Mixture) -> tuple[float, float]:
        grid = np.linspace(*bulk(self.truth, *JUDGED), 4001)
        values = self.truth.density(grid) + 1e-300
        logs, masses = np.log(values / density(theta, grid)), values / values.sum()
        return kullback_leibler(logs, masses), logs**2 @ masses - (logs @ masses) ** 2

    @property
    def _scale_prior(self) -> tuple[float, float, float]:
        """A prior that the data scale is taken at its limit."""
        return self.model.scale_prior(math.sqrt(self._mean_and_variance[1]))

    def prior(self, n: int, gamma: Floats, rng: Generator) -> Mixture:
        weights, (power, shape, scale) = stick_weights(self.model.mass, rng), self._scale_prior
        atoms = rng.normal(gamma[0], math.sqrt(gamma[1]), len(weights))
        return atoms, weights, (scale / rng.standard_gamma(shape)) ** (1 / power)

    def distance(self, theta: Mixture, other: Mixture) -> float:
        grid, step = np.linspace(
            theta[0].min() - 8 * theta[2], theta[0].max() + 8 * theta[2], 4000, retstep=True
        )
        return float(np.abs(density(theta, grid) - density(other, grid)).sum() * step)

    def noiseless_divergences(self, n: int, gamma: Floats, rng: Generator) -> tuple[Floats, Floats]:
        power, *prior = self._scale_prior
        fixed = {"base": tuple(gamma), "sigma_prior" if power == 1 else "variance_prior": prior}
        model = GaussianDP.model_validate({"mass": self.model.mass} | fixed)
        posterior = model.fit(self.truth.quantile(shares(n)), rng=rng, draws=NOISELESS.draws)
        levels, weights = blocks(n)
        points = self.truth.quantile(levels)
        logs = np.log(self.truth.density(points) / (posterior.density(points) + 1e-300))
        return logs @ weights, logs**2 @ weights - (logs @ weights) ** 2
