"""What one part of the rule finds."""

import math
from collections.abc import Mapping
from typing import Literal, NamedTuple

Verdict = Literal["holds", "violated", "inconclusive", "no claim"]
Part = Literal["centre", "range", "tail", "strays", "constant", "fits"]


class Finding(NamedTuple):
    """`code` names the branch of the rule, and `numbers` are those that it rests on."""

    verdict: Verdict
    part: Part
    code: str
    numbers: Mapping[str, float] = {}
    replicates: int = 0  # about how many at each size would decide, if more would help
    side: int = 1  # -1 if it is about a lower bound, whose numbers are those of 1 / distance


def gravest_first(*findings: Finding | None) -> list[Finding]:
    """A claim holds only if every part does. Among equals, the order stays."""
    order = ("violated", "inconclusive", "holds", "no claim")
    return sorted(filter(None, findings), key=lambda finding: order.index(finding.verdict))


def round_count(count: float) -> int:
    return math.ceil(float(f"{min(count, 1e12):.2g}"))
