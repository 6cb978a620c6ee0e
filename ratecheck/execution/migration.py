"""Bringing stores of earlier formats up to date."""

import json
import re
import sqlite3

from ratecheck.execution.command import without_folders

# Format 1 stored a NumPy boolean as a byte, and an R-hat of NaN as NULL.
_FROM_1 = (
    "ALTER TABLE fits ADD COLUMN seconds REAL NOT NULL DEFAULT 0",
    "ALTER TABLE fits ADD COLUMN details TEXT",
    "INSERT INTO fits SELECT key, 0, 0, NULL, '[]', NULL, 0, 0, json FROM conditions",
    "DROP TABLE conditions",
    "ALTER TABLE distances RENAME TO outcomes",
    "ALTER TABLE outcomes RENAME COLUMN metric TO name",
    "ALTER TABLE outcomes ADD COLUMN flag INTEGER NOT NULL DEFAULT 0",
    "UPDATE outcomes SET converged = converged NOT IN (0, x'00') AND rhat "
    "IS NOT NULL WHERE converged IS NOT NULL",
    "CREATE TABLE unrepeatable (experiment TEXT PRIMARY KEY, json TEXT NOT NULL)",
)
_CODE = re.compile(r"(?:.*\.py:)?(.*), with code (\w{12})(?: \(\d+\))?")


def migrate(db: sqlite3.Connection, version: int) -> None:
    """To format 3, in one transaction."""
    with db:
        db.execute("BEGIN")
        for step in _FROM_1 if version == 1 else ():
            db.execute(step)
        db.execute("UPDATE fits SET retry = 1 WHERE error LIKE '%it ended with status -9.%'")
        identities = {}
        for key, text in db.execute("SELECT key, identity FROM experiments").fetchall():
            identities[key] = _identity(json.loads(text))
        rows = [(json.dumps(identity), key) for key, identity in identities.items()]
        db.executemany("UPDATE experiments SET identity = ? WHERE key = ?", rows)
        for (text,) in db.execute("SELECT json FROM manifest").fetchall():
            manifest = json.loads(text)
            for check in manifest["checks"]:
                if key := check.pop("conditions", None):  # where format 1 had it
                    manifest.setdefault("conditions", {})[check["name"]] = key
                # Format 2 wrote a grid's infinity as null, everywhere but in the identity.
                point, identity = (
                    check.get("parameters", {}),
                    identities.get(check["experiment"], {}),
                )
                point |= {k: identity[f"grid.{k}"] for k in point if f"grid.{k}" in identity}
                constants = check.get("constants", {})
                constants |= {k: point[k] for k, value in constants.items() if value is None}
            db.execute("UPDATE manifest SET json = ?", [json.dumps(manifest)])
        db.execute("PRAGMA user_version = 3")


def _identity(old: dict[str, object]) -> dict[str, object]:
    """Its digests become marks that match no basis of today's, so the rerun decides."""
    identity, marks = dict[str, object](), {}
    for key, value in old.items():
        if key.startswith("file "):
            marks[key] = [value, "an earlier format"]
        elif found := _CODE.fullmatch(str(value)):
            identity[key], marks[key] = found[1], [found[2], "an earlier format"]
        elif key == "command" and isinstance(value, list):
            identity[key] = without_folders(value)
        else:
            identity[key] = value
    return identity | {"marks": marks}
