"""How many moves of each kind a sweep makes. It is fixed once warm-up is over.

These numbers were tuned for effective draws a second. No choice of them changes the posterior.
"""

import math
from typing import NamedTuple

import numpy as np

from ratecheck.models.compiled import Records, record_type
from ratecheck.models.gaussian.moves import LARGEST_BLOCK, REFIT, SIGMA, Ledger
from ratecheck.models.gaussian.target import Prior, Target

HEAVY, MIDDLING = (0.02, 0.2), (0.002, 0.05)  # shares of the crowd around an atom
FAR = 6.0  # deviations of the base measure; only data that reach so far are worth regrouping


class Pass(NamedTuple):
    """Local moves among the atoms that are active under one `mixture.Threshold`.

    The threshold's two parts are drawn log-uniformly from the ranges given here.
    """

    rounds: int
    longest_walk: float  # in atoms
    longest_split: float
    lowest_share: float
    highest_share: float
    lowest_crowd: float = 0.0  # with both at 0, atoms are active however few data surround them
    highest_crowd: float = 0.0
    regroupings: int = 0  # after the rounds


class Schedule(NamedTuple):
    sweeps: int  # for each draw
    births_or_deaths: int
    passes: Records
    refit_chance: float
    learning: float  # how fast the steps are tuned; 0 after warm-up


def suitable_schedule(
    target: Target, prior: Prior, clusters: float, ledger: Ledger, sweeps: int, learning: float
) -> Schedule:
    """For a chain with about this many clusters.

    The more atoms the data resolve, and the more firmly they hold each one, the more of them must
    move at once. The atoms in the largest crowd are held most firmly, and get passes of their own.
    """
    n, crowd = target.constants.n, target.cells["crowd"].max()
    regroups = np.abs(target.nodes[[0, -1]] - prior.mean).max() > FAR * math.sqrt(prior.variance)
    rounds, lightest, firmness = 7 + clusters / 3, 0.1 / n, math.log10(n / max(clusters, 1))
    walk, split = min(2 + clusters / 10, 7.0), min(2.2 + clusters / 6, LARGEST_BLOCK - 1.0)
    walk, split = min(walk, max(1.3 * firmness - 1, 2.5)), min(split, max(2 * firmness - 2, 3))
    longer = min(walk + 2, 2 + clusters / 10), min(split + 2, 2.2 + clusters / 6, LARGEST_BLOCK - 1)
    passes = [
        Pass(round(2 + rounds / 8), 2.0, 2.5, lightest, lightest + HEAVY[0]),
        Pass(
            round(1.4 * rounds),
            walk,
            split,
            *HEAVY,
            regroupings=regroups * (1 + round(clusters / 4)),
        ),
        Pass(round(rounds / 3), *longer, *HEAVY, 0.1 * crowd, 0.9 * crowd),
        Pass(round(rounds / 4), *longer, *MIDDLING, 0.25 * crowd, 0.9 * crowd),
    ]
    # A refit is costly, and is worth it as far as its step is longer than that of sigma alone.
    advantage = math.exp(2 * (ledger["log_step"][REFIT, 0] - ledger["log_step"][SIGMA, 0]))
    refits = min(max(advantage / 10, 0.4 if learning else 0.15), 1)
    return Schedule(
        sweeps,
        births_or_deaths=round(2.3 + rounds / 16),
        passes=np.array(passes, record_type(Pass)),
        refit_chance=max(0.06 * (math.log10(n) - 1.5) * refits, 0.02),
        learning=learning,
    )
