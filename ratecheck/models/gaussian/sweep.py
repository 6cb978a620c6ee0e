"""One sweep of the sampler, and a chain of them. A sweep's cost does not depend on n."""

import math

import numpy as np
from numpy.random import Generator

from ratecheck.models.compiled import Records, entry_kernel, kernel, log_uniform
from ratecheck.models.gaussian.atom_moves import birth_or_death, split_or_merge, walk
from ratecheck.models.gaussian.clusters import occupied_clusters
from ratecheck.models.gaussian.density import Density, sum_atoms
from ratecheck.models.gaussian.draws import NONE, ROW, fill_row, with_room
from ratecheck.models.gaussian.hyperparameters import is_hierarchical
from ratecheck.models.gaussian.jacobi import ATOM, Atoms, sort_atoms
from ratecheck.models.gaussian.mixture import Mixture, Workspace, freeze
from ratecheck.models.gaussian.moves import HYPER, REFIT, SIGMA, STRETCH, Ledger, record
from ratecheck.models.gaussian.regroup import regroup
from ratecheck.models.gaussian.renewal import renew
from ratecheck.models.gaussian.schedule import Schedule
from ratecheck.models.gaussian.sigma_moves import move_sigma
from ratecheck.models.gaussian.target import Target, set_hyperparameters


@kernel
def move_atoms(
    whole: Mixture, target: Target, size: int, schedule: Schedule, ledger: Ledger, rng: Generator
) -> int:
    """Births and deaths, and then each pass of local moves. Returns the number of atoms."""
    for _ in range(schedule.births_or_deaths):
        size = birth_or_death(whole, target, size, ledger, rng)
    for plan in schedule.passes:
        threshold = log_uniform(plan.lowest_share, plan.highest_share, rng)
        frozen = freeze(whole.atoms[:size], target, threshold)
        mixture = Mixture(whole.atoms, frozen, threshold, whole.density, whole.work)
        for _ in range(plan.rounds if size > frozen else 0):
            count = 1 + int(plan.longest * rng.random())
            if rng.random() < 0.55:
                walk(mixture, target, size, count, ledger, schedule.learning, rng)
            else:
                size = split_or_merge(mixture, target, size, count, ledger, rng)
        for _ in range(plan.regroupings if size > frozen and not len(target.table) else 0):
            size = regroup(mixture, target, size, ledger, rng)
        sort_atoms(whole.atoms[:size])
    return size


@entry_kernel
def run_chain(
    start: Atoms,
    sigma: float,
    density: Density,
    spare: Density,
    work: Workspace,
    target: Target,
    schedule: Schedule,
    ledger: Ledger,
    draws: int,
    rng: Generator,
) -> tuple[Atoms, Records]:
    """Returns the fields of `Draws`. An accepted proposal's density changes places with the old."""
    atoms, size, constants = start, len(start), target.constants
    proposal, kept, used, rows = np.empty(0, ATOM), np.empty(0, ATOM), NONE, np.empty(draws, ROW)
    most_added = schedule.births_or_deaths + 1  # by one sweep
    for plan in schedule.passes:
        most_added += plan.rounds + plan.regroupings

    set_hyperparameters(constants, constants.mass, constants.mean, constants.variance)
    sum_atoms(density, target, atoms, sigma)
    for draw in range(draws):
        for _ in range(schedule.sweeps):
            atoms = with_room(atoms, size, most_added)
            whole = Mixture(atoms, NONE, 0.0, density, work)
            size = move_atoms(whole, target, size, schedule, ledger, rng)

            proposal = with_room(proposal, NONE, size)
            for move in (SIGMA, STRETCH, REFIT):
                if rng.random() > schedule.sigma_chances[move - SIGMA]:
                    continue
                state = atoms[:size], proposal[:size], density, spare
                if move_sigma(*state, target, move, ledger[move, 0], schedule, rng):
                    density, spare = spare, density

            if is_hierarchical(constants):
                accepted, proposal, count = renew(
                    atoms[:size], proposal, density, spare, target, rng
                )
                record(ledger[HYPER, 0], accepted)
                if accepted:
                    atoms, proposal, size, density, spare = proposal, atoms, count, spare, density

        sigma = density.scales.sigma
        sum_atoms(density, target, atoms[:size], sigma)  # so that rounding cannot build up
        clusters = occupied_clusters(atoms[:size], density, target, rng)
        kept, total = with_room(kept, used, size), 0.0
        for atom in atoms[:size]:
            kept[used], used, total = atom, used + 1, total + atom.weight
        log_scale = math.log(total * math.sqrt(2 * math.pi))
        log_likelihood = density.scales.log_likelihood - constants.n * log_scale
        fill_row(rows[draw], size, clusters, sigma, log_likelihood, constants)
    return kept[:used], rows
