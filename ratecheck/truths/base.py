"""What every truth offers: its density, samples, and a fine table for computing distances."""

from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import ClassVar

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from ratecheck.core.arrays import Floats
from ratecheck.core.settings import Settings
from ratecheck.core.text import parameters_text

CELLS = 2**17
FIRST_FINE_CELLS, MOST_FINE_CELLS = 2**12, 2**21
CELL_CHI_SQUARE = 1e-14  # a step of a posterior at n = 10^10 has about 10^-8


@dataclass(frozen=True)
class Table:
    """A density that is constant on each of many narrow cells, and zero outside them.

    Examples
    --------
    >>> import numpy as np
    >>> Table(edges=np.array([0.0, 1, 3]), heights=np.array([0.5, 0.25])).mean
    1.25
    """

    edges: Floats
    heights: Floats

    def integral(self, power: float, up_to: ArrayLike) -> Floats:
        """The integral of the density's `power` (1/2, 1 or 2) from its left end."""
        return np.interp(np.asarray(up_to, dtype=float), self.edges, self._cumulative[power])

    def quantile(self, shares: Floats) -> Floats:
        return np.interp(shares, self._cumulative[1], self.edges)

    @cached_property
    def mean(self) -> float:
        return float(np.sum(self.heights * np.diff(self.edges**2)) / 2)

    @cached_property
    def mode(self) -> float:
        return float(self.edges[self.heights.argmax() :][:2].mean())

    @cached_property
    def monotone_runs(self) -> list[tuple[Floats, Floats]]:
        """The table cut at its turning points, as (edges, heights) for each part."""
        changes = np.flatnonzero(np.diff(self.heights))
        rising = self.heights[changes + 1] > self.heights[changes]
        cuts = [0, *(changes[1:][rising[1:] != rising[:-1]] + 1), len(self.heights)]
        return [(self.edges[a : b + 1], self.heights[a:b]) for a, b in pairwise(cuts)]

    @cached_property
    def _cumulative(self) -> dict[float, Floats]:
        widths = np.diff(self.edges)
        return {p: np.append(0.0, np.cumsum(self.heights**p * widths)) for p in (0.5, 1, 2)}


@dataclass(frozen=True)
class Regularity:
    """What the theorems ask of a truth. None means that it is not known.

    Attributes
    ----------
    beta
        The smoothness in (3.4) and (3.9).
    r
        For a super-smooth truth, the exponent of its characteristic function in (3.6).
    tau
        The tail exponent in (3.3); 0 for tails heavier than any, and inf for bounded support.

    Examples
    --------
    >>> from ratecheck.truths import Laplace
    >>> Laplace().regularity
    Regularity(beta=1, r=None, tau=1)
    """

    beta: float | None = None
    r: float | None = None
    tau: float | None = None


class Named(Settings):
    """A true parameter of any kind."""

    name: ClassVar[str]

    @property
    def label(self) -> str:
        """The name, with every setting that is not at its default."""
        return self.label_without(())

    def label_without(self, keys: Iterable[str]) -> str:
        settings = parameters_text(self.model_dump(exclude_defaults=True, exclude=set(keys)))
        return f"{self.name}({settings})" if settings else self.name


class Truth(Named):
    """A true density. A subclass gives `name`, `breaks` and `shape`.

    Examples
    --------
    >>> from typing import ClassVar
    >>> import numpy as np
    >>> class Ramp(Truth):
    ...     name: ClassVar[str] = "ramp"
    ...     @property
    ...     def breaks(self): return (0.0, 1.0)
    ...     def shape(self, t): return 1 - t
    >>> Ramp().density([0.5]).round(6), len(Ramp().sample(10, np.random.default_rng(0)))
    (array([1.]), 10)
    """

    @property
    @abstractmethod
    def breaks(self) -> tuple[float, ...]:
        """The ends of the support and, between them, every point where the density jumps."""

    @abstractmethod
    def shape(self, t: Floats) -> Floats:
        """The density on its support, up to a constant factor."""

    @property
    def regularity(self) -> Regularity:
        return Regularity()

    @property
    def decreasing(self) -> bool:
        """Whether the density starts at 0 and never rises."""
        return self.breaks[0] == 0 and bool((np.diff(self.table.heights) <= 0).all())

    @property
    def resolution(self) -> float:
        """A grid step that resolves the density."""
        return float(np.ptp(self.quantile(np.array([0.25, 0.75])))) / 86

    @property
    def table(self) -> Table:
        """The density on 131,072 cells whose edges include the breaks."""
        return _tabulate(self)[0]

    @property
    def fine_table(self) -> Table:
        """The density on cells so narrow, wherever it changes, that 10^10 points cannot see them."""
        return _tabulate_finely(self)

    def density(self, t: ArrayLike) -> Floats:
        t = np.asarray(t, dtype=float)
        inside = np.clip(t, self.breaks[0], self.breaks[-1])
        return np.where(t == inside, self.shape(inside) / _tabulate(self)[1], 0.0)

    def quantile(self, shares: Floats) -> Floats:
        return self.table.quantile(shares)

    def sample(self, n: int, rng: Generator) -> Floats:
        """n independent draws."""
        shares = rng.random(n)
        order = np.argsort((shares * 2**16).astype(np.uint16), kind="stable")
        shares[order] = self.quantile(shares[order])  # nearly in order, look-ups are 3 times faster
        return shares


@lru_cache(maxsize=4)
def _tabulate(truth: Truth) -> tuple[Table, float]:
    edges = np.union1d(np.linspace(truth.breaks[0], truth.breaks[-1], CELLS + 1), truth.breaks)
    return _on_cells(truth, edges)


@lru_cache(maxsize=4)
def _tabulate_finely(truth: Truth) -> Table:
    """Halve each cell until its width times (the density's range in it)^2 / density is small."""
    low, high = truth.breaks[0], truth.breaks[-1]
    edges = np.union1d(np.linspace(low, high, FIRST_FINE_CELLS + 1), truth.breaks)
    starts, widths = edges[:-1], np.diff(edges)
    finished, finished_mass, cells = [edges[-1:]], 0.0, len(starts)
    while len(starts) and cells < MOST_FINE_CELLS:
        values = truth.shape((starts + np.outer([1e-4, 0.5, 1 - 1e-4], widths)).ravel()).reshape(
            3, -1
        )
        masses, highest, spread = values[1] * widths, values.max(axis=0), np.ptp(values, axis=0)
        chi_squares = widths * spread * (spread / np.where(highest > 0, highest, 1))
        coarse = chi_squares > CELL_CHI_SQUARE * (finished_mass + masses.sum())
        coarse &= widths > 1e-11 * np.abs(starts) + 1e-200  # floating point resolves no finer
        finished.append(starts[~coarse])
        finished_mass, cells = finished_mass + masses[~coarse].sum(), cells + coarse.sum()
        starts, halves = starts[coarse], widths[coarse] / 2
        starts, widths = np.append(starts, starts + halves), np.tile(halves, 2)
    table = _on_cells(truth, np.sort(np.concatenate([*finished, starts])))[0]
    # Equal cells are joined, as their rounding errors would add up to show in a Hellinger distance.
    firsts = np.flatnonzero(np.diff(table.heights, prepend=-1))
    return Table(np.append(table.edges[firsts], high), table.heights[firsts])


def _on_cells(truth: Truth, edges: Floats) -> tuple[Table, float]:
    """The table by the midpoint rule, and the integral of `shape`."""
    heights = truth.shape((edges[1:] + edges[:-1]) / 2)
    total = float(np.sum(heights * np.diff(edges)))
    return Table(edges, heights / total), total
