"""The decision rule. docs/verdicts.md states it for users.

It works on the *excess*, log distance minus log eps_n, whose slope is the measured slope minus the
predicted one. The bound holds if that slope is at most the tolerance.
"""

import math
from dataclasses import dataclass
from typing import Literal

from ratecheck.verdict.regression import Curve, Estimate

Verdict = Literal["holds", "violated", "inconclusive", "no claim"]
Sharpness = Literal["sharp", "faster", "unknown"]

TOLERANCE = 0.03
LOG_LOG_TOLERANCE = 0.1  # log log n spans about 1 where log n spans 9
EXTRA_LOOK = 0.2  # the share of the risk that a look at the largest sizes alone may add
LOOSE_RISK = 0.2
ROUNDING = 1e-9


@dataclass(frozen=True)
class Decision:
    """A verdict, the reason in a sentence and, if inconclusive, what would settle it."""

    verdict: Verdict
    reason: str
    remedy: str = ""
    more_replicates_help: bool = False


def largest_count(sizes: int) -> int:
    """How many sizes count as the largest: half of them, and three where that leaves one out."""
    return min(max(3, math.ceil(sizes / 2)), sizes - 1)


def end_windows(sizes: int) -> list[int]:
    """The numbers of last sizes over which the curve is checked for flattening."""
    most = largest_count(sizes)
    return sorted({most, *(2**k for k in range(1, most.bit_length()))}, reverse=True)


def decide(excess: Curve, tolerance: float, risk: float) -> Decision:
    """`risk` is the one-sided error rate: 0.025 for a 95% interval."""
    top = excess[-largest_count(len(excess)) :]
    overall, largest = excess.slope(), top.slope()
    on_top = f"from n = {top.sizes[0]:,.15g} on"
    slower = "the distance shrinks more slowly than the claimed rate"

    if overall.low(risk) > tolerance:
        if largest.high(risk) > tolerance:
            return Decision("violated", f"{slower.capitalize()}.")
        return Decision(
            "inconclusive",
            f"Over all sizes {slower}, but {on_top} it keeps up.",
            "Add larger sizes. For a claim about large n only, state `min_size` in advance.",
        )
    if largest.low(risk * EXTRA_LOOK) > tolerance:
        return Decision("violated", f"{on_top.capitalize()}, {slower}.")
    if overall.high(risk) > tolerance:
        reason = "The interval for the slope allows both the claimed rate and a slower one."
        return _undecided(reason, excess, overall, tolerance, risk)
    if largest.low(risk) > tolerance:
        reason = f"The rate is met over all sizes, but {on_top} it may not be."
        return _undecided(reason, top, largest, tolerance, risk * EXTRA_LOOK)
    if flat := _flattening(excess, overall, tolerance, risk):
        reason = f"The curve seems to flatten from n = {flat.sizes[0]:,.15g} on, and may miss the rate there."
        return _undecided(reason, flat, flat.slope(), tolerance, risk)
    return Decision("holds", "The distance shrinks at least as fast as the claimed rate.")


def _flattening(excess: Curve, overall: Estimate, tolerance: float, risk: float) -> Curve | None:
    """The last sizes, if the curve bends before them and they do not meet the rate themselves.

    A steep start can carry the overall slope past a flat end. So where the overall slope has room
    to spare, even weak evidence of a bend counts against an end that looks too slow.
    """
    windows = end_windows(len(excess))
    for last in windows:
        end, bend = excess[-last:].slope(), excess.bend(last)
        bent = bend.low(risk * EXTRA_LOOK / len(windows)) > ROUNDING
        hinted = bend.df == 0 or bend.low(LOOSE_RISK / len(windows)) > ROUNDING
        # Two lone values give a slope but no interval.
        at_worst, plausibly = (end.high(risk), end.high(LOOSE_RISK)) if end.df else (end.value,) * 2
        if (bent and at_worst > tolerance) or (
            hinted and plausibly > tolerance and overall.value < -tolerance
        ):
            return excess[-last:]
    return None


def _undecided(
    reason: str, curve: Curve, slope: Estimate, tolerance: float, risk: float
) -> Decision:
    """Inconclusive, with the replicates that would decide four times in five at this slope."""
    wider = "add larger sizes, which help more than replicates do"
    if not curve.replicated:
        return Decision(
            "inconclusive", reason, f"Give several replicates at each size, or {wider}."
        )
    # The estimate is itself noisy, so plan for one standard error less than the gap it shows.
    gap = max(abs(slope.value - tolerance) - slope.error, tolerance, slope.error / 10)
    factor = max(((slope.margin(risk) + slope.margin(0.2)) / gap) ** 2, 2)
    needed = float(f"{factor * curve.counts.min():.2g}")
    remedy = f"Run about {math.ceil(needed):,} replicates at each size, or {wider}."
    return Decision("inconclusive", reason, remedy, more_replicates_help=True)


def sharpness(
    interval: tuple[float, float], predicted: float, power: float | None, tolerance: float
) -> Sharpness:
    """Compare the slope with the band from the pure power to the bound with its log factor."""
    steepest, shallowest = sorted((predicted, predicted if power is None else power))
    if interval[1] < steepest - tolerance:
        return "faster"
    if steepest - tolerance <= interval[0] and interval[1] <= shallowest + tolerance:
        return "sharp"
    return "unknown"
