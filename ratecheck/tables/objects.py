"""A table from what JSON, NumPy, R and MATLAB files hold: records, arrays, or several by name."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ratecheck.core.errors import InputError, unknown
from ratecheck.tables.names import UNNAMED, simplified
from ratecheck.tables.table import Table, listed, quoted

Arrays = dict[str, NDArray[np.generic]]


def one_of(names: list[str], likely: list[str], sheet: str | None) -> tuple[str, list[str]]:
    """The part of a file to read: `sheet`, or the only one that is `likely`. And a note on others."""
    found = (likely or names) if sheet is None else [sheet]
    if not names:
        raise InputError("it has no rows of numbers")
    if len(found) > 1:
        raise InputError(f"it holds {quoted(found)}; choose one with --sheet")
    if found[0] not in names:
        raise unknown("sheet", sheet, names)
    others = quoted(name for name in names if name != found[0])
    return found[0], [f"Only {found[0]!r} is read, not {others}."] if others else []


def object_table(found: object, sheet: str | None, data: Sequence[str] | None) -> Table:
    """`data` is None for a table of results. For data to fit, it has the columns asked for."""
    found = _framed(found)
    if isinstance(found, Mapping):
        return _of_parts({str(name): _framed(part) for name, part in found.items()}, sheet, data)
    if sheet is not None:
        raise InputError("--sheet does not apply, as the file holds one table")
    shape = _array(found).shape if isinstance(found, list) else getattr(found, "shape", ())
    if not shape:
        raise InputError("it holds no table of rows and columns")
    if len(shape) > 2:
        raise InputError(
            f"it holds an array of shape {shape}, and a table has two axes; save one slice, "
            f"such as array[:, :{', 0' * (len(shape) - 2)}]"
        )
    if hasattr(found, "to_pandas"):  # an R matrix with names
        found = found.to_pandas().rename_axis(index=None)
    return Table.of(pd.DataFrame(found))


def _framed(found: object) -> object:
    """Records, and the two other ways in which pandas writes JSON, as a DataFrame."""
    if isinstance(found, list) and found and all(isinstance(row, dict) for row in found):
        nested = any(isinstance(value, dict) for row in found for value in row.values())
        return pd.json_normalize(found) if nested else pd.DataFrame(found)
    if isinstance(found, dict) and set(found) | {"index"} == {"columns", "data", "index"}:
        return pd.DataFrame(found["data"], columns=found["columns"])
    if isinstance(found, dict) and all(isinstance(part, dict) for part in found.values()):
        cells = (cell for part in found.values() for cell in part.values())
        return pd.DataFrame(found) if found and all(map(pd.api.types.is_scalar, cells)) else found
    return found


def _array(part: object) -> NDArray[np.generic]:
    return np.asarray(part, dtype=object if isinstance(part, list) else None)


def _of_parts(parts: dict[str, object], sheet: str | None, data: Sequence[str] | None) -> Table:
    tables = {k: part for k, part in parts.items() if isinstance(part, pd.DataFrame | Mapping)}
    arrays = {k: _array(part).squeeze() for k, part in parts.items() if k not in tables}
    filled = [name for name, x in arrays.items() if x.size > 1]
    wanted = set(map(simplified, data or ()))
    asked = [name for name in filled if simplified(name) in wanted]
    likely = [name for name, part in tables.items() if wanted & set(map(simplified, part))]
    if not likely and not asked:
        likely = [name for name, part in tables.items() if isinstance(part, pd.DataFrame)]
        likely = likely or (filled if len(filled) == 1 else [] if filled else list(tables))
    if sheet is not None or likely or not filled:
        inside = (
            len(parts) == len(tables) == 1 and sheet not in parts
        )  # the sheet is one of its parts
        chosen, notes = one_of(list(parts), likely + asked, None if inside else sheet)
        table = object_table(parts[chosen], sheet if inside else None, data)
        only = {UNNAMED.format(1): chosen} if len(table.names) == 1 else {}
        return Table(table.frame.rename(columns=only), (*notes, *table.notes))
    table = _stacked(arrays) if data is None else _vectors(arrays, asked or filled)
    unused = quoted(name for name in parts if name not in table.frame)
    return table.noting(f"Not used: {unused} (no column of this table).") if unused else table


def _shapes(arrays: Arrays) -> str:
    return listed((f"{name!r} is {x.shape}" for name, x in arrays.items() if x.size > 1), 12)


def _vectors(arrays: Arrays, names: list[str]) -> Table:
    """The vectors of these names, and others as long, just as they were saved."""
    shape, *others = {arrays[name].shape for name in names}
    if others or len(shape) > 1:
        raise InputError(
            f"{_shapes(arrays)}; name a vector with --column, or a matrix with --sheet"
        )
    return Table.of(pd.DataFrame({name: x for name, x in arrays.items() if x.shape == shape}))


def _stacked(arrays: Arrays) -> Table:
    """Vectors of one length, single values, and matrices with a replicate along the other axis."""
    length, *others = {len(x) for x in arrays.values() if x.ndim == 1 and x.size} or {0}
    matrices = {name: x if len(x) == length else x.T for name, x in arrays.items() if x.ndim > 1}
    shape, *more = {x.shape for x in matrices.values()} or {(length, 1)}
    if others or more or shape[:-1] != (length,):
        raise InputError(
            f"its parts do not make one table: {_shapes(arrays)}. Save only those that do"
        )
    columns = {
        name: matrices[name].ravel() if x.ndim > 1 else np.resize(x, length).repeat(shape[1])
        for name, x in arrays.items()
        if x.size
    }
    axes = {name: "column" if len(arrays[name]) == length else "row" for name in matrices}
    notes = (f"Each {axis} of {name!r} is taken as a replicate." for name, axis in axes.items())
    return Table.of(pd.DataFrame(columns).infer_objects()).noting(*notes)
