"""Guards on the evidence: failed, unconverged, zero and identical replicates."""

from collections.abc import Callable

import numpy as np

from ratecheck.core.arrays import Floats
from ratecheck.verdict.axis import Axis
from ratecheck.verdict.claim import Claim
from ratecheck.verdict.evidence import Evidence
from ratecheck.verdict.finding import Finding
from ratecheck.verdict.levels import FEWEST_SIZES, MOST_TROUBLE
from ratecheck.verdict.regression import Curve


def too_much_trouble(evidence: Evidence, claim: Claim) -> Finding | None:
    """Its numbers have the worst size, and any `min_size` or `max_size` that leaves the bad ones out."""
    judged = claim.judges(evidence.sizes)
    # A zero has no logarithm of its own, but it does enter a mean.
    in_a_mean = evidence.zero & np.isin(evidence.n, evidence.n[evidence.usable])
    troubled = evidence.troubled & ~(in_a_mean & claim.options["log_of_mean"])
    shares = evidence.count(troubled) / evidence.count() * judged
    if shares.max() <= MOST_TROUBLE:
        return None
    numbers = {"size": evidence.sizes[shares == shares.max()][-1]}
    sound, bad = (
        evidence.sizes[judged & (shares <= MOST_TROUBLE)],
        evidence.sizes[shares > MOST_TROUBLE],
    )
    if len(sound) >= FEWEST_SIZES and bad.min() > sound.max():
        numbers["max_size"] = sound.max()
    elif len(sound) >= FEWEST_SIZES and bad.max() < sound.min():
        numbers["min_size"] = sound.min()
    return Finding("inconclusive", "fits", "too much trouble", numbers)


def identical_replicates(curve: Curve) -> Finding | None:
    """Where some size has a spread, the trial does use its random numbers."""
    if (curve.variances > 0).any() or not (curve.variances == 0).any():
        return None
    return Finding(
        "inconclusive", "fits", "identical", {"size": curve.sizes[curve.variances == 0][0]}
    )


def doubted(
    finding: Finding, judge: Callable[[Floats], Finding], evidence: Evidence, run: Curve, side: int
) -> Finding:
    """The finding on the centre, if its final run survives moving each troubled fit against it."""
    if finding.verdict == "inconclusive" or not evidence.troubled.any():
        return finding
    early, late = _extremes(evidence)[:: side if finding.verdict == "holds" else -side]
    x = Axis(to_zero=run.axis.to_zero).x
    against = np.where(x(evidence.n) > x(run.sizes).mean(), late, early)
    against = np.where(x(evidence.n) < x(run.sizes[0]), evidence.logs, against)
    return finding if judge(against).verdict == finding.verdict else could_change(finding)


def could_change(finding: Finding) -> Finding:
    return Finding("inconclusive", "fits", "could change", {"holds": finding.verdict == "holds"})


def _extremes(evidence: Evidence) -> tuple[Floats, Floats]:
    """How low and how high each log centre might have been, had every fit been usable.

    A failed fit could lie anywhere in the range of the whole study, and a zero at its bottom.
    An unconverged one could lie wherever any of its chains, or any replicate of its size, did.
    """
    logs, usable = evidence.logs, evidence.usable
    low, high = logs.copy(), logs.copy()
    low[~usable], high[evidence.zero] = logs[usable].min(), logs[usable].min()
    high[evidence.failed] = logs[usable].max()
    for k in np.flatnonzero(evidence.unconverged):
        row = evidence.rows[k]
        with np.errstate(divide="ignore"):
            chains = np.array([row["lowest"], row["highest"], row["mean"]])
            chains = chains if evidence.log_scale else np.log(chains)
        chains = logs[k] + chains[:2] - chains[2]
        seen = np.append(logs[evidence.n == row["n"]], chains)
        low[k], high[k] = seen[np.isfinite(seen)].min(), np.nanmax(seen)
    return low, high
