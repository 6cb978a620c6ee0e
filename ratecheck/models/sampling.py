"""Running chains until they pass their diagnostics."""

import warnings
from collections.abc import Callable, Iterable, Sequence
from typing import Annotated, TypeVar

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from pydantic import Field

from ratecheck.core.diagnostics import diagnose, worst
from ratecheck.core.errors import InputError
from ratecheck.core.settings import Count, Settings
from ratecheck.models.posterior import Posterior, Watch

CHAINS = 4
FIRST_DRAWS = 250
MOST_DRAWS = 16_000
GROWTH = 0.5  # of chains that have not converged

P = TypeVar("P", bound=Posterior)
Seed = Generator | int | None


class ConvergenceWarning(UserWarning):
    """Chains reached the cap on their length without passing their diagnostics.

    Examples
    --------
    >>> import warnings
    >>> with warnings.catch_warnings(action="error", category=ConvergenceWarning):
    ...     pass  # a fit in here raises, where it would have warned
    """


class Length(Settings):
    """How much to sample. Without `draws`, as much as the diagnostics ask for."""

    chains: Annotated[Count, Field(le=100)] = CHAINS
    draws: Annotated[Count, Field(le=10**6)] | None = None


def as_generator(rng: Seed) -> Generator:
    try:
        return np.random.default_rng(rng)
    except (TypeError, ValueError):
        raise InputError(f"rng must be a Generator or a seed of 0 or more, not {rng!r}") from None


def sample(extend: Callable[[int], P], draws: int | None, watch: Watch) -> P:
    """Take `draws` draws a chain, or else lengthen the chains until `watch` has converged.

    `extend(k)` runs each chain on for k draws and returns the posterior of all draws so far.
    """
    length = draws or FIRST_DRAWS
    posterior = extend(length)
    while True:
        posterior.watched = watch(posterior)
        posterior.diagnostics = {name: diagnose(x) for name, x in posterior.watched.items()}
        if draws or posterior.converged or length >= MOST_DRAWS:
            return posterior
        more = min(round(GROWTH * length), MOST_DRAWS - length)
        posterior = extend(more)
        length += more


def acceptance_rates(moves: Iterable[str], ledgers: Sequence[NDArray[np.void]]) -> dict[str, float]:
    """Of each move that was tried. A chain's ledger has a row of "tried" and "accepted" for each."""
    rows = zip(moves, np.stack(ledgers, axis=1), strict=True)
    counts = {move: (row["accepted"].sum(), row["tried"].sum()) for move, row in rows}
    return {move: float(accepted / tried) for move, (accepted, tried) in counts.items() if tried}


def warn_unless_converged(posterior: Posterior, length: Length) -> None:
    """For a fit outside a study, where no verdict would tell the user. A length of their own is no cap."""
    if length.draws is None and not posterior.converged:
        summary = worst(posterior.diagnostics.values())
        warnings.warn(
            f"the chains did not converge (R-hat {summary.rhat:.3f}, ESS {summary.ess:.0f}); "
            f"ask for more than {MOST_DRAWS} draws",
            ConvergenceWarning,
            stacklevel=3,
        )
