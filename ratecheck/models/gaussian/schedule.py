"""How many moves of each kind a sweep makes. It is fixed once warm-up is over.

These numbers were tuned for effective draws a second. No choice of them changes the posterior.
"""

import math
from typing import NamedTuple

import numpy as np

from ratecheck.models.compiled import Records, record_type
from ratecheck.models.gaussian.moves import LARGEST_BLOCK
from ratecheck.models.gaussian.target import Prior, Target

HEAVY = (0.012, 0.17)  # shares of the crowd around an atom
FAR = 6.0  # deviations of the base measure; only data that reach so far are worth regrouping


class Pass(NamedTuple):
    """Local moves among the atoms above a threshold, drawn log-uniformly between two shares."""

    rounds: int
    longest: float  # of a block, in atoms
    lowest_share: float
    highest_share: float
    regroupings: int = 0  # after the rounds


class Schedule(NamedTuple):
    sweeps: int  # for each draw
    births_or_deaths: int
    passes: Records
    sigma_chances: tuple[float, float, float]  # of moving it alone, with a stretch, with a refit
    stiffness: float  # of a refit's ridge
    learning: float  # how fast the steps are tuned; 0 after warm-up


def suitable_schedule(
    target: Target, prior: Prior, clusters: float, sweeps: int, learning: float
) -> Schedule:
    """For a chain with about this many clusters.

    The more atoms the data resolve, and the more firmly they hold each one, the more of them must
    move at once.
    """
    n = target.constants.n
    regroups = np.abs(target.nodes[[0, -1]] - prior.mean).max() > FAR * math.sqrt(prior.variance)
    rounds, lightest, firmness = 7 + clusters / 3, 0.1 / n, math.log10(n / max(clusters, 1))
    longest = min(2.2 + clusters / 6, max(2.3 * firmness - 2.3, 3), LARGEST_BLOCK - 1.0)
    passes = [
        Pass(round(2 + rounds / 6), 2.2, lightest, lightest + 0.02),
        Pass(round(2.5 * rounds), longest, *HEAVY, regroups * (1 + round(clusters / 4))),
    ]
    return Schedule(
        sweeps,
        births_or_deaths=round(4 + rounds / 8),
        passes=np.array(passes, record_type(Pass)),
        sigma_chances=(0.2, 0.4, min(14 / max(clusters, 1), 0.7)),
        stiffness=400.0 if len(target.table) else 40.0,  # noise hides more of the atoms
        learning=learning,
    )
