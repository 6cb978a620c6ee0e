"""The mixture that local moves edit, and the Metropolis test for an edit.

A light atom between heavy ones breaks up the blocks that must move together. So atoms below a
share of the data around them are frozen into the background, and moves see only the others. No
move takes an atom across that threshold, which keeps the posterior invariant.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from ratecheck.core.arrays import Floats
from ratecheck.models.compiled import Index, kernel, vector_kernel
from ratecheck.models.gaussian.density import TINY, Density, add_atom, window
from ratecheck.models.gaussian.elementary import log
from ratecheck.models.gaussian.jacobi import ATOM, Atoms, copy_atoms
from ratecheck.models.gaussian.moves import LARGEST_BLOCK
from ratecheck.models.gaussian.target import SMALLEST_WEIGHT, Target, atom_log_prior, cell_at

CANCELLATION = 1e-7  # a value this far below its peak has lost too many digits to subtraction
IN_RANGE = (1e-250, 1e250)  # a value outside this may come from an `exp` that clipped its argument


class Workspace(NamedTuple):
    """Room for an edit."""

    block: Atoms  # the atoms that it puts in
    a: Floats  # their Jacobi coefficients
    b: Floats
    values: Floats  # the density that it would give, at each node
    logs: Floats


def new_workspace(target: Target) -> Workspace:
    coefficients, at_nodes = np.empty((2, LARGEST_BLOCK)), np.empty((2, len(target.nodes)))
    return Workspace(np.empty(LARGEST_BLOCK, ATOM), *coefficients, *at_nodes)


class Mixture(NamedTuple):
    """`atoms` holds `frozen` frozen atoms, then the active ones in ascending order, then room."""

    atoms: Atoms
    frozen: int
    threshold: float  # the share of the data around an active atom that its weight exceeds
    density: Density
    work: Workspace


@kernel
def is_active(target: Target, threshold: float, position: float, weight: float) -> bool:
    return weight > max(SMALLEST_WEIGHT, threshold * target.cells[cell_at(target, position)].crowd)


@kernel
def freeze(atoms: Atoms, target: Target, threshold: float) -> int:
    """Bring the atoms below the threshold to the front, keeping the order. Returns their number."""
    frozen = 0
    for j in range(len(atoms)):
        position, weight = atoms[j].position, atoms[j].weight
        if not is_active(target, threshold, position, weight):
            for k in range(j, frozen, -1):
                atoms[k] = atoms[k - 1]
            atoms[frozen].position, atoms[frozen].weight = position, weight
            frozen += 1
    return frozen


@kernel
def pick(mixture: Mixture, size: int, rng: Generator) -> int:
    """An active atom, uniformly."""
    return mixture.frozen + int(rng.random() * (size - mixture.frozen))


@kernel
def replace(
    mixture: Mixture,
    target: Target,
    size: int,
    start: int,
    old: int,
    new: int,
    log_ratio: float,
    rng: Generator,
) -> bool:
    """Metropolis test for the first `new` atoms of the workspace in place of `old` from `start` on.

    `size` counts all atoms. `log_ratio` is the log density of proposing the way back over that of
    the way there, with respect to positions and log weights.
    """
    atoms, block, end = mixture.atoms, mixture.work.block[:new], start + old
    if new and start > mixture.frozen and not atoms[start - 1].position < block[0].position:
        return False
    if new and end < size and not block[new - 1].position < atoms[end].position:
        return False
    for atom in block:
        if not is_active(target, mixture.threshold, atom.position, atom.weight):
            return False
        log_ratio += atom_log_prior(target.constants, atom.position, atom.weight)
    for atom in atoms[start:end]:
        log_ratio -= atom_log_prior(target.constants, atom.position, atom.weight)

    low, high = _edit_values(mixture, target, size, start, end, block)
    change, clipped = _log_likelihood_change(mixture, target, low, high)
    if clipped:
        change += _mend_clipped(mixture, target, size, start, end, block, low, high)
    if not -rng.standard_exponential() < log_ratio + change:
        return False

    _keep_values(mixture, low, high)
    if clipped:
        _move_offsets(mixture.density, low, high)
    mixture.density.scales.log_likelihood += change
    if new > old:
        for j in range(size - 1, end - 1, -1):
            atoms[j + 1] = atoms[j]
    elif new < old:
        for j in range(end, size):
            atoms[j - 1] = atoms[j]
    copy_atoms(block, atoms[start:])
    return True


@vector_kernel
def _edit_values(
    mixture: Mixture, target: Target, size: int, start: int, end: int, block: Atoms
) -> tuple[Index, Index]:
    """Put the edited density in the workspace. Returns the range of nodes where it differs."""
    atoms, density, values = mixture.atoms, mixture.density, mixture.work.values
    old = atoms[start:end] if end > start else block
    new = block if len(block) else old
    low = window(target, density.scales.spread, min(old[0].position, new[0].position))[0]
    high = window(target, density.scales.spread, max(old[-1].position, new[-1].position))[1]

    for b in range(low, high):
        values[b] = density.values[b]
    for atom in atoms[start:end]:
        add_atom(values, density, target, atom.position, -atom.weight)
    for atom in block:
        add_atom(values, density, target, atom.position, atom.weight)

    cancelled = 0
    for b in range(low, high):
        cancelled += values[b] < CANCELLATION * density.peaks[b]
    if cancelled:
        for b in range(low, high):
            values[b] = 0.0
        for j in range(size + len(block)):
            if not start <= j < end:
                atom = atoms[j] if j < size else block[j - size]
                add_atom(values, density, target, atom.position, atom.weight)
    return low, high


@vector_kernel
def _is_clipped(value: float) -> bool:
    return (value < IN_RANGE[0]) | (value > IN_RANGE[1])


@vector_kernel
def _log_likelihood_change(
    mixture: Mixture, target: Target, low: Index, high: Index
) -> tuple[float, bool]:
    """Also returns whether some node's part in it needs mending."""
    values, logs, old_logs = mixture.work.values, mixture.work.logs, mixture.density.logs
    change, uncovered, clipped = 0.0, 0, 0
    for b in range(low, high):
        logs[b] = log(values[b] + TINY)
        change += target.counts[b] * (logs[b] - old_logs[b])
        uncovered += values[b] <= 0
        clipped += _is_clipped(values[b])
    if uncovered:
        return -np.inf, False
    return change, clipped > 0 and not len(mixture.density.spline)


@kernel
def _mend_clipped(
    mixture: Mixture,
    target: Target,
    size: int,
    start: int,
    end: int,
    block: Atoms,
    low: Index,
    high: Index,
) -> float:
    """Sum the edited density on the log scale where it is out of range. Returns the correction.

    An outlier's atom can cost the prior thousands of nats. If taking it away cost the likelihood
    only the 700 at which `exp` clips, that would be accepted.
    """
    density, logs, correction = mixture.density, mixture.work.logs, 0.0
    spread = density.scales.spread
    for b in range(low, high):
        if _is_clipped(mixture.work.values[b]):
            exact = -math.inf
            for j in range(size + len(block)):
                if not start <= j < end:
                    atom = mixture.atoms[j] if j < size else block[j - size]
                    z = (target.nodes[b] - atom.position) / spread
                    term = math.log(atom.weight / spread) + density.offsets[b] - z * z / 2
                    exact = np.logaddexp(exact, term)
            correction += target.counts[b] * (exact - logs[b])
            logs[b] = exact
    return correction


@kernel
def _move_offsets(density: Density, low: Index, high: Index) -> None:
    """Bring the values that were mended back into range."""
    for b in range(low, high):
        if _is_clipped(density.values[b]):
            density.offsets[b] -= density.logs[b]
            density.values[b], density.peaks[b], density.logs[b] = 1.0, 1.0, 0.0


@vector_kernel
def _keep_values(mixture: Mixture, low: Index, high: Index) -> None:
    density, values, logs = mixture.density, mixture.work.values, mixture.work.logs
    for b in range(low, high):
        density.values[b], density.logs[b] = values[b], logs[b]
        density.peaks[b] = max(density.peaks[b], values[b])
