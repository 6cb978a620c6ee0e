"""Which design to run next, until a verdict stands. Nothing here looks at the clock.

So the path depends on the seed alone, and a budget only decides where it stops.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ratecheck.core.options import ClaimOptions
from ratecheck.core.records import Stop
from ratecheck.results.result import RateResult
from ratecheck.verdict.levels import FEWEST_SIZES, FLAT_TOLERANCE, MOST_TROUBLE

STEP = 4  # each size over the one before
FIRST_SIZE, FIRST_REPLICATES = 25, 5
LARGEST = 10**12  # unless `max_size` is given; its inverse for a size that tends to 0
LOOKS = 3  # in a row, each with a larger size, for a verdict to stand
RULING = 5  # times the other terms
MOST_UNCLAIMED = 9  # sizes, for a curve with no claim that never straightens
FIRST_COUNTED = 5  # sizes, for a look at sizes of our own choosing to count


class Design(NamedTuple):
    sizes: tuple[float, ...]  # in order towards the limit
    replicates: int


def opening_sizes(options: ClaimOptions, *, to_zero: bool) -> tuple[float, ...]:
    """Three sizes, so small that nearly any trial can afford them."""
    low, high, span = options["min_size"], options["max_size"], STEP ** (FEWEST_SIZES - 1)
    if to_zero:
        first = high or max(1 / STEP, (low or 0) * span)
        return tuple(
            np.geomspace(first, max(first / span, low or 0), FEWEST_SIZES).round(15).tolist()
        )
    first = np.ceil(low or max(min(FIRST_SIZE, (high or np.inf) // span), 1))
    last = np.floor(min(first * span, high or np.inf))
    return tuple(
        dict.fromkeys(np.geomspace(first, last, FEWEST_SIZES).round().astype(int).tolist())
    )


@dataclass
class Path:
    """The designs of the checks that share their fits."""

    design: Design
    usual: int  # the study's own number of replicates
    most: int
    end: float  # the furthest size
    to_zero: bool
    chosen: bool  # the sizes are ours, and not the user's
    sharp: bool = False  # go on until the sharpness is known too
    blocked: Stop | None = None  # why `end` is nearer than it was
    dropped: Stop | None = None  # the last of the first sizes that were left out
    standing: list[tuple[str, ...]] = field(default_factory=list)  # the verdicts of the last looks

    def after(self, results: Sequence[RateResult]) -> Design | Stop | None:
        """The next design, or why there is none. None if all is decided."""
        sizes, replicates = self.design
        if not all(result.trustworthy for result in results):
            return self._without_trouble(results)
        if replicates < self.usual:
            return Design(sizes, self.usual)
        if any(result.findings[0].code == "identical" for result in results):
            return None
        larger, more = self.larger(), self.more()
        if not (doubts := [result for result in results if not self._settled(result)]):
            verdicts = tuple(result.verdict for result in results)
            far_enough = len(sizes) >= FIRST_COUNTED or not self.chosen
            if far_enough and all(map(_slowest_term_rules, results)):
                self.standing = [*(each for each in self.standing if each == verdicts), verdicts]
            stands = len(self.standing) >= LOOKS
            return None if stands else larger or self.blocked

        # A fit is taken to cost in proportion to n, so replicates are the cheaper cure for noise.
        # But only sizes tell a slope near its limit, so each size allows one more doubling.
        self.standing = []
        noisy = list(map(_is_noisy, doubts))
        only_noise = all(noisy) and not any(map(_bends, doubts))
        allowed = (
            self.usual * 2 ** (len(sizes) - 1) * (len(sizes) > FEWEST_SIZES or not self.chosen)
        )
        if more and any(noisy) and (not larger or (only_noise and more.replicates <= allowed)):
            return more
        return (
            larger
            or self.blocked
            or Stop("replicates" if all(noisy) else "max_size", sizes[-1], replicates)
        )

    def larger(self) -> Design | None:
        """With one more size. The last step may be shorter, but not by more than half on a log scale."""
        sizes, replicates = self.design
        size = max(sizes[-1] / STEP, self.end) if self.to_zero else min(sizes[-1] * STEP, self.end)
        if abs(np.log(size / sizes[-1])) < np.log(STEP) / 2 - 1e-9:
            return None
        return Design((*sizes, size if sizes[-1] % 1 or self.to_zero else int(size)), replicates)

    def more(self) -> Design | None:
        sizes, replicates = self.design
        return Design(sizes, min(2 * replicates, self.most)) if 1 < replicates < self.most else None

    def _settled(self, result: RateResult) -> bool:
        if not result.rate:
            return not _is_noisy(result) and (
                result.onset > 0 or len(result.sizes) >= MOST_UNCLAIMED
            )
        known = not (self.sharp and result.verdict == "holds" and result.sharpness == "unknown")
        return known and result.verdict != "inconclusive"

    def _without_trouble(self, results: Sequence[RateResult]) -> Design | Stop | None:
        """A size that was added is left out if its fits fail: at the end for good, or at the start."""
        (sizes, replicates), bad = self.design, set[float]()
        for evidence in (result.evidence for result in results):
            bad |= set(
                evidence.sizes[evidence.count(evidence.troubled) > MOST_TROUBLE * evidence.count()]
            )
        if replicates < self.usual and not bad <= set(sizes[: FEWEST_SIZES - 1]):
            return Design(sizes, self.usual)  # one failure is too many among so few
        if bad == {sizes[-1]} and sizes[-1] not in self.given and len(sizes) > FEWEST_SIZES:
            self.end, self.blocked, self.standing = sizes[-2], Stop("fails", sizes[-1]), []
            return Design(sizes[:-1], replicates)
        if self.chosen and sizes[0] in bad and sizes[-1] not in bad and (larger := self.larger()):
            self.dropped = Stop("fails", sizes[0])
            return Design(larger.sizes[1:], replicates)
        return None

    def __post_init__(self) -> None:
        self.given = () if self.chosen else self.design.sizes


def _is_noisy(result: RateResult) -> bool:
    """Whether more replicates would help. With no claim, the slope should be known to a tenth."""
    if not result.rate:
        return np.ptp(result.final_interval) / 2 > max(abs(result.final_slope) / 10, FLAT_TOLERANCE)
    finding = result.findings[0]
    return bool(finding.replicates) or finding.verdict == "holds" or finding.code == "could change"


def _bends(result: RateResult) -> bool:
    """Whether the doubt is about a bend that was seen, and not one that noise leaves room for."""
    straight = result.run and not result.run.bend and result.findings[0].code == "steepens"
    return result.decided_by == "range" and not straight


def _slowest_term_rules(result: RateResult) -> bool:
    """Until it does, as the rate is written, a look has not seen the term that the claim is about."""
    slowest, *others = result.rate.terms if result.rate else [None]
    last = result.curve.sizes[-1]
    return not slowest or all(
        slowest.log(last) - term.log(last) >= np.log(RULING)
        for term in others
        if term and term.power != slowest.power
    )
