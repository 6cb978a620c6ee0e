"""What a trial returns, and the record that one call of it leaves."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from numpy.random import Generator
from numpy.typing import ArrayLike

from ratecheck.core.arrays import Floats
from ratecheck.core.diagnostics import Diagnostics

KEPT_DRAWS = 1000
UNNAMED = "distance"
# Outcomes that tell how a fit went, and are no distances. A "divergence" may be one.
ABOUT_THE_FIT = re.compile(
    r"converged|r_?hat|ess([_. ]bulk|[_. ]tail)?|\w+__"
    r"|(.+ |(n|num)[_.]?)?diverg(ences|ent|ing)([_. ]transitions)?"
    r"|((wall|cpu|run|fit|sampling|elapsed|total)[_. ]?)?(time|seconds|secs|elapsed|duration)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Band:
    """A posterior's pointwise median and central 90% interval, beside the truth."""

    grid: Floats
    truth: Floats
    low: Floats
    median: Floats
    high: Floats


@dataclass(frozen=True)
class Measurement:
    """The fullest thing a trial can return: named outcomes, and what a report shows of the fit."""

    outcomes: Mapping[str, ArrayLike]
    diagnostics: Mapping[str, Diagnostics] = field(default_factory=dict)  # computed if left out
    notes: tuple[str, ...] = ()
    band: Callable[[], Band] | None = None  # called for the first replicate at each size
    details: Any = None  # anything else to store, as JSON
    posterior: Any = None  # a built-in model's, for a replay; it is not stored


Trial = Callable[..., Any]  # of n, rng and a design point's parameters


@dataclass(frozen=True)
class ModelTrial:
    """A model on a truth. A study takes it apart, so it gives the numbers of a study file."""

    model: Any
    truth: Any
    metrics: tuple[Any, ...]

    @property
    def stream(self) -> str:
        """Trials with the same stream get the same random numbers, and so the same data."""
        return self.truth.label

    def __call__(self, n: int, rng: Generator) -> Measurement:
        return self.model.measure(self.truth, self.metrics, n, rng)


class Outcome(NamedTuple):
    """One fit's draws of one quantity, such as a distance."""

    mean: float
    draws: Floats  # at most KEPT_DRAWS of them, evenly spaced
    chain_means: tuple[float, float]  # the smallest and the largest
    diagnostics: Diagnostics | None = None  # None unless the draws came as chains
    flag: bool = False  # it was true or false


class Fit(NamedTuple):
    """One replicate at one size.

    A failed fit has an `error`, and lacks some or all outcomes. One not run yet has neither.
    """

    n: float
    replicate: int
    outcomes: Mapping[str, Outcome] = {}
    error: str | None = None
    notes: tuple[str, ...] = ()
    band: Band | None = None
    retry: bool = False  # it failed for a cause outside the trial, so another run may succeed
    seconds: float = 0.0
    details: Any = None


class Stop(NamedTuple):
    """Why a run went no further, and the design and the seconds that it would have needed."""

    code: str
    size: float
    replicates: int = 0
    seconds: float = 0.0
