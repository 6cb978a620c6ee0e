"""The checks that a study makes, as plain data.

The manifest is stored beside the fits. Verdicts and reports need nothing else: not the study file,
nor the code of the models.
"""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import ConfigDict, Field, PlainValidator

from ratecheck.core.options import ClaimOptions
from ratecheck.core.records import Stop
from ratecheck.core.settings import AnyCase, Settings
from ratecheck.rates import Rate
from ratecheck.rates.rate import tabulated_rate
from ratecheck.verdict.claim import Claim, checked
from ratecheck.verdict.evidence import Point

if TYPE_CHECKING:
    Options = ClaimOptions
else:  # before Python 3.12, pydantic takes no TypedDict of the standard library's
    Options = Annotated[dict, PlainValidator(checked)]
Expectation = Annotated[Literal["holds", "violated", "inconclusive"], AnyCase]
EVERY_METRIC = "*"  # stands for all of a trial's outcomes that are not true or false


class Check(Settings):
    """One claim about one distance in one experiment. With no metric, outcomes are only recorded."""

    model_config = ConfigDict(
        allow_inf_nan=True, ser_json_inf_nan="constants"
    )  # as a grid may have

    name: str
    group: str = ""  # the name without the parameters
    parameters: dict[str, Any] = {}  # noqa: RUF012
    metric: str
    experiment: str  # the key of its fits
    sizes: tuple[int | float, ...]
    replicates: int
    rate: str | None
    table: tuple[tuple[float, float], ...] = ()  # the rate's values, if it was a function
    constants: dict[str, float] = {}  # noqa: RUF012 (that the rate's formula names)
    source: str = ""  # the theorem that the rate is from
    unmet: tuple[str, ...] = ()  # those of its assumptions that this case does not meet
    pending: tuple[str, ...] = ()  # those of them that are met once (2.1) is supported
    caveat: str = ""
    criteria: Options
    expect: Expectation
    id: str = ""  # its case's
    level: float = 0.95
    stop: Stop | None = None

    @staticmethod
    def stated(rate: Rate | None) -> dict[str, Any]:
        """The fields that keep a rate."""
        if rate is None:
            return {"rate": None}
        kept = {
            key: getattr(rate, key) for key in ("table", "source", "unmet", "pending", "caveat")
        }
        return {"rate": rate.text, "constants": dict(rate.parameters), **kept}

    @property
    def point(self) -> Point:
        return Point(self.group or self.name, self.parameters, self.criteria["variable"])

    def claim(self) -> Claim:
        variable, rate = self.criteria["variable"], None
        if self.table:
            rate = tabulated_rate(self.table, variable)
        elif self.rate:
            rate = Rate.parse(self.rate, variable, **self.constants)
        rate = rate and replace(rate, source=self.source, unmet=self.unmet, caveat=self.caveat)
        return Claim.of(rate, self.criteria, self.sizes, {})


class Ranking(Settings):
    """Checks that are compared, each with the one before it, in every shared metric."""

    checks: Annotated[tuple[str, ...], Field(min_length=2)]
    expect: Annotated[Literal["steeper", "shallower", "larger", "smaller"] | None, AnyCase] = None


class Manifest(Settings):
    """`source` is the study file's text, and `overrides` what the command line changed."""

    model_config = ConfigDict(ser_json_inf_nan="constants")

    name: str = ""  # the study file's, without its ending
    reference: str = ""  # that file as a command names it
    origin: str = ""  # its path from the results' folder
    title: str
    description: str
    seed: int | None
    source: str
    overrides: dict[str, int | str]
    checks: tuple[Check, ...]
    compare: tuple[Ranking, ...] = ()
    conditions: dict[str, str] = {}  # noqa: RUF012 (the key of each experiment's check of them)
