"""Judging a claim: the centre, the tail, the strays and the constant, behind the guards."""

from dataclasses import replace

from ratecheck.core.arrays import Floats
from ratecheck.verdict import levels, trouble
from ratecheck.verdict.centre import judge_centre
from ratecheck.verdict.claim import Claim
from ratecheck.verdict.evidence import Evidence
from ratecheck.verdict.finding import Finding, gravest_first
from ratecheck.verdict.masses import judge_constant
from ratecheck.verdict.sample import Sample, curve_of
from ratecheck.verdict.strays import Strays
from ratecheck.verdict.tail import judge_tail


def tolerance_of(claim: Claim) -> float:
    default = levels.LOG_LOG_TOLERANCE if claim.axis.log_log else levels.TOLERANCE
    return default if claim.options["tolerance"] is None else claim.options["tolerance"]


def judge(evidence: Evidence, claim: Claim, risk: float) -> list[Finding]:
    """What each part of the rule finds. The first finding gives the verdict."""
    curve, tolerance = curve_of(evidence, claim, evidence.logs), tolerance_of(claim)
    blocked = trouble.too_much_trouble(evidence, claim)
    if blocked and (claim.rate or len(curve) < levels.FEWEST_SIZES):
        return [blocked]
    if not claim.rate:
        return [Finding("no claim", "centre", "no claim"), *filter(None, [blocked])]

    def of_centre(logs: Floats) -> Finding:
        return judge_centre(curve_of(evidence, claim, logs), tolerance, risk)

    plain = judge_centre(curve, tolerance, risk)
    centre = trouble.doubted(plain, of_centre, evidence, curve)
    if identical := trouble.identical_replicates(curve):
        return gravest_first(identical, centre)  # a test that deals rows to sizes is void
    escape = None
    if plain.code != "slow start":
        escape = _escape(Sample.of(evidence, claim, evidence.usable), tolerance, risk)
    if escape and escape.verdict == "violated" and evidence.unconverged.any():
        converged = _escape(Sample.of(evidence, claim, ~evidence.troubled), tolerance, risk)
        if not (converged and converged.verdict == "violated"):
            escape = trouble.could_change(escape)
    # Strays widen the centre's interval, so a doubt about them is the one to tell.
    in_order = (centre, escape) if centre.verdict == "violated" else (escape, centre)
    return gravest_first(*in_order, judge_constant(evidence, claim, curve.sizes[-1], risk))


def _escape(sample: Sample, tolerance: float, risk: float) -> Finding | None:
    """The gravest doubt about the stray data sets, the stray mass and the tail."""
    strays = [Strays.of(sample.as_data_sets())]
    if sample.draws.several:
        strays.append(Strays.of(sample))
    falling = any(each.falls(risk) for each in strays)
    if strays[-1].vanishes(
        risk * levels.SET_ASIDE_RISK
    ):  # it would fill the tail, and hide the rest
        sample = replace(sample, draws=sample.draws.without_top(strays[-1].counts))
    doubts = [each.judge(tolerance, risk) for each in strays]
    return next(iter(gravest_first(*doubts, judge_tail(sample, tolerance, risk, falling))), None)
