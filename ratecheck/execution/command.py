"""Another program as the trial."""

import csv
import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Iterable, Mapping
from copy import copy
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numpy.random import Generator

from ratecheck.core.errors import InputError, unknown
from ratecheck.core.records import UNNAMED
from ratecheck.core.text import value_text
from ratecheck.execution.files import Files, find_files
from ratecheck.execution.outcomes import table_outcomes

LAST_LINES = 8
_PLACE = re.compile(r"\{\{(\w+)\}\}|\{(\w+)\}")
_WORDS = {"true": True, "false": False, "na": np.nan, "": np.nan, "null": np.nan}


class ProgramError(RuntimeError):
    """The program could not be run, failed, or gave no readable draws."""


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
        self.files = Files(Path(folder).resolve())

    @property
    def names(self) -> set[str]:
        return {match[2] for word in self.words for match in _PLACE.finditer(word) if match[2]}

    @property
    def name(self) -> str:
        """That of its script, or else of the program."""
        scripts = (word for word in self.words[1:] if re.search(r"\w\.[A-Za-z]\w*$", word))
        return Path(next(scripts, self.words[0])).name

    def at(self, parameters: Mapping[str, Any], variable: str) -> "Command":
        """The command checked for one design point, with its files as they are now."""
        known = [variable, "n", "seed", "out", *parameters]
        for name in sorted(self.names - set(known)):
            raise InputError(f"the command has an {unknown('name', name, dict.fromkeys(known))}")
        for name in sorted(parameters.keys() - self.names):
            raise InputError(f"the grid has {name!r}, but the command has no {{{name}}}")
        if not self.names & {"n", variable}:
            raise InputError(f"the command has no {{{variable}}}, so it cannot know the size")
        folder, words = self.files.folder, self._filled(parameters)
        program = (folder / words[0]).resolve()  # an installed one is not the study's own file
        own = (
            words
            if program.is_relative_to(folder) or not Path(words[0]).is_absolute()
            else words[1:]
        )
        named = [folder / part for word in own for part in (word, word.partition("=")[2])]
        ready = copy(self)
        ready.variable = variable
        ready.files = Files.of(
            folder, [*filter(os.path.isfile, named), *find_files(folder, self.depends)]
        )
        return ready

    def _filled(self, values: Mapping[str, Any]) -> list[str]:
        def fill(match: re.Match[str]) -> str:
            if match[1]:
                return f"{{{match[1]}}}"
            value = values.get(match[2], match[0])
            return repr(value) if isinstance(value, float) and value % 1 else value_text(value)

        return [_PLACE.sub(fill, word) for word in self.words]

    def __call__(self, n: float, rng: Generator, **parameters: Any) -> Mapping[str, Any]:
        tracked = {os.path.normpath(self.files.folder / name) for name, _ in self.files.digests}
        with TemporaryDirectory(prefix="ratecheck-") as scratch:
            out = Path(scratch, "draws.csv")
            values = {"n": n, self.variable: n, "seed": int(rng.integers(1, 2**31)), "out": out}
            words = self._filled({**values, **parameters})
            words = [str(self.files.place(word)) if word in tracked else word for word in words]
            status, printed, complaints = _run(words, self.files.place(), Path(scratch))
            try:
                if status:
                    raise ValueError(f"it ended with status {status}")
                if "out" in self.names and not out.is_file():
                    raise ValueError("it wrote no file at {out}")
                return read_draws(_text(out) if "out" in self.names else printed)
            except (ValueError, csv.Error) as error:
                lines = [
                    line[:200]
                    for each in (printed, complaints)
                    for line in each.strip().splitlines()[-LAST_LINES:]
                ]
                ending = (
                    "\n    ".join(["Its last lines:", *lines[-LAST_LINES:]])
                    if lines
                    else "It printed nothing"
                )
                raise ProgramError(f"{self.name}: {error}. {ending}") from None

    def __repr__(self) -> str:
        return f"Command({self.text!r})"


def _run(words: list[str], folder: Path, scratch: Path) -> tuple[int, str, str]:
    """Output goes to files, since a pipe would stay open while any child of the program lives."""
    if os.name == "nt":  # which looks for a program in the parent's folder, not in `cwd`
        words[0] = shutil.which(str(folder / words[0])) or words[0]
    with (scratch / "1").open("wb") as stdout, (scratch / "2").open("wb") as stderr:
        try:
            status = subprocess.call(
                words, cwd=folder, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr
            )
        except OSError as error:
            raise ProgramError(
                f"the program {words[0]!r} cannot be run: {error.strerror}"
            ) from None
    return status, _text(scratch / "1"), _text(scratch / "2")


def _text(path: Path) -> str:
    return path.read_text("utf-8-sig", errors="backslashreplace")


def read_draws(text: str) -> Mapping[str, Any]:
    """Numbers between spaces or lines, as R's `cat` and `print` give them, or a CSV table."""
    lines = [line.strip() for line in text.splitlines() if line.strip() and line[0] != "#"]
    if not lines:
        raise ValueError("it gave no draws")
    cells = [cell for line in lines for cell in re.sub(r"^\[\d+\]", "", line).split()]
    if len(lines) == 1 and "." in lines[0]:  # so its commas are not decimal ones
        cells = lines[0].replace(",", " ").split()
    if cells and not isinstance(_value(cells[0]), str):
        return {UNNAMED: _column(cells, "its output")}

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


def _column(cells: Iterable[str], what: str) -> Any:
    values = [_value(cell) for cell in cells]
    for text in (value for value in values if isinstance(value, str)):
        raise ValueError(f"{what} has {text[:60]!r}, which is not a number")
    return np.array(values)


def _value(cell: str) -> Any:
    try:
        return float(cell)
    except ValueError:
        return _WORDS.get(cell.strip().lower(), cell)
