"""What a store keeps of the user's code, values and files, to tell whether they have changed."""

import hashlib
import json
import sys
from typing import NamedTuple, cast

import numpy as np

from ratecheck.core.versions import library_versions
from ratecheck.execution.digests import Lasting
from ratecheck.execution.files import path_from
from ratecheck.execution.store import Identity
from ratecheck.execution.user_code import UserCode

OPEN = -1  # a dictionary, or a value that the trial was seen to change


class Mark(NamedTuple):
    """Of one name. Two digests can be compared only if they have the same basis."""

    digest: str
    basis: str
    length: int | None = None  # of a list or set, and 0 for None; or else OPEN
    shown: str = ""  # the value, if it is a number

    @classmethod
    def of(cls, value: object, digest: str, basis: str) -> "Mark":
        length = len(value) if isinstance(value, list | set) else 0 if value is None else None
        number = isinstance(value, float | np.number) or (type(value) is int and abs(value) < 1e20)
        return cls(
            digest, basis, OPEN if isinstance(value, dict) else length, str(value) if number else ""
        )

    def surely_matters(self, now: "Mark") -> bool:
        """A difference may also be a cache that was filled, or a key that the trial does not read."""
        return self.length == now.length != OPEN

    def change(self, name: str, now: "Mark") -> str:
        numbers = self.shown and now.shown
        return (
            f"{name} was {self.shown} and is now {now.shown}" if numbers else f"{name} has changed"
        )


Marks = dict[str, Mark]
_as_found: dict[tuple[str, Mark], Mark | None] = {}  # what trials left here, and what they found


class Tracked:
    """A piece of the user's code. `marks` are as they were before any trial in this process ran."""

    def __init__(self, role: str, code: object, quick: bool) -> None:
        self._role, self._code, self._quick = role, code, quick
        self._start = self._now()
        found = {name: _as_found.get((name, mark), mark) for name, mark in self._start.items()}
        self.marks = {name: mark for name, mark in found.items() if mark}

    def note_changes(self) -> bool:
        """After a run. Returns whether it has changed any value."""
        changed = self._now().items() - self._start.items()
        for name, mark in changed:
            if name in self.marks:
                self.marks[name] = self.marks[name]._replace(length=OPEN)
            _as_found[name, mark] = self.marks.get(name)
        return bool(changed)

    def _now(self) -> Marks:
        if isinstance(code := self._code, UserCode):
            python, folder = f"Python {sys.version_info[:2]}", code.path.parent
            return {path_from(folder, path): Mark(d, python) for path, d in code.digests.items()}
        marks, basis = Marks(), digest(library_versions())
        for part, found in Lasting(self._quick).parts(self._role, code):
            name = part.label
            while name in marks:
                name += "'"
            marks[name] = Mark.of(part.value, found, basis if found else "")
        return marks


def _marks_in(identity: Identity) -> Marks:
    return {name: Mark(*each) for name, each in cast(Marks, identity.get("marks", {})).items()}


def changes(stored: Identity, now: Marks) -> dict[str, tuple[Mark, Mark]]:
    """What only one side has, or has on another basis, is left to the rerun."""
    both = {name: (was, now[name]) for name, was in _marks_in(stored).items() if name in now}
    return {k: (a, b) for k, (a, b) in both.items() if a.basis == b.basis and a.digest != b.digest}


def settings_in(identity: Identity) -> dict[str, object]:
    """Those that stored fits must share with new ones."""
    return {
        k: value for k, value in identity.items() if k not in ("marks", "metrics", "remeasured")
    }


def signature(identity: Identity) -> str:
    """It tells fits of this identity from all others."""
    return digest([settings_in(identity), {k: m.digest for k, m in _marks_in(identity).items()}])


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]
