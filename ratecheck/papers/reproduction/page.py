"""The tables, figures and page of the reproduction."""

import json
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from ratecheck.core.errors import InputError
from ratecheck.core.folders import STUDY, Output
from ratecheck.papers.reproduction import SUMMARY
from ratecheck.papers.reproduction.compute import UNUSUAL, Cell, gamma_star
from ratecheck.papers.reproduction.published import INTENSITIES, SIZES, STRATEGIES
from ratecheck.report.figures import draw_band, figure_files, styled
from ratecheck.report.page import render
from ratecheck.truths import Exponential


def output_for(folder: Path) -> Output:
    output = Output(folder, STUDY)
    if not (folder / SUMMARY).exists() and (folder / "summary.json").exists():
        raise InputError(f"{folder} holds other results; give another folder (--out)")
    output.require_free([SUMMARY, "report.html"])
    return output


def write_reproduction(cells: list[Cell], seed: int, folder: Path) -> dict[str, Any]:
    """Write report.html, the figures and the numbers. Returns the numbers."""
    summary = {
        "seed": seed,
        "data_sets": len(cells[0].fits),
        "gamma_star": [
            {"intensity": i.label, "published": i.gamma_star, "computed": gamma_star(i.truth)}
            for i in INTENSITIES
        ],
        "gamma_star_as_printed": gamma_star(Exponential()),
        "cells": [_numbers(cell) for cell in cells],
    }
    files, images = {SUMMARY: json.dumps(summary, indent=1).encode()}, {}
    for number, intensity in enumerate(INTENSITIES, 1):
        figure = _figure([cell for cell in cells if cell.intensity.label == intensity.label])
        files |= figure_files(figure, f"figures/figure-{number}")
        images[intensity.label] = files[f"figures/figure-{number}.png"]
    page = render("section-4-3.html", **summary, images=images, unusual=UNUSUAL)
    output_for(folder).write(files | {"report.html": page.encode()})
    return summary


def _numbers(cell: Cell) -> dict[str, Any]:
    published = {
        "events": cell.intensity.events[cell.size],
        "gamma": cell.intensity.gamma_hats[cell.size]
        if STRATEGIES[cell.strategy] != "fixed"
        else cell.intensity.factor * cell.intensity.gamma_star,
        "seconds": cell.intensity.seconds[cell.strategy][cell.size],
        "error": cell.published_error,
    }
    numbers: dict[str, Any] = {
        "intensity": cell.intensity.label,
        "n": SIZES[cell.size],
        "strategy": STRATEGIES[cell.strategy],
        "unconverged": int((cell.column("converged") == 0).sum()),
        "disagrees": cell.disagrees,
    }
    for name, value in published.items():
        ours = cell.column(name)
        numbers[name] = {
            "published": value,
            "mean": ours.mean(),
            "min": ours.min(),
            "max": ours.max(),
        }
    return numbers


@styled
def _figure(cells: list[Cell]) -> Figure:
    """Sizes across and strategies down. As in the paper, the second hierarchical prior is left out."""
    figure = Figure(figsize=(7.6, 6), layout="constrained")
    grid = figure.subplots(3, len(SIZES), sharex=True, sharey=True)
    for cell in cells:
        if cell.strategy < len(grid) and (band := cell.fits[0].band):
            axes = grid[cell.strategy, cell.size]
            draw_band(axes, band, "10% to 90%")
            axes.set(
                title=f"{STRATEGIES[cell.strategy]}, n = {SIZES[cell.size]:,}",
                ylim=(0, 1.35 * band.truth.max()),
            )
    grid[0, 0].legend()
    figure.supxlabel("t", fontsize="medium")
    figure.supylabel("normalised intensity", fontsize="medium")
    return figure
