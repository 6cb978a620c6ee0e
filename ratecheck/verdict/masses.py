"""The theorems' own quantity: the expected posterior mass outside J eps_n."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from ratecheck.core.arrays import Floats
from ratecheck.verdict.claim import Claim
from ratecheck.verdict.evidence import Evidence
from ratecheck.verdict.finding import Finding, Verdict, round_count
from ratecheck.verdict.regression import Curve
from ratecheck.verdict.sample import Sample

LEFT_OUTSIDE = 0.05
BEYOND = (
    0.99,
    0.95,
    0.9,
    0.75,
    0.6,
    0.5,
    0.4,
    0.25,
    0.15,
    0.1,
    0.05,
    0.02,
    0.01,
)  # shares of the mass
GRID = (0.75, 1.0, 1.5, 3.0)  # times J* at the first size, so that the later sizes are a test of it
HEADLINE = 1.5  # beyond any growth that the tolerance allows over a usual range of n


@dataclass(frozen=True)
class Tails:
    """Where a replicate is one number, its mass is 0 or 1, and `mass` is a share of data sets."""

    sizes: Floats  # in order towards the limit
    multipliers: Floats  # the values of J
    mass: Floats  # (J, size): the mean over replicates
    error: Floats  # its standard error
    resolution: Floats  # 1 / draws at each size: a mass of zero is only known to be below this
    j_star: Floats  # the smallest J that leaves 5% outside, at each size
    radii: Floats  # (share, size): the same for each share of `BEYOND`
    headline: float  # the J that is claimed, or else one of the grid
    of: str  # "posterior mass", or "share of data sets"
    where: str  # "outside" J eps_n or, for a lower bound, "inside" eps_n / J


def tail_masses(evidence: Evidence, claim: Claim) -> Tails:
    """Masses for a grid of J, and for those that the claim names."""
    sample, named = Sample.of(evidence, claim, ~evidence.failed), claim.multipliers
    sample = _beside_whole_rate(sample, claim)
    index, counts, draws = sample.index, np.bincount(sample.index), sample.draws
    # Where a size has one number, that is every quantile.
    log_radii = np.tile(np.bincount(index, sample.logs - sample.bound), (len(BEYOND), 1))
    for k in np.flatnonzero((counts > 1) | draws.several):
        rows = index == k
        log_radii[:, k] = draws[rows].pooled_quantiles(
            sample.bound[rows], 1 - np.array(BEYOND) - 1e-8
        )
    radii = np.exp(np.minimum(log_radii, math.log(1e300)))
    j_star = radii[BEYOND.index(LEFT_OUTSIDE)]
    start = next(iter(j_star[j_star > 0]), 1.0)
    multipliers = np.unique([*(_rounded(start * factor) for factor in GRID), *named])
    curves = [
        Curve.of(sample.n, draws.mass_above(sample.bound + math.log(j)), claim.axis)
        for j in multipliers
    ]
    return Tails(
        curves[0].sizes,
        multipliers,
        np.array([curve.means for curve in curves]).clip(0, 1).round(15),
        np.sqrt([curve.variances for curve in curves]),
        1 / np.bincount(index, draws.lengths),
        j_star,
        radii,
        named[0] if claim.options["max_mass"] else _rounded(start * HEADLINE),
        "posterior mass" if draws.several else "share of data sets",
        "outside" if claim.side > 0 else "inside",
    )


def _beside_whole_rate(sample: Sample, claim: Claim) -> Sample:
    """J multiplies the rate as it is written, with all its terms."""
    assert claim.rate
    return replace(sample, bound=claim.side * claim.rate.log(sample.n))


def _rounded(value: float) -> float:
    return float(f"{value:.2g}")


def share_limit(shares: Floats, level: float, extreme: float) -> float:
    """A confidence limit for the mean of values in [0, 1]: the upper one if `extreme` is 1, or 0.

    It is Gaffke's limit: a quantile of the mean under random weights, with one more value at the
    extreme for what may not have been seen. That law is taken to be a beta law, which is exact
    for values that are all 0 or 1, and then gives Clopper and Pearson's limit.
    """
    values = np.append(shares, extreme)
    mean, variance = values.mean(), values.var() / (len(values) + 1)
    if not variance:
        return extreme
    total = mean * (1 - mean) / variance - 1
    return float(
        special.betaincinv(mean * total, (1 - mean) * total, level if extreme else 1 - level)
    )


def judge_constant(evidence: Evidence, claim: Claim, size: float, risk: float) -> Finding | None:
    """Is the mean mass outside J eps_n at most `max_mass` at this size? None if that is not claimed.

    A failed or unconverged fit could lie inside or outside.
    """
    if not (allowed := claim.options["max_mass"]):
        return None
    unknown = (evidence.n == size) & (evidence.failed | evidence.unconverged)
    known, (J,) = Sample.of(evidence, claim, (evidence.n == size) & ~unknown), claim.multipliers
    shares = known.draws.mass_above(_beside_whole_rate(known, claim).bound + math.log(J))
    low, high = (
        share_limit(np.append(shares, [end] * unknown.sum()), 1 - risk, end) for end in (0, 1)
    )
    mass, needed = float(shares.mean()), 0
    verdict: Verdict = (
        "holds" if high <= allowed else "violated" if low > allowed else "inconclusive"
    )
    if verdict == "inconclusive":
        reach = (high - mass if mass < allowed else mass - low) / max(abs(allowed - mass), 1e-9)
        factor = 1.1 * reach if mass < allowed / 10 else 2 * reach**2
        needed = round_count(len(shares) * np.clip(factor, 2, 1000))
    numbers = {"size": size, "J": J, "max_mass": allowed, "mass": mass, "low": low, "high": high}
    return Finding(verdict, "constant", "constant", numbers, needed)
