"""Which replicates to run: sizes, replicates and the points of a grid."""

import json
import math
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice, product
from typing import Annotated

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from ratecheck.core.errors import InputError
from ratecheck.core.settings import Count, Positive, Settings, Whole, nearly_whole
from ratecheck.core.text import value_text

MOST_FITS = 10**7
MOST_POINTS = 10_000
TAKEN = (  # as columns of the tables, or as keywords of `replay`
    "n", "rng", "replicate", "check", "metric", "slope", "low", "high", "predicted", "verdict",
    "sharpness", "outcome", "mean", "distance", "rate", "pure_power", "decided_by", "status", "error",
    "rhat", "ess", "seed", "trial", "onset", "final_slope", "final_interval",
)  # fmt: skip


class NamedRule(str):
    """A function of the data in a grid. It reads as its name, which is all that a table needs."""

    function: object


def _ascending(sizes: tuple[float, ...]) -> tuple[float, ...]:
    sizes = tuple(map(nearly_whole, sizes))
    if repeated := [n for n in sizes if sizes.count(n) > 1]:
        raise InputError(f"{repeated[0]} is listed twice")
    return tuple(sorted(sizes))


def flat_grid(entries: object, prefix: str = "") -> dict[str, list[object]]:
    """TOML reads model.mass = [1, 2] as a table in a table, so those are flattened."""
    if not isinstance(entries, Mapping):
        raise InputError("give a table of names, each with a list of values")
    grid: dict[str, list[object]] = {}
    for key, values in entries.items():
        name = f"{prefix}{key}"
        if isinstance(values, Mapping) and name in ("model", "truth"):
            grid |= flat_grid(values, f"{name}.")
            continue
        if not all(part.isidentifier() for part in name.split(".")) or name in TAKEN:
            raise InputError(
                f"{name!r} cannot be a parameter's name; it is taken, or is not a name. Rename it"
            )
        if isinstance(values, str | Mapping | set) or not isinstance(values, Iterable):
            raise InputError(f"{name} needs a list of values, not {values!r:.60}")
        listed = list(islice(values, MOST_POINTS + 1))
        listed = _with_named_rules(listed) if name.startswith("model.") else listed
        grid[name] = [v if isinstance(v, NamedRule) else _plain(name, v) for v in listed]
        if len(grid[name]) > MOST_POINTS:
            raise InputError(f"{name} has more values than the limit of {MOST_POINTS:,}")
        if not grid[name]:
            raise InputError(f"{name} has an empty list of values")
        grid[name] = _with_zero(grid[name])
        if len(set(map(value_text, grid[name]))) < len(grid[name]):
            raise InputError(f"{name} has a value twice")
    return grid


def _with_named_rules(values: list[object]) -> list[object]:
    """A function without a name of its own, such as a lambda, goes by its place."""
    names = [getattr(value, "__name__", "") for value in values]
    for place, (name, value) in enumerate(zip(names, values, strict=True)):
        if callable(value):
            own = name.isidentifier() and names.count(name) == 1
            values[place] = rule = NamedRule(name if own else f"rule {place + 1}")
            rule.function = value
    return values


def _with_zero(values: list[object]) -> list[object]:
    """np.arange(-0.3, 0.4, 0.1) has 5.6e-17 in its place."""
    steps = np.diff([x for x in values if type(x) is float and math.isfinite(x)])
    even = len(values) - 1 == len(steps) > 1 and np.allclose(steps, steps[0], 1e-9, 0)
    return [
        0.0 if even and type(x) is float and abs(x) < 1e-12 * abs(steps[0]) else x for x in values
    ]


def _plain(name: str, value: object) -> object:
    """As it comes back from the store."""
    value = value.tolist() if isinstance(value, np.generic | np.ndarray) else value
    try:
        return json.loads(json.dumps(value))
    except (TypeError, ValueError):
        raise InputError(
            f"{name} has the value {value!r:.60}; give numbers, text or lists of them, "
            "and let the trial look other things up by name"
        ) from None


class Design(Settings):
    """Every replicate from 0 to `replicates` - 1, at every size and every point of the grid."""

    sizes: Annotated[
        tuple[Annotated[Positive, Field(le=10**15)], ...],
        Field(max_length=1000),
        AfterValidator(_ascending),
    ]
    replicates: Count = 20
    seed: Whole = 0
    grid: Annotated[dict[str, list[object]], BeforeValidator(flat_grid)] = {}  # noqa: RUF012

    @model_validator(mode="after")
    def _within_limits(self) -> "Design":
        if (points := math.prod(map(len, self.grid.values()))) > MOST_POINTS:
            raise InputError(f"the grid has {points:,} points; the limit is {MOST_POINTS:,}")
        if (fits := points * len(self.sizes) * self.replicates) > MOST_FITS:
            raise InputError(f"that makes {fits:,} fits; the limit is {MOST_FITS:,}")
        return self

    def points(self) -> Iterator[dict[str, object]]:
        """The last name changes fastest. With no grid, there is one empty point."""
        return (
            dict(zip(self.grid, values, strict=True)) for values in product(*self.grid.values())
        )
