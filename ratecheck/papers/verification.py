"""One report on several studies, each perhaps under several seeds."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ratecheck.core.folders import Output
from ratecheck.papers import details
from ratecheck.papers.claims import CLAIMS
from ratecheck.papers.overview import overview
from ratecheck.papers.pooling import grouped
from ratecheck.papers.reproduction import REPRODUCTION, SUMMARY
from ratecheck.papers.reproduction.compute import UNUSUAL
from ratecheck.papers.seeds import Verified, merged_reproduction
from ratecheck.report.figures import encoded, rate_figure, study_figure
from ratecheck.report.files import MOST_DRAWN
from ratecheck.report.findings import exit_status
from ratecheck.report.page import render
from ratecheck.report.plots import plot_exponents, plot_outcome
from ratecheck.study.judging import load
from ratecheck.study.results import Results

FILES = ("README.md", "report.html")


def output_for(folder: Path) -> Output:
    output = Output(folder, "a verification report")
    output.require_free(FILES)
    return output


def combine(folders: Sequence[Path], out: Path) -> tuple[Path, int]:
    """Write report.html and README.md. Returns the page's path and the exit status."""
    output = output_for(out)
    reproduced = [folder for folder in folders if (folder / SUMMARY).exists()]
    runs = [load(folder) for folder in folders if folder not in reproduced]
    reproductions = [json.loads((folder / SUMMARY).read_bytes()) for folder in reproduced]
    studies = [Verified(seeds) for seeds in grouped(runs, "name", "title", "source")]
    order = [claim.study for claim in CLAIMS]
    studies.sort(key=lambda study: [*order, study.name].index(study.name))
    reproduction = merged_reproduction(reproductions)
    values = {
        "studies": studies,
        "parts": overview(studies, reproduction),
        "reproduction": reproduction,
        "details": details,
        "reproduction_anchor": REPRODUCTION,
        "unusual": UNUSUAL,
    }
    images = {
        study.anchor: [encoded(each, "png", dpi=70) for each in _figures(study.pooled)]
        for study in studies
    }
    texts = (
        render("verification.md", **values),
        render("verification.html", **values, images=images),
    )
    output.write({name: text.encode() for name, text in zip(FILES, texts, strict=True)})
    surprises = {outcome for study in studies for outcome in study.surprises}
    return out / "report.html", exit_status(surprises)


def _figures(results: Results) -> Iterator[Any]:
    for name, values in results.parameters.items():
        if len(values) > 1 and results.checks:
            yield study_figure(plot_exponents, results.checks, name)
    if not any(check.rate for check in results.checks):
        yield from (study_figure(plot_outcome, found) for found in results.outcomes.values())
    yield from (rate_figure(check) for check in results.checks[:MOST_DRAWN] if len(check.curve))
