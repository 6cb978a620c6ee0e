"""Every replicate's draws of the distance, held so that any mass or quantile is quick to find."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special

from ratecheck.core.arrays import Flags, Floats, Integers
from ratecheck.verdict.levels import CAP

POOLED = 200_000  # values that are enough to place a threshold
TIE = 1e-5  # logs that differ by less are equal, so that ties do not turn on rounding
ZERO = 100  # how far the log of zero is taken to lie below the other logs
BLOCK = 1000  # rows that are worked on at a time, to bound the memory


@dataclass(frozen=True)
class Draws:
    """A sorted row of logs for each replicate. A short row is filled from the left with -inf.

    Each row is kept as its `tops` and the `gaps` below that, which need only single precision.
    """

    tops: Floats
    gaps: NDArray[np.floating]
    lengths: Integers

    @classmethod
    def of(cls, logs: Sequence[Floats]) -> "Draws":
        lengths = np.array([len(each) for each in logs])
        rows = np.full((len(logs), max(lengths.max(), 1)), -np.inf)
        for row, each in zip(rows, logs, strict=True):
            row[len(row) - len(each) :] = each
        rows.sort(axis=1)
        tops = np.nan_to_num(rows[:, -1], neginf=0)
        return cls(tops, rows - tops[:, None], np.maximum(lengths, 1))

    @classmethod
    def single(cls, logs: Floats) -> "Draws":
        gaps = np.where(np.isfinite(logs), 0, -np.inf)[:, None]
        return cls(np.nan_to_num(logs, neginf=0), gaps, np.ones(len(logs), dtype=int))

    @classmethod
    def joined(cls, parts: Iterable["Draws"]) -> "Draws":
        """The rows grow in place, so that they are never held twice."""
        gaps, columns = np.empty((0, 1), np.float32), []
        for part in parts:
            (start, width), (count, own) = gaps.shape, part.gaps.shape
            if own > width:
                gaps = np.pad(gaps, ((0, 0), (own - width, 0)), constant_values=-np.inf)
            gaps.resize((start + count, gaps.shape[1]), refcheck=False)
            gaps[start:, :-own], gaps[start:, -own:] = -np.inf, part.gaps
            columns.append((part.tops, part.lengths))
        tops, lengths = map(np.hstack, zip(*columns, strict=True))
        return cls(tops, gaps, lengths)

    def __getitem__(self, which: Flags | Integers | slice) -> "Draws":
        """Consecutive rows, such as those of the largest sizes, are not copied."""
        if not isinstance(which, slice):
            places = np.arange(len(self.tops))[which]
            consecutive = len(places) and (np.diff(places) == 1).all()
            which = slice(places[0], places[-1] + 1) if consecutive else places
        return Draws(self.tops[which], self.gaps[which], self.lengths[which])

    @property
    def several(self) -> bool:
        """Whether these are posteriors, and not one number for each replicate."""
        return self.gaps.shape[1] > 1

    def mapped(self, function: Callable[[Floats], Floats]) -> "Draws":
        """The draws under a monotone function of their logs. A zero is put far below all others."""
        parts, width = [], self.gaps.shape[1]
        for block in map(self.__getitem__, blocks(len(self.tops))):
            lowest = np.min(block.gaps, where=np.isfinite(block.gaps), initial=0) - ZERO
            logs = function(block.tops[:, None] + np.maximum(block.gaps, lowest))
            parts.append(
                Draws.of([row[width - k :] for row, k in zip(logs, block.lengths, strict=True)])
            )
        return Draws.joined(parts)

    def without_top(self, counts: Integers) -> "Draws":
        """Each row with this many of its largest draws put at zero."""
        places = np.arange(self.gaps.shape[1]) - counts[:, None]
        shifted = np.take_along_axis(self.gaps, np.maximum(places, 0), axis=1)
        return Draws(self.tops, np.where(places < 0, -np.inf, shifted), self.lengths)

    def from_top(self, places: Integers) -> Floats:
        """Each row's logs with this many above them. `places` is shaped (rows, any)."""
        gaps = np.take_along_axis(self.gaps, self.gaps.shape[1] - 1 - places, axis=1)
        return self.tops[:, None] + gaps

    def log_quantile(self, share: float) -> Floats:
        """Of each row. The distances are interpolated as `numpy.quantile` does."""
        place = (1 - share) * (self.lengths - 1)
        high, low = self.from_top(np.column_stack([np.floor(place), np.ceil(place)]).astype(int)).T
        with np.errstate(divide="ignore"):
            return np.logaddexp(high + np.log1p(-(place % 1)), low + np.log(place % 1))

    def log_capped_rms(self) -> Floats:
        """Of each row's root mean square, with its draws capped at twice its upper quartile.

        A little far mass hardly moves it. Unlike a quantile, it agrees with the mean for a narrow
        posterior whose width changes with n, and for a wide one it is less noisy than either.
        """
        quartile = self.log_quantile(0.75)
        above = self.gaps + (self.tops - np.nan_to_num(quartile, neginf=0))[:, None]
        squares = np.exp(2 * np.minimum(above, np.log(CAP))).sum(axis=1)
        with np.errstate(divide="ignore"):
            return quartile + np.log(squares / self.lengths) / 2

    def log_mean(self) -> Floats:
        return self.tops + special.logsumexp(self.gaps, axis=1) - np.log(self.lengths)

    def count_above(self, log_radii: Floats) -> Integers:
        return np.count_nonzero(self.gaps > (log_radii - self.tops + TIE)[:, None], axis=1)

    def mass_above(self, log_radii: Floats) -> Floats:
        return self.count_above(log_radii) / self.lengths

    def pooled_quantiles(self, offsets: Floats, shares: ArrayLike) -> Floats:
        """Quantiles of log draw less its row's offset, over all rows, which weigh equally."""
        count = max(POOLED // len(offsets), 100)
        count = count if np.ptp(self.lengths) else min(count, self.lengths[0])
        steps, logs = (np.arange(count) + 0.5) / count, np.empty((len(offsets), count), np.float32)
        middle = np.median(self.tops - offsets)
        for part in blocks(len(offsets)):
            places = (steps * self.lengths[part, None]).astype(int)
            logs[part] = self[part].from_top(places) - offsets[part, None] - middle
        found = np.quantile(logs, np.asarray(shares), method="inverted_cdf", overwrite_input=True)
        return middle + found


def blocks(count: int) -> Iterator[slice]:
    return (slice(start, start + BLOCK) for start in range(0, count, BLOCK))
