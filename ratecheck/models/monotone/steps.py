"""Many step functions at once, and their distances to a tabulated truth.

The integrals are exact for the table: they are differences of its cumulative sums, taken at the
steps' own ends and where each step crosses the truth.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from ratecheck.core.arrays import Floats, Integers
from ratecheck.truths import Table

PART_STEPS = 2**16
N = TypeVar("N", bound=np.number)


@dataclass(frozen=True)
class Steps:
    """Decreasing step functions on [0, inf), end to end. Function i has sizes[i] steps.

    A step has its height from the end of the one before, or from 0, up to and including its own.
    """

    ends: Floats
    heights: Floats
    sizes: Integers

    @cached_property
    def firsts(self) -> Integers:
        return np.cumsum(self.sizes) - self.sizes

    def _before(self, values: NDArray[N]) -> NDArray[N]:
        """For each step, the value of the one before it in its function, or 0."""
        shifted = np.roll(values, 1)
        shifted[self.firsts] = 0
        return shifted

    @cached_property
    def starts(self) -> Floats:
        return self._before(self.ends)

    @cached_property
    def weights(self) -> Floats:
        """Each step's end is an atom of the mixing measure, with its jump times the end as weight."""
        following = np.roll(self.heights, -1)
        following[self.firsts + self.sizes - 1] = 0
        return (self.heights - following) * self.ends

    def _closed(self) -> "Steps":
        """With a last step at zero, which has no end."""
        after = np.cumsum(self.sizes)
        ends, heights = np.insert(self.ends, after, np.inf), np.insert(self.heights, after, 0)
        return Steps(ends, heights, self.sizes + 1)

    def mixing_quantiles(self, top: float) -> "Steps":
        """`top` less each mixing measure's quantile function, which is a decreasing step function."""
        sums = np.cumsum(self.weights)
        before = np.repeat((sums - self.weights)[self.firsts], self.sizes)
        return Steps(sums - before, top - self.ends, self.sizes)

    def in_parts(self, compute: Callable[["Steps", slice], Floats]) -> Floats:
        """Join `compute(part, its functions)` over parts that keep its working arrays small."""
        count = max(1, PART_STEPS * len(self.sizes) // len(self.ends))
        results = []
        for first in range(0, len(self.sizes), count):
            rows = slice(first, first + count)
            steps = slice(self.firsts[first], self.firsts[first] + self.sizes[rows].sum())
            part = Steps(self.ends[steps], self.heights[steps], self.sizes[rows])
            results.append(compute(part, rows))
        return np.concatenate(results)

    def scaled(self, factors: Floats) -> "Steps":
        return Steps(self.ends, self.heights * np.repeat(factors, self.sizes), self.sizes)

    def at(self, grid: Floats) -> Floats:
        """Each function on a grid, shaped (functions, len(grid))."""
        closed, order = self._closed(), np.argsort(grid)
        reached = np.searchsorted(grid[order], closed.ends, "right")
        runs = np.repeat(closed.heights, reached - closed._before(reached))
        values = runs.reshape(len(self.sizes), len(grid)).take(np.argsort(order), axis=1)
        values[:, grid < 0] = 0
        return values

    def l1(self, truth: Table) -> Floats:
        """The two masses, less twice the integral of the lower function."""
        overlap = np.zeros(len(self.ends))
        for edges, heights in truth.monotone_runs:
            starts = self.starts.clip(edges[0], edges[-1])
            ends = self.ends.clip(edges[0], edges[-1])
            falling = heights[0] >= heights[-1]
            sign = -1 if falling else 1
            crossing = edges[np.searchsorted(sign * heights, sign * self.heights)]
            crossing = crossing.clip(starts, ends)
            low, high = (crossing, ends) if falling else (starts, crossing)  # the truth is lower
            overlap += truth.integral(1, high) - truth.integral(1, low)
            overlap += self.heights * (ends - starts - (high - low))
        own = self.heights * (self.ends - self.starts)
        return np.abs(self._sum(own - 2 * overlap) + truth.integral(1, np.inf))

    def l2(self, truth: Table, power: float = 1) -> Floats:
        """The L2 distance between the functions' powers. Power 1/2 gives Hellinger."""
        heights, below = self.heights**power, truth.integral(power, self.ends)
        within = below - self._before(below)
        squares = self._sum(heights * (heights * (self.ends - self.starts) - 2 * within))
        return np.sqrt(np.maximum(squares + truth.integral(2 * power, np.inf), 0))

    def sup(self, truth: Table, low: float, high: float) -> Floats:
        """The largest difference between `low` and `high`, which is at an end of some overlap."""
        closed = self._closed()
        padded = Table(np.r_[-np.inf, truth.edges, np.inf], np.r_[0, truth.heights, 0])
        largest = np.zeros(len(closed.ends))
        for edges, heights in padded.monotone_runs:
            left = np.maximum(closed.starts, max(low, edges[0]))
            right = np.minimum(closed.ends, min(high, edges[-1]))
            for cell in (np.searchsorted(edges, left, "right"), np.searchsorted(edges, right)):
                gap = np.abs(closed.heights - heights.take(cell - 1, mode="clip"))
                largest = np.maximum(largest, np.where(left < right, gap, 0))
        return np.maximum.reduceat(largest, closed.firsts)

    def _sum(self, terms: Floats) -> Floats:
        return np.add.reduceat(terms, self.firsts)
