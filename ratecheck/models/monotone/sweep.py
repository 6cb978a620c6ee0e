"""One sweep of the allocation-free sampler, and a chain of them. A sweep costs O(atoms)."""

from collections.abc import Callable
from functools import cache
from types import FunctionType

import numpy as np
from numpy.random import Generator

from ratecheck.core.arrays import Floats, Integers
from ratecheck.models.compiled import Records, allocating_kernel, entry_kernel, kernel, log_uniform
from ratecheck.models.monotone.atoms import ATOM, Atoms, Target, place_at_rank, total_weight
from ratecheck.models.monotone.base_measure import BaseMeasure
from ratecheck.models.monotone.hyperparameters import Hyperpriors, draw_base, draw_tilt, walk_mass
from ratecheck.models.monotone.moves import birth_or_death, exchange, recut, relocate, shift
from ratecheck.models.monotone.refresh import refresh
from ratecheck.models.monotone.schedule import Move, Schedule, Stage
from ratecheck.models.monotone.staircase import Staircase, accept, freeze, sum_jumps, thaw

BIRTH_OR_DEATH, EXCHANGE, SHIFT, RELOCATE, RECUT, MASS = (move.value for move in Move)


class Record:
    """Of one draw."""

    size: int
    clusters: int
    mass: float
    rate: float
    total: float


@kernel
def move_steps(
    stairs: Staircase,
    size: int,
    target: Target,
    stage: Stage,
    moves: Integers,
    tallies: Records,
    rng: Generator,
) -> int:
    """Make a stage's moves on a staircase of `size` atoms. Returns its new size."""
    for move in moves:
        if move == BIRTH_OR_DEATH:
            edit = birth_or_death(stairs, size, target, rng)
        elif size == 0:
            continue
        elif move == EXCHANGE:
            edit = exchange(stairs, size, rng)
        elif move == SHIFT:
            edit = shift(stairs, size, stage, target, rng)
        elif move == RELOCATE:
            edit = relocate(stairs, size, target, rng)
        else:
            edit = recut(stairs, size, stage, target, rng)
        tallies[move].tried += 1
        if edit.old and accept(stairs, size, edit, rng):
            tallies[move].accepted += 1
            size += edit.new - edit.old
    return size


@entry_kernel
def first_atoms(target: Target, ranks: Floats) -> Atoms:
    """Atoms at these ranks, with no jumps yet."""
    atoms = np.empty(len(ranks), ATOM)
    for k in range(len(ranks)):
        place_at_rank(atoms[k], target, ranks[k])
    return atoms


def _run_chain(
    atoms: Atoms,
    target: Target,
    priors: Hyperpriors | None,
    schedule: Schedule,
    records: Records,
    tallies: Records,
    rng: Generator,
) -> tuple[Atoms, tuple[BaseMeasure, float, float], Floats]:
    """Run a sweep for each of `records`, fill them in, and add to `tallies`.

    Returns the last atoms and hyperparameters, and every draw's steps, end to end, as rows of
    (position, density up to it).
    """
    steps, used = np.empty((len(records) * len(atoms), 2)), 0
    for record in records:
        made = 0
        for stage in schedule.stages:
            threshold = log_uniform(stage.lightest, stage.heaviest, rng)
            stairs, size = freeze(atoms, target, threshold, stage.moves)
            moves, made = schedule.moves[made : made + stage.moves], made + stage.moves
            atoms = thaw(stairs, move_steps(stairs, size, target, stage, moves, tallies, rng))
            if priors is not None and stage.then_hyperparameters:
                base, mass, tilt = target.base, target.mass, target.tilt
                if priors.mass[0]:
                    atoms, mass = walk_mass(atoms, target, priors, tallies[MASS], rng)
                if priors.gamma[0]:
                    base = draw_base(atoms, base, priors.gamma, rng)
                if priors.total[0]:
                    tilt = draw_tilt(atoms, mass, target.pseudo, priors.total, rng)
                target = _retargeted(atoms, target, base, mass, tilt)
        atoms, record.clusters = refresh(atoms, target, rng)

        record.size, record.total = len(atoms), total_weight(atoms)
        record.mass, record.rate = target.mass, target.base.rate
        if used + len(atoms) > len(steps):
            steps, full = np.empty((2 * (used + len(atoms)), 2)), steps
            for k in range(used):
                steps[k, 0], steps[k, 1] = full[k, 0], full[k, 1]
        _write_density(atoms, record.total, steps[used:])
        used += len(atoms)
    return atoms, (target.base, target.mass, target.tilt), steps[:used]


@cache
def chain_kernel(
    hyperpriors: bool,
) -> Callable[..., tuple[Atoms, tuple[BaseMeasure, float, float], Floats]]:
    """`_run_chain`, for `priors` or for None, with which Numba leaves their moves uncompiled.

    Each has a name of its own, so that the disk cache can tell whether it has been compiled.
    """
    name = "run_hierarchical_chain" if hyperpriors else "run_chain"
    function = FunctionType(_run_chain.__code__, globals(), name)
    function.__qualname__ = name
    return entry_kernel(function)


@allocating_kernel
def _retargeted(atoms: Atoms, old: Target, base: BaseMeasure, mass: float, tilt: float) -> Target:
    """The target with new hyperparameters, and the atoms brought up to date with it."""
    data = old.edges, old.n, old.stride, old.first_gaps, old.exposure, old.first_knots
    new = Target(*data, base, mass, tilt, old.pseudo, old.dirichlet)
    if base.rate != old.base.rate or tilt != old.tilt:
        for atom in atoms:
            place_at_rank(atom, new, atom.rank)
    return new


@kernel
def _write_density(atoms: Atoms, total: float, steps: Floats) -> None:
    sum_jumps(atoms)
    for k in range(len(atoms)):
        steps[k, 0], steps[k, 1] = atoms[k].position, atoms[k].level / total
