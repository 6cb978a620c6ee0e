"""Posterior draws of a Gaussian mixture."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from ratecheck.core.arrays import Floats, Integers, grid_points
from ratecheck.models.gaussian.evaluation import (
    INTEGRALS,
    Mixtures,
    densities,
    integral_distances,
    quadrature,
)
from ratecheck.models.posterior import MixturePosterior
from ratecheck.truths import Truth
from ratecheck.truths.smooth import mixing_measure


@dataclass(kw_only=True, repr=False)
class GaussianPosterior(MixturePosterior):
    """Draws of sigma and of the mixing measure. Under noise, the density is that without the noise.

    `trace` has "clusters" and "sigma", and "mass", "base_mean" and "base_variance" if sampled.
    """

    mixtures: Mixtures  # chain after chain
    base: tuple[float, float]  # its mean and variance: given, estimated, or posterior medians
    spiked: bool = False  # the data are so tied that it is a narrow spike on each value
    _integrals: dict[Truth, Floats] = field(default_factory=dict)

    def _mixing_measures(self) -> tuple[Floats, Floats, Integers]:
        return self.mixtures.positions, self.mixtures.weights, np.diff(self.mixtures.starts)

    def density(self, grid: ArrayLike) -> Floats:
        points = grid_points(grid)
        order = np.argsort(points)
        values = densities(self.mixtures, points[order])
        if (np.diff(order) < 0).any():
            values = values[:, np.argsort(order)]
        return values.reshape(*self.trace["sigma"].shape, len(points))

    def l1(self, truth: Truth) -> Floats:
        return self._integral(truth, "l1")

    def hellinger(self, truth: Truth) -> Floats:
        return self._integral(truth, "hellinger")

    def l2(self, truth: Truth) -> Floats:
        return self._integral(truth, "l2")

    def sup(self, truth: Truth, *ends: float) -> Floats:
        points = quadrature(truth, self.mixtures.sigmas.min() / 2).points
        points = np.union1d(points, truth.table.mode)  # a kink there may fall between them
        if ends:
            points = np.union1d(points.clip(ends[0], ends[1]), ends)
        parts = np.array_split(points, 1 + len(points) // 256)
        gaps = [np.abs(self.density(part) - truth.density(part)).max(axis=-1) for part in parts]
        return np.max(gaps, axis=0)

    def wasserstein(self, truth: Truth, order: float = 1) -> Floats:
        """On a line the best coupling pairs equal quantiles, so this is exact."""
        (positions, weights), upper = mixing_measure(truth), np.cumsum(self.weights, axis=-1)
        gaps = np.maximum(self.atoms[..., -1:] - positions[0], positions[-1] - self.atoms[..., :1])
        unit, cost = gaps + np.finfo(float).tiny, 0.0  # the longest move, so no power overflows
        for position, weight, top in zip(positions, weights, np.cumsum(weights), strict=True):
            moved = np.minimum(upper, top) - np.maximum(upper - self.weights, top - weight)
            cost += np.sum(moved.clip(0) * (np.abs(self.atoms - position) / unit) ** order, axis=-1)
        return unit[..., 0] * cost ** (1 / order)

    def _integral(self, truth: Truth, name: str) -> Floats:
        if truth not in self._integrals:
            rule = quadrature(truth, self.mixtures.sigmas.min())
            self._integrals[truth] = integral_distances(self.mixtures, rule)
        return self._integrals[truth][:, INTEGRALS.index(name)].reshape(self.trace["sigma"].shape)
