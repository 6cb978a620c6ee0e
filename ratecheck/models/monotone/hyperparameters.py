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
from ratecheck.models.monotone.staircase import merge, sum_jumps

LARGEST_MASS = 1000.0
FIXED = (0.0, 0.0)


class Hyperpriors(NamedTuple):
    """The (shape, rate) of gamma priors. FIXED stands for no prior: the value is not sampled."""

    mass: tuple[float, float] = FIXED
    gamma: tuple[float, float] = FIXED
    total: tuple[float, float] = FIXED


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
def draw_tilt(atoms: Atoms, target: Target, prior: tuple[float, float], rng: Generator) -> float:
    """b + v."""
    shape = target.mass + (target.pseudo - prior[0])
    return prior[1] + rng.standard_gamma(shape) / total_weight(atoms)


@kernel
def _log_likelihood(atoms: Atoms) -> float:
    sum_jumps(atoms)
    total = counted = 0.0
    for atom in atoms:
        total += (atom.count - counted) * math.log(atom.level) - atom.jump * atom.cost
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


@allocating_kernel
def move_mass(
    atoms: Atoms, target: Target, priors: Hyperpriors, rng: Generator
) -> tuple[Atoms, float]:
    """Walk on log A, adding or thinning the light atoms as the prior would.

    Given all atoms, A could hardly move, because most are too light for the data to see and only
    echo it. Here it is held only by those above a threshold. They are rescaled to keep W.
    """
    n, mass = target.counts[-1], target.mass
    threshold = log_uniform(0.2, 2.0, rng) * math.sqrt(n)
    heavy, heavy_weight = 0, 0.0
    for atom in atoms:
        if atom.jump * atom.position > threshold:
            heavy, heavy_weight = heavy + 1, heavy_weight + atom.jump * atom.position
    log_change = (
        log_uniform(0.5, 3.0 if heavy > 1 else 15.0, rng)
        * rng.standard_normal()
        / math.sqrt(1 + heavy)
    )
    new_mass = mass * math.exp(log_change)
    if heavy == 0 or not 1e-100 < new_mass < LARGEST_MASS:
        return atoms, mass

    if new_mass > mass:
        proposal = merge(atoms, prior_atoms(target, new_mass - mass, threshold, False, rng))
    else:
        proposal = _thinned(atoms, threshold, new_mass / mass, rng)
    total = total_weight(atoms)
    scale = 1 - (total_weight(proposal) - total) / heavy_weight
    for atom in proposal:
        if atom.jump * atom.position > threshold:
            atom.jump *= scale
            if not atom.jump * atom.position > threshold:
                return atoms, mass
    if proposal[-1].count < n:
        return atoms, mass

    added = new_mass - mass
    log_ratio = (priors.mass[0] + heavy) * log_change - priors.mass[1] * added
    log_ratio += (
        added * (math.log(threshold) + np.euler_gamma) + math.lgamma(new_mass) - math.lgamma(mass)
    )
    if priors.total[0]:
        log_ratio -= added * math.log(total)
    else:  # W is an auxiliary Gamma(A + n) variable
        log_ratio -= math.lgamma(new_mass + n) - math.lgamma(mass + n)
    log_ratio += _log_likelihood(proposal) - _log_likelihood(atoms) - math.log(scale)
    return (proposal, new_mass) if -rng.standard_exponential() < log_ratio else (atoms, mass)
