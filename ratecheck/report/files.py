"""Writing a report's files."""

import csv
import io
import json
import os
import re
from pathlib import Path

import matplotlib as mpl
from matplotlib.figure import Figure

from ratecheck.report.figures import STYLE, band_figure, rate_figure, tail_figure
from ratecheck.report.page import Section, render_page
from ratecheck.study.findings import Finding, Findings

COLUMNS = ("check", "metric", "n", "replicate", "distance", "rhat", "ess", "status", "error")


def write_report(findings: Findings, folder: Path) -> Path:
    """Write the tables, the figures and the page. Returns the page's path."""
    summary = json.dumps(findings.to_dict(), indent=1, ensure_ascii=False, allow_nan=False)
    write_whole(folder / "summary.json", f"{summary}\n".encode())
    write_whole(folder / "replicates.csv", _replicates_csv(findings).encode())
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


def save_figure(figure: Figure, stem: Path) -> bytes:
    """Write a figure as PDF and PNG, and return the PNG."""
    for extension, metadata in (("pdf", {"CreationDate": None}), ("png", {})):
        content = io.BytesIO()
        with mpl.rc_context(STYLE):
            figure.savefig(content, format=extension, dpi=200, metadata=metadata)
        write_whole(stem.with_name(f"{stem.name}.{extension}"), content.getvalue())
    return content.getvalue()


def _section(item: Finding, folder: Path, stem: str) -> Section:
    result, figures = item.result, {}
    if not result.replicates.failed.all():
        figures["rate"] = rate_figure(result)
    if result.tails:
        figures["tails"] = tail_figure(result.tails)
    if banded := [fit for fit in result.fits if fit.band]:
        figures["bands"] = band_figure([banded[0], banded[-1]][: len(banded)])
    images = {
        kind: save_figure(figure, folder / f"{stem}-{kind}") for kind, figure in figures.items()
    }
    return Section(stem, item, images)


def _file_stems(findings: Findings) -> list[str]:
    stems: list[str] = []
    for number, item in enumerate(findings.items, 1):
        words = re.findall(r"[a-z0-9]+", f"{item.result.name} {item.result.metric}".lower())
        stem = "-".join(words)[:80]
        stems.append(stem if stem and stem not in stems else f"{stem}_{number}")
    return stems


def _replicates_csv(findings: Findings) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(COLUMNS)
    for item in findings.items:
        result = item.result
        label = (_as_text(result.name), _as_text(result.metric))
        for fit, value in zip(result.fits, result.replicates.distance.tolist(), strict=True):
            if found := fit.distances.get(result.metric):
                chains = found.diagnostics
                diagnostics = (f"{chains.rhat:.4f}", f"{chains.ess:.0f}") if chains else ("", "")
                outcome = (
                    repr(value),
                    *diagnostics,
                    "ok" if found.converged else "unconverged",
                    "",
                )
            else:
                outcome = ("", "", "", "failed", _as_text(fit.error or ""))
            writer.writerow((*label, fit.n, fit.replicate, *outcome))
    return text.getvalue()


def _as_text(cell: str) -> str:
    """Keep a spreadsheet from running a cell as a formula."""
    return f"'{cell}" if cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell
