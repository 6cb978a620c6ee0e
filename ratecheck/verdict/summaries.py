"""Outcomes that are not judged, such as coverage, counts, bias or time: their mean at each size."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from ratecheck.core.arrays import Floats
from ratecheck.verdict.evidence import Evidence, Point
from ratecheck.verdict.regression import Curve


@dataclass(frozen=True, eq=False)
class Summary:
    """One outcome at one design point. `low` and `high` are 95% limits for the mean."""

    point: Point
    metric: str
    share: bool  # it is true or false, so the mean is a share, and the limits are binomial
    sizes: Floats
    counts: Floats
    mean: Floats
    low: Floats
    high: Floats


def summarise(evidence: Evidence) -> Summary:
    n, values = evidence.n[~evidence.failed], evidence.mean[~evidence.failed]
    with np.errstate(all="ignore"):
        curve = Curve.of(n, values)
        mean, margin = curve.means, special.stdtrit(curve.dfs, 0.975) * np.sqrt(curve.variances)
        low, high = mean - margin, mean + margin
    if share := bool(evidence.flag or np.isin(values, (0, 1)).all()):
        low, high = binomial_limits((mean * curve.counts).round(9), curve.counts)
    counts = curve.counts.astype(float)
    return Summary(evidence.point, evidence.metric, share, curve.sizes, counts, mean, low, high)


def binomial_limits(
    count: ArrayLike, total: ArrayLike, level: float = 0.95
) -> tuple[Floats, Floats]:
    """Clopper and Pearson's."""
    from statsmodels.stats.proportion import proportion_confint

    return proportion_confint(count, total, 1 - level, method="beta")
