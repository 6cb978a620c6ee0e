"""Where the data start in a grid of cells, and what the rows above them say."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from ratecheck.core.errors import InputError
from ratecheck.tables.cells import MISSING, SPREADSHEET_ERROR, Flags, is_value
from ratecheck.tables.names import ROW_NAMES, SIZE, UNNAMED, simplified
from ratecheck.tables.table import Table, listed

Row = list[str]
FIRST_ROWS = 300  # that are looked at


@dataclass(frozen=True)
class Header:
    """Rows go by the user's numbers for them."""

    first: int  # the first row of data
    names: Row  # empty where a column has none
    rows: dict[int, Row]  # those that gave names or units
    titles: list[int]  # the others above the data that are not empty

    def table(self, frame: pd.DataFrame) -> Table:
        """Name the cells from row `first` on."""
        unit = frame.index.name
        notes = [] if self.rows else ["It has no header, so the columns are numbered."]
        if len(self.rows) > 1:
            notes.append(f"The header is {unit}s {listed(self.rows)}.")
        if self.titles:
            places = listed(f"{unit} {k}" for k in self.titles)
            notes.append(f"Not used: {places} (above the table).")
        unnamed = [ROW_NAMES if self.rows and not k else UNNAMED.format(k + 1) for k in frame]
        names = [" ".join(name.split()) or unnamed[k] for k, name in enumerate(self.names)]
        aliases = {names[k]: [row[k] for row in self.rows.values() if row[k]] for k in frame}
        again = np.any([_rows_like(frame, row) for row in self.rows.values()], axis=0)
        empty = _rows_like(frame, [""] * len(names))
        used = [k for k in frame if self.names[k] or (frame[k] != "").any()]
        frame = frame[used].set_axis([names[k] for k in used], axis=1)
        if len(used) == 1:  # its empty rows may be missing values
            table = Table(frame, tuple(notes), aliases, written=True).without(empty, "empty")
        else:
            table = Table(frame[~empty], tuple(notes), aliases, written=True)
        return table.without((again & ~empty)[~empty], "the header again")


def _rows_like(frame: pd.DataFrame, row: Row) -> Flags:
    alike = np.ones(len(frame), bool)
    for k, text in enumerate(row):
        alike[alike] = np.asarray(frame[k])[alike] == text
    return alike


def find_header(rows: dict[int, Row], width: int) -> Header:
    """The header of the table whose rows have `width` cells, and whose first rows these are."""
    full = {k: row for k, row in rows.items() if len(row) == width and any(map(is_value, row))}
    if not full:
        raise InputError("it has no rows of numbers")
    values = np.sum([[is_value(cell) for cell in row] for row in full.values()], axis=0)
    filled = np.sum([[c.lower() not in MISSING for c in row] for row in full.values()], axis=0)
    valued = np.flatnonzero(2 * values > filled).tolist()
    data = [k for k, row in full.items() if _is_data([row[j] for j in valued])] or list(full)
    while len(data) > 2 and _names_by_numbers([rows[k] for k in data], valued):
        if _is_complete(rows.get(data[0] - 1, []), width):
            break
        data.pop(0)

    first = data[0]
    above = [k for k in rows if k < first and re.search(r"[^-=:+_|`\s]", "".join(rows[k]))]
    while len(above) > 1 and _is_spoilt_data([rows[k] for k in above], valued, width):
        first = above.pop()
    while rows.get(first - 1) == [""] * width:
        first -= 1
    if above and len(rows[above[-1]]) != width:
        line = " ".join(rows[above[-1]])[:60]
        raise InputError(f"the line {line!r} is not a header for the {width} columns below it")
    block = above[-1:]  # the rows that stand together just above the data
    while block and block[0] - 1 in above and len(rows[block[0] - 1]) == width:
        block.insert(0, block[0] - 1)
    names, top = _names([rows[k] for k in block], width)
    used = {k: rows[k] for k in block[top:]}
    return Header(first, names, used, [k for k in above if k not in used])


def _is_data(cells: Row) -> bool:
    return any(map(is_value, cells)) and all(
        is_value(cell) or cell.lower() in MISSING or SPREADSHEET_ERROR.fullmatch(cell)
        for cell in cells
    )


def _names_by_numbers(rows: Sequence[Row], valued: list[int]) -> bool:
    """Whether the first row that looks like data is a header of numbers, as a pivot table's is."""
    top, *below = rows
    if len(top) > 1 and not top[0] and all(row[0] for row in below):
        return True
    if len(valued) < 3 or not all(re.fullmatch(r"\d+(\.0|e\+?\d+)?", top[k]) for k in valued):
        return False
    rising = all(float(top[j]) < float(top[k]) for j, k in pairwise(valued))
    return rising and all(any(re.search(r"[.,]\d*[1-9]", row[k]) for row in below) for k in valued)


def _is_complete(row: Row, width: int) -> bool:
    """Whether a row could name the columns alone. Row names, and padding, need no name."""
    names = [name for k, name in enumerate(row) if name or (k and (k < width - 1 or width < 3))]
    return len(row) == width and len(set(names) - {"", "-"}) == len(names) > 0


def _is_spoilt_data(rows: Sequence[Row], valued: list[int], width: int) -> bool:
    """Below a header, a last row with numbers or missing values is data with a bad cell."""
    *higher, above, row = rows
    stacked = higher and len(higher[-1]) == width > 2 and higher[-1][-1] == higher[-1][-2] != ""
    if stacked or len(row) != width or not _is_complete(above, width):
        return False  # pandas' header of three rows ends with one that is nearly empty
    cells = [row[k] for k in valued]
    return all(cell.lower() in MISSING for cell in cells) or any(
        SPREADSHEET_ERROR.fullmatch(cell) or re.search(r"(?<![\w^])\d(?!/[a-z])", cell)
        for cell in cells
    )


def _names(rows: Sequence[Row], width: int) -> tuple[Row, int]:
    """The names, and the first row used: one that names every column, or else all rows joined."""
    indexed = len(rows) > 2 and rows[-1][0] and not rows[-1][-1]  # pandas names its index below
    complete = [k for k, row in enumerate(rows) if row[0] and _is_complete(row, width)]
    sized = [k for k in complete if any(re.fullmatch(SIZE, simplified(c)) for c in rows[k])]
    worded = [k for k in complete if k == len(rows) - 1 or not any(map(is_value, rows[k]))]
    if not indexed and (found := sized or worded):
        return rows[found[0]], found[0]
    top = next((k for k, row in enumerate(rows[:-1]) if any(row[1:])), len(rows) - 1)
    index = rows[-1] if indexed else [""] * width
    return [index[k] or " ".join(row[k] for row in rows[top:]).strip() for k in range(width)], top
