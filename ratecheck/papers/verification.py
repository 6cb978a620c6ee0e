"""One report on several studies, each perhaps under several seeds."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from textwrap import fill

from matplotlib.figure import Figure

from ratecheck.core.folders import Output
from ratecheck.core.groups import grouped
from ratecheck.papers import details, overview
from ratecheck.papers.claims import CLAIMS, UNCHECKED, study_of
from ratecheck.papers.log_factor import plot_log_factor
from ratecheck.papers.overview import Found
from ratecheck.papers.reproduction import SUMMARY, page
from ratecheck.papers.reproduction.numbers import Reproduced
from ratecheck.papers.seeds import Seeds
from ratecheck.report import figures, plots
from ratecheck.report.files import overviews
from ratecheck.report.page import render
from ratecheck.report.sheets import Sheet
from ratecheck.report.theorem_plots import plot_ratio
from ratecheck.results.results import Results, exit_status
from ratecheck.study.judging import load

FILES = ("README.md", "report.html")


def output_for(folder: Path) -> Output:
    output = Output(folder, "a verification report")
    output.require_free(FILES)
    return output


def combine(folders: Sequence[Path], out: Path) -> tuple[Path, int]:
    """Write README.md, its figures and report.html. Returns the page's path and the exit status."""
    output = output_for(out)
    reproduced = [folder for folder in folders if (folder / SUMMARY).exists()]
    runs = [load(folder) for folder in folders if folder not in reproduced]
    seeds = list(map(Seeds, grouped(runs, lambda run: (run.name, run.title, run.source))))
    order = [study_of(id) for part in CLAIMS.values() for claim in part for id in claim.ids]
    seeds.sort(key=lambda each: [*order, each.runs[0].name].index(each.runs[0].name))
    studies = [each.runs[0] for each in seeds]
    found = {part: list(overview.evidence(part, studies)) for part in CLAIMS}
    rows = {part: [each.row() for each in found[part]] for part in CLAIMS}
    rows["controls"] += (row for study in studies for row in overview.control_rows(study))
    reproductions = [
        Reproduced.model_validate_json((each / SUMMARY).read_bytes()) for each in reproduced
    ]
    cited = {check for each in found["theorems"] for check in each.checks}
    images = {name: figures.encoded(each, "png", dpi=130) for name, each in _figures(found)}
    values = {
        "studies": studies,
        "uncited": [s for s in studies if not any(study_of(overview.id_of(c)) in order for c in s)],
        "parts": {part: overview.sheet(each) for part, each in rows.items()},
        "seeds": list(dict.fromkeys(run.seed for run in runs)),
        "changes": [
            *(line for each in seeds for line in each.changes()),
            *page.changes(reproductions),
        ],
        "steady": cited and not any(cited & each.unsteady() for each in seeds),
        "unchecked": Sheet.of_rows(UNCHECKED),
        "reproductions": reproductions,
        "reproduction": page,
        "details": details,
        "images": images,
    }
    texts = (
        render("verification.md", "ratecheck.papers", **values),
        render("verification.html", "ratecheck.papers", **values, gallery=_gallery),
    )
    files = {name: text.encode() for name, text in zip(FILES, texts, strict=True)}
    output.write(files | {f"figures/{name}.png": image for name, image in images.items()})
    ours = {check for each in found["beyond"] for check in each.checks} - cited
    return out / "report.html", exit_status({o for each in seeds for o in each.surprises(ours)})


def _figures(found: dict[str, list[Found]]) -> Iterator[tuple[str, Figure]]:
    if found["theorems"]:
        yield "theorems", _theorems_figure(found["theorems"])
    if factors := [each for each in found["beyond"] if each.claim.kind in ("log factor", "mass")]:
        yield "log-factor", _log_factor_figure(factors)
    for each in found["beyond"]:
        if each.claim.kind == "rates" and "truth.beta" in each.checks[0].parameters:
            checks = [c for c in each.study if overview.id_of(c) in each.claim.ids]
            yield "adaptation", figures.study_figure(plots.plot_exponents, checks, "truth.beta")
            return


@figures.styled
def _theorems_figure(theorems: Sequence[Found]) -> Figure:
    rows = -(-len(theorems) // 4)
    figure = Figure(figsize=(10, 2.6 * rows), layout="constrained")
    for place, each in enumerate(theorems, 1):
        if (check := each.closest).tails:
            axes = plot_ratio(figure.add_subplot(rows, 4, place), check.tails, check.axis)
            axes.set_title(f"{each.claim.label}\n{fill(check.point.group, 36)}", fontsize="small")
            axes.legend().set_visible(False)
    return figure


@figures.styled
def _log_factor_figure(factors: Sequence[Found]) -> Figure:
    figure, row = figures.panels(len(factors), 3.3 * len(factors), 3.2)
    for axes, each in zip(row, factors, strict=True):
        plot_log_factor(axes, overview.log_factors(each)).set_title(each.claim.label)
    return figure


def _gallery(study: Results) -> list[bytes]:
    return [figures.encoded(draw(), "png", dpi=80) for _, draw in overviews(study)]
