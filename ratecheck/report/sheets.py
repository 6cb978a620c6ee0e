"""The tables of a report, laid out once for the terminal, the page, Markdown and LaTeX."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

from ratecheck.core.records import UNNAMED
from ratecheck.core.text import interval_text, number, size_text, value_text
from ratecheck.metrics import metric_label
from ratecheck.rates.formula import Formula
from ratecheck.report import wording
from ratecheck.report.findings import Findings
from ratecheck.verdict.comparison import Comparison
from ratecheck.verdict.result import Judgement


class Cell(NamedTuple):
    """`tone` is a verdict to colour it by, and `check` the number of the check that it leads to."""

    text: str
    kind: Literal["words", "number"] = "words"
    formula: Formula | None = None
    tone: str = ""
    check: int | None = None


class Sheet(NamedTuple):
    heading: list[Cell]
    rows: list[list[Cell]]
    caption: str = ""


def figure_cell(text: str) -> Cell:
    return Cell(text, "number")


def _parameter(name: str) -> Cell:
    return Cell(name, formula=Formula(wording.short_name(name)))


def _rate(check: Judgement) -> Cell:
    return Cell(check.rate.text, formula=check.rate.formula) if check.rate else Cell("none")


def _labels(findings: Findings, items: Sequence[Any]) -> dict[Cell, list[Cell]]:
    """The columns that say what each row is: its name, and the grid's values."""
    columns = {Cell("check"): [Cell(each.group or each.name) for each in items]}
    for name in findings.parameters:
        values = (each.parameters.get(name, "") for each in items)
        columns[_parameter(name)] = [Cell(value_text(value)) for value in values]
    return columns


def sheet_of(columns: dict[Cell, list[Cell]], caption: str = "") -> Sheet:
    heading = [head._replace(kind=cells[0].kind) for head, cells in columns.items()]
    return Sheet(heading, [list(row) for row in zip(*columns.values(), strict=True)], caption)


def verdict_columns(findings: Findings) -> dict[Cell, list[Cell]]:
    """What each check is, what it claims, and its slope."""
    checks = findings.checks
    columns = _labels(findings, checks)
    columns[Cell("check")] = [
        cell._replace(check=k) for k, cell in enumerate(columns[Cell("check")])
    ]
    if any(check.metric not in (UNNAMED, check.name) for check in checks):
        columns[Cell("metric")] = [Cell(metric_label(check.metric)) for check in checks]
    powers = any(check.pure_power is not None for check in checks)
    if any(check.rate for check in checks):
        columns[Cell("claimed rate")] = [_rate(check) for check in checks]
        predicted = Cell("predicted (pure power)" if powers else "predicted")
        columns[predicted] = [figure_cell(wording.predicted_text(check)) for check in checks]
    columns[Cell("slope")] = [figure_cell(number(check.slope)) for check in checks]
    columns[Cell(f"{100 * checks[0].level:.3g}% interval")] = [
        figure_cell(interval_text(check.interval)) for check in checks
    ]
    return columns


def verdict_sheet(findings: Findings, *, tails: bool = True) -> Sheet | None:
    if not (checks := findings.checks):
        return None
    columns = verdict_columns(findings)
    if tails and (kinds := {check.tails.of for check in checks if check.tails and check.has_tail}):
        what = kinds.pop() if len(kinds) == 1 else "mass or share"
        columns[Cell(f"{what} outside J·εₙ")] = [
            Cell(c.tails.brief if c.tails and c.has_tail else "") for c in checks
        ]
    columns[Cell("verdict")] = [Cell(wording.verdict_text(c), tone=c.verdict) for c in checks]
    return sheet_of(columns, scale_caption(checks))


def scale_caption(checks: Sequence[Judgement]) -> str:
    scales = {check.axis.against for check in checks}
    return "" if scales == {"log n"} else f"Slopes are against {' or '.join(sorted(scales))}."


def two_way_sheets(findings: Findings) -> Iterator[Sheet]:
    """For a grid in which two names or more vary: the first down, and the second across."""
    varying = [name for name, values in findings.parameters.items() if len(values) > 1]
    if len(varying) < 2:
        return
    down, across = varying[:2]
    tables: dict[str, dict[tuple[str, str], Cell]] = defaultdict(dict)
    for k, check in enumerate(findings.checks):
        if down in check.parameters and across in check.parameters:
            rest = [
                f"{name} = {value_text(v)}"
                for name, v in check.parameters.items()
                if name not in (down, across)
            ]
            metric = [] if check.metric == UNNAMED else [metric_label(check.metric)]
            claim = f" ({number(check.predicted)}) {check.verdict}" if check.rate else ""
            place = value_text(check.parameters[down]), value_text(check.parameters[across])
            cell = Cell(number(check.slope) + claim, "number", tone=check.verdict, check=k)
            tables[", ".join([check.group, *metric, *rest])][place] = cell
    for label, cells in tables.items():
        rows, columns = (list(dict.fromkeys(place[k] for place in cells)) for k in (0, 1))
        heading = [
            Cell(
                f"{across} = {value}",
                "number",
                Formula("=", (Formula(wording.short_name(across)), Formula(value))),
            )
            for value in columns
        ]
        body = [
            [Cell(row), *(cells.get((row, column), Cell("")) for column in columns)] for row in rows
        ]
        yield Sheet(
            [_parameter(down), *heading], body, f"{label}: the slope (and the predicted one)."
        )


def comparison_columns(pairs: Sequence[Comparison]) -> dict[Cell, list[Cell]]:
    columns = {
        "check": [Cell(pair.second) for pair in pairs],
        "against": [Cell(pair.first) for pair in pairs],
        "metric": [Cell(metric_label(pair.metric)) for pair in pairs],
        "difference in slope": [
            figure_cell(f"{number(p.difference)} {interval_text(p.interval)}") for p in pairs
        ],
        "ratio of errors": [
            figure_cell(f"{number(p.ratio, 2)} {interval_text(p.ratio_interval, 2)}") for p in pairs
        ],
    }
    return {Cell(name): cells for name, cells in columns.items()}


def comparison_sheet(findings: Findings) -> Sheet | None:
    if not (pairs := findings.comparisons):
        return None
    outcomes = [
        Cell(wording.comparison_text(p), tone="" if p.as_expected else "violated") for p in pairs
    ]
    return sheet_of(comparison_columns(pairs) | {Cell("outcome"): outcomes})


def outcome_sheets(findings: Findings, most_sizes: int = 8) -> Iterator[Sheet]:
    """For each outcome that is not judged, its mean at sizes from the first to the last."""
    for outcome, found in findings.outcomes.items():
        sizes = sorted({n for each in found for n in each.sizes.tolist()})
        steps = min(len(sizes), most_sizes) - 1
        shown = [sizes[k * (len(sizes) - 1) // max(steps, 1)] for k in range(steps + 1)]
        columns = _labels(findings, found)
        texts = [
            {
                n: wording.mean_text(mean, low, high, each.share)
                for n, mean, low, high in zip(
                    each.sizes.tolist(), each.mean, each.low, each.high, strict=True
                )
            }
            for each in found
        ]
        for n in shown:
            columns[Cell(f"{found[0].variable} = {size_text(n)}")] = [
                figure_cell(row.get(n, "")) for row in texts
            ]
        yield sheet_of(columns, f"{outcome}: the mean over replicates, with its 95% interval.")


def paper_sheets(findings: Findings) -> list[Sheet]:
    """Those of table.md and table.tex."""
    sheets = (
        verdict_sheet(findings, tails=False),
        *two_way_sheets(findings),
        comparison_sheet(findings),
        *outcome_sheets(findings, 4),
    )
    return [sheet for sheet in sheets if sheet]
