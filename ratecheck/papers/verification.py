"""One report on several studies, each perhaps under several seeds."""

from collections.abc import Sequence
from pathlib import Path

from ratecheck.core.folders import Output
from ratecheck.core.groups import grouped
from ratecheck.papers import details
from ratecheck.papers.claims import CLAIMS, study_of
from ratecheck.papers.overview import overview
from ratecheck.papers.reproduction import REPRODUCTION, SUMMARY
from ratecheck.papers.reproduction.numbers import Reproduced
from ratecheck.papers.reproduction.page import tables
from ratecheck.papers.seeds import Verified
from ratecheck.report.figures import encoded, rate_figure
from ratecheck.report.files import MOST_DRAWN, overviews
from ratecheck.report.page import render
from ratecheck.results.results import Results, exit_status
from ratecheck.study.judging import load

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
    reproductions = [
        Reproduced.model_validate_json((each / SUMMARY).read_bytes()) for each in reproduced
    ]
    studies = list(map(Verified, grouped(runs, lambda run: (run.name, run.title, run.source))))
    order = [study_of(claim.id) for claim in CLAIMS]
    studies.sort(key=lambda study: [*order, study.name].index(study.name))
    values = {
        "studies": studies,
        "parts": overview(studies, reproductions),
        "reproductions": reproductions,
        "reproduction_tables": tables,
        "reproduction_anchor": REPRODUCTION,
        "details": details,
    }
    images = {study.anchor: _images(study.pooled) for study in studies}
    texts = (
        render("verification.md", "ratecheck.papers", **values),
        render("verification.html", "ratecheck.papers", **values, images=images),
    )
    output.write({name: text.encode() for name, text in zip(FILES, texts, strict=True)})
    surprises = {outcome for study in studies for outcome in study.surprises}
    return out / "report.html", exit_status(surprises)


def _images(results: Results) -> list[bytes]:
    figures = [draw() for _, draw in overviews(results)]
    figures += [rate_figure(check) for check in results.checks[:MOST_DRAWN] if len(check.curve)]
    return [encoded(figure, "png", dpi=70) for figure in figures]
