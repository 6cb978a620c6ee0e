"""A condition's status, and the ways in which numbers decide it."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ratecheck.core.arrays import Floats
from ratecheck.core.settings import Settings
from ratecheck.verdict.centre import Target, judge_centre
from ratecheck.verdict.regression import Curve, least_squares
from ratecheck.verdict.summaries import binomial_limits

Status = Literal[
    "supported",
    "contradicted",
    "inconclusive",
    "necessary part met",
    "true by construction",
    "not checkable",
]

GROWTH = 0.1  # the log-log slope up to which a ratio counts as bounded
RARE, COMMON = 0.05, 0.2


class Condition(Settings):
    """One assumption or lemma, and what its check found.

    Attributes
    ----------
    label : str
        Its number or name in the paper, such as "(2.1)".
    statement : str
        What it says.
    status : str
        "supported", "contradicted" or "inconclusive" after a test of the condition itself.
        "necessary part met" if only a consequence of it could be tested, and passed.
        "true by construction" if the set-up guarantees it. Otherwise "not checkable".
    reason : str
        The evidence, in sentences.
    finding : str
        The evidence in a few words, for a table's cell.
    quantity : str
        What `value` is, such as "slope" or "share".
    value : float or None
        The number that decides the status.
    interval : (float, float) or None
        Its 95% interval, if it was simulated.
    passing_counts : bool
        False if the check could at best find a necessary part met, or confirm the set-up.
    counts : bool
        Whether it belongs in a tally: it is contradicted, or is a test that could support it.
    x, y, low, high : tuple of float
        The series behind it, and the 95% limits of `y`. Any may be empty.
    x_label, y_label : str
        What `x` and `y` are.

    Examples
    --------
    >>> import ratecheck
    >>> class Drifting:
    ...     def simulate(self, n, rng): return rng.normal(size=n)
    ...     def estimate(self, data): return data.max()
    ...     def gamma_set(self, n): return -1, 1
    >>> first = ratecheck.check_conditions(Drifting(), [100, 1000, 10_000], "n^(-1/3)")[0]
    >>> first.label, first.status, first.finding, first.value
    ('(2.1)', 'contradicted', 'fails in 100 of 100', 1.0)
    """

    label: str
    statement: str
    status: Status
    reason: str
    finding: str = ""
    quantity: str = ""
    value: float | None = None
    interval: tuple[float, float] | None = None
    passing_counts: bool = True
    x: tuple[float, ...] = ()
    y: tuple[float, ...] = ()
    low: tuple[float, ...] = ()
    high: tuple[float, ...] = ()
    x_label: str = "n"
    y_label: str = ""

    @property
    def counts(self) -> bool:
        """Whether it is evidence for or against the condition, and so belongs in a tally."""
        tested = self.passing_counts and self.status in ("supported", "inconclusive")
        return tested or self.status == "contradicted"

    def at_best(self, status: Status, why: str) -> "Condition":
        """For a check whose passing proves little: `status` replaces "supported". Failing stands."""
        passed = {"status": status, "reason": f"{self.reason} {why}"}
        return self.model_copy(
            update={"passing_counts": False, **(passed if self.status == "supported" else {})}
        )


class Measured(NamedTuple):
    """The number that decides a condition."""

    quantity: str = ""
    value: float | None = None
    interval: tuple[float, float] | None = None

    def __str__(self) -> str:
        value, *ends = (
            f"{round(x or 0, 2) + 0.0:.2f}" for x in (self.value, *(self.interval or ()))
        )
        return f"{self.quantity} {value}" + (f" [{', '.join(ends)}]" if ends else "")


NOTHING = Measured()


class Subject(NamedTuple):
    """What a condition says, and the quantity that is computed to check it."""

    label: str
    statement: str
    y_label: str = ""
    x_label: str = "n"

    def found(
        self,
        status: Status,
        finding: str,
        reason: str,
        *series: ArrayLike,
        measured: Measured = NOTHING,
    ) -> Condition:
        """`series` are x and y, and perhaps low and high."""
        columns = zip(("x", "y", "low", "high"), series, strict=False)
        values = {name: np.asarray(column).tolist() for name, column in columns}
        return Condition(
            **self._asdict(),
            **measured._asdict(),
            **values,
            status=status,
            finding=finding,
            reason=reason,
        )

    def rare(self, sizes: ArrayLike, happened: ArrayLike) -> Condition:
        """Does an event's probability vanish? `happened` is shaped (sizes, replicates)."""
        counts, total = np.sum(happened, axis=1), np.shape(happened)[1]
        low, high = binomial_limits(counts, total)
        falling = high[-1] < low[:-1].max()
        status: Status = "supported" if high[-1] < RARE else "inconclusive"
        if low[-1] > COMMON and not falling:
            status = "contradicted"
        finding = f"fails in {counts[-1]} of {total}"
        return self.found(
            status,
            finding,
            f"It {finding} data sets at the largest n.",
            *(sizes, counts / total, low, high),
            measured=Measured("share", counts[-1] / total, (low[-1], high[-1])),
        )

    def bounded(self, x: ArrayLike, ratios: ArrayLike, ceiling: float = 0.0) -> Condition:
        """Does a positive ratio stay bounded as x grows? `ratios` is shaped (x, replicates).

        This is the verdict's own rule, with a constant for the rate. Below `ceiling`, a constant
        that the theory itself supplies, a ratio may rise as it likes.
        """
        values = np.asarray(ratios, dtype=float)
        if not np.isfinite(values).all():
            return self.found("contradicted", "infinite", "It is infinite in some replicates.")
        if not values.any():
            zero = Measured("largest ratio", 0.0)
            return self.found("supported", "exactly zero", "It is exactly zero.", measured=zero)
        curve = Curve.of(
            np.repeat(np.asarray(x, float), values.shape[1]), np.log(values.ravel() + 1e-300)
        )
        if not curve.replicated:
            return self.exactly_bounded(x, np.exp(curve.means), ceiling=ceiling)
        margin = 2 * np.sqrt(curve.variances)
        series = (x, *np.exp([curve.means, curve.means - margin, curve.means + margin]))
        if values.max() <= ceiling:
            return self._under_the_ceiling(values.max(), *series)
        statuses: dict[str, Status] = {"holds": "supported", "violated": "contradicted"}
        slope = Measured("slope", curve.slope().value, curve.slope().interval())
        return self.found(
            statuses.get(
                judge_centre(curve, Target(GROWTH, GROWTH), 0.025).verdict, "inconclusive"
            ),
            str(slope),
            f"On log scales, {self.y_label} has {slope}; up to {GROWTH} counts as bounded.",
            *series,
            measured=slope,
        )

    def exactly_bounded(
        self, x: ArrayLike, ratios: Floats, growth: float = GROWTH, ceiling: float = 0.0
    ) -> Condition:
        """The same for a ratio that is computed, not simulated. Its upper half decides."""
        if not np.isfinite(ratios).all():
            return self.found("contradicted", "infinite", "It is infinite.")
        if ratios.max() <= ceiling:
            return self._under_the_ceiling(ratios.max(), x, ratios)
        half, ratios = (len(ratios) - 1) // 2, np.maximum(ratios, 1e-300)
        slope = least_squares(np.log(ratios[half:]), [np.log(np.asarray(x, float)[half:])]).params[
            1
        ]
        measured = Measured("slope", slope)
        return self.found(
            "supported" if slope <= growth else "contradicted",
            str(measured),
            f"On log scales, {self.y_label} has {measured} over the upper half of the range; "
            f"up to {growth} is allowed.",
            *(x, ratios),
            measured=measured,
        )

    def _under_the_ceiling(self, largest: float, *series: ArrayLike) -> Condition:
        return self.found(
            "supported",
            f"ratio at most {largest:.2g}",
            f"The ratio {self.y_label} is at most {largest:.2g}.",
            *series,
            measured=Measured("largest ratio", largest),
        )
