"""A table from text: its separator and its comments. pandas reads the cells."""

import csv
import io
import re
import warnings
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from itertools import pairwise

import pandas as pd

from ratecheck.core.errors import InputError
from ratecheck.tables.cells import NUMBER, SPREADSHEET_ERROR, is_value
from ratecheck.tables.header import FIRST_ROWS, Header, Row, find_header
from ratecheck.tables.table import Table, listed

ONE_COLUMN = "\x1f"  # a separator that cuts nothing
SEPARATORS = ("\t", ";", ",", "|")
_MARKS = ("#", "%", "```", "sep=")  # that start a comment
_SPACED = re.compile(r'(?m)^ *"?[-+]?\d{1,3}"?( \d{3})+([.,]\d*)?(e\S+)? *$')  # one number, or more
_DECIMALS = re.compile(r"\s*([-+−]?\d+(,\d+)?([eE][-+]?\d+)?|NA)?\s*")


def text_table(text: str) -> Table:
    """The cells, indexed by line number."""
    text = text.removesuffix("\x1a").replace("\r\n", "\n").replace("\r", "\n")
    lines = text.split("\n", FIRST_ROWS)[:FIRST_ROWS]
    separator, width = _separator(lines)
    header = _header(lines, separator, width)
    if separator == "," and not header.rows and all(map(_DECIMALS.fullmatch, lines)):
        raise InputError(
            "its lines could be one column with decimal commas, or two columns; add a header"
        )
    if separator == ONE_COLUMN and " " in text and (found := _SPACED.search(text)):
        raise InputError(f"the spaces in {found[0]!r} could separate thousands or columns")
    comments = []
    if any(mark in text for mark in _MARKS):
        lines = text.split("\n")
        comments = [k for k in _comments(lines, separator, width) if k not in header.rows]
        for k in comments:
            lines[k - 1] = ""
        text = "\n".join(lines)
    body = text.split("\n", header.first - 1)[-1].rstrip("\n")
    table = header.table(_cells(body, header.first, separator, width))
    note = f"Not used: {listed(f'line {k}' for k in comments)} (comments)."
    return table.noting(note) if comments else table


def _rows(lines: Iterable[str], separator: str, start: int = 1) -> dict[int, Row]:
    """Each row by the line where it starts, since a quoted cell may span lines."""
    if separator == " ":
        lines = [line.strip().replace("\t", " ") for line in lines]
    reader = csv.reader((f"{line}\n" for line in lines), delimiter=separator, skipinitialspace=True)
    rows, line = {}, start
    for row in reader:
        rows[line], line = [cell.strip() for cell in row], start + reader.line_num
    return rows


def _separator(lines: list[str]) -> tuple[str, int]:
    """The first separator that cuts nearly all lines with values alike, and fits the header."""
    best = (0.0, "", 0)
    spaced = any(map(_SPACED.match, lines))
    for separator in SEPARATORS + ((" ", ONE_COLUMN) if spaced else (ONE_COLUMN, " ")):
        rows = _rows((line for line in lines if not line.startswith("# ")), separator).values()
        widths = Counter(len(row) for row in rows if any(map(is_value, row)))
        for width, count in widths.most_common(1):
            score = count / 2
            with suppress(InputError):
                _header(lines, separator, width)
                score = count
            if (width > 1 or separator == ONE_COLUMN) and score > 1.2 * best[0]:
                best = (score, separator, width)
    if not best[0]:
        raise InputError("it has no rows of numbers")
    return best[1:]


def _comments(lines: list[str], separator: str, width: int) -> list[int]:
    """The lines that start with a mark, unless that is in an error cell, a label or quotes."""
    comments, quotes = [], 0
    for k, line in enumerate(lines, 1):
        if quotes % 2 == 0 and line.lstrip().startswith(_MARKS):
            first, *others = _rows([line], separator)[1]
            labelled = len(others) == width - 1 and any(map(is_value, others))
            if not SPREADSHEET_ERROR.fullmatch(first) and not (
                labelled and re.match(r".\S", first)
            ):
                comments.append(k)
                continue
        quotes += line.count('"')
    return comments


def _header(lines: list[str], separator: str, width: int) -> Header:
    comments = _comments(lines, separator, width)
    rows = _rows(("" if k in comments else line for k, line in enumerate(lines, 1)), separator)
    for k, row in rows.items():
        if len(row) == width - 1 and (width > 2 or '"' in lines[k - 1]):
            rows[k] = row if any(map(is_value, row)) else ["", *row]  # R's row names have no header
    header = find_header(rows, width)
    if not header.rows and (k := header.first - 1) in comments:
        line = lines[k - 1].lstrip("#% ")  # np.savetxt writes its header so, as it is given
        for names in (_rows([line], separator)[1], line.split()):
            if len(names) == width and not is_value(names[0]):
                return find_header(rows | {k: names}, width)
    numeric = [k for k in header.titles if sum(bool(NUMBER.fullmatch(c)) for c in rows[k]) > 1]
    for above, below in pairwise(numeric):
        if below == above + 1 and len(rows[above]) == len(rows[below]):
            raise _misfit(min(header.rows, default=header.first), len(rows[above]), width)
    return header


def _cells(body: str, start: int, separator: str, width: int) -> pd.DataFrame:
    """Text. But in a long table with no decimal commas, pandas reads the numbers, much faster."""
    top = _rows(body.split("\n", FIRST_ROWS)[:FIRST_ROWS], separator).values()
    plain = len(top) == FIRST_ROWS and not any("," in "".join(row) for row in top)
    frame, warned = None, pd.errors.ParserWarning  # as it is of a first line that is too long
    with suppress(ValueError, warned), warnings.catch_warnings(action="error", category=warned):
        frame = pd.read_csv(
            io.BytesIO(body.encode()),
            sep=r"\s+" if separator == " " else separator,
            names=range(width + 1),  # one more, to notice a line that is too long
            index_col=False,
            dtype={width: object} if plain else object,
            low_memory=not plain,  # or each chunk would get types of its own
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    spaced = separator == " "  # then nothing shows which cell a short row lacks
    if frame is not None and not any(frame.pop(width).tolist()):
        short = spaced and ((frame[0] != "") & (frame[width - 1] == "")).any()
        if not short and len(frame) == body.count("\n") + 1:
            return frame.set_axis(pd.RangeIndex(start, start + len(frame), name="line"))
    rows = _rows(body.split("\n"), separator, start)
    for line, row in rows.items():
        if any(row[width:]) or (spaced and 0 < len(row) < width):
            raise _misfit(line, width, len(row))
    if frame is None:
        raise InputError(f"line {max(rows)} has a quotation mark or a separator too many")
    return frame.set_axis(pd.Index(list(rows)[: len(frame)], name="line"))


def _misfit(line: int, width: int, fields: int) -> InputError:
    return InputError(
        f"the table's shape changes at line {line}, from {width} fields to {fields}; "
        "keep one table in a file"
    )
