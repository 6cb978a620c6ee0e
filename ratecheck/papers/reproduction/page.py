"""The tables, figures and page of the reproduction."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from matplotlib.figure import Figure

from ratecheck.core.errors import InputError
from ratecheck.core.folders import STUDY, Output
from ratecheck.core.text import number, size_text
from ratecheck.papers.claims import MISPRINTS
from ratecheck.papers.reproduction import SUMMARY
from ratecheck.papers.reproduction.compute import outcomes_of
from ratecheck.papers.reproduction.numbers import Reproduced, TableCell
from ratecheck.papers.reproduction.published import INTENSITIES, SIZES, STRATEGIES, Intensity
from ratecheck.report.figures import draw_band, figure_files, styled
from ratecheck.report.page import render
from ratecheck.report.sheets import Cell, Columns, Sheet, figures
from ratecheck.results.results import Results


def output_for(folder: Path) -> Output:
    output = Output(folder, STUDY)
    if not (folder / SUMMARY).exists() and (folder / "summary.json").exists():
        raise InputError(f"{folder} holds other results; give another folder (--out)")
    output.require_free([SUMMARY, "report.html"])
    return output


def write_reproduction(results: Results, numbers: Reproduced, folder: Path) -> None:
    """Write report.html, the figures and the numbers."""
    files, images = {SUMMARY: numbers.model_dump_json(indent=1).encode()}, {}
    for place, intensity in enumerate(INTENSITIES, 1):
        files |= figure_files(_figure(results, intensity), f"figures/figure-{place}")
        images[intensity.label] = files[f"figures/figure-{place}.png"]
    values = {"reproductions": [numbers], "tables": tables(numbers), "images": images}
    page = render("section-4-3.html", "ratecheck.papers", **values, headline=headline(numbers))
    output_for(folder).write(files | {"report.html": page.encode()})


def headline(run: Reproduced) -> str:
    agreeing = sum(not cell.disagrees for cell in run.cells)
    return f"{agreeing} of the {len(run.cells)} errors in Table 2 agree with the computation"


def changes(runs: Sequence[Reproduced]) -> Iterator[str]:
    """The cells whose verdict depends on the seed."""
    for each in zip(*(run.cells for run in runs), strict=True):
        if len({cell.verdict for cell in each}) > 1:
            place = f"{each[0].intensity}, n = {each[0].n}, {each[0].strategy}"
            yield f"Table 2, {place}: {', '.join(cell.verdict for cell in each)}."


def tables(run: Reproduced) -> list[Sheet]:
    cells = run.cells
    estimated = [cell for cell in cells if cell.strategy == "empirical"]
    first = _places(estimated) | _beside(estimated, "events", 0) | _beside(estimated, "gamma", 4)
    second = _places(cells) | {"strategy": [cell.strategy for cell in cells]}
    second |= _beside(cells, "error", 3) | {
        "verdict": [Cell(c.verdict, tone=c.verdict) for c in cells]
    }
    found = [
        Sheet.of(first, "Table 1: the number of events, and the estimate of γ."),
        Sheet.of(
            second | _beside(cells, "seconds", 1),
            "Table 2: the L1 error of the posterior median, with Table 1's times.",
        ),
    ]
    if counted := [cell for cell in cells if cell.clusters]:
        third = _places(counted) | {"strategy": [cell.strategy for cell in counted]}
        third |= _beside(counted, "clusters", 2)
        found.append(Sheet.of(third, "The posterior mean of the number of clusters."))
    return [*found, Sheet.of_rows(MISPRINTS, "Where Donnet et al. cannot be taken literally.")]


def _places(cells: Sequence[TableCell]) -> Columns:
    return {"intensity": [c.intensity for c in cells], "n": figures(size_text(c.n) for c in cells)}


def _beside(cells: Sequence[TableCell], name: str, digits: int) -> Columns:
    values = [getattr(cell, name) for cell in cells]
    return {
        f"{name}, paper": figures(number(each.published, digits) for each in values),
        f"{name}, here": figures(each.ours(digits) for each in values),
    }


@styled
def _figure(results: Results, intensity: Intensity) -> Figure:
    """Sizes across and strategies down. As in the paper, the second hierarchical prior is left out."""
    figure = Figure(figsize=(7.6, 6), layout="constrained")
    grid = figure.subplots(3, len(SIZES), sharex=True, sharey=True)
    for row, strategy in zip(grid, STRATEGIES, strict=False):
        bands = outcomes_of(results, intensity, strategy)["error"].bands
        for axes, (n, band) in zip(row, bands.items(), strict=True):
            draw_band(axes, band, "10% to 90%")
            axes.set(title=f"{strategy}, n = {n:,}", ylim=(0, 1.35 * band.truth.max()))
    grid[0, 0].legend()
    figure.supxlabel("t", fontsize="medium")
    figure.supylabel("normalised intensity", fontsize="medium")
    return figure
