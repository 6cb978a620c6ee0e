"""Rows that sum up other rows, and so are not data."""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from ratecheck.core.arrays import Floats
from ratecheck.tables.table import Table

_TOTAL = r"(?i)\b((sub)?totals?|sum)\b"
_SUMMARY = r"(?i)((grand )?totals?|sum|mean|average|median|sd|std|min|max|count|all|overall):?"
FEWEST_TERMS = 5  # below which a row may equal the others' sum by chance


def without_totals(table: Table, summed: Sequence[str], labelled: Sequence[str]) -> Table:
    """Set aside the last rows if a column `labelled` calls them summaries, such as "Mean".

    So is a row that adds up the columns `summed`, if it is the first, the last, or called a total.
    """
    totals, called = np.zeros((2, len(table)), bool)
    for name in labelled:
        cells = table.frame[name]
        words = cells[table.parsed(name)[1]].value_counts()
        footer = [k for k in words.index[words == 1] if re.fullmatch(_SUMMARY, str(k))]
        totals |= np.logical_and.accumulate(cells.isin(footer).to_numpy()[::-1])[::-1]
        called |= cells.isin([k for k in words.index if re.search(_TOTAL, str(k))]).to_numpy()
    values = np.reshape([table.parsed(name)[0] for name in summed], (len(summed), len(table))).T
    for above, row in pairwise([-1, *np.flatnonzero(called)] if called.mean() <= 0.5 else []):
        totals[row] |= _adds_up(values[row], values[above + 1 : row], 0)
    rows = np.flatnonzero(~totals)
    for end in (-1, 0) if len(rows) > FEWEST_TERMS else ():
        totals[rows[end]] = _adds_up(values[rows[end]], values[np.delete(rows, end)], 2)
    return table.without(totals, "a total or summary of other rows")


def _adds_up(row: Floats, others: Floats, factor: float) -> bool:
    """Whether a row is the others' sum, and somewhere more than `factor` times their largest."""
    filled = np.isfinite(row)
    row, others = row[filled], np.where(np.isfinite(others), others, 0)[:, filled]
    stands_out = (np.abs(row) > factor * np.abs(others).max(axis=0, initial=0)).any()
    return bool(stands_out and np.allclose(row, others.sum(axis=0), 1e-4, 0))
