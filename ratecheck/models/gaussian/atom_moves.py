"""Metropolis moves on a few neighbouring atoms, at a fixed sigma.

A move takes the number of atoms as `size`, and returns its new value. docs/methods.md derives
the ratios. The constants below shape only the proposals, and were tuned for speed.
"""

import math

import numpy as np
from numpy.random import Generator

from ratecheck.core.arrays import Floats
from ratecheck.models.compiled import kernel
from ratecheck.models.gaussian.jacobi import from_jacobi_near, to_jacobi
from ratecheck.models.gaussian.mixture import Mixture, pick, replace
from ratecheck.models.gaussian.moves import (
    BIRTH,
    DEATH,
    LARGEST_BLOCK,
    MERGE,
    RESHAPE,
    SHIFT,
    SPLIT,
    WANTED_ACCEPTANCE,
    Ledger,
    record,
)
from ratecheck.models.gaussian.target import SMALLEST_WEIGHT, Target, atom_log_prior

WIDEST_WALK = 1.3  # in spreads for a, and in log b
HUMP, HUMP_VARIANCE = 0.85, 0.28  # a walk's z is normal about +-HUMP, which wastes no tiny steps

# A split of r atoms proposes a new a and a new log b, both normal.
A_DEVIATION = 0.85  # in spreads, times sqrt(r); about the last a
B_DEVIATION = 1.3
B_OF_SPREAD = 0.33  # times r spread^2: the new b of atoms a spread apart
# In the `_leverage` of the larger block: the most that a split aims at, and what is seldom accepted.
USUAL, BOLD, BOLD_CHANCE = 1.5, 5.5, 0.08

# Smoothing by the kernel damps the moment that the last of r atoms' coefficients sets.
DAMPING = np.exp(-0.3 * np.arange(LARGEST_BLOCK + 1) ** 1.8)


@kernel
def _leverage(b: Floats, count: int, spread: float) -> float:
    """By how many standard errors the density moves, for a unit step in the last a or log b.

    The moment that changes is the product of the b's. Atoms far apart act alone, so factors level off.
    """
    leverage = DAMPING[count] * math.sqrt(b[0])
    for k in range(1, count):
        leverage *= b[k] / (spread**2 + b[k] / 4)
    return leverage


@kernel
def _log_humps(z: float) -> float:
    """The log density of a walk's z, up to a constant."""
    far_hump = math.exp(-2 * HUMP * abs(z) / HUMP_VARIANCE)
    return math.log(1 + far_hump) - (abs(z) - HUMP) ** 2 / (2 * HUMP_VARIANCE)


@kernel
def walk(
    mixture: Mixture,
    target: Target,
    size: int,
    count: int,
    ledger: Ledger,
    learning: float,
    rng: Generator,
) -> None:
    """Walk on the last a (a shift) or the last log b (a reshape) of `count` neighbours.

    Either keeps their lower moments. The step is inversely proportional to their leverage, and
    its constant is tuned while `learning` is positive.
    """
    start = pick(mixture, size, rng)
    if start + count > size:
        return
    a, b, spread = mixture.work.a, mixture.work.b, mixture.density.scales.spread
    to_jacobi(mixture.atoms[start : start + count], count, a, b)
    move = SHIFT if rng.random() < 0.5 else RESHAPE
    entry, log_ratio = ledger[move, count], 0.0
    z = math.copysign(HUMP, rng.random() - 0.5) + HUMP_VARIANCE**0.5 * rng.standard_normal()
    reach = math.exp(entry.log_step)
    step = min(reach / _leverage(b, count, spread), WIDEST_WALK)
    if move == SHIFT:
        a[count - 1] += spread * step * z
    else:
        b[count - 1] *= math.exp(step * z)
        shrink = step / min(reach / _leverage(b, count, spread), WIDEST_WALK)
        log_ratio = math.log(shrink) + _log_humps(shrink * z) - _log_humps(z)
    from_jacobi_near(a, b, mixture.work.block[:count], mixture.atoms[start : start + count])
    accepted = replace(mixture, target, size, start, count, count, log_ratio, rng)
    record(entry, accepted)
    if step < WIDEST_WALK:
        entry.log_step += learning * (accepted - WANTED_ACCEPTANCE)


@kernel
def split_or_merge(
    mixture: Mixture, target: Target, size: int, count: int, ledger: Ledger, rng: Generator
) -> int:
    """Go between `count` and `count + 1` neighbours, keeping their first 2 * count moments."""
    splits = rng.random() < 0.5
    old, new = (count, count + 1) if splits else (count + 1, count)
    start, active = pick(mixture, size, rng), size - mixture.frozen
    if start + old > size:
        return size
    a, b, spread = mixture.work.a, mixture.work.b, mixture.density.scales.spread
    to_jacobi(mixture.atoms[start : start + old], old, a, b)

    a_deviation = A_DEVIATION * spread * math.sqrt(count)
    typical_b = B_OF_SPREAD * count * spread**2
    if count > 1:  # or they may be spaced as these are
        typical_b = math.sqrt(typical_b * b[count - 1])
    leverage_per_b = _leverage(b, count, spread) * DAMPING[count + 1] / DAMPING[count] / spread**2
    typical_b = min(typical_b, USUAL / leverage_per_b)
    if splits:
        z_a, z_b = rng.standard_normal(), rng.standard_normal()
        a[count] = a[count - 1] + a_deviation * z_a
        b[count] = typical_b * math.exp(B_DEVIATION * z_b)
    else:
        z_a = (a[count] - a[count - 1]) / a_deviation
        z_b = math.log(b[count] / typical_b) / B_DEVIATION
    if _leverage(b, count + 1, spread) > BOLD and rng.random() > BOLD_CHANCE:
        return size  # as often on the way back, so it does not enter the ratio
    log_proposal = -(z_a**2 + z_b**2) / 2 - math.log(2 * math.pi * a_deviation * B_DEVIATION)
    log_ratio = math.log(active / (active + new - old)) - (new - old) * log_proposal

    from_jacobi_near(a, b, mixture.work.block[:new], mixture.atoms[start : start + old])
    accepted = replace(mixture, target, size, start, old, new, log_ratio, rng)
    record(ledger[SPLIT if splits else MERGE, count], accepted)
    return size + (new - old) * accepted


@kernel
def birth_or_death(
    mixture: Mixture, target: Target, size: int, ledger: Ledger, rng: Generator
) -> int:
    """Add or remove one light atom, while none is frozen.

    Its weight is log-uniform. Its position comes from the base measure or, as often, is uniform
    over the data, which may lie far out in the base measure's tails.
    """
    atoms, constants = mixture.atoms, target.constants
    low, width = target.nodes[0] - 1, target.nodes[-1] - target.nodes[0] + 2
    heaviest = 10 + math.sqrt(constants.n)
    log_range = math.log(heaviest / SMALLEST_WEIGHT)

    born = int(rng.random() < 0.5)
    if born:
        position = low + width * rng.random()
        if rng.random() < 0.5:
            position = constants.mean + math.sqrt(constants.variance) * rng.standard_normal()
        mixture.work.block[0].position = position
        mixture.work.block[0].weight = SMALLEST_WEIGHT * math.exp(log_range * rng.random())
        start = 0
        while start < size and atoms[start].position < position:
            start += 1
    else:
        start = pick(mixture, size, rng)
        position = atoms[start].position
        if atoms[start].weight > heaviest or size == 1:
            return size

    # In logs, or an atom that warm-up has thrown far beyond the data could never die.
    log_places = atom_log_prior(constants, position, 0.0) - math.log(constants.mass)
    if low <= position <= low + width:
        log_places = math.log(math.exp(log_places) + 1 / width)
    change = 2 * born - 1
    log_ratio = -change * (log_places + math.log((size + born) / (2 * log_range)))
    accepted = replace(mixture, target, size, start, 1 - born, born, log_ratio, rng)
    record(ledger[BIRTH if born else DEATH, 0], accepted)
    return size + change * accepted
