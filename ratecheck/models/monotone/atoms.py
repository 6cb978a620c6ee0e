"""The sampler's target, and where an atom sits among the data.

The Dirichlet process is a normalised gamma process. An atom at theta with weight w, on the scale
of counts, adds a jump s = w / theta to a step function h on [0, 1]. The posterior is

    prod_k [A g(theta_k) / s_k]  *  prod_i h(x_i)  *  exp(-integral of h).

Moves propose an atom's *rank*: rank j + v lies a share v of the way from the j-th distinct data
value to the next. Counts then need no search, and proposals follow the data at every scale.
"""

import math
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ratecheck.arrays import Floats
from ratecheck.models.compiled import kernel
from ratecheck.models.monotone.base_measure import BaseMeasure, decay, log_density

SMALLEST_WEIGHT = 1e-5  # lighter atoms are left out; together they hold 1e-5 * A observations
STRONG_PULL = 8.0

ATOM = np.dtype(
    [
        ("rank", "f8"),
        ("position", "f8"),  # theta
        ("count", "f8"),  # observations at or below theta
        ("log_prior", "f8"),  # log of A g(theta) d theta / d rank
        ("jump", "f8"),
        # The rest describes the piece that ends at this atom (see staircase.py).
        ("level", "f8"),
        ("log_likelihood", "f8"),
        ("next_frozen", "i8"),
    ]
)
Atom: TypeAlias = Any  # one record of type ATOM
Atoms: TypeAlias = NDArray[Any]


class Target(NamedTuple):
    """The data and the prior. Gap j runs from edges[j] to edges[j + 1]."""

    edges: Floats  # 0, the distinct positive data in ascending order, 1
    counts: Floats  # observations at or below each gap's left edge
    base: BaseMeasure
    mass: float


def make_target(data: Floats, base: BaseMeasure, mass: float) -> Target:
    """The target for data in [0, 1), in any order."""
    padded = np.concatenate(([0.0], data, [1.0]))
    padded.sort()
    last_of_ties = np.flatnonzero(padded[:-1] < padded[1:])
    edges = np.append(padded[last_of_ties], 1.0)
    return Target(edges, last_of_ties.astype(float), base, float(mass))


@kernel
def _pull(target: Target, gap: int) -> float:
    """A bound on how far the log posterior of an atom's position falls across a gap.

    It is large after tied values, at a cliff in the data, and where the base measure is steep.
    An atom there hugs the left edge, so ranks are spread over the gap on a log scale.
    """
    edges, counts = target.edges, target.counts
    back = max(gap - 4, 0)
    height = (counts[gap] - counts[back]) / (edges[gap] - edges[back]) if gap else 0.0
    return (height + decay(target.base, edges[gap])) * (edges[gap + 1] - edges[gap])


@kernel
def place_at_rank(atom: Atom, target: Target, rank: float) -> None:
    """Put an atom at a rank between 0 and the number of gaps."""
    gap = int(rank)
    width = target.edges[gap + 1] - target.edges[gap]
    share, stretch, pull = rank - gap, width, _pull(target, gap)
    if pull > STRONG_PULL:
        log_range = math.log1p(pull)
        share = math.expm1(share * log_range) / pull
        stretch *= (share + 1 / pull) * log_range
    atom.rank = rank
    atom.position = target.edges[gap] + share * width
    atom.count = target.counts[gap]
    atom.log_prior = log_density(target.base, atom.position, target.mass * stretch)


@kernel
def rank_of(target: Target, position: float) -> float:
    """The rank of a position in [0, 1): the inverse of `place_at_rank`."""
    gap, beyond = 0, len(target.counts)
    while beyond - gap > 1:
        middle = (gap + beyond) // 2
        if target.edges[middle] <= position:
            gap = middle
        else:
            beyond = middle
    share = (position - target.edges[gap]) / (target.edges[gap + 1] - target.edges[gap])
    pull = _pull(target, gap)
    if pull > STRONG_PULL:
        share = math.log1p(share * pull) / math.log1p(pull)
    return gap + min(share, 1 - 1e-7)  # rounding must not carry it into the next gap
