"""The tables of a report, laid out once for the terminal, the page, Markdown and LaTeX."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

from ratecheck.core.records import UNNAMED
from ratecheck.core.text import estimate_text, interval_text, number, size_text, value_text
from ratecheck.metrics import metric_label
from ratecheck.rates.formula import Formula
from ratecheck.report import wording
from ratecheck.report.phrases import scale
from ratecheck.verdict.dependence import Dependence
from ratecheck.verdict.evidence import Point

if TYPE_CHECKING:
    from ratecheck.results.comparison import Comparison
    from ratecheck.results.result import RateResult
    from ratecheck.results.results import Results


class Cell(NamedTuple):
    """`tone` is a verdict to colour it by, and `check` the number of the check that it leads to."""

    text: str
    kind: Literal["words", "number"] = "words"
    formula: Formula | None = None
    tone: str = ""
    check: int | None = None


Columns = dict[Cell | str, Sequence[Cell | str]]


class Sheet(NamedTuple):
    heading: list[Cell]
    rows: list[list[Cell]]
    caption: str = ""

    @classmethod
    def of(cls, columns: Mapping[Cell | str, Sequence[Cell | str]], caption: str = "") -> "Sheet":
        heading, *rows = (
            [Cell(cell) if isinstance(cell, str) else cell for cell in row]
            for row in (columns, *zip(*columns.values(), strict=True))
        )
        aligned = [
            head._replace(kind=cell.kind) for head, cell in zip(heading, rows[0], strict=True)
        ]
        return cls(aligned, rows, caption)

    @classmethod
    def of_rows(cls, rows: Sequence[Mapping[str, str]], caption: str = "") -> "Sheet":
        return cls.of({key: [row[key] for row in rows] for key in rows[0]}, caption)


def figures(texts: Iterable[str]) -> list[Cell]:
    return [Cell(text, "number") for text in texts]


def _parameter(name: str) -> Cell:
    return Cell(name, formula=Formula(wording.short_name(name)))


def _labels(points: Sequence[Point]) -> Columns:
    """The columns that say what each row is: its name, and the grid's values."""
    columns: Columns = {"check": [point.group for point in points]}
    for name in dict.fromkeys(name for point in points for name in point.parameters):
        columns[_parameter(name)] = [value_text(p.parameters.get(name, "")) for p in points]
    return columns


def verdict_sheet(checks: Sequence["RateResult"], *, tails: bool = True) -> Sheet:
    """What each check is, what it claims, its slope and its verdict."""
    columns = _labels([check.point for check in checks])
    columns["check"] = [Cell(check.point.group, check=k) for k, check in enumerate(checks)]
    if any(check.metric not in (UNNAMED, check.name) for check in checks):
        columns["metric"] = [metric_label(check.metric) for check in checks]
    if any(rates := [check.rate for check in checks]):
        columns["claimed rate"] = [Cell(r.text, formula=r.formula) if r else "none" for r in rates]
        if any(check.claim.options["bound"] != "upper" for check in checks):
            columns["bound"] = [check.claim.options["bound"] for check in checks]
        powers = any(check.pure_power is not None for check in checks)
        columns["predicted" + " (pure power)" * powers] = figures(
            map(wording.predicted_text, checks)
        )
    if not all(check.run and check.run.whole for check in checks):
        columns["overall slope"] = figures(number(check.slope) for check in checks)
        columns[f"final run from {checks[0].axis.name}"] = figures(
            size_text(check.run.curve.sizes[0]) if check.run else "" for check in checks
        )
    columns["slope"] = figures(number(check.final_slope) for check in checks)
    level = f"{100 * checks[0].level:.3g}% interval"
    columns[level] = figures(interval_text(check.final_interval) for check in checks)
    if tails and any(radii := list(map(wording.brief_mass, checks))):
        columns["J for 95%, first → last"] = radii
    columns["verdict"] = [Cell(wording.verdict_text(c), tone=c.verdict) for c in checks]
    scales = {scale(check.axis) or " against log n" for check in checks}
    usual = scales == {" against log n"}
    return Sheet.of(columns, "" if usual else f"Slopes are{' or'.join(sorted(scales))}.")


def dependence_sheet(found: Sequence[Dependence]) -> Sheet:
    columns: Columns = {
        "check": [each.check for each in found],
        "metric": [metric_label(each.metric) for each in found],
        "parameter": [_parameter(each.parameter) for each in found],
        "claimed exponent": figures(number(each.claimed) for each in found),
        "measured": figures(
            estimate_text(d.exponent, (d.low, d.high)) if d.tested else "" for d in found
        ),
        "verdict": [
            Cell(d.verdict if d.tested else "too few values", tone=d.verdict) for d in found
        ],
    }
    return Sheet.of(
        columns, "The dependence on what the rate scales with, under one constant for the grid."
    )


def two_way_sheets(results: "Results") -> Iterator[Sheet]:
    """For a grid in which two names or more vary: the first down, and the second across."""
    varying = [name for name, values in results.parameters.items() if len(values) > 1]
    if len(varying) < 2:
        return
    down, across = varying[:2]
    tables: dict[str, dict[tuple[str, str], Cell]] = defaultdict(dict)
    for k, check in enumerate(results.checks):
        rest = {name: value_text(value) for name, value in check.parameters.items()}
        if down in rest and across in rest:
            place = rest.pop(down), rest.pop(across)
            metric = [] if check.metric == UNNAMED else [metric_label(check.metric)]
            label = ", ".join([check.point.group, *metric, *map(" = ".join, rest.items())])
            claim = f" ({number(check.predicted)}) {check.verdict}" if check.rate else ""
            tables[label][place] = Cell(
                number(check.final_slope) + claim, "number", None, check.verdict, k
            )
    for label, cells in tables.items():
        rows, values = (list(dict.fromkeys(place[k] for place in cells)) for k in (0, 1))
        columns: Columns = {_parameter(down): rows}
        for value in values:
            equation = Formula("=", (Formula(wording.short_name(across)), Formula(value)))
            head = Cell(f"{across} = {value}", formula=equation)
            columns[head] = [cells.get((row, value), Cell("", "number")) for row in rows]
        yield Sheet.of(columns, f"{label}: the slope (and the predicted one).")


def comparison_sheet(pairs: Sequence["Comparison"]) -> Sheet:
    columns: Columns = {
        "check": [pair.second for pair in pairs],
        "against": [pair.first for pair in pairs],
        "metric": [metric_label(pair.metric) for pair in pairs],
        "difference in slope": figures(estimate_text(p.difference, p.interval) for p in pairs),
        "ratio of errors": figures(estimate_text(p.ratio, p.ratio_interval, 2) for p in pairs),
        "outcome": [
            Cell(wording.comparison_text(p), tone="violated" * (not p.as_expected)) for p in pairs
        ],
    }
    return Sheet.of(columns)


def outcome_sheets(results: "Results", most_sizes: int) -> Iterator[Sheet]:
    """For each outcome that is not judged, its mean at sizes from the first to the last."""
    for outcome, found in results.outcomes.items():
        sizes = sorted({n for each in found for n in each.sizes.tolist()})
        steps = min(len(sizes), most_sizes) - 1
        columns = _labels([each.point for each in found])
        for n in (sizes[k * (len(sizes) - 1) // max(steps, 1)] for k in range(steps + 1)):
            head = f"{found[0].point.variable} = {size_text(n)}"
            columns[head] = figures(wording.mean_text(each, n) for each in found)
        yield Sheet.of(columns, f"{outcome}: the mean over replicates, with its 95% interval.")


def all_sheets(results: "Results", *, tails: bool, most_sizes: int) -> list[Sheet]:
    return [
        *([verdict_sheet(results.checks, tails=tails)] if results.checks else []),
        *([dependence_sheet(results.dependences)] if results.dependences else []),
        *two_way_sheets(results),
        *([comparison_sheet(results.comparisons)] if results.comparisons else []),
        *(outcome_sheets(results, most_sizes) if most_sizes else ()),
    ]
