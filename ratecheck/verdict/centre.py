"""The rule for the centre: where is its slope heading? docs/verdicts.md states it for users.

A theorem is about the limit, and most posteriors start slowly. So the rule judges the *final run*,
the longest straight stretch of the curve that ends at the largest size, and asks whether that
run's slope could still cross the slowest slope that passes.
"""

import math
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from ratecheck.verdict import levels
from ratecheck.verdict.finding import Finding, Verdict, round_count
from ratecheck.verdict.levels import BEND_RISK, ROUNDING
from ratecheck.verdict.regression import Curve, Estimate

Sharpness = Literal["sharp", "up to logs", "faster", "slower", "unknown"]


class Target(NamedTuple):
    """What a claim asks of a curve, beside its bound. All are slopes against the curve's x."""

    tolerance: float  # how far the curve may be slower than the bound
    unit: float  # the default tolerance, by which a change of slope is large or small
    ceiling: float = math.inf  # however slow the bound is here, the curve must be steeper than this
    power: float | None = None  # the bound's slope tends to this, like `log_power` / x
    log_power: float = 0.0
    curved: bool = False  # the bound is no power, so the tolerance follows its slope at each step
    side: int = 1  # -1 if the curve is that of 1 / distance
    settles: bool = False  # the claim has faster terms, so it foretells a curve that flattens

    def passing(self, curve: Curve, ceiling: float = math.inf) -> Curve:
        """The curve against the slowest one that passes."""
        steps, widths = np.diff(curve.bound), np.diff(curve.x)
        steps += levels.TOLERANCE_SHARE * abs(steps) if self.curved else self.tolerance * widths
        return curve.against(
            np.cumsum([0, *np.minimum(steps + ROUNDING * widths, ceiling * widths)])
        )


@dataclass(frozen=True)
class Run:
    """The final run of a curve. `bend` is 1 if even this run flattens, and -1 if it steepens."""

    curve: Curve
    bend: int
    whole: bool  # it has every size
    curved: bool  # the curve as a whole is surely no line

    @classmethod
    def of(cls, curve: Curve, unit: float) -> "Run":
        curve = replace(curve, rough=_is_saw_toothed(curve))
        fewest = levels.FEWEST_ROUGH_SIZES if curve.rough else levels.FEWEST_SIZES
        latest = max(len(curve) - max(fewest, math.ceil(len(curve) * levels.SHORTEST_RUN)), 0)
        for start in np.unique(np.linspace(0, latest, levels.MOST_STARTS).round().astype(int)):
            if not (bend := _bend(curve[start:], unit)):
                break
        curved = bool(bend or start) and not curve.lack_of_fit() > levels.CURVED_RISK
        return cls(curve[start:], bend, not start, curved)

    @property
    def onset(self) -> float:
        return math.nan if self.bend else float(self.curve.sizes[0])


def _bend(curve: Curve, unit: float) -> int:
    """A bend counts if it is sure and not small, in the curve itself and beside its bound."""
    own, excess = (_sign(each.turn(), unit) for each in (curve.against(0), curve))
    return own if own == excess else 0


def _sign(turn: Estimate, unit: float, risk: float = BEND_RISK) -> int:
    large = abs(turn.value) > max(levels.SMALL_BEND * unit, ROUNDING)
    return int(np.sign(turn.value)) if large and abs(turn.value) > turn.margin(risk) else 0


def _is_saw_toothed(curve: Curve) -> bool:
    """Whether it surely bends one way, then the other, and then back, as no slow start does."""
    signs = curve.corners(levels.TOOTH_RISK)
    return bool(np.count_nonzero(np.diff(signs[signs != 0])) >= 2)


def judge_centre(curve: Curve, target: Target, risk: float) -> Finding:
    """`risk` is the one-sided error rate: 0.025 for a 95% interval.

    That a distance tends to 0, and that it stays away from 0, are each other's opposites. So one
    that is seen to keep falling has the first, however slowly, and else a flat one has the second.
    """
    found = _judge(curve, target, risk)
    if target.ceiling == 0:
        stays = _judge(curve.times(-1), Target(target.unit, target.unit, side=-1), risk)
        if stays.verdict == "holds" and not _keeps_falling(curve, target, risk):
            return found._replace(verdict="violated", part="centre", code="stays", replicates=0)
    elif (
        target.power == 0
        and found.verdict == "holds"
        and _keeps_falling(curve.times(-1), target, risk)
    ):
        return found._replace(verdict="inconclusive", part="range", code="drifts")
    return found


def _keeps_falling(curve: Curve, target: Target, risk: float) -> bool:
    """Whether its final run surely falls, and is not seen to level off."""
    run = Run.of(curve, target.unit).curve
    slope = run.slope()
    sure = slope.high(risk) < -ROUNDING and slope.value + levels.SURE_FALL * slope.error < 0
    return sure and slope.value + levels.CARRY * run.turn().value < 0


def _judge(curve: Curve, target: Target, risk: float) -> Finding:
    run = Run.of(curve, target.unit)
    loose, strict = target.passing(run.curve), target.passing(run.curve, target.ceiling)
    # A run that still steepens is at its best in its last step.
    judged = strict[-2:] if run.bend < 0 and strict.replicated and not strict.rough else strict

    def found(verdict: Verdict, code: str, replicates: int = 0) -> Finding:
        shown = judged if verdict == "holds" else strict
        slope = run.curve[-len(shown) :].own_slope()
        numbers = {"start": shown.sizes[0], "slowest": shown.predicted, "slope": slope.value}
        numbers |= {"low": slope.low(risk), "high": slope.high(risk)}
        part = "range" if verdict == "inconclusive" and code != "wide" else "centre"
        return Finding(verdict, part, code, numbers, replicates)  # type: ignore[arg-type]

    def on_its_way(code: str) -> Finding:
        """More replicates may help too, unless the bend is surely large enough to matter."""
        least = abs(loose.turn().value) - loose.turn().margin(levels.TOOTH_RISK)
        certain = levels.CARRY * least > abs(loose.slope().value)
        return found("inconclusive", code, 0 if certain else _replicates(loose, 2))

    if loose.slope().low(risk) > 0 and judged.slope().high(risk) > 0:
        excuse = _excuse(curve, run, loose, target, risk)
        return on_its_way(excuse) if excuse else found("violated", "behind")
    if judged.slope().high(risk if judged is strict else risk * levels.EXTRA_LOOK) < 0:
        doubt = _doubt(curve, run, strict, target, risk)
        return on_its_way(doubt) if doubt else found("holds", "keeps up")
    if run.bend:
        return on_its_way("flattens" if run.bend > 0 else "steepens")
    if loose.slope().high(risk) < 0:
        return on_its_way("not seen to fall")
    # The estimate is itself noisy, so plan for one standard error less than the gap it shows.
    slope = strict.slope()
    gap = max(abs(slope.value) - slope.error, target.unit, slope.error / 10, ROUNDING)
    factor = ((slope.margin(risk) + slope.margin(1 - levels.PLANNED_POWER)) / gap) ** 2
    return found("inconclusive", "wide", _replicates(strict, factor))


def _excuse(curve: Curve, run: Run, loose: Curve, target: Target, risk: float) -> str:
    """Why a run that is surely too slow may yet be no violation, if there is a reason."""
    carry = levels.CARRY_IF_STRAIGHT if run.whole else levels.CARRY
    if loose.slope().value + carry * loose.turn().value < 0:
        return "steepens"
    if run.bend and _may_spurt(run, target, risk) and _within_reach(run, loose):
        return "spurts"
    before, last = np.diff(curve.means[-3:]) / np.diff(curve.x[-3:])
    if (
        last < min(levels.TAKE_OFF * before, 0)
        and _sign(curve[-3:].turn(), 0, levels.TOOTH_RISK) < 0
    ):
        return "steepens"
    passing = target.passing(curve)
    if passing.slope().low(risk) > 0:
        return ""
    signs = passing.steps(levels.TOOTH_RISK)
    caught_up = np.flatnonzero((signs < 0) & (np.maximum.accumulate(signs) > 0))
    if (caught_up >= (len(signs) - 2) / 2).any():  # after falling behind, and not long ago
        return "stepped"
    return "flattens" if signs[-2] < 0 else ""


def _doubt(curve: Curve, run: Run, strict: Curve, target: Target, risk: float) -> str:
    """Why a run that surely keeps up may yet fall behind, if there is a reason."""
    own, excess, turn = run.curve.own_slope(), strict.slope(), strict.turn()
    if target.ceiling <= 0 and own.value + levels.SURE_FALL * own.error >= 0:
        return "not seen to fall"
    if target.settles and strict[-2:].slope().value < 0:
        return ""
    if _sign(turn, target.unit, levels.FLATTENING_RISK) > 0:
        carried = levels.CARRY * turn.value
        if (
            target.power is not None
        ):  # a bound with a log factor is known where the curve is heading
            ahead = target.power + target.log_power / (2 * strict.x[-1] - strict.x[0])
            carried = levels.CARRY * run.curve.against(0).turn().value * (run.bend > 0)
            carried += strict.predicted - min(ahead + target.tolerance, target.ceiling)
        if excess.value + carried > 0:
            return "flattens" if run.bend else "bound steepens"
    # A short run cannot be sure of a corner at its end, where the whole curve can.
    corners = (each.last_corner().low(levels.TOOTH_RISK) for each in (curve, strict))
    *earlier, last = np.diff(strict.means) / np.diff(strict.x)
    tooth = strict.rough and max(earlier) > last - target.unit
    if strict[-2:].slope().high(BEND_RISK) > target.unit and max(corners) > ROUNDING and not tooth:
        return "flattens"
    unsure = target.ceiling == 0 or (target.side > 0 and _may_spurt(run, target, risk))
    return "spurts" if unsure and _within_reach(run, strict) else ""


def _may_spurt(run: Run, target: Target, risk: float) -> bool:
    """Whether the distance is faster than the rate after a bend, as while a prior gives way."""
    excess = run.curve.times(target.side).slope()
    far_faster = target.side * run.bend <= 0 and excess.value < -levels.FAR_FASTER * target.unit
    return run.curved and excess.high(risk) < -target.unit and not (far_faster or target.curved)


def _within_reach(run: Run, passing: Curve) -> bool:
    """Whether as large a bend as the run may have could, in either direction, change the verdict."""
    turn = run.curve.against(0).turn()
    reach = abs(turn.value) + (turn.margin(BEND_RISK) if turn.df else 0)
    return abs(passing.slope().value) < levels.CARRY * reach


def _replicates(curve: Curve, factor: float) -> int:
    """This many times those at a size, and twice at least; or 0 if more would not help."""
    if curve.rough or not (curve.variances * (curve.counts - 1) > 0).all():
        return 0
    return round_count(max(factor, 2) * curve.counts.min())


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
    if low > shallowest + tolerance:
        return "slower"
    if not steepest - tolerance <= low <= high <= shallowest + tolerance:
        return "unknown"
    near_the_power = power - tolerance <= low and high <= power + tolerance
    return "sharp" if near_the_power or shallowest - steepest <= 2 * tolerance else "up to logs"
