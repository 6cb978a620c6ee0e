"""The tables of the verification report: a row for each claim, with one finding and one verdict."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ratecheck.conditions.evidence import worst_of
from ratecheck.core.errors import InputError
from ratecheck.core.text import estimate_text, number, percent, size_text
from ratecheck.papers.claims import CLAIMS, PaperClaim, study_of
from ratecheck.papers.log_factor import LogFactor
from ratecheck.report.phrases import against
from ratecheck.report.sheets import Cell, Sheet
from ratecheck.results.result import RateResult
from ratecheck.results.results import Results

TONES = {
    "violated": ("violated", "contradicted", "shallower", "a control passed"),
    "inconclusive": ("inconclusive", "no clear difference", "not as expected"),
    "holds": ("holds", "supported", "steeper", "as expected"),
}


class Found(NamedTuple):
    """The evidence for a claim. `study` is that of its first check."""

    claim: PaperClaim
    study: Results
    checks: list[RateResult]

    @property
    def closest(self) -> RateResult:
        """The check whose final slope is least favourable to the claim."""
        return max(self.checks, key=lambda c: np.nan_to_num(c.final_slope - _claimed(c)))

    def row(self) -> list[Cell]:
        return _row(self.claim.label, self.claim.statement, *_FINDERS[self.claim.kind](self))

    def lacking(self) -> InputError:
        return InputError(
            f"there is no evidence for {self.claim.label} ({self.claim.statement}): it needs a case "
            f"with an id among {', '.join(self.claim.ids)} that meets the theorem's assumptions"
        )


def evidence(part: str, studies: Sequence[Results]) -> Iterator[Found]:
    """Controls are no evidence for a claim, and nor are cases outside its theorem."""
    for claim in CLAIMS[part]:
        names = list(map(study_of, claim.ids))
        if own := [study for study in studies if any(study_of(id_of(c)) in names for c in study)]:
            checks = [c for s in own for c in s if id_of(c) in claim.ids and c.expect == "holds"]
            if claim.kind not in ("outcome", "conditions"):
                checks = [c for c in checks if claim.metric in ("", c.metric)]
                checks = [c for c in checks if not (c.rate and c.rate.unmet)]
            yield (found := Found(claim, own[0], checks))
            if not checks:
                raise found.lacking()


def id_of(check: RateResult) -> str:
    return check.origin.id if check.origin else ""


def sheet(rows: Iterable[list[Cell]]) -> list[Sheet]:
    """A list of one sheet, or an empty one if there are no rows."""
    found = Sheet(list(map(Cell, ("", "claim", "finding", "verdict"))), list(rows))
    return [found] if found.rows else []


def control_rows(study: Results) -> Iterator[list[Cell]]:
    if not (controls := [check for check in study if check.expect != "holds"]):
        return
    outcomes = [
        "as expected"
        if check.as_expected
        else "a control passed"
        if check.verdict == "holds"
        else "not as expected"
        for check in controls
    ]
    finding = _tally([check.verdict for check in controls])
    yield _row(study.name, "None of its false claims may pass", finding, outcomes)

    def labels(status: str, *, control: bool) -> set[str]:
        names = (check.name for check in study if (check in controls) == control)
        conditions = (each for name in names for each in study.conditions.get(name, ()))
        return {each.label for each in conditions if each.status == status}

    if supported := labels("supported", control=False):
        untried = sorted(supported - labels("contradicted", control=True))
        yield _row(
            study.name,
            "Each supported condition must fail in a control",
            f"none fails {', '.join(untried)}" if untried else "each is contradicted",
            ["not as expected" if each in untried else "as expected" for each in supported],
        )


def _row(label: str, statement: str, finding: str, outcomes: Sequence[str]) -> list[Cell]:
    """Its verdict is its worst outcome. If there are others, the finding counts them."""
    ranked = [(word, tone) for tone, words in TONES.items() for word in words if word in outcomes]
    verdict, tone = ranked[0] if ranked else (_tally(outcomes), "")
    if ranked and len(set(outcomes)) > 1:
        finding += f" ({_tally(outcomes)})"
    return [*map(Cell, (label, statement, finding)), Cell(verdict, tone=tone)]


def _tally(outcomes: Sequence[str]) -> str:
    counts = Counter(outcomes).most_common()
    if len(counts) < 2:
        return outcomes[0] if outcomes else "measured"
    return ", ".join(f"{outcome} in {count}" for outcome, count in counts)


def _claimed(check: RateResult) -> float:
    return check.run.curve.predicted if check.run and check.rate else np.nan


Outcomes = tuple[str, Sequence[str]]  # a finding, and what each piece of its evidence came to


def _rates(found: Found) -> Outcomes:
    shown, checks = found.closest, found.checks
    if not shown.rate:
        return f"slope {_span([check.final_slope for check in checks])}", []
    scale = ""
    if shown.axis.log_log:  # there a slope is far from steady
        scale = f" in {against(shown.axis)} ({number(shown.slope)} over all sizes)"
    among = f"; the closest of {len(checks)} checks" if checks[1:] else ""
    return (
        f"slope {estimate_text(shown.final_slope, shown.final_interval)} against "
        f"{number(_claimed(shown))}{scale}, up to n = {size_text(shown.sizes[-1])}{among}",
        [check.verdict for check in checks],
    )


def log_factors(found: Found) -> list[LogFactor]:
    by_mass = found.claim.kind == "mass"
    return [LogFactor.in_mass(found.checks)] if by_mass else list(map(LogFactor.in_n, found.checks))


def _log_factor(found: Found) -> Outcomes:
    factors = log_factors(found)
    return "; ".join(each.text() for each in factors), [each.status() for each in factors]


def _ordering(found: Found) -> Outcomes:
    pairs = found.study.comparisons
    return f"slopes differ by {_span([p.difference for p in pairs])}", [p.found for p in pairs]


def _ratios(found: Found) -> Outcomes:
    names = {check.name for check in found.checks}
    if not (pairs := [pair for pair in found.study.comparisons if pair.second in names]):
        raise found.lacking()
    ratios, differences = [pair.ratio for pair in pairs], [pair.difference for pair in pairs]
    return f"errors × {_span(ratios, 2)}; slopes differ by {_span(differences)}", []


def _outcome(found: Found) -> Outcomes:
    parts = []
    for each in found.study.outcomes[found.claim.metric]:
        text = percent if each.mean.max() <= 1 else "{:.3g}".format
        ends = (f"{text(each.mean[k])} at n = {size_text(each.sizes[k])}" for k in (0, -1))
        parts.append(f"{each.point.group.partition(':')[0]}: {', '.join(ends)}")
    return "; ".join(parts), []


def _conditions(found: Found) -> Outcomes:
    """A check that could not have supported the condition is left out of the count."""
    conditions = [
        (name, each)
        for name in dict.fromkeys(check.name for check in found.checks)
        for each in found.study.conditions.get(name, ())
        if each.label in found.claim.conditions
    ]
    if not conditions:
        raise found.lacking()
    if not (counted := [(name, each) for name, each in conditions if each.counts]):
        return "not counted, as no check of it could fail", [c.status for _, c in conditions]
    worst = worst_of(each for _, each in counted)
    name = next(name for name, each in counted if each is worst)
    return f"The worst case is “{name}”. {worst.reason}", [each.status for _, each in counted]


_FINDERS: dict[str, Callable[[Found], Outcomes]] = {
    "rates": _rates,
    "log factor": _log_factor,
    "mass": _log_factor,
    "ordering": _ordering,
    "ratios": _ratios,
    "outcome": _outcome,
    "conditions": _conditions,
}


def _span(values: Sequence[float], digits: int = 3) -> str:
    return " to ".join(dict.fromkeys(number(end(values), digits) for end in (min, max)))
