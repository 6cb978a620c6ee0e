"""Collapsed Gibbs sampling (Neal's algorithm 3), which is faster on a few hundred observations.

It calls no kernel of the other sampler, so a small fit compiles only this one.
"""

import math

import numpy as np
from numpy.random import Generator

from ratecheck.core.arrays import Floats, Integers
from ratecheck.models.compiled import Records, entry_kernel, kernel, record_type
from ratecheck.models.gaussian.draws import NONE, ROW, fill_row, with_room
from ratecheck.models.gaussian.elementary import exp, log
from ratecheck.models.gaussian.hyperparameters import (
    draw_hyperparameters,
    draw_prior_atoms,
    is_hierarchical,
    most_prior_atoms,
)
from ratecheck.models.gaussian.jacobi import ATOM, Atoms, sort_atoms
from ratecheck.models.gaussian.moves import HYPER, REASSIGN, SIGMA, Entry, Ledger, record
from ratecheck.models.gaussian.target import Constants, sigma_log_prior

MOST_OBSERVATIONS = 400  # beyond this, moving atoms is faster than moving observations
SIGMA_STEPS = 4
HEAVIEST_EMPTY = 30.0  # the prior expects 3e-15 * A atoms without an observation above this weight


class Cluster:
    """A new observation has the density exp(log_height - half_precision (x - centre)^2), scaled."""

    count: float
    total: float
    centre: float
    variance: float
    log_height: float
    half_precision: float


CLUSTER = record_type(Cluster)


@kernel
def _predict(cluster: Cluster, constants: Constants, spread_squared: float) -> None:
    """Set the posterior of a cluster's atom, and its predictive density. An empty one has the prior's."""
    cluster.variance = (
        spread_squared * constants.variance / (spread_squared + cluster.count * constants.variance)
    )
    cluster.centre = cluster.variance * (
        constants.mean / constants.variance + cluster.total / spread_squared
    )
    cluster.half_precision = 0.5 / (cluster.variance + spread_squared)
    cluster.log_height = log((cluster.count or constants.mass) ** 2 * cluster.half_precision) / 2


@kernel
def _choose(x: float, clusters: Records, odds: Floats, rng: Generator) -> int:
    best = -math.inf
    for k, cluster in enumerate(clusters):
        odds[k] = cluster.log_height - cluster.half_precision * (x - cluster.centre) ** 2
        best = max(best, odds[k])
    total = 0.0
    for k in range(len(clusters)):
        total += exp(odds[k] - best)
        odds[k] = total
    chosen, point = 0, total * rng.random()
    for k in range(len(clusters) - 1):
        chosen += odds[k] < point
    return chosen


@kernel
def _drop(empty: int, clusters: Records, size: int, labels: Integers) -> int:
    """Fill an emptied cluster's place with the last one. Entry `size` is always the empty cluster."""
    clusters[empty] = clusters[size - 1]
    clusters[size - 1] = clusters[size]
    for i in range(len(labels)):
        labels[i] = empty if labels[i] == size - 1 else labels[i]
    return size - 1


@kernel
def _reassign(
    data: Floats,
    labels: Integers,
    clusters: Records,
    size: int,
    odds: Floats,
    constants: Constants,
    sigma: float,
    entry: Entry,
    rng: Generator,
) -> int:
    """Draw each label in turn given the others. Returns the number of clusters."""
    spread_squared = sigma**2 + constants.noise_variance
    for cluster in clusters[: size + 1]:
        _predict(cluster, constants, spread_squared)
    for i, x in enumerate(data):
        old, left = labels[i], clusters[labels[i]]
        left.count, left.total = left.count - 1, left.total - x
        if left.count:
            _predict(left, constants, spread_squared)
        else:
            old = size = _drop(labels[i], clusters, size, labels)
        labels[i] = _choose(x, clusters[: size + 1], odds, rng)
        record(entry, labels[i] != old)
        if labels[i] == size:
            clusters[size + 1] = clusters[size]
            size += 1
        joined = clusters[labels[i]]
        joined.count, joined.total = joined.count + 1, joined.total + x
        _predict(joined, constants, spread_squared)
    return size


@kernel
def _move_sigma(
    sigma: float, squares: float, constants: Constants, entry: Entry, rng: Generator
) -> float:
    """Walk on log sigma, given the sum of squared distances from the observations to their atoms."""
    current = -math.inf
    for step in range(SIGMA_STEPS + 1):
        scale = 2 / math.sqrt(constants.n) if step % 2 or not constants.noise_variance else 0.5
        new = sigma * math.exp(scale * rng.standard_normal()) if step else sigma
        spread_squared = new**2 + constants.noise_variance
        proposed = (
            sigma_log_prior(constants, new)
            - (constants.n * math.log(spread_squared) + squares / spread_squared) / 2
        )
        accepted = proposed - current > -rng.standard_exponential()
        if accepted:
            sigma, current = new, proposed
        if step:  # the first only evaluates the start
            record(entry, accepted)
    return sigma


@kernel
def _draw_positions(
    atoms: Atoms, clusters: Records, data: Floats, labels: Integers, rng: Generator
) -> float:
    """Returns the sum of squared distances from the observations to their atoms."""
    for k, atom in enumerate(atoms):
        atom.position = clusters[k].centre + math.sqrt(clusters[k].variance) * rng.standard_normal()
    squares = 0.0
    for i, x in enumerate(data):
        squares += (x - atoms[labels[i]].position) ** 2
    return squares


@kernel
def _draw_measure(
    room: Atoms, occupied: Atoms, clusters: Records, constants: Constants, rng: Generator
) -> int:
    """The occupied atoms with gamma weights, and the empty ones. Returns their number."""
    for k, atom in enumerate(occupied):
        room[k].position, room[k].weight = atom.position, rng.standard_gamma(clusters[k].count)
    size = len(occupied) + draw_prior_atoms(room[len(occupied) :], HEAVIEST_EMPTY, constants, rng)
    sort_atoms(room[:size])
    return size


@entry_kernel
def run_gibbs(
    data: Floats,
    labels: Integers,
    sigma: float,
    constants: Constants,
    ledger: Ledger,
    sweeps: int,
    draws: int,
    rng: Generator,
) -> tuple[Atoms, Records]:
    """Returns the fields of `Draws`, with no log-likelihoods.

    The labels run from 0 with no gap, and are updated in place.
    """
    room = len(data) + 2
    clusters, odds, occupied = np.empty(room, CLUSTER), np.empty(room), np.empty(room, ATOM)
    kept, used, rows, size = np.empty(0, ATOM), NONE, np.empty(draws, ROW), NONE
    for k in range(room):
        clusters[k].count = clusters[k].total = 0.0
    for i, x in enumerate(data):
        clusters[labels[i]].count += 1
        clusters[labels[i]].total += x
        size += clusters[labels[i]].count == 1

    for draw in range(draws):
        for _ in range(sweeps):
            size = _reassign(
                data, labels, clusters, size, odds, constants, sigma, ledger[REASSIGN, 0], rng
            )
            squares = _draw_positions(occupied[:size], clusters, data, labels, rng)
            sigma = _move_sigma(sigma, squares, constants, ledger[SIGMA, 0], rng)
            if is_hierarchical(constants):
                record(ledger[HYPER, 0], draw_hyperparameters(constants, occupied[:size], 0.0, rng))

        kept = with_room(kept, used, size + most_prior_atoms(constants))
        count = _draw_measure(kept[used:], occupied[:size], clusters, constants, rng)
        fill_row(rows[draw], count, size, sigma, math.nan, constants)
        used += count
    return kept[:used], rows
