"""Judging a claim: the centre, the tail, the strays and the constant, behind the guards."""

from dataclasses import replace

import numpy as np

from ratecheck.core.arrays import Flags, Floats
from ratecheck.verdict import levels, trouble
from ratecheck.verdict.centre import Run, Target, judge_centre
from ratecheck.verdict.claim import Claim
from ratecheck.verdict.evidence import Evidence
from ratecheck.verdict.finding import Finding, gravest_first
from ratecheck.verdict.masses import judge_constant
from ratecheck.verdict.sample import Sample, curve_of
from ratecheck.verdict.strays import Strays
from ratecheck.verdict.tail import judge_tail


def judge(evidence: Evidence, claim: Claim, risk: float) -> list[Finding]:
    """What each part of the rule finds. The first finding gives the verdict."""
    curve = curve_of(evidence, claim, evidence.logs)
    blocked = trouble.too_much_trouble(evidence, claim)
    if blocked and (claim.rate or len(curve) < levels.FEWEST_SIZES):
        return [blocked]
    if not claim.rate:
        return [Finding("no claim", "centre", "no claim"), *filter(None, [blocked])]
    found = (
        f._replace(side=side.side)
        for side in claim.sides
        for f in _upper(evidence, side, risk)
        if f
    )
    return gravest_first(trouble.identical_replicates(curve), *found)


def _upper(evidence: Evidence, claim: Claim, risk: float) -> list[Finding | None]:
    """The findings on one upper bound. Every kind of claim comes down to these."""
    curve = curve_of(evidence, claim, evidence.logs)
    target = claim.target(curve)
    run = Run.of(curve, target.unit)

    def of_centre(logs: Floats) -> Finding:
        return judge_centre(curve_of(evidence, claim, logs), target, risk)

    def of_far_parts(rows: Flags) -> Finding | None:
        return _far_parts(Sample.of(evidence, claim, rows), run, target, risk)

    centre = trouble.doubted(
        judge_centre(curve, target, risk), of_centre, evidence, run.curve, claim.side
    )
    if trouble.identical_replicates(curve):  # a test that deals identical rows to sizes is void
        return [centre]
    far = of_far_parts(evidence.usable)
    if far and far.verdict == "violated" and evidence.unconverged.any():
        converged = of_far_parts(~evidence.troubled)
        far = far if converged and converged.verdict == "violated" else trouble.could_change(far)
    # Strays widen the centre's interval, so a doubt about them is the one to tell.
    in_order = [far, centre] if centre.code == "wide" else [centre, far]
    return [*in_order, judge_constant(evidence, claim, curve.sizes[-1], risk)]


def _far_parts(sample: Sample, run: Run, target: Target, risk: float) -> Finding | None:
    """The gravest doubt about the stray data sets, the stray mass and the tail.

    A slow start shifts the whole law. So its sizes are left out of the test of the tail, and a
    tail violates the claim only if it falls behind the bulk of the distances too.
    """
    tolerance, room = target.tolerance, levels.ROOM * target.tolerance
    if target.ceiling == 0:  # any speed will do, so long as they come down with the centre
        room = levels.TOLERANCE_SHARE * min(run.curve.slope().value, 0)
        tolerance = levels.ROOM * room
    strays = [Strays.of(sample.as_data_sets(), target.unit)]
    if sample.draws.several:
        strays.append(Strays.of(sample, target.unit))
    doubts = [each.judge(tolerance, room, risk) for each in strays]
    falling = any(each.falls(risk) for each in strays)
    if strays[-1].vanishes(
        risk * levels.SET_ASIDE_RISK
    ):  # it would fill the tail, and hide the rest
        sample = replace(sample, draws=sample.draws.without_top(strays[-1].counts))
    if sample.lag() > tolerance or (run.curved and target.side < 0):
        sample = sample[sample.x >= run.curve.x[0]]
    if target.ceiling != 0:
        lag = sample.lag()
        unsettled = run.curved and (lag > tolerance or (run.bend and target.side < 0))
        room += np.inf if unsettled else max(lag, 0)
    return next(
        iter(gravest_first(judge_tail(sample, tolerance, room, risk, falling), *doubts)), None
    )
