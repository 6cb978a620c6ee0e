"""The columns of a table that hold data to fit, with their values as they are in the file."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ratecheck.core.arrays import Floats
from ratecheck.core.errors import InputError
from ratecheck.tables.cells import DATE, MISSING, sample
from ratecheck.tables.names import ROW_NUMBER, STATUS
from ratecheck.tables.table import Table, quoted
from ratecheck.tables.totals import without_totals

MOST_COUNTED = 10**7
Dates = NDArray[np.datetime64]
_FLAGS = {"false": 0, "no": 0, "true": 1, "yes": 1}
_DAYS = ("%d %m", "%m %d", "%d %b", "%b %d", "%d %B", "%B %d")


@dataclass(frozen=True)
class Sample:
    label: str
    x: Floats | Dates
    status: Floats | None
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
    if kind == "censored" and not status:
        if len(found := table.called(STATUS)) != 1:
            raise InputError(
                f"name the column that marks the events with --status. {table.listing}"
            )
        status = found[0]
    status, count = status and table.find(status), count and table.find(count)
    extras = [name for name in (status, count) if name]
    chosen = [table.find(name) for name in columns] or _data_column(table, extras, kind)
    if len(set(used := [*chosen, *extras])) < len(used):
        raise InputError(f"a column is given two roles among {quoted(used)}")

    summed = [name for name in used if name != status and table.written]
    table = without_totals(table, summed, table.names)
    dated = len(chosen) == 1 and _holds_dates(table, chosen[0])
    values = {name: _dates(table, name) if dated else table.numbers(name) for name in chosen}
    times = table.numbers(count) if count else np.ones(len(table))
    flags = _flags(table, status) if status else np.ones(len(table))
    values |= {name: x for name, x in ((count, times), (status, flags)) if name}
    missing = np.any([np.isnan(column) for column in values.values()], axis=0)
    for name, column in values.items():
        table.refuse(name, np.isinf(column), "a value must be finite")
        if not drop_missing and np.isnan(column).any():
            raise InputError(
                f"{table.where(int(np.isnan(column).argmax()))} has a missing value in {name!r}; "
                f"--drop-missing leaves out the {missing.sum():,} of {len(table):,} rows that do"
            )
    if count:
        table.refuse(count, (times < 0) | (times % 1 > 0), "a count is a whole number of 0 or more")
        if (total := np.nansum(times)) > MOST_COUNTED:
            raise InputError(f"{count!r} adds up to {total:,.0f}; the limit is {MOST_COUNTED:,}")
        table = table.noting(f"Each row counts as often as {count!r} says.")
    if unused := [name for name in table.names if name not in used]:
        table = table.noting(f"Columns not used: {quoted(unused)}.")
    rows = np.arange(len(table)).repeat(np.where(missing, 0, times).astype(int))
    x = values[chosen[0]] if dated else np.mean(list(map(table.numbers, chosen)), axis=0)
    label = chosen[0] if len(chosen) == 1 else f"the mean of {', '.join(chosen)}"
    notes = table.without(missing, "missing values").notes
    return Sample(label, x[rows], flags[rows] if status else None, notes)


def _data_column(table: Table, taken: list[str], kind: str) -> list[str]:
    free = [name for name in table.names if name not in taken]
    dates = [name for name in free if _holds_dates(table, name)]
    counters = table.called(f"{ROW_NUMBER}|index|id|row") if free[1:] else []
    counters = [name for name in counters if not (table.parsed(name)[0] % 1 > 0).any()]
    found = [name for name in free if table.is_numeric(name) and name not in counters]
    if kind in ("poisson", "censored"):  # these are models of times
        times = [name for name in table.called("times?") if name in free]
        found = list(dict.fromkeys(times + dates * (kind == "poisson"))) or found
    if len(found := found or dates) != 1:
        raise InputError(f"name the data's column with --column. {table.listing}")
    return found


def _flags(table: Table, name: str) -> Floats:
    words = table.frame[name].astype(str).str.strip().str.lower().map(_FLAGS).to_numpy(float)
    values, unreadable = table.parsed(name)
    flags = np.where(unreadable, words, values)
    allowed = np.isin(flags, (1, 2 if (flags == 2).any() else 0)) | (np.isnan(values) & ~unreadable)
    table.refuse(name, ~allowed, "the codes must be 1 for an event and 0 if censored, or 2 and 1")
    return flags


def _holds_dates(table: Table, name: str) -> bool:
    texts = sample(table.frame[name])
    return 2 * sum(bool(DATE.fullmatch(text)) for text in texts) > len(texts)


def _dates(table: Table, name: str) -> Dates:
    """NaT where one is missing. All must have the day, the month and the year in one order."""
    texts = table.frame[name].astype(str).fillna("").str.strip()
    missing = texts.str.lower().isin(MISSING).to_numpy()
    parts = texts.str.extract(r"^(.*?)(?:[T ]+(\d\d?:.*))?$", re.DOTALL)
    days = parts[0].str.replace(r"[-/., ]+", " ", regex=True)
    forms = ["%Y %m %d", *(f"{day} {year}" for year in ("%Y", "%y") for day in _DAYS)]
    readings = {form: pd.to_datetime(days, format=form, errors="coerce") for form in forms}
    form = min(readings, key=lambda form: readings[form].isna().sum())
    clock = pd.to_datetime(
        "1970-01-01 " + parts[1].fillna("0:00"), format="mixed", errors="coerce", utc=True
    )
    dates = readings[form] + (clock - pd.Timestamp(0, tz="UTC"))
    rivals = [each for each in readings.values() if np.array_equal(each.isna(), missing)]
    problems = {
        "it is not a date like the others": dates.isna(),
        "the day or the month may come first": sum(each != readings[form] for each in rivals) > 0,
        "its century is not clear": (dates > pd.Timestamp.now()) & ("%y" in form),
    }
    for problem, rows in problems.items():
        table.refuse(
            name, np.asarray(rows) & ~missing, f"{problem}; write dates as 2024-01-31 15:30"
        )
    return dates.to_numpy()
