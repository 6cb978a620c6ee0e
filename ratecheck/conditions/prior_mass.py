"""The prior mass of the Kullback-Leibler neighbourhood (1.1): the condition that sets the rate."""

import math
from collections.abc import Sequence
from itertools import product
from typing import Protocol

import numpy as np
from numpy.random import Generator

from ratecheck.conditions import noiseless
from ratecheck.conditions.evidence import Condition, Subject
from ratecheck.core.arrays import Floats
from ratecheck.rates import Rate

RUNS = 5
MASS = Subject(
    "Prior mass",
    "The neighbourhood (1.1) has prior mass exp(−C n εₙ²) or more. That implies (2.5).",
    "−log mass / n εₙ²",
)


class MassFamily(Protocol):
    """The part of a `general.Family` that its prior mass needs."""

    def gamma_set(self, n: float) -> tuple[Floats, Floats]: ...

    def log_prior_mass(self, n: int, radius: float, gamma: Floats, rng: Generator) -> float: ...


def box(family: MassFamily | noiseless.NoiselessFamily, n: float) -> tuple[Floats, Floats]:
    """K_n's lowest and highest corners, as arrays."""
    low, high = family.gamma_set(n)
    return np.atleast_1d(low), np.atleast_1d(high)


def corners(low: Floats, high: Floats) -> Floats:
    """A box's distinct corners, one in each row."""
    return np.unique(list(product(*zip(low, high, strict=True))), axis=0)


def prior_mass(family: MassFamily, rate: Rate, sizes: Sequence[int], rng: Generator) -> Condition:
    """From a family's `log_prior_mass`. Independent runs give the error.

    One run at each corner of K_n finds that of least mass. Fresh runs there avoid a minimum's bias.
    """

    def runs(n: int) -> list[float]:
        def run(gamma: Floats) -> float:
            return np.asarray(family.log_prior_mass(n, float(rate(n)), gamma, rng)).item()

        worst = min(corners(*box(family, n)), key=run)
        return [run(worst) for _ in range(RUNS)]

    sizes = getattr(family, "mass_sizes", sizes)
    logs = np.array([runs(n) for n in sizes])
    if not np.isfinite(logs).all():
        reason = "The neighbourhood was not reached: it is empty, or its mass is too small to find."
        return MASS.found("inconclusive", "not reached", reason)
    if logs[-1].mean() >= math.log(1 / 2):
        reason = "The neighbourhood holds half the prior at the largest n, so no rate could fail."
        return MASS.found("inconclusive", "radius too large", reason)
    return _judged(MASS, rate, np.array(sizes, dtype=float), -logs)


def mixture_mass(
    family: noiseless.NoiselessFamily,
    rate: Rate,
    sizes: Sequence[int],
    rng: Generator,
    subject: Subject = MASS,
) -> Condition:
    """From noiseless fits, whose masses do not depend on the rate or its constant factor.

    One gamma serves all sizes: of the corners of the box that holds every K_n, that with the least
    mass in a trial up to the smallest size.
    """
    rungs = noiseless.ladder(sizes[-1])
    first = min(int(np.searchsorted(rungs, sizes[0])), len(rungs) - 3)
    lows, highs = zip(*(box(family, n) for n in sizes), strict=True)
    gamma, *others = candidates = corners(np.min(lows, axis=0), np.max(highs, axis=0))
    if others:
        trial = rungs[first::-2][::-1]
        gamma = max(
            candidates, key=lambda each: noiseless.costs(family, trial, each, rng)[-1].mean()
        )
    costs = noiseless.costs(family, rungs, gamma, rng)
    return _judged(subject, rate, np.array(rungs[first:], dtype=float), costs[first:])


def _judged(subject: Subject, rate: Rate, n: Floats, costs: Floats) -> Condition:
    """`costs` are minus the log masses, shaped (sizes, runs)."""
    condition = subject.bounded(n, np.maximum(costs, 0.01) / (n * rate(n) ** 2)[:, None])
    reach = (
        f"Minus the log mass grows by {costs[-1].mean() - costs[0].mean():,.0f} "
        f"from n = {n[0]:,.0f} to {n[-1]:,.0f}."
    )
    return condition.model_copy(update={"reason": f"{condition.reason} {reach}"})
