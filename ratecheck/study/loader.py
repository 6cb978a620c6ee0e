"""A study file, which holds the keywords of `Study` as TOML."""

import tomllib
from pathlib import Path
from typing import Any

from ratecheck.core.errors import InputError
from ratecheck.study.case import KEYS

MOST_BYTES = 10**6


def read_study(path: Path) -> tuple[dict[str, Any], str]:
    """Its keys and its text."""
    if path.stat().st_size > MOST_BYTES:
        raise InputError(f"a study file has at most {MOST_BYTES:,} bytes")
    try:
        text = path.read_text(encoding="utf-8-sig")
        keys = tomllib.loads(text)
    except UnicodeDecodeError:
        raise InputError("a TOML file must be saved as UTF-8") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"not valid TOML: {error}") from None

    top = {*KEYS, "title", "description"}
    misplaced = {
        "model": top - {"name"},
        "grid": {
            "sizes",
            "rate",
            "replicates",
            "metrics",
            "trial",
            "command",
            "title",
            "description",
        },
    }
    for table, names in misplaced.items():
        if isinstance(keys.get(table), dict) and (stray := names & keys[table].keys()):
            raise InputError(f"{min(stray)} is under [{table}]; move it above the first [table]")
    cases = keys.get("cases", [{}])
    each = not isinstance(cases, list) or all(isinstance(c, dict) and "rate" in c for c in cases)
    misspelt = keys.keys() - top - {"cases", "compare"}  # which has a better message
    if not ("rate" in keys or each or misspelt):
        raise InputError('rate is missing; to claim none, write rate = "none"')
    return {"title": path.stem} | keys, text
