"""Posterior draws on a grid, and their distances to a truth."""

import math
from typing import NamedTuple

import numpy as np

from ratecheck.core.arrays import Floats, Integers
from ratecheck.models.compiled import entry_kernel, fused_kernel, vector_kernel
from ratecheck.models.gaussian.elementary import exp
from ratecheck.truths import Truth

REACH = 9.0  # sigmas; a kernel is below 3e-18 of its peak beyond this
MOST_POINTS = 2**17
INTEGRALS = ("l1", "hellinger", "l2")


class Mixtures(NamedTuple):
    """Draws end to end. Draw d has the atoms from starts[d] up to starts[d + 1]."""

    positions: Floats
    weights: Floats  # each draw's sum to 1
    starts: Integers
    sigmas: Floats


class Quadrature(NamedTuple):
    """A rule for integrals over the truth's support, with the truth at its points."""

    points: Floats
    weights: Floats
    truth: Floats


def quadrature(truth: Truth, sigma: float) -> Quadrature:
    """The trapezoid rule under x = centre + scale sinh(t): even in the bulk, sparse in far tails.

    Its step resolves both the truth and a mixture with this sigma.
    """
    shares = np.array([1e-9, 1e-3, 0.25, 0.5, 0.75, 1 - 1e-3, 1 - 1e-9])
    first, low, lower, centre, upper, high, last = truth.quantile(shares)
    scale = min(max(centre - low, high - centre), 40 * (upper - lower))
    ends = np.arcsinh((np.array([first, last]) - centre) / scale)
    count = min(math.ceil(np.ptp(ends) * scale / min(truth.resolution, sigma / 16)), MOST_POINTS)
    t = ends[0] + (np.arange(count) + 0.5) * np.ptp(ends) / count
    points, weights = centre + scale * np.sinh(t), scale * np.cosh(t) * np.ptp(ends) / count
    values = truth.density(points)
    return Quadrature(points, weights, values / np.sum(weights * values))


@vector_kernel
def _first_at_least(grid: Floats, x: float) -> int:
    low, high = 0, len(grid)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if grid[middle] < x else (low, middle)
    return low


@fused_kernel
def _fill(values: Floats, mixtures: Mixtures, draw: int, grid: Floats, reach: float) -> None:
    sigma = mixtures.sigmas[draw]
    half_precision = 0.5 / sigma**2
    for g in range(len(grid)):
        values[g] = 0.0
    for j in range(mixtures.starts[draw], mixtures.starts[draw + 1]):
        position = mixtures.positions[j]
        height = mixtures.weights[j] / (sigma * math.sqrt(2 * math.pi))
        low = _first_at_least(grid, position - reach * sigma)
        high = _first_at_least(grid, position + reach * sigma)
        for g in range(np.uint64(low), np.uint64(high)):
            values[g] += height * exp(-half_precision * (grid[g] - position) ** 2)


@entry_kernel
def densities(mixtures: Mixtures, grid: Floats) -> Floats:
    """Each draw's density on an ascending grid, out to where a Gaussian underflows."""
    values = np.empty((len(mixtures.sigmas), len(grid)))
    for draw in range(len(values)):
        _fill(values[draw], mixtures, draw, grid, 37.0)
    return values


@vector_kernel
def _squared_norm(mixtures: Mixtures, draw: int) -> float:
    """The integral of f^2, in closed form."""
    first, last = mixtures.starts[draw], mixtures.starts[draw + 1]
    positions = mixtures.positions[first:last]
    weights = mixtures.weights[first:last]
    sigma = mixtures.sigmas[draw]
    total = 0.0
    for i in range(len(positions)):
        for j in range(len(positions)):
            total += (
                weights[i] * weights[j] * exp(-(((positions[i] - positions[j]) / (2 * sigma)) ** 2))
            )
    return total / (2 * sigma * math.sqrt(math.pi))


@vector_kernel
def _integrate(values: Floats, rule: Quadrature, squared_norm: float) -> tuple[float, float, float]:
    """Each integrand vanishes where the truth does, so a draw's mass off the grid is counted."""
    shortfall = affinity = cross = 0.0
    for g in range(len(values)):
        f, truth, weight = values[g], rule.truth[g], rule.weights[g]
        shortfall += weight * max(truth - f, 0.0)
        affinity += weight * math.sqrt(truth * f)
        cross += weight * truth * (truth - 2 * f)
    return (
        2 * shortfall,
        math.sqrt(max(2 - 2 * affinity, 0.0)),
        math.sqrt(max(squared_norm + cross, 0.0)),
    )


@entry_kernel
def integral_distances(mixtures: Mixtures, rule: Quadrature) -> Floats:
    """A row of `INTEGRALS` for each draw."""
    found, values = np.empty((len(mixtures.sigmas), 3)), np.empty(len(rule.points))
    for draw in range(len(found)):
        _fill(values, mixtures, draw, rule.points, REACH)
        found[draw, 0], found[draw, 1], found[draw, 2] = _integrate(
            values, rule, _squared_norm(mixtures, draw)
        )
    return found
