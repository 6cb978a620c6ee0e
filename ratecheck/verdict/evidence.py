"""The evidence: one table with a row for each replicate, from a study's fits or a user's file."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ratecheck.core.arrays import Flags, Floats, Integers
from ratecheck.core.errors import InputError
from ratecheck.core.groups import grouped
from ratecheck.core.options import ClaimOptions
from ratecheck.core.records import Band, Fit, Outcome
from ratecheck.core.text import parameters_text, size_text
from ratecheck.verdict.draws import Draws, blocks

CAPPED = "capped root mean square"
ROW = np.dtype(
    [
        ("n", float),
        ("replicate", int),
        ("status", np.int8),
        ("mean", float),  # of its draws; NaN unless it has the outcome
        ("log_centre", float),  # what is regressed
        ("standard_error", float),  # of a summary row's mean
        ("lowest", float),  # and highest, of its chains' means
        ("highest", float),
        ("rhat", float),
        ("ess", float),
        ("seconds", float),
        ("member", int),  # which case it is from, in a worst case
    ]
)


class Status(IntEnum):
    OK = 0
    UNCONVERGED = 1
    FAILED = 2
    NOT_RUN = 3


@dataclass(frozen=True)
class Point:
    """A design point: a trial or a method, with its values of the grid."""

    group: str
    parameters: Mapping[str, object] = field(default_factory=dict)
    variable: str = "n"
    label: str = ""  # in place of the usual name

    @property
    def name(self) -> str:
        usual = f"{self.group} ({parameters_text(self.parameters)})"
        return self.label or (usual if self.parameters else self.group)


@dataclass(frozen=True, eq=False)
class Evidence:
    """One metric at one design point. `rows` has the columns of `ROW`, and `draws` its rows too."""

    point: Point
    metric: str
    rows: NDArray[np.void]
    draws: Draws
    summary: str = "mean"  # which centre is judged
    flag: bool = False  # the outcome is true or false
    errors: Mapping[int, str] = field(default_factory=dict)  # of the failed fits, by row
    notes: Counter[str] = field(default_factory=Counter)  # how many fits made each
    bands: Mapping[float, Band] = field(default_factory=dict)  # by size
    log_scale: bool = False  # the means are logs, as the trial gave them

    @classmethod
    def of_values(
        cls, point: Point, metric: str, n: Floats, values: Floats, options: ClaimOptions | None
    ) -> "Evidence":
        """One number for each replicate. Without `options`, it is an outcome that is not judged."""
        rows, order = np.zeros(len(n), ROW), np.argsort(n, kind="stable")
        rows[["standard_error", "lowest", "highest", "rhat", "ess"]] = np.nan
        rows["n"], rows["status"] = n, np.where(np.isfinite(values), Status.OK, Status.FAILED)
        rows["replicate"][order] = np.arange(len(n)) - np.searchsorted(n[order], n[order])
        rows["mean"] = np.where(np.isfinite(values), values, np.nan)
        log_scale = bool(options and options["log_scale"])
        rows["log_centre"] = _log(rows["mean"], log_scale)
        return cls(point, metric, rows, Draws.single(rows["log_centre"]), log_scale=log_scale)

    @classmethod
    def of_outcomes(
        cls,
        point: Point,
        metric: str,
        n: Floats,
        outcomes: Sequence[Outcome | None],
        options: ClaimOptions | None,
    ) -> "Evidence":
        """Posterior draws for each replicate."""
        means = np.array([each.mean if each else np.nan for each in outcomes])
        plain = cls.of_values(point, metric, n, means, options)
        rows, chains = plain.rows, plain.rows[["lowest", "highest", "rhat", "ess"]]
        for row, each in enumerate(outcomes):
            if each and (found := each.diagnostics):
                chains[row] = *each.chain_means, found.rhat, found.ess
                rows["status"][row] = Status.OK if found.converged else Status.UNCONVERGED
        if options is None or all(np.size(each.draws) == 1 for each in outcomes if each):
            return replace(plain, flag=any(each.flag for each in outcomes if each))

        quantile, centres = options["quantile"], np.empty(len(n))

        def part_of(block: slice) -> Draws:
            values = (np.asarray(each.draws if each else ()) for each in outcomes[block])
            part = Draws.of([_log(each, plain.log_scale) for each in values])
            if quantile is None:
                centres[block] = part.log_capped_rms()
            else:
                centres[block] = (
                    part.log_mean() if quantile == "mean" else part.log_quantile(quantile)
                )
            return part

        draws = Draws.joined(map(part_of, blocks(len(n))))
        # A large atom at the truth leaves no quartile to cap the draws at.
        atom = quantile is None and np.isinf(centres[plain.usable]).any()
        if not atom and (quantile != "mean" or plain.log_scale):
            rows["log_centre"] = np.where(plain.failed, np.nan, centres)
        summary = (
            "mean" if atom or quantile == "mean" else f"{quantile} quantile" if quantile else CAPPED
        )
        return replace(plain, draws=draws, summary=summary)

    @classmethod
    def of_fits(
        cls, point: Point, metric: str, fits: Sequence[Fit], options: ClaimOptions | None
    ) -> "Evidence":
        for fit in fits if options and not options["log_scale"] else ():
            require_distance(metric, fit)
        n, outcomes = np.array([f.n for f in fits], float), [f.outcomes.get(metric) for f in fits]
        evidence = cls.of_outcomes(point, metric, n, outcomes, options)
        evidence.rows["replicate"] = [fit.replicate for fit in fits]
        evidence.rows["seconds"] = [fit.seconds for fit in fits]
        evidence.rows["status"][[not (fit.outcomes or fit.error) for fit in fits]] = Status.NOT_RUN
        failed = np.flatnonzero(evidence.rows["status"] == Status.FAILED).tolist()
        return replace(
            evidence,
            errors={row: fits[row].error or "" for row in failed},
            notes=Counter(note for fit in fits for note in fit.notes),
            bands={fit.n: fit.band for fit in fits if fit.band},
        )

    @classmethod
    def joined(cls, parts: Sequence["Evidence"]) -> "Evidence":
        """Several runs as one, such as those of several seeds."""
        starts = np.cumsum([0, *(len(part.rows) for part in parts)]).tolist()
        return replace(
            parts[0],
            rows=np.concatenate([part.rows for part in parts]),
            draws=Draws.joined([part.draws for part in parts]),
            errors={
                k + row: e
                for k, p in zip(starts, parts, strict=False)
                for row, e in p.errors.items()
            },
            notes=sum((part.notes for part in parts), Counter[str]()),
        )

    def __getitem__(self, which: Flags | Integers) -> "Evidence":
        kept = enumerate(np.arange(len(self.rows))[which].tolist()) if self.errors else ()
        errors = {new: self.errors[old] for new, old in kept if old in self.errors}
        return replace(self, rows=self.rows[which], draws=self.draws[which], errors=errors)

    @property
    def n(self) -> Floats:
        return self.rows["n"]

    @property
    def mean(self) -> Floats:
        return self.rows["mean"]

    @property
    def logs(self) -> Floats:
        return self.rows["log_centre"]

    @property
    def centre(self) -> Floats:
        """On the scale that the trial gave."""
        if self.log_scale:
            return self.logs
        return self.mean if self.summary == "mean" else np.exp(self.logs)

    @property
    def failed(self) -> Flags:
        return self.rows["status"] >= Status.FAILED

    @property
    def zero(self) -> Flags:
        return self.logs == -np.inf

    @property
    def usable(self) -> Flags:
        """The rows that have a logarithm."""
        return np.isfinite(self.logs)

    @property
    def unconverged(self) -> Flags:
        return (self.rows["status"] == Status.UNCONVERGED) & ~self.zero

    @property
    def troubled(self) -> Flags:
        return ~self.usable | self.unconverged

    @cached_property
    def sizes(self) -> Floats:
        return np.unique(self.n)

    def count(self, which: Flags | None = None) -> Integers:
        """How many rows there are at each size, or how many of `which`."""
        n = self.n if which is None else self.n[which]
        return np.bincount(np.searchsorted(self.sizes, n), minlength=len(self.sizes))

    def worst_diagnostics(self) -> dict[float, tuple[float, float]]:
        """The largest R-hat and the smallest ESS, at each size that has chains."""
        rows = self.rows[~np.isnan(self.rows["ess"])]
        each = {n: rows[rows["n"] == n] for n in np.unique(rows["n"]).tolist()}
        return {n: (found["rhat"].max(), found["ess"].min()) for n, found in each.items()}


def require_distance(metric: str, fit: Fit) -> None:
    if (found := fit.outcomes.get(metric)) and (least := np.min(found.draws)) < 0:
        raise InputError(
            f"the trial's {metric} at size {size_text(fit.n)}, replicate {fit.replicate}, is negative "
            f"({least:g}). If it is an error, take its absolute value. "
            "If it is not a distance, name those that are in `metrics`"
        )


def _log(values: Floats, log_scale: bool) -> Floats:
    with np.errstate(divide="ignore", invalid="ignore"):
        return values if log_scale else np.log(values)


def by_point(evidence: Iterable[Evidence]) -> list[list[Evidence]]:
    """The outcomes that share a design point and its fits, in order of first appearance."""
    return grouped(evidence, lambda each: (each.point.name, each.n.tobytes()))
