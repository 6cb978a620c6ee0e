"""A fit's chains together: their starts, running them side by side, and bridging them."""

import math
from collections.abc import Callable
from copy import copy
from operator import methodcaller
from typing import TypeVar

import numba
import numpy as np
from numpy.random import Generator
from threadpoolctl import threadpool_info

from ratecheck.core.arrays import Floats
from ratecheck.core.diagnostics import MAX_RHAT, diagnose
from ratecheck.models.compiled import announce
from ratecheck.models.gaussian import gibbs
from ratecheck.models.gaussian.bridge import NO_BRIDGE, SURVEY_STAGES, Bridge, has_valley, survey
from ratecheck.models.gaussian.chain import AtomChain, Chain, GibbsChain
from ratecheck.models.gaussian.draws import joined
from ratecheck.models.gaussian.problem import Problem
from ratecheck.models.gaussian.sweep import run_chain
from ratecheck.models.gaussian.ties import SPIKES, TooManySpikes, spike_mode
from ratecheck.models.sampling import FIRST_DRAWS

BLOCK_DRAWS = 125  # between checks that the compression still suits sigma, and for an interrupt
MOST_SPIKES = 2000
MOST_LOWERINGS = 3  # of the smallest start
UNSETTLED, FAR_APART = 1.15, 1.3  # R-hats of sigma
TOGETHER = 3.0  # the range of the chains' means of log sigma, in deviations within a chain
BRIDGE_TRIAL = 600  # draws, before a bridge is taken to have failed
SHORTEST_STAGE = 4  # of a survey, in draws

T = TypeVar("T")


def usable_threads() -> int:
    """One for each core, unless Numba or the BLAS is held to fewer, as in a study's workers."""
    most = numba.config.NUMBA_NUM_THREADS
    return min([most, *(pool["num_threads"] for pool in threadpool_info())]) if most > 1 else 1


class Ensemble:
    """Warm chains, which started from many atoms with a small sigma up to few with a large one.

    Each has its own generator, so the draws do not depend on the number of threads.
    """

    def __init__(self, problem: Problem, count: int, rng: Generator) -> None:
        self.problem, self.rng = problem, rng
        self.small = problem.n <= gibbs.MOST_OBSERVATIONS and not problem.noise_density
        self.threads = 1 if self.small else usable_threads()
        self.may_drop_start = True
        self.notes: tuple[str, ...] = ()
        announce(gibbs.run_gibbs if self.small else run_chain, "gaussian-dp")
        self._start(np.geomspace(self._smallest_start(), 1, count))
        if not (
            problem.noise_variance or problem.noise_density or len(problem.points) == problem.n
        ):
            self._restart_if_spiky()

    def extend(self, draws: int, settle: bool) -> None:
        """Keep this many more draws a chain.

        With `settle`, draws so far that show the chains to be unsettled may become warm-up.
        """
        if settle and self.chains[0].kept:
            self._settle(MAX_RHAT)
        elif settle and not self.small:  # a first look, since these draws are costly
            self._keep(draws // 2)
            self._settle(FAR_APART)
            draws -= self._length()
        self._keep(max(draws, FIRST_DRAWS - self._length()) if settle else draws)

    def _length(self) -> int:
        return sum(len(block.rows) for block in self.chains[0].kept)

    def _keep(self, draws: int) -> None:
        for done in range(0, draws, BLOCK_DRAWS):
            self._each(methodcaller("extend", min(BLOCK_DRAWS, draws - done)))

    def _each(self, work: Callable[[Chain], T]) -> list[T]:
        if self.threads == 1:
            return list(map(work, self.chains))
        from joblib import Parallel, delayed  # slow to import, next to a small fit

        return Parallel(self.threads, require="sharedmem")(map(delayed(work), self.chains))

    def _smallest_start(self) -> float:
        """A sigma from which a chain rises, so that the starts lie on both sides of the posterior.

        Any compiling is done here, in the main thread, where an interrupt can stop it.
        """
        sigma = min(0.1, 0.04 * (1e6 / self.problem.n) ** 0.2)
        for _ in range(0 if self.small else MOST_LOWERINGS):
            if not AtomChain(self.problem, sigma, self.rng).falls():
                break
            sigma /= 2
        return sigma

    def _start(self, sigmas: Floats) -> None:
        seeds = self.rng.integers(2**63, size=(len(sigmas), 2))
        self.chains: list[Chain] = [
            (GibbsChain if self.small else AtomChain)(
                self.problem, sigma, np.random.default_rng(seed)
            )
            for sigma, seed in zip(sigmas, seeds, strict=True)
        ]
        self._each(methodcaller("warm_up"))
        for chain in self.chains:
            chain.forget()

    def _restart_if_spiky(self) -> None:
        """Tied data have a mode with a spike on each value. Start there, if it is the larger."""
        problem = self.problem
        evidence, sigma = spike_mode(problem.points, problem.prior)
        smooth = max(self.chains, key=lambda chain: chain.warm.sigmas.mean())
        by_bic = smooth.warm_log_likelihoods() - smooth.warm.rows["clusters"] * math.log(problem.n)
        if evidence < by_bic.mean():
            return
        if len(problem.points) > MOST_SPIKES:
            raise TooManySpikes(
                f"{SPIKES} There are {len(problem.points):,}; the limit is {MOST_SPIKES:,}"
            )
        self._start(sigma * np.geomspace(0.5, 2, len(self.chains)))
        gaps = np.diff(problem.points["position"])
        if len(gaps) == 0 or self.chains[0].warm.sigmas.mean() < np.median(gaps) / 4:
            self.notes = (SPIKES,)

    def _settle(self, limit: float) -> None:
        """Help chains whose sigmas have an R-hat over `limit`.

        If they have since come together, the first half was still warm-up. That is believed only
        once, or chains that seldom change modes would be cut until they happened to agree. If a
        valley parts them, they start afresh with a bridge.
        """
        sigmas = np.array([joined(chain.kept).sigmas for chain in self.chains])
        rhat, half = diagnose(sigmas).rhat, sigmas.shape[1] // 2
        lately = np.log(sigmas[:, -half:])
        together = np.ptp(lately.mean(axis=1)) < TOGETHER * lately.std(axis=1).min()
        if together and self.may_drop_start:
            if rhat > UNSETTLED:
                self.may_drop_start = False
                for chain in self.chains:
                    chain.keep_last(half)
        elif self._needs_bridge(rhat, limit) and has_valley(sigmas):
            self._bridge(sigmas)

    def _needs_bridge(self, rhat: float, limit: float) -> bool:
        if self.chains[0].bridge is NO_BRIDGE:
            return rhat > limit
        return rhat > FAR_APART and self._length() > BRIDGE_TRIAL

    def _bridge(self, sigmas: Floats) -> None:
        """Copies make the survey, since it could leave all chains in a lesser mode."""
        stage = max(sigmas.shape[1] // SURVEY_STAGES // 2, SHORTEST_STAGE)
        chains, self.chains = self.chains, [copy(chain) for chain in self.chains]

        def wander(trial: Bridge) -> Floats:
            return np.array(self._each(lambda chain: chain.wander(stage, trial).sigmas))

        bridge, self.chains = survey(sigmas, wander), chains
        self.may_drop_start = True
        for chain in self.chains:
            chain.bridge = bridge
            chain.forget()
