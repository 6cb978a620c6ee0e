"""replicates.csv: a row for each check, n and replicate, in a fixed order."""

import csv
import io
from collections import Counter
from collections.abc import Iterator

import numpy as np

from ratecheck.study.findings import Findings
from ratecheck.verdict.result import RateResult

COLUMNS = ("check", "metric", "n", "replicate", "distance", "rhat", "ess", "status", "error")


def replicates_csv(findings: Findings) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(COLUMNS)
    for item in findings.items:
        result = item.result
        label = (_as_text(result.name), _as_text(result.metric))
        writer.writerows((*label, *row) for row in _rows(result))
    return text.getvalue()


def _rows(result: RateResult) -> Iterator[tuple[object, ...]]:
    values = result.replicates.distance.tolist()
    for fit, value in zip(result.fits, values, strict=False):
        if found := fit.distances.get(result.metric):
            chains = found.diagnostics
            diagnostics = (f"{chains.rhat:.4f}", f"{chains.ess:.0f}") if chains else ("", "")
            yield (
                fit.n,
                fit.replicate,
                value,
                *diagnostics,
                "ok" if found.converged else "unconverged",
                "",
            )
        else:
            yield fit.n, fit.replicate, "", "", "", "failed", _as_text(fit.error or "")
    if not result.fits:  # the rows of a table
        rows, seen = result.replicates, Counter[float]()
        statuses = np.select(
            [rows.failed, rows.unconverged], ["failed", "unconverged"], "ok"
        ).tolist()
        for row in np.argsort(rows.n, kind="stable").tolist():
            n, failed = rows.n[row], statuses[row] == "failed"
            yield f"{n:.15g}", seen[n], "" if failed else values[row], "", "", statuses[row], ""
            seen[n] += 1


def _as_text(cell: str) -> str:
    """Keep a spreadsheet from running a cell as a formula."""
    return f"'{cell}" if cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell
