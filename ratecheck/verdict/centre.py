"""The rule for the centre of the posterior. docs/verdicts.md states it for users.

It works on the *excess*, log distance minus log eps_n, whose slope is the measured slope minus the
predicted one. The bound holds if that slope is at most the tolerance.
"""

from typing import Literal

from ratecheck.verdict.finding import Finding, Verdict, round_count
from ratecheck.verdict.levels import EXTRA_LOOK, LOOSE_RISK, ROUNDING
from ratecheck.verdict.regression import Curve, Estimate
from ratecheck.verdict.sample import largest_count

Sharpness = Literal["sharp", "up to logs", "faster", "unknown"]


def end_windows(sizes: int) -> list[int]:
    """The numbers of last sizes over which the curve is checked for flattening."""
    most = largest_count(sizes)
    return sorted({most, *(2**k for k in range(1, most.bit_length()))}, reverse=True)


def judge_centre(excess: Curve, tolerance: float, risk: float) -> Finding:
    """`risk` is the one-sided error rate: 0.025 for a 95% interval."""
    axis, top = excess.axis, excess[-largest_count(len(excess)) :]
    overall, largest, limit = excess.slope(), top.slope(), tolerance + ROUNDING

    def found(verdict: Verdict, code: str, run: Curve, replicates: int = 0) -> Finding:
        slope, shift = run.slope(), run.predicted
        low, high = axis.shown(slope.low(risk) + shift, slope.high(risk) + shift)
        slopes = {"slope": axis.sign * (slope.value + shift), "low": low, "high": high}
        numbers = {"start": run.sizes[0], "slowest": axis.sign * (shift + tolerance), **slopes}
        return Finding(verdict, "centre", code, numbers, replicates)

    if overall.low(risk) > limit >= largest.high(risk):
        return found("inconclusive", "slow start", top)
    if overall.low(risk) > limit:
        return found("violated", "behind", excess)
    if largest.low(risk * EXTRA_LOOK) > limit:
        return found("violated", "behind", top)
    if not overall.high(risk) <= limit:
        return found("inconclusive", "wide", excess, _replicates(excess, tolerance, risk))
    if largest.low(risk) > limit:
        return found(
            "inconclusive", "flattens", top, _replicates(top, tolerance, risk * EXTRA_LOOK)
        )
    if flat := _flattening(excess, overall, limit, risk):
        return found("inconclusive", "flattens", flat, _replicates(flat, tolerance, risk))
    return found("holds", "keeps up", excess)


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


def _replicates(curve: Curve, tolerance: float, risk: float) -> int:
    """As many as would decide four times in five at this slope, or 0 if there are none to add to."""
    if not curve.replicated or curve.counts.min() == 1:
        return 0
    slope = curve.slope()
    # The estimate is itself noisy, so plan for one standard error less than the gap it shows.
    gap = max(abs(slope.value - tolerance) - slope.error, tolerance, slope.error / 10)
    factor = max(((slope.margin(risk) + slope.margin(0.2)) / gap) ** 2, 2)
    return round_count(factor * curve.counts.min())


def sharpness(
    interval: tuple[float, float], predicted: float, power: float | None, tolerance: float
) -> Sharpness:
    """Compare the slope with the band from the pure power to the bound with its log factor.

    A band wider than twice the tolerance says little, so there `sharp` means near the pure power.
    """
    (low, high), power = interval, predicted if power is None else power
    steepest, shallowest = sorted((predicted, power))
    tolerance += ROUNDING
    if high < steepest - tolerance:
        return "faster"
    if not steepest - tolerance <= low <= high <= shallowest + tolerance:
        return "unknown"
    near_the_power = power - tolerance <= low and high <= power + tolerance
    return "sharp" if near_the_power or shallowest - steepest <= 2 * tolerance else "up to logs"
