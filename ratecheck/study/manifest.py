"""The checks that a study makes, as plain data.

The manifest is stored beside the fits. Verdicts and reports need nothing else: not the study file,
nor the code of the models.
"""

from typing import Annotated, Literal

from ratecheck.settings import AnyCase, Settings
from ratecheck.verdict.claim import Criteria

Expectation = Annotated[Literal["holds", "violated"], AnyCase]


class Check(Settings):
    """One claim about one distance in one experiment."""

    name: str
    metric: str
    experiment: str  # the key of its fits
    sizes: tuple[int, ...]
    replicates: int
    rate: str | None
    criteria: Criteria
    expect: Expectation


class Manifest(Settings):
    """`source` is the study file's text, and `overrides` what the command line changed."""

    title: str
    description: str
    seed: int
    source: str
    overrides: dict[str, int]
    checks: tuple[Check, ...]
