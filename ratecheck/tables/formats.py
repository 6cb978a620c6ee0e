"""From a file to a table. Libraries read the formats, and none is asked to unpickle anything."""

import bz2
import csv
import gzip
import io
import json
import lzma
import math
import os
import re
import warnings
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pandas as pd
from bs4 import UnicodeDammit

from ratecheck.core.errors import InputError
from ratecheck.tables.cells import as_text, is_value
from ratecheck.tables.header import FIRST_ROWS, find_header
from ratecheck.tables.objects import object_table, one_of
from ratecheck.tables.table import Table, listed
from ratecheck.tables.text import text_table

MOST_BYTES = 2 * 10**9
# R compresses its files whatever they are called, so the first bytes decide.
_COMPRESSIONS = {b"\x1f\x8b": gzip, b"BZh": bz2, b"\xfd7zXZ": lzma}
_ZIP = b"PK\x03\x04"
_UNREAD = {
    b"MATLAB 7.3": "MATLAB 7.3 (unlike what -v7 writes)",
    b"# Created by Octave": "Octave's text (unlike what -v7 writes)",
    b"\x89HDF": "HDF5",
    b"CDF\x01": "NetCDF",
    b"ARROW1": "Feather",
    b"SQLite format": "SQLite",
    b"<stata_dta>": "Stata",
    b"$FL2": "SPSS",
    b"%PDF": "PDF",
    b"(\xb5/\xfd": "Zstandard",
}


def read_table(path: Path, sheet: str | None = None, data: Sequence[str] | None = None) -> Table:
    """`sheet` picks one of a workbook's sheets, or one of the objects in a file of several.

    For data to fit, `data` has the columns that were asked for, if any, and nothing is reshaped.
    """
    if not path.is_file():
        raise InputError(f"there is no file {path}")
    suffix = Path(re.sub(r"\.(gz|bz2|xz)$", "", path.name.lower())).suffix[1:]
    try:
        if suffix in ("pkl", "pickle", "joblib"):
            raise InputError("a pickle can run code, so it is never opened; save the table as CSV")
        content = _content(path)
        for start, kind in _UNREAD.items():
            if content.startswith(start):
                raise InputError(f"its format, {kind}, is not read; save the table as CSV")
        if suffix in ("xlsx", "xlsm", "xlsb", "xls", "ods"):
            return _workbook(content, sheet)
        for suffixes, (kind, reader) in _READERS.items():
            if suffix in suffixes:
                with _reading(kind):
                    return object_table(reader(content), sheet, data)
        if sheet is not None:
            raise InputError("--sheet does not apply to a text table")
        if content.startswith(_ZIP):
            raise InputError("its format, ZIP, is not read; unpack it first")
        if "\0" in (text := _decoded(content)):
            line = text.count("\n", 0, text.index("\0")) + 1
            raise InputError(
                f"line {line} has a NUL character, and binary .{suffix} files are not read"
            )
        return text_table(text)
    except (InputError, csv.Error) as error:
        raise InputError(f"{path.name}: {error}") from None


def file_identity(paths: Sequence[Path]) -> str:
    """Words that tell these files from others of the same name, without giving their folders."""
    places = sorted(os.fsencode(path.resolve()) for path in paths)
    return f"{listed(sorted(p.name for p in paths), 3)} ({zlib.crc32(b' '.join(places)):08x})"


def _limit(size: int) -> None:
    if size > MOST_BYTES:
        raise InputError(f"its content is larger than the limit of {MOST_BYTES / 1e9:g} GB")


@contextmanager
def _reading(kind: str) -> Iterator[None]:
    """A library may raise anything, on a damaged file and on a feature that it lacks alike."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except InputError:
        raise
    except Exception as error:
        advice = "If the file is sound, save the table as CSV"
        raise InputError(f"it cannot be read as {kind} ({str(error)[:100]}). {advice}") from error


def _content(path: Path) -> bytes:
    _limit(path.stat().st_size)
    content = path.read_bytes()
    for library in [each for start, each in _COMPRESSIONS.items() if content.startswith(start)]:
        with _reading("a compressed file"), library.open(io.BytesIO(content)) as stream:
            _limit(stream.seek(MOST_BYTES + 1))  # measures it without keeping it
            content = library.decompress(content)
    if content.startswith(tuple(_COMPRESSIONS)):
        raise InputError("it is compressed twice")
    if content.startswith(_ZIP):
        with _reading("an archive"), zipfile.ZipFile(io.BytesIO(content)) as archive:
            _limit(sum(member.file_size for member in archive.infolist()))
    return content


def _decoded(content: bytes) -> str:
    return UnicodeDammit(content, user_encodings=["utf-8", "cp1252"]).unicode_markup or ""


def _json(content: bytes) -> object:
    """Records on lines of their own are a list, whatever the file is called."""
    text, joints = re.subn(r"\}(?=[ \r]*\n\s*\{)", "},", _decoded(content))
    return json.loads(f"[{text}]" if joints else text)


def _numpy(content: bytes) -> object:
    found = np.load(io.BytesIO(content), allow_pickle=False)
    return found if isinstance(found, np.ndarray) else dict(found)


def _r(content: bytes) -> object:
    from ratecheck.tables.r import r_objects  # rdata is slow to import

    return r_objects(content)


def _matlab(content: bytes) -> object:
    from scipy.io import matlab

    with suppress(TypeError):  # as from an object, which has no shape
        _limit(sum(8 * math.prod(shape) for _, shape, _ in matlab.whosmat(io.BytesIO(content))))
    found = matlab.loadmat(io.BytesIO(content), simplify_cells=True)
    parts = {name: part for name, part in found.items() if not name.startswith("__")}
    plain = {k: part for k, part in parts.items() if not isinstance(part, matlab.MatlabOpaque)}
    if parts and not plain:
        raise InputError("MATLAB's tables and objects are not read; use writetable, or save arrays")
    return plain if len(plain) == len(parts) else plain | {"a MATLAB object": {}}


def _parquet(content: bytes) -> object:
    from pyarrow import parquet

    facts = parquet.read_metadata(io.BytesIO(content))
    _limit(8 * facts.num_rows * facts.num_columns)
    _limit(sum(facts.row_group(k).total_byte_size for k in range(facts.num_row_groups)))
    return parquet.ParquetFile(io.BytesIO(content)).read().to_pandas()


def _workbook(content: bytes, sheet: str | None) -> Table:
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    with _reading("a workbook"):
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = {name: book.get_sheet_by_name(name) for name in book.sheet_names}
        tops = {
            name: each.to_python(nrows=FIRST_ROWS) for name, each in sheets.items() if each.height
        }
        valued = {k: sum(any(is_value(str(c)) for c in row) for row in tops[k]) for k in tops}
        shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        likely = (
            [k for k in shown if valued.get(k, 0) > 2] or [k for k in shown if k in tops] or shown
        )
        name, notes = one_of(list(dict.fromkeys([*tops, *likely])), likely, sheet)
        cells = np.array(sheets[name].to_python(skip_empty_area=False), dtype=object)
        for (top, left), (bottom, right) in sheets[name].merged_cell_ranges or ():
            merged = cells[top : bottom + 1, left : right + 1]
            merged[...] = merged[:1, :1]
    cells = cells[:, (cells != "").any(axis=0)]
    rows = {k: list(map(as_text, row)) for k, row in enumerate(cells[:FIRST_ROWS], 1)}
    header = find_header(rows, cells.shape[1])
    frame = pd.DataFrame(cells, pd.RangeIndex(1, len(cells) + 1, name="row"), dtype=object)
    return header.table(frame.loc[header.first :]).noting(*notes)


_READERS: dict[tuple[str, ...], tuple[str, Callable[[bytes], object]]] = {
    ("json", "jsonl", "ndjson"): ("JSON", _json),
    ("npy", "npz"): ("NumPy arrays of numbers or text", _numpy),
    ("rds", "rdata", "rda"): ("R data", _r),
    ("mat",): ("MATLAB arrays", _matlab),
    ("parquet",): ("Parquet, which needs ratecheck's extra '[parquet]'", _parquet),
}
