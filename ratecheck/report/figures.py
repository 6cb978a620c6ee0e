"""The figures of a report. Each is drawn once, for the page, for PDF and for PNG."""

import io
import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from textwrap import shorten
from typing import TYPE_CHECKING, Any, ParamSpec

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from ratecheck.core.records import Band
from ratecheck.report import plots, theorem_plots
from ratecheck.report.scales import log_scale

if TYPE_CHECKING:
    from ratecheck.conditions.evidence import Condition
    from ratecheck.results.result import RateResult

BLUE, ORANGE, GREY, RED = "#0b61a4", "#d9730d", "#7d8794", "#b3261e"
OTHERS = ("#6b4fa0", "#3d4754", "#b5179e", "#8a6d00", "#00838f")
STYLE: Any = {
    "font.size": 9,
    "lines.markersize": 5,
    "axes.prop_cycle": cycler(color=[BLUE, ORANGE, "#1b7f4b", RED, *OTHERS, GREY]),
    "axes.titlesize": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "legend.fontsize": 8,
    "text.parse_math": False,  # users' text stays text
    "text.usetex": False,
    "pdf.fonttype": 42,
    "svg.hashsalt": "ratecheck",
}

P = ParamSpec("P")


def styled(draw: Callable[P, Figure]) -> Callable[P, Figure]:
    """Draw in the report's style, and leave the user's own Matplotlib settings alone."""

    @wraps(draw)
    def in_style(*args: P.args, **kwargs: P.kwargs) -> Figure:
        with mpl.rc_context(STYLE):
            return draw(*args, **kwargs)

    return in_style


def encoded(figure: Figure, extension: str, dpi: int = 200) -> bytes:
    """A figure as "pdf" or "png". The same figure gives the same bytes."""
    content = io.BytesIO()
    with mpl.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a name in another script
        figure.savefig(
            content,
            format=extension,
            dpi=dpi,
            metadata={"CreationDate": None} if extension == "pdf" else {},
        )
    return content.getvalue()


def figure_files(figure: Figure, stem: str) -> dict[str, bytes]:
    return {f"{stem}.{extension}": encoded(figure, extension) for extension in ("pdf", "png")}


def panels(count: int, width: float = 7.6, height: float = 2.9) -> tuple[Figure, list[Axes]]:
    """A row of axes, with margins fixed in inches: a layout engine would double drawing time."""
    figure = Figure(figsize=(width, height))
    each = width / count
    boxes = [
        ((k * each + 0.84) / width, 0.48 / height, (each - 0.99) / width, 1 - 0.78 / height)
        for k in range(count)
    ]
    return figure, [figure.add_axes(box) for box in boxes]


@styled
def rate_figure(check: "RateResult") -> Figure:
    """Distance against n on log scales: the replicates, the fitted line and the claimed rate."""
    figure, (axes,) = panels(1, 4.4, 3.2)
    plots.plot_replicates(axes, check)
    plots.plot_rates(axes, [check], [""])
    axes.set_title(shorten(check.name, 60, placeholder="..."))
    return figure


@styled
def theorem_figure(check: "RateResult") -> Figure:
    """Distance over the rate, the mass outside J eps_n, and the local slope."""
    assert check.tails
    figure, (ratio, mass, slope) = panels(3, 9.6, 2.9)
    theorem_plots.plot_ratio(ratio, check.tails, check.axis)
    theorem_plots.plot_mass_by_radius(mass, check.tails, check.axis)
    theorem_plots.plot_local_slopes(slope, check)
    return figure


@styled
def rates_figure(checks: Sequence["RateResult"]) -> Figure:
    if len(checks) <= plots.MOST_OVERLAID:
        return study_figure(plots.plot_rates, checks)
    plots.plot_many(figure := Figure(), checks)
    return figure


@styled
def study_figure(plot: Callable[..., Axes], *arguments: object) -> Figure:
    """One of `plots`, about several checks or summaries."""
    figure, (axes,) = panels(1, 5.2, 3.8)
    plot(axes, *arguments)
    return figure


@styled
def band_figure(bands: Mapping[float, Band]) -> Figure:
    """The posterior over the truth, at each of these sizes."""
    figure, row = panels(len(bands))
    top = 1.2 * max(max(np.quantile(band.high, 0.995), band.truth.max()) for band in bands.values())
    for axes, (n, band) in zip(row, bands.items(), strict=True):
        draw_band(axes, band)
        axes.set(title=f"n = {n:,}", xlabel="t", ylabel="f(t)", ylim=(0, top))
    row[-1].legend(
        loc="upper center",
        ncols=3,
        columnspacing=0.7,
        handlelength=1.1,
        handletextpad=0.4,
        borderaxespad=0,
    )
    return figure


@styled
def condition_figure(condition: "Condition") -> Figure:
    """The quantity that decides a condition."""
    figure, (axes,) = panels(1, 3.6, 2.3)
    x, y = np.array(condition.x), np.array(condition.y)
    axes.plot(
        x,
        y,
        "o-",
        ms=3 * (len(x) < 20),
        lw=1.2,
        color=RED if condition.status == "contradicted" else BLUE,
    )
    if condition.low:
        axes.fill_between(x, condition.low, condition.high, color=GREY, alpha=0.25, lw=0)
    if condition.x_label != "t":
        log_scale(axes, "x")
    if y.min() > 0 and y.max() > 30 * y.min():
        log_scale(axes, "y")
    else:
        axes.set_ylim(0, 1.15 * max(y.max(), *condition.high, 1e-9))
    axes.set(xlabel=condition.x_label, ylabel=condition.y_label, title=condition.label)
    return figure


def draw_band(axes: Axes, band: Band, label: str = "90% band") -> None:
    axes.fill_between(band.grid, band.low, band.high, color=BLUE, alpha=0.25, lw=0, label=label)
    axes.plot(band.grid, band.median, color=BLUE, lw=1.2, label="posterior median")
    if np.isfinite(band.truth).any():
        axes.plot(band.grid, band.truth, "--", color=ORANGE, lw=1.2, label="truth")
