"""Regression of mean log distance on log n, when the spread changes with n."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from ratecheck.core.arrays import Floats, Integers
from ratecheck.verdict.axis import Axis
from ratecheck.verdict.levels import ROUNDING

if TYPE_CHECKING:
    from statsmodels.regression.linear_model import RegressionResults

KNOWN = 1e9  # the degrees of freedom of a standard error that is given


@dataclass(frozen=True)
class Estimate:
    """A value with its standard error, that error's degrees of freedom, and its skewness."""

    value: float
    error: float
    df: float
    skewness: float = 0.0

    def margin(self, risk: float) -> float:
        """Student's one-sided margin: the truth lies beyond it with probability `risk`."""
        return self.error * -special.stdtrit(self.df, risk) if self.df > 0 else np.inf

    def low(self, risk: float) -> float:
        return float(self.value - self.margin(risk) - self._lean(-self.skewness, risk))

    def high(self, risk: float) -> float:
        return float(self.value + self.margin(risk) + self._lean(self.skewness, risk))

    def _lean(self, skewness: float, risk: float) -> float:
        """The Cornish-Fisher term of a t statistic, used only to widen the side that needs it.

        Without it, ten replicates of log |error| give 95% intervals that cover 92.5%.
        """
        return self.error * skewness * (2 * special.ndtri(risk) ** 2 + 1) / 6 if skewness > 0 else 0

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        return self.low((1 - level) / 2), self.high((1 - level) / 2)


@dataclass(frozen=True)
class Curve:
    """The mean of y at each size, in order of x. Replicates are the independent evidence.

    Its slopes are those of the *excess*, the means less `bound`.
    """

    sizes: Floats
    x: Floats
    means: Floats
    variances: Floats  # of the means; NaN where there is one replicate
    third_moments: Floats  # of the means
    counts: Integers
    dfs: Floats  # of the variances
    bound: Floats  # log eps_n, or zeros
    axis: Axis
    rough: bool = False  # it is saw-toothed, so its scatter about a line is error too

    @classmethod
    def of(
        cls, n: Floats, y: Floats, axis: Axis | None = None, errors: Floats | None = None
    ) -> "Curve":
        """`errors` are the rows' own standard errors, used where a size has only one row."""
        axis = axis or Axis()
        sizes, first, index, counts = np.unique(
            n, return_index=True, return_inverse=True, return_counts=True
        )
        offsets = y - y[first][index]  # so that identical replicates give a variance of exactly 0
        shift = np.bincount(index, offsets) / counts
        deviations = offsets - shift[index]
        squares, cubes = (np.bincount(index, deviations**2 * k) for k in (1, deviations))
        variances = squares / np.where(counts > 1, counts * (counts - 1.0), np.nan)
        dfs = counts - 1.0
        if errors is not None:
            given = (counts == 1) & (errors[first] > 0)
            variances[given], dfs[given] = errors[first][given] ** 2, KNOWN
        means, thirds, bound = y[first] + shift, cubes / counts**3.0, np.zeros(len(sizes))
        curve = cls(
            sizes, axis.x(sizes), means, variances, thirds, counts, dfs.astype(float), bound, axis
        )
        return curve[::-1] if axis.to_zero else curve

    def __len__(self) -> int:
        return len(self.sizes)

    def __getitem__(self, part: slice) -> "Curve":
        columns = (field.name for field in fields(self) if field.type in (Floats, Integers))
        return replace(self, **{name: getattr(self, name)[part] for name in columns})

    def against(self, bound: Floats | float) -> "Curve":
        return replace(self, bound=np.broadcast_to(bound, self.x.shape))

    def times(self, side: int) -> "Curve":
        """With -1, that of 1 / distance."""
        return replace(
            self,
            means=side * self.means,
            third_moments=side * self.third_moments,
            bound=side * self.bound,
        )

    @property
    def replicated(self) -> bool:
        """Whether every size has a variance of its own."""
        return bool((self.variances > 0).all())

    @cached_property
    def predicted(self) -> float:
        """The slope of the bound."""
        return float(least_squares(self.bound, [self.x]).params[1])

    def slope(self) -> Estimate:
        """Sizes weigh equally, so the slope does not depend on how noisy each one is."""
        return self.estimate([self.x], [0, 1])

    def own_slope(self) -> Estimate:
        """That of the means themselves."""
        return replace(self.slope(), value=self.against(0).slope().value)

    def turn(self) -> Estimate:
        """How much the slope rises from the first size to the last, on a fitted parabola."""
        x = self.x - self.x.mean()
        return self.estimate([x, x**2], [0, 0, 2 * np.ptp(x)])

    def last_corner(self) -> Estimate:
        """How much shallower the last step is than the line before it."""
        return self.estimate([self.x, np.maximum(self.x - self.x[-2], 0)], [0, 0, 1])

    def steps(self, risk: float) -> Floats:
        """For each step, 1 if the excess surely rises over it, -1 if it surely falls, or else 0."""
        errors = np.sqrt(self.variances[1:] + self.variances[:-1])
        return self._signs(np.diff(self.means - self.bound), errors, risk)

    def corners(self, risk: float) -> Floats:
        """The same for the change in the means' slope, at each inner size."""
        before, after = 1 / np.diff(self.x)[:-1], 1 / np.diff(self.x)[1:]
        parts = (before**2, (before + after) ** 2, after**2)
        variances = sum(
            part * self.variances[k : len(self) - 2 + k] for k, part in enumerate(parts)
        )
        return self._signs(np.diff(np.diff(self.means) / np.diff(self.x)), np.sqrt(variances), risk)

    def _signs(self, values: Floats, errors: Floats, risk: float) -> Floats:
        """A size without replicates is taken as exact."""
        margins = errors * -special.stdtrit(2 * max(self.dfs.min(), 1), risk)
        return np.sign(values) * (np.abs(values) > np.fmax(margins, ROUNDING))

    def estimate(self, regressors: Sequence[Floats], combination: ArrayLike) -> Estimate:
        """A combination of the coefficients of least squares on a constant and the regressors.

        Its error comes from each size's own variance, with Welch-Satterthwaite degrees of freedom.
        Without replicates it comes from the residuals, as it does for a rough curve if that is more:
        the larger of the usual error and the HC2 sandwich, which allows for unequal spread. They are
        taken with or without the bound's own shape, whichever fits better, since that is no noise.
        """
        fit = least_squares(self.means - self.bound, regressors)
        value, weights = float(combination @ fit.params), combination @ fit.model.pinv_wexog
        found = Estimate(value, np.inf, 0)
        if self.replicated:
            parts = weights**2 * self.variances
            df = 1 / np.sum((parts / parts.sum()) ** 2 / self.dfs)
            error = float(np.sqrt(parts.sum()))
            found = Estimate(value, error, float(df), weights**3 @ self.third_moments / error**3)
        if not fit.df_resid or (self.replicated and not self.rough):
            return found
        fit = min(fit, least_squares(self.means, regressors), key=lambda each: each.ssr)
        with np.errstate(all="ignore"):  # HC2 has no value where one size decides a coefficient
            usual, sandwich = (
                combination @ c @ combination for c in (fit.cov_params(), fit.cov_HC2)
            )
        error = float(np.sqrt(max(usual, sandwich if np.isfinite(sandwich) else 0)))
        return found if error < found.error < np.inf else Estimate(value, error, fit.df_resid)

    def lack_of_fit(self) -> float:
        """The p-value of "the means lie on a line": Welch's test, in Johansen's (1980) form."""
        if not self.replicated or len(self) < 3:
            return np.nan
        fit = least_squares(self.means, [self.x], 1 / self.variances)
        leverage = np.sum(fit.model.wexog * fit.model.pinv_wexog.T, axis=1)
        df, noise = fit.df_resid, np.sum((1 - leverage) ** 2 / self.dfs)
        scale = df + 2 * noise - 6 * noise / (df + 2)
        return float(special.fdtrc(df, df * (df + 2) / (3 * noise), fit.ssr / scale))


def least_squares(
    y: Floats, regressors: Sequence[Floats], weights: Floats | float = 1.0
) -> "RegressionResults":
    """With a constant first."""
    from statsmodels.regression.linear_model import WLS  # slow to import, and `fit` needs none

    design = np.column_stack([np.ones(len(y)), *regressors])
    return WLS(y, design, weights, hasconst=True).fit()


def plain_slope(x: Floats, y: Floats) -> Estimate:
    """For independent values of equal spread."""
    if len(x) < 3 or not np.ptp(x):
        return Estimate(0.0, np.inf, 0)
    fit = least_squares(y, [x])
    return Estimate(fit.params[1], fit.bse[1], fit.df_resid)
