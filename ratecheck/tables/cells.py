"""From cells of text to numbers, whichever mark is the decimal one."""

import re
from contextlib import suppress

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ratecheck.core.arrays import Floats

Flags = NDArray[np.bool_]

MISSING = frozenset({"", "na", "nan", "nat", "n/a", "#n/a", "<na>", "null", "none", "-", "."})
SPREADSHEET_ERROR = re.compile(r"#(N/A|[A-Z/0]+[!?]|#{2,})")
DATE = re.compile(
    r"(\d{1,4}([-/.])\d\d?\2\d{1,4}|\d\d?[- ][A-Za-z]{3,9}[- ]\d{2,4}|[A-Za-z]{3,9} \d\d?, \d{4})"
    r"([T ]\d\d?:.*)?"
)
_THOUSANDS = r"\d{1,3}(?P<mark>[.,'_ \u00a0\u202f])\d{3}((?P=mark)\d{3})*([.,]\d*)?"
NUMBER = re.compile(rf"[-+−]?((\d+[.,]?\d*|[.,]\d+|{_THOUSANDS})([eE][-+−]?\d+)?|[Ii]nf)")
# Meant as a number, even if it is spelt as 10k, 5% or 0.3 (0.1).
NUMERIC = re.compile(rf"{NUMBER.pattern} ?([%(±*].*|[A-Za-z]{{0,3}})|{SPREADSHEET_ERROR.pattern}")
GROUPED = {mark: re.compile(rf"[-+−]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ".,"}
_SPACING = str.maketrans("−", "-", "'_ \u00a0\u202f")
SAMPLE = 1000


def is_value(cell: str) -> bool:
    return bool(NUMBER.fullmatch(cell) or DATE.fullmatch(cell))


def as_text(cell: object) -> str:
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell).strip()


def sample(cells: pd.Series, kind: type = object) -> list[str]:
    """Cells from all along a column, without the missing ones."""
    for step in (1 + len(cells) // SAMPLE, 1):
        texts = (as_text(c) for c in cells.iloc[::step].dropna().unique() if isinstance(c, kind))
        if found := [text for text in texts if text.lower() not in MISSING]:
            return found[:SAMPLE]
    return []


def decimal_marks(cells: pd.Series) -> set[str]:
    """The marks that are surely decimal ones in a column: those that cannot be grouping thousands."""
    texts = filter(NUMBER.fullmatch, sample(cells, str) if cells.dtype.kind == "O" else ())
    lasts = (re.search(r"[.,](?=[^.,]*$)", text) for text in texts)
    return {last[0] for last in lasts if last and not GROUPED[last[0]].fullmatch(last.string)}


def parse(cells: pd.Series, marks: set[str]) -> tuple[Floats, Flags]:
    """Floats, and which cells are neither a number nor missing. Both give NaN."""
    with suppress(TypeError, ValueError, OverflowError):  # most columns have only plain numbers
        if cells.dtype.kind in "fiub" or (cells.dtype.kind == "O" and marks != {","}):
            return cells.to_numpy(float, na_value=np.nan), np.zeros(len(cells), bool)
        return _with_commas(cells.tolist()), np.zeros(len(cells), bool)
    codes, distinct = pd.factorize(cells)
    numbers = [*(_number(cell, marks) for cell in distinct), np.nan]  # a missing cell has code -1
    return np.array(numbers, float)[codes], np.array([x is None for x in numbers])[codes]


def _with_commas(texts: list[str]) -> Floats:
    """Raises unless all are plain numbers with a decimal comma."""
    return np.array("\0".join(texts).replace(".", "?").replace(",", ".").split("\0"), float)


def _number(cell: object, marks: set[str]) -> float | None:
    text = str(cell).strip()
    if not NUMBER.fullmatch(text):
        return np.nan if text.lower() in MISSING else None
    decimal, grouping = ",." if marks == {","} and isinstance(cell, str) else ".,"
    if grouping in text and (
        len(marks) != 1 or not GROUPED[grouping].fullmatch(text.split(decimal)[0])
    ):
        return None
    with suppress(ValueError):
        return float(text.translate(_SPACING).replace(grouping, "").replace(decimal, "."))
    return None
