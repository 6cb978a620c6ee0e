"""The tables behind the verification report's opening one, for its page and its Markdown alike."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from ratecheck.core.text import estimate_text, number, size_text
from ratecheck.papers.seeds import Verified
from ratecheck.report import sheets, wording
from ratecheck.report.sheets import Cell, Columns, Sheet, figures
from ratecheck.results.result import RateResult


def study_sheets(study: Verified) -> list[Sheet]:
    claimed = any(check.rate for check in study.pooled.checks)
    return [
        *([_verdicts_sheet(study), _runs_sheet(study)] if study.checks else []),
        *([] if claimed else sheets.outcome_sheets(study.pooled, 5)),
        *([_comparisons_sheet(study)] if study.comparisons else []),
        *_condition_sheets(study),
    ]


def remarks(study: Verified) -> Iterator[str]:
    """Why a run is not pooled, or a check is not counted or did not come out as expected."""
    for results in study.runs:
        if results.identity != study.pooled.identity:
            yield f"Seed {results.seed} ran other code than the first, so it is not pooled."
    for check in study.checks:
        name, rate = wording.check_name(check.pooled), check.pooled.rate
        if check.pooled.expect == "holds" and rate and rate.unmet:
            yield f"{name} is outside {rate.source}: {'; '.join(rate.unmet)}."
        for result in [each for each in (check.pooled, *check.runs) if not each.as_expected][:1]:
            yield f"{name}: {result.reason}"


def _verdicts_sheet(study: Verified) -> Sheet:
    checks = [check.pooled for check in study.checks]
    verdicts = [
        Cell(check.text(wording.verdict_text), tone=check.outcome) for check in study.checks
    ]
    return Sheet.of(
        sheets.verdict_columns(checks) | {"verdict": verdicts}, sheets.scale_caption(checks)
    )


def _runs_sheet(study: Verified) -> Sheet:
    checks = [check.pooled for check in study.checks]
    columns: Columns = {
        "check": list(map(wording.check_name, checks)),
        "sizes": figures(f"{size_text(c.sizes[0])} to {size_text(c.sizes[-1])}" for c in checks),
        "data sets at each": figures(f"{c.evidence.count()[-1]:,}" for c in checks),
        "failed or unconverged": figures(f"{c.evidence.troubled.sum():,}" for c in checks),
    }
    if any(powers := list(map(_log_power, checks))):
        columns["effective log power"] = figures(powers)
    if len(study.runs) > 1:
        columns["slope by seed"] = [_listed(run.slope for run in c.runs) for c in study.checks]
    return Sheet.of(columns, "The fits behind these slopes.")


def _log_power(result: RateResult) -> str:
    """It is shown only where the rate is attained, as it takes the power of n to be right."""
    power = result.sharpness in ("sharp", "up to logs") and result.implied_log_power
    return estimate_text(power.value, power.interval(), 2) if power else ""


def _comparisons_sheet(study: Verified) -> Sheet:
    pairs = study.comparisons
    columns = sheets.comparison_columns([pair.pooled for pair in pairs])
    if len(study.runs) > 1:
        columns["by seed"] = [_listed((run.ratio for run in pair.runs), 2) for pair in pairs]
    columns["outcome"] = [pair.text(wording.comparison_text) for pair in pairs]
    return Sheet.of(columns, "Comparisons, on the same data sets where the truth is the same.")


def _condition_sheets(study: Verified) -> Iterator[Sheet]:
    """A table for each condition, so that its controls stand beside the cases that it should pass."""
    tables = defaultdict(list)
    for name in study.pooled.conditions:
        for each in study.conditions(name):
            status = Cell(each.text(lambda condition: condition.status), tone=each.outcome)
            caption = f"{each.pooled.label}: {each.pooled.statement}"
            tables[caption].append([Cell(name), Cell(each.pooled.reason), status])
    for caption, rows in tables.items():
        alike = len(rows) > 1 and all(row[1:] == rows[0][1:] for row in rows)
        shown = [[Cell(f"all {len(rows)}"), *rows[0][1:]]] if alike else rows
        yield Sheet([Cell("check"), Cell("evidence"), Cell("status")], shown, caption)


def _listed(values: Iterable[float], digits: int = 3) -> Cell:
    return Cell(", ".join(number(value, digits) for value in values), "number")
