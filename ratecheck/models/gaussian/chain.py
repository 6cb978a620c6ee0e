"""One Markov chain, of either sampler: its start, its warm-up, and the draws it has kept."""

import math
from abc import ABC, abstractmethod
from copy import copy

import numpy as np
from numpy.random import Generator
from scipy.special import logsumexp

from ratecheck.core.arrays import Floats
from ratecheck.models.gaussian.bridge import NO_BRIDGE, Bridge
from ratecheck.models.gaussian.density import empty_density
from ratecheck.models.gaussian.draws import Draws, joined
from ratecheck.models.gaussian.gibbs import run_gibbs
from ratecheck.models.gaussian.mixture import new_workspace
from ratecheck.models.gaussian.moves import new_ledger
from ratecheck.models.gaussian.problem import Problem
from ratecheck.models.gaussian.schedule import suitable_schedule
from ratecheck.models.gaussian.sweep import run_chain
from ratecheck.models.gaussian.target import Constants, make_constants

STAGE_DRAWS, FEWEST_STAGES, MOST_STAGES = 5, 14, 100  # of warm-up
WARM_STAGES = 8  # the last ones, over which sigma must not drift
LEARNING = 0.03
DRIFT = 1.5  # between their halves, in deviations within the second; a steady one gives 3.5
GIBBS_WARM_UP = 100  # draws
MOST_THINNING, PATIENCE = 6, 500  # draws made for each one kept, and draws allowed beyond that
HYPERPARAMETERS = ("mass", "mean", "variance")


class Chain(ABC):
    """A chain that starts from `sigma`, with clusters at about that spacing."""

    warm: Draws  # the end of its warm-up

    def __init__(self, problem: Problem, sigma: float, rng: Generator) -> None:
        self.problem, self.sigma, self.rng = problem, sigma, rng
        self.spread = math.sqrt(sigma**2 + problem.noise_variance)
        self.hyperparameters = {name: getattr(problem.prior, name) for name in HYPERPARAMETERS}
        self.ledger, self.bridge, self.patience = new_ledger(), NO_BRIDGE, PATIENCE
        self.kept: list[Draws] = []

    @abstractmethod
    def warm_up(self) -> None:
        """Set `warm`."""

    @abstractmethod
    def wander(self, draws: int, bridge: Bridge) -> Draws:
        """Draws from the posterior times the bridge. They are not kept."""

    def warm_log_likelihoods(self) -> Floats:
        return self.warm.rows["log_likelihood"]

    def extend(self, draws: int) -> None:
        """Keep this many more draws. A bridge that would hold the chain for long is lowered."""
        while draws:
            block = self.wander(draws, self.bridge)
            if self.bridge is not NO_BRIDGE:
                luck = self.rng.standard_exponential(draws)
                block = block.where(luck >= self.bridge.at(block.sigmas))
                earned = MOST_THINNING * len(block.rows) - draws
                self.patience = min(self.patience + earned, PATIENCE)
                if self.patience < 0:
                    self.bridge, self.patience = self.bridge.lowered(), PATIENCE
            self.kept.append(block)
            draws -= len(block.rows)

    def keep_last(self, draws: int) -> None:
        """Treat its earlier draws as warm-up."""
        kept = joined(self.kept)
        self.kept = [kept.where(np.arange(len(kept.rows)) >= len(kept.rows) - draws)]

    def forget(self) -> None:
        """Treat all that it has done as warm-up."""
        self.kept, self.patience = [], PATIENCE
        self.ledger["tried"] = self.ledger["accepted"] = 0

    def _own(self, shared: Constants, bridge: Bridge) -> Constants:
        """A copy of the constants, with this chain's bridge and hyperparameters."""
        constants = copy(shared)
        own = dict(zip(("bridge_start", "bridge_step", "bridge"), bridge, strict=True))
        for name, value in (own | self.hyperparameters).items():
            setattr(constants, name, value)
        return constants

    def _go_on_from(self, block: Draws) -> Draws:
        self.sigma = block.sigmas[-1]
        self.hyperparameters = {name: block.rows[name][-1] for name in HYPERPARAMETERS}
        return block


class GibbsChain(Chain):
    """Its state is each observation's cluster."""

    def __init__(self, problem: Problem, sigma: float, rng: Generator) -> None:
        super().__init__(problem, sigma, rng)
        self.sweeps = round(3 * max(problem.n / 200, 1) ** 0.25)
        self.data = np.repeat(problem.points["position"], problem.points["weight"].astype(int))
        self.labels = np.unique(self.data // (2 * self.spread), return_inverse=True)[1]
        self.constants = make_constants(problem.prior, problem.n, problem.noise_variance)

    def warm_up(self) -> None:
        self.wander(GIBBS_WARM_UP // 2, NO_BRIDGE)
        self.warm = self.wander(GIBBS_WARM_UP // 2, NO_BRIDGE)

    def wander(self, draws: int, bridge: Bridge) -> Draws:
        self.labels = self.labels.copy()  # which a copy of this chain may share
        state = self.data, self.labels, self.sigma, self._own(self.constants, bridge)
        return self._go_on_from(
            Draws(*run_gibbs(*state, self.ledger, self.sweeps, draws, self.rng))
        )

    def warm_log_likelihoods(self) -> Floats:
        """The kernel does not compute them."""
        found, spreads = [], np.sqrt(self.warm.sigmas**2 + self.problem.noise_variance)
        for atoms, spread in zip(self.warm.each(), spreads, strict=True):
            heights = atoms["weight"] / (atoms["weight"].sum() * spread * math.sqrt(2 * math.pi))
            exponents = -(((self.data[:, None] - atoms["position"]) / spread) ** 2) / 2
            found.append(logsumexp(exponents + np.log(heights), axis=1).sum())
        return np.array(found)


class AtomChain(Chain):
    """Its state is the atoms. The data are compressed to suit the range of sigma that it has seen."""

    def __init__(self, problem: Problem, sigma: float, rng: Generator) -> None:
        super().__init__(problem, sigma, rng)
        self.sweeps = max(round(1.35 * (problem.n / 200) ** 0.25), 2)
        self.atoms = problem.nodes(4 * self.spread, 3).copy()
        self._suit_state()

    def falls(self) -> bool:
        """Whether sigma falls in the first few draws."""
        start = self.sigma
        self._run(2 * STAGE_DRAWS, max(self.sweeps, 4), LEARNING, NO_BRIDGE)
        return self.sigma < start

    def warm_up(self) -> None:
        """Go on until sigma has stopped drifting."""
        stages = []
        for count in range(1, MOST_STAGES + 1):
            self._suit_state()
            stages.append(self._run(STAGE_DRAWS, max(self.sweeps, 4), LEARNING, NO_BRIDGE))
            if count >= FEWEST_STAGES:
                self.warm = joined(stages[-WARM_STAGES:])
                earlier, later = np.split(np.log(self.warm.sigmas), 2)
                if abs(later.mean() - earlier.mean()) < DRIFT * later.std():
                    break
        self.range = self.warm.sigmas.min(), self.warm.sigmas.max()
        self.heavy = self.warm.rows["clusters"].mean()

    def wander(self, draws: int, bridge: Bridge) -> Draws:
        block = self._run(draws, self.sweeps, 0.0, bridge)
        self.range = min(self.range[0], block.sigmas.min()), max(self.range[1], block.sigmas.max())
        return block

    def _suit_state(self) -> None:
        self.range = self.sigma, self.sigma
        self.heavy = float(np.sum(self.atoms["weight"] > 1))

    def _run(self, draws: int, sweeps: int, learning: float, bridge: Bridge) -> Draws:
        shared = self.problem.target(*self.range)
        target = shared._replace(constants=self._own(shared.constants, bridge))
        schedule = suitable_schedule(shared, self.problem.prior, self.heavy, sweeps, learning)
        room = empty_density(target), empty_density(target), new_workspace(target)
        block = Draws(
            *run_chain(
                self.atoms, self.sigma, *room, target, schedule, self.ledger, draws, self.rng
            )
        )
        self.atoms = block.atoms[-block.rows["atoms"][-1] :].copy()
        return self._go_on_from(block)
