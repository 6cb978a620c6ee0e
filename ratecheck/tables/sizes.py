"""Where the sizes are: in a column, in the header, in files' names, or given apart."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from ratecheck.core.arrays import Floats
from ratecheck.core.errors import InputError
from ratecheck.tables import names
from ratecheck.tables.cells import sample
from ratecheck.tables.formats import read_table
from ratecheck.tables.table import Table, listed, quoted


def with_sizes(
    tables: Sequence[Table], paths: Sequence[Path], size: str | None, across: bool
) -> tuple[Table, str]:
    """One table with a column of sizes, and that column's name.

    `size` may be a column, a file of sizes, or sizes between commas. `across` says that there is a
    column for each size.
    """
    if size and all(size not in t.names for t in tables) and len(sizes := _given(size)):
        tables, size = [_beside(table, sizes) for table in tables], "n"
    tables = [_from_header(table, size, across) for table in tables]
    table = tables[0] if len(tables) == 1 else _joined(tables, paths, size)
    found = [table.find(size)] if size else _size_columns(table, None)
    if len(found) > 1:  # a count of replicates, say
        found = [name for name in found if table.frame[name].nunique() > 1]
    if len(found) != 1:
        raise InputError(
            f"cannot tell which column holds n; name it with --size. {table.listing} "
            "If there is a column for each size, give --columns sizes"
        )
    cells = sample(table.frame[found[0]], str)
    if any("." not in cell for cell in cells) and (table.numbers(found[0]) < 1000).all():
        _require_clear(cells)  # as in 500, 1.000, 2.000
    return table, found[0]


def _require_clear(sizes: Iterable[str]) -> None:
    dotted = [text for text in sizes if "." in text]
    if dotted and all(re.search(r"(?<![\d.])[1-9]\d{0,2}(\.\d{3})+$", text) for text in dotted):
        raise InputError(f"the point in the size {dotted[0]!r} could mark decimals or thousands")


def _size_columns(table: Table, size: str | None) -> list[str]:
    if size:
        by_position = table.names[int(size) - 1 : int(size)] if size.isdigit() else []
        return table.called(re.escape(names.simplified(size))) or by_position
    if table.names[0] == names.UNNAMED.format(1) and table.names[1:] and not table.called("n"):
        values = table.parsed(table.names[0])[0]
        return table.names[:1] if (values == np.rint(values)).all() else []
    return [name for name in table.called(names.SIZE) if table.is_numeric(name)]


def _given(size: str) -> Floats:
    if Path(size).is_file():
        table = read_table(Path(size))
        return np.concatenate([table.numbers(k) for k in table.names if k != names.ROW_NAMES])
    is_list = re.fullmatch(r"(\d*\.?\d+(e[-+]?\d+)?)(, ?\d*\.?\d+(e[-+]?\d+)?){2,}", size)
    return np.array(size.split(",") if is_list else [], dtype=float)


def _beside(table: Table, sizes: Floats) -> Table:
    frame, side = table.frame, "row" if len(table) == len(sizes) else "column"
    if len(sizes) not in frame.shape or "n" in frame:
        raise InputError(f"--size gives {len(sizes)} sizes for {len(frame)} rows. {table.listing}")
    if side == "column":
        frame = Table.of(pd.DataFrame(frame.to_numpy().T)).frame.rename_axis("column")
    note = f"Each {side} is taken as one of the sizes given."
    return Table(frame.assign(n=sizes), (*table.notes, note))


def _from_header(table: Table, size: str | None, across: bool) -> Table:
    """Stack a column for each size. Unless told to, only if the names can be nothing but sizes."""
    n = size or "n"
    word = rf"(?i)(^|[\W_]+)(x|{names.SIZE}|{re.escape(n)}|)$"  # that says what the number is
    parts = {}
    for name in table.names:
        stem, number = names.numbered(name)
        says_size = re.search(word, stem) or names.mentions(stem, names.DISTANCE, "mean")
        if (across or says_size) and not np.isnan(number):
            parts[name] = (re.sub(word, "", stem) or "distance", number)
    values = sorted({number for _, number in parts.values()})
    counting = len(values) < 3 or values[-1] - values[0] == len(values) - 1
    if not across and (counting or _size_columns(table, size) or (values[0] < 1 and not size)):
        return table
    _require_clear(parts)
    others = table.frame.drop(columns=list(parts))
    if n in others and not table.is_numeric(n):  # a corner cell that names the header
        others = others.rename(columns={n: "label"})
    clash = set(others) & {n, *(stem for stem, _ in parts.values())}
    if not parts or clash or len(set(parts.values())) < len(parts):
        raise InputError(f"the columns' names do not give each size once. {table.listing}")
    blocks: dict[float, dict[str, Floats]] = {}
    for name, (stem, number) in parts.items():
        blocks.setdefault(number, {})[stem] = table.numbers(name)
    frame = pd.concat(others.assign(**{n: number}, **block) for number, block in blocks.items())
    note = f"The sizes are in the names of the columns {listed(map(repr, parts))}."
    return Table(frame, (*table.notes, note))


def _joined(tables: Sequence[Table], paths: Sequence[Path], size: str | None) -> Table:
    """Files' names give the size and the replicate where no column does. The rest names a group."""
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError("a file is named twice, so its rows would count twice")
    alike = len({path.name for path in paths}) < len(paths)
    frames, labels, notes = {}, {}, []
    for table, path in zip(tables, paths, strict=True):
        key = path.as_posix() if alike else path.name
        labels[key], given = _in_name(key, table, size)
        frames[key] = table.frame.assign(**given)
        notes += [f"{key}: {note}" for note in table.notes if "no header" not in note]
        notes += [f"The files' names give {quoted(given)}."] if given else []
        if set(frames[key]) != set(first := next(iter(frames.values()))):
            raise InputError(f"{key} gives {quoted(frames[key])}, but others give {quoted(first)}")
    frame = pd.concat(frames).rename_axis(["file", tables[0].frame.index.name])
    if len(set(labels.values())) > 1:
        frame["file name" if "file" in frame else "file"] = frame.index.get_level_values(0).map(
            labels
        )
    return Table(frame, tuple(dict.fromkeys(notes)), tables[0].aliases)


def _in_name(file: str, table: Table, size: str | None) -> tuple[str, dict[str, float]]:
    """A file's name without its replicate and its size, and those of them that the table lacks."""
    label, given = re.sub(r"(?i)\.[a-z]\w*(\.(gz|bz2|xz))?$", "", file), {}
    if count := re.search(rf"(?i)(?<![a-z])({names.REPLICATE}|iter)[-_=]?(?P<k>\d+)", label):
        label = label.replace(count[0], "", 1)
        given = {} if table.called(names.REPLICATE) else {"replicate": float(count["k"])}
    marked = rf"(?i)(?<![a-z])(?:n|{re.escape(size or 'n')})[-_=]?({names.NUMBER})"
    found = list(re.finditer(marked, label)) or list(re.finditer(f"(?i)({names.NUMBER})", label))
    if len(found) == 1:
        _require_clear([found[0][1]])
        n, columns = names.number_in(found[0][1]), _size_columns(table, size)
        given |= {} if columns else {size or "n": n}
        if not columns or (table.parsed(columns[0])[0] == n).all():
            label = label[: found[0].start()] + label[found[0].end() :]
    return re.sub(r"[-_ ]{2,}", "_", label).strip("-_ /") or "results", given
