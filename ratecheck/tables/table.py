"""A user's table: its cells, where each row came from, and what in the file was not data."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from ratecheck.core.arrays import Floats
from ratecheck.core.errors import InputError, unknown
from ratecheck.tables import cells
from ratecheck.tables.cells import Flags
from ratecheck.tables.names import ROW_NAMES, UNNAMED, simplified


def listed(items: Iterable[object], most: int = 8) -> str:
    texts = [str(item) for item in items]
    if len(texts) > most:
        return f"{', '.join(texts[: most - 2])}, ..., {texts[-1]} ({len(texts):,} in all)"
    return ", ".join(texts)


def quoted(names: Iterable[str]) -> str:
    return listed(map(repr, names), 30)


@dataclass(frozen=True)
class Table:
    """The frame's index is named "line" or "row", under a level "file" if there are several."""

    frame: pd.DataFrame
    notes: tuple[str, ...] = ()
    aliases: dict[str, list[str]] = field(default_factory=dict)  # from other rows of the header
    written: bool = False  # as text or in a sheet, where people add rows of their own
    _parsed: dict[str, tuple[Floats, Flags]] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        if self.frame.empty:
            raise InputError(" ".join(["it has no rows of numbers.", *self.notes]))
        if (again := self.frame.columns.duplicated()).any():
            raise InputError(f"two columns are called {self.names[again.argmax()]!r}")

    @classmethod
    def of(cls, frame: pd.DataFrame) -> "Table":
        """A DataFrame as it comes from Python or a typed format. An index with meaning is kept."""
        names = [" ".join(map(str, x if isinstance(x, tuple) else [x])).strip() for x in frame]
        if isinstance(frame.columns, pd.RangeIndex):
            names = [UNNAMED.format(k + 1) for k in range(len(names))]
        frame, levels = frame.set_axis(names, axis=1), list(frame.index.names)
        if not any(levels) and frame.index.dtype.kind != "i":
            levels[0] = ROW_NAMES
        for level, name in reversed(list(enumerate(levels))):
            if name and str(name) not in frame:
                frame.insert(0, str(name), frame.index.get_level_values(level))
        frame.index = pd.RangeIndex(1, len(frame) + 1, name="row")
        is_scalar = pd.api.types.is_scalar
        nested = [k for k, x in frame.items() if x.dtype == object and not x.map(is_scalar).all()]
        notes = [f"Not used: {quoted(nested)} (a cell holds several values)."] if nested else []
        return cls(frame.drop(columns=nested), tuple(notes))

    def __len__(self) -> int:
        return len(self.frame)

    @property
    def names(self) -> list[str]:
        return list(self.frame.columns)

    @property
    def listing(self) -> str:
        return " ".join([f"The columns are: {quoted(self.names)}.", *self.notes[:5]])

    def find(self, name: str) -> str:
        """The column of this name, in any letter case and spacing, or at this position from 1."""
        if name in self.frame:
            return name
        matches = self.called(re.escape(simplified(name)))
        if str(name).isdigit():  # 0.1 and 01 are different headers
            matches = self.names[int(name) - 1 : int(name)]
        if len(matches) != 1:
            raise InputError(f"{unknown('column', name, self.names)}. {self.listing}")
        return matches[0]

    def called(self, pattern: str) -> list[str]:
        return [
            name
            for name in self.names
            if any(
                re.fullmatch(pattern, simplified(x)) for x in (name, *self.aliases.get(name, ()))
            )
        ]

    def is_numeric(self, name: str) -> bool:
        if (kind := self.frame[name].dtype.kind) != "O":
            return kind in "fiu"
        texts = cells.sample(self.frame[name])
        return 2 * sum(bool(cells.NUMERIC.fullmatch(text)) for text in texts) >= len(texts)

    def parsed(self, name: str) -> tuple[Floats, Flags]:
        """A column as floats, and which cells could not be read."""
        if name not in self._parsed:
            others = (cells.decimal_marks(self.frame[other]) for other in self.names[:30])
            marks = cells.decimal_marks(self.frame[name]) or set[str]().union(*others)
            self._parsed[name] = cells.parse(self.frame[name], marks)
        return self._parsed[name]

    def numbers(self, name: str) -> Floats:
        """A column as floats, with NaN where a value is missing. Any other cell is refused."""
        values, unreadable = self.parsed(name)
        if unreadable.any():
            cell = self.cell(name, row := int(unreadable.argmax()))
            problem = f"{cell[:60]!r} is not a number"
            if "," in cell and cells.NUMBER.fullmatch(cell):
                problem = (
                    f"the comma in {cell!r} could mark decimals or thousands; "
                    "use one decimal mark, and no thousands separators"
                )
            raise InputError(f"{self.where(row)}, column {name!r}: {problem}")
        return values

    def cell(self, name: str, row: int) -> str:
        value = self.frame[name].iloc[row]
        return "" if pd.isna(value) else cells.as_text(value)

    def where(self, row: int) -> str:
        index = self.frame.index
        if index.nlevels > 1:
            return f"{index.names[1]} {index[row][1]} of {index[row][0]}"
        return f"{index.name} {index[row]}"

    def refuse(self, name: str, bad: Flags, problem: str) -> None:
        """Raise, naming the first cell, if any in a column is `bad`."""
        if bad.any():
            cell = self.cell(name, row := int(bad.argmax()))
            raise InputError(f"{self.where(row)}, column {name!r} is {cell!r}: {problem}")

    def noting(self, *notes: str) -> "Table":
        return replace(self, notes=(*self.notes, *notes)) if notes else self

    def without(self, rows: Flags, reason: str) -> "Table":
        """The table without the rows of a mask, which a note names."""
        if not rows.any():
            return self
        note = f"Not used: {listed(map(self.where, np.flatnonzero(rows).tolist()))} ({reason})."
        return replace(self, frame=self.frame[~rows], notes=(*self.notes, note))
