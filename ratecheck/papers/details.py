"""The tables behind the verification report's opening one, for its page and its Markdown alike."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from ratecheck.core.text import interval_text, number, size_text
from ratecheck.papers.claims import MISPRINTS
from ratecheck.papers.seeds import Checked, Verified
from ratecheck.report import wording
from ratecheck.report.sheets import (
    Cell,
    Sheet,
    comparison_columns,
    figure_cell,
    outcome_sheets,
    scale_caption,
    sheet_of,
    verdict_columns,
)


def study_sheets(study: Verified) -> list[Sheet]:
    claimed = any(check.rate for check in study.pooled.checks)
    return [
        *([_verdicts_sheet(study), _runs_sheet(study)] if study.checks else []),
        *([] if claimed else outcome_sheets(study.pooled, 5)),
        *([_comparisons_sheet(study)] if study.comparisons else []),
        *_condition_sheets(study),
    ]


def remarks(study: Verified) -> Iterator[str]:
    """Why a run is not pooled, or a check is not counted or did not come out as expected."""
    for results in study.runs:
        if results.identity != study.pooled.identity:
            yield f"Seed {results.seed} ran other code than the first, so it is not pooled."
    for check in study.checks:
        if check.expect == "holds" and check.unmet and (rate := check.runs[0].rate):
            name = wording.check_name(check.runs[0])
            yield f"{name} is outside {rate.source}: {'; '.join(check.unmet)}."
        causes = {f"seed {seed}": run for seed, run in zip(study.seeds, check.runs, strict=False)}
        if len(causes) > 1 and not check.pooled.as_expected:
            causes = {"pooled": check.pooled}
        for which, run in causes.items():
            if not run.as_expected:
                yield f"{wording.check_name(run)}, {which}: {run.reason}"


def _verdicts_sheet(study: Verified) -> Sheet:
    shown = replace(study.pooled, checks=[check.pooled for check in study.checks])
    verdicts = [Cell(check.text, tone=check.verdict) for check in study.checks]
    columns = verdict_columns(shown) | {Cell("verdict"): verdicts}
    return sheet_of(columns, scale_caption(shown.checks))


def _runs_sheet(study: Verified) -> Sheet:
    tables = [check.pooled.by_size for check in study.checks]
    figures = {
        "sizes": [f"{size_text(rows[0].n)} to {size_text(rows[-1].n)}" for rows in tables],
        "data sets at each": [f"{rows[-1].replicates:,}" for rows in tables],
        "failed or unconverged": [
            f"{sum(row.failed + row.unconverged for row in rows):,}" for rows in tables
        ],
        "log power": [_log_power(check) for check in study.checks],
    }
    columns = {Cell("check"): [Cell(wording.check_name(check.pooled)) for check in study.checks]}
    columns |= {
        Cell(name): list(map(figure_cell, texts)) for name, texts in figures.items() if any(texts)
    }
    if len(study.runs) > 1:
        columns[Cell("slope by seed")] = [
            _listed(run.slope for run in check.runs) for check in study.checks
        ]
    return sheet_of(columns, "The fits behind these slopes.")


def _log_power(check: Checked) -> str:
    """It is shown only where the rate is attained, as it takes the power of n to be right."""
    result = check.pooled
    if result.sharpness in ("sharp", "up to logs") and (power := result.implied_log_power):
        return f"{number(power.value, 2)} {interval_text(power.interval(), 2)}"
    return ""


def _comparisons_sheet(study: Verified) -> Sheet:
    pairs = study.comparisons
    columns = comparison_columns([pair.pooled for pair in pairs])
    if len(study.runs) > 1:
        columns[Cell("by seed")] = [_listed((run.ratio for run in pair.runs), 2) for pair in pairs]
    columns[Cell("outcome")] = [Cell(pair.text) for pair in pairs]
    return sheet_of(columns, "Comparisons, on the same data sets where the truth is the same.")


def _condition_sheets(study: Verified) -> Iterator[Sheet]:
    """A table for each condition, so that its controls stand beside the cases that it should pass."""
    tables = defaultdict(list)
    for check in study.checks:
        for condition in check.conditions:
            first = condition.runs[0]
            tables[first.label, first.statement].append(
                [
                    Cell(check.runs[0].name),
                    Cell(first.reason),
                    Cell(condition.text, tone=condition.status),
                ]
            )
    heading = [Cell("check"), Cell("evidence"), Cell("status")]
    for (label, statement), rows in tables.items():
        alike = len(rows) > 1 and all(row[1:] == rows[0][1:] for row in rows)
        shown = [[Cell(f"all {len(rows)}"), *rows[0][1:]]] if alike else rows
        yield Sheet(heading, shown, f"{label}: {statement}")


def reproduction_sheets(reproduction: dict[str, Any]) -> list[Sheet]:
    cells = reproduction["cells"]
    estimated = [cell for cell in cells if cell["strategy"] == "empirical"]
    gammas = _places(estimated) | _beside(estimated, "gamma", "γ estimated", 4)
    errors = _places(cells) | {Cell("strategy"): [Cell(cell["strategy"]) for cell in cells]}
    errors |= _beside(cells, "error", "error", 3)
    if len(reproduction["seeds"]) > 1:
        errors[Cell("other seeds")] = [_listed(cell["others"]) for cell in cells]
    errors[Cell("verdict")] = [Cell(cell["verdict"], tone=cell["verdict"]) for cell in cells]
    seconds = [cell["seconds"] for cell in cells]
    errors[Cell("seconds, paper")] = [figure_cell(f"{s['published']:,.0f}") for s in seconds]
    errors[Cell("seconds, here")] = [figure_cell(number(s["mean"], 1)) for s in seconds]
    misprints = Sheet(
        [Cell("place"), Cell("printed"), Cell("used here")],
        [list(map(Cell, row)) for row in MISPRINTS],
        "Where Donnet et al. cannot be taken literally.",
    )
    return [sheet_of(gammas), sheet_of(errors, "Table 2."), misprints]


def _places(cells: list[dict[str, Any]]) -> dict[Cell, list[Cell]]:
    return {
        Cell("intensity"): [Cell(cell["intensity"]) for cell in cells],
        Cell("n"): [figure_cell(size_text(cell["n"])) for cell in cells],
    }


def _beside(
    cells: list[dict[str, Any]], key: str, name: str, digits: int
) -> dict[Cell, list[Cell]]:
    """The paper's value, and our mean with the smallest and the largest."""
    values = [cell[key] for cell in cells]
    ours = (
        f"{number(v['mean'], digits)} {interval_text((v['min'], v['max']), digits)}" for v in values
    )
    return {
        Cell(f"{name}, paper"): [figure_cell(number(v["published"], digits)) for v in values],
        Cell("here"): list(map(figure_cell, ours)),
    }


def _listed(values: Iterable[float], digits: int = 3) -> Cell:
    return figure_cell(", ".join(number(value, digits) for value in values))
