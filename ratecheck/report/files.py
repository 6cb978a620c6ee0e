"""Writing a report's files."""

import csv
import io
import json
import os
import re
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from ratecheck.errors import InputError
from ratecheck.report.figures import (
    band_figure,
    condition_figure,
    encoded,
    rate_figure,
    tail_figure,
)
from ratecheck.report.page import Section, render, render_page
from ratecheck.study.findings import Finding, Findings, findings_of
from ratecheck.study.store import FILE_NAME
from ratecheck.verdict.result import RateResult

COLUMNS = ("check", "metric", "n", "replicate", "distance", "rhat", "ess", "status", "error")


def write_report(findings: Findings, folder: Path, keep: Sequence[Path] = ()) -> Path:
    """Write the tables, the figures and the page, but not over `keep`. Returns the page's path."""
    refuse_overwriting(folder, ("replicates.csv", "table.md"), keep)
    summary = json.dumps(findings.to_dict(), indent=1, ensure_ascii=False, allow_nan=False)
    write_whole(folder / "summary.json", f"{summary}\n".encode())
    write_whole(folder / "replicates.csv", _replicates_csv(findings).encode())
    for name in ("table.md", "table.tex"):
        write_whole(folder / name, render(name, findings=findings).encode())
    stems = _file_stems(findings)
    sections = [
        _section(item, folder / "figures", stems[k]) for k, item in enumerate(findings.items)
    ]
    return write_whole(folder / "report.html", render_page(findings, sections).encode())


def write_whole(path: Path, content: bytes) -> Path:
    """Replace a file in one step, so that an interruption leaves the old one as it was."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
    return path


def refuse_overwriting(folder: Path, names: Sequence[str], keep: Sequence[Path]) -> None:
    """An output must not replace one of the inputs, nor the report of a stored study."""
    if keep and (folder / FILE_NAME).exists():
        raise InputError(f"{folder} holds a study's results; give another --out")
    for path in keep:
        if path.resolve() in [(folder / name).resolve() for name in names]:
            raise InputError(f"the output would replace {path}; give another --out")


def save_figure(figure: Figure, stem: Path) -> bytes:
    """Write a figure as PDF and PNG, and return the PNG."""
    for extension in ("pdf", "png"):
        write_whole(
            stem.with_name(f"{stem.name}.{extension}"), content := encoded(figure, extension)
        )
    return content


def write_test_report(results: Sequence[RateResult], test: str, folder: Path) -> str:
    """The report on one test's assertions. Returns its page's path within the folder."""
    name = f"{slug(test)}-{zlib.crc32(test.encode()):08x}"
    write_report(findings_of(results, test), folder / name)
    return f"{name}/report.html"


def write_test_index(rows: Sequence[tuple[str, ...]], folder: Path) -> Path:
    return write_whole(folder / "report.html", render("tests.html", rows=rows).encode())


def _section(item: Finding, folder: Path, stem: str) -> Section:
    result, figures = item.result, {}
    if not result.replicates.failed.all():
        figures["rate"] = rate_figure(result)
    if result.tails:
        figures["tails"] = tail_figure(result.tails)
    if banded := [fit for fit in result.fits if fit.band]:
        figures["bands"] = band_figure([banded[0], banded[-1]][: len(banded)])
    for number, condition in enumerate(item.conditions, 1):
        if condition.x:
            figures[f"condition-{number}"] = condition_figure(condition)
    images = {
        kind: save_figure(figure, folder / f"{stem}-{kind}") for kind, figure in figures.items()
    }
    return Section(stem, item, images)


def slug(text: str) -> str:
    return "-".join(re.findall(r"[a-z0-9]+", text.lower()))[:80]


def _file_stems(findings: Findings) -> list[str]:
    stems: list[str] = []
    for number, item in enumerate(findings.items, 1):
        stem = slug(" ".join(dict.fromkeys((item.result.name, item.result.metric))))
        stems.append(stem if stem and stem not in stems else f"{stem}_{number}")
    return stems


def _replicates_csv(findings: Findings) -> str:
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
