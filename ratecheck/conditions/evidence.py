"""A condition's status, and the ways in which numbers decide it."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ratecheck.core.settings import Settings
from ratecheck.core.text import interval_text, number
from ratecheck.verdict.regression import Curve, Estimate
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
FADING = 1 / 4  # a slope that falls like this power of x, or faster, may be on its way to 0
EXACT = 1e-20  # the variance of a mean that is computed, not simulated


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

    def remark(self, sentence: str, **changes: object) -> "Condition":
        """With one more sentence in its reason."""
        return self.model_copy(update={"reason": f"{self.reason} {sentence}", **changes})

    def at_best(self, status: Status, why: str) -> "Condition":
        """For a check whose passing proves little: `status` replaces "supported". Failing stands."""
        found = self.remark(why, status=status) if self.status == "supported" else self
        return found.model_copy(update={"passing_counts": False})


class Subject(NamedTuple):
    """What a condition says, and the quantity that is computed to check it."""

    label: str
    statement: str
    y_label: str = ""
    x_label: str = "n"

    def found(
        self, status: Status, finding: str, reason: str, *series: ArrayLike, **numbers: object
    ) -> Condition:
        """`series` are x and y, and perhaps low and high. `numbers` are further fields."""
        columns = dict(zip(("x", "y", "low", "high"), series, strict=False))
        words = {"status": status, "finding": finding, "reason": reason}
        return Condition.model_validate(self._asdict() | words | columns | numbers)

    def rare(self, sizes: ArrayLike, happened: ArrayLike) -> Condition:
        """Does an event's probability vanish? `happened` is shaped (sizes, replicates)."""
        counts, total = np.sum(happened, axis=1), np.shape(happened)[1]
        low, high = binomial_limits(counts, total)
        falling = high[-1] < low[:-1].max()
        status: Status = "supported" if high[-1] < RARE else "inconclusive"
        if low[-1] > COMMON and not falling:
            status = "contradicted"
        finding, shares = f"fails in {counts[-1]} of {total}", counts / total
        reason = f"It {finding} data sets at the largest n."
        share = {"quantity": "share", "value": shares[-1], "interval": (low[-1], high[-1])}
        return self.found(status, finding, reason, sizes, shares, low, high, **share)

    def bounded(
        self, x: ArrayLike, ratios: ArrayLike, ceiling: float = 0.0, growth: float = GROWTH
    ) -> Condition:
        """Does a positive ratio stay bounded as x grows? `ratios` is shaped (x, replicates) or (x,).

        The log-log slope over the upper half of x may be at most `growth`. The answer is sure if that
        slope's interval agrees, or the one over all x does. No bend is carried further, as in a
        verdict, since a bounded ratio levels off. Below `ceiling`, a constant that the theory itself
        supplies, a ratio may rise as it likes.
        """
        values = np.reshape(ratios, (np.size(x), -1))
        if not np.isfinite(values).all():
            return self.found("contradicted", "infinite", "It is infinite.")
        logs = np.log(values.clip(1e-300)).ravel()
        curve = Curve.of(np.repeat(np.asarray(x, float), values.shape[1]), logs)
        curve = replace(curve, variances=np.fmax(curve.variances, EXACT), dfs=curve.dfs.clip(1))
        simulated = curve.variances.max() > EXACT
        errors = np.outer((0, -2, 2) if simulated else 0, np.sqrt(curve.variances))
        series = (x, *np.exp(curve.means + errors)) if values.any() else ()
        if (top := values.max()) <= ceiling:
            finding = f"ratio at most {top:.2g}"
            reason = f"The ratio {self.y_label} is at most {top:.2g}."
            return self.found(
                "supported", finding, reason, *series, quantity="largest ratio", value=top
            )

        half = (len(curve) - 1) // 2
        lower, upper, whole = curve[: half + 1].slope(), curve[half:].slope(), curve.slope()
        grows = upper.value > growth

        def agrees(slope: Estimate) -> bool:
            return all((end > growth) == grows for end in slope.interval())

        slope, where = (whole, "") if simulated and agrees(whole) else (upper, " in its upper half")
        faded = lower.value * np.exp(-FADING * np.ptp(curve.x) / 2)
        fades = grows and upper.interval()[1] < faded
        status: Status = "contradicted" if grows else "supported"
        interval = slope.interval() if simulated else None
        ends = f" {interval_text(interval, 2)}" if interval else ""
        finding = f"slope {number(slope.value, 2)}{ends}"
        reason = f"On log scales, {self.y_label} has {finding}{where}; up to {growth} is allowed."
        numbers = {"quantity": "slope", "value": slope.value, "interval": interval}
        status = status if agrees(slope) else "inconclusive"
        found = self.found(status, finding, reason, *series, **numbers)
        return found.remark("But it is levelling off.", status="inconclusive") if fades else found


def worst_of(parts: Iterable[Condition]) -> Condition:
    """The part that decides a condition which needs them all."""
    ranks = ("supported", "inconclusive", "contradicted")
    return max(parts, key=lambda each: (ranks.index(each.status), each.value or 0))
