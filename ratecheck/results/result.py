"""The result of one check. It holds numbers, and asks `report` for words and figures."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ratecheck.core.errors import InputError
from ratecheck.rates import Rate
from ratecheck.report import exports, notes, reasons, wording
from ratecheck.results.results import Results
from ratecheck.verdict.axis import Axis
from ratecheck.verdict.centre import Sharpness, sharpness
from ratecheck.verdict.claim import Claim
from ratecheck.verdict.evidence import Evidence, Point
from ratecheck.verdict.finding import Finding, Part, Verdict
from ratecheck.verdict.judge import judge, tolerance_of
from ratecheck.verdict.levels import FEWEST_SIZES
from ratecheck.verdict.masses import Tails, tail_masses
from ratecheck.verdict.regression import Curve, Estimate
from ratecheck.verdict.sample import Sample, curve_of
from ratecheck.verdict.strays import Strays
from ratecheck.verdict.summaries import binomial_limits

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from pandas import DataFrame

MOST_STRAYS = 20


class Stray(NamedTuple):
    """A data set whose distance is `factor` times the upper quartile at its size."""

    n: float
    replicate: int
    distance: float
    factor: float


class Resolution(NamedTuple):
    """What a verdict of `holds` could have missed. The shares are 95% upper limits."""

    slowest_slope: float
    data_sets: float
    mass: float | None  # of each posterior; None without draws


class Constant(NamedTuple):
    """The claim that at the largest size the mean mass outside J eps_n is at most `max_mass`."""

    J: float
    max_mass: float
    mass: float
    interval: tuple[float, float]
    verdict: Verdict


class SizeSummary(NamedTuple):
    """The replicates at one n."""

    n: float
    replicates: int
    failed: int
    unconverged: int
    distance: float  # the geometric mean of their centres
    local_slope: float  # from the size before
    local_error: float
    local_predicted: float


class Origin(NamedTuple):
    """Where a study's fits came from."""

    replay: tuple[str, str, str]  # a command's text, around its n and its replicate
    identity: str  # of its fits, to tell one job's report from another's
    repeats: bool = True  # the trial gives the same numbers under the same seed
    id: str = ""  # the case's, by which a paper's claim finds it
    folder: Path | None = None  # of its store, unless that has other experiments too


@dataclass(frozen=True, repr=False, eq=False)
class RateResult:
    """One check: a slope with its interval, and the verdict on a claimed rate.

    Attributes
    ----------
    verdict : str
        "holds", "violated", "inconclusive" or, with no rate, "no claim".
    reason : str
        Why, with the numbers, and what would settle an inconclusive verdict.
    decided_by : str
        The part of the rule that gave it: "centre", "tail", "strays", "constant" or "fits".
    slope : float
        That of log distance against log n.
    interval : tuple
        Its 95% interval.
    predicted : float
        The claimed rate's slope over the same sizes.
    sharpness : str
        Whether a rate that holds is attained: "sharp", "up to logs", "faster" or "unknown".
    resolution
        For `holds`, what could have passed unseen: `slowest_slope`, `data_sets` and `mass`.
    strays : tuple
        The data sets that lie far out, each with `n`, `replicate`, `distance` and `factor`.
    constant
        With `max_mass`, that claim's own `mass`, `interval` and `verdict`.
    tails
        The mass outside J eps_n: `mass[j, size]` for the `multipliers` J, and `j_star`.
    parameters : dict
        Its point of the grid. `name`, `metric`, `rate`, `sizes` and `tolerance` say what else was checked.
    notes : tuple
        What a reader should know beside the verdict.

    Examples
    --------
    >>> from ratecheck import check_rate
    >>> result = check_rate(lambda n, rng: rng.uniform(1, 1.1) / n, [10, 100, 1000], rate="1/n")
    >>> result.verdict, result.sharpness, round(result.slope, 2)
    ('holds', 'sharp', -1.0)
    """

    evidence: Evidence
    claim: Claim
    level: float = 0.95
    expect: str = "holds"
    recorded: tuple[Evidence, ...] = ()  # the trial's outcomes that are not judged
    origin: Origin | None = None  # None for the rows of a table
    remarks: tuple[str, ...] = ()  # on how a table was read

    @cached_property
    def findings(self) -> list[Finding]:
        return judge(self.evidence, self.claim, (1 - self.level) / 2)

    @cached_property
    def curve(self) -> Curve:
        return curve_of(self.evidence, self.claim, self.evidence.logs)

    @property
    def point(self) -> Point:
        return self.evidence.point

    @property
    def name(self) -> str:
        return self.point.name

    @property
    def parameters(self) -> dict[str, Any]:
        return dict(self.point.parameters)

    @property
    def metric(self) -> str:
        return self.evidence.metric

    @property
    def rate(self) -> Rate | None:
        return self.claim.rate

    @property
    def axis(self) -> Axis:
        return self.claim.axis

    @property
    def tolerance(self) -> float:
        return tolerance_of(self.claim)

    @property
    def sizes(self) -> list[float]:
        return [int(n) if n.is_integer() else n for n in self.evidence.sizes.tolist()]

    @property
    def verdict(self) -> Verdict:
        return self.findings[0].verdict

    @property
    def decided_by(self) -> Part:
        return self.findings[0].part

    @property
    def reason(self) -> str:
        return reasons.reason(self)

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(notes.notes(self))

    @property
    def as_expected(self) -> bool:
        return self.verdict in (self.expect, "no claim")

    @property
    def trustworthy(self) -> bool:
        """Whether few enough fits are troubled, at each size that is judged."""
        return all(each.code != "too much trouble" for each in self.findings)

    @cached_property
    def _slope(self) -> Estimate:
        """Against the axis's x, over all sizes that are judged."""
        if len(self.curve) < FEWEST_SIZES:
            return Estimate(math.nan, math.nan, 1)
        return replace(self.curve.slope(), value=self.curve.against(0).slope().value)

    @property
    def slope(self) -> float:
        return self.axis.sign * self._slope.value

    @property
    def interval(self) -> tuple[float, float]:
        return self.axis.shown(*self._slope.interval(self.level))

    @property
    def predicted(self) -> float:
        known = self.rate and len(self.curve) >= FEWEST_SIZES
        return self.axis.sign * self.curve.predicted if known else math.nan

    @property
    def pure_power(self) -> float | None:
        """The rate's slope without its log factor, where that is another number."""
        power = self.rate.power if self.rate and not self.axis.log_log else None
        return power if power is not None and abs(power - self.predicted) > 5e-4 else None

    @property
    def sharpness(self) -> Sharpness:
        if self.verdict != "holds":
            return "unknown"
        power = None if self.pure_power is None else self.axis.sign * self.pure_power
        interval = self._slope.interval(self.level)
        return sharpness(interval, self.curve.predicted, power, self.tolerance)

    @cached_property
    def implied_log_power(self) -> Estimate | None:
        """For a rate with a log factor, the log power that the data show beside its pure power."""
        rate, curve = self.rate, self.curve
        if not (
            rate and rate.power and rate.log_power and self.predicted < np.inf and curve.x[0] > 0
        ):
            return None
        beyond = curve.means - rate.power * np.log(curve.sizes)
        return replace(curve.against(0), means=beyond, x=np.log(curve.x)).slope()

    @property
    def constant(self) -> Constant | None:
        for verdict, _, _, found, _ in (each for each in self.findings if each.part == "constant"):
            interval = found["low"], found["high"]
            return Constant(found["J"], found["max_mass"], found["mass"], interval, verdict)
        return None

    @property
    def has_tail(self) -> bool:
        """Whether there is more than one number at some size, as there is not in summary rows."""
        return self.evidence.draws.several or len(self.evidence.n) > len(self.evidence.sizes)

    @cached_property
    def tails(self) -> Tails | None:
        some = (~self.evidence.failed & self.claim.judges(self.evidence.n)).any()
        return tail_masses(self.evidence, self.claim) if self.rate and some else None

    @cached_property
    def _far_data_sets(self) -> Strays:
        return Strays.of(Sample.of(self.evidence, self.claim, self.evidence.usable).as_data_sets())

    @cached_property
    def strays(self) -> tuple[Stray, ...]:
        if not (self.rate and self.trustworthy):
            return ()
        far, evidence = self._far_data_sets, self.evidence
        found = np.flatnonzero(far.counts)
        worst = found[np.argsort((far.sample.bound - far.logs)[found], kind="stable")][:MOST_STRAYS]
        with np.errstate(over="ignore"):
            factors = np.exp(far.logs[worst] - far.quartile[worst])
        rows = far.sample.row[worst]
        columns = (
            evidence.n[rows],
            evidence.rows["replicate"][rows],
            evidence.centre[rows],
            factors,
        )
        return tuple(map(Stray, *(column.tolist() for column in columns)))

    @cached_property
    def resolution(self) -> Resolution | None:
        if self.verdict != "holds":
            return None
        far, evidence, mass = self._far_data_sets, self.evidence, None
        late = far.sample.late
        failed = np.sum(evidence.failed & np.isin(evidence.n, far.sample.n[late]))  # may be far out
        data_sets = binomial_limits(far.counts[late].sum() + failed, late.sum() + failed, 0.9)[1]
        if evidence.draws.several:
            whole = Strays.of(Sample.of(evidence, self.claim, evidence.usable))
            mass = whole.mass_limit(late & (far.counts == 0))
        return Resolution(self.predicted + self.axis.sign * self.tolerance, float(data_sets), mass)

    @cached_property
    def by_size(self) -> list[SizeSummary]:
        rows = self.evidence
        curve = Curve.of(rows.n[rows.usable], rows.logs[rows.usable])
        bound = np.full(len(curve), np.nan)
        if self.rate:
            judged = self.claim.judges(curve.sizes)
            bound[judged] = np.log(self.rate(curve.sizes[judged]))
        with np.errstate(all="ignore"):  # log log n need not exist at sizes that are not judged
            steps = np.diff(self.axis.sign * self.axis.x(curve.sizes), prepend=np.nan)
        measured = np.full((4, len(rows.sizes)), np.nan)
        measured[:, np.searchsorted(rows.sizes, curve.sizes)] = (
            np.exp(curve.means),
            np.diff(curve.means, prepend=np.nan) / steps,
            np.sqrt(curve.variances + np.roll(curve.variances, 1)) / abs(steps),
            np.diff(bound, prepend=np.nan) / steps,
        )
        counts = [rows.count(which).tolist() for which in (None, rows.failed, rows.unconverged)]
        return list(map(SizeSummary, self.sizes, *counts, *measured.tolist()))

    def replay_command(self, n: float, replicate: int) -> str:
        """How to run one replicate alone, or "" for the rows of a table."""
        if not self.origin:
            return ""
        before, between, after = self.origin.replay
        return (
            f"{before}{int(n) if float(n).is_integer() else float(n)!r}{between}{replicate}{after}"
        )

    def to_dict(self) -> dict[str, Any]:
        """The result as summary.json has it. A number that does not exist is None."""
        return exports.check_dict(self)

    def table(self) -> "DataFrame":
        """A DataFrame of one row, as in `Results.table`."""
        return exports.table([self])

    def replicates(self) -> "DataFrame":
        """A DataFrame with a row for each fit."""
        return exports.replicates([self.evidence, *self.recorded])

    def summaries(self) -> "DataFrame":
        """A DataFrame of the trial's other outcomes, as in `Results.summaries`."""
        return exports.summaries(self.recorded)

    def plot(self, ax: "Axes | None" = None, *, label: str | None = None) -> "Axes":
        """Draw the distance against n, with the fitted line and the claim. Returns the Axes."""
        from ratecheck.report import plots

        return plots.plot_rates(plots.axes_for(ax), [self], None if label is None else [label])

    def plot_tail_mass(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the mass outside J eps_n against n, for several J. Returns the Axes."""
        from ratecheck.report import plots

        if self.tails is None:
            raise InputError(
                "the mass outside J times the rate needs a rate, and a fit that did not fail"
            )
        return plots.plot_tail_mass(plots.axes_for(ax), self.tails, self.axis)

    def report(self, folder: str | Path) -> Path:
        """Write the report, as `Results.report` does."""
        stored = self.origin.folder if self.origin else None
        return replace(Results.of([self], self.name), folder=stored).report(folder)

    def __repr__(self) -> str:
        return wording.result_text(self)

    def _repr_html_(self) -> str:
        from ratecheck.report.page import render_result

        return render_result(self)
