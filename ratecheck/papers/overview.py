"""The table that opens the verification report: a row for each claim, with one short finding."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ratecheck.core.errors import InputError
from ratecheck.core.groups import grouped
from ratecheck.core.text import estimate_text, number, percent, size_text
from ratecheck.metrics import metric_label
from ratecheck.papers.claims import CLAIMS, PaperClaim, study_of
from ratecheck.papers.reproduction import REPRODUCTION
from ratecheck.papers.reproduction.numbers import Reproduced
from ratecheck.papers.seeds import Seeds, Verified, agreed
from ratecheck.report.phrases import against
from ratecheck.report.wording import verdict_text
from ratecheck.results.result import RateResult

Checks = Sequence[Seeds[RateResult]]

BAD = ("violated", "contradicted", "disagrees", "shallower")
OPEN = ("inconclusive", "no clear difference")
GOOD = ("holds", "supported", "agrees", "steeper")


class Cells(NamedTuple):
    """`tone` is the verdict that colours the row."""

    finding: str
    verdict: str
    tone: str = "no-claim"


class Row(NamedTuple):
    """`anchor` leads to the evidence."""

    label: str
    statement: str
    finding: str
    verdict: str
    tone: str
    anchor: str


def overview(studies: list[Verified], reproductions: Sequence[Reproduced]) -> dict[str, list[Row]]:
    """The rows, under the heading that says whose claims they are."""
    parts: dict[str, list[Row]] = {
        "The papers' claims": [],
        "Beyond the papers": [],
        "Outside a theorem's assumptions, and not counted for it": [],
        "Negative controls": [],
        "Other studies": [],
    }
    theirs, ours, outside, controls, others = parts.values()
    shipped = {study_of(_id(check)): study for study in studies for check in study.checks}
    for claim in CLAIMS:
        if study := shipped.get(study_of(claim.id)):
            cells = _FINDERS[claim.kind](claim, study, _evidence(claim, study))
            (ours if claim.ours else theirs).append(
                Row(claim.label, claim.statement, *cells, study.anchor)
            )
    theirs += _table_rows(reproductions) if reproductions else ()
    cited = [shipped.get(study_of(claim.id)) for claim in CLAIMS]
    for study in studies:
        claims = [check for check in study.checks if check.pooled.expect == "holds"]
        for apart in grouped(filter(_unmet, claims), _unmet):
            outside.append(Row(study.name, _names(apart), *_slopes(apart), study.anchor))
        if found := [check for check in study.checks if check.pooled.expect != "holds"]:
            controls.append(
                Row(study.name, "None of these may pass", *_controls(found), study.anchor)
            )
            if failing := _condition_controls(study, claims, found):
                statement = "Each supported condition must fail in a control"
                controls.append(Row(study.name, statement, *failing, study.anchor))
        if claims and all(study is not each for each in cited):
            others.append(Row(study.name, study.runs[0].title, *_slopes(claims), study.anchor))
    return {heading: rows for heading, rows in parts.items() if rows}


def _id(check: Seeds[RateResult]) -> str:
    return check.pooled.origin.id if check.pooled.origin else ""


def _unmet(check: Seeds[RateResult]) -> tuple[str, ...]:
    """The assumptions of its theorem that it does not meet."""
    return check.pooled.rate.unmet if check.pooled.rate else ()


def _evidence(claim: PaperClaim, study: Verified) -> Checks:
    """Controls are no evidence for a claim, and nor are cases outside its theorem."""
    checks = [c for c in study.checks if _id(c) == claim.id and c.pooled.expect == "holds"]
    if claim.kind not in ("outcome", "conditions"):
        checks = [c for c in checks if claim.metric in ("", c.pooled.metric) and not _unmet(c)]
    if not checks:
        raise _lacking(claim)
    return checks


def _lacking(claim: PaperClaim) -> InputError:
    return InputError(
        f"there is no evidence for {claim.label} ({claim.statement}): it needs a case with "
        f"id = {claim.id!r} that meets the theorem's assumptions"
    )


def _names(checks: Checks) -> str:
    metrics = {metric_label(check.pooled.metric) for check in checks}
    names = "; ".join(dict.fromkeys(check.pooled.point.group for check in checks))
    return f"{metrics.pop()} for {names}" if len(metrics) == 1 else names


def _slopes(checks: Checks) -> Cells:
    """Of several checks, the one whose slope is least favourable to the claim is shown."""
    results = [check.pooled for check in checks]
    if not any(result.rate for result in results):
        return Cells(f"slope {_span([result.slope for result in results])}", "no claim")
    shown = max(
        results,
        key=lambda result: np.nan_to_num(result.axis.sign * (result.slope - result.predicted)),
    )
    scale = f", in {against(shown.axis)}" if shown.axis.log_log else ""
    measured = estimate_text(shown.slope, shown.interval)
    return _judged(f"{measured} against {number(shown.predicted)}{scale}", checks)


def _controls(checks: Checks) -> Cells:
    odd = [check for check in checks if not all(run.as_expected for run in check.runs)]
    found = Counter(check.outcome for check in checks if check not in odd)
    passed = any(run.verdict == "holds" for check in odd for run in check.runs)
    counts = [f"{count} {verdict}" for verdict, count in found.items()]
    return Cells(
        ", ".join(counts + [check.text(verdict_text) for check in odd]),
        f"as expected in {found.total()} of {len(checks)}",
        "violated" if passed else "inconclusive" if odd else "holds",
    )


def _condition_controls(study: Verified, claims: Checks, controls: Checks) -> Cells | None:
    def labels(checks: Checks, status: str) -> set[str]:
        conditions = (each for check in checks for each in study.conditions(check.pooled.name))
        return {each.pooled.label for each in conditions if each.outcome == status}

    if not (supported := labels(claims, "supported")):
        return None
    untried = supported - labels(controls, "contradicted")
    return Cells(
        f"none fails {', '.join(sorted(untried))}" if untried else "each is contradicted",
        f"as expected in {len(supported - untried)} of {len(supported)}",
        "inconclusive" if untried else "holds",
    )


def _exponents(claim: PaperClaim, study: Verified, checks: Checks) -> Cells:
    gaps = [check.pooled.slope - check.pooled.predicted for check in checks]
    return _judged(f"slope less exponent: {_span(gaps)}", checks)


def _log_power(claim: PaperClaim, study: Verified, checks: Checks) -> Cells:
    found = [power for check in checks if (power := check.pooled.implied_log_power)]
    shown = max(found, key=lambda each: each.value)
    finding = f"log power {estimate_text(shown.value, shown.interval(), 2)} over these sizes"
    return Cells(finding, "measured") if claim.ours else _judged(finding, checks)


def _ordering(claim: PaperClaim, study: Verified, checks: Checks) -> Cells:
    pairs = study.comparisons
    finding = f"differences in slope: {_span([pair.pooled.difference for pair in pairs])}"
    return _tallied(finding, [pair.outcome for pair in pairs])


def _ratios(claim: PaperClaim, study: Verified, checks: Checks) -> Cells:
    names = {check.pooled.name for check in checks}
    if not (pairs := [pair.pooled for pair in study.comparisons if pair.pooled.second in names]):
        raise _lacking(claim)
    ratios, differences = [pair.ratio for pair in pairs], [pair.difference for pair in pairs]
    return Cells(f"errors × {_span(ratios, 2)}; slopes differ by {_span(differences)}", "measured")


def _outcome(claim: PaperClaim, study: Verified, checks: Checks) -> Cells:
    (found,) = (s for s in study.pooled.outcomes[claim.metric] if s.point == checks[0].pooled.point)
    text = percent if found.share else "{:.3g}".format
    ends = (f"{text(found.mean[k])} at n = {size_text(found.sizes[k])}" for k in (0, -1))
    return Cells(", ".join(ends), "measured")


def _conditions(claim: PaperClaim, study: Verified, checks: Checks) -> Cells:
    """A check that could not have supported the condition is left out of the count."""
    found = [
        (name, condition)
        for name in dict.fromkeys(check.pooled.name for check in checks)
        for condition in study.conditions(name)
        if condition.pooled.label in claim.conditions
    ]
    if not found:
        raise _lacking(claim)
    if not (counted := [(name, c) for name, c in found if any(run.counts for run in c.runs)]):
        return _tallied("not counted", [each.outcome for _, each in found])._replace(
            tone="no-claim"
        )
    name, worst = max(
        counted, key=lambda c: (c[1].outcome in BAD, c[1].outcome in OPEN, c[1].pooled.value or 0)
    )
    finding = worst.pooled.finding if worst.outcome in GOOD else f"{name}: {worst.pooled.finding}"
    return _tallied(finding, [each.outcome for _, each in counted])


_FINDERS: dict[str, Callable[[PaperClaim, Verified, Checks], Cells]] = {
    "rates": lambda claim, study, checks: _slopes(checks),
    "exponents": _exponents,
    "log power": _log_power,
    "ordering": _ordering,
    "ratios": _ratios,
    "outcome": _outcome,
    "conditions": _conditions,
}


def _table_rows(runs: Sequence[Reproduced]) -> Iterator[Row]:
    stars = runs[0].gamma_star
    same = ["agrees" if round(row.computed, 4) == row.published else "disagrees" for row in stars]
    cells = _tallied(", ".join(number(row.computed, 4) for row in stars), same)
    yield Row("Table 1", "γ*, if exp(-0.4 t) is read as exp(-t)", *cells, REPRODUCTION)

    far = max((cell.error for cell in runs[0].cells), key=lambda error: error.published - error.max)
    finding = f"furthest: {far.published:.2f} printed, {far.min:.2f} to {far.max:.2f} here"
    seeds = zip(*(run.cells for run in runs), strict=True)
    cells = _tallied(finding, (agreed(cell.verdict for cell in each) for each in seeds))
    yield Row("Table 2", "L1 errors of the posterior median", *cells, REPRODUCTION)


def _span(values: Sequence[float], digits: int = 3) -> str:
    return " to ".join(dict.fromkeys(number(end(values), digits) for end in (min, max)))


def _judged(finding: str, checks: Checks) -> Cells:
    """The verdicts that the seeds agree on and, if they are others, those of their pooled data."""
    each, together = [c.outcome for c in checks], [c.pooled.verdict for c in checks]
    verdict = _tallied(finding, each).verdict
    if together != each:
        verdict += f"; pooled: {_tallied(finding, together).verdict}"
    return _tallied(finding, each + together)._replace(verdict=verdict)


def _tallied(finding: str, outcomes: Iterable[str]) -> Cells:
    """The row has the colour of its worst outcome."""
    counts = Counter(outcomes)
    parts = ", ".join(f"{outcome} in {count}" for outcome, count in counts.most_common())
    tones = (("violated", BAD), ("inconclusive", OPEN), ("holds", GOOD))
    tone = next((tone for tone, words in tones if counts.keys() & words), "no-claim")
    return Cells(
        finding, f"{parts} of {counts.total()}" if counts.total() > 1 else next(iter(counts)), tone
    )
