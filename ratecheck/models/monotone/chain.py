"""One Markov chain: its start, its warm-up, and the draws it has kept."""

import numpy as np
from numpy.random import Generator
from scipy.optimize import isotonic_regression

from ratecheck.arrays import Floats, Integers
from ratecheck.models.monotone.atoms import Atoms, Target
from ratecheck.models.monotone.sweep import first_atoms, run_chain

WARM_UP_STAGES = 4
WARM_UP_DRAWS = 20  # in each stage


class Chain:
    """A chain that starts from a histogram of `pieces` bins and warms itself up."""

    def __init__(self, target: Target, pieces: int, rng: Generator) -> None:
        self.target, self.rng = target, rng
        self.atoms = _histogram(target, pieces)
        self.kept: list[tuple[Floats, Integers, Integers]] = []
        self.rounds = _rounds(max(pieces, target.counts[-1] ** (1 / 3) / 2))
        for _ in range(WARM_UP_STAGES):
            self.extend(WARM_UP_DRAWS)
            *_, clusters = self.kept.pop()
            self.rounds = _rounds(clusters[WARM_UP_DRAWS // 2 :].mean())

    def extend(self, draws: int) -> None:
        self.atoms, steps, sizes, clusters = run_chain(
            self.atoms, self.target, self.rounds, draws, self.rng
        )
        self.kept.append((steps, sizes, clusters))


def dispersed_chains(target: Target, count: int, rng: Generator) -> list[Chain]:
    """Chains that start from one step up to several times as many as a smooth truth needs."""
    most = 3 * target.counts[-1] ** (1 / 3)
    return [Chain(target, round(pieces), rng) for pieces in np.geomspace(most, 1, count)]


def _rounds(clusters: float) -> int:
    """A sweep's length, such that each occupied atom gets a few moves of each kind."""
    return round(clusters) + 2


def _histogram(target: Target, pieces: int) -> Atoms:
    """The decreasing histogram on bins that hold equally many distinct values."""
    gaps = np.unique(np.ceil(np.linspace(0, len(target.counts) - 1, pieces + 1)[1:]).astype(int))
    widths = np.diff((target.edges[gaps] + target.edges[gaps + 1]) / 2, prepend=0)
    counts = np.diff(target.counts[gaps], prepend=0)
    heights = isotonic_regression(counts / widths, weights=widths, increasing=False).x
    jumps = -np.diff(heights, append=0)
    return first_atoms(target, gaps[jumps > 0] + 0.5, jumps[jumps > 0])
