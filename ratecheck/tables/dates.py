"""Dates as numbers of days."""

import re

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from ratecheck.core.arrays import Floats
from ratecheck.core.errors import InputError
from ratecheck.tables.cells import DATE, MISSING, sample
from ratecheck.tables.table import Table

EPOCH = np.datetime64("1970-01-01", "s")
DAY = 86_400
_ORDERS = ("%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y", "%d.%m.%Y", "%d %b %Y", "%d-%b-%Y",
           "%d %B %Y", "%b %d, %Y", "%B %d, %Y")  # fmt: skip


def holds_dates(table: Table, name: str) -> bool:
    texts = sample(table.frame[name])
    return 2 * sum(bool(DATE.fullmatch(text)) for text in texts) > len(texts)


def days_in(table: Table, name: str) -> Floats:
    """Days since 1970, with NaN where one is missing. All must be written in one way."""
    texts = table.frame[name].astype(str).fillna("").str.strip()
    missing = texts.str.lower().isin(MISSING).to_numpy()
    first = next((text for text in texts if DATE.fullmatch(text)), "")
    clock = ("", " %H:%M", " %H:%M:%S")[min(first.count(":"), 2)]
    forms = ["ISO8601"] if re.match(r"\d{4}", first) else [order + clock for order in _ORDERS]
    readings = [_days(texts, form) for form in forms]
    best = min(readings, key=lambda days: np.isnan(days).sum())
    advice = "write dates as 2024-01-31"
    table.refuse(name, np.isnan(best) & ~missing, f"it is not a date like the others; {advice}")
    for other in readings:
        if np.array_equal(np.isnan(other), missing):
            table.refuse(
                name, (other != best) & ~missing, f"the day or the month may come first; {advice}"
            )
    return best


def day_of(text: str, option: str) -> float:
    day = _days(pd.Series([text]), "ISO8601")[0]
    if np.isnan(day):
        raise InputError(f"the data are dates, so give {option} as one, such as 2024-01-31")
    return float(day)


def _days(texts: pd.Series, form: str) -> Floats:
    times = pd.to_datetime(texts, format=form, errors="coerce", utc=True).dt.tz_localize(None)
    return ((times - EPOCH) / pd.Timedelta(days=1)).to_numpy(float)


def as_dates(days: ArrayLike) -> NDArray[np.datetime64]:
    return EPOCH + np.rint(np.multiply(days, DAY)).astype("timedelta64[s]")
