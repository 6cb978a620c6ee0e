"""Another program as the trial."""

import csv
import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Iterable, Mapping
from copy import copy
from itertools import accumulate
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from ratecheck.core.errors import InputError, unknown
from ratecheck.core.records import UNNAMED
from ratecheck.core.text import value_text
from ratecheck.execution.files import find_files, placed
from ratecheck.execution.outcomes import table_outcomes

LAST_LINES, LAST_BYTES = 8, 10_000  # that are read of a log
_NO_MEMORY = re.compile("MemoryError|cannot allocate|bad_alloc|out of memory", re.IGNORECASE)
_PLACE = re.compile(r"\{\{(\w+)\}\}|\{(\w+)\}")
_WORDS = {"true": True, "false": False, "na": np.nan, "": np.nan, "null": np.nan}


class ProgramError(RuntimeError):
    """The program could not be run, failed, or gave no readable draws."""


class Killed(MemoryError):
    """The program was killed or ran out of memory, so another run tries it again."""


class Command:
    """A program, in any language, that runs one replicate.

    The program prints its draws of the distance as numbers, or a CSV table with a column for each
    outcome and, if it has chains, `chain`.

    Parameters
    ----------
    text : str
        The command line. It is split into words before the values go in, and no shell sees it.
        `{n}` is the size, `{seed}` a seed below 2^31, and a grid's names stand for their values.
        With `{out}`, the program writes to that file, and what it prints is a log.
        Write `{{x}}` for the text `{x}`.
    depends : list of str, optional
        Other files or folders that it reads. Files named in the text are tracked already.
    folder : path, optional
        Where it runs, and where those names start. By default, the current folder.

    Examples
    --------
    >>> Command("Rscript fit.R {n} {seed}")
    Command('Rscript fit.R {n} {seed}')
    """

    def __init__(
        self, text: str, depends: Iterable[str | Path] = (), *, folder: str | Path = "."
    ) -> None:
        try:
            self.words = shlex.split(
                str(text).replace("\\", "\\\\") if os.name == "nt" else str(text)
            )
        except ValueError as error:
            raise InputError(f"cannot read the command {text!r}: {str(error).lower()}") from None
        if not self.words:
            raise InputError("the command is empty")
        if shell := {"|", ">", ">>", "<", "&&", ";", "2>&1"} & set(self.words):
            raise InputError(
                f"no shell runs the command, so {min(shell)} means nothing; put it in a script"
            )
        self.text, self.variable = text, "n"
        self.depends = [depends] if isinstance(depends, str | Path) else list(depends)
        self.folder, self.files = Path(folder).resolve(), dict[str, Path]()

    @property
    def names(self) -> set[str]:
        return {match[2] for word in self.words for match in _PLACE.finditer(word) if match[2]}

    @property
    def name(self) -> str:
        """That of its script, or else of the program."""
        scripts = (word for word in self.words[1:] if re.search(r"\w\.[A-Za-z]\w*$", word))
        return Path(next(scripts, self.words[0])).name

    def at(self, parameters: Mapping[str, object], variable: str) -> "Command":
        """The command checked for one design point, with the files that it names."""
        known = [variable, "n", "seed", "out", *parameters]
        for name in sorted(self.names - set(known)):
            raise InputError(f"the command has an {unknown('name', name, dict.fromkeys(known))}")
        for name in sorted(parameters.keys() - self.names):
            raise InputError(f"the grid has {name!r}, but the command has no {{{name}}}")
        if not self.names & {"n", variable}:
            raise InputError(f"the command has no {{{variable}}}, so it cannot know the size")
        words = self._filled(parameters)
        if Path(words[0]).is_absolute() and not Path(words[0]).resolve().is_relative_to(
            self.folder
        ):
            del words[0]  # an installed program is not the study's own file
        parts = (part for word in words for part in (word, word.partition("=")[2]))
        named = [part for part in parts if os.path.isfile(self.folder / part)]  # noqa: PTH113
        ready = copy(self)
        ready.variable, ready.files = variable, find_files(self.folder, [*named, *self.depends])
        return ready

    def _filled(self, values: Mapping[str, object]) -> list[str]:
        def fill(match: re.Match[str]) -> str:
            if match[1]:
                return f"{{{match[1]}}}"
            value = values.get(match[2], match[0])
            return repr(value) if isinstance(value, float) and value % 1 else value_text(value)

        return [_PLACE.sub(fill, word) for word in self.words]

    def __call__(self, n: float, rng: Generator, **parameters: object) -> Mapping[str, ArrayLike]:
        with TemporaryDirectory(prefix="ratecheck-") as scratch:
            out, log = Path(scratch, "draws.csv"), Path(scratch, "log")
            values = {"n": n, self.variable: n, "seed": int(rng.integers(1, 2**31)), "out": out}
            places = {str(path): str(placed(path)) for path in self.files.values()}
            words = [places.get(word, word) for word in self._filled({**values, **parameters})]
            printed = log if "out" in self.names else out
            status = _run(words, placed(self.folder), printed, log)
            try:
                if status:
                    raise ValueError(f"it ended with status {status}")
                if not out.is_file():
                    raise ValueError("it wrote no file at {out}")
                return read_draws(out.read_text("utf-8-sig", errors="backslashreplace"))
            except (ValueError, csv.Error) as error:
                lines = [
                    line for file in dict.fromkeys([printed, log]) for line in _last_lines(file)
                ]
                ending = "\n    ".join(["Its last lines:", *lines[-LAST_LINES:]])
                message = f"{self.name}: {error}. {ending if lines else 'It printed nothing'}"
                # A signal gives a negative status or, through a shell, 128 more than its number.
                killed = (
                    status < 0 or status in (137, 143) or (status and _NO_MEMORY.search(ending))
                )
                raise (Killed if killed else ProgramError)(message) from None

    def __repr__(self) -> str:
        return f"Command({self.text!r})"


def _run(words: list[str], folder: Path, printed: Path, log: Path) -> int:
    """Output goes to files, since a pipe would stay open while any child of the program lives."""
    if os.name == "nt":  # which looks for a program in the parent's folder, not in `cwd`
        words[0] = shutil.which(str(folder / words[0])) or words[0]
    with printed.open("ab") as stdout, log.open("ab") as stderr:
        try:
            return subprocess.call(
                words, cwd=folder, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr
            )
        except OSError as error:
            raise ProgramError(
                f"the program {words[0]!r} cannot be run: {error.strerror}"
            ) from None


def _last_lines(path: Path) -> list[str]:
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - LAST_BYTES, 0))
        text = file.read(LAST_BYTES).decode(errors="backslashreplace")
    return [line[:200] for line in text.strip().splitlines()]


def read_draws(text: str) -> Mapping[str, ArrayLike]:
    """Numbers between spaces or lines, as R's `cat` and `print` give them, or a CSV table."""
    lines = [line.strip() for line in text.splitlines() if line.strip() and line[0] != "#"]
    if not lines:
        raise ValueError("it gave no draws")
    if (
        not isinstance(_value(re.split(r"[\s,]", lines[0])[0] or "a name"), str)
        or lines[0][0] == "["
    ):
        return {UNNAMED: _column(_cells(lines), "its output")}

    names, *rows = csv.reader(lines, skipinitialspace=True)
    if not rows or any(name and not re.match(r"[^\d+-]", name) for name in names):
        raise ValueError(
            "its output is neither numbers with decimal points nor a CSV table with a header"
        )
    if len(set(names)) < len(names) or any(len(row) != len(names) for row in rows):
        raise ValueError(
            "its table needs a different name for each column, and a value for each in every row"
        )
    if len(names) == 1 and re.search(r"[\s:]", names[0]):
        raise ValueError(
            f"{names[0][:60]!r} is not a column's name; with {{out}}, it may print a log"
        )
    columns = zip(names, zip(*rows, strict=True), strict=True)  # R's row names have no name
    return table_outcomes(
        {name: _column(cells, f"the column {name!r}") for name, cells in columns if name}
    )


def _cells(lines: list[str]) -> list[str]:
    """Several lines must be one list: not columns, and not a list with something else printed."""
    if len(lines) == 1 and "." in lines[0]:  # so its commas are not decimal ones
        lines = [lines[0].replace(",", " ")]
    rows = [line.split() for line in lines]
    widths = [len(row) for row in rows]
    if lines[0][0] == "[":  # R starts each line with the place of its first number
        starts = accumulate((width - 1 for width in widths), initial=1)
        one_list = all(row.pop(0) == f"[{start}]" for row, start in zip(rows, starts, strict=False))
    else:
        one_list = 1 in (len(rows), max(widths)) or (len(set(widths)) > 1 and 1 not in widths[:-1])
    if not one_list:
        raise ValueError(
            "its output is not one list: print a draw on each line, or CSV with a header"
        )
    return [cell for row in rows for cell in row]


def _column(cells: Iterable[str], what: str) -> ArrayLike:
    values = [_value(cell) for cell in cells]
    for text in (value for value in values if isinstance(value, str)):
        raise ValueError(f"{what} has {text[:60]!r}, which is not a number")
    return np.array(values)


def _value(cell: str) -> float | str:
    try:
        return float(cell)
    except ValueError:
        return _WORDS.get(cell.strip().lower(), cell)


def without_folders(words: Iterable[str]) -> list[str]:
    """A command's words as they stay when its files are moved."""
    return [re.sub(r"(^|=)([A-Za-z]:)?[/\\].*[/\\]", r"\1", word) for word in words]
