"""What is claimed, and how strictly it is judged."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, cast

import numpy as np
from numpy.typing import ArrayLike
from pydantic import BeforeValidator, create_model

from ratecheck.core.arrays import Flags
from ratecheck.core.errors import InputError
from ratecheck.core.options import DEFAULTS, HINTS, ClaimOptions
from ratecheck.core.settings import Settings, not_boolean
from ratecheck.core.text import size_text
from ratecheck.rates import Rate, RateLike, as_rate
from ratecheck.rates.formula import FUNCTIONS
from ratecheck.verdict.axis import Axis
from ratecheck.verdict.levels import FEWEST_SIZES


@dataclass(frozen=True)
class Claim:
    """A rate at one design point, with every option. Without a rate, a slope is only estimated."""

    rate: Rate | None
    options: ClaimOptions
    axis: Axis

    @classmethod
    def of(
        cls,
        rate: RateLike | None,
        options: ClaimOptions,
        sizes: ArrayLike,
        parameters: Mapping[str, object],
    ) -> "Claim":
        """The claim about these sizes. `options` are checked ones."""
        require_sizes(options, sizes)
        judged, variable = np.asarray(sizes, float)[judges(options, sizes)], options["variable"]
        if rate is not None:
            rate = as_rate(
                rate, judged, variable=variable, grows=options["grows"], parameters=parameters
            )
        elif options["max_mass"]:
            raise InputError("max_mass is a claim about J times a rate, so it needs a rate")
        return cls(rate, options, Axis.of(variable, rate, judged))

    def judges(self, sizes: ArrayLike) -> Flags:
        return judges(self.options, sizes)

    @property
    def multipliers(self) -> list[float]:
        """The values of J."""
        return np.atleast_1d(self.options["J"]).tolist()


def checked(given: Mapping[str, object]) -> ClaimOptions:
    """Every option, with its default where none is given."""
    values = {name: value for name, value in given.items() if value is not None}
    values["J"] = np.atleast_1d(np.array(values.get("J", ()), dtype=object)).tolist()
    options = cast(ClaimOptions, dict(_checker()(**values)))
    if options["max_mass"] and np.size(options["J"]) != 1:
        raise InputError("max_mass is the mass outside one radius; give one J with it")
    if not (variable := options["variable"]).isidentifier() or variable in FUNCTIONS:
        raise InputError(f"the variable must be a name such as 'h', not {variable!r}")
    return options


@cache
def _checker() -> type[Settings]:
    fields: dict[str, Any] = {
        name: (
            hint
            if isinstance(DEFAULTS[name], bool)
            else Annotated[hint, BeforeValidator(not_boolean)],
            DEFAULTS[name],
        )
        for name, hint in HINTS.items()
    }
    return create_model("ClaimOptions", __base__=Settings, **fields)


def judges(options: ClaimOptions, sizes: ArrayLike) -> Flags:
    """Which of these sizes the verdict is based on."""
    sizes = np.asarray(sizes, dtype=float)
    return (sizes >= (options["min_size"] or 0)) & (sizes <= (options["max_size"] or np.inf))


def require_sizes(options: ClaimOptions, sizes: ArrayLike) -> None:
    if (found := judges(options, np.unique(sizes)).sum()) < FEWEST_SIZES:
        ends = (("from min_size", options["min_size"]), ("up to max_size", options["max_size"]))
        within = "".join(f" {words} = {size_text(end)}" for words, end in ends if end)
        raise InputError(f"a rate needs at least three different sizes{within}; found {found}")
