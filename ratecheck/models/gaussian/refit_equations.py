"""The equations that tie the atoms before a refit to those after it, and a Newton step for them.

Write y for the atoms' positions and log weights, S_i(y) for the score d log f / d y_i at a node,
c for the node's count, and r = log f(y') - log f(y). With sums over the nodes, the equations are

    G_i(y, y') = sum c r (S_i(y) + S_i(y')) / 2 + ridge_i (y'_i - y_i) = 0.

They ask for the least squares of r, in a form that changes sign when the states swap. Since
dr/dy'_j = S_j and dS_i/dy'_j = H_ij - S_i S_j, where H_ij is (d^2 f / dy_i dy_j) / f, all at y',

    dG_i/dy'_j = sum L_i S_j + sum c r H_ij / 2 + ridge_i [i = j],
    L_i = c (S_i(y) + S_i(y') - r S_i(y')) / 2.

H is zero unless i and j belong to one atom. For an atom of weight u and kernel k, H is u k'' / f in
the position twice, the position's score in one of each, and the weight's in the log weight twice.
Row 2j of the system is about atom j's position, and row 2j + 1 about its log weight.
"""

import math
from functools import partial
from typing import NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from ratecheck.core.arrays import Floats
from ratecheck.models.compiled import Index, allocating_kernel, vector_kernel
from ratecheck.models.gaussian.density import TINY, Density, add_atom, tabulated_log_kernel, window
from ratecheck.models.gaussian.elementary import exp, log
from ratecheck.models.gaussian.jacobi import ATOM, Atoms
from ratecheck.models.gaussian.target import Target

RIDGE = 25.0  # holds back atoms that the data say little about
Ranges = NDArray[np.uint64]


class Banded(NamedTuple):
    """A matrix that is set only in a band, which moves right from row to row. See `_row`."""

    cells: Floats
    width: int  # of the band, at its widest


@allocating_kernel
def _banded(rows: int, columns: int, width: int) -> Banded:
    return Banded(np.empty(rows * width + columns), width)


@partial(numba.njit, inline="always")  # as source, since a kernel cannot return an array
def _row(matrix: Banded, i: int) -> Floats:
    """Row i, indexed by column. Rows overlap in memory, but their parts in the band do not."""
    return matrix.cells[i * matrix.width :]


class Side(NamedTuple):
    """The state before or after. Each matrix has a row for each atom, set over its window of nodes."""

    density: Density
    atoms: Atoms  # the active ones
    background: Floats  # the frozen atoms' density at each node
    position_scores: Banded  # u k' / f, with derivatives in the atom's position
    weight_scores: Banded  # u k / f
    curvatures: Banded  # u k'' / f


class System(NamedTuple):
    """The linear system of a Newton step. It is banded, as distant atoms share no nodes."""

    matrix: Banded
    residual: Floats
    windows: Ranges  # for each atom: its first node, and the one after its last
    bands: Ranges  # and likewise the atoms whose windows meet its own
    spread: float  # the unit of positions
    reciprocals: Floats  # at each node: 1 / f,
    changes: Floats  # r,
    position_left: Floats  # and L for the atom at hand
    weight_left: Floats


@vector_kernel
def _widest(ranges: Ranges) -> int:
    widest = 0
    for j in range(len(ranges)):
        widest = max(widest, int(np.int64(ranges[j, 1] - ranges[j, 0])))
    return widest


@allocating_kernel
def side_arrays(
    density: Density, target: Target, frozen: Atoms, active: Atoms, system: System
) -> tuple[Atoms, Floats, Banded, Banded, Banded]:
    """The other fields of a `Side`. Numba cannot return the density in a tuple."""
    atoms, background = np.empty(len(active), ATOM), np.empty(len(target.nodes))
    for j, atom in enumerate(active):
        atoms[j] = atom
    for b in range(len(background)):
        background[b] = TINY
    for atom in frozen:
        add_atom(background, density, target, atom.position, atom.weight)
    shape = len(active), len(target.nodes), _widest(system.windows)
    return atoms, background, _banded(*shape), _banded(*shape), _banded(*shape)


@allocating_kernel
def new_system(target: Target, active: Atoms, spread: float) -> System:
    count, nodes = len(active), len(target.nodes)
    windows, bands = np.empty((count, 2), np.uint64), np.empty((count, 2), np.uint64)
    for j, atom in enumerate(active):
        windows[j, 0], windows[j, 1] = window(target, spread, atom.position)
    first = last = 0
    for j in range(count):  # both ends of the windows ascend with the atoms
        while windows[first, 1] < windows[j, 0]:
            first += 1
        while last < count and windows[last, 0] <= windows[j, 1]:
            last += 1
        bands[j, 0], bands[j, 1] = first, last
    matrix, residual = _banded(2 * count, 2 * count, 2 * _widest(bands)), np.empty(2 * count)
    rows = np.empty(nodes), np.empty(nodes), np.empty(nodes), np.empty(nodes)
    return System(matrix, residual, windows, bands, spread, *rows)


@vector_kernel
def _set_kernel(side: Side, target: Target, j: int, low: Index, high: Index) -> None:
    """Put atom j's u k, (log k)' and (log k)'' where `evaluate` turns them into its three ratios."""
    terms, slopes, bends = (
        _row(side.weight_scores, j),
        _row(side.position_scores, j),
        _row(side.curvatures, j),
    )
    density, nodes = side.density, target.nodes
    position, height = side.atoms[j].position, side.atoms[j].weight
    if len(density.spline):
        origin, per_step = position + target.constants.first_x, 1 / target.constants.x_step
        for b in range(low, high):
            log_k, slope, bend = tabulated_log_kernel(
                density.spline, (nodes[b] - origin) * per_step
            )
            density.exponents[b], slopes[b], bends[b] = log_k, -slope * per_step, bend * per_step**2
    else:
        height, precision = height / density.scales.spread, 1 / density.scales.spread**2
        for b in range(low, high):
            slopes[b], bends[b] = (nodes[b] - position) * precision, -precision
            density.exponents[b] = density.offsets[b] - slopes[b] * (nodes[b] - position) / 2
    for b in range(low, high):
        terms[b] = height * exp(density.exponents[b])


@vector_kernel
def evaluate(side: Side, target: Target, system: System) -> None:
    """Set the side's density, scores and curvatures."""
    values, windows, reciprocals = side.density.values, system.windows, system.reciprocals
    for b in range(len(values)):
        values[b] = side.background[b]
    for j in range(len(side.atoms)):
        _set_kernel(side, target, j, windows[j, 0], windows[j, 1])
        terms = _row(side.weight_scores, j)
        for b in range(windows[j, 0], windows[j, 1]):
            values[b] += terms[b]
    for b in range(len(values)):
        side.density.logs[b], reciprocals[b] = log(values[b]), 1 / values[b]
    for j in range(len(side.atoms)):
        weight, position = _row(side.weight_scores, j), _row(side.position_scores, j)
        curvature = _row(side.curvatures, j)
        for b in range(windows[j, 0], windows[j, 1]):
            share, slope, bend = weight[b] * reciprocals[b], position[b], curvature[b]
            weight[b], position[b], curvature[b] = share, share * slope, share * (bend + slope**2)


@vector_kernel
def _set_block(free: Side, system: System, i: int, j: int) -> None:
    """The four sums of L S, for atom i's rows and atom j's columns."""
    position, weight = _row(free.position_scores, j), _row(free.weight_scores, j)
    windows, top, bottom = (
        system.windows,
        _row(system.matrix, 2 * i),
        _row(system.matrix, 2 * i + 1),
    )
    top_left = top_right = bottom_left = bottom_right = 0.0
    for b in range(max(windows[i, 0], windows[j, 0]), min(windows[i, 1], windows[j, 1])):
        top_left += system.position_left[b] * position[b]
        top_right += system.position_left[b] * weight[b]
        bottom_left += system.weight_left[b] * position[b]
        bottom_right += system.weight_left[b] * weight[b]
    top[2 * j], top[2 * j + 1] = top_left, top_right
    bottom[2 * j], bottom[2 * j + 1] = bottom_left, bottom_right


@vector_kernel
def linearise(fixed: Side, free: Side, target: Target, system: System) -> None:
    """Set G(fixed, free), and its derivative in the free side."""
    matrix, changes, position_ridge = system.matrix, system.changes, RIDGE / system.spread**2
    for b in range(len(changes)):
        changes[b] = free.density.logs[b] - fixed.density.logs[b]
    for i in range(len(free.atoms)):
        position, fixed_position = _row(free.position_scores, i), _row(fixed.position_scores, i)
        weight, fixed_weight = _row(free.weight_scores, i), _row(fixed.weight_scores, i)
        curvature = _row(free.curvatures, i)
        g_position = g_weight = h_position = h_mixed = h_weight = 0.0  # the sums in G, and with H
        for b in range(system.windows[i, 0], system.windows[i, 1]):
            half, r = target.counts[b] / 2, changes[b]
            system.position_left[b] = half * (fixed_position[b] + (1 - r) * position[b])
            system.weight_left[b] = half * (fixed_weight[b] + (1 - r) * weight[b])
            g_position += half * r * (fixed_position[b] + position[b])
            g_weight += half * r * (fixed_weight[b] + weight[b])
            h_position += half * r * curvature[b]
            h_mixed += half * r * position[b]
            h_weight += half * r * weight[b]
        for j in range(np.int64(system.bands[i, 0]), np.int64(system.bands[i, 1])):
            _set_block(free, system, i, j)
        top, bottom = _row(matrix, 2 * i), _row(matrix, 2 * i + 1)
        top[2 * i] += h_position + position_ridge
        top[2 * i + 1] += h_mixed
        bottom[2 * i] += h_mixed
        bottom[2 * i + 1] += h_weight + RIDGE
        old, new = fixed.atoms[i], free.atoms[i]
        system.residual[2 * i] = g_position + position_ridge * (new.position - old.position)
        system.residual[2 * i + 1] = g_weight + RIDGE * math.log(new.weight / old.weight)


@vector_kernel
def solve(system: System) -> float:
    """Replace the residual by the Newton step, by elimination. Returns log |determinant|."""
    matrix, residual, log_determinant = system.matrix, system.residual, 0.0
    for i in range(len(residual)):
        pivot_row, start, end = (
            _row(matrix, i),
            np.uint64(i + 1),
            np.uint64(2) * system.bands[i // 2, 1],
        )
        log_determinant += math.log(abs(pivot_row[i]))
        inverse = 1 / pivot_row[i]
        for k in range(start, end):
            row = _row(matrix, int(np.int64(k)))
            factor = row[i] * inverse
            residual[k] -= factor * residual[i]
            for j in range(start, end):
                row[j] -= factor * pivot_row[j]
    for i in range(len(residual) - 1, -1, -1):
        row, value = _row(matrix, i), residual[i]
        for j in range(np.uint64(i + 1), np.uint64(2) * system.bands[i // 2, 1]):
            value -= row[j] * residual[j]
        residual[i] = value / row[i]
    return log_determinant
