"""Two checks side by side: the difference of their slopes, and the ratio of their errors."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ratecheck.core.arrays import Floats
from ratecheck.core.errors import InputError
from ratecheck.report.exports import plain
from ratecheck.report.wording import UNCLEAR, comparison_sentence
from ratecheck.results.result import RateResult
from ratecheck.verdict.axis import Axis
from ratecheck.verdict.levels import FEWEST_SIZES, ROUNDING
from ratecheck.verdict.regression import Curve


@dataclass(frozen=True)
class Comparison:
    """A second check against a first, over the sizes that they share. `compare` makes one.

    Attributes
    ----------
    difference : float
        The second slope minus the first. `interval` is its 95% interval.
    outcome : str
        Whether the second is "steeper" or "shallower", or there is "no clear difference".
    ratio : float
        The second's error over the first's, as a geometric mean over the sizes, with `ratio_interval`.
    errors : str
        Whether the second's are "larger" or "smaller", or there is "no clear difference".

    Examples
    --------
    >>> from ratecheck import fit_rate
    >>> n = [10, 100, 1000]
    >>> compare(fit_rate(n, [1, 0.1, 0.01]), fit_rate(n, [1, 0.01, 0.0001])).outcome
    'steeper'
    """

    first: str
    second: str
    metric: str
    difference: float = math.nan
    interval: tuple[float, float] = (math.nan, math.nan)
    ratio: float = math.nan
    ratio_interval: tuple[float, float] = (math.nan, math.nan)
    outcome: str = UNCLEAR
    errors: str = UNCLEAR
    expect: str | None = None

    @property
    def found(self) -> str:
        """The outcome of the kind that is expected."""
        return self.errors if self.expect in ("larger", "smaller") else self.outcome

    @property
    def as_expected(self) -> bool:
        return self.expect in (None, self.found)

    def to_dict(self) -> dict[str, Any]:
        return plain(vars(self))

    def __str__(self) -> str:
        return comparison_sentence(self)


def compare(first: RateResult, second: RateResult) -> Comparison:
    """Compare two results: their slopes, and the sizes of their errors.

    Replicates are paired in the order they have at each size. That is valid for independent runs,
    and gives much narrower intervals where both saw the same data.

    Parameters
    ----------
    first, second : RateResult
        They must share three sizes or more.

    Returns
    -------
    Comparison
        Nothing is called clear if either result has too many failed or unconverged fits.

    Examples
    --------
    >>> from ratecheck import check_rate
    >>> one = check_rate(lambda n, rng: rng.uniform(1, 2) / n, [10, 100, 1000])
    >>> other = check_rate(lambda n, rng: (rng.uniform(1, 2) + 0.5) / n, [10, 100, 1000])
    >>> found = compare(one, other)
    >>> found.outcome, found.errors, bool(found.ratio_interval[0] > 1.2)
    ('no clear difference', 'larger', True)
    """
    sizes = np.intersect1d(first.curve.sizes, second.curve.sizes)
    trusted = first.trustworthy and second.trustworthy
    if len(sizes) < FEWEST_SIZES and trusted:
        raise InputError(f"{first.name} and {second.name} share fewer than three sizes")
    logs = [_paired_log_ratios(first, second, n) for n in sizes]
    n = np.repeat(sizes, [len(each) for each in logs])
    if len(np.unique(n)) < FEWEST_SIZES:
        return Comparison(first.name, second.name, second.metric)

    axis = Axis(first.axis.name, first.axis.to_zero)
    curve = Curve.of(n, np.concatenate(logs), axis)
    slope, level = curve.slope(), curve.estimate([curve.x], [1, curve.x.mean()])
    (low, high), (least, most) = slope.interval(), level.interval()

    def side(low: float, high: float, below: str, above: str) -> str:
        return (
            UNCLEAR
            if not trusted
            else below
            if high < -ROUNDING
            else above
            if low > ROUNDING
            else UNCLEAR
        )

    with np.errstate(over="ignore"):
        ratio, *limits = np.exp([level.value, least, most]).tolist()
    return Comparison(
        first.name,
        second.name,
        second.metric,
        axis.sign * slope.value,
        axis.shown(low, high),
        ratio,
        (limits[0], limits[1]),
        side(low, high, "steeper", "shallower"),
        side(least, most, "smaller", "larger"),
    )


def _paired_log_ratios(first: RateResult, second: RateResult, n: float) -> Floats:
    one, other = (result.evidence.logs[result.evidence.n == n] for result in (first, second))
    one, other = one[: len(other)], other[: len(one)]
    usable = np.isfinite(one) & np.isfinite(other)
    return other[usable] - one[usable]
