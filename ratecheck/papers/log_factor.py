"""Which power of log n goes with n^(-1/3)?

Each atom of a mixture of uniforms costs about log(n / A) and a constant, where A is the prior's mass.
So n^(1/3) error is taken to be C (log x + c)^p, with x = n or 1 / A. The theorems have p = 1/3.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from scipy import special

from ratecheck.core.arrays import Floats
from ratecheck.core.text import number
from ratecheck.report import plots
from ratecheck.results.result import RateResult
from ratecheck.verdict.regression import Curve, least_squares

POWERS = np.linspace(0, 1, 101)


class LogFactor(NamedTuple):
    """The log of n^(1/3) error against x."""

    name: str
    variable: str
    curve: Curve

    @classmethod
    def in_n(cls, check: RateResult) -> "LogFactor":
        rows = check.evidence[~check.evidence.troubled]
        return cls(check.point.group, "n", Curve.of(rows.n, rows.logs + np.log(rows.n) / 3))

    @classmethod
    def in_mass(cls, checks: Sequence[RateResult]) -> "LogFactor":
        """At the largest size."""
        n = checks[0].sizes[-1]
        logs = [c.evidence.logs[~c.evidence.troubled & (c.evidence.n == n)] for c in checks]
        x = np.repeat([1 / c.parameters["model.mass"] for c in checks], list(map(len, logs)))
        return cls(checks[0].point.group, "1/A", Curve.of(x, np.hstack(logs) + np.log(n) / 3))

    def powers(self) -> Floats:
        """The values of p that fit with some offset c: a 95% profile likelihood interval."""
        curve, weights = self.curve, 1 / self.curve.variances
        costs = curve.x - curve.x[0] + np.geomspace(0.01, 1e4, 2000)[:, None]
        residuals = curve.means - POWERS[:, None, None] * np.log(costs)
        residuals -= np.average(residuals, axis=2, weights=weights, keepdims=True)
        misfit = (residuals**2 @ weights).min(axis=1)
        return POWERS[misfit <= misfit.min() + special.stdtrit(curve.dfs.sum(), 0.975) ** 2]

    def status(self) -> str:
        """Of the claim that p is 1/3, and not 0."""
        low, high = self.powers()[[0, -1]]
        if not low - POWERS[1] < 1 / 3 < high + POWERS[1]:
            return "contradicted"
        return "supported" if low > 0 else "inconclusive"

    def text(self) -> str:
        low, high = self.powers()[[0, -1]].tolist()
        return (
            f"{self.name}: p from {number(low, 2)} to {number(high, 2)}{' or more' * (high == 1)}"
        )


def plot_log_factor(axes: Axes, factors: Sequence[LogFactor]) -> Axes:
    """n error^3, which is a straight line in log x if p = 1/3, and flat if there is no log factor."""
    for name, _, curve in factors:
        cubes, margin = np.exp(3 * curve.means), np.exp(6 * np.sqrt(curve.variances))
        limits = cubes / margin, cubes * margin
        colour = plots.series(axes, curve.sizes, cubes, limits, name, len(factors))
        line = least_squares(cubes, [curve.x], 1 / (curve.variances * cubes**2)).fittedvalues
        plots.guide(axes, curve.sizes, line, colour, "-")
    plots.finish(axes, factors[0].variable, "n × error³", "x")
    axes.set_ylim(0, 1.3 * axes.get_ylim()[1])  # with room for the legend
    return axes
