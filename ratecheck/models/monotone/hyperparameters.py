"""Updates of the Dirichlet process's mass A, the base measure's rate, and the total weight's tilt.

Under a varying exposure the total weight W is the intensity's integral M, up to the unit. Its
prior is Gamma(a, b) where the gamma process would give it Gamma(A, .), which puts the factor
W^(a - A) exp(-b W) on the target. With m = ceil(a), that is W^m, which acts as m observations that
any atom may take, times the integral over v of v^(A + m - a - 1) exp(-(b + v) W). Given v, the
*tilt*, the target is again a product over atoms.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from ratecheck.models.compiled import allocating_kernel, kernel, log_uniform
from ratecheck.models.monotone.atoms import ATOM, Atoms, Target, total_weight
from ratecheck.models.monotone.base_measure import BaseMeasure
from ratecheck.models.monotone.refresh import prior_atoms
from ratecheck.models.monotone.schedule import Tally
from ratecheck.models.monotone.staircase import merge, sum_jumps

SMALLEST_MASS, LARGEST_MASS = 1e-100, 1000.0
MASS_MOVES = 4  # at a time
FIXED = (0.0, 0.0)


class Hyperpriors(NamedTuple):
    """The (shape, rate) of gamma priors. FIXED stands for no prior: the value is not sampled."""

    mass: tuple[float, float] = FIXED
    gamma: tuple[float, float] = FIXED
    total: tuple[float, float] = FIXED

    @property
    def any(self) -> bool:
        return any(shape for shape, _ in self)


@kernel
def draw_base(
    atoms: Atoms, base: BaseMeasure, prior: tuple[float, float], rng: Generator
) -> BaseMeasure:
    """The conjugate update of gamma in the second family of (4.7)."""
    variates = 0.0
    for atom in atoms:
        variates += atom.position / (1 - atom.position)
    rate = rng.standard_gamma(prior[0] + base.shape * len(atoms)) / (prior[1] + variates)
    log_constant = base.log_constant + base.shape * math.log(rate / base.rate)
    return BaseMeasure(base.truncated, base.shape, rate, log_constant)


@kernel
def draw_tilt(
    atoms: Atoms, mass: float, pseudo: float, prior: tuple[float, float], rng: Generator
) -> float:
    """b + v."""
    shape = mass + (pseudo - prior[0])
    return prior[1] + rng.standard_gamma(shape) / total_weight(atoms)


@kernel
def _log_likelihood(atoms: Atoms) -> float:
    sum_jumps(atoms)
    total = counted = 0.0
    for atom in atoms:
        total -= atom.jump * atom.cost
        if atom.count > counted:
            total += (atom.count - counted) * math.log(atom.level)
            counted = atom.count
    return total


@allocating_kernel
def _thinned(atoms: Atoms, threshold: float, chance: float, rng: Generator) -> Atoms:
    kept, size = np.empty(len(atoms), ATOM), 0
    for atom in atoms:
        if atom.jump * atom.position > threshold or rng.random() < chance:
            kept[size] = atom
            size += 1
    return kept[:size]


@kernel
def _count_heavy(atoms: Atoms, threshold: float) -> int:
    count = 0
    for atom in atoms:
        count += atom.jump * atom.position > threshold
    return count


@kernel
def _log_mass_weight(
    mass: float, heavy: int, threshold: float, total: float, n: float, priors: Hyperpriors
) -> float:
    """The terms of the log acceptance ratio that hold A. docs/methods.md derives them."""
    shape, rate = priors.mass
    log_prior = shape * math.log(mass) - rate * mass  # of log A
    heavy_atoms = heavy * math.log(mass) + mass * (math.log(threshold) + np.euler_gamma)
    # The gamma process makes W Gamma(A). A varying exposure has the prior on M in its place, and
    # otherwise W is an auxiliary Gamma(A + n) variable.
    replaced = mass * math.log(total) if priors.total[0] else math.lgamma(mass + n)
    return log_prior + heavy_atoms + math.lgamma(mass) - replaced


@allocating_kernel
def walk_mass(
    atoms: Atoms, target: Target, priors: Hyperpriors, tally: Tally, rng: Generator
) -> tuple[Atoms, float]:
    """Walk on log A, adding or thinning the light atoms as the prior would.

    Given all atoms, A could hardly move, because most are too light for the data to see and only
    echo it. Here it is held only by those above a threshold. All weights are then scaled to keep
    W, and the threshold with them, so that no atom crosses it.
    """
    n, mass = target.n, target.mass
    lowest, highest = 0.3 * math.sqrt(n), 1.7 * math.sqrt(n)  # the data begin to see such weights
    total, log_likelihood = total_weight(atoms), _log_likelihood(atoms)
    tally.tried += MASS_MOVES
    for _ in range(MASS_MOVES):
        threshold = log_uniform(lowest, highest, rng)
        heavy = _count_heavy(atoms, threshold)
        # K heavy atoms fix log A to about 1 / sqrt(K). With one, only its prior bounds it below.
        reach = log_uniform(0.5, 2.5 if heavy > 1 else 15.0, rng) / math.sqrt(1 + heavy)
        new_mass = mass * math.exp(reach * rng.standard_normal())
        if not SMALLEST_MASS < new_mass < LARGEST_MASS:
            continue

        if new_mass > mass:
            proposal = merge(atoms, prior_atoms(target, new_mass - mass, threshold, False, rng))
        else:
            proposal = _thinned(atoms, threshold, new_mass / mass, rng)
        scale = total / total_weight(proposal)
        if not lowest < scale * threshold < highest or proposal[-1].count < n:
            continue
        for atom in proposal:
            atom.jump *= scale

        new_log_likelihood = _log_likelihood(proposal)
        log_ratio = new_log_likelihood - log_likelihood
        log_ratio += _log_mass_weight(new_mass, heavy, scale * threshold, total, n, priors)
        log_ratio -= _log_mass_weight(mass, heavy, threshold, total, n, priors)
        if -rng.standard_exponential() < log_ratio:
            atoms, mass, log_likelihood = proposal, new_mass, new_log_likelihood
            tally.accepted += 1
    return atoms, mass
