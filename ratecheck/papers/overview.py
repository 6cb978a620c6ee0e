"""The table that opens the verification report: a row for each claim, with one short finding."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ratecheck.core.text import interval_text, number, percent, size_text
from ratecheck.metrics import metric_label
from ratecheck.papers.claims import CLAIMS, Claim
from ratecheck.papers.pooling import grouped
from ratecheck.papers.reproduction import REPRODUCTION
from ratecheck.papers.seeds import Checked, Verified

BAD = ("violated", "contradicted", "disagrees")
OPEN = ("inconclusive", "no clear difference")
GOOD = ("holds", "supported", "agrees")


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


def overview(studies: list[Verified], reproduction: dict[str, Any] | None) -> dict[str, list[Row]]:
    """The rows, under the heading that says whose claims they are."""
    parts: dict[str, list[Row]] = {
        "The papers' claims": [],
        "Beyond the papers": [],
        "Outside a theorem's assumptions, and not counted for it": [],
        "Negative controls": [],
        "Other studies": [],
    }
    theirs, ours, outside, controls, others = parts.values()
    by_name = {study.name: study for study in studies}
    for claim in CLAIMS:
        if (study := by_name.get(claim.study)) and (cells := _FINDERS[claim.kind](claim, study)):
            (ours if claim.ours else theirs).append(
                Row(claim.label, claim.statement, *cells, study.anchor)
            )
    if reproduction:
        theirs += _table_rows(reproduction)
    for study in studies:
        claims = [check for check in study.checks if check.expect == "holds"]
        for apart in grouped((check for check in claims if check.unmet), "unmet"):
            outside.append(Row(study.name, _names(apart), *_slopes(apart), study.anchor))
        if found := [check for check in study.checks if check.expect != "holds"]:
            controls.append(
                Row(study.name, "None of these may pass", *_controls(found), study.anchor)
            )
            if cells := _condition_controls(claims, found):
                statement = "Each supported condition must fail in a control"
                controls.append(Row(study.name, statement, *cells, study.anchor))
        if claims and study.name not in {claim.study for claim in CLAIMS}:
            others.append(Row(study.name, study.runs[0].title, *_slopes(claims), study.anchor))
    return {heading: rows for heading, rows in parts.items() if rows}


def _names(checks: Sequence[Checked]) -> str:
    results = [check.runs[0] for check in checks]
    metrics = {metric_label(result.metric) for result in results}
    names = "; ".join(dict.fromkeys(result.group for result in results))
    return f"{metrics.pop()} for {names}" if len(metrics) == 1 else names


def _counted(claim: Claim, study: Verified) -> list[Checked]:
    def bears(check: Checked) -> bool:
        first = check.runs[0]
        source = first.rate.source if first.rate else ""
        return (
            first.name.startswith(claim.cases)
            and claim.source in ("", source)
            and claim.metric in ("", first.metric)
        )

    return [
        check
        for check in study.checks
        if check.expect == "holds" and not check.unmet and bears(check)
    ]


def _rates(claim: Claim, study: Verified) -> Cells | None:
    return _slopes(checks) if (checks := _counted(claim, study)) else None


def _slopes(checks: Sequence[Checked]) -> Cells:
    """Of several checks, the one whose slope is least favourable to the claim is shown."""
    results = [check.pooled for check in checks]
    if not any(result.rate for result in results):
        return Cells(f"slope {_span([result.slope for result in results])}", "no claim")
    shown = max(
        results,
        key=lambda result: np.nan_to_num(result.axis.sign * (result.slope - result.predicted)),
    )
    scale = f", in {shown.axis.against}" if shown.axis.log_log else ""
    measured = f"{number(shown.slope)} {interval_text(shown.interval)}"
    finding = f"{measured} against {number(shown.predicted)}{scale}"
    return _judged(finding, checks)


def _controls(checks: Sequence[Checked]) -> Cells:
    found = Counter(check.verdict for check in checks if not check.surprise)
    odd = [check for check in checks if check.surprise]
    passed = any(run.verdict == "holds" for check in odd for run in check.runs)
    return Cells(
        ", ".join(
            [
                *(f"{count} {verdict}" for verdict, count in found.items()),
                *(check.text for check in odd),
            ]
        ),
        f"as expected in {found.total()} of {len(checks)}",
        "violated" if passed else "inconclusive" if odd else "holds",
    )


def _condition_controls(claims: Sequence[Checked], controls: Sequence[Checked]) -> Cells | None:
    def labels(checks: Sequence[Checked], status: str) -> set[str]:
        conditions = (each for check in checks for each in check.conditions)
        return {each.runs[0].label for each in conditions if each.status == status}

    if not (supported := labels(claims, "supported")):
        return None
    untried = supported - labels(controls, "contradicted")
    return Cells(
        f"none fails {', '.join(sorted(untried))}" if untried else "each is contradicted",
        f"as expected in {len(supported - untried)} of {len(supported)}",
        "inconclusive" if untried else "holds",
    )


def _exponents(claim: Claim, study: Verified) -> Cells | None:
    if not (checks := _counted(claim, study)):
        return None
    gaps = [check.pooled.slope - check.pooled.predicted for check in checks]
    return _judged(f"slope less exponent: {_span(gaps)}", checks)


def _log_power(claim: Claim, study: Verified) -> Cells | None:
    """A value is rejected if it lies outside the interval of every check."""
    checks = _counted(claim, study)
    found = [power for check in checks if (power := check.pooled.implied_log_power)]
    if not found:
        return None

    lows, highs = np.transpose([each.interval() for each in found])

    def said(value: float, too_small: str = "is too small") -> str:
        if (lows > value).all() or (highs < value).all():
            return too_small if lows[0] > value else "is too large"
        return "fits" if ((lows <= value) & (value <= highs)).all() else "is in doubt"

    shown = max(found, key=lambda each: each.value)
    finding = (
        f"log power {number(shown.value, 2)} {interval_text(shown.interval(), 2)}: "
        f"0 {said(0, 'is rejected')}, 1/3 {said(1 / 3)}"
    )
    return Cells(finding, "measured") if claim.ours else _judged(finding, checks)


def _ordering(claim: Claim, study: Verified) -> Cells | None:
    if not (pairs := study.comparisons):
        return None
    finding = f"differences in slope: {_span([pair.pooled.difference for pair in pairs])}"
    outcomes = [pair.outcome for pair in pairs]
    return _tallied(finding, outcomes)._replace(
        tone="violated"
        if "shallower" in outcomes
        else "holds"
        if set(outcomes) == {"steeper"}
        else "inconclusive"
    )


def _ratios(claim: Claim, study: Verified) -> Cells | None:
    pairs = [
        pair.pooled for pair in study.comparisons if pair.pooled.second.startswith(claim.cases)
    ]
    if not pairs:
        return None
    ratios, differences = [pair.ratio for pair in pairs], [pair.difference for pair in pairs]
    return Cells(f"errors × {_span(ratios, 2)}; slopes differ by {_span(differences)}", "measured")


def _outcome(claim: Claim, study: Verified) -> Cells | None:
    summaries = study.pooled.outcomes.get(claim.metric, [])
    first = next((each for each in summaries if each.name.startswith(claim.cases)), None)
    if first is None:
        return None
    text = percent if first.share else "{:.3g}".format
    ends = (f"{text(first.mean[k])} at n = {size_text(first.sizes[k])}" for k in (0, -1))
    return Cells(", ".join(ends), "measured")


def _conditions(claim: Claim, study: Verified) -> Cells | None:
    """The controls are left out. So, from the count, is any check that could not have supported it."""
    found = [
        (check.runs[0].name.partition(":")[0], condition)
        for check in study.checks
        if check.expect == "holds"
        for condition in check.conditions
        if condition.runs[0].label in claim.conditions
    ]
    if not found:
        return None
    if not (counted := [(name, each) for name, each in found if each.counts]):
        return _tallied("not counted", [each.status for _, each in found])._replace(tone="no-claim")
    name, worst = max(
        counted,
        key=lambda pair: (
            pair[1].status in BAD,
            pair[1].status in OPEN,
            pair[1].runs[0].value or 0,
        ),
    )
    finding = worst.runs[0].finding or worst.status
    return _tallied(
        finding if worst.status in GOOD else f"{name}: {finding}",
        [each.status for _, each in counted],
    )


_FINDERS = {
    "rates": _rates,
    "exponents": _exponents,
    "log power": _log_power,
    "ordering": _ordering,
    "ratios": _ratios,
    "outcome": _outcome,
    "conditions": _conditions,
}


def _table_rows(reproduction: dict[str, Any]) -> Iterator[Row]:
    stars, cells = reproduction["gamma_star"], reproduction["cells"]
    same = [
        "agrees" if round(row["computed"], 4) == row["published"] else "disagrees" for row in stars
    ]
    computed = ", ".join(number(row["computed"], 4) for row in stars)
    yield Row(
        "Table 1", "γ*, if exp(-0.4 t) is read as exp(-t)", *_tallied(computed, same), REPRODUCTION
    )

    furthest = max(cells, key=lambda cell: cell["error"]["published"] - cell["error"]["max"])
    finding = "furthest: {published:.2f} printed, {min:.2f} to {max:.2f} here".format(
        **furthest["error"]
    )
    verdicts = (cell["verdict"] for cell in cells)
    yield Row(
        "Table 2", "L1 errors of the posterior median", *_tallied(finding, verdicts), REPRODUCTION
    )


def _span(values: Sequence[float], digits: int = 3) -> str:
    return " to ".join(dict.fromkeys(number(end(values), digits) for end in (min, max)))


def _judged(finding: str, checks: Sequence[Checked]) -> Cells:
    """The verdicts that the seeds agree on and, if they are others, those of their pooled data."""
    each, together = [c.verdict for c in checks], [c.pooled.verdict for c in checks]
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
