"""The results of a study."""

from __future__ import annotations

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ratecheck.core.errors import InputError, unknown
from ratecheck.core.folders import STUDY, beside_store
from ratecheck.core.text import same_value
from ratecheck.core.versions import library_versions
from ratecheck.report import exports
from ratecheck.report.wording import UNCLEAR
from ratecheck.results.grids import with_dependence
from ratecheck.verdict.dependence import Dependence
from ratecheck.verdict.evidence import Evidence, Point
from ratecheck.verdict.summaries import Summary, summarise

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from pandas import DataFrame

    from ratecheck.conditions.evidence import Condition
    from ratecheck.results.comparison import Comparison
    from ratecheck.results.result import RateResult


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Results:
    """The results of a study. `Study.run` and `load` return them, and they can be pickled.

    `results[0]` or `results["name"]` is one `RateResult`, and a loop goes over all of them.

    Attributes
    ----------
    checks : list
        A `RateResult` for each check.
    comparisons : list
        A `Comparison` for each pair that the study compares.
    conditions : dict
        The conditions that were checked, by the name of their experiment.
    verdict : str
        That of the whole study, with the dependence on parameters: the gravest of any part.
    exit_status : int
        0 if all came out as expected, 1 if a check came out the other way, 3 if one is undecided.

    Examples
    --------
    >>> from ratecheck import Study
    >>> def trial(n, rng):
    ...     return {"error": rng.uniform(1, 1.1) / n, "covered": rng.random() < 0.95}
    >>> results = Study(trial, sizes=[10, 100, 1000], rate="1/n").run()
    >>> results[0].verdict, list(results.summaries()["outcome"])
    ('holds', ['covered', 'covered', 'covered'])
    """

    title: str
    description: str = ""
    checks: Sequence[RateResult]
    comparisons: Sequence[Comparison] = ()
    recorded: Sequence[Evidence] = ()  # the outcomes that are not judged
    conditions: Mapping[str, Sequence[Condition]] = field(default_factory=dict)
    name: str = ""  # of the study file, and `source` its text
    source: str = ""
    seed: int | None = None
    overrides: Mapping[str, int | str] = field(default_factory=dict)
    versions: Sequence[Mapping[str, str]] = ()
    folder: Path | None = None  # of their store
    identity: Sequence[str] = ()  # of their code, under any seed

    @classmethod
    def of(
        cls,
        checks: Sequence[RateResult],
        title: str,
        description: str = "",
        comparisons: Sequence[Comparison] = (),
    ) -> Results:
        """Results from single ones, to tabulate, overlay or report together."""
        return cls(
            title=title,
            description=description,
            checks=with_dependence(checks),
            comparisons=list(comparisons),
            recorded=list(dict.fromkeys(other for each in checks for other in each.recorded)),
            versions=[library_versions()],
        )

    @property
    def dependences(self) -> list[Dependence]:
        return list(
            {id(each): each for check in self.checks for each in check.dependences}.values()
        )

    @property
    def verdict(self) -> str:
        found = {
            *(check.verdict for check in self.checks),
            *(d.verdict for d in self.dependences if d.tested),
        }
        return next(
            (each for each in ("violated", "inconclusive", "holds") if each in found), "no claim"
        )

    @property
    def exit_status(self) -> int:
        verdicts = {
            c.whole_verdict for c in self.checks if c.whole_verdict not in (c.expect, "no claim")
        }
        return exit_status(verdicts | {p.found for p in self.comparisons if not p.as_expected})

    @property
    def evidence(self) -> list[Evidence]:
        return [*(check.evidence for check in self.checks), *self.recorded]

    @cached_property
    def parameters(self) -> dict[str, list[object]]:
        """Each name of a grid, with its values."""
        values: dict[str, list[object]] = defaultdict(list)
        for name, value in (
            item for each in self.evidence for item in each.point.parameters.items()
        ):
            if value not in values[name]:
                values[name].append(value)
        return dict(values)

    def _parameter(self, name: str) -> str:
        """The grid's name that is meant: "beta" may stand for "truth.beta"."""
        if not self.parameters:
            raise InputError(f"there is no grid, and so no parameter {name!r}")
        found = [key for key in self.parameters if key.endswith(f".{name}")]
        if name not in self.parameters and len(found) != 1:
            raise unknown("parameter", name, self.parameters)
        return name if name in self.parameters else found[0]

    @cached_property
    def outcomes(self) -> dict[str, list[Summary]]:
        """The summaries of each outcome that is not judged."""
        found = defaultdict(list)
        for each in self.recorded:
            found[each.metric].append(summarise(each))
        return dict(found)

    def __getitem__(self, which: int | str) -> RateResult:
        if not isinstance(which, str):
            return self.checks[which]
        found = [each for each in self.checks if which in (each.name, each.metric)]
        if len(found) > 1:
            raise InputError(
                f"{len(found)} checks go by {which!r}; choose among them with `select`"
            )
        if not found:
            raise unknown("check", which, dict.fromkeys(each.name for each in self.checks))
        return found[0]

    def __iter__(self) -> Iterator[RateResult]:
        return iter(self.checks)

    def __len__(self) -> int:
        return len(self.checks)

    def select(
        self, *, check: str | None = None, metric: str | None = None, **parameters: object
    ) -> Results:
        """The part with this name, this metric and these values of the grid, as in `select(alpha=1)`."""
        wanted = {self._parameter(name): value for name, value in parameters.items()}

        def chosen(point: Point) -> bool:
            named = check in (None, point.name, point.group)
            return named and all(
                same_value(point.parameters.get(key), value) for key, value in wanted.items()
            )

        checks = [
            each for each in self.checks if chosen(each.point) and metric in (None, each.metric)
        ]
        recorded = [each for each in self.recorded if chosen(each.point)]
        if not checks and (metric or not recorded):
            raise InputError("no check has that name, metric and parameters")
        names = {each.name for each in checks}
        return replace(
            self,
            checks=checks,
            recorded=recorded,
            comparisons=[each for each in self.comparisons if {each.first, each.second} <= names],
            conditions={name: each for name, each in self.conditions.items() if name in names},
            folder=None,
        )

    def to_dict(self) -> dict[str, Any]:
        """The results as summary.json has them."""
        return exports.results_dict(self)

    def table(self) -> DataFrame:
        """A DataFrame with a row for each check.

        Its columns are the grid's, then check, metric, slope, low, high, predicted, verdict,
        sharpness, decided_by, rate, pure_power, final_slope, final_interval and onset.
        """
        return exports.table(self.checks)

    def dependence(self) -> DataFrame:
        """A DataFrame with a row for each parameter that the rate scales with, as d in sqrt(d/n).

        Its columns are parameter, metric, the measured exponent with low and high, the claimed one,
        verdict, check and reason.
        """
        import pandas as pd

        return pd.DataFrame(exports.dependence_rows(self), columns=[*exports.DEPENDENCE, "reason"])

    def replicates(self) -> DataFrame:
        """A DataFrame with a row for each fit: the grid's columns, check, n, replicate and each outcome.

        A distance is given by the centre that is judged, so that `fit_table` gives back its slope.
        Another outcome with draws is given by their mean. A failed fit has NaN.
        """
        return exports.replicates(self.evidence)

    def summaries(self) -> DataFrame:
        """A DataFrame of the outcomes that are not judged, with a row for each of them at each size.

        Its columns are the grid's, then check, outcome, n, mean, low and high. The limits are 95%
        ones: Clopper and Pearson's for an outcome that is true or false, and else Student's.
        """
        return exports.summaries(self.recorded)

    def plot(self, ax: Axes | None = None, *, labels: Sequence[str] | None = None) -> Axes:
        """Overlay the checks: distance against n, each with its fitted line and its claim.

        It draws on `ax` in your Matplotlib style, or else on a new figure, and returns the Axes.
        On a new figure, more than four checks get a panel each, and the first is returned.
        `labels` replace those of the legend, one for each check.
        """
        from ratecheck.report import plots

        if labels is not None and len(labels) != len(self.checks):
            raise InputError(f"there are {len(self.checks)} checks and {len(labels)} labels")
        if ax is None and len(self.checks) > plots.MOST_OVERLAID:
            return plots.plot_many(plots.new_figure(), self.checks, labels)
        return plots.plot_rates(plots.axes_for(ax), self.checks, labels)

    def plot_exponents(self, parameter: str, ax: Axes | None = None) -> Axes:
        """Draw the measured slopes, with their intervals, against a parameter, beside the claimed curve."""
        from ratecheck.report import plots

        name = self._parameter(parameter)
        return plots.plot_exponents(plots.axes_for(ax), self.checks, name)

    def plot_regimes(self, parameter: str, ax: Axes | None = None) -> Axes:
        """For a rate with several terms, draw which rules at each n and value, as measured and as claimed."""
        from ratecheck.report import plots, theorem_plots

        return theorem_plots.plot_regimes(
            plots.axes_for(ax), self.checks, self._parameter(parameter)
        )

    def plot_outcome(
        self, outcome: str, ax: Axes | None = None, *, against: str | None = None
    ) -> Axes:
        """Draw an outcome that is not judged against n or, at the last size, `against` a parameter."""
        from ratecheck.report import plots

        if outcome not in self.outcomes:
            raise unknown("outcome", outcome, self.outcomes)
        name = against and self._parameter(against)
        return plots.plot_outcome(plots.axes_for(ax), self.outcomes[outcome], name)

    def report(
        self, folder: str | Path | None = None, *, jobs: int = 1, job: str | None = None
    ) -> Path:
        """Write report.html, the figures as PDF and PNG, and the tables. Returns the page's path.

        The folder is by default that of the stored fits. A file there is never replaced unless
        ratecheck wrote it for these same results, or under the same words for the `job`.
        `jobs` processes draw the figures.
        """
        from ratecheck.report.files import write_report

        if (place := self.folder if folder is None else Path(folder)) is None:
            raise InputError("these results are in memory, so the report needs a folder")
        if self.folder and place.resolve() == self.folder.resolve():
            place, job = beside_store(place), STUDY
        marks = {c.origin.identity if c.origin else c.evidence.centre.tobytes().hex() for c in self}
        named = sorted(marks) or (self.identity, self.seed, self.parameters)
        mark, title = hashlib.sha256(repr(named).encode()).hexdigest()[:8], self.title.split(", ")
        return write_report(self, place, job or f"{', '.join(sorted(title))!r} ({mark})", jobs)

    def __repr__(self) -> str:
        from ratecheck.report.terminal import results_text

        return results_text(self)

    def _repr_html_(self) -> str:
        from ratecheck.report.page import render

        return render("results.html", results=self)


def exit_status(surprises: set[str]) -> int:
    """From the outcomes that were not expected: 0 for none, 3 if all are undecided, else 1."""
    return 0 if not surprises else 3 if surprises <= {"inconclusive", UNCLEAR} else 1
