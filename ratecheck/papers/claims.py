"""The papers' claims, as claims.toml lists them."""

import tomllib
from pathlib import Path
from typing import Literal

from ratecheck.core.settings import Settings


class PaperClaim(Settings):
    """Its evidence is every case with one of these `ids`. Each starts with the name of a study."""

    label: str
    statement: str
    ids: tuple[str, ...]
    kind: Literal["rates", "log factor", "mass", "ordering", "ratios", "outcome", "conditions"] = (
        "rates"
    )
    metric: str = ""  # or outcome; by default, each that is judged
    conditions: tuple[str, ...] = ()  # their labels


def study_of(id: str) -> str:
    return id.partition("/")[0]


_LISTED = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
CLAIMS = {
    part: [PaperClaim(**each) for each in _LISTED[part]]
    for part in ("theorems", "conditions", "controls", "beyond")
}
UNCHECKED: list[dict[str, str]] = _LISTED["unchecked"]
MISPRINTS: list[dict[str, str]] = _LISTED["misprints"]
