"""The columns of a table that hold data to fit."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ratecheck.core.arrays import Floats, Integers
from ratecheck.core.errors import InputError
from ratecheck.tables.cells import Flags
from ratecheck.tables.dates import days_in, holds_dates
from ratecheck.tables.names import ROW_NUMBER
from ratecheck.tables.table import Table, quoted
from ratecheck.tables.totals import without_totals

STATUS = r"status|events?|observed|dead|death|died|delta|failed|failure"
MOST_COUNTED = 10**7
_FLAGS = {"0": 0, "false": 0, "no": 0, "1": 1, "true": 1, "yes": 1, "2": 2}


@dataclass(frozen=True)
class Sample:
    label: str
    x: Floats  # days since 1970, if `dated`
    dated: bool
    events: Flags | None  # for censored times, whether each is an event
    notes: tuple[str, ...]  # what was read, and what was not


def sample_in(
    table: Table,
    columns: Sequence[str],
    *,
    kind: str,
    status: str | None,
    count: str | None,
    drop_missing: bool,
) -> Sample:
    """The named column, the mean of several, or the only one that could be the data."""
    status = _status_column(table, status) if kind == "censored" else None
    count = count and table.find(count)
    extras = [name for name in (status, count) if name]
    chosen = [table.find(name) for name in columns] or _data_column(table, extras, kind)
    used = [*chosen, *extras]
    if len(set(used)) < len(used):
        raise InputError(f"a column is given two roles among {quoted(used)}")
    dated = any(holds_dates(table, name) for name in chosen)
    if dated and (kind != "poisson" or len(chosen) > 1):
        raise InputError(
            f"dates in {quoted(chosen)} can only be the event times of the model poisson"
        )

    table = without_totals(table, [name for name in used if name != status], table.names)
    values = {name: days_in(table, name) if dated else table.numbers(name) for name in chosen}
    values |= {count: table.numbers(count)} if count else {}
    values |= {status: _flags(table, status)} if status else {}
    missing = np.any([np.isnan(column) for column in values.values()], axis=0)
    for name, column in values.items():
        table.refuse(name, np.isinf(column), "a value must be finite")
        if not drop_missing and np.isnan(column).any():
            raise InputError(
                f"{table.where(int(np.isnan(column).argmax()))} has a missing value in {name!r}; "
                f"--drop-missing leaves out the {missing.sum():,} of {len(table):,} rows that do"
            )
    table = table.without(missing, "missing values")
    values = {name: column[~missing] for name, column in values.items()}
    times = _counts(table, count, values[count]) if count else 1
    x = np.mean([values[name] for name in chosen], axis=0).repeat(times)
    if not len(x):
        raise InputError(f"{quoted(chosen)} has no values")

    label = chosen[0] if len(chosen) == 1 else f"the mean of {', '.join(chosen)}"
    notes, events = list(table.notes), None
    if count:
        notes.append(f"Each of the {len(table):,} rows counts as often as {count!r} says.")
    if status:
        event = 2 if (values[status] == 2).any() else 1
        table.refuse(status, values[status] < event - 1, "the codes must be 0 and 1, or 1 and 2")
        events = (values[status] == event).repeat(times)
        notes.append(
            f"In {status!r}, {event} is an event and {event - 1} is censored"
            f"{', as in R’s survival package' if event == 2 else ''}: {events.sum():,} events."
        )
    if unused := [name for name in table.names if name not in used]:
        notes.append(f"Columns not used: {quoted(unused)}.")
    return Sample(label, x, dated, events, tuple(notes))


def _data_column(table: Table, taken: list[str], kind: str) -> list[str]:
    free = [name for name in table.names if name not in taken]
    dates = [name for name in free if holds_dates(table, name)]
    found = [name for name in free if table.is_numeric(name)]
    for name in table.called(f"{ROW_NUMBER}|index|id|row"):
        values = table.parsed(name)[0]
        if name in found and len(free) > 1 and not (values > np.floor(values)).any():
            found.remove(name)
    if kind in ("poisson", "censored"):  # these are models of times
        times = [name for name in table.called("times?") if name in free]
        found = list(dict.fromkeys(times + dates * (kind == "poisson"))) or found
    if len(found := found or dates) != 1:
        raise InputError(f"name the data's column with --column. {table.listing}")
    return found


def _status_column(table: Table, name: str | None) -> str:
    found = [table.find(name)] if name else table.called(STATUS)
    if len(found) != 1:
        raise InputError(
            f"name the column that is 1 for an event and 0 if censored with --status. {table.listing}"
        )
    return found[0]


def _flags(table: Table, status: str) -> Floats:
    words = table.frame[status].astype(str).str.strip().str.lower()
    flags = words.str.replace(r"[.,]0*$", "", regex=True).map(_FLAGS).to_numpy(float)
    values, unreadable = table.parsed(status)
    present = ~np.isnan(values) | unreadable
    table.refuse(status, np.isnan(flags) & present, "it must be 1 for an event, 0 if censored")
    return flags


def _counts(table: Table, name: str, counts: Floats) -> Integers:
    table.refuse(name, (counts < 0) | (counts % 1 != 0), "a count is a whole number of 0 or more")
    if counts.sum() > MOST_COUNTED:
        raise InputError(f"{name!r} adds up to {counts.sum():,.0f}; the limit is {MOST_COUNTED:,}")
    return counts.astype(int)
