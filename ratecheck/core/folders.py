"""Writing into a folder, by one rule: never replace a file that ratecheck did not write for this job.

The folder's ledger names the job, and has a digest of each file as it was written.
"""

import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from ratecheck.core.errors import InputError

RESULTS = Path("ratecheck-results")  # where results go by default
LEDGER = ".ratecheck.json"
STORE = "results.sqlite"
STUDY = "a study"  # the job of a folder with a store, which itself refuses any other study
STUDY_FILES = ("summary.json", "replicates.csv", "table.md", "table.tex", "report.html")


class Output:
    """The files of one job. `job` tells it from others, in words that follow "the results of"."""

    def __init__(self, folder: Path, job: str) -> None:
        self.folder, self.job = folder, job
        if folder.exists() and not folder.is_dir():
            raise InputError(f"{folder} is a file; give a folder")
        owner, self._files = _ledger(folder)
        if owner not in (None, job):
            raise InputError(f"{folder} holds the results of {owner}; {elsewhere(folder)}")

    def require_free(self, names: Iterable[str]) -> None:
        for name in names:
            if os.path.lexists(path := self.folder / name) and not self._is_ours(name):
                why = (
                    "was changed after ratecheck wrote it"
                    if name in self._files
                    else "is not ratecheck's"
                )
                raise InputError(
                    f"{path} {why}, and would be replaced. Move it, or {elsewhere(self.folder)}"
                )

    def write(self, files: Mapping[str, bytes]) -> None:
        """Make these the job's files, and remove its others. Nothing is written if one is refused."""
        new = {name: [_digest(content)] for name, content in files.items()}
        changed = {name: [old] for name in files if (old := self._on_disk(name)) not in new[name]}
        self.require_free(changed)
        # Until the end, an interruption may leave either version of a file.
        self._record(self._files | {name: old + new[name] for name, old in changed.items()})
        for name in changed:
            _write_whole(self.folder / name, files[name])
        for name in self._files.keys() - files.keys():
            if self._is_ours(name):
                (self.folder / name).unlink()
        self._record(new)

    def _on_disk(self, name: str) -> str:
        return _digest(path.read_bytes()) if (path := self.folder / name).is_file() else ""

    def _is_ours(self, name: str) -> bool:
        inside = (self.folder / name).resolve().is_relative_to(self.folder.resolve())
        return inside and (self._on_disk(name) or None) in self._files.get(name, ())

    def _record(self, files: dict[str, list[str]]) -> None:
        self._files, entries = files, {name: {"digests": each} for name, each in files.items()}
        ledger = json.dumps({"job": self.job, "files": entries}, indent=1)
        _write_whole(self.folder / LEDGER, f"{ledger}\n".encode())


def study_folder(name: str, seed: int | None, parent: Path = RESULTS) -> Path:
    """A study's default folder. `seed` is None if it keeps its own."""
    return parent / (name if seed is None else f"{name}-seed{seed}")


def beside_store(folder: Path) -> Path:
    """Where a stored study's report goes. Without a ledger, any file there may be the user's own."""
    unknown = not (folder / LEDGER).exists() and any(
        (folder / name).exists() for name in STUDY_FILES
    )
    return (
        free_folder(folder / "report", STUDY) if unknown and (folder / STORE).exists() else folder
    )


def free_folder(wanted: Path, job: str) -> Path:
    """For a default folder: `wanted`, or the first of wanted-2, wanted-3, ... that this job may use."""
    folder, number = wanted, 1
    while folder.exists() and not (folder.is_dir() and _is_free(folder, job)):
        number += 1
        folder = wanted.with_name(f"{wanted.name}-{number}")
    return folder


def elsewhere(folder: Path) -> str:
    """The step that goes on after a refusal, and loses nothing."""
    free = free_folder(folder if folder.name else folder / "results", "")
    return f"give another folder (--out), such as {free}"


def _is_free(folder: Path, job: str) -> bool:
    return _ledger(folder)[0] == job or all(path.name == LEDGER for path in folder.iterdir())


def _ledger(folder: Path) -> tuple[str | None, dict[str, list[str]]]:
    """The job whose files are in the folder, if any, and those files."""
    stored = STUDY if (folder / STORE).exists() else None
    try:
        ledger = json.loads((folder / LEDGER).read_bytes())
        files = {k: list(v["digests"]) for k, v in ledger["files"].items() if (folder / k).exists()}
        return stored or (str(ledger["job"]) if files else None), files
    except FileNotFoundError:
        return stored, {}
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InputError(
            f"{folder / LEDGER} is damaged; delete it, or give another folder"
        ) from None


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:20]


def _write_whole(path: Path, content: bytes) -> None:
    """Replace a file in one step, so that an interruption leaves the old one as it was."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
