"""Whether Markov chains have converged, by the R-hat and the effective sample size of ArviZ."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

MAX_RHAT = 1.05
MIN_ESS = 100
MIN_DRAWS = 8  # a chain, for both statistics to exist


@dataclass(frozen=True)
class Diagnostics:
    """Rank-normalised split R-hat and bulk effective sample size."""

    rhat: float
    ess: float
    converged: bool


def diagnose(draws: ArrayLike) -> Diagnostics:
    """Diagnose draws shaped (chains, draws). A single chain is compared half against half.

    Chains pass with R-hat under 1.05 and an ESS of 100, or of half the draws if that is fewer.
    """
    from arviz_stats.base import array_stats  # slow to import, and most trials have no chains

    chains = np.asarray(draws, dtype=float)
    if len(chains) == 1:
        chains = chains[0, : chains.size // 2 * 2].reshape(2, -1)
    with np.errstate(all="ignore"):
        if chains.shape[1] < MIN_DRAWS or not (np.ptp(chains, axis=1) > 0).all():
            return Diagnostics(np.inf, 0.0, converged=False)  # too short, stuck, or with a NaN
        rhat, ess = float(array_stats.rhat(chains)), float(array_stats.ess(chains))
    rhat = np.inf if np.isnan(rhat) else rhat
    return Diagnostics(rhat, ess, rhat < MAX_RHAT and ess >= min(MIN_ESS, chains.size / 2))


def worst(all_diagnostics: Iterable[Diagnostics]) -> Diagnostics:
    """The diagnostics of several quantities as one."""
    each = list(all_diagnostics)
    return Diagnostics(
        max(d.rhat for d in each), min(d.ess for d in each), all(d.converged for d in each)
    )
