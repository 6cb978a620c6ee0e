"""Plots of a theorem's own quantities: distance over the rate, the mass outside, and local slopes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from scipy import special

from ratecheck.core.errors import InputError
from ratecheck.core.text import size_text
from ratecheck.rates.typeset import plain
from ratecheck.report.plots import HUGE, finish, guide, series
from ratecheck.report.scales import either, symbol, text
from ratecheck.verdict.axis import Axis
from ratecheck.verdict.masses import BEYOND, Tails

if TYPE_CHECKING:
    from ratecheck.results.result import RateResult


def _epsilon(axis: Axis) -> str:
    return either(rf"$\varepsilon_{{{axis.name[0]}}}$", "εₙ" if axis.name == "n" else "ε")


def _mass(tails: Tails, axis: Axis) -> str:
    radius = "{J}·{rate}" if tails.where == "outside" else "{rate} / {J}"
    return f"{tails.of} {tails.where} {radius.format(J=symbol('J'), rate=_epsilon(axis))}"


def plot_ratio(axes: Axes, tails: Tails, axis: Axis) -> Axes:
    """Quantiles of distance / eps_n, which are flat or falling if the rate holds."""
    ratios = tails.radii.clip(1 / HUGE, HUGE) ** (1 if tails.where == "outside" else -1)
    at = dict(zip(BEYOND, ratios, strict=True))
    for share, name in ((0.05, "90%"), (0.25, "50%")):
        ends = at[share], at[1 - share]
        axes.fill_between(tails.sizes, *ends, color="C0", alpha=0.15 + share / 2, lw=0, label=name)
    axes.plot(tails.sizes, at[0.5], "o-", color="C0", markersize=3, label="median")
    axes.plot(
        tails.sizes[[0, 0]], at[0.5][0] * np.array([0.5, 3]), alpha=0
    )  # so that flat looks flat
    return finish(axes, symbol(axis.name), f"distance / {_epsilon(axis)}", "xy", columns=3)


def plot_mass_by_radius(axes: Axes, tails: Tails, axis: Axis) -> Axes:
    """A curve for each size. If the rate holds, they do not drift to the right."""
    shown = np.unique(np.linspace(0, len(tails.sizes) - 1, 12).round().astype(int))
    for k in shown.tolist():
        name = f"{symbol(axis.name)} = {size_text(tails.sizes[k])}" if k in (0, shown[-1]) else "_"
        colour = mpl.colormaps["viridis_r"](0.1 + 0.9 * k / max(shown[-1], 1))
        axes.plot(tails.radii[:, k].clip(1 / HUGE, HUGE), BEYOND, color=colour, lw=1.2, label=name)
    axes.set_ylim(0, 1.25)
    axes.set_yticks([0, 0.25, 0.5, 0.75, 1])
    return finish(axes, symbol("J"), _mass(tails, axis), "x")


def plot_tail_mass(axes: Axes, tails: Tails, axis: Axis) -> Axes:
    """Against n, for several J."""
    for j, mass, error in zip(tails.multipliers, tails.mass, tails.error, strict=True):
        limits = np.clip([mass - error, mass + error], 0, 1)
        series(
            axes, tails.sizes, mass, limits, f"{symbol('J')} = {j:g}", len(tails.multipliers), "-"
        )
    return finish(axes, symbol(axis.name), _mass(tails, axis), "x")


def plot_local_slopes(axes: Axes, check: RateResult) -> Axes:
    """The slope of each step, with its 95% interval, beside the claimed one and the final run's."""
    n, slope, error, claimed = np.array([row[:1] + row[5:8] for row in check.by_size]).T
    middle, margin = np.sqrt(n[1:] * n[:-1]), special.ndtri(0.975) * error[1:]
    series(axes, middle, slope[1:], (slope[1:] - margin, slope[1:] + margin), "", 1)
    if check.run:
        ends = check.run.curve.sizes[[0, -1]]
        axes.fill_between(
            ends, *check.final_interval, color="C0", alpha=0.2, lw=0, label="final run"
        )
    if check.rate and not check.rate.vanishing:
        guide(axes, middle, claimed[1:], mpl.rcParams["text.color"], "--", "claimed")
        axes.plot(
            middle, claimed[1:] + 2 * check.tolerance * (-1) ** np.arange(len(middle)), alpha=0
        )
    return finish(axes, symbol(check.axis.name), "local slope", "x")


def plot_regimes(axes: Axes, checks: Sequence[RateResult], parameter: str) -> Axes:
    """The background has the term that is largest as written. A dot has the one nearest in slope."""
    checks = [c for c in checks if c.rate and len(c.rate.terms) > 1 and parameter in c.parameters]
    if len({check.parameters[parameter] for check in checks}) < max(len(checks), 2):
        raise InputError(
            f"that needs a rate with several terms, and one check at each value of {parameter}"
        )
    checks.sort(key=lambda check: check.parameters[parameter])
    values = np.array([check.parameters[parameter] for check in checks])
    rate = checks[0].rate
    assert rate
    sizes = np.concatenate([check.curve.sizes for check in checks])
    n, heights = (np.geomspace(min(each) / 1.5, max(each) * 1.5, 200) for each in (sizes, values))
    name = parameter.rpartition(".")[2]
    largest = [np.argmax([term.at(name, y).log(n) for term in rate.terms], axis=0) for y in heights]
    colours = mpl.colors.ListedColormap([f"C{k}" for k in range(len(rate.terms))])
    shared = {"cmap": colours, "vmin": -0.5, "vmax": len(rate.terms) - 0.5}
    axes.pcolormesh(n, heights, largest, alpha=0.2, rasterized=True, **shared)  # type: ignore[arg-type]
    for check, value in zip(checks, values, strict=True):
        curve = check.plain_curve
        falls = np.diff([term.at(name, value).log(curve.sizes) for term in rate.terms])
        nearest, middle = (
            abs(falls - np.diff(curve.means)).argmin(axis=0),
            np.sqrt(curve.sizes[1:] * curve.sizes[:-1]),
        )
        axes.scatter(middle, np.full(len(middle), value), c=nearest, edgecolors="white", **shared)  # type: ignore[arg-type]
    for k, term in enumerate(rate.terms):
        axes.plot(
            [], [], "o", color=f"C{k}", label=text(plain(term.formula) if term.formula else "")
        )
    axes.set_title("Which term rules: as claimed (shade) and as measured (dots)", fontsize="small")
    return finish(axes, symbol(checks[0].axis.name), symbol(parameter), "xy")
