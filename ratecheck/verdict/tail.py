"""The test on the tail: does the slowest part of the posterior keep up with the rate?

At the edge of the claim, d / (eps_n n^tolerance) has one law at every size. The draws in the top
few percent of all sizes pooled are then spread evenly over the sizes. If they gather at large n,
no one J keeps that mass inside J eps_n.
"""

import math

import numpy as np
from scipy import special

from ratecheck.core.arrays import Floats
from ratecheck.verdict.finding import Finding, round_count
from ratecheck.verdict.levels import DOUBT, EXTRA_LOOK, OWN_RISE, TAILS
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


def _trends(sample: Sample, offsets: Floats) -> Floats:
    """For each of `TAILS`, the p-value of a rise in log distance less these offsets."""
    limits = sample.draws.pooled_quantiles(offsets, 1 - np.array(TAILS))
    return np.array(
        [rising(sample.x, sample.draws.mass_above(offsets + limit)) for limit in limits]
    )


def _least_p(sample: Sample, tolerance: float) -> tuple[float, float]:
    """Bonferroni's p-value, and the tail that gives it.

    A tail that surely keeps up over the largest sizes has only been finding its shape. One that
    rises no faster than each size's median only shows the centre's own bends and teeth.
    """
    offsets = sample.bound + tolerance * (sample.x - sample.positions.mean())
    trends = _trends(sample, offsets)
    if trends.min() < DOUBT:
        trends[_trends(sample[sample.late], offsets[sample.late]) > 1 - DOUBT / 2] = 1
        trends[_trends(sample, sample.medians(sample.logs)[sample.index]) > OWN_RISE] = 1
    return min(trends.min() * len(TAILS), 1), TAILS[trends.argmin()]
