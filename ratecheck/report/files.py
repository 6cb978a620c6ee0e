"""A report's files: its tables, its figures and its page."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from joblib import Parallel, delayed
from matplotlib.figure import Figure

from ratecheck.core.folders import STUDY_FILES, Output
from ratecheck.execution.workers import job_count
from ratecheck.report import exports, figures, plots, sheets, theorem_plots
from ratecheck.report.page import render

if TYPE_CHECKING:
    from ratecheck.results.result import RateResult
    from ratecheck.results.results import Results

MOST_DRAWN = 24  # checks with figures of their own; in a larger study, only surprises have them
MOST_TOGETHER = 16  # in one figure
MOST_OUTCOMES = 8
FIGURES_A_PROCESS = 8  # for it to be worth starting

Drawings = Iterator[tuple[str, Callable[[], Figure]]]


def write_report(results: "Results", folder: Path, job: str, jobs: int = 1) -> Path:
    """Write the tables, the figures and the page. Returns the page's path."""
    output, checks, summary = Output(folder, job), results.checks, results.to_dict()
    output.require_free(["report.html"])  # before the wait for the figures
    stems = _unique([slug(" ".join(dict.fromkeys((c.name, c.metric)))) for c in checks])
    drawn = list(zip(stems, checks, strict=True))
    if len(drawn) > MOST_DRAWN:
        drawn = [(stem, check) for stem, check in drawn if not check.as_expected][: MOST_DRAWN // 2]
    drawings = dict(overviews(results))
    drawings |= {f"{stem}-{kind}": draw for stem, c in drawn for kind, draw in of_check(c)}
    conditions = _unique([slug(name) for name in results.conditions])
    for stem, found in zip(conditions[:MOST_DRAWN], results.conditions.values(), strict=False):
        for number, each in enumerate(found, 1):
            if each.x:
                drawings[f"{stem}-condition-{number}"] = partial(figures.condition_figure, each)

    count = max(min(job_count(jobs), len(drawings) // FIGURES_A_PROCESS), 1)
    made = Parallel(count)(delayed(_files)(stem, draw) for stem, draw in drawings.items())
    files = {name: content for each in made for name, content in each.items()}
    images = {stem: files[f"figures/{stem}.png"] for stem in drawings}
    tables = sheets.all_sheets(results, tails=False, most_sizes=4)
    texts = (
        json.dumps(summary, indent=1, ensure_ascii=False, allow_nan=False) + "\n",
        exports.replicates_csv(results),
        render("table.md", tables=tables),
        render("table.tex", tables=tables),
        render(
            "report.html", results=results, anchors=stems, images=images, condition_stems=conditions
        ),
    )
    encoded = (text.encode(errors="backslashreplace") for text in texts)
    output.write(files | dict(zip(STUDY_FILES, encoded, strict=True)))
    return folder / "report.html"


def _files(stem: str, draw: Callable[[], Figure]) -> dict[str, bytes]:
    return figures.figure_files(draw(), f"figures/{stem}")


def overviews(results: "Results") -> Drawings:
    checks, drawing = results.checks, partial(partial, figures.study_figure)
    varying = [name for name, values in results.parameters.items() if len(values) > 1]
    for stem, name in zip(_unique(list(map(slug, varying[:3]))), varying, strict=False):
        claimed = {round(check.predicted, 9) for check in checks if name in check.parameters}
        if len(claimed) > 1 or (claimed and not results.dependences):
            yield f"exponents-{stem}", drawing(plots.plot_exponents, checks, name)
    several = all(check.rate and len(check.rate.terms) > 1 and check.run for check in checks)
    for each in results.dependences[:1] if several else ():
        if len(checks) == len(results.parameters[each.parameter]) > 1:
            yield "regimes", drawing(theorem_plots.plot_regimes, checks, each.parameter)
    alike = len({check.axis.name for check in checks}) == 1 and all(len(c.curve) for c in checks)
    if alike and 1 < len(checks) <= MOST_TOGETHER:
        yield "all-rates", partial(figures.rates_figure, checks)
    stems = _unique(list(map(slug, results.outcomes)))[:MOST_OUTCOMES]
    for stem, found in zip(stems, results.outcomes.values(), strict=False):
        gridded = [name for name in varying if all(name in each.point.parameters for each in found)]
        against = gridded[-1] if gridded and len(found) > plots.MOST_OVERLAID else None
        yield f"outcome-{stem}", drawing(plots.plot_outcome, found, against)


def of_check(check: "RateResult") -> Drawings:
    if check.tails and check.has_tail and check.run:
        yield "tails", partial(figures.theorem_figure, check)
    if len(check.curve):
        yield "rate", partial(figures.rate_figure, check)
    if bands := check.evidence.bands:
        yield "bands", partial(figures.band_figure, {n: bands[n] for n in (min(bands), max(bands))})


def slug(text: str) -> str:
    return "-".join(re.findall(r"[a-z0-9]+", text.lower()))[:80]


def _unique(stems: Sequence[str]) -> list[str]:
    found: dict[str, None] = {}
    for number, stem in enumerate(stems, 1):
        found[stem if stem and stem not in found else f"{stem}_{number}"] = None
    return list(found)
