"""What the commands print."""

import tomllib

from rich.console import Console
from rich.table import Table
from rich.text import Text

from ratecheck.metrics import METRICS, metric_label
from ratecheck.report.wording import interval_text, number, outcome_text, overall, verdict_text
from ratecheck.study.catalog import shipped_studies
from ratecheck.study.findings import Findings

STYLES = {"holds": "green", "violated": "red", "inconclusive": "yellow", "no claim": ""}


def print_findings(findings: Findings, console: Console) -> None:
    table = Table(box=None, pad_edge=False)
    for heading in ("check", "metric", "slope", "95% interval", "predicted", "verdict"):
        table.add_column(heading, overflow="fold", no_wrap=heading != "check")
    for item in findings.items:
        result = item.result
        table.add_row(
            result.name,
            metric_label(result.metric),
            number(result.slope),
            interval_text(result),
            number(result.predicted),
            Text(verdict_text(item), STYLES[result.verdict]),
        )
    console.print(f"\n{findings.manifest.title}\n", style="bold")
    console.print(table)
    console.print()
    for item in findings.items:
        result = item.result
        if not item.as_expected or result.replicates.troubled.any():
            console.print(f"{result.name}, {metric_label(result.metric)}: {result.reason}")
            for note in result.notes:
                console.print(f"  {note}")
    for pair in findings.comparisons:
        found = pair.result
        console.print(
            f"{found.second} against {found.first}, {metric_label(found.metric)}: {outcome_text(pair)}; "
            f"difference {number(found.difference)} {interval_text(found)}"
        )
    console.print(overall(findings))


def print_catalog(console: Console) -> None:
    from ratecheck.models import MODELS  # a report has no need of the samplers
    from ratecheck.truths import TRUTHS

    studies = {name: path.read_text("utf-8") for name, path in shipped_studies().items()}
    sections = {
        "Studies": {name: tomllib.loads(text)["title"] for name, text in studies.items()},
        "Models": {name: _first_line(model) for name, model in MODELS.items()},
        "Truths": {name: _first_line(truth) for name, truth in TRUTHS.items()},
        "Metrics": METRICS,
    }
    for heading, entries in sections.items():
        table = Table(box=None, show_header=False)
        table.add_column(min_width=20, no_wrap=True)
        for row in entries.items():
            table.add_row(*row)
        console.print(heading, style="bold")
        console.print(table, soft_wrap=False)


def _first_line(documented: type) -> str:
    return (documented.__doc__ or "").splitlines()[0]
