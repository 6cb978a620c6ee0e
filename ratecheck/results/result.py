"""The result of one check. It holds numbers, and asks `report` for words and figures."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ratecheck.core.errors import InputError
from ratecheck.core.records import Stop
from ratecheck.rates import Rate
from ratecheck.report import exports, notes, reasons, wording
from ratecheck.results.results import Results
from ratecheck.verdict.axis import Axis
from ratecheck.verdict.centre import Run, Sharpness, sharpness
from ratecheck.verdict.claim import Claim
from ratecheck.verdict.dependence import Dependence
from ratecheck.verdict.evidence import Evidence, Point
from ratecheck.verdict.finding import Finding, Part, Verdict, gravest_first
from ratecheck.verdict.judge import judge
from ratecheck.verdict.laws import Floor, floor_of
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
BEATEN = {"faster": "upper", "slower": "lower"}  # the kind of bound that each leaves room in
UNKNOWN = Estimate(math.nan, math.nan, 1)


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
    log_distance: float  # which exists where the distance underflows


class Origin(NamedTuple):
    """Where a study's fits came from."""

    replay: tuple[str, str, str]  # a command's text, around its n and its replicate
    identity: str  # of its fits, to tell one job's report from another's
    repeats: bool = True  # the trial gives the same numbers under the same seed
    id: str = ""  # the case's, by which a paper's claim finds it
    stop: Stop | None = None  # why a run that chose its own design went no further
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
        The part of the rule that gave it: "centre", "tail", "strays", "constant" or "fits". It is
        "range" if the sizes are too small to decide, as the slope is still on its way.
    slope : float
        That of log distance against log n, over all sizes that are judged.
    interval : tuple
        Its 95% interval, or its 99% one in a run that looks repeatedly.
    onset : float
        The size from which the curve is straight, or NaN if it still bends at the end.
    final_slope : float
        The slope from there on, or else over the last sizes. The verdict is about this one, and
        `final_interval` is its interval.
    predicted : float
        The claimed rate's slope over the same sizes.
    sharpness : str
        Whether a rate that holds is attained: "sharp", "up to logs", "unknown", or else
        "faster" for an upper bound and "slower" for a lower one.
    c : float
        For a rate such as exp(-c*n), the estimate of c, with `c_interval`.
    floor
        If the distance ends flat, its limit: `level` and `interval`. Otherwise None.
    worst : dict
        With `worst_over`, the worst values at each size. `cases` has a result for each value.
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
    dependences: tuple[Dependence, ...] = ()  # of its grid, on what the rate scales with
    cases: tuple["RateResult", ...] = ()  # those that it is the worst case of
    worst_cases: Mapping[float, int] = field(default_factory=dict)  # the place among them, by size

    @property
    def risk(self) -> float:
        return (1 - self.level) / 2

    @cached_property
    def findings(self) -> list[Finding]:
        """The worst centre may not have the worst tail, so no case may have a tail that escapes."""
        found = judge(self.evidence, self.claim, self.risk)
        if any((case.curve.variances > 0).any() for case in self.cases):
            found = [finding for finding in found if finding.code != "identical"]
        for case in self.cases if found[0].verdict != "violated" else ():
            own, *others = judge(case.evidence, case.claim, self.risk / len(self.cases))
            keeps_up = any(each.code == "keeps up" and each.side > 0 for each in others)
            if keeps_up and own.verdict == "violated" and own.side > 0:
                return [own, *found]
        return found

    @cached_property
    def curve(self) -> Curve:
        return curve_of(self.evidence, self.claim, self.evidence.logs)

    @cached_property
    def run(self) -> Run | None:
        """The final run, if there are sizes enough."""
        enough = len(self.curve) >= FEWEST_SIZES
        return Run.of(self.curve, self.claim.target(self.curve).unit) if enough else None

    @cached_property
    def plain_curve(self) -> Curve:
        """Of log distance against log n, whatever is claimed."""
        claim = Claim(None, self.claim.options, Axis(self.axis.name, self.axis.to_zero))
        return curve_of(self.evidence, claim, self.evidence.logs)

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
        return self.claim.target(self.curve).tolerance if self.run else math.nan

    @property
    def sizes(self) -> list[float]:
        return [int(n) if n.is_integer() else n for n in self.evidence.sizes.tolist()]

    @property
    def verdict(self) -> Verdict:
        return self.findings[0].verdict

    @property
    def whole_verdict(self) -> str:
        """With the dependence on its grid's parameters."""
        return gravest_first(self.findings[0], *(d.finding for d in self.dependences if d.tested))[
            0
        ].verdict

    @property
    def decided_by(self) -> Part:
        return self.findings[0].part

    @property
    def reason(self) -> str:
        return reasons.reason(self)

    @cached_property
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
    def _slopes(self) -> tuple[Estimate, Estimate]:
        """Against the axis's x: over all sizes that are judged, and over the final run."""
        return (
            (self.curve.own_slope(), self.run.curve.own_slope()) if self.run else (UNKNOWN, UNKNOWN)
        )

    @property
    def slope(self) -> float:
        return self.axis.sign * self._slopes[0].value

    @property
    def interval(self) -> tuple[float, float]:
        return self.axis.shown(*self._slopes[0].interval(self.level))

    @property
    def final_slope(self) -> float:
        return self.axis.sign * self._slopes[1].value

    @property
    def final_interval(self) -> tuple[float, float]:
        return self.axis.shown(*self._slopes[1].interval(self.level))

    @property
    def onset(self) -> float:
        return self.run.onset if self.run else math.nan

    @property
    def predicted(self) -> float:
        return self.axis.sign * self.curve.predicted if self.rate and self.run else math.nan

    @property
    def pure_power(self) -> float | None:
        """The rate's slope without its log factor, if it has one."""
        rate = self.claim.leading
        return (
            rate.power if rate and rate.power and rate.log_power and not self.axis.decay else None
        )

    @property
    def sharpness(self) -> Sharpness:
        if not (self.verdict == "holds" and self.run and self.rate) or self.rate.vanishing:
            return "unknown"
        power = None if self.pure_power is None else self.axis.sign * self.pure_power
        interval = self._slopes[1].interval(self.level)
        found = sharpness(interval, self.run.curve.predicted, power, self.tolerance)
        if found in ("faster", "slower"):  # a run that steepens may have held by its last step
            return found if self.claim.options["bound"] == BEATEN[found] else "unknown"
        return found if all(each.attained for each in self.dependences) else "unknown"

    @cached_property
    def implied_log_power(self) -> Estimate | None:
        """The power of log n that the data show beside the rate's power of n, over these sizes."""
        rate, curve = self.claim.leading, self.curve
        if not (rate and rate.power and self.run and curve.x[0] > 0) or self.axis.decay:
            return None
        beyond = curve.means - rate.power * np.log(curve.sizes)
        return replace(curve.against(0), means=beyond, x=np.log(curve.x)).slope()

    @cached_property
    def _c(self) -> Estimate:
        if not (self.run and self.rate and self.rate.decay):
            return UNKNOWN
        curve = self.plain_curve[-len(self.run.curve) :].times(-1)
        growth = 1 / self.rate.decay(curve.sizes)
        found = replace(curve, x=growth / growth[-1]).slope()
        return replace(found, value=found.value / growth[-1], error=found.error / growth[-1])

    @property
    def c(self) -> float:
        return self._c.value

    @property
    def c_interval(self) -> tuple[float, float]:
        return self._c.interval(self.level)

    @cached_property
    def floor(self) -> Floor | None:
        expected = self.curve.predicted if self.rate and self.run and not self.axis.log_log else 0
        return floor_of(self.plain_curve, expected) if self.run else None

    @property
    def worst(self) -> dict[float, dict[str, Any]]:
        cases = {n: self.cases[k].parameters.items() for n, k in self.worst_cases.items()}
        return {
            n: {key: v for key, v in each if key not in self.parameters}
            for n, each in cases.items()
        }

    @property
    def constant(self) -> Constant | None:
        for finding in (each for each in self.findings if each.part == "constant"):
            J, allowed, mass, low, high = (
                finding.numbers[k] for k in ("J", "max_mass", "mass", "low", "high")
            )
            return Constant(J, allowed, mass, (low, high), finding.verdict)
        return None

    @property
    def has_tail(self) -> bool:
        """Whether there is more than one number at some size, as there is not in summary rows."""
        return self.evidence.draws.several or len(self.evidence.n) > len(self.evidence.sizes)

    @cached_property
    def tails(self) -> Tails | None:
        some = (~self.evidence.failed & self.claim.judges(self.evidence.n)).any()
        known = self.rate and not (self.rate.decay or self.rate.vanishing)
        return tail_masses(self.evidence, self.claim.sides[0]) if known and some else None

    def _far(self, *, data_sets: bool) -> Strays:
        claim = self.claim.sides[0]
        sample, unit = (
            Sample.of(self.evidence, claim, self.evidence.usable),
            claim.target(self.curve).unit,
        )
        return Strays.of(sample.as_data_sets() if data_sets else sample, unit)

    @cached_property
    def _far_data_sets(self) -> Strays:
        return self._far(data_sets=True)

    @cached_property
    def strays(self) -> tuple[Stray, ...]:
        if not (self.tails and self.run and self.trustworthy) or self.claim.sides[0].side < 0:
            return ()
        far, evidence = self._far_data_sets, self.evidence
        found = np.flatnonzero(far.counts * (far.sample.x >= self.run.curve.x[0]))
        worst = found[np.argsort((far.sample.bound - far.logs)[found], kind="stable")][:MOST_STRAYS]
        with np.errstate(over="ignore"):
            factors = np.exp(far.logs[worst] - far.quartile[worst])
        rows = far.sample.row[worst]
        columns = evidence.n[rows], evidence.rows["replicate"][rows], evidence.centre[rows], factors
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
            mass = self._far(data_sets=False).mass_limit(late & (far.counts == 0))
        centre = next(each for each in self.findings if each.part == "centre")
        return Resolution(
            self.axis.sign * centre.side * centre.numbers["slowest"], float(data_sets), mass
        )

    @cached_property
    def by_size(self) -> list[SizeSummary]:
        rows, claim = self.evidence, self.claim
        options = claim.options | {"min_size": None, "max_size": None}
        plain, curve = (
            curve_of(rows, Claim(None, options, Axis(decay=d)), rows.logs)
            for d in (False, self.axis.decay)
        )
        bound, judged = np.full(len(curve), np.nan), claim.judges(curve.sizes) & bool(self.rate)
        bound[judged] = claim.log_bound(curve.sizes[judged])
        with np.errstate(all="ignore"):  # log log n need not exist at sizes that are not judged
            steps = np.diff(self.axis.sign * self.axis.x(curve.sizes), prepend=np.nan)
            measured = np.full((5, len(rows.sizes)), np.nan)
            measured[:, np.searchsorted(rows.sizes, curve.sizes)] = (
                np.exp(plain.means),
                np.diff(curve.means, prepend=np.nan) / steps,
                np.sqrt(curve.variances + np.roll(curve.variances, 1)) / abs(steps),
                np.diff(bound, prepend=np.nan) / steps,
                plain.means,
            )
        counts = [rows.count(which).tolist() for which in (None, rows.failed, rows.unconverged)]
        return list(map(SizeSummary, self.sizes, *counts, *measured.tolist()))

    def replay_command(self, n: float, replicate: int) -> str:
        """How to run one replicate alone, or "" for the rows of a table."""
        rows = self.evidence.rows
        for k in (
            rows["member"][(rows["n"] == n) & (rows["replicate"] == replicate)]
            if self.cases
            else ()
        ):
            return self.cases[k].replay_command(n, replicate)
        if not self.origin:
            return ""
        before, between, after = self.origin.replay
        return (
            f"{before}{int(n) if float(n).is_integer() else float(n)!r}{between}{replicate}{after}"
        )

    def laws(self) -> "DataFrame":
        """A DataFrame of simple laws for the distance, best first.

        Its columns are `law`, its fitted `formula`, and `fits`, which is true unless the data reject it.
        """
        return exports.laws(self)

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
        from ratecheck.report import plots, theorem_plots

        if self.tails is None:
            raise InputError(
                "the mass outside J times the rate needs a rate, and a fit that did not fail"
            )
        return theorem_plots.plot_tail_mass(plots.axes_for(ax), self.tails, self.axis)

    def report(self, folder: str | Path) -> Path:
        """Write the report, as `Results.report` does."""
        stored = self.origin.folder if self.origin else None
        return replace(Results.of([self], self.name), folder=stored).report(folder)

    def __repr__(self) -> str:
        return wording.result_text(self)

    def _repr_html_(self) -> str:
        from ratecheck.report.page import render_result

        return render_result(self)
