"""Posterior draws of a decreasing density or intensity."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ratecheck.core.arrays import Floats, Integers, grid_points
from ratecheck.core.errors import InputError
from ratecheck.models.monotone.steps import Steps
from ratecheck.models.posterior import MixturePosterior
from ratecheck.truths import Table, Truth

# Atoms lie strictly below T, so T itself, as a datum or as a place to evaluate a draw, stands for
# the limit from the left.
JUST_BELOW = 1 - 1e-12


def require_mixing_measure(truth: Truth, order: float = 1) -> None:
    if not truth.decreasing:
        raise InputError(
            f"the truth {truth.label} is no mixture of uniforms: it must fall from 0 on"
        )
    if order not in (1, 2):
        raise InputError(f"mixtures of uniforms have wasserstein of order 1 and 2, not {order:g}")


@dataclass(kw_only=True, repr=False)
class MonotonePosterior(MixturePosterior):
    """`trace` has "clusters", an intensity's "total_mass", and "mass" and "gamma" if sampled."""

    steps: Steps  # of the densities, chain after chain
    upper: float
    gamma: float = 0.0  # as given or as estimated; under a prior on gamma, its mean

    def _mixing_measures(self) -> tuple[Floats, Floats, Integers]:
        """An atom stands for the uniform density from 0 up to it."""
        return self.steps.ends, self.steps.weights, self.steps.sizes

    def density(self, grid: ArrayLike) -> Floats:
        points = grid_points(grid)
        points = np.where(points <= self.upper, points.clip(max=self.upper * JUST_BELOW), points)
        values = self.steps.in_parts(lambda part, _: part.at(points))
        return values.reshape(*self.trace["clusters"].shape, len(points))

    def intensity(self, grid: ArrayLike) -> Floats:
        """Each draw's intensity per unit of exposure, shaped (chains, draws, len(grid))."""
        if "total_mass" not in self.trace:
            raise InputError("this is the fit of a density; give `exposure` to fit an intensity")
        return self.curve(grid)

    def curve(self, grid: ArrayLike) -> Floats:
        return self.density(grid) * self._masses()[..., None]

    def l1(self, truth: Truth) -> Floats:
        return self._of_each(lambda steps: steps.l1(truth.fine_table))

    def hellinger(self, truth: Truth) -> Floats:
        return self._of_each(lambda steps: steps.l2(truth.fine_table, 0.5))

    def l2(self, truth: Truth) -> Floats:
        return self._of_each(lambda steps: steps.l2(truth.fine_table))

    def sup(self, truth: Truth, low: float = 0, high: float = np.inf) -> Floats:
        return self._of_each(lambda steps: steps.sup(truth.fine_table, low, high))

    def wasserstein(self, truth: Truth, order: float = 1) -> Floats:
        """The L1 or L2 distance between the quantile functions of the two mixing measures."""
        require_mixing_measure(truth, order)
        table, top = truth.fine_table, max(truth.breaks[-1], self.steps.ends.max())
        true = Steps(table.edges[1:], table.heights, np.array([len(table.heights)]))
        true = true.mixing_quantiles(top)
        quantiles = Table(np.append(0, true.ends), true.heights)
        distance = Steps.l1 if order == 1 else Steps.l2
        found = self.steps.in_parts(lambda part, _: distance(part.mixing_quantiles(top), quantiles))
        return found.reshape(self.trace["clusters"].shape)

    def _of_each(self, distance: Callable[[Steps], Floats]) -> Floats:
        masses = self._masses()
        found = self.steps.in_parts(lambda part, rows: distance(part.scaled(masses.ravel()[rows])))
        return found.reshape(masses.shape)

    def _masses(self) -> Floats:
        return self.trace.get("total_mass", np.ones(self.trace["clusters"].shape))
