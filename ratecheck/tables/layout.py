"""A table of results: how each column's values lie among the sizes, and the role that it has."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from ratecheck.core.arrays import Floats, Integers
from ratecheck.core.errors import InputError
from ratecheck.tables.table import Table, listed, quoted

Across = Literal["checks", "replicates", "sizes"]
MOST_SETTINGS = 20  # values 1, 2, 3, ... of a setting; a longer count is of replicates or draws


@dataclass(frozen=True)
class Choices:
    """What the user said, as the arguments of `fit_table`."""

    size: str | None = None
    distance: Sequence[str] = ()
    by: Sequence[str] = ()
    ignore: Sequence[str] = ()
    replicate: str | None = None
    draw: str | None = None
    truth: str | float | None = None
    standard_error: Sequence[str] = ()
    columns: Across | None = None


def crossed(first: Integers, *others: Integers) -> Integers:
    """Numbers from 0 for the combinations of several codes, in order of appearance."""
    for other in others:
        first = pd.factorize(first * (other.max() + 1) + other)[0]
    return first


def determines(key: Integers, codes: Integers) -> bool:
    return crossed(key, codes).max() == key.max()


class Column:
    """`size` has a code for each row's size. `codes` has one for each value of the column."""

    def __init__(self, table: Table, name: str, size: Integers) -> None:
        self.name, self.size, self.numeric = name, size, table.is_numeric(name)
        self.values, self.words = table.parsed(name)
        self.whole = self.numeric and np.array_equal(self.values, np.rint(self.values))
        if self.numeric and not self.words.any():
            self.codes = pd.factorize(self.values, use_na_sentinel=False)[0]
        else:  # labels that differ in letter case are one, if they share no size
            codes, cells = pd.factorize(table.frame[name], use_na_sentinel=False)
            texts = pd.Series([unicodedata.normalize("NFC", str(cell).strip()) for cell in cells])
            spelt, folded = (pd.factorize(each)[0][codes] for each in (texts, texts.str.casefold()))
            self.codes = folded if determines(crossed(folded, size), spelt) else spelt
        self.count = int(self.codes.max()) + 1
        from_one = self.whole and self.values.min() in (0, 1)
        self.counts_up = bool(from_one and 4 <= np.ptp(self.values) < self.count)  # five or more

    @cached_property
    def reach(self) -> Integers:
        """At how many sizes each value occurs."""
        return np.bincount(pd.unique(self.size * self.count + self.codes) % self.count)

    @cached_property
    def recurs(self) -> bool:
        """Whether values come back across sizes or rows as a design's do, and a measure's don't."""
        if self.numeric and self.count > 2 * MOST_SETTINGS:
            return self.reach.min() > 1
        return 2 * (self.reach > 1).sum() >= self.count or 2 * self.count <= len(self.size)

    def balanced(self, cell: Integers) -> bool:
        """Whether each value is at three sizes or more, and as often as the others in its cell."""
        if self.reach.min() < 3 or determines(cell, self.codes):
            return False
        pairs = crossed(cell, self.codes)
        return determines(cell, np.bincount(pairs)[pairs])


class Layout:
    """The roles found so far, starting with the user's. `free` has the columns with none yet."""

    def __init__(self, table: Table, size: str, choices: Choices) -> None:
        self.table, self.size, self.sizes = table, size, table.numbers(size)
        codes = pd.factorize(self.sizes)[0]
        self.columns = {name: Column(table, name, codes) for name in table.names}
        self.free = {name: self.columns[name] for name in table.names if name != size}
        self.distances = [self.take(name) for name in choices.distance]
        self.wide = False  # whether the distance columns are replicates of one check
        self.groups = [self.take(name) for name in choices.by]
        self.replicate = choices.replicate and self.take(choices.replicate)
        self.draw = choices.draw and self.take(choices.draw)
        self.chain: str | None = None
        self.metric = ""  # a group's column that names the metric, and not the check
        self.unconverged = np.zeros(len(table), bool)
        self.errors = [self.take(name) for name in choices.standard_error]
        self.unused = {self.take(name): "ignored" for name in choices.ignore}  # with the reason
        self.truth = truth = choices.truth
        if isinstance(truth, str):
            is_number = re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", truth.strip())
            self.truth = float(truth) if is_number else table.find(truth)

    def take(self, name: str) -> str:
        """Give a role to a column."""
        if not self.free.pop(name := self.table.find(name), None):
            raise InputError(f"the column {name!r} is given two roles")
        return name

    def leave(self, name: str, reason: str) -> None:
        self.unused[self.take(name)] = reason

    def codes(self, *names: str | None) -> Integers:
        """The rows that agree in these columns share a code."""
        parts = [self.columns[name].codes for name in names if name]
        return crossed(*parts) if parts else np.zeros(len(self.table), np.int64)

    def cells(self, *more: str | None) -> Integers:
        """The rows of one check at one size share a code, if they also agree in `more` columns."""
        return self.codes(self.size, *self.groups, *more)

    def tells_apart(self, *more: str | None) -> bool:
        return self.cells(*more).max() + 1 == len(self.table)

    def values(self, name: str) -> Floats:
        """A distance column's distances."""
        values, truth = self.table.numbers(name), self.truth
        if not isinstance(truth, str):
            return values if truth is None else np.abs(values - truth)
        self.table.refuse(truth, ~np.isfinite(self.table.numbers(truth)), "it must be a number")
        return np.abs(values - self.table.numbers(truth))

    def describe(self) -> list[str]:
        """The sizes, and the columns that have a role."""
        sizes = listed(f"{n:,.15g}" for n in np.unique(self.sizes))
        less = "" if self.truth is None else f", less the truth {self.truth!r}, in absolute value"
        roles = {
            f"distances from {listed(map(repr, self.distances), 12)}{less}": True,
            "each of these columns is a replicate": self.wide,
            f"standard errors from {quoted(filter(None, self.errors))}": any(self.errors),
            f"a check for each {quoted(self.groups)}": self.groups,
            f"replicates numbered by {self.replicate!r}": self.replicate,
            f"chains by {self.chain!r}": self.chain,
            f"posterior draws numbered by {self.draw!r}": self.draw,
        }
        found = "; ".join(text for text, applies in roles.items() if applies)
        return [f"Sizes from {self.size!r}: {sizes}.", f"Roles: {found}."]
