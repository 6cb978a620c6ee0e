"""The sampler's target, and where an atom sits among the data.

The Dirichlet process is a normalised gamma process. An atom at theta with weight w, on the scale
of counts, adds a jump s = w / theta to a step function h on [0, 1]. The posterior is

    prod_k [A g(theta_k) / s_k]  *  prod_i h(x_i)  *  exp(-sum_k s_k cost(theta_k)).

For a density, or a constant exposure, cost(theta) = theta. Otherwise it is the exposure's integral
up to theta, and hyperparameters.py adds the prior on the total weight. A finite mixture has the
further factors w_k^d for each atom and Gamma(K d) / Gamma(K d + n).

Moves propose an atom's *rank* among the data (ranks.py), from which its position and count follow.
"""

import math
from typing import NamedTuple, TypeAlias

import numpy as np

from ratecheck.core.arrays import Floats, Integers
from ratecheck.models.compiled import Records, kernel, record_type
from ratecheck.models.monotone.base_measure import BaseMeasure, log_density
from ratecheck.models.monotone.ranks import gathered_ranks, pulls
from ratecheck.models.monotone.thinning import Sample

# Lighter atoms are left out. Together they hold A times this many observations.
SMALLEST_WEIGHT, SMALLEST_THINNED_WEIGHT = 1e-5, 1e-2
STRONG_PULL = 8.0


class Atom:
    rank: float
    position: float  # theta
    count: float  # observations at or below theta
    cost: float
    log_prior: float  # log of g(theta) d theta / d rank
    jump: float
    # The rest describes the piece that ends at this atom (see staircase.py).
    level: float
    log_likelihood: float
    next_frozen: int


class Edge:
    position: float
    rank: float
    count: float
    # The rest describes the gap that starts at this edge.
    parts: float  # one more than the points in it that thinning left out
    pull: float


ATOM, EDGE = record_type(Atom), record_type(Edge)
Atoms: TypeAlias = Records


class Target(NamedTuple):
    """The data and the prior. Gap j runs from edges[j] to edges[j + 1]."""

    edges: Records  # 0, the kept distinct positive data in ascending order, 1
    n: float
    stride: float
    first_gaps: Integers  # the gap of each multiple of `stride`; none if rank j is edge j
    exposure: Floats  # rows of (time, the exposure's integral); none if it is constant
    first_knots: Integers  # for each gap, the last of those rows at or before its left edge
    base: BaseMeasure
    mass: float = 1.0
    tilt: float = 1.0  # cost(theta) = the exposure's integral + tilt * theta
    pseudo: float = 0.0  # the power of the total weight in the target
    dirichlet: float = 0.0  # d, for a finite mixture


def make_target(sample: Sample, base: BaseMeasure) -> Target:
    last_of_ties = np.flatnonzero(sample.values[:-1] < sample.values[1:])
    edges = np.zeros(len(last_of_ties) + 1, EDGE)
    edges["position"] = positions = np.append(sample.values[last_of_ties], 1.0)
    edges["count"] = counts = np.append(sample.orders[last_of_ties], float(sample.n))
    edges["parts"][:-1] = parts = np.diff(sample.orders)[last_of_ties]
    edges["pull"][:-1] = np.where(parts == 1, pulls(positions, counts, base), 0)
    ranks, stride, first_gaps = np.arange(float(len(edges))), 1.0, np.empty(0, np.int64)
    if sample.thinned:
        ranks = gathered_ranks(positions, counts, edges["parts"][:-1])
        stride = 2.0 ** math.floor(math.log2(ranks[-1] / len(ranks)))  # it divides exactly
        first_gaps = np.searchsorted(ranks[1:-1], np.arange(0, ranks[-1] + stride, stride), "right")
    edges["rank"] = ranks
    no_exposure = np.empty((0, 2)), np.empty(0, np.int64)
    return Target(edges, float(sample.n), stride, first_gaps, *no_exposure, base)


def with_exposure(target: Target, times: Floats, integrals: Floats) -> Target:
    """`times` run from 0 to 1."""
    after = np.searchsorted(times, target.edges["position"], "right")
    return target._replace(
        exposure=np.column_stack([times, integrals]), first_knots=after.clip(max=len(times) - 1) - 1
    )


@kernel
def _last_at_most(values: Floats, low: int, beyond: int, x: float) -> int:
    while beyond - low > 1:
        middle = (low + beyond) // 2
        low, beyond = (middle, beyond) if values[middle] <= x else (low, middle)
    return low


@kernel
def cost_at(target: Target, gap: int, position: float) -> float:
    cost, knots = target.tilt * position, target.exposure
    if len(knots):
        k = _last_at_most(
            knots[:, 0], target.first_knots[gap], target.first_knots[gap + 1] + 1, position
        )
        share = (position - knots[k, 0]) / (knots[k + 1, 0] - knots[k, 0])
        cost += knots[k, 1] + share * (knots[k + 1, 1] - knots[k, 1])
    return cost


@kernel
def smallest_weight(target: Target) -> float:
    return SMALLEST_THINNED_WEIGHT if len(target.first_gaps) else SMALLEST_WEIGHT


@kernel
def total_weight(atoms: Atoms) -> float:
    total = 0.0
    for atom in atoms:
        total += atom.jump * atom.position
    return total


@kernel
def place_at_rank(atom: Atom, target: Target, rank: float) -> None:
    """Put an atom at a rank between 0 and that of the last edge."""
    edges, gap = target.edges, int(rank)
    if len(target.first_gaps):
        near = int(rank / target.stride)
        gap = _last_at_most(
            edges["rank"], target.first_gaps[near], target.first_gaps[near + 1] + 1, rank
        )
    left, right = edges[gap], edges[gap + 1]
    width, span = right.position - left.position, right.rank - left.rank
    share, stretch = (rank - left.rank) / span, width / span
    atom.count = left.count + min(int(share * left.parts), left.parts - 1)
    if left.pull > STRONG_PULL:
        log_range = math.log1p(left.pull)
        share = math.expm1(share * log_range) / left.pull
        stretch *= (share + 1 / left.pull) * log_range
    atom.rank = rank
    atom.position = left.position + share * width
    atom.cost = cost_at(target, gap, atom.position)
    atom.log_prior = log_density(target.base, atom.position, stretch)


@kernel
def rank_of(target: Target, position: float) -> float:
    """The rank of a position in [0, 1): the inverse of `place_at_rank`."""
    edges = target.edges
    gap = _last_at_most(edges["position"], 0, len(edges) - 1, position)
    left, right = edges[gap], edges[gap + 1]
    share = (position - left.position) / (right.position - left.position)
    if left.pull > STRONG_PULL:
        share = math.log1p(share * left.pull) / math.log1p(left.pull)
    rank = left.rank + share * (right.rank - left.rank)
    return min(rank, right.rank * (1 - 1e-15))  # rounding must not carry it into the next gap
