"""Local Metropolis moves on the staircase. Each leaves the levels outside a few pieces alone.

A move takes K, the number of active atoms, as `size`. It fills in `stairs.proposal` and returns the
edit for `staircase.accept` to test. docs/methods.md derives each ratio.
"""

import math

from numpy.random import Generator

from ratecheck.models.compiled import kernel
from ratecheck.models.monotone.atoms import Atom, Atoms, Target, place_at_rank, rank_of
from ratecheck.models.monotone.base_measure import draw
from ratecheck.models.monotone.schedule import Stage
from ratecheck.models.monotone.staircase import NO_EDIT, Edit, Staircase

CUT_SPREAD = 0.25  # of a proposed cut about its evenly spaced place, in piece lengths
LOG_ROOT_TWO_PI = 0.5 * math.log(2 * math.pi)


@kernel
def _below(count: int, rng: Generator) -> int:
    return int(rng.random() * count)


@kernel
def _run_start(size: int, pieces: int, stage: Stage, rng: Generator) -> int:
    """The atom after which a run of pieces starts, at a random place in the stage's part."""
    inwards = _below(min(size, stage.among), rng)
    return size - pieces - inwards if stage.from_end else inwards


@kernel
def _moved(stairs: Staircase, k: int, target: Target, rank: float) -> bool:
    """Propose atom k at another rank, if that lies between its neighbours."""
    steps, proposal = stairs.steps, stairs.proposal
    if not steps[k - 1].rank < rank < steps[k + 1].rank:
        return False
    proposal[1], proposal[2] = steps[k], steps[k + 1]
    place_at_rank(proposal[1], target, rank)
    return True


@kernel
def shift(stairs: Staircase, size: int, stage: Stage, target: Target, rng: Generator) -> Edit:
    """Walk one atom between its neighbours. A jump s at level h is known to (h / s)^2 ranks."""
    k = 1 + _run_start(size, 1, stage, rng)
    left, atom, right = stairs.steps[k - 1], stairs.steps[k], stairs.steps[k + 1]
    known_to = (atom.level / (atom.level - right.level)) ** 2
    scale = min(stage.walk * known_to, 0.3 * (right.rank - left.rank)) * rng.random()
    if not _moved(stairs, k, target, atom.rank + scale * rng.standard_normal()):
        return NO_EDIT
    return Edit(k - 1, 2, 2, 0.0)


@kernel
def relocate(stairs: Staircase, size: int, target: Target, rng: Generator) -> Edit:
    """Offer one atom a position from the base measure, for where that is sharper than the data."""
    rank, k = rank_of(target, draw(target.base, rng)), 1 + _below(size, rng)
    if not _moved(stairs, k, target, rank):
        return NO_EDIT
    return Edit(k - 1, 2, 2, stairs.steps[k].log_prior - stairs.proposal[1].log_prior)


@kernel
def exchange(stairs: Staircase, size: int, rng: Generator) -> Edit:
    """Pass jump between two neighbours, by a walk on the log of the ratio of their jumps."""
    if size < 2:
        return NO_EDIT
    steps, k = stairs.steps, 2 + _below(size - 1, rng)
    left, right = steps[k - 1].level - steps[k].level, steps[k].level - steps[k + 1].level
    odds = left / right * math.exp(3 * rng.random() ** 2 * rng.standard_normal())
    new_right = (left + right) / (1 + odds)
    stairs.proposal[1] = steps[k]
    stairs.proposal[1].level = steps[k + 1].level + new_right
    log_ratio = math.log(odds * new_right**2 / (left * right))
    return Edit(k - 1, 1, 1, log_ratio)


@kernel
def birth_or_death(stairs: Staircase, size: int, target: Target, rng: Generator) -> Edit:
    """Add an atom from the base measure with a log-uniform weight, or remove one.

    Its jump comes from, or goes to, its neighbour on a side chosen at random.
    """
    steps, proposal = stairs.steps, stairs.proposal
    log_range = math.log1p(target.n / stairs.threshold)
    if rng.random() < 0.5:  # the data rule out most of that range, so often keep to its low end
        log_range = min(log_range, 2.0)
    uses_left = rng.random() < 0.5

    if rng.random() < 0.5:
        rank, k = rank_of(target, draw(target.base, rng)), 1
        while steps[k].rank < rank:
            k += 1
        if k > size and not uses_left:
            return NO_EDIT
        proposal[1] = proposal[2] = steps[k]
        place_at_rank(proposal[1], target, rank)
        jump = stairs.threshold * math.exp(log_range * rng.random()) / proposal[1].position
        if uses_left:
            proposal[1].level += jump
        else:
            proposal[2].level -= jump
        log_birth = proposal[1].log_prior - math.log(jump * log_range / (size + 1))
        return Edit(k - 1, 1, 2, -log_birth)

    k = 1 + _below(size, rng)
    jump = steps[k].level - steps[k + 1].level
    too_heavy = jump * steps[k].position > stairs.threshold * math.exp(log_range)
    if size == 0 or too_heavy or (k == size and not uses_left):
        return NO_EDIT
    proposal[1] = steps[k + 1]
    if not uses_left:
        proposal[1].level = steps[k].level
    log_birth = steps[k].log_prior - math.log(jump * log_range / size)
    return Edit(k - 1, 2, 1, log_birth)


@kernel
def _level_fit(left: Atom, right: Atom, frozen: Atoms) -> tuple[float, float]:
    """The mean and deviation of a normal approximation to the likelihood of a piece's level."""
    f, cost, background = left.next_frozen, left.cost, 0.0
    while frozen[f].rank < right.rank:
        background += frozen[f].level * (frozen[f].cost - cost)
        cost = frozen[f].cost
        f += 1
    background += frozen[f].level * (right.cost - cost)
    right.next_frozen = f
    count, width = right.count - left.count + 1, right.cost - left.cost
    return (count - background) / width, math.sqrt(count) / width


@kernel
def recut(stairs: Staircase, size: int, stage: Stage, target: Target, rng: Generator) -> Edit:
    """Cut a run of pieces afresh into one more, one fewer or as many, and refit their levels.

    Cuts fall near even spacing, as they do under a smooth truth. This is the move that changes
    the number of large steps, on which the distance to the truth mostly depends.
    """
    steps, proposal = stairs.steps, stairs.proposal
    old = new = 1 + _below(stage.pieces - 1, rng)
    direction = rng.random()
    if direction < 0.4:
        new += 1
    elif direction < 0.8:
        old += 1
    start = _run_start(size, old, stage, rng)
    if not 0 <= start <= size - old:
        return NO_EDIT
    left, right = steps[start], steps[start + old]
    span = right.rank - left.rank
    # The proposal's density, back over there, is scales * exp(squares / 2) up to powers of 2 pi.
    scales, squares = min(size, stage.among) / min(size + new - old, stage.among), 0.0

    proposal[0] = left
    for k in range(1, new + 1):
        if k == new:
            proposal[k] = right
        else:
            z = rng.standard_normal()
            rank = left.rank + span * (k + CUT_SPREAD * z) / new
            if not proposal[k - 1].rank < rank < right.rank:
                return NO_EDIT
            place_at_rank(proposal[k], target, rank)
            scales *= CUT_SPREAD * span / new
            squares += z * z
        mean, deviation = _level_fit(proposal[k - 1], proposal[k], stairs.frozen)
        z = rng.standard_normal()
        proposal[k].level = mean + deviation * z
        scales *= deviation
        squares += z * z

    for k in range(1, old + 1):
        piece = steps[start + k]
        if k < old:
            scales /= CUT_SPREAD * span / old
            squares -= (((piece.rank - left.rank) * old / span - k) / CUT_SPREAD) ** 2
        mean, deviation = _level_fit(steps[start + k - 1], piece, stairs.frozen)
        scales /= deviation
        squares -= ((piece.level - mean) / deviation) ** 2

    log_ratio = math.log(scales) + squares / 2 + 2 * (new - old) * LOG_ROOT_TWO_PI
    return Edit(start, old, new, log_ratio)
