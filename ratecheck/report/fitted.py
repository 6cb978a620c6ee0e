"""The report on one posterior."""

import json
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import cast

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from ratecheck.core.arrays import Floats
from ratecheck.core.diagnostics import worst
from ratecheck.core.folders import Output
from ratecheck.core.records import Band
from ratecheck.models.data_fit import KINDS, DataFit, as_dates
from ratecheck.models.posterior import Posterior
from ratecheck.report.exports import plain
from ratecheck.report.figures import GREY, draw_band, figure_files, panels, styled
from ratecheck.report.grids import Picture, picture_of
from ratecheck.report.page import render

MOST_EXPORTED = 1000  # draws a chain
SPIKE = 10  # times the height of the rest, above which the start of a decreasing curve is cut off
SHARES = (0.05, 0.5, 0.95)
FILES = ("bands.csv", "draws.csv", "summary.json", "posterior.pdf", "posterior.png", "report.html")


def convergence(fit: DataFit) -> str:
    if not fit.posterior.diagnostics:
        return "The draws are exact and independent."
    found = worst(fit.posterior.diagnostics.values())
    heaped = " or, for heaped data, --noise rounding:STEP" * (fit.model == "density")
    advice = "" if found.converged else f" Try more --draws{heaped}."
    verb = "converged" if found.converged else "did NOT converge"
    return (
        f"The chains {verb} (largest R-hat {found.rhat:.3f}, smallest ESS {found.ess:.0f}).{advice}"
    )


def write_fit(fit: DataFit, variable: str, output: Output) -> Path:
    """Write the `FILES`, and return the page's path."""
    posterior, picture = fit.posterior, picture_of(fit)
    title = f"{KINDS[fit.model]} of {variable}"
    every = -(-next(iter(posterior.trace.values())).shape[1] // MOST_EXPORTED)
    quantiles, exported = [], []
    for part in np.array_split(picture.grid, 1 + len(picture.grid) // 128):  # to bound the memory
        curves = picture.curves(part)
        quantiles.append(np.quantile(curves, SHARES, axis=(0, 1)))
        exported.append(curves[:, ::every].copy())
    places = picture.grid + picture.origin
    band = Band(places, np.full(len(places), np.nan), *np.hstack(quantiles))

    trace = {name: np.quantile(values, SHARES) for name, values in posterior.trace.items()}
    summary = {
        "converged": posterior.converged,
        "rise": fit.rise or None,
        "notes": fit.notes,
        "quantiles": trace,
        "diagnostics": {name: vars(found) for name, found in posterior.diagnostics.items()},
    }
    bands = pd.DataFrame({"x": places, "q05": band.low, "median": band.median, "q95": band.high})
    if fit.dated:
        bands["date"] = as_dates(places).astype(str)
    files = figure_files(_figure(fit, picture, band, title, variable), "posterior")
    page = {"title": title, "convergence": convergence(fit), "image": files["posterior.png"]}
    texts = {
        "bands.csv": bands.to_csv(index=False, lineterminator="\n"),
        "draws.csv": _draws_csv(posterior, places, np.concatenate(exported, axis=-1), every),
        "summary.json": json.dumps(plain(summary), indent=1),
        "report.html": render("fit.html", fit=fit, trace=trace, **page),
    }
    output.write(files | {name: t.encode(errors="backslashreplace") for name, t in texts.items()})
    return output.folder / "report.html"


def _draws_csv(posterior: Posterior, places: Floats, curves: Floats, every: int) -> str:
    """`curves` has one in `every` draws."""
    traces = list(posterior.trace.values())
    first = np.stack([*np.indices(traces[0].shape), *traces], axis=-1)[:, ::every]
    names = ["chain", "draw", *posterior.trace, *(f"f({x!r})" for x in places.tolist())]
    form = ",".join(["%.10g"] * first.shape[-1] + ["%.6g"] * len(places))
    rows = np.concatenate([first, curves], axis=-1).reshape(-1, len(names)).tolist()
    return "\n".join([",".join(names), *(form % tuple(row) for row in rows), ""])


@styled
def _figure(fit: DataFit, picture: Picture, band: Band, title: str, variable: str) -> Figure:
    """The bulk and, if that leaves out some data, the whole range on a log scale beside it."""
    (low, high), data = picture.view, picture.data
    beyond = np.count_nonzero((data < low) | (data > high))
    figure, (axes, *others) = panels(2, 9.6, 3.6) if beyond else panels(1, 6.4, 3.6)
    placed = cast(Callable[[Floats], Floats], as_dates if fit.dated else np.asarray)
    names = {"poisson": "events per day" if fit.dated else "intensity", "censored": "hazard"}

    def draw(axes: Axes, low: float, high: float) -> Floats:
        """Returns the histogram's heights."""
        heights, edges = picture.histogram(low, high)
        with mpl.rc_context({"date.converter": "concise"}):
            axes.set(xlim=placed(np.add([low, high], picture.origin)))
        x, y = placed(edges + picture.origin), np.append(heights, 0)
        axes.fill_between(x, y, step="post", color=GREY, alpha=0.3, lw=0, label="data")
        draw_band(axes, replace(band, grid=placed(band.grid)))
        axes.set(xlabel=variable, ylabel=names.get(fit.model, "density"))
        return heights

    heights = draw(axes, low, high)
    shown = (picture.grid >= low) & (picture.grid <= high)
    peak = max(band.median[shown].max(), heights.max())
    top = max(peak, min(band.high[shown].max(), 1.5 * peak))
    if picture.decreasing:  # a spike at the start, as of p-values, would flatten all the rest
        later = shown & (picture.grid >= low + (high - low) / 10)
        rest = max(band.median[later].max(), heights[1 + len(heights) // 10 :].max(initial=0))
        if 0 < SPIKE * rest < top:
            top = np.clip(heights.max(), 3 * rest, 5 * rest)
            reach = f"the median reaches {band.median.max():.3g},\nand the data {heights.max():.3g}"
            axes.annotate(
                f"Cut off at the top: {reach}", (0.2, 0.6), xycoords="axes fraction", size=8
            )
    axes.set(title=title, ylim=(0, 1.08 * top))
    axes.ticklabel_format(axis="y", scilimits=(-3, 4))
    axes.legend()
    for whole in others:
        heights = draw(whole, picture.grid[0], picture.grid[-1])
        whole.set(
            title=f"The whole range, with the {beyond:,} further out",
            yscale="log",
            ylim=(heights[heights > 0].min() / 20, min(2 * band.high.max(), 100 * heights.max())),
        )
        whole.yaxis.set_major_formatter("{x:g}")
        whole.yaxis.set_minor_locator(NullLocator())
    return figure
