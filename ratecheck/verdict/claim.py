"""What is claimed, and how strictly it is judged."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Annotated, Any, cast

import numpy as np
from numpy.typing import ArrayLike
from pydantic import BeforeValidator, create_model

from ratecheck.core.arrays import Flags, Floats
from ratecheck.core.errors import InputError
from ratecheck.core.options import DEFAULTS, HINTS, ClaimOptions
from ratecheck.core.settings import Settings, not_boolean
from ratecheck.core.text import size_text
from ratecheck.rates import Rate, RateLike, as_rate
from ratecheck.rates.formula import FUNCTIONS
from ratecheck.verdict.axis import Axis
from ratecheck.verdict.centre import Target
from ratecheck.verdict.levels import FEWEST_SIZES, FLAT_TOLERANCE, ROUNDING, TOLERANCE_SHARE
from ratecheck.verdict.regression import Curve


@dataclass(frozen=True)
class Claim:
    """A rate at one design point, with every option. Without a rate, a slope is only estimated."""

    rate: Rate | None
    options: ClaimOptions
    axis: Axis
    side: int = 1  # -1 turns a lower bound on d into an upper bound on 1 / d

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
        if rate and (rate.vanishing or rate.decay) and options["J"]:
            raise InputError(f"J multiplies a rate with known values, and {rate} has none")
        if rate and rate.vanishing and options["bound"] != "upper":
            raise InputError(
                'o(1) is an upper bound. Its opposite is the rate "1" with bound="lower"'
            )
        return cls(rate, options, Axis.of(variable, rate, judged))

    def judges(self, sizes: ArrayLike) -> Flags:
        return judges(self.options, sizes)

    @property
    def multipliers(self) -> list[float]:
        """The values of J."""
        return np.atleast_1d(self.options["J"]).tolist()

    @property
    def sides(self) -> list["Claim"]:
        """The upper bounds that it amounts to."""
        sides = {"upper": [1], "lower": [-1], "exact": [1, -1]}[self.options["bound"]]
        return [replace(self, side=side) for side in sides]

    @cached_property
    def leading(self) -> Rate | None:
        """The rate that the rule compares with: the slowest term, or 1 / g(n) for exp(-c g(n))."""
        return self.rate and (self.rate.decay or self.rate).terms[0]

    def log_bound(self, sizes: Floats) -> Floats:
        return self.side * self.leading.log(sizes) if self.leading else np.zeros(len(sizes))

    def scaled(self, logs: Floats, largest: float) -> Floats:
        """Log distances as the rule sees them. `largest` is the largest log centre.

        An exponential rate bounds 1 / -log d. The unit of d is made so large that this exists.
        """
        if self.axis.decay:
            logs = -np.log(np.maximum(max(largest + 1, 0) - logs, ROUNDING))
        return self.side * logs

    def target(self, curve: Curve) -> Target:
        """The tolerance is a share of the rate's slope, so a power of d or of n changes no verdict."""
        rate, axis, given = self.leading, self.axis, self.options["tolerance"]
        if rate is None:
            return Target(0, TOLERANCE_SHARE * abs(curve.slope().value))
        power, log_power = rate.power, rate.log_power or 0
        if power is not None:
            power, log_power = (
                (log_power, 0) if axis.log_log else (power * (-1) ** axis.to_zero, log_power)
            )
            power, log_power = power * self.side, log_power * self.side
        slope = power or curve.predicted
        unit = TOLERANCE_SHARE * abs(slope) if abs(slope) > ROUNDING else FLAT_TOLERANCE
        if rate.vanishing:
            return Target(0, unit, ceiling=0)
        falls = slope < -ROUNDING and self.side > 0
        tolerance = unit if given is None else given
        curved = power is None and given is None
        settles = (
            falls
            and self.rate is not None
            and any(t.power != rate.power for t in self.rate.terms[1:])
        )
        return Target(
            tolerance,
            unit,
            -unit if falls else np.inf,
            power,
            log_power,
            curved,
            self.side,
            settles,
        )


def checked(given: Mapping[str, object]) -> ClaimOptions:
    """Every option, with its default where none is given."""
    values = {name: value for name, value in given.items() if value is not None}
    values["J"] = np.atleast_1d(np.array(values.get("J", ()), dtype=object)).tolist()
    if isinstance(limits := values.get("limits"), Mapping):
        values["limits"] = {name: str(limit) for name, limit in limits.items()}
    if isinstance(worst := values.get("worst_over"), Mapping):
        values["worst_over"] = {
            name: np.array(each, dtype=object).tolist() for name, each in worst.items()
        }
    options = cast(ClaimOptions, dict(_checker()(**values)))
    if options["max_mass"] and np.size(options["J"]) != 1:
        raise InputError("max_mass is the mass outside one radius; give one J with it")
    if not (variable := options["variable"]).isidentifier() or variable in FUNCTIONS:
        raise InputError(f"the variable must be a name such as 'h', not {variable!r}")
    for name, limit in (options["limits"] or {}).items():
        if str(limit).lower() not in ("0", "0.0", "inf", "infinity"):
            raise InputError(f'limits: {name} must tend to 0 or to "inf", not to {limit!r}')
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
