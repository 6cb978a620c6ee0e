"""The Markov chains: their starts, their warm-up, and the draws they have kept."""

import numpy as np
from numpy.random import Generator
from scipy.optimize import isotonic_regression

from ratecheck.core.arrays import Floats
from ratecheck.models.compiled import Records, record_type
from ratecheck.models.monotone.atoms import Atoms, Target
from ratecheck.models.monotone.hyperparameters import Hyperpriors
from ratecheck.models.monotone.schedule import Move, Tally, sweep_schedule
from ratecheck.models.monotone.sweep import Record, chain_kernel, first_atoms

WARM_UP_STAGES = 4
WARM_UP_DRAWS = 20  # in each stage


class Chain:
    """A chain that starts from a histogram of `pieces` bins and warms itself up."""

    def __init__(self, target: Target, priors: Hyperpriors, pieces: int, rng: Generator) -> None:
        self.target, self.priors, self.rng = target, priors, rng
        self.atoms = _histogram(target, pieces)
        self.kept: list[tuple[Floats, Records]] = []
        self._plan_for(max(pieces, target.n ** (1 / 3) / 2))
        for _ in range(WARM_UP_STAGES + (2 if priors.mass[0] else 0)):
            self.extend(WARM_UP_DRAWS)
            self._plan_for(self.kept.pop()[1]["clusters"][WARM_UP_DRAWS // 2 :].mean())

    def _plan_for(self, clusters: float) -> None:
        self.schedule = sweep_schedule(self.target.n, clusters, bool(self.priors.mass[0]))
        self.tallies = np.zeros(len(Move), record_type(Tally))

    def extend(self, draws: int) -> None:
        records = np.empty(draws, record_type(Record))
        priors = self.priors if self.priors.any else None
        self.atoms, (base, mass, tilt), steps = chain_kernel(self.priors.any)(
            self.atoms, self.target, priors, self.schedule, records, self.tallies, self.rng
        )
        self.target = self.target._replace(base=base, mass=mass, tilt=tilt)
        self.kept.append((steps, records))


def dispersed_chains(
    target: Target, priors: Hyperpriors, count: int, rng: Generator
) -> list[Chain]:
    """Chains that start from one step up to several times as many as a smooth truth needs.

    A random mass starts as far apart.
    """
    chains = []
    for pieces in np.geomspace(3 * target.n ** (1 / 3), 1, count):
        start = target._replace(mass=float(pieces) / 3) if priors.mass[0] else target
        chains.append(Chain(start, priors, round(pieces), rng))
    return chains


def joined(chains: list[Chain]) -> tuple[Floats, Records]:
    """All draws' steps, chain after chain, and their records shaped (chains, draws)."""
    steps, records = zip(*(block for chain in chains for block in chain.kept), strict=True)
    return np.concatenate(steps), np.concatenate(records).reshape(len(chains), -1)


def _histogram(target: Target, pieces: int) -> Atoms:
    """The decreasing histogram on bins that hold equally many distinct values."""
    ends = np.unique(np.ceil(np.linspace(0, round(target.edges["rank"][-1]) - 1, pieces + 1)[1:]))
    atoms = first_atoms(target, ends + 0.5)
    widths = np.diff(atoms["cost"], prepend=0)
    heights = isotonic_regression(
        np.diff(atoms["count"], prepend=0) / widths, weights=widths, increasing=False
    ).x
    atoms["jump"] = -np.diff(heights, append=0)
    return atoms[atoms["jump"] > 0]
