"""A table from what JSON, NumPy and R files hold: records, arrays, or several of those by name."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ratecheck.core.errors import InputError, unknown
from ratecheck.tables.table import Table, quoted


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


def object_table(found: Any, sheet: str | None = None) -> Table:
    if isinstance(found, Mapping):
        return _named_parts({str(name): part for name, part in found.items()}, sheet)
    if sheet is not None:
        raise InputError("--sheet does not apply, as the file holds one table")
    if _is_records(found):
        nested = any(isinstance(value, dict) for row in found for value in row.values())
        return Table.of(pd.json_normalize(found) if nested else pd.DataFrame(found))
    if hasattr(found, "coords") and found.ndim <= 2:  # an R matrix with names
        found = found.to_pandas().rename_axis(index=None)
    if not np.ndim(found):
        raise InputError("it holds no table of rows and columns")
    return Table.of(pd.DataFrame(found))


def _is_records(found: Any) -> bool:
    return isinstance(found, list) and bool(found) and all(isinstance(x, dict) for x in found)


def _named_parts(parts: dict[str, Any], sheet: str | None) -> Table:
    if {"columns", "data"} <= set(parts) <= {"columns", "data", "index"}:  # pandas' "split"
        return object_table(pd.DataFrame(parts["data"], columns=parts["columns"]), sheet)
    tables = [
        name for name, part in parts.items() if isinstance(part, pd.DataFrame) or _is_records(part)
    ]
    if sheet is not None or tables or len(parts) == 1:
        chosen, notes = one_of(list(parts), tables, sheet)
        table = object_table(parts[chosen])
        frame = (
            table.frame.set_axis([chosen], axis=1) if table.names == ["column 1"] else table.frame
        )
        return Table(frame, (*notes, *table.notes))
    if parts and all(isinstance(part, Mapping) for part in parts.values()):
        return Table.of(pd.DataFrame(parts))
    return _columns(parts)


def _columns(parts: dict[str, Any]) -> Table:
    """Vectors of one length, single values, and matrices with a replicate along the other axis."""
    unused = [name for name, part in parts.items() if isinstance(part, Mapping)]
    notes = [f"Not used: {quoted(unused)} (not a column)."] if unused else []
    arrays = {
        name: np.asarray(part, dtype=object if isinstance(part, list) else None)
        for name, part in parts.items()
        if name not in unused
    }
    lengths = {len(x) for x in arrays.values() if x.ndim == 1 and x.size != 1}
    length = min(lengths, default=0)
    matrices = {name: x if len(x) == length else x.T for name, x in arrays.items() if x.ndim > 1}
    shapes = {x.shape for x in matrices.values()}
    if len(lengths) != 1 or len(shapes) > 1 or any(s[:-1] != (length,) for s in shapes):
        sizes = ", ".join(f"{name!r} is {x.shape}" for name, x in list(arrays.items())[:10])
        raise InputError(f"its parts do not make one table ({sizes}); choose one with --sheet")
    across = shapes.pop()[1] if shapes else 1
    columns = {
        name: matrices[name].ravel() if x.ndim > 1 else np.resize(x, length).repeat(across)
        for name, x in arrays.items()
    }
    if matrices:
        axis = "column" if len(arrays[next(iter(matrices))]) == length else "row"
        notes.append(f"Each {axis} of {quoted(matrices)} is taken as a replicate.")
    return Table.of(pd.DataFrame(columns).infer_objects()).noting(*notes)
