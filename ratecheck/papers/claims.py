"""The papers' claims, as claims.toml lists them."""

import tomllib
from pathlib import Path
from typing import Literal

from ratecheck.core.settings import Settings


class PaperClaim(Settings):
    """Its evidence is every case that has this `id`, which starts with the name of their study."""

    label: str
    statement: str
    id: str
    kind: Literal[
        "rates", "exponents", "log power", "ordering", "ratios", "outcome", "conditions"
    ] = "rates"
    metric: str = ""  # or outcome; by default, each that is judged
    conditions: tuple[str, ...] = ()  # their labels
    ours: bool = False  # it is not the papers' own


def study_of(id: str) -> str:
    return id.partition("/")[0]


_LISTED = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
CLAIMS = [PaperClaim(**each) for each in _LISTED["claims"]]
MISPRINTS: list[dict[str, str]] = _LISTED["misprints"]
