"""Claims about several checks at once: the worst case among them, and one constant for them all."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from ratecheck.core.errors import InputError, unknown
from ratecheck.core.groups import grouped
from ratecheck.core.text import value_text
from ratecheck.verdict.dependence import dependences
from ratecheck.verdict.evidence import Point
from ratecheck.verdict.worst import worst_of

if TYPE_CHECKING:
    from ratecheck.results.result import RateResult


def combined(checks: Sequence["RateResult"]) -> list["RateResult"]:
    """The checks that users see, from those of single design points."""
    classes = grouped(
        filter(_is_listed, checks), lambda check: (_class_of(check).name, check.metric)
    )
    return with_dependence(
        [_worst(each) if each[0].claim.options["worst_over"] else each[0] for each in classes]
    )


def with_dependence(checks: Sequence["RateResult"]) -> list["RateResult"]:
    found: dict[RateResult, RateResult] = {}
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
    keys = [_key(name, point) for name in ([over] if isinstance(over, str) else over)]
    return Point(
        point.group, {k: v for k, v in point.parameters.items() if k not in keys}, point.variable
    )


def _key(name: str, point: Point) -> str:
    for key in point.parameters:
        if name.casefold() in (key.casefold(), key.casefold().rpartition(".")[2]):
            return key
    raise InputError(f"worst_over: {unknown('parameter', name, point.parameters)}")


def _is_listed(check: "RateResult") -> bool:
    over = check.claim.options["worst_over"]
    listed = {} if isinstance(over, str) or not over else over
    return all(
        value_text(check.parameters[_key(k, check.point)]) in map(value_text, listed[k])
        for k in listed
    )


def _worst(cases: Sequence["RateResult"]) -> "RateResult":
    first, point = cases[0], _class_of(cases[0])
    if len({case.rate and tuple(case.claim.log_bound(first.curve.sizes)) for case in cases}) > 1:
        raise InputError(f"{point.name}: a worst case needs one rate for all its values")
    evidence, worst = worst_of([case.evidence for case in cases], point)
    recorded = tuple(each for case in cases for each in case.recorded)
    return replace(
        first, evidence=evidence, recorded=recorded, cases=tuple(cases), worst_cases=worst
    )
