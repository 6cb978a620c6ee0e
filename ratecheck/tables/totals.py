"""Rows that sum up other rows, and so are not data."""

import re
from collections.abc import Sequence

import numpy as np

from ratecheck.tables.table import Table

_TOTAL = r"(?i)(.* |sub-?)?totals?:?"
_SUMMARY = r"(?i)(sum|mean|average|median|sd|std|min|max|count|all|overall):?"
FEWEST_TERMS = 5  # below which a row may equal the others' sum by chance


def without_totals(table: Table, summed: Sequence[str], labelled: Sequence[str]) -> Table:
    """Set aside the rows that a column `labelled` calls a total, or at the end a summary.

    So is a first or last row that is the sum of the others in all the columns `summed`.
    """
    totals = np.zeros(len(table), bool)
    for name in labelled:
        cells = table.frame[name]
        words = cells[table.parsed(name)[1]].value_counts()
        total = cells.isin([word for word in words.index if re.fullmatch(_TOTAL, str(word))])
        totals |= total.to_numpy() & (3 * total.sum() <= len(table))  # more would be a group
        footer = [k for k in words.index[words == 1] if re.fullmatch(_SUMMARY, str(k))]
        totals |= (cells.isin(footer) | totals)[::-1].cummin()[::-1].to_numpy()
    rows = np.flatnonzero(~totals)
    values = np.reshape([table.parsed(name)[0][rows] for name in summed], (len(summed), len(rows)))
    for end in (-1, 0) if len(rows) > FEWEST_TERMS else ():
        filled = values[np.isfinite(values[:, end])]
        row, others = (
            filled[:, end],
            np.nan_to_num(np.delete(filled, end, axis=1), posinf=0, neginf=0),
        )
        stands_out = (np.abs(row) > 2 * np.abs(others).max(axis=1)).any()
        totals[rows[end]] = stands_out and np.allclose(row, others.sum(axis=1), 1e-4, 0)
    return table.without(totals, "a total or summary of other rows")
