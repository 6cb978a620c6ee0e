"""Claims about several checks at once: the worst case among them, and one constant for them all."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from ratecheck.core.errors import InputError, unknown
from ratecheck.core.groups import grouped
from ratecheck.verdict.dependence import dependences
from ratecheck.verdict.evidence import Point
from ratecheck.verdict.worst import worst_of

if TYPE_CHECKING:
    from ratecheck.results.result import RateResult


def combined(checks: Sequence["RateResult"]) -> list["RateResult"]:
    """The checks that users see, from those of single design points."""
    classes = grouped(checks, lambda check: (_class_of(check).name, check.metric))
    return with_dependence(
        [_worst(each) if each[0].claim.options["worst_over"] else each[0] for each in classes]
    )


def with_dependence(checks: Sequence["RateResult"]) -> list["RateResult"]:
    found = {}
    for grid in grouped(
        checks, lambda c: (c.point.group, c.metric, tuple(c.parameters), not c.rate)
    ):
        each = tuple(dependences([(check.evidence, check.claim) for check in grid], grid[0].risk))
        found |= {check: replace(check, dependences=each) for check in grid if each}
    return [found.get(check, check) for check in checks]


def _class_of(check: "RateResult") -> Point:
    """Its design point, without the parameters that the worst case is taken over."""
    point, over = check.point, check.claim.options["worst_over"]
    if not over:
        return point
    rest = dict(point.parameters)
    for name in [over] if isinstance(over, str) else over:
        if not (keys := [key for key in rest if name in (key, key.rpartition(".")[2])]):
            raise InputError(f"worst_over: {unknown('parameter', name, point.parameters)}")
        del rest[keys[0]]
    return Point(point.group, rest, point.variable)


def _worst(cases: Sequence["RateResult"]) -> "RateResult":
    first, point = cases[0], _class_of(cases[0])
    if (
        len({case.predicted for case in cases if case.curve.sizes.size == first.curve.sizes.size})
        > 1
    ):
        if first.rate:
            raise InputError(f"{point.name}: a worst case needs one rate for all its values")
    evidence, worst = worst_of([case.evidence for case in cases], point)
    recorded = tuple(each for case in cases for each in case.recorded)
    return replace(
        first, evidence=evidence, recorded=recorded, cases=tuple(cases), worst_cases=worst
    )
