"""A mixture's density at the nodes, for one sigma.

An outlier can lie hundreds of sigmas from every atom, where exp underflows. So each node has an
offset, and `values` holds f times exp(offset).
"""

import math
from typing import NamedTuple

import numpy as np

from ratecheck.core.arrays import Floats
from ratecheck.models.compiled import Index, fused_kernel, kernel, record_type, vector_kernel
from ratecheck.models.gaussian.elementary import exp, log
from ratecheck.models.gaussian.jacobi import Atoms
from ratecheck.models.gaussian.target import Target, cell_at

TINY = 1e-300
SPARE = np.uint64(7)  # windows begin and end at multiples of 8 nodes, which fill vector registers


class Scales:
    sigma: float
    spread: float  # sigma with any Gaussian noise added in
    log_likelihood: float


class Density(NamedTuple):
    scales: Scales
    spline: Floats  # the pieces of log k at this sigma; empty if k is Gaussian
    offsets: Floats
    values: Floats
    logs: Floats  # of the values
    peaks: Floats  # the largest values since they were last summed afresh
    exponents: Floats  # scratch


def empty_density(target: Target) -> Density:
    rows = np.empty((5, len(target.nodes)))
    return Density(np.zeros(1, record_type(Scales))[0], np.empty(target.table.shape[1]), *rows)


@fused_kernel
def tabulated_log_kernel(spline: Floats, place: float) -> float:
    """log k at a place in units of the table's step. The first and last pieces go on for ever."""
    piece = int(min(max(0.0, place), len(spline) // 4 - 1))
    k, t = 4 * piece, place - piece
    c0, c1 = spline[np.uint64(k)], spline[np.uint64(k + 1)]
    return c0 + t * (c1 + t * (spline[np.uint64(k + 2)] + t * spline[np.uint64(k + 3)]))


@fused_kernel
def set_sigma(density: Density, target: Target, sigma: float) -> None:
    constants, table = target.constants, target.table
    density.scales.sigma = sigma
    density.scales.spread = math.sqrt(sigma**2 + constants.noise_variance)
    if len(table):
        place = (math.log(sigma) - constants.first_log_sigma) / constants.log_sigma_step
        k, t = int(place), place % 1
        w0, w1, w3 = (1 - t) ** 3 / 6, 2 / 3 - t * t * (1 - t / 2), t**3 / 6  # the B-splines at t
        c0, c1, c2, c3 = table[k - 1], table[k], table[k + 1], table[k + 2]
        for x in range(len(density.spline)):
            density.spline[x] = w0 * c0[x] + w1 * c1[x] + (1 - w0 - w1 - w3) * c2[x] + w3 * c3[x]


@kernel
def window(target: Target, spread: float, position: float) -> tuple[Index, Index]:
    """The range of nodes that an atom can matter to.

    It can matter at x only if its kernel is not far below the prior predictive density there,
    or else a new atom would serve x better. So the window reaches further towards outliers:
    (x - theta)^2 / spread^2 < reach^2 + (x - mean)^2 / (variance + spread^2).
    """
    constants = target.constants
    if len(target.table):
        return np.uint64(0), np.uint64(len(target.nodes))
    ratio, away = spread**2 / constants.variance, position - constants.mean
    half = math.sqrt((1 + ratio) * (ratio * away**2 + spread**2 * constants.reach_squared))
    centre = position + ratio * away
    low = target.cells[cell_at(target, centre - half)].first
    high = target.cells[cell_at(target, centre + half + 1 / constants.cells_per_unit)].first
    return low & ~SPARE, min((high + SPARE) & ~SPARE, np.uint64(len(target.nodes)))


@fused_kernel
def add_atom(
    values: Floats, density: Density, target: Target, position: float, weight: float
) -> tuple[Index, Index]:
    """Add one atom's kernel to `values`, over the window that it returns."""
    nodes, offsets, spread = target.nodes, density.offsets, density.scales.spread
    low, high = window(target, spread, position)
    if len(density.spline):
        origin, per_step = position + target.constants.first_x, 1 / target.constants.x_step
        exponents = density.exponents  # the look-ups keep a loop from being vectorised, so go first
        for b in range(low, high):
            exponents[b] = tabulated_log_kernel(density.spline, (nodes[b] - origin) * per_step)
        for b in range(low, high):
            values[b] += weight * exp(exponents[b])
    else:
        height, half_precision = weight / spread, 0.5 / spread**2
        for b in range(low, high):
            values[b] += height * exp(offsets[b] - half_precision * (nodes[b] - position) ** 2)
    return low, high


@kernel
def _set_offsets(density: Density, target: Target, atoms: Atoms) -> None:
    """Minus the Gaussian exponent of each node's nearest atom."""
    half_precision, j = 0.0 if len(density.spline) else 0.5 / density.scales.spread**2, 0
    for b, node in enumerate(target.nodes):
        while j + 1 < len(atoms) and atoms[j + 1].position - node < node - atoms[j].position:
            j += 1
        density.offsets[b] = half_precision * (node - atoms[j].position) ** 2


@vector_kernel
def sum_atoms(density: Density, target: Target, atoms: Atoms, sigma: float) -> float:
    """Evaluate the mixture of ascending `atoms` afresh. Returns the log-likelihood."""
    set_sigma(density, target, sigma)
    _set_offsets(density, target, atoms)
    values = density.values
    for b in range(len(values)):
        values[b] = 0.0
    for atom in atoms:
        add_atom(values, density, target, atom.position, atom.weight)
    total, uncovered = 0.0, 0
    for b in range(len(values)):
        density.peaks[b], density.logs[b] = values[b], log(values[b] + TINY)
        total += target.counts[b] * (density.logs[b] - density.offsets[b])
        uncovered += values[b] <= 0
    density.scales.log_likelihood = -1e300 if uncovered else total
    return density.scales.log_likelihood
