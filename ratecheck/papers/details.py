"""What the verification report's page says of each study, below the opening tables."""

from collections import defaultdict
from collections.abc import Iterator

from ratecheck.core.text import size_text
from ratecheck.report import sheets, wording
from ratecheck.report.sheets import Cell, Columns, Sheet, figures
from ratecheck.results.results import Results


def study_sheets(study: Results) -> Iterator[Sheet]:
    claimed = any(check.rate for check in study)
    yield from sheets.all_sheets(study, tails=True, most_sizes=0 if claimed else 5)
    columns: Columns = {
        "check": list(map(wording.check_name, study)),
        "sizes": figures(f"{size_text(c.sizes[0])} to {size_text(c.sizes[-1])}" for c in study),
        "data sets at each": figures(f"{c.evidence.count()[-1]:,}" for c in study),
        "failed or unconverged": figures(f"{c.evidence.troubled.sum():,}" for c in study),
    }
    if study.checks:
        yield Sheet.of(columns, "The fits behind these slopes.")
    # A table for each condition, so that its controls stand beside the cases that it should pass.
    tables = defaultdict(list)
    for name, conditions in study.conditions.items():
        for each in conditions:
            row = [Cell(name), Cell(each.reason), Cell(each.status, tone=each.status)]
            tables[f"{each.label}: {each.statement}"].append(row)
    for caption, rows in tables.items():
        yield Sheet([Cell("check"), Cell("evidence"), Cell("status")], rows, caption)


def remarks(study: Results) -> Iterator[str]:
    """Why a check is not counted, or did not come out as expected."""
    for check in study:
        name, rate = wording.check_name(check), check.rate
        if check.expect == "holds" and rate and rate.unmet:
            yield f"{name} is outside {rate.source}, and not counted: {'; '.join(rate.unmet)}."
        if not check.as_expected:
            yield f"{name}: {check.reason}"
