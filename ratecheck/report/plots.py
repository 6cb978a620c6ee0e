"""Plots on any Axes, in the style in force. Markers tell series apart, so that grey does too."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from numbers import Real
from typing import TYPE_CHECKING, Any, TypeVar

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from numpy.typing import ArrayLike

from ratecheck.core.arrays import Floats
from ratecheck.core.errors import InputError
from ratecheck.core.records import UNNAMED
from ratecheck.core.text import interval_text, number, size_text, value_text
from ratecheck.metrics import METRICS, metric_label
from ratecheck.report.phrases import against
from ratecheck.report.scales import either, inches, label, log_scale, symbol, text
from ratecheck.report.wording import distinctions, short_name
from ratecheck.verdict.axis import Axis
from ratecheck.verdict.masses import Tails
from ratecheck.verdict.summaries import Summary

if TYPE_CHECKING:
    from ratecheck.results.result import RateResult

Item = TypeVar("Item", "RateResult", Summary)

MARKERS = "os^Dv<>PX*"
MOST_POINTS = 3000
MOST_IN_LEGEND = 10
HUGE = 1e100  # a log axis overflows well before a number does
_SERIES = "ratecheck series"


def axes_for(given: Axes | None) -> Axes:
    if given is None:
        from matplotlib import pyplot

        return pyplot.subplots(layout="constrained")[1]
    if not isinstance(given, Axes):
        raise InputError(f"ax must be one Matplotlib Axes, not {type(given).__name__}")
    return given


def _series(
    axes: Axes, x: ArrayLike, y: ArrayLike, limits: Any, name: str, count: int, line: str = "none"
) -> Any:
    """Points with their limits, in the next colour and marker. Returns the colour."""
    place = sum(each.get_gid() == _SERIES for each in axes.lines)
    many = count > MOST_IN_LEGEND
    colour: Any = {"color": mpl.colormaps["viridis"](0.9 * (place % count) / count)} if many else {}
    listed = not many or place % -(-count // 6) == 0 or place == count - 1
    (points,) = axes.plot(
        x, y, marker=MARKERS[place % len(MARKERS)], linestyle=line, zorder=3,
        markersize=0.7 * mpl.rcParams["lines.markersize"], linewidth=0.7 * mpl.rcParams["lines.linewidth"],
        label=name if listed and name else "_", gid=_SERIES, **colour,
    )  # fmt: skip
    if place % 2:
        points.set_markerfacecolor("none")
    axes.vlines(
        x, *limits, color=points.get_color(), linewidth=0.6 * mpl.rcParams["lines.linewidth"]
    )
    return points.get_color()


def _guide(
    axes: Axes, x: ArrayLike, y: ArrayLike, colour: Any, style: str, meaning: str = ""
) -> None:
    """A line beside a series. The legend explains each style once."""
    width = 0.7 * mpl.rcParams["lines.linewidth"]
    axes.plot(x, y, linestyle=style, marker="", color=colour, linewidth=width)
    if meaning and all(line.get_label() != meaning for line in axes.lines):
        axes.plot(
            [],
            [],
            linestyle=style,
            marker="",
            color=mpl.rcParams["text.color"],
            linewidth=width,
            label=meaning,
        )


def _legend(axes: Axes) -> None:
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
    points = size.get_size_in_points()
    letters = max(len(name) - 7 * name.count("$") // 2 for _, name in entries)
    columns = (
        int(np.clip(width * 72 // (points * (0.6 * letters + 3)), 1, 4)) if len(entries) > 3 else 1
    )
    share = -(-len(entries) // columns) * 1.3 * points / 72 / height
    axes.autoscale_view()
    if len(entries) > 3 and axes.get_autoscaley_on():
        scale = axes.yaxis.get_transform()
        low, high = scale.transform(np.array(axes.get_ylim()))
        top = scale.inverted().transform(
            np.array([high + (high - low) * min(share / max(1 - share, 0.1), 1.5)])
        )
        axes.set_ylim(top=top[0], auto=None)
    axes.legend(
        *zip(*entries, strict=True), loc="upper center" if len(entries) > 3 else "best",
        ncols=columns, prop=size, handlelength=1.5, handletextpad=0.4, columnspacing=0.8,
        labelspacing=0.25, borderaxespad=0.2, borderpad=0.25,
    )  # fmt: skip


def _names(items: Sequence[Item], without: str | None = None) -> list[str]:
    return [
        ", ".join(f"{symbol(key)} = {text(value)}" if key else text(value) for key, value in parts)
        for parts in distinctions(items, without)
    ]


def _finish(axes: Axes, x: str, y: str, logs: str = "") -> Axes:
    axes.set(**{f"{which}scale": "log" for which in logs})
    label(axes, x, y)
    _legend(axes)
    for which in logs:
        log_scale(axes, which)
    return axes


def _exp(logs: Floats) -> Floats:
    return np.exp(np.clip(logs, -np.log(HUGE), np.log(HUGE)))


def plot_rates(
    axes: Axes, checks: Sequence[RateResult], labels: Sequence[str] | None = None
) -> Axes:
    """Each size's geometric mean with its 95% limits, the fitted line, and the claim's shape."""
    if not checks:
        raise InputError("no distance was judged, so there is no rate to plot")
    names = list(map(text, labels)) if labels else _names(checks)
    for check, name in zip(checks, names, strict=True):
        curve, slope = check.curve, number(check.slope, 2)
        if not (name or labels or check.name in (UNNAMED, check.metric, "trial")):
            name = text(check.name)
        margins = 2 * np.sqrt(curve.variances)
        limits = _exp(curve.means - margins), _exp(curve.means + margins)
        name = (
            f"{name} ({slope})"
            if name
            else f"slope {number(check.slope)} {interval_text(check.interval)}"
        )
        colour = _series(axes, curve.sizes, _exp(curve.means), limits, name, len(checks))
        if np.isfinite(check.slope):
            fitted = curve.means.mean() + check.axis.sign * check.slope * (curve.x - curve.x.mean())
            _guide(axes, curve.sizes, _exp(fitted), colour, "-")
            if check.rate:  # the constant is unknown, so the claim starts from the data
                _guide(
                    axes,
                    curve.sizes,
                    _exp(curve.means[0] + curve.bound - curve.bound[0]),
                    colour,
                    "--",
                    "claimed rate",
                )
    metrics = {check.metric for check in checks}
    what = text(_distance_label(metrics.pop())) if len(metrics) == 1 else "distance"
    return _finish(axes, symbol(checks[0].axis.name), what, "xy")


def plot_replicates(axes: Axes, check: RateResult) -> None:
    rows = check.evidence
    for which, style in (
        (rows.usable & ~rows.unconverged, {}),
        (
            rows.unconverged,
            {"marker": "x", "color": "C3", "alpha": 1, "mew": 1, "label": "not converged"},
        ),
    ):
        if len(shown := np.flatnonzero(which)):
            shown = shown[:: 1 + len(shown) // MOST_POINTS]
            dots: Any = {"marker": "o", "color": "0.55", "alpha": 0.4, "mew": 0} | style
            axes.plot(
                rows.n[shown],
                _exp(rows.logs[shown]),
                linestyle="none",
                markersize=3,
                **dots,
            )


def _distance_label(metric: str) -> str:
    return metric_label(metric) + " distance" * (metric in METRICS and metric != "clusters")


def plot_tail_mass(axes: Axes, tails: Tails, axis: Axis) -> Axes:
    """On a log scale. A mass of zero is drawn on the floor, below all that the draws can show."""
    floor = tails.resolution.min() / 3
    for j, mass, error in zip(tails.multipliers, tails.mass, tails.error, strict=True):
        limits = np.maximum(mass - error, floor), np.clip(mass + error, floor, 1)
        name = f"{symbol('J')} = {j:g}"
        _series(
            axes, tails.sizes, np.maximum(mass, floor), limits, name, len(tails.multipliers), "-"
        )
    axes.axhspan(floor / 2, 2 * floor, color="0.5", alpha=0.15, linewidth=0)
    axes.plot(tails.sizes[0], 1, alpha=0)  # the scale reaches 1
    radius = either(rf"$J\,\varepsilon_{{{axis.name[0]}}}$", "J·εₙ")
    _finish(axes, symbol(axis.name), f"{tails.of} outside {radius}", "xy")
    axes.set_ylim(bottom=floor / 2)
    powers = [10.0**k for k in range(0, int(np.log10(4 * floor)) - 1, -1) if 10.0**k > 2.5 * floor]
    axes.set_yticks(
        [*powers, floor], [*(f"{power:.10f}".rstrip("0").rstrip(".") for power in powers), "none"]
    )
    return axes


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
    series, names = defaultdict(list), _names(items, parameter)
    for k in np.argsort(places, kind="stable"):
        series[names[k]].append(k)
    return [
        (name, places[series[name]], [items[k] for k in series[name]])
        for name in dict.fromkeys(names)
    ]


def _wide(series: Sequence[tuple[str, Floats, Any]]) -> str:
    places = np.concatenate([x for _, x, _ in series])
    return "x" if places.min() > 0 and places.max() > 30 * places.min() else ""


def plot_exponents(axes: Axes, checks: Sequence[RateResult], parameter: str) -> Axes:
    series = _along(checks, parameter, axes)
    for name, x, each in series:
        limits = np.array([check.interval for check in each]).T
        colour = _series(
            axes, x, [check.slope for check in each], limits, name or "measured", len(series)
        )
        if any(check.rate for check in each):
            _guide(axes, *_claimed_curve(x, each, parameter), colour, "--", "claimed")
        if any(check.pure_power is not None for check in each):
            powers = [
                check.predicted if check.pure_power is None else check.pure_power for check in each
            ]
            _guide(axes, x, powers, colour, ":", "its pure power")
    scales = {against(check.axis) for check in checks} - {"log n"}
    return _finish(
        axes,
        symbol(parameter),
        f"slope against {text(scales.pop())}" if scales else "exponent",
        _wide(series),
    )


def _claimed_curve(x: Floats, checks: Sequence[RateResult], parameter: str) -> tuple[Floats, Any]:
    """The predicted slope between the grid's values too, where one formula gives them all."""
    rate, curve, name = checks[0].rate, checks[0].curve, short_name(parameter)
    one_formula = len({check.rate and check.rate.text for check in checks}) == 1
    if not (
        rate and one_formula and name in dict(rate.parameters) and np.isfinite(checks[0].slope)
    ):
        return x, [check.predicted for check in checks]
    fine, slopes = np.union1d(x, np.linspace(x[0], x[-1], 200)), []
    for value in fine.tolist():
        try:
            bound = replace(rate, parameters=(*rate.parameters, (name, value)))(curve.sizes)
            slopes.append(curve.axis.sign * curve.against(np.log(bound)).predicted)
        except InputError:  # the formula has no value there
            slopes.append(np.nan)
    return fine, slopes


def plot_outcome(axes: Axes, summaries: Sequence[Summary], parameter: str | None = None) -> Axes:
    first, what = summaries[0], text(summaries[0].metric)
    if parameter:
        series, last = _along(summaries, parameter, axes), 0 if first.sizes[-1] <= 1 else -1
        for name, x, found in series:
            mean, low, high = np.array([(s.mean[last], s.low[last], s.high[last]) for s in found]).T
            _series(axes, x, mean, (low, high), name, len(series), "-")
        if len({each.sizes[last] for each in summaries}) == 1:
            what += f" at {symbol(first.point.variable)} = {size_text(first.sizes[last])}"
    else:
        for name, each in zip(_names(summaries), summaries, strict=True):
            shown = np.clip([each.mean, each.low, each.high], -HUGE, HUGE)
            _series(axes, each.sizes, shown[0], shown[1:], name, len(summaries), "-")
    shares = all(each.share for each in summaries)
    if shares:
        axes.update_datalim([(1, 0), (1, 1)], updatex=False)
    _finish(
        axes, symbol(parameter or first.point.variable), what, _wide(series) if parameter else "x"
    )
    if shares:
        axes.set_yticks([0, 0.25, 0.5, 0.75, 1])
    return axes
