"""Metropolis moves of sigma that leave the atoms as they are, or only stretch them."""

import math

from numpy.random import Generator

from ratecheck.models.compiled import kernel
from ratecheck.models.gaussian.density import Density, sum_atoms
from ratecheck.models.gaussian.jacobi import Atoms
from ratecheck.models.gaussian.moves import WANTED_ACCEPTANCE, Entry, record
from ratecheck.models.gaussian.target import Target, atom_log_prior, sigma_log_prior


@kernel
def propose_sigma(sigma: float, entry: Entry, rng: Generator) -> float:
    """A symmetric walk on log sigma, with a step near that of the move's entry in the ledger."""
    return sigma * math.exp(math.exp(entry.log_step + rng.random() - 0.5) * rng.standard_normal())


@kernel
def tune(entry: Entry, accepted: bool, learning: float) -> None:
    """Record a move of sigma and, in warm-up, adjust its step."""
    record(entry, accepted)
    entry.log_step = min(0.0, entry.log_step + 2 * learning * (accepted - WANTED_ACCEPTANCE))


@kernel
def _stretch_keeping_variance(atoms: Atoms, added_variance: float) -> tuple[float, float]:
    """The centre, and the stretch about it that adds this variance. NaN if there is none."""
    total = moment = squares = 0.0
    for atom in atoms:
        total, moment = total + atom.weight, moment + atom.weight * atom.position
    for atom in atoms:
        squares += atom.weight * (atom.position - moment / total) ** 2
    return moment / total, math.sqrt(1 + added_variance * total / squares)


@kernel
def move_sigma(
    atoms: Atoms,
    moved: Atoms,
    density: Density,
    spare: Density,
    target: Target,
    sigma: float,
    stretches: bool,
    rng: Generator,
) -> bool:
    """Try `sigma`. If it is accepted, `spare` holds the current density."""
    constants, old = target.constants, density.scales
    log_ratio = sigma_log_prior(constants, sigma) - sigma_log_prior(constants, old.sigma)
    centre, stretch = 0.0, 1.0
    if stretches and len(atoms) > 1:
        centre, stretch = _stretch_keeping_variance(atoms, old.sigma**2 - sigma**2)
        log_ratio += (len(atoms) - 3) * math.log(stretch)  # the Jacobian
    if not log_ratio > -math.inf:
        return False
    for j, atom in enumerate(atoms):
        moved[j].position = centre + stretch * (atom.position - centre)
        moved[j].weight = atom.weight
        log_ratio += atom_log_prior(constants, moved[j].position, 0.0)
        log_ratio -= atom_log_prior(constants, atom.position, 0.0)
    log_ratio += sum_atoms(spare, target, moved[: len(atoms)], sigma) - old.log_likelihood
    if not -rng.standard_exponential() < log_ratio:
        return False
    for j in range(len(atoms)):
        atoms[j] = moved[j]
    return True
