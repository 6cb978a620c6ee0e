"""From a table whose columns have their roles to its checks."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ratecheck.core.arrays import Floats
from ratecheck.core.errors import InputError
from ratecheck.core.options import ClaimOptions
from ratecheck.core.records import UNNAMED
from ratecheck.execution.outcomes import outcome_of
from ratecheck.rates import Rate, RateLike, as_rate
from ratecheck.rates.formula import names_in
from ratecheck.results.result import RateResult
from ratecheck.tables.design import cells, find_design, settle
from ratecheck.tables.layout import Choices, Layout
from ratecheck.tables.measures import find_measures
from ratecheck.tables.sizes import with_sizes
from ratecheck.tables.structure import crossed, determines, levels
from ratecheck.tables.table import Table, listed, quoted
from ratecheck.tables.totals import without_totals
from ratecheck.verdict.claim import Claim, judges
from ratecheck.verdict.evidence import Evidence, Point
from ratecheck.verdict.levels import FEWEST_SIZES

MOST_CHECKS = 1000


@dataclass(frozen=True)
class TableChecks:
    """A table whose columns have their roles, and a claim about it."""

    layout: Layout
    rate: RateLike | None
    criteria: ClaimOptions
    in_formula: list[str]  # the columns that the rate names

    @classmethod
    def of(
        cls,
        tables: Sequence[Table],
        paths: Sequence[Path],
        choices: Choices,
        rate: RateLike | None,
        criteria: ClaimOptions,
    ) -> "TableChecks":
        tables = [
            without_totals(t, list(filter(t.is_numeric, t.names)), grouped=True) for t in tables
        ]
        size, named = choices.size, _named_by(rate, tables[0].names)
        if not size and len(named) == 1 and not _named_by(rate, ["n"]):
            size = named[0]
        table, size = with_sizes(tables, paths, size, choices.columns == "sizes")
        named = _named_by(rate, table.names)
        variable, falls = _variable(table, size, named, rate, criteria["grows"])
        layout = Layout.chosen(table, size, choices, falls)
        doubtful = find_design(layout, choices, named)
        find_measures(layout, doubtful, choices, criteria["grows"])
        settle(layout, doubtful, choices)
        return cls(layout, rate, criteria | {"variable": variable}, named)

    @property
    def sizes(self) -> Floats:
        return self.layout.table.numbers(self.layout.size)

    @cached_property
    def groups(self) -> dict[str, Any]:
        """Each group's rows, by its name."""
        layout = self.layout
        codes = crossed([np.zeros(len(layout.table), np.int64), *layout.groups.values()])
        count = levels(codes)
        if (checks := count * (1 if layout.wide else len(layout.distances))) > MOST_CHECKS:
            raise InputError(
                f"{quoted([*layout.groups, *layout.distances])} make {checks:,} checks; "
                f"the limit is {MOST_CHECKS:,}"
            )
        parts = np.split(np.argsort(codes, kind="stable"), np.bincount(codes).cumsum()[:-1])
        groups = {self._label(list(layout.groups), rows[0]): rows for rows in parts}
        if len(groups) < count:
            raise InputError(f"two groups of {quoted(layout.groups)} would have the same name")
        return groups

    @cached_property
    def short(self) -> list[str]:
        """The groups that have too few sizes to be judged."""
        return [
            name
            for name, rows in self.groups.items()
            if name and judges(self.criteria, pd.unique(self.sizes[rows])).sum() < FEWEST_SIZES
        ]

    def account(self) -> list[str]:
        """Sentences that account for every column and row."""
        return [*self.layout.describe(), *self.remarks()]

    def remarks(self) -> list[str]:
        """What was not used."""
        layout, n = self.layout, self.sizes
        notes, judged = list(layout.table.notes), judges(self.criteria, n)
        unused = [
            f"{name!r} ({why})"
            for name, why in layout.unused.items()
            if name not in self.in_formula
        ]
        if unused:
            notes.append(f"Columns not used: {listed(unused, 30)}.")
        if not judged.all():
            outside = listed(f"{size:,.15g}" for size in np.unique(n[~judged]))
            notes.append(f"Not judged, as they are outside the range given: the sizes {outside}.")
        if self.short:
            verb = "are" if self.short[1:] else "is"
            notes.append(
                f"{quoted(self.short)} {verb} too short to judge: a rate needs three sizes."
            )
        return notes

    def judged(self) -> list[RateResult]:
        layout, table = self.layout, self.layout.table
        if len(self.short) == len(self.groups):
            raise InputError(
                f"a rate needs at least three different sizes, and no group of {quoted(layout.groups)} "
                "has them. If that column does not make groups, name it with --ignore"
            )
        columns = {name: self._distances(name) for name in layout.distances}
        for name in layout.errors.values():
            errors = table.numbers(name)
            table.refuse(name, (errors < 0) | np.isinf(errors), "it must be finite, and 0 or more")
        if layout.errors and (layout.wide or levels(cells(layout)) < len(table)):
            raise InputError(
                "--standard-error is for one summary row at each size, and these are replicates, "
                "whose scatter gives the interval"
            )
        if self.criteria["quantile"] and not layout.draw:
            raise InputError("`quantile` needs posterior draws, and these are single numbers")
        checks = {UNNAMED: layout.distances} if layout.wide else {d: [d] for d in columns}
        return [
            self._check(name, rows, metric, np.concatenate([columns[d][rows] for d in parts]))
            for name, rows in self.groups.items()
            if name not in self.short
            for metric, parts in checks.items()
        ]

    def _distances(self, name: str) -> Floats:
        values, refuse = self.layout.values(name), self.layout.table.refuse
        refuse(name, values < 0, "a distance cannot be negative; for signed errors, give --truth 0")
        zero = (values == 0) & judges(self.criteria, self.sizes) & (not self.layout.draw)
        exact = "" if self.layout.truth is None else "it equals the truth, and "
        refuse(name, zero, f"{exact}zero has no logarithm, and so no rate")
        return values

    def _label(self, names: Sequence[str], row: int) -> str:
        return ", ".join(self.layout.table.cell(name, row) or "NA" for name in names)

    @cached_property
    def _settings(self) -> list[str]:
        """The numeric columns that are constant within each check, and vary or are in the formula."""
        layout = self.layout
        codes = crossed([np.zeros(len(layout.table), np.int64), *layout.groups.values()])
        return [
            column.name
            for column in (layout.columns[name] for name in (*layout.groups, *layout.unused))
            if column.numeric
            and (
                column.name in self.in_formula
                or (column.name in layout.groups and column.count > 1)
            )
            and determines(codes, column.codes)
        ]

    def _check(self, name: str, rows: Any, metric: str, distances: Floats) -> RateResult:
        layout, n = self.layout, self.sizes[rows]
        values = {key: float(layout.columns[key].values[rows[0]]) for key in self._settings}
        parameters = {
            key: int(x) if x.is_integer() else x for key, x in values.items() if np.isfinite(x)
        }
        labels = [key for key in layout.groups if key not in parameters]
        point = Point(
            self._label(labels, rows[0]) or metric,
            parameters,
            self.criteria["variable"],
            name or metric,
        )
        try:
            if layout.draw:
                evidence = self._draws(point, rows, distances, metric)
            else:
                errors = layout.errors.get(metric)
                evidence = Evidence.of_values(
                    point,
                    metric,
                    np.resize(n, len(distances)),
                    distances,
                    layout.table.numbers(errors)[rows] if errors else None,
                )
            if evidence.failed.all():
                raise InputError(f"every value of {metric!r} is missing or infinite")
            claim = Claim.of(self.rate, self.criteria, evidence.sizes, parameters)
        except InputError as error:
            raise InputError(f"{name}: {error}" if name else error) from None
        return RateResult(evidence, claim)

    def _draws(self, point: Point, rows: Any, draws: Floats, metric: str) -> Evidence:
        """The draws of one fit are not independent evidence, so they make one replicate together."""
        layout, n = self.layout, self.sizes[rows]
        if layout.wide:
            raise InputError("posterior draws need a row each, with the replicate in a column")
        order = layout.columns[layout.draw or ""].values[rows]
        replicate, chain = (
            layout.columns[name].codes[rows] if name else np.zeros(len(rows), int)
            for name in (layout.replicate, layout.chain)
        )
        fits = []
        for (size, _), part in pd.Series(n).groupby([n, replicate]).indices.items():
            part = part[np.lexsort((order[part], chain[part]))]
            lengths = np.unique(chain[part], return_counts=True)[1]
            if np.ptp(lengths):
                raise InputError(
                    f"the chains of a fit at the size {size:,.15g} are not equally long"
                )
            values = draws[part].reshape(len(lengths), -1) if layout.chain else draws[part]
            fits.append((size, outcome_of(values)))
        return Evidence.of_outcomes(
            point, metric, np.array([n for n, _ in fits]), [each for _, each in fits], self.criteria
        )


def _as_name(column: str) -> str:
    return re.sub(r"\W", "_", column)


def _named_by(rate: RateLike | None, columns: Sequence[str]) -> list[str]:
    text = rate.text if isinstance(rate, Rate) else rate if isinstance(rate, str) else ""
    used = names_in(text, [_as_name(column) for column in columns])
    return [column for column in columns if _as_name(column) in used]


def _variable(
    table: Table, size: str, named: list[str], rate: RateLike | None, grows: bool
) -> tuple[str, bool]:
    """What the claim calls the size, and whether that tends to 0."""
    sizes, variable = pd.unique(table.numbers(size)), _as_name(size)
    small = bool(sizes.max() <= 1)
    if isinstance(rate, Rate):
        variable = rate.variable
    elif variable == "N" or _named_by(rate, ["n"]):
        if small and not grows and variable.casefold() != "n":
            raise InputError(f'the sizes in {size!r} tend to 0, so claim an order, as in "h^2"')
        variable = "n" if size not in named or variable == "N" else variable
    elif size not in named:
        variable = "h" if small or (_named_by(rate, ["h"]) and "h" not in named) else "n"
    if rate is not None and variable != "n":
        settings = {name: table.parsed(name)[0][0] for name in named if name != size}
        with suppress(InputError):  # each check will say what is wrong with it
            small = as_rate(
                rate, sizes, variable=variable, grows=grows, parameters=settings
            ).to_zero
    return variable, small
