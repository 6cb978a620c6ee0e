"""One report on several studies, each perhaps under several seeds."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ratecheck.report import wording
from ratecheck.report.claims import CLAIMS, Claim
from ratecheck.report.figures import encoded, rate_figure
from ratecheck.report.files import slug, write_whole
from ratecheck.report.page import render
from ratecheck.study.findings import Finding, Findings


@dataclass(frozen=True)
class Checked:
    """One check under each seed. The first seed's numbers are the ones shown."""

    runs: list[Finding]

    @property
    def verdict(self) -> str:
        return _agreed(run.result.verdict for run in self.runs)

    @property
    def as_expected(self) -> bool:
        return self.verdict in (self.runs[0].check.expect, "no claim")

    @property
    def text(self) -> str:
        if len({run.result.verdict for run in self.runs}) > 1:
            return (
                f"inconclusive: the seeds give {', '.join(run.result.verdict for run in self.runs)}"
            )
        texts = {wording.verdict_text(run) for run in self.runs}
        return texts.pop() if len(texts) == 1 else self.verdict

    @property
    def conditions(self) -> list[tuple[Any, str]]:
        """Each condition, with the status that the seeds agree on."""
        each = zip(*(run.conditions for run in self.runs if run.conditions), strict=False)
        return [(seeds[0], _agreed(one.status for one in seeds)) for seeds in each]


def _agreed(outcomes: Iterable[str]) -> str:
    distinct = set(outcomes)
    return distinct.pop() if len(distinct) == 1 else "inconclusive"


@dataclass(frozen=True)
class Verified:
    """One study under each seed."""

    runs: list[Findings]

    @property
    def name(self) -> str:
        return self.runs[0].manifest.name

    @property
    def anchor(self) -> str:
        return slug(self.runs[0].manifest.title)

    @property
    def checks(self) -> list[Checked]:
        grouped: dict[tuple[str, str], list[Finding]] = {}
        for item in (item for run in self.runs for item in run.items):
            grouped.setdefault((item.result.name, item.result.metric), []).append(item)
        return [Checked(runs) for runs in grouped.values()]


class Row(NamedTuple):
    """A line of the opening table."""

    label: str
    statement: str
    predicted: str
    measured: str
    verdict: str
    anchor: str


def write_verification(
    runs: Sequence[Findings], reproduction: dict[str, Any] | None, folder: Path
) -> tuple[Path, int]:
    """Write report.html and README.md. Returns the page's path and the exit status."""
    by_source: dict[tuple[str, str], list[Findings]] = {}
    for run in runs:
        by_source.setdefault((run.manifest.name, run.manifest.source), []).append(run)
    studies = [Verified(seeds) for seeds in by_source.values()]
    values = {
        "studies": studies,
        "rows": list(_rows(studies, reproduction)),
        "reproduction": reproduction,
    }
    images = {
        study.anchor: [
            encoded(rate_figure(check.runs[0].result), "png", dpi=80) for check in study.checks
        ]
        for study in studies
    }
    write_whole(folder / "README.md", render("verification.md", **values).encode())
    page = write_whole(
        folder / "report.html", render("verification.html", **values, images=images).encode()
    )

    verdicts = {
        check.verdict for study in studies for check in study.checks if not check.as_expected
    }
    compared = {
        run.exit_status for run in runs if not all(pair.as_expected for pair in run.comparisons)
    }
    return page, 1 if verdicts - {
        "inconclusive"
    } or 1 in compared else 3 if verdicts or compared else 0


def _rows(studies: list[Verified], reproduction: dict[str, Any] | None) -> Iterator[Row]:
    by_name = {study.name: study for study in studies}
    for claim in CLAIMS:
        if claim.study in by_name:
            yield _row(claim, by_name[claim.study])
        elif claim.remark and "conditions" in by_name:
            yield Row(
                claim.label,
                claim.statement,
                "",
                claim.remark,
                "not checkable",
                by_name["conditions"].anchor,
            )
    if reproduction:
        yield from _table_rows(reproduction)
    for study in studies:
        controls = [check for check in study.checks if check.runs[0].check.expect != "holds"]
        for check in controls:
            yield _rate_row(
                "Negative control",
                check.runs[0].result.name.removeprefix("control, "),
                [check],
                study,
            )
        if study.name not in {claim.study for claim in CLAIMS} and len(controls) < len(
            study.checks
        ):
            claims = [check for check in study.checks if check.runs[0].check.expect == "holds"]
            yield _rate_row(study.name, study.runs[0].manifest.title, claims, study)


def _row(claim: Claim, study: Verified) -> Row:
    if not claim.conditions:
        checks = [
            c
            for c in study.checks
            if c.runs[0].check.expect == "holds" and claim.source in ("", c.runs[0].check.source)
        ]
        return _rate_row(claim.label, claim.statement, checks, study)
    found = [
        (check.runs[0].result.name, condition.label, status)
        for check in study.checks
        for condition, status in check.conditions
        if condition.label in claim.conditions
    ]
    doubts = "; ".join(
        f"{label} for {name}" for name, label, status in found if status != "supported"
    )
    measured = f"Not supported: {doubts}" if doubts else "Every ratio is bounded"
    return Row(
        claim.label,
        claim.statement,
        "",
        measured,
        _tally(status for *_, status in found),
        study.anchor,
    )


def _rate_row(label: str, statement: str, checks: list[Checked], study: Verified) -> Row:
    """Of several checks, the row shows the one whose slope is least favourable to the claim."""
    results = [check.runs[0].result for check in checks]
    if not results:
        return Row(label, statement, "", "", "not run", study.anchor)
    shown = max(results, key=lambda result: result.slope - np.nan_to_num(result.predicted))
    measured = f"{wording.number(shown.slope)} {wording.interval_text(shown)}"
    verdict = checks[0].text if len(checks) == 1 else _tally(check.verdict for check in checks)
    return Row(label, statement, wording.number(shown.predicted), measured, verdict, study.anchor)


def _tally(outcomes: Iterable[str]) -> str:
    counts = Counter(outcomes)
    return (
        ", ".join(f"{outcome} in {count}" for outcome, count in counts.most_common())
        + f" of {counts.total()}"
    )


def _table_rows(reproduction: dict[str, Any]) -> Iterator[Row]:
    stars, cells, anchor = reproduction["gamma_star"], reproduction["cells"], "section-4-3"
    published, computed = (
        ", ".join(f"{row[key]:.4f}" for row in stars) for key in ("published", "computed")
    )
    verdict = (
        "agrees, with exp(-t) for the printed exp(-0.4 t)" if published == computed else "disagrees"
    )
    yield Row("Table 1", "γ* for the three intensities", published, computed, verdict, anchor)
    outcomes = ("disagrees" if cell["disagrees"] else "agrees" for cell in cells)
    yield Row(
        "Table 2",
        "L1 errors of the posterior median",
        "",
        f"{reproduction['data_sets']} data sets a cell",
        _tally(outcomes),
        anchor,
    )
