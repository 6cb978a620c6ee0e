"""The guard on strays: data sets, or a little posterior mass, far beyond all the rest.

Ranks cannot see a few of them, however far out they lie. They are harmless if their own distance
keeps up with the rate, as in a heavy but tight law, or if their share vanishes.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ratecheck.core.arrays import Flags, Floats, Integers
from ratecheck.verdict import levels
from ratecheck.verdict.finding import Finding, round_count
from ratecheck.verdict.levels import DOUBT, VANISHING
from ratecheck.verdict.regression import Estimate, least_squares, plain_slope
from ratecheck.verdict.sample import Sample, rising


@dataclass(frozen=True)
class Strays:
    """The draws beyond a fence that follows the bulk of the sample."""

    sample: Sample
    quartile: Floats  # for each row, the log distance that a quarter of draws of its size exceed
    spread: float  # from the median of the logs to that quartile
    fall: float  # of the log rate over all sizes, which is the unit of the fence

    @classmethod
    def of(cls, sample: Sample, unit: float) -> "Strays":
        late, positions = sample.late, sample.positions
        degree = range(1, 2 + (len(positions) > levels.FEWEST_SIZES))
        bulk = least_squares(
            sample.medians(sample.logs), [positions**k for k in degree]
        ).fittedvalues[sample.index]
        fall = unit / levels.TOLERANCE_SHARE * np.ptp(positions)
        quantiles = [
            sample.draws.pooled_quantiles(bulk, [0.5, 0.75]),
            sample.draws[late].pooled_quantiles(bulk[late], [0.5, 0.75]),
        ]
        if len(bulk) < levels.FEWEST_ROWS or not np.isfinite(quantiles).all():
            return cls(sample, np.full(len(bulk), np.inf), 0.0, fall)
        return cls(sample, bulk + quantiles[0][1], float(np.diff(quantiles).max()), fall)

    @property
    def fence(self) -> Floats:
        least, most = (spreads * self.spread for spreads in levels.FENCE_SPREADS)
        return self.quartile + max(
            least, np.clip(most, *np.multiply(levels.FENCE_RANGE, self.fall))
        )

    @cached_property
    def counts(self) -> Integers:
        return self.sample.draws.count_above(self.fence)

    @property
    def shares(self) -> Floats:
        return self.counts / self.sample.draws.lengths

    @cached_property
    def logs(self) -> Floats:
        """The log of each row's middle stray draw or, if it has none, of its largest draw."""
        return self.sample.draws.from_top(np.maximum(self.counts - 1, 0)[:, None] // 2)[:, 0]

    def falls(self, risk: float) -> bool:
        return bool(self._falling_over(risk))

    def vanishes(self, risk: float) -> bool:
        """Whether their share surely falls, like a power of n and without levelling off."""
        steep = any(self._decline(rows).value < VANISHING for rows in self._falling_over(risk))
        return steep and not self._decline(self.sample.late).low(DOUBT / 2) > VANISHING

    def _falling_over(self, risk: float) -> list[Flags]:
        """Of all sizes and the largest ones, those over which their share surely falls."""
        sample, shares = self.sample, self.shares
        if not shares.any():
            return []
        first = sample.x[shares > 0].min()  # a share rises while its part is crossing the fence
        beyond = (sample.x > first) | (first == sample.positions[0])
        return [
            rows
            for rows, level in ((beyond, risk), (sample.late, risk / 2))
            if rising(-sample.x[rows], shares[rows]) < level
        ]

    def judge(self, tolerance: float, room: float, risk: float) -> Finding | None:
        """None if they give no cause for doubt."""
        sample, found, late = self.sample, self.counts > 0, self.sample.late
        if self.counts[late].sum() < (levels.FEWEST_STRAY_DRAWS if sample.draws.several else 1):
            return None
        growth = plain_slope(sample.x[found], (self.logs - sample.bound)[found])
        lone = not sample.draws.several and self._isolated()
        may_grow = lone and not growth.high(DOUBT) <= room
        grows = growth.low(DOUBT) > tolerance or may_grow
        if not grows or self.vanishes(risk * levels.FALLING_RISK):
            return None
        numbers = {
            "start": sample.n[late][sample.x[late].argmin()],
            "share": self.shares[late].mean(),
            "data_sets": 0 if sample.draws.several else late.sum(),
        }
        sure, decline = risk * levels.EXTRA_LOOK, self._decline(late)
        well_out = (
            np.median((self.logs - self.fence)[found & late]) > levels.FENCE_RANGE[1] * self.fall
        )
        if well_out and growth.low(sure) > room and decline.low(sure) > levels.LASTING:
            return Finding("violated", "strays", "strays behind", numbers)
        if decline.low(risk) > VANISHING:
            return Finding("inconclusive", "strays", "strays last", numbers)
        needed = round_count(4 * sample.per_size)
        return Finding("inconclusive", "strays", "strays may last", numbers, needed)

    def mass_limit(self, rows: Flags) -> float:
        """The most mass that these rows' posteriors could keep far out, and still pass."""
        shares, draws = self.shares[rows], self.sample.draws.lengths[rows].sum()
        chance = levels.FEWEST_STRAY_DRAWS + 2 * math.sqrt(levels.FEWEST_STRAY_DRAWS)
        error = shares.std() / math.sqrt(len(shares))
        return min(float(shares.mean() + 2 * error + chance / draws), 1)

    def _isolated(self) -> bool:
        """Whether a data set lies further out than a tail like a power would put it, past a gap."""
        sample, late = self.sample, self.sample.late
        halvings = math.log2(4 * late.sum())
        lone = self.logs > np.maximum(self.quartile + halvings * self.spread, self.fence)
        outside = self.logs - sample.bound > np.quantile(self.logs - sample.bound, 0.75)
        halfway = np.maximum(
            (self.quartile + self.fence) / 2, self.quartile + levels.GAP_START * self.fall
        )
        between = (halfway < self.logs) & (self.logs <= self.fence)
        return bool((lone & outside & late).any() and between[late].mean() < levels.EMPTY_GAP)

    def _decline(self, rows: Flags) -> Estimate:
        """The change in their log share over all sizes, if it went on as in these rows."""
        shares, logs = self.shares[rows], self.sample.x[rows] / np.ptp(self.sample.x)
        return (
            plain_slope(logs, shares / shares.mean()) if shares.any() else Estimate(-np.inf, 0, 1)
        )
