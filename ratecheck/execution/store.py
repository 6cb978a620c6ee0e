"""The SQLite file that keeps a study's fits. docs/running.md describes the format."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from sys import intern
from typing import Any, cast

import numpy as np

from ratecheck.core.arrays import Floats
from ratecheck.core.diagnostics import Diagnostics
from ratecheck.core.errors import InputError
from ratecheck.core.folders import STORE
from ratecheck.core.records import Band, Fit, Outcome
from ratecheck.execution.migration import migrate

FORMAT_VERSION = 3
APPLICATION_ID = int.from_bytes(b"rchk")
FLOATS = np.dtype("<f8")

_SCHEMA = f"""
BEGIN;
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE manifest (only INTEGER PRIMARY KEY CHECK (only = 1), json TEXT NOT NULL);
CREATE TABLE versions (json TEXT PRIMARY KEY);
CREATE TABLE experiments (name TEXT, key TEXT, identity TEXT NOT NULL, PRIMARY KEY (name, key));
CREATE TABLE fits (
    experiment TEXT, n INTEGER, replicate INTEGER, error TEXT, notes TEXT NOT NULL, band BLOB,
    retry INTEGER NOT NULL, seconds REAL NOT NULL, details TEXT,
    PRIMARY KEY (experiment, n, replicate)
);
CREATE TABLE outcomes (
    experiment TEXT, n INTEGER, replicate INTEGER, name TEXT,
    mean REAL NOT NULL, lowest_chain REAL NOT NULL, highest_chain REAL NOT NULL,
    rhat REAL, ess REAL, converged INTEGER, draws BLOB NOT NULL, flag INTEGER NOT NULL,
    PRIMARY KEY (experiment, n, replicate, name)
);
CREATE TABLE unrepeatable (experiment TEXT PRIMARY KEY, json TEXT NOT NULL);
COMMIT;
"""
_ONE = "experiment = ? AND n = ? AND replicate = ?"

Identity = dict[str, object]  # all that decides an experiment's numbers
Row = tuple[str, str, Identity]  # an experiment's name, key and identity


@dataclass(slots=True)
class _Draws:
    db: sqlite3.Connection
    row: int

    def __array__(self, dtype: object = None, copy: object = None) -> Floats:
        (draws,) = self.db.execute(
            "SELECT draws FROM outcomes WHERE rowid = ?", [self.row]
        ).fetchone()
        return np.frombuffer(draws, FLOATS)


class Store:
    """Fits are only ever added, in transactions. Only one that is marked `retry` is replaced."""

    def __init__(self, connection: sqlite3.Connection, folder: Path | None, running: bool) -> None:
        self._db, self.folder, self.running = connection, folder, running

    def begin(self, manifest: str, versions: Mapping[str, str]) -> None:
        """Start or resume a run."""
        with self._db:
            self._db.execute("REPLACE INTO manifest VALUES (1, ?)", [manifest])
            self._db.execute("INSERT OR IGNORE INTO versions VALUES (?)", [json.dumps(versions)])

    def describe(self, experiments: Iterable[Row]) -> None:
        rows = [(name, key, json.dumps(identity)) for name, key, identity in experiments]
        with self._db:
            self._db.executemany("REPLACE INTO experiments VALUES (?, ?, ?)", rows)

    def copy(self, experiment: str, new: str) -> None:
        self.add(new, self.fits(experiment))

    def require(self, experiment: str, outcomes: Sequence[str]) -> None:
        """Have the fits that lack one of these run again. The outcomes that they have are kept."""
        with self._db:
            self._db.execute(
                f"""UPDATE fits SET retry = ? > (
                        SELECT count(*) FROM outcomes WHERE name IN ({", ".join("?" * len(outcomes))})
                        AND (experiment, n, replicate) = (fits.experiment, fits.n, fits.replicate))
                    WHERE experiment = ? AND error IS NULL""",
                [len(outcomes), *outcomes, experiment],
            )

    def experiments(self) -> list[Row]:
        """Those that have a fit to keep."""
        query = """SELECT name, key, identity FROM experiments WHERE EXISTS (
                   SELECT 1 FROM fits WHERE experiment = key AND (error IS NULL OR NOT retry)
                   ) ORDER BY rowid"""
        return [(name, key, json.loads(text)) for name, key, text in self._db.execute(query)]

    def add(self, experiment: str, fits: Iterable[Fit]) -> None:
        """Save fits in one transaction."""
        rows, outcomes = [], []
        for fit in fits:
            key = (experiment, fit.n, fit.replicate)
            band = fit.band and np.array(list(vars(fit.band).values()), FLOATS).tobytes()
            details = None if fit.details is None else json.dumps(fit.details)
            notes = json.dumps(fit.notes) if fit.notes else "[]"
            rows.append((*key, fit.error, notes, band, fit.retry, fit.seconds, details))
            outcomes += [(*key, name, *_row(outcome)) for name, outcome in fit.outcomes.items()]
        with self._db:
            self._db.executemany(f"DELETE FROM fits WHERE {_ONE} AND retry", (r[:3] for r in rows))
            self._db.executemany(f"INSERT OR IGNORE INTO fits VALUES (?{', ?' * 8})", rows)
            self._db.executemany(f"INSERT OR IGNORE INTO outcomes VALUES (?{', ?' * 11})", outcomes)

    def done(self, experiment: str) -> Iterator[tuple[float, int]]:
        """The (n, replicate) of every fit that is not to be run again, failed ones included."""
        return self._db.execute(
            "SELECT n, replicate FROM fits WHERE experiment = ? AND NOT retry", [experiment]
        )

    def firsts(self, experiment: str) -> list[tuple[float, int]]:
        """The first fit with an outcome at each size, from the smallest or, of steps, the largest."""
        query = """SELECT n, min(replicate) FROM outcomes WHERE experiment = ?
                   GROUP BY n ORDER BY CASE WHEN n < 1 THEN -n ELSE n END"""
        return self._db.execute(query, [experiment]).fetchall()

    def typical(self, experiment: str, n: float, name: str) -> float:
        """The median magnitude of an outcome at one size."""
        query = (
            "SELECT abs(mean) FROM outcomes WHERE experiment = ? AND n = ? AND name = ? LIMIT 100"
        )
        return float(np.median(self._db.execute(query, [experiment, n, name]).fetchall()))

    def fits(
        self, experiment: str, only: tuple[float, int] | None = None, *, lazy: bool = False
    ) -> list[Fit]:
        """Every stored fit, or `only` one (n, replicate), by n and then by replicate.

        If `lazy`, a posterior's draws stay in the store until NumPy asks for them.
        """
        where = _ONE if only else "experiment = ?"
        query = f"SELECT rowid, * FROM {{}} WHERE {where} ORDER BY n, replicate"
        values = [experiment, *(only or ())]
        found: dict[tuple[float, int], dict[str, Outcome]] = defaultdict(dict)
        for place, _, n, k, name, *row in self._db.execute(
            query.format("outcomes") + ", rowid", values
        ):
            outcome = _outcome(row)
            if lazy and len(outcome.draws) > 1:
                outcome = outcome._replace(draws=cast(Floats, _Draws(self._db, place)))
            found[n, k][intern(name)] = outcome
        rows = self._db.execute(query.format("fits"), values)
        return [Fit(n, k, found[n, k], *_rest_of_fit(row)) for _, _, n, k, *row in rows]

    def _json(self, source: str, *values: str) -> Iterator[Any]:
        rows = self._db.execute(f"SELECT json FROM {source} ORDER BY rowid", values).fetchall()
        return (json.loads(text) for (text,) in rows)

    def unrepeatable(self, experiment: str) -> list[str] | None:
        """The outcomes that differ between runs under one seed, or None if that is not known."""
        return next(self._json("unrepeatable WHERE experiment = ?", experiment), None)

    def set_unrepeatable(self, experiment: str, names: list[str]) -> None:
        with self._db:
            self._db.execute(
                "REPLACE INTO unrepeatable VALUES (?, ?)", [experiment, json.dumps(names)]
            )

    def manifest(self) -> dict[str, Any] | None:
        return next(self._json("manifest"), None)

    def versions(self) -> list[dict[str, str]]:
        """Every set of library versions that has run this study."""
        return list(self._json("versions"))


@contextmanager
def open_store(folder: Path | None, *, write: bool = False) -> Iterator[Store]:
    """With no folder, a temporary store. Reading never changes a file, even of an earlier format."""
    path = "" if folder is None else folder / STORE
    try:
        with ExitStack() as held:
            if folder and write:
                from ratecheck.execution.lock import locked

                folder.mkdir(parents=True, exist_ok=True)
                held.enter_context(locked(folder))
            elif folder and not Path(path).is_file():
                raise InputError(f"{folder} holds no results: it has no {STORE}")
            db = held.enter_context(closing(sqlite3.connect(path, timeout=60)))
            if write and not db.execute("SELECT 1 FROM sqlite_master").fetchone():
                db.executescript(_SCHEMA)
            if (version := _format(db, path)) < FORMAT_VERSION:
                if not write:
                    db.backup(db := held.enter_context(closing(sqlite3.connect(""))))
                migrate(db, version)
            yield Store(db, folder, write)
    except sqlite3.OperationalError as error:
        raise InputError(
            f"cannot use {path or 'a temporary file'}: {error}. The disk may be full or read-only. "
            "Finished fits are kept, and the same command resumes"
        ) from None
    except sqlite3.DatabaseError as error:
        raise InputError(
            f"{path} is damaged or cut short ({error}). It is left as it is; "
            "restore a copy, or give another folder (--out)"
        ) from None


def _format(db: sqlite3.Connection, path: Path | str) -> int:
    if db.execute("PRAGMA application_id").fetchone() != (APPLICATION_ID,):
        raise InputError(f"{path} is damaged, or was not written by ratecheck")
    (version,) = db.execute("PRAGMA user_version").fetchone()
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format {version}, and this ratecheck reads up to {FORMAT_VERSION}; "
            "upgrade ratecheck"
        )
    return version


def _row(outcome: Outcome) -> tuple[object, ...]:
    found = outcome.diagnostics
    diagnostics = (found.rhat, found.ess, found.converged) if found else (None, None, None)
    draws = outcome.draws.astype(FLOATS, copy=False).tobytes()
    return outcome.mean, *outcome.chain_means, *diagnostics, draws, outcome.flag


def _outcome(row: Sequence[Any]) -> Outcome:
    mean, low, high, rhat, ess, converged, draws, flag = row
    diagnostics = None
    if converged is not None:  # SQLite keeps NaN as NULL
        rhat, ess = (value if isinstance(value, float) else np.nan for value in (rhat, ess))
        diagnostics = Diagnostics(rhat, ess, bool(converged))
    return Outcome(mean, np.frombuffer(draws, FLOATS), (low, high), diagnostics, bool(flag))


def _rest_of_fit(row: Sequence[Any]) -> tuple[Any, ...]:
    error, notes, band, retry, seconds, details = row
    band = band and Band(*np.frombuffer(band, FLOATS).reshape(5, -1))
    notes = () if notes == "[]" else tuple(json.loads(notes))
    return error, notes, band, bool(retry), seconds, details and json.loads(details)
