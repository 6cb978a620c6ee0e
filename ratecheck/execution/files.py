"""The files that a trial depends on: their digests, and copies of them on other machines."""

import hashlib
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from ratecheck.core.errors import InputError

MOST_FILES = 10_000
MOST_SENT = 10**9  # bytes, to a cluster

_copies: dict["Files", Path] = {}  # the root of each copy that this process uses


@dataclass(frozen=True)
class Files:
    """`digests` has each file's path from `folder`, with the digest of its contents."""

    folder: Path
    digests: tuple[tuple[str, str], ...] = ()

    @classmethod
    def of(cls, folder: Path, paths: Iterable[Path]) -> "Files":
        names = {path_from(folder, path) for path in paths}
        if len(names) > MOST_FILES:
            raise InputError(
                f"the trial depends on {len(names):,} files; the limit is {MOST_FILES:,}"
            )
        return cls(folder, tuple((name, _digest(folder / name)) for name in sorted(names)))

    def place(self, path: Path | str = "") -> Path:
        """Where this process finds a path that is given from `folder`."""
        original = Path(os.path.normpath(self.folder / path))
        return _copies[self].joinpath(*original.parts[1:]) if self in _copies else original

    def changed(self) -> list[str]:
        return [name for name, digest in self.digests if _digest(self.place(name)) != digest]

    def require_unchanged(self) -> None:
        if changed := self.changed():
            raise InputError(
                f"{changed[0]} was changed while the study ran. The fits made before that are kept; "
                "undo the change to resume, or give a new folder (--out)"
            )

    def contents(self) -> dict[str, bytes]:
        self.require_unchanged()
        if (size := sum(self.place(name).stat().st_size for name, _ in self.digests)) > MOST_SENT:
            raise InputError(
                f"the trial's files have {size / 1e9:.1f} GB, and at most 1 GB is sent to a cluster; "
                "keep large data on a shared disk, and out of `depends`"
            )
        return {name: self.place(name).read_bytes() for name, _ in self.digests}

    def copy_to(self, root: Path, contents: Mapping[str, bytes]) -> None:
        """From now on, use copies under `root`, laid out as the originals are."""
        _copies[self] = root
        self.place().mkdir(parents=True, exist_ok=True)
        for name, content in contents.items():
            self.place(name).parent.mkdir(parents=True, exist_ok=True)
            self.place(name).write_bytes(content)
            self.place(name).chmod(0o700)


def path_from(folder: Path, path: Path) -> str:
    """On Windows, no relative path leads to another drive."""
    return Path(os.path.relpath(path, folder) if path.drive == folder.drive else path).as_posix()


def find_files(folder: Path, patterns: Iterable[str | Path]) -> list[Path]:
    """The files that `depends` names. A folder stands for all in it, and * for any letters."""
    found = []
    for pattern in patterns:
        path = folder / pattern
        matches = (
            [path]
            if path.exists()
            else list(Path(path.anchor).glob(str(path.relative_to(path.anchor))))
        )
        if not matches:
            raise InputError(f"depends: there is no file {path}")
        for match in matches:
            inside = match.rglob("*") if match.is_dir() else [match]
            found += [each for each in inside if each.is_file() and "__pycache__" not in each.parts]
    return found


def _digest(path: Path) -> str:
    if not path.is_file():
        return "missing"
    status = path.stat()
    return _hashed(path, status.st_mtime_ns, status.st_ctime_ns, status.st_size)


@lru_cache(maxsize=MOST_FILES)
def _hashed(path: Path, *stamp: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:12]
