"""The files that a trial depends on: their digests, and copies of them on other machines."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from pathlib import Path

from ratecheck.core.errors import InputError
from ratecheck.core.folders import LEDGER, STORE, STUDY_FILES

MOST_FILES = 10_000
MOST_SENT = 10**9  # bytes, to a cluster

_root: Path | None = None  # of the copies that this process uses


def placed(path: Path) -> Path:
    """Where this process finds one of the study's files or folders."""
    return _root.joinpath(*path.parts[1:]) if _root else path


def contents_of(files: set[Path]) -> dict[Path, bytes]:
    if (size := sum(path.stat().st_size for path in files)) > MOST_SENT:
        raise InputError(
            f"the trial's files have {size / 1e9:.1f} GB, and at most 1 GB is sent to a cluster; "
            "keep large data on a shared disk, and out of `depends`"
        )
    return {path: path.read_bytes() for path in files}


def provide(folders: Iterable[Path], contents: Mapping[Path, bytes], root: Path) -> None:
    """Unless this machine has all of these, use copies under `root`, laid out as the originals."""
    global _root
    same = (path.is_file() and path.read_bytes() == contents[path] for path in contents)
    if not (all(map(Path.is_dir, folders)) and all(same)):
        _root = root
        for folder in (*folders, *(path.parent for path in contents)):
            placed(folder).mkdir(parents=True, exist_ok=True)
        for path, content in contents.items():
            placed(path).write_bytes(content)
            placed(path).chmod(0o700)


def path_from(folder: Path, path: Path) -> str:
    """On Windows, no relative path leads to another drive."""
    return Path(os.path.relpath(path, folder) if path.drive == folder.drive else path).as_posix()


def find_files(folder: Path, patterns: Iterable[str | Path]) -> dict[str, Path]:
    """The files that `depends` names. A folder stands for all in it, and * for any letters."""
    found = {}
    for pattern in patterns:
        path = Path(os.path.normpath(folder / pattern))
        like = Path(path.anchor).glob(str(path.relative_to(path.anchor)))
        if not (matches := [path] if path.exists() else list(filter(_is_input, like))):
            raise InputError(f"depends: there is no file {path}")
        for file in (each for match in matches for each in _inside(match)):
            found[path_from(folder, file)] = file
            if len(found) > MOST_FILES:
                raise InputError(f"the trial depends on more files than the limit, {MOST_FILES:,}")
    return found


def _inside(path: Path) -> Iterator[Path]:
    if path.is_file():
        yield path
    for each in filter(_is_input, sorted(path.glob("*"))):
        yield from _inside(each)


def _is_input(path: Path) -> bool:
    """Results, notebooks and the folders of tools change as one works."""
    others = [".*", "__pycache__"] if path.is_dir() else ["*.ipynb"]
    if (path.parent / STORE).exists() or (path.parent / LEDGER).exists():
        others += [f"{STORE}*", LEDGER, ".lock", ".running", "figures", *STUDY_FILES]
    return not any(map(path.match, others))


def stamp(path: Path) -> tuple[int, ...]:
    """It changes whenever the file is written."""
    status = path.stat() if path.is_file() else None
    return (status.st_mtime_ns, status.st_ctime_ns, status.st_size) if status else ()


def file_digest(path: Path) -> str:
    """The same with Windows' line ends."""
    return _hashed(path, found) if (found := stamp(path)) else "missing"


@lru_cache(maxsize=MOST_FILES)
def _hashed(path: Path, stamp: tuple[int, ...]) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while lines := file.read(2**20) + file.readline(2**20):
            digest.update(lines.replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:12]
