"""One constant for a whole grid: the rule for the centre, along a parameter in place of n.

A parameter that stands only in exponents may move the constant. One that the rate scales with, as
d does in sqrt(d / n), is part of the claim: distance / eps_n must stay bounded as it tends to its limit.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from numbers import Real
from typing import NamedTuple

import numpy as np
from scipy import special

from ratecheck.core.arrays import Floats
from ratecheck.rates.rate import by_last_part
from ratecheck.verdict.axis import Axis
from ratecheck.verdict.centre import Run, Target, judge_centre
from ratecheck.verdict.claim import Claim
from ratecheck.verdict.evidence import Evidence
from ratecheck.verdict.finding import Finding, gravest_first
from ratecheck.verdict.levels import FEWEST_SIZES, FLAT_TOLERANCE, MOST_SENSITIVE, TOLERANCE_SHARE
from ratecheck.verdict.regression import Curve, least_squares

Check = tuple[Evidence, Claim]


class Dependence(NamedTuple):
    """The distance's exponent in one parameter, beside the claimed one."""

    parameter: str
    metric: str
    check: str
    finding: Finding
    axis: Axis
    exponent: float = math.nan
    low: float = math.nan
    high: float = math.nan
    claimed: float = math.nan
    attained: bool = False

    @property
    def verdict(self) -> str:
        return self.finding.verdict

    @property
    def tested(self) -> bool:
        return self.finding.code != "too few values"


def dependences(checks: Sequence[Check], risk: float) -> Iterator[Dependence]:
    """For the checks of one trial and metric, at the points of a grid."""
    evidence, claim = checks[0]
    if not (names := [name for name in evidence.point.parameters if _scales(name, checks)]):
        return
    bounds = _log_bounds(checks)
    for name in names:
        lines = _lines(name, checks)
        values = np.array([_value(name, checks[k]) for k in lines[0]] if lines else [1.0])
        limits = claim.options["limits"] or {}
        limit = limits.get(name, limits.get(name.rpartition(".")[2]))
        axis = Axis(
            name, bool(np.log(values[[0, -1]]).sum() < 0 if limit is None else not float(limit))
        )
        found = Finding("inconclusive", "centre", "too few values")
        dependence = Dependence(name, evidence.metric, evidence.point.group, found, axis)
        ratios = [each for line in lines if (each := _ratios(line, values, checks, bounds))]
        if len(values) < FEWEST_SIZES or not ratios:
            yield dependence
            continue
        # All lines together decide whether it holds, and each alone may violate it.
        together = _judged(dependence, claim, _curve(values, ratios, axis), risk)
        alone = (
            _judged(dependence, claim, _curve(values, [r], axis), risk / len(ratios))
            for r in ratios
        )
        yield next((each for each in (together, *alone) if each.verdict == "violated"), together)


def _judged(dependence: Dependence, claim: Claim, curve: Curve, risk: float) -> Dependence:
    unit, axis = max(TOLERANCE_SHARE * abs(curve.predicted), FLAT_TOLERANCE), curve.axis
    finding = gravest_first(
        *(
            judge_centre(curve.times(each.side), Target(unit, unit, side=each.side), risk)
            for each in claim.sides
        )
    )[0]
    run = Run.of(curve, unit).curve
    slope, (least, most) = run.own_slope(), run.slope().interval(1 - 2 * risk)
    low, high = axis.shown(*slope.interval(1 - 2 * risk))
    attained = finding.verdict == "holds" and least <= unit and most >= -unit
    exponent, claimed = axis.sign * slope.value, axis.sign * run.predicted
    return Dependence(
        dependence.parameter,
        dependence.metric,
        dependence.check,
        finding,
        axis,
        exponent,
        low,
        high,
        claimed,
        attained,
    )


def _value(name: str, check: Check) -> float:
    value = check[0].point.parameters.get(name)
    return float(value) if isinstance(value, Real) and 0 < float(value) < math.inf else math.nan


def _lines(name: str, checks: Sequence[Check]) -> list[list[int]]:
    """The longest lines of the grid along which only this parameter changes, as places of checks."""
    lines = defaultdict(list)
    for k in sorted(range(len(checks)), key=lambda k: np.nan_to_num(_value(name, checks[k]))):
        if _value(name, checks[k]) > 0:
            rest = {
                key: value for key, value in checks[k][0].point.parameters.items() if key != name
            }
            lines[repr(rest)].append(k)
    values = [[_value(name, checks[k]) for k in line] for line in lines.values()]
    return [
        line
        for line, own in zip(lines.values(), values, strict=True)
        if own == max(values, key=len)
    ]


def _scales(name: str, checks: Sequence[Check]) -> bool:
    """A rate that is given as a function scales with what moves its level and leaves its slope."""
    evidence, claim = checks[0]
    if not (rate := claim.rate) or not rate.table:
        spelt = {
            key: short
            for short, key in by_last_part({k: k for k in evidence.point.parameters}).items()
        }
        return bool(rate and not rate.decay and spelt[name] in rate.scales_with)
    for line in _lines(name, checks)[:1]:
        (_, first), (_, last), n = checks[line[0]], checks[line[-1]], _shared_sizes(line, checks)
        change = last.log_bound(n) - first.log_bound(n)
        return bool(
            len(n)
            and abs(change.mean()) > 1e-9
            and np.ptp(change) < np.ptp(first.log_bound(n)) / 10
        )
    return False


def _shared_sizes(line: Sequence[int], checks: Sequence[Check]) -> Floats:
    """Those that every check judges and has usable fits at, in order towards the limit."""
    each = (
        set(e.n[e.usable & claim.judges(e.n)].tolist())
        for e, claim in map(checks.__getitem__, line)
    )
    return np.array(sorted(set.intersection(*each), reverse=checks[0][1].axis.to_zero))


def _log_bounds(checks: Sequence[Check]) -> list[dict[float, float]]:
    """Each check's log rate by size. The constants of several terms are fitted to the whole grid."""
    from scipy import optimize

    curves = [
        Curve.of(e.n[rows], e.logs[rows]) for e, c in checks for rows in [e.usable & c.judges(e.n)]
    ]
    rates = [claim.rate for _, claim in checks if claim.rate]
    terms = [sorted(rate.terms, key=lambda term: repr(term.formula)) for rate in rates]
    if len(set(map(len, terms))) > 1:
        terms = [[rate] for rate in rates]
    logs = np.hstack(
        [[term.log(c.sizes) for term in each] for each, c in zip(terms, curves, strict=True)]
    )
    means, bound = np.hstack([curve.means for curve in curves]), logs[0]
    if len(logs) > 1:

        def combined(p: Floats) -> Floats:
            """From a sum to a maximum, as the last parameter grows from 1."""
            return special.logsumexp(p[-1] * (logs + p[:-1, None]), axis=0) / p[-1]

        start = [*np.min(means - logs, axis=1), 2]
        limits = [*[-np.inf] * len(logs), 1], [*[np.inf] * len(logs), 20]
        bound = combined(
            optimize.least_squares(lambda p: combined(p) - means, start, bounds=limits).x
        )
    parts = np.split(bound, np.cumsum(list(map(len, curves)))[:-1])
    return [
        dict(zip(c.sizes.tolist(), part, strict=True))
        for c, part in zip(curves, parts, strict=True)
    ]


def _ratios(
    line: Sequence[int],
    values: Floats,
    checks: Sequence[Check],
    bounds: Sequence[dict[float, float]],
) -> tuple[Floats, Floats] | None:
    """Log distances shaped (values, replicates) along one line, and the log rate at each value.

    They are averaged over the larger half of the sizes at which the rate is most sensitive to the
    parameter. So each term is tested where it rules.
    """
    if len(line) < FEWEST_SIZES or not len(sizes := _shared_sizes(line, checks)):
        return None
    bound = np.array([[bounds[k][n] for n in sizes.tolist()] for k in line])
    sensitivity = np.abs(least_squares(bound, [np.log(values)]).params[1]).reshape(-1)
    chosen = np.flatnonzero(sensitivity >= MOST_SENSITIVE * sensitivity.max())
    chosen = chosen[len(chosen) // 2 :]
    logs = [
        [e.logs[e.usable & (e.n == n)] for n in sizes[chosen]]
        for e, _ in map(checks.__getitem__, line)
    ]
    count = min(len(each) for row in logs for each in row)
    return np.mean([[each[:count] for each in row] for row in logs], axis=1), bound[:, chosen].mean(
        axis=1
    )


def _curve(values: Floats, ratios: Sequence[tuple[Floats, Floats]], axis: Axis) -> Curve:
    """Lines are averaged replicate by replicate, since they share their random numbers."""
    count = min(logs.shape[1] for logs, _ in ratios)
    logs = np.mean([each[:, :count] for each, _ in ratios], axis=0)
    bound = np.mean([each for _, each in ratios], axis=0)
    return Curve.of(values.repeat(count), logs.ravel(), axis).against(
        bound[:: -1 if axis.to_zero else 1]
    )
