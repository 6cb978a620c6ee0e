"""Every replicate's draws of the distance, held so that any mass or quantile is quick to find."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ratecheck.core.arrays import Floats, Integers

POOLED = 200_000  # values that are enough to place a threshold


@dataclass(frozen=True)
class Draws:
    """A sorted row for each replicate. A short row is filled from the left with zeros."""

    rows: Floats
    lengths: Integers

    @classmethod
    def of(cls, each: Sequence[Floats]) -> "Draws":
        lengths = np.array([len(draws) for draws in each])
        rows = np.zeros((len(each), max(lengths.max(), 1)))
        for row, draws in zip(rows, each, strict=True):
            row[len(row) - len(draws) :] = draws
        rows.sort(axis=1)
        return cls(rows, np.maximum(lengths, 1))

    @classmethod
    def single(cls, values: Floats) -> "Draws":
        return cls(values[:, None], np.ones(len(values), dtype=int))

    def __getitem__(self, which: NDArray[np.bool_]) -> "Draws":
        """Consecutive rows, such as those of the largest sizes, are not copied."""
        places = np.flatnonzero(which)
        consecutive = len(places) and places[-1] - places[0] == len(places) - 1
        rows = slice(places[0], places[-1] + 1) if consecutive else places
        return Draws(self.rows[rows], self.lengths[rows])

    def without_top(self, counts: Integers) -> "Draws":
        """Each row with this many of its largest draws put at zero."""
        places = np.arange(self.rows.shape[1]) - counts[:, None]
        shifted = np.take_along_axis(self.rows, np.maximum(places, 0), axis=1)
        return Draws(np.where(places < 0, 0, shifted), self.lengths)

    @property
    def several(self) -> bool:
        """Whether these are posteriors, and not one number for each replicate."""
        return self.rows.shape[1] > 1

    @property
    def what(self) -> str:
        """What a mass of them is called."""
        return "posterior mass" if self.several else "share of data sets"

    def from_top(self, places: Integers) -> Floats:
        """Each row's draws with this many above them. `places` is shaped (rows, any)."""
        return np.take_along_axis(self.rows, self.rows.shape[1] - 1 - places, axis=1)

    def quantile(self, share: float) -> Floats:
        """Each row's quantile, interpolated as `numpy.quantile` does."""
        place = (1 - share) * (self.lengths - 1)
        high, low = self.from_top(np.column_stack([np.floor(place), np.ceil(place)]).astype(int)).T
        return high - (high - low) * (place % 1)

    def capped_rms(self) -> Floats:
        """Each row's root mean square, with its draws capped at twice its upper quartile.

        A little far mass hardly moves it. Unlike a quantile, it agrees with the mean for a narrow
        posterior whose width changes with n, and for a wide one it is less noisy than either.
        """
        quartile, squares = self.quantile(0.75), np.zeros(len(self.lengths))
        with np.errstate(over="ignore"):
            for part, block in self._blocks():
                unit = np.where(quartile[part] > 0, quartile[part], 1)[:, None]
                squares[part] = np.sum(np.minimum(block.rows / unit, 2) ** 2, axis=1)
            return np.minimum(quartile * np.sqrt(squares / self.lengths), np.finfo(float).max)

    def count_above(self, log_radii: Floats) -> Integers:
        with np.errstate(over="ignore"):  # the allowance keeps ties from turning on rounding
            return np.count_nonzero(self.rows > np.exp(log_radii + 1e-12)[:, None], axis=1)

    def mass_above(self, log_radii: Floats) -> Floats:
        return self.count_above(log_radii) / self.lengths

    def pooled_quantiles(self, offsets: Floats, shares: ArrayLike) -> Floats:
        """Quantiles of log draw less its row's offset, over all rows, which weigh equally."""
        count = min(self.rows.shape[1], max(POOLED // len(offsets), 100))
        steps, logs = (np.arange(count) + 0.5) / count, np.empty((len(offsets), count))
        with np.errstate(divide="ignore"):
            for part, block in self._blocks():
                places = (steps * block.lengths[:, None]).astype(int)
                logs[part] = np.log(block.from_top(places)) - offsets[part, None]
        return np.quantile(logs, np.asarray(shares), method="inverted_cdf", overwrite_input=True)

    def _blocks(self) -> Iterator[tuple[slice, "Draws"]]:
        """A thousand rows at a time, to bound the memory."""
        for start in range(0, len(self.lengths), 1000):
            part = slice(start, start + 1000)
            yield part, Draws(self.rows[part], self.lengths[part])
