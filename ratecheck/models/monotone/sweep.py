"""One sweep of the allocation-free sampler, and a chain of them. A sweep costs O(atoms)."""

import math

import numpy as np
from numpy.random import Generator

from ratecheck.arrays import Floats, Integers
from ratecheck.models.compiled import allocating_kernel, entry_kernel, kernel
from ratecheck.models.monotone.atoms import (
    ATOM,
    SMALLEST_WEIGHT,
    Atoms,
    Target,
    place_at_rank,
    rank_of,
)
from ratecheck.models.monotone.base_measure import draw
from ratecheck.models.monotone.moves import birth_or_death, exchange, recut, relocate, shift
from ratecheck.models.monotone.staircase import freeze, merge, sum_jumps, thaw

LARGEST_EMPTY_WEIGHT = 30.0  # the prior expects 3e-15 * A atoms above it
RECUTS = 4  # for each shift of a large step


@kernel
def _log_uniform(low: float, high: float, rng: Generator) -> float:
    return low * math.exp(rng.random() * math.log(high / low))


@allocating_kernel
def occupied_atoms(atoms: Atoms, rng: Generator) -> Atoms:
    """Share out the observations by counts alone; keep the atoms that get any, with new weights.

    Going up, atom k takes each waiting observation below it with probability jump / level.
    """
    sum_jumps(atoms)
    taken, kept = 0.0, 0
    for atom in atoms:
        count = rng.binomial(int(atom.count - taken), min(atom.jump / atom.level, 1.0))
        if count > 0:
            taken += count
            weight = 0.0
            while weight < SMALLEST_WEIGHT:
                weight = rng.standard_gamma(count)
            atom.jump = weight / atom.position
            atoms[kept] = atom
            kept += 1
    return atoms[:kept]


@allocating_kernel
def empty_atoms(target: Target, rng: Generator) -> Atoms:
    """The atoms with no observation: a Poisson process of intensity A g(theta) exp(-w) / w."""
    log_range = math.log(LARGEST_EMPTY_WEIGHT / SMALLEST_WEIGHT)
    atoms = np.empty(rng.poisson(target.mass * log_range), ATOM)
    kept = 0
    for _ in range(len(atoms)):
        weight = SMALLEST_WEIGHT * math.exp(log_range * rng.random())
        if weight < rng.standard_exponential():
            rank, k = rank_of(target, draw(target.base, rng)), kept
            while k > 0 and atoms[k - 1].rank > rank:
                atoms[k] = atoms[k - 1]
                k -= 1
            place_at_rank(atoms[k], target, rank)
            atoms[k].jump = weight / atoms[k].position
            kept += 1
    return atoms[:kept]


@allocating_kernel
def move_large_steps(atoms: Atoms, target: Target, rounds: int, rng: Generator) -> Atoms:
    """Rearrange the steps that the data can see, whose weights are of order n^(2/3)."""
    threshold = target.counts[-1] ** (2 / 3) * _log_uniform(0.04, 0.5, rng)
    stairs, size = freeze(atoms, target, threshold, RECUTS * rounds)
    for _ in range(rounds if size else 0):
        for _ in range(RECUTS):
            size = recut(stairs, size, target, rng)
        size = shift(stairs, size, target, rng)
    return thaw(stairs, size)


@allocating_kernel
def move_all_steps(atoms: Atoms, target: Target, rounds: int, rng: Generator) -> Atoms:
    """Create, resize and remove steps of every size, down to a random threshold."""
    threshold = _log_uniform(0.1, 1 + 0.1 * target.counts[-1] ** (2 / 3), rng)
    stairs, size = freeze(atoms, target, threshold, rounds)
    for _ in range(rounds):
        size = birth_or_death(stairs, size, target, rng)
        if size:
            size = exchange(stairs, size, rng)
            size = shift(stairs, size, target, rng)
    if size:
        size = relocate(stairs, size, target, rng)
    return thaw(stairs, size)


@entry_kernel
def first_atoms(target: Target, ranks: Floats, jumps: Floats) -> Atoms:
    """A chain's starting state."""
    atoms = np.empty(len(ranks), ATOM)
    for k in range(len(ranks)):
        place_at_rank(atoms[k], target, ranks[k])
        atoms[k].jump = jumps[k]
    return atoms


@entry_kernel
def run_chain(
    atoms: Atoms, target: Target, rounds: int, draws: int, rng: Generator
) -> tuple[Atoms, Floats, Integers, Integers]:
    """Run `draws` sweeps. `rounds` sets a sweep's length, and must not depend on the state.

    Returns the last state; every draw's steps, end to end, as rows of (position, density up to
    it); and for each draw, its number of steps and of occupied clusters.
    """
    steps = np.empty((draws * len(atoms), 2))
    sizes, clusters = np.empty(draws, np.int64), np.empty(draws, np.int64)
    used = 0
    for d in range(draws):
        for _ in range(2):
            atoms = move_all_steps(atoms, target, rounds // 2 + 1, rng)
            atoms = move_large_steps(atoms, target, rounds, rng)
        occupied = occupied_atoms(atoms, rng)
        atoms = merge(occupied, empty_atoms(target, rng))

        sizes[d], clusters[d] = len(atoms), len(occupied)
        if used + len(atoms) > len(steps):
            steps = _grown(steps, used, 2 * (used + len(atoms)))
        _write_density(atoms, steps[used:])
        used += len(atoms)
    return atoms, steps[:used], sizes, clusters


@allocating_kernel
def _grown(steps: Floats, used: int, room: int) -> Floats:
    larger = np.empty((room, 2))
    for k in range(used):
        larger[k, 0], larger[k, 1] = steps[k, 0], steps[k, 1]
    return larger


@kernel
def _write_density(atoms: Atoms, steps: Floats) -> None:
    sum_jumps(atoms)
    total = 0.0
    for atom in atoms:
        total += atom.jump * atom.position
    for k in range(len(atoms)):
        steps[k, 0], steps[k, 1] = atoms[k].position, atoms[k].level / total
