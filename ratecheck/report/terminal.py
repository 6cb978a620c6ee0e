"""What the commands print."""

from __future__ import annotations

import io
import sys
from typing import TYPE_CHECKING

from rich.console import Console
from rich.table import Table
from rich.text import Text

from ratecheck.core.text import percent
from ratecheck.report import sheets, wording
from ratecheck.report.notes import remarks
from ratecheck.report.reasons import stop_text

if TYPE_CHECKING:
    from ratecheck.results.result import RateResult
    from ratecheck.results.results import Results

STYLES = {"holds": "green", "violated": "red", "inconclusive": "yellow"}
RECORDED = {"clusters", "covered", "covered pointwise"}
MOST_EXPLAINED = 20
WIDE = 200  # columns, for logs and pipes


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """Rich would exit with status 1, which is kept for a claim that came out the other way."""
        raise BrokenPipeError


def console(*, stderr: bool = False, file: io.StringIO | None = None) -> Console:
    """Users' text is printed as it is, never read as markup."""
    shown = not file and (sys.stderr if stderr else sys.stdout).isatty()
    return _Console(
        file=file, width=None if shown else WIDE, stderr=stderr, force_jupyter=False,
        markup=False, emoji=False, highlight=False, soft_wrap=True,
    )  # fmt: skip


def results_text(results: Results) -> str:
    print_results(results, console(file=(text := io.StringIO())))
    return "\n".join(line.rstrip() for line in text.getvalue().strip().splitlines())


def print_results(results: Results, out: Console, *, all_notes: bool = False) -> None:
    out.print(f"\n{results.title}\n", style="bold")
    # What a built-in model records beside its distances is for the report.
    asked = not results.checks or results.outcomes.keys() - RECORDED
    for sheet in sheets.all_sheets(results, tails=True, most_sizes=3 if asked else 0):
        _print_sheet(sheet, out)

    def noteworthy(check: RateResult) -> bool:
        odd = not check.as_expected or check.evidence.troubled.any() or check.constant
        return bool(odd or (all_notes and check.notes) or len(results.checks) == 1)

    explained = sorted(filter(noteworthy, results.checks), key=lambda check: check.as_expected)
    for check in explained[:MOST_EXPLAINED]:
        out.print(f"{wording.check_name(check)}: {check.reason}")
        for remark in remarks(check):
            out.print(f"  {remark}")
    if explained[MOST_EXPLAINED:]:
        out.print(f"The report explains {len(explained) - MOST_EXPLAINED:,} more.")
    stopped = [check for check in results.checks if stop_text(check) and check not in explained]
    for line in dict.fromkeys(f"{c.name}: {stop_text(c)}" for c in stopped[:MOST_EXPLAINED]):
        out.print(line)
    if held := [check for check in results.checks if check.resolution and check not in explained]:
        shares = [c.resolution.data_sets for c in held if c.resolution and c.has_tail]
        unseen = (
            f", and up to {percent(max(shares))} of the data sets could stay far out unseen"
            if shares
            else ""
        )
        slack = max(check.tolerance for check in held)
        out.print(
            f"Where a rate holds, a slope that is off by {slack:.2g} could have passed{unseen}."
        )
    for name, conditions in results.conditions.items():
        for each in conditions:
            out.print(f"{name}, {each.label}: {each.status}. {each.reason}")
    out.print(wording.overall(results))


def _print_sheet(sheet: sheets.Sheet, out: Console) -> None:
    """In a narrow terminal, columns that never change go above it, and the rest are cut in two."""
    columns = [[head, *cells] for head, *cells in zip(sheet.heading, *sheet.rows, strict=True)]

    def width(column: list[sheets.Cell]) -> int:
        return max(*(len(cell.text) for cell in column[1:]), *map(len, column[0].text.split())) + 2

    lines = [sheet.caption] if sheet.caption else []
    if sum(map(width, columns)) > out.width:
        same = [
            c
            for c in columns[:-1]
            if c[0].kind == "words" and len({cell.text for cell in c[1:]}) == 1
        ]
        lines += [f"{column[0].text}: {column[1].text}" for column in same]
        columns = [column for column in columns if column not in same]
    parts = [columns]
    if sum(map(width, columns)) > out.width and len(columns) > 4:
        measured = [c[0].kind == "number" or any(cell.formula for cell in c[1:]) for c in columns]
        labels = measured.index(True) if any(measured) else 1
        cut = max(labels + 1, len(columns) - 2)
        parts = [columns[:cut], columns[:labels] + columns[cut:]]
    for line in lines:
        out.print(line)
    for part in parts:
        table = Table(box=None, pad_edge=False)
        for head, *cells in part:
            most = (
                max(width([head, *cells]) - 2, min(len(head.text), 20))
                if sum(map(width, part)) + 30 > out.width
                else None
            )
            table.add_column(
                head.text,
                overflow="fold",
                max_width=most,
                min_width=min(width([head, *cells]) - 2, 18 if head.kind == "number" else 8),
            )
        for row in zip(*(column[1:] for column in part), strict=True):
            table.add_row(*(Text(cell.text, STYLES.get(cell.tone, "")) for cell in row))
        out.print(table, soft_wrap=False)
        out.print()
