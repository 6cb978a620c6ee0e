"""The usable replicates beside the claimed rate: what each part of the rule looks at."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from scipy import ndimage, special

from ratecheck.core.arrays import Flags, Floats, Integers
from ratecheck.verdict.axis import Axis
from ratecheck.verdict.claim import Claim
from ratecheck.verdict.draws import Draws
from ratecheck.verdict.evidence import Evidence
from ratecheck.verdict.regression import Curve, plain_slope


def largest_count(sizes: int) -> int:
    """How many sizes count as the largest: half of them, but three of four and two of three."""
    return min(max(3, math.ceil(sizes / 2)), sizes - 1)


def curve_of(evidence: Evidence, claim: Claim, logs: Floats) -> Curve:
    """The mean of the rows' `logs` at each size that is judged, against the claimed rate."""
    pooled, largest = claim.options["log_of_mean"], _largest(evidence)
    rows = claim.judges(evidence.n) & (logs < np.inf if pooled else np.isfinite(logs))
    rows &= np.isin(evidence.n, evidence.n[np.isfinite(logs)]) if pooled else True
    n, logs, errors = evidence.n[rows], logs[rows], evidence.rows["standard_error"][rows]
    with np.errstate(all="ignore"):
        errors = errors if evidence.log_scale else errors / evidence.mean[rows]
    if pooled and rows.any():  # linearised about each mean, so that the variances carry over
        index = np.unique(n, return_inverse=True)[1]
        tops = ndimage.maximum(logs, index, np.arange(index.max() + 1))[index]
        scaled = np.exp(logs - tops)
        means = (np.bincount(index, scaled) / np.bincount(index))[index]
        logs = tops + np.log(means) + (scaled / means - 1)
    y = claim.scaled(logs, largest)
    curve = Curve.of(n, y, claim.axis, np.abs(claim.scaled(logs + errors, largest) - y))
    return curve.against(claim.log_bound(curve.sizes))


def _largest(evidence: Evidence) -> float:
    return np.max(evidence.logs, where=evidence.usable, initial=-np.inf)


@dataclass(frozen=True)
class Sample:
    """Columns with a row for each replicate."""

    row: Integers  # in the evidence
    n: Floats
    x: Floats
    bound: Floats  # log eps_n
    logs: Floats  # of the centre
    draws: Draws
    axis: Axis

    @classmethod
    def of(cls, evidence: Evidence, claim: Claim, rows: Flags) -> "Sample":
        """Those of these rows that are judged."""
        rows = rows & claim.judges(evidence.n)
        n, logs, draws = evidence.n[rows], evidence.logs[rows], evidence.draws[rows]
        if claim.side < 0 or claim.axis.decay:
            scaled = partial(claim.scaled, largest=_largest(evidence))
            logs, draws = scaled(logs), draws.mapped(scaled)
        return cls(
            np.flatnonzero(rows), n, claim.axis.x(n), claim.log_bound(n), logs, draws, claim.axis
        )

    def __getitem__(self, rows: Flags) -> "Sample":
        columns = (name for name in Sample.__annotations__ if name != "axis")
        return replace(self, **{name: getattr(self, name)[rows] for name in columns})

    @cached_property
    def positions(self) -> Floats:
        """The distinct values of x."""
        return np.unique(self.x)

    @cached_property
    def index(self) -> Integers:
        """Each row's place among them."""
        return np.searchsorted(self.positions, self.x)

    @cached_property
    def late(self) -> Flags:
        """The rows at the largest sizes."""
        return self.x >= self.positions[-largest_count(len(self.positions))]

    @property
    def per_size(self) -> float:
        return len(self.x) / len(self.positions)

    def medians(self, values: Floats) -> Floats:
        """At each of the `positions`."""
        return ndimage.median(values, self.index, np.arange(len(self.positions)))

    def lag(self) -> float:
        """How much slower than the bound the median data set is."""
        return plain_slope(self.positions, self.medians(self.logs - self.bound)).value

    def as_data_sets(self) -> "Sample":
        """Each replicate as the one number that is its centre."""
        return replace(self, draws=Draws.single(self.logs))


def rising(x: Floats, shares: Floats) -> float:
    """The p-value of the sum of x times the share, among all ways to deal the shares to the rows.

    That law is taken to be the gamma law with its first three moments, which are known exactly.
    So nothing is simulated, and the order of the rows cannot matter.
    """
    count = len(x)
    if count < 3 or not (np.ptp(x) and np.ptp(shares) > 1e-12):
        return 0.5
    x, u = x - x.mean(), shares - shares.mean()
    deviation = np.sqrt((x @ x) * (u @ u) / (count - 1))
    third = count * (x @ x**2) * (u @ u**2) / ((count - 1) * (count - 2))
    score, skewness = x @ u / deviation, third / deviation**3
    if skewness < 1e-3:  # for a negative one, the normal law errs on the safe side
        return float(special.ndtr(-score))
    shape = 4 / skewness**2
    return float(special.gammaincc(shape, max(shape + score * np.sqrt(shape), 0)))
