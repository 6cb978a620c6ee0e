"""What the posterior of every density or intensity offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ratecheck.core.arrays import Floats, Integers
from ratecheck.core.diagnostics import Diagnostics, worst
from ratecheck.core.records import Band
from ratecheck.metrics import Metric, parse_metric
from ratecheck.truths import Truth

BAND_LEVEL, BAND_POINTS = 0.9, 50
FEWEST_FOR_A_BAND = 20  # draws

Chosen = dict[str, float | list[float]]  # the values of a model's rules, by setting


@dataclass(kw_only=True, repr=False)
class Posterior(ABC):
    """Posterior draws. Every array of draws is shaped (chains, draws, ...).

    A subclass offers a metric by a method of its name, such as `l1(truth)`.

    Attributes
    ----------
    trace
        Draws of single numbers by name, such as "clusters" and "sigma".
    converged
        Whether the chains passed their `diagnostics`, which has R-hat and ESS by name.
    acceptance
        Each move's acceptance rate, by its name.
    atoms
        For a mixture, each draw's atoms, shaped (chains, draws, atoms), and `weights` theirs.
    notes
        Where the fit did something that was not asked for.
    chosen
        The value of each setting that was given as a function of the data.

    Examples
    --------
    >>> from ratecheck import models, truths
    >>> posterior = models.PolyaTree(upper=8).fit([0.5, 1, 4], rng=0, draws=50)
    >>> posterior.distance(truths.Exponential(), "l1").shape
    (1, 50)
    """

    trace: Mapping[str, Floats]
    notes: tuple[str, ...] = ()
    chosen: Chosen = field(default_factory=dict)
    watched: Mapping[str, Floats] = field(default_factory=dict)  # the quantities diagnosed
    diagnostics: Mapping[str, Diagnostics] = field(default_factory=dict)
    acceptance: Mapping[str, float] = field(default_factory=dict)

    @abstractmethod
    def density(self, grid: ArrayLike) -> Floats:
        """Each draw's density, shaped (chains, draws, len(grid))."""

    def distance(self, truth: Truth, metric: Metric | str) -> Floats:
        """Each draw's distance to the truth, shaped (chains, draws).

        For a metric "of median", the one distance of the pointwise posterior median, shaped (1, 1).
        """
        return parse_metric(metric).measure(self, truth)

    def quantiles(self, grid: Floats, shares: Sequence[float]) -> Floats:
        """Pointwise posterior quantiles of `curve`, shaped (shares, grid)."""
        parts = np.array_split(grid, 1 + len(grid) // 128)  # to bound the memory
        return np.hstack([np.quantile(self.curve(part), shares, axis=(0, 1)) for part in parts])

    def curve(self, grid: ArrayLike) -> Floats:
        """Draws of the function that `distance` is about: the density, unless a model says else."""
        return self.density(grid)

    @property
    def converged(self) -> bool:
        return all(each.converged for each in self.diagnostics.values())

    def band(self, truth: Truth) -> Band:
        low, high = truth.quantile(np.array([1e-3, 1 - 1e-3]))
        grid = np.linspace(low, high, 600)
        return Band(grid, truth.density(grid), *self.quantiles(grid, [0.05, 0.5, 0.95]))

    def covers(self, truth: Truth) -> bool | None:
        """Whether the simultaneous 90% band holds the truth at its 1%, 3%, ..., 99% quantiles.

        The band is the mean plus or minus c deviations, where c is such that 90% of the draws stay
        inside at all those points. None if there are too few draws to make one.
        """
        return bool(found["covered"]) if (found := self._coverage(truth)) else None

    def _coverage(self, truth: Truth) -> dict[str, float]:
        """Of that band, and the share of those points that the central 90% intervals cover."""
        grid = truth.quantile((np.arange(BAND_POINTS) + 0.5) / BAND_POINTS)
        draws, true = self.curve(grid).reshape(-1, BAND_POINTS), truth.density(grid)
        if len(draws) < FEWEST_FOR_A_BAND:
            return {}
        mean, deviation = draws.mean(axis=0), draws.std(axis=0) + np.finfo(float).tiny
        reach = np.quantile(np.max(np.abs(draws - mean) / deviation, axis=1), BAND_LEVEL)
        low, high = np.quantile(draws, [(1 - BAND_LEVEL) / 2, (1 + BAND_LEVEL) / 2], axis=0)
        return {
            "covered": bool(np.all(np.abs(true - mean) <= reach * deviation)),
            "covered pointwise": float(np.mean((low <= true) & (true <= high))),
        }

    def __repr__(self) -> str:
        chains, draws = next(iter(self.trace.values())).shape
        if not self.diagnostics:
            return f"<{type(self).__name__}: {chains * draws} draws>"
        summary = worst(self.diagnostics.values())
        return (
            f"<{type(self).__name__}: {chains} chains of {draws} draws, "
            f"{'converged' if summary.converged else 'NOT converged'} "
            f"(R-hat {summary.rhat:.3f}, ESS {summary.ess:.0f})"
            f"{''.join(f'. {note}' for note in self.notes)}>"
        )


class MixturePosterior(Posterior):
    """A posterior whose draws each have a mixing measure."""

    @abstractmethod
    def _mixing_measures(self) -> tuple[Floats, Floats, Integers]:
        """All draws' atoms and weights, end to end, and how many each draw has."""

    @cached_property
    def atoms(self) -> Floats:
        """Each draw's atoms, ascending, shaped (chains, draws, the most atoms that a draw has).

        A draw with fewer repeats its last atom, with a weight of 0.
        """
        return self._mixing_measures()[0][self._places()]

    @cached_property
    def weights(self) -> Floats:
        """The weights of `atoms`. Each draw's sum to 1."""
        places = self._places()
        return self._mixing_measures()[1][places] * (np.diff(places, prepend=-1) > 0)

    def _places(self) -> Integers:
        sizes = self._mixing_measures()[2].reshape(*self.trace["clusters"].shape, 1)
        ends = np.cumsum(sizes).reshape(sizes.shape)
        return np.minimum(ends - sizes + np.arange(sizes.max()), ends - 1)


Watch = Callable[[Posterior], Mapping[str, Floats]]  # it gives the quantities to diagnose


def density_at_quantiles(data: Floats) -> Watch:
    """What to diagnose when there is no truth to measure a distance to."""
    places = np.quantile(data[:: 1 + len(data) // 10_000], [0.1, 0.3, 0.5, 0.7, 0.9])

    def watch(posterior: Posterior) -> dict[str, Floats]:
        heights = np.moveaxis(posterior.density(places), -1, 0)
        return {f"density({t:.6g})": each for t, each in zip(places, heights, strict=True)}

    return watch
