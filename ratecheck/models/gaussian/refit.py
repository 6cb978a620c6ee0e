"""Refitting the atoms to a new sigma, so that the density stays nearly as it is.

At large n the data pin the density, and sigma cannot move unless all heavy atoms move with it. So
the density, smoothed by one more kernel, is asked to keep its height and its slope halfway between
each atom's old and new place. That is least squares on the density, and needs no pass over the data.
With F and F' the smoothed densities, m the midpoint, u the weight and v the mean of the two squared
spreads, each atom has the equations

    dF'/dx (m) - dF/dx (m) + ridge (theta' - theta) / v = 0,
    F'(m) - F(m) + ridge log(u' / u) = 0.

The ridge is proportional to crowd(m) / sqrt(u u'), and holds back atoms that the data hardly see.
The left sides G change sign when the two states swap. So the map from the positions and log weights
y to y' is its own inverse, and its Jacobian is |dG/dy| / |dG/dy'|. Newton's method finds y'.
"""

import math
from functools import partial

import numba
import numpy as np

from ratecheck.core.arrays import Floats
from ratecheck.models.compiled import Index, entry_kernel, kernel, vector_kernel
from ratecheck.models.gaussian.elementary import exp
from ratecheck.models.gaussian.jacobi import ATOM, Atoms
from ratecheck.models.gaussian.target import Target, cell_at

# An atom's equations leave out all but 16 atoms, which fill vector registers. So they are banded.
LEFT, RIGHT = 7, 8
STRIDE = 56  # from one row of their matrix to the next: the band, and room to fill registers
ONE = np.uint64(1)
MOST_ITERATIONS = 8
# Lengths of a Newton step, with positions in units of the spread and weights by their logs:
SOLVED, DIVERGED = 1e-4, 3.0


@kernel
def _crowd(target: Target, x: float) -> tuple[float, float]:
    """The number of data around x, made continuous and positive, and the derivative of its log."""
    constants, cell = target.constants, min(int(float(cell_at(target, x))), len(target.cells) - 2)
    share = (x - constants.first_cell) * constants.cells_per_unit - cell
    left, rise = target.cells[cell].crowd, target.cells[cell + 1].crowd - target.cells[cell].crowd
    crowd = 1 + left + min(max(share, 0.0), 1.0) * rise
    return crowd, (0 <= share <= 1) * rise * constants.cells_per_unit / crowd


@partial(numba.njit, inline="always")  # as source, since a kernel cannot return an array
def _row(matrix: Floats, i: int) -> Floats:
    """Row i, indexed by column. Rows overlap in memory, but their parts near the band do not."""
    return matrix[np.uint64(i * STRIDE) :]


@vector_kernel
def _smoothed(atoms: Atoms, j: Index, x: float, precision: float) -> tuple[float, float, float]:
    """Atom j's part in F at x, and its first two derivatives in x."""
    pull = (atoms[j].position - x) * precision
    height = atoms[j].weight * math.sqrt(precision) * exp(pull * (x - atoms[j].position) / 2)
    return height, height * pull, height * (pull * pull - precision)


@vector_kernel
def _linearise(
    old: Atoms,
    new: Atoms,
    variances: tuple[float, float],
    target: Target,
    stiffness: float,
    matrix: Floats,
    residual: Floats,
) -> None:
    """Set G and dG/dy'. Row 2i is about atom i's position, and row 2i + 1 about its log weight."""
    variance = (variances[0] + variances[1]) / 2
    old_precision, new_precision = 1 / (variances[0] + variance), 1 / (variances[1] + variance)
    for k in range(len(matrix)):
        matrix[k] = 0.0
    for i in range(LEFT, len(old) - RIGHT):
        top, bottom = _row(matrix, 2 * i), _row(matrix, 2 * i + 1)
        middle = (old[i].position + new[i].position) / 2
        gap = slope_gap = bend_gap = 0.0
        for neighbour in range(LEFT + 1 + RIGHT):
            j = np.uint64(i - LEFT + neighbour)
            before = _smoothed(old, j, middle, old_precision)
            height, slope, bend = _smoothed(new, j, middle, new_precision)
            gap += height - before[0]
            slope_gap += slope - before[1]
            bend_gap += bend - before[2]
            top[j + j], top[j + j + ONE] = -bend, slope
            bottom[j + j], bottom[j + j + ONE] = -slope, height

        crowd, crowd_slope = _crowd(target, middle)
        ridge = stiffness * crowd / math.sqrt(old[i].weight * new[i].weight * variance)
        shift = (new[i].position - old[i].position) / variance
        growth = math.log(new[i].weight / old[i].weight)
        residual[2 * i], residual[2 * i + 1] = slope_gap + ridge * shift, gap + ridge * growth
        top[2 * i] += bend_gap / 2 + ridge * (1 / variance + shift * crowd_slope / 2)
        top[2 * i + 1] -= ridge * shift / 2
        bottom[2 * i] += slope_gap / 2 + ridge * growth * crowd_slope / 2
        bottom[2 * i + 1] += ridge * (1 - growth / 2)


@vector_kernel
def _solve(matrix: Floats, residual: Floats) -> float:
    """Replace the residual by the Newton step, by eliminating an atom at a time.

    Returns log |determinant|.
    """
    first, end, log_determinant = 2 * LEFT, len(residual) - 2 * RIGHT, 0.0
    for i in range(first, end, 2):
        top, bottom = _row(matrix, i), _row(matrix, i + 1)
        determinant = top[i] * bottom[i + 1] - top[i + 1] * bottom[i]
        log_determinant += math.log(abs(determinant))
        a, b = bottom[i + 1] / determinant, -top[i + 1] / determinant  # the pivot block's inverse
        c, d = -bottom[i] / determinant, top[i] / determinant
        start, stop = np.uint64((i + 2) & ~7), np.uint64((i + 2 * RIGHT + 9) & ~7)  # whole eights
        for k in range(start, stop):
            top[k], bottom[k] = a * top[k] + b * bottom[k], c * top[k] + d * bottom[k]
        upper, lower = a * residual[i] + b * residual[i + 1], c * residual[i] + d * residual[i + 1]
        residual[i], residual[i + 1] = upper, lower
        for below in range(i + 2, min(i + 2 + 2 * LEFT, end)):
            row = _row(matrix, below)
            left, right = row[np.uint64(i)], row[np.uint64(i + 1)]
            residual[np.uint64(below)] -= left * upper + right * lower
            for k in range(start, stop):
                row[k] -= left * top[k] + right * bottom[k]
    for i in range(end - 1, first - 1, -1):
        row, value = _row(matrix, i), 0.0
        for k in range(2 * RIGHT):
            column = np.uint64((i | 1) + 1 + k)
            value += row[column] * residual[column]
        residual[i] -= value
    return log_determinant


@entry_kernel
def refitted(
    atoms: Atoms, target: Target, spread: float, new_spread: float, stiffness: float
) -> tuple[Atoms, Atoms, float]:
    """A copy of the atoms, those for the new spread, and the log Jacobian; NaN if none are found."""
    size = LEFT + len(atoms) + RIGHT  # weightless atoms at either end give each its neighbours
    old, new, step = np.empty(size, ATOM), np.empty(size, ATOM), np.empty(2 * size)
    matrix, there = np.empty(2 * size * (STRIDE + 1)), (spread**2, new_spread**2)
    for j in range(size):
        old[j].position = old[j].weight = step[2 * j] = step[2 * j + 1] = 0.0
        if LEFT <= j < size - RIGHT:
            old[j] = atoms[j - LEFT]
        new[j] = old[j]
    for _ in range(MOST_ITERATIONS):
        _linearise(old, new, there, target, stiffness, matrix, step)
        log_determinant, squared_length = _solve(matrix, step), 0.0
        for j in range(size):
            squared_length += (step[2 * j] / spread) ** 2 + step[2 * j + 1] ** 2
        if not squared_length < DIVERGED**2:
            break
        for j in range(size):
            new[j].position -= step[2 * j]
            new[j].weight *= math.exp(-step[2 * j + 1])
        if squared_length < SOLVED**2:
            _linearise(new, old, (there[1], there[0]), target, stiffness, matrix, step)
            return old[LEFT:-RIGHT], new[LEFT:-RIGHT], _solve(matrix, step) - log_determinant
    return old[LEFT:-RIGHT], new[LEFT:-RIGHT], math.nan
