"""Which moves a sweep makes, on which atoms, and how often.

Any schedule that does not depend on the chain's state leaves the posterior invariant, so the
numbers here decide only how fast it mixes. Weights are on the scale of counts: the data cannot see
an atom lighter than about sqrt(n), and the steps under a smooth truth weigh about n^(2/3).
"""

import math
from enum import IntEnum
from typing import Annotated, NamedTuple

import numpy as np

from ratecheck.core.arrays import Integers
from ratecheck.models.compiled import Records, record_type
from ratecheck.models.monotone.staircase import MOST_PIECES
from ratecheck.models.monotone.thinning import EXACT_UP_TO

ANY_STEP = 2**31
TWO_PASSES_UP_TO = 1000  # observations; for so few, keeping a draw costs as much as a pass
RECUTS = 4  # for each shift of a large step


class Move(IntEnum):
    """The Metropolis moves. `Posterior.acceptance` has their names in lower case."""

    BIRTH_OR_DEATH = 0
    EXCHANGE = 1
    SHIFT = 2
    RELOCATE = 3
    RECUT = 4
    MASS = 5


class Tally:
    tried: int
    accepted: int


class Stage(NamedTuple):
    """A run of local moves on the atoms above a threshold, drawn between two weights."""

    lightest: float
    heaviest: float
    moves: Annotated[list[Move], int]  # a record has their number
    among: int = ANY_STEP  # shifts and recuts keep to this many steps from zero,
    from_end: bool = False  # or from the last step
    pieces: int = 3  # the most that a recut takes or makes
    walk: float = 8.0  # the longest shift, over the ranks to which the data place an atom
    then_hyperparameters: bool = False


class Schedule(NamedTuple):
    """Stages as a kernel takes them: records, whose "moves" count off their part of `moves`."""

    stages: Records
    moves: Integers


def sweep_schedule(n: float, clusters: float, random_mass: bool) -> Schedule:
    """A sweep in which each of about `clusters` occupied atoms gets a few moves of each kind."""
    rounds = round(clusters) + 2
    large_rounds = min(rounds, 10 + int(n ** (1 / 3)))  # however large A is
    if random_mass:
        # A mixes only as fast as the atoms that are just too heavy for its own move to renew.
        visible = _every_size(n, 0.3 * math.sqrt(n), rounds // 4 + 5)
        visible = visible._replace(then_hyperparameters=True)
        every = _every_size(n, 0.1, rounds // 30 + 10)
        return _packed([every, *_large_steps(n, large_rounds + 10), *[visible] * 3])
    birth_rounds = rounds // 2 if n <= EXACT_UP_TO else min(rounds // 2, 10 + rounds // 10)
    passes = 2 if n <= TWO_PASSES_UP_TO else 1
    *recuts, last = _large_steps(n, large_rounds)
    last = last._replace(then_hyperparameters=True)
    return _packed([_every_size(n, 0.1, birth_rounds + 1), *recuts, last] * passes)


def _every_size(n: float, lightest: float, rounds: int) -> Stage:
    """Create, resize and remove steps, from `lightest` up."""
    moves = [Move.BIRTH_OR_DEATH, Move.EXCHANGE, Move.SHIFT] * rounds + [Move.RELOCATE]
    return Stage(lightest, 1 + 0.1 * n ** (2 / 3), moves)


def _large_steps(n: float, rounds: int) -> list[Stage]:
    """Rearrange the steps that the data can see.

    Among hundreds of steps, those at the ends need stages of their own. The first are light, and
    decide the density at zero. The last are few and large where the base measure falls steeply. At
    both ends, the likely arrangements can differ in several cuts at once.
    """
    one_round, root = [Move.RECUT] * RECUTS + [Move.SHIFT], math.sqrt(n)
    if n <= EXACT_UP_TO:
        return [Stage(0.04 * n ** (2 / 3), 0.5 * n ** (2 / 3), one_round * rounds)]
    anywhere = Stage(0.1 * root, 3 * root, one_round * (3 + rounds * 3 // 5), walk=80.0)
    at_an_end = anywhere._replace(moves=one_round * (1 + rounds // 5), pieces=MOST_PIECES)
    first = at_an_end._replace(lightest=0.3 * n ** (1 / 3), heaviest=0.3 * root, among=6)
    return [first, at_an_end._replace(among=12, from_end=True), anywhere]


def _packed(stages: list[Stage]) -> Schedule:
    rows = [(*stage[:2], len(stage.moves), *stage[3:]) for stage in stages]
    moves = np.array([move for stage in stages for move in stage.moves], np.int64)
    return Schedule(np.array(rows, record_type(Stage)), moves)
