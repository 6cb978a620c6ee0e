"""From a table whose columns have their roles to its checks."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from ratecheck.core.arrays import Floats, Integers
from ratecheck.core.errors import InputError
from ratecheck.core.options import ClaimOptions
from ratecheck.core.records import UNNAMED
from ratecheck.execution.outcomes import outcome_of
from ratecheck.rates import Rate, RateLike, as_rate
from ratecheck.rates.formula import names_in
from ratecheck.results.grids import combined
from ratecheck.results.result import RateResult
from ratecheck.tables.layout import Choices, Layout, determines
from ratecheck.tables.roles import find_roles, take_own_roles
from ratecheck.tables.sizes import with_sizes
from ratecheck.tables.table import Table, listed, quoted
from ratecheck.tables.totals import without_totals
from ratecheck.verdict.claim import Claim, judges, require_sizes
from ratecheck.verdict.evidence import Evidence, Point, Status
from ratecheck.verdict.levels import FEWEST_SIZES

MOST_CHECKS = 1000


class TableChecks:
    """A table whose columns have their roles, and a claim about it."""

    def __init__(
        self,
        tables: Sequence[Table],
        paths: Sequence[Path],
        choices: Choices,
        rate: RateLike | None,
        options: ClaimOptions,
    ) -> None:
        numeric = [list(filter(table.is_numeric, table.names)) for table in tables]
        tables = list(map(without_totals, tables, numeric, numeric))  # a method may be "median"
        size, named = choices.size, _named_by(rate, tables[0].names)
        if not size and len(named) == 1 and not _named_by(rate, ["n"]):
            size = named[0]
        table, size = with_sizes(tables, paths, size, choices.columns == "sizes")
        if table.names[:5] == ["check", "metric", "n", "replicate", "distance"]:
            table = table.without(table.frame["metric"].fillna("").eq("").to_numpy(), "no metric")
        table = _in_range(table, size, options)
        self.rate, self.in_formula = rate, _named_by(rate, table.names)
        variable, to_zero = _variable(table, size, self.in_formula, rate, options["grows"])
        variable = variable if options["variable"] == "n" else options["variable"]
        over = options["worst_over"] or ()
        self.worst = list(map(table.find, [over] if isinstance(over, str) else over))
        choices = replace(choices, by=list(dict.fromkeys([*choices.by, *self.worst])))
        self.options = options | {"variable": variable}
        self.layout = layout = Layout(table, size, choices)
        take_own_roles(layout)
        find_roles(
            layout, choices, self.in_formula, 0 if options["grows"] else 1 if to_zero else -1
        )

        codes = layout.codes(*layout.groups)
        checks = (codes.max() + 1) * (1 if layout.wide else len(layout.distances))
        if checks > MOST_CHECKS:
            names = quoted([*layout.groups, *layout.distances])
            raise InputError(f"{names} make {checks:,} checks; the limit is {MOST_CHECKS:,}")
        self.groups: list[Integers] = []  # the rows of each
        self.short = []  # the names of those with too few sizes
        for rows in pd.Series(codes).groupby(codes).indices.values():
            if len(pd.unique(layout.sizes[rows])) >= FEWEST_SIZES:
                self.groups.append(rows)
            else:
                self.short.append(self._label(layout.groups, rows[0]))
        varying = [name for name in layout.groups if layout.columns[name].count > 1]
        self.settings = [
            name
            for name in dict.fromkeys([*varying, *self.in_formula])
            if layout.columns[name].numeric and determines(codes, layout.codes(name))
        ]

    def account(self) -> list[str]:
        """Sentences that account for every column and row."""
        return [*self.layout.describe(), *self.remarks()]

    def remarks(self) -> list[str]:
        """What was not used."""
        notes, unused = list(self.layout.table.notes), self.layout.unused.items()
        if reasons := [f"{name!r} ({why})" for name, why in unused if name not in self.in_formula]:
            notes.append(f"Columns not used: {listed(reasons, 30)}.")
        if self.short:
            notes.append(
                f"Not judged, as too short for a rate's three sizes: {quoted(self.short)}."
            )
        return notes

    def judged(self) -> list[RateResult]:
        layout = self.layout
        if not self.groups:
            raise InputError(
                f"a rate needs at least three different sizes, and no group of {quoted(layout.groups)} "
                "has them. If that column does not make groups, name it with --ignore"
            )
        if any(layout.errors) and (layout.wide or not layout.tells_apart()):
            raise InputError(
                "--standard-error is for one summary row at each size, and these are replicates, "
                "whose scatter gives the interval"
            )
        if layout.wide and layout.draw:
            raise InputError("posterior draws need a row each, with the replicate in a column")
        columns = {name: self._distances(name) for name in layout.distances}
        checks = {UNNAMED: layout.distances} if layout.wide else {d: [d] for d in columns}
        return combined(
            [
                self._check(rows, metric, np.concatenate([columns[d][rows] for d in parts]))
                for rows in self.groups
                for metric, parts in checks.items()
            ]
        )

    def _distances(self, name: str) -> Floats:
        values, refuse = self.layout.values(name), self.layout.table.refuse
        if self.options["log_scale"]:
            return values
        refuse(name, values < 0, "a distance cannot be negative; for signed errors, give --truth 0")
        if not (self.layout.draw or self.options["log_of_mean"]):  # there, zeros enter a mean
            exact = "" if self.layout.truth is None else "it equals the truth, and "
            refuse(
                name, values == 0, f"{exact}zero has no logarithm; see --log-of-mean or --max-size"
            )
        return values

    def _label(self, names: Sequence[str], row: int) -> str:
        return ", ".join(self.layout.table.cell(name, row) or "NA" for name in names if name)

    def _check(self, rows: Integers, metric: str, distances: Floats) -> RateResult:
        values = {key: float(self.layout.columns[key].values[rows[0]]) for key in self.settings}
        groups = [key for key in self.layout.groups if key != self.layout.metric]
        name, metric = (
            self._label(groups, rows[0]),
            self._label([self.layout.metric], rows[0]) or metric,
        )
        settings: dict[str, object] = {key: self._label([key], rows[0]) for key in self.worst}
        settings |= {
            k: int(x) if x.is_integer() else x for k, x in values.items() if np.isfinite(x)
        }
        group = self._label([key for key in groups if key not in settings], rows[0])
        point = Point(group or metric, settings, self.options["variable"], name or metric)
        try:
            evidence = self._evidence(point, rows, metric, distances)
            if evidence.failed.all():
                raise InputError(f"every value of {metric!r} is missing or infinite")
            return RateResult(evidence, Claim.of(self.rate, self.options, evidence.sizes, settings))
        except InputError as error:
            raise InputError(f"{name}: {error}" if name else error) from None

    def _evidence(self, point: Point, rows: Integers, metric: str, distances: Floats) -> Evidence:
        """`distances` has a value for each of the table's `rows`, or several such columns in turn."""
        layout = self.layout
        if layout.draw:
            sizes, draws = zip(*_draws(layout, rows, distances), strict=True)
            outcomes = list(map(outcome_of, draws))
            return Evidence.of_outcomes(point, metric, np.array(sizes), outcomes, self.options)
        if self.options["quantile"]:
            raise InputError("`quantile` needs posterior draws, and these are single numbers")
        n = np.resize(layout.sizes[rows], len(distances))
        evidence = Evidence.of_values(point, metric, n, distances, self.options)
        if name := dict(zip(layout.distances, layout.errors, strict=False)).get(metric):
            errors = layout.table.numbers(name)
            layout.table.refuse(name, (errors < 0) | np.isinf(errors), "it is no standard error")
            evidence.rows["standard_error"] = errors[rows]
        evidence.rows["status"][np.resize(layout.unconverged[rows], len(n))] = Status.UNCONVERGED
        return evidence


def _in_range(table: Table, size: str, options: ClaimOptions) -> Table:
    """The rows at the sizes that are judged. Nothing else in the other rows matters."""
    n = table.numbers(size)
    table.refuse(size, ~(n >= 0), "a size must be a positive number")
    judged = judges(options, n)
    endless = judged & ((n == 0) | np.isinf(n))
    table.refuse(size, endless, "it has no logarithm; leave it out with --min-size or --max-size")
    require_sizes(options, pd.unique(n))
    if judged.all():
        return table
    texts = [table.frame[name] for name in table.names if not table.is_numeric(name)]
    lost = quoted(
        str(label) for cells in texts for label in cells[~cells.isin(cells[judged])].unique()
    )
    sizes = listed(f"{size:,.15g}" for size in np.unique(n[~judged]))
    reason = f"the sizes {sizes}, outside the range given{lost and f', and so all of {lost}'}"
    return table.without(~judged, reason)


def _draws(layout: Layout, rows: Integers, draws: Floats) -> Iterator[tuple[float, Floats]]:
    """Each fit's size and draws, which are shaped (chains, draws) if chains are known."""
    n, order = layout.sizes[rows], layout.columns[layout.draw or ""].values[rows]
    replicate, chain = layout.codes(layout.replicate)[rows], layout.codes(layout.chain)[rows]
    for (size, _), part in pd.Series(n).groupby([n, replicate]).indices.items():
        lengths = np.unique(chain[part], return_counts=True)[1]
        if np.ptp(lengths):
            raise InputError(f"the chains of a fit at the size {size:,.15g} are not equally long")
        values = draws[part[np.lexsort((order[part], chain[part]))]]
        yield float(size), values.reshape(len(lengths), -1) if layout.chain else values


def _as_name(column: str) -> str:
    return re.sub(r"\W", "_", column)


def _named_by(rate: RateLike | None, columns: Sequence[str]) -> list[str]:
    text = rate.text if isinstance(rate, Rate) else rate if isinstance(rate, str) else ""
    spellings = {_as_name(column): column for column in columns}
    ends = {_as_name(column.rpartition(".")[2]): column for column in columns}  # beta in truth.beta
    spellings = {end: ends[end] for end in ends if end not in ("n", "h")} | spellings
    used = {spellings[name] for name in names_in(text, spellings)}
    return [column for column in columns if column in used]


def _variable(
    table: Table, size: str, named: list[str], rate: RateLike | None, grows: bool
) -> tuple[str, bool]:
    """What the claim calls the size, and whether that tends to 0."""
    sizes, variable = pd.unique(table.numbers(size)), _as_name(size)
    small, in_n = bool(sizes.max() <= 1), bool(_named_by(rate, ["n"]))
    if isinstance(rate, Rate):
        variable = rate.variable
    elif in_n and small and not grows and variable.casefold() != "n":
        raise InputError(f'the sizes in {size!r} tend to 0, so claim an order, as in "h^2"')
    elif size not in named or variable == "N":
        in_h = small or (_named_by(rate, ["h"]) and "h" not in named)
        variable = "h" if in_h and not in_n else "n"
    if rate is not None and variable != "n":
        settings = {name: table.parsed(name)[0][0] for name in named if name != size}
        with suppress(InputError):  # each check will say what is wrong with it
            small = as_rate(
                rate, sizes, variable=variable, grows=grows, parameters=settings
            ).to_zero
    return variable, small
