"""The test on the tail: does the slowest part of the posterior keep up with the rate?

At the edge of the claim, d / (eps_n n^tolerance) has one law at every size. The draws in the top
few percent of all sizes pooled are then spread evenly over the sizes. If they gather at large n,
no one J keeps that mass inside J eps_n.
"""

import math

from scipy import special

from ratecheck.verdict.finding import Finding, round_count
from ratecheck.verdict.levels import DOUBT, EXTRA_LOOK, TAILS
from ratecheck.verdict.sample import Sample, rising


def judge_tail(
    sample: Sample, tolerance: float, room: float, risk: float, falling: bool
) -> Finding | None:
    """None if the tail gives no cause for doubt.

    `room` is the tolerance for a violation. `falling` says that the far mass is seen to fall.
    """
    doubt, share = _least_p(sample, tolerance)
    if doubt >= DOUBT:
        return None
    p, worst = _least_p(sample, room) if room < math.inf else (1, 0)
    if p < risk * EXTRA_LOOK and not falling:
        return Finding("violated", "tail", "tail behind", {"share": worst, "p": p})
    numbers = {"share": share, "p": doubt}
    if p < risk * EXTRA_LOOK:
        return Finding("inconclusive", "tail", "tail behind but thinning", numbers)
    seen, wanted = -special.ndtri([max(p, 1e-300) / len(TAILS), risk * EXTRA_LOOK / len(TAILS)])
    needed = round_count(sample.per_size * max(((wanted + 0.84) / max(seen, 1.5)) ** 2, 2))
    return Finding("inconclusive", "tail", "tail in doubt", numbers, needed)


def _trends(sample: Sample, tolerance: float) -> dict[float, float]:
    """The p-value of a rise, for each of `TAILS`."""
    offsets = sample.bound + tolerance * (sample.x - sample.positions.mean())
    limits = sample.draws.pooled_quantiles(offsets, [1 - share for share in TAILS])
    return {
        share: rising(sample.x, sample.draws.mass_above(offsets + limit))
        for share, limit in zip(TAILS, limits, strict=True)
    }


def _least_p(sample: Sample, tolerance: float) -> tuple[float, float]:
    """Bonferroni's p-value, and the tail that gives it.

    A tail that surely keeps up over the largest sizes has only been finding its shape.
    """
    trends = _trends(sample, tolerance)
    if min(trends.values()) < DOUBT:
        late = _trends(sample[sample.late], tolerance)
        trends = {share: 1 if late[share] > 1 - DOUBT / 2 else p for share, p in trends.items()}
    p, share = min((p, share) for share, p in trends.items())
    return min(p * len(TAILS), 1), share
