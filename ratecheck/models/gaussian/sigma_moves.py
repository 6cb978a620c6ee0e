"""Metropolis moves of sigma, which take the atoms along so that the density changes little."""

import math

from numpy.random import Generator

from ratecheck.models.compiled import allocating_kernel, kernel, log_uniform
from ratecheck.models.gaussian.density import Density, sum_atoms
from ratecheck.models.gaussian.jacobi import Atoms, copy_atoms, sort_atoms
from ratecheck.models.gaussian.mixture import freeze, is_active
from ratecheck.models.gaussian.moves import REFIT, STRETCH, WANTED_ACCEPTANCE, Entry, record
from ratecheck.models.gaussian.refit import refitted
from ratecheck.models.gaussian.schedule import Schedule
from ratecheck.models.gaussian.target import Target, atom_log_prior, sigma_log_prior

SHARES = (0.003, 0.06)  # the range of the threshold below which a refit leaves atoms as they are
SAME = 0.01  # in spreads and log weights: within it, an atom has come back


@kernel
def _stretch(atoms: Atoms, added_variance: float) -> float:
    """Stretch the atoms about their mean, to add this variance. Returns the log Jacobian, or NaN."""
    total = moment = squares = 0.0
    for atom in atoms:
        total, moment = total + atom.weight, moment + atom.weight * atom.position
    centre = moment / total
    for atom in atoms:
        squares += atom.weight * (atom.position - centre) ** 2
    stretch = math.sqrt(1 + added_variance * total / squares)
    for atom in atoms:
        atom.position = centre + stretch * (atom.position - centre)
    return (len(atoms) - 3) * math.log(stretch)


@kernel
def _stay_active(atoms: Atoms, target: Target, threshold: float) -> bool:
    """Whether the way back would take the same atoms, in the same order."""
    for j, atom in enumerate(atoms):
        in_order = j == 0 or atoms[j - 1].position < atom.position
        if not (in_order and is_active(target, threshold, atom.position, atom.weight)):
            return False
    return True


@kernel
def _are_same(atoms: Atoms, others: Atoms, spread: float) -> bool:
    for j, atom in enumerate(atoms):
        apart = abs(others[j].position - atom.position) / spread
        if not apart + abs(others[j].weight / atom.weight - 1) < SAME:
            return False
    return True


@allocating_kernel
def move_sigma(
    atoms: Atoms,
    moved: Atoms,
    density: Density,
    spare: Density,
    target: Target,
    move: int,
    entry: Entry,
    schedule: Schedule,
    rng: Generator,
) -> bool:
    """A guided walk: log sigma steps on in one direction until a step is rejected.

    If this one is accepted, `spare` holds the current density.
    """
    constants, old = target.constants, density.scales
    sigma = old.sigma * math.exp(entry.direction * math.exp(entry.log_step) * (0.5 + rng.random()))
    log_ratio = sigma_log_prior(constants, sigma) - sigma_log_prior(constants, old.sigma)
    spread, before, after = math.sqrt(sigma**2 + constants.noise_variance), atoms[:0], atoms[:0]
    copy_atoms(atoms, moved)
    if move == STRETCH and len(atoms) > 1:
        log_ratio += _stretch(moved, old.sigma**2 - sigma**2)
    if move == REFIT:
        threshold = log_uniform(*SHARES, rng)
        active = moved[freeze(moved, target, threshold) :]
        before, after, log_jacobian = refitted(
            active, target, old.spread, spread, schedule.stiffness
        )
        log_ratio += log_jacobian if _stay_active(after, target, threshold) else math.nan
        copy_atoms(after, active)
        sort_atoms(moved)

    if log_ratio > -math.inf:
        for j, atom in enumerate(atoms):
            log_ratio += atom_log_prior(constants, moved[j].position, moved[j].weight)
            log_ratio -= atom_log_prior(constants, atom.position, atom.weight)
        log_ratio += sum_atoms(spare, target, moved, sigma) - old.log_likelihood
    accepted = -rng.standard_exponential() < log_ratio
    if accepted and move == REFIT:  # Newton's method must also find the way back
        _, back, log_jacobian = refitted(after, target, spread, old.spread, schedule.stiffness)
        accepted = not math.isnan(log_jacobian) and _are_same(before, back, spread)

    if accepted:
        copy_atoms(moved, atoms)
    else:
        entry.direction = -entry.direction
    record(entry, accepted)
    entry.log_step = min(
        0.0, entry.log_step + 4 * schedule.learning * (accepted - WANTED_ACCEPTANCE)
    )
    return accepted
