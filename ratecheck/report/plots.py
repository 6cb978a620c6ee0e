"""Plots on any Axes, in the style in force. Markers tell series apart, so that grey does too."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from numbers import Real
from textwrap import fill
from typing import TYPE_CHECKING, Any, TypeVar

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from numpy.typing import ArrayLike

from ratecheck.core.arrays import Flags, Floats
from ratecheck.core.errors import InputError
from ratecheck.core.records import UNNAMED
from ratecheck.core.text import estimate_text, number, size_text, value_text
from ratecheck.metrics import METRICS, metric_label
from ratecheck.report.phrases import against
from ratecheck.report.scales import inches, label, log_scale, symbol, text
from ratecheck.report.wording import distinctions, short_name
from ratecheck.verdict.summaries import Summary

if TYPE_CHECKING:
    from ratecheck.results.result import RateResult

Item = TypeVar("Item", "RateResult", Summary)

MARKERS = "os^Dv<>PX*"
MOST_POINTS = 3000
MOST_COLOURS = 10
MOST_LISTED = 40  # in a legend
MOST_OVERLAID = 4  # checks; more get a panel each
HUGE = 1e100  # a log axis overflows well before a number does
_SERIES = "ratecheck series"


def axes_for(given: Axes | None) -> Axes:
    if not isinstance(given, Axes | None):
        raise InputError(f"ax must be one Matplotlib Axes, not {type(given).__name__}")
    return given or new_figure().subplots()


def new_figure() -> Figure:
    from matplotlib import pyplot

    return pyplot.figure(layout="constrained")


def series(
    axes: Axes, x: ArrayLike, y: ArrayLike, limits: Any, name: str, count: int, line: str = "none"
) -> Any:
    """Points with their limits, in the next colour and marker. Returns the colour."""
    place = sum(each.get_gid() == _SERIES for each in axes.lines)
    many = count > MOST_COLOURS
    colour: Any = {"color": mpl.colormaps["viridis"](0.9 * (place % count) / count)} if many else {}
    (points,) = axes.plot(
        x, y, marker=MARKERS[place % len(MARKERS)], linestyle=line, zorder=3,
        markersize=0.7 * mpl.rcParams["lines.markersize"], linewidth=0.7 * mpl.rcParams["lines.linewidth"],
        label=name if name and count <= MOST_LISTED else "_", gid=_SERIES, **colour,
    )  # fmt: skip
    if place % 2:
        points.set_markerfacecolor("none")
    axes.vlines(
        x, *limits, color=points.get_color(), linewidth=0.6 * mpl.rcParams["lines.linewidth"]
    )
    return points.get_color()


def guide(
    axes: Axes, x: ArrayLike, y: ArrayLike, colour: Any, style: str, meaning: str = ""
) -> None:
    """A line beside a series. The legend explains each style once."""
    width = 0.7 * mpl.rcParams["lines.linewidth"]
    axes.plot(x, y, linestyle=style, marker="", color=colour, linewidth=width)
    if meaning and all(line.get_label() != meaning for line in axes.lines):
        axes.plot([], [], style, color=mpl.rcParams["text.color"], linewidth=width, label=meaning)


def _legend(axes: Axes, columns: int | None) -> None:
    """Inside, with room made for it above the data if it is long."""
    entries = sorted(
        zip(*axes.get_legend_handles_labels(), strict=True), key=lambda e: e[0].get_gid() != _SERIES
    )
    if not entries:
        return
    (width, height), own = inches(axes), mpl.rcParams["legend.fontsize"] != "medium"
    size = FontProperties(
        size=mpl.rcParams["legend.fontsize"] if own else "small" if width > 3.5 else "x-small"
    )
    points, above = size.get_size_in_points(), columns or len(entries) > 3
    letters = max(len(name) - 7 * name.count("$") // 2 for _, name in entries)
    columns = columns or (
        int(np.clip(width * 72 // (points * (0.6 * letters + 3)), 1, 4)) if above else 1
    )
    share = -(-len(entries) // columns) * 1.3 * points / 72 / height
    axes.autoscale_view()
    if above and axes.get_autoscaley_on():
        scale = axes.yaxis.get_transform()
        low, high = scale.transform(np.array(axes.get_ylim()))
        top = scale.inverted().transform(
            np.array([high + (high - low) * min(share / max(1 - share, 0.1), 1.5)])
        )
        axes.set_ylim(top=top[0], auto=None)
    axes.legend(
        *zip(*entries, strict=True), loc="upper center" if above else "best",
        ncols=columns, prop=size, handlelength=1.5, handletextpad=0.4, columnspacing=0.8,
        labelspacing=0.25, borderaxespad=0.2, borderpad=0.25,
    )  # fmt: skip


def _names(items: Sequence[Item], without: str | None = None) -> list[str]:
    return [
        ", ".join(f"{symbol(key)} = {text(value)}" if key else text(value) for key, value in parts)
        for parts in distinctions(items, without)
    ]


def finish(axes: Axes, x: str, y: str, logs: str = "", columns: int | None = None) -> Axes:
    axes.set(**{f"{which}scale": "log" for which in logs})
    label(axes, x, y)
    _legend(axes, columns)
    for which in logs:
        log_scale(axes, which)
    return axes


def plot_rates(
    axes: Axes, checks: Sequence[RateResult], labels: Sequence[str] | None = None
) -> Axes:
    """Each size's geometric mean with its 95% limits, the final run's line, and the claim's shape.

    An exponential rate is drawn semi-log. Distances that no float holds are drawn as their logs.
    """
    if not checks:
        raise InputError("no distance was judged, so there is no rate to plot")
    names, shown = list(map(text, labels)) if labels else _names(checks), _heights(checks)
    for check, name in zip(checks, names, strict=True):
        curve, slope = check.plain_curve, number(check.final_slope, 2)
        if not (name or labels or check.name in (UNNAMED, check.metric, "trial")):
            name = text(check.name)
        margins = 2 * np.sqrt(curve.variances)
        limits = shown(curve.means - margins), shown(curve.means + margins)
        name = (
            f"{name} ({slope})"
            if name
            else f"slope {estimate_text(check.final_slope, check.final_interval)}"
        )
        colour = series(axes, curve.sizes, shown(curve.means), limits, name, len(checks))
        if not check.run:
            continue
        run, rate = check.run.curve, check.claim.leading
        final = curve[-len(run) :]
        if rate and check.axis.decay:
            fine = np.linspace(final.sizes[0], final.sizes[-1], 100)
            fall = check.c * (1 / rate(fine) - np.mean(1 / rate(final.sizes)))
            guide(
                axes, fine, shown(final.means.mean() - fall), colour, "--", "claimed, with c fitted"
            )
            continue
        fitted = run.means.mean() + check.axis.sign * check.final_slope * (run.x - run.x.mean())
        guide(axes, run.sizes, shown(fitted), colour, "-")
        if rate and not rate.vanishing and len(checks) <= MOST_OVERLAID:  # it has no constant
            claimed = check.curve.bound + run.means[0] - run.bound[0]
            meaning = "lower bound" if check.claim.options["bound"] == "lower" else "claimed rate"
            guide(axes, curve.sizes, shown(claimed), colour, "--", meaning)
    metrics = {check.metric for check in checks}
    what = text(_distance_label(metrics.pop())) if len(metrics) == 1 else "distance"
    logs = "x" * (not all(check.axis.decay for check in checks)) + "y" * (shown is np.exp)
    return finish(
        axes, symbol(checks[0].axis.name), what if shown is np.exp else f"log10 of {what}", logs
    )


def plot_many(
    figure: Figure, checks: Sequence[RateResult], labels: Sequence[str] | None = None
) -> Axes:
    """Small multiples, in a figure that is resized for them. Returns the first Axes."""
    columns = min(math.ceil(math.sqrt(len(checks))), 4)
    rows = math.ceil(len(checks) / columns)
    figure.set_size_inches(2.5 * columns, 2.1 * rows)
    figure.set_layout_engine("constrained")
    for place, (check, name) in enumerate(zip(checks, labels or _names(checks), strict=True), 1):
        axes = plot_rates(figure.add_subplot(rows, columns, place), [check], [""])
        axes.set_title(
            f"{fill(name, 34)}\n{check.verdict}, slope {number(check.final_slope)}",
            fontsize="small",
        )
        axes.legend().remove()
    figure.supxlabel("Solid: the final run. Dashed: the claim.", fontsize="small")
    return figure.axes[0]


def _heights(checks: Sequence[RateResult]) -> Callable[[Floats], Floats]:
    """From log distances to places on the axis."""
    logs = np.concatenate([check.evidence.logs[check.evidence.usable] for check in checks])
    return np.exp if np.all(np.abs(logs) < np.log(HUGE)) else lambda logs: logs / np.log(10)


def plot_replicates(axes: Axes, check: RateResult) -> None:
    rows, heights = check.evidence, _heights([check])
    styles: list[tuple[Flags, dict[str, Any]]] = [
        (rows.usable & ~rows.unconverged, {"marker": "o", "color": "0.55", "alpha": 0.4, "mew": 0}),
        (rows.unconverged, {"marker": "x", "color": "C3", "label": "not converged"}),
    ]
    for which, style in styles:
        if len(shown := np.flatnonzero(which)):
            shown = shown[:: 1 + len(shown) // MOST_POINTS]
            axes.plot(
                rows.n[shown], heights(rows.logs[shown]), linestyle="none", markersize=3, **style
            )


def _distance_label(metric: str) -> str:
    return metric_label(metric) + " distance" * (metric in METRICS and metric != "clusters")


def _along(
    items: Sequence[Item], parameter: str, axes: Axes
) -> list[tuple[str, Floats, list[Item]]]:
    """A series for each combination of all else: its name, its places on the axis, and its items."""
    items = [item for item in items if parameter in item.point.parameters]
    if not items:
        raise InputError(f"no check has the parameter {parameter!r}")
    values = [item.point.parameters[parameter] for item in items]
    if all(
        isinstance(value, Real) and not isinstance(value, bool) and np.isfinite(float(value))
        for value in values
    ):
        places = np.array(values, dtype=float)
    else:
        levels = list(dict.fromkeys(map(value_text, values)))
        places = np.array([levels.index(value_text(value)) for value in values], dtype=float)
        axes.set_xticks(range(len(levels)), list(map(text, levels)))
        axes.margins(x=0.3 / len(levels) + 0.05)
    lines, names = defaultdict(list), _names(items, parameter)
    for k in np.argsort(places, kind="stable"):
        lines[names[k]].append(k)
    return [
        (name, places[lines[name]], [items[k] for k in lines[name]])
        for name in dict.fromkeys(names)
    ]


def _wide(lines: Sequence[tuple[str, Floats, Any]]) -> str:
    places = np.concatenate([x for _, x, _ in lines])
    return "x" if places.min() > 0 and places.max() > 30 * places.min() else ""


def plot_exponents(axes: Axes, checks: Sequence[RateResult], parameter: str) -> Axes:
    lines = _along(checks, parameter, axes)
    for name, x, each in lines:
        limits = np.array([check.final_interval for check in each]).T
        colour = series(
            axes, x, [check.final_slope for check in each], limits, name or "measured", len(lines)
        )
        if any(check.rate for check in each):
            guide(axes, *_claimed_curve(x, each, parameter), colour, "--", "claimed")
        if any(check.pure_power is not None for check in each):
            powers = [
                check.predicted if check.pure_power is None else check.pure_power for check in each
            ]
            guide(axes, x, powers, colour, ":", "its pure power")
    scales = {against(check.axis) for check in checks} - {"log n"}
    return finish(
        axes,
        symbol(parameter),
        f"slope against {text(scales.pop())}" if scales else "exponent",
        _wide(lines),
    )


def _claimed_curve(x: Floats, checks: Sequence[RateResult], parameter: str) -> tuple[Floats, Any]:
    """The predicted slope between the grid's values too, where one formula gives them all."""
    rate, curve, name = checks[0].claim.leading, checks[0].curve, short_name(parameter)
    one_formula = len({check.rate and check.rate.text for check in checks}) == 1
    if not (
        rate and one_formula and name in dict(rate.parameters) and np.isfinite(checks[0].slope)
    ):
        return x, [check.predicted for check in checks]
    fine, slopes = np.union1d(x, np.linspace(x[0], x[-1], 200)), []
    for value in fine.tolist():
        try:
            bound = rate.at(name, value).log(curve.sizes)
            slopes.append(curve.axis.sign * curve.against(bound).predicted)
        except InputError:  # the formula has no value there
            slopes.append(np.nan)
    return fine, slopes


def plot_outcome(axes: Axes, summaries: Sequence[Summary], parameter: str | None = None) -> Axes:
    first, what = summaries[0], text(summaries[0].metric)
    if parameter:
        lines, last = _along(summaries, parameter, axes), 0 if first.sizes[-1] <= 1 else -1
        for name, x, found in lines:
            mean, low, high = np.array([(s.mean[last], s.low[last], s.high[last]) for s in found]).T
            series(axes, x, mean, (low, high), name, len(lines), "-")
        if len({each.sizes[last] for each in summaries}) == 1:
            what += f" at {symbol(first.point.variable)} = {size_text(first.sizes[last])}"
    else:
        for name, each in zip(_names(summaries), summaries, strict=True):
            shown = np.clip([each.mean, each.low, each.high], -HUGE, HUGE)
            series(axes, each.sizes, shown[0], shown[1:], name, len(summaries), "-")
    shares = all(each.share for each in summaries)
    if shares:
        axes.update_datalim([(1, 0), (1, 1)], updatex=False)
    means = np.concatenate([each.mean for each in summaries])
    wide = (
        not shares and len(means) and 0 < 30 * means.min() < means.max()
    )  # as of a rule that drifts
    logs = (_wide(lines) if parameter else "x") + "y" * bool(wide)
    finish(axes, symbol(parameter or first.point.variable), what, logs)
    if shares:
        axes.set_yticks([0, 0.25, 0.5, 0.75, 1])
    return axes
