"""Validated, immutable settings: one set of rules for Python arguments and study files."""

import math
import re
from collections.abc import Mapping
from typing import Annotated, Any, TypeVar

import numpy as np
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from ratecheck.core.errors import InputError, unknown


def not_boolean(value: Any) -> Any:
    if isinstance(value, bool | np.bool_):
        raise InputError(f"expected a number, not {value}")
    return value.item() if isinstance(value, np.generic) else value


def nearly_whole(value: Any) -> Any:
    """np.geomspace(100, 6400, 4) has 400.0000000000001."""
    value = not_boolean(value)
    close = (
        isinstance(value, float)
        and math.isfinite(value)
        and math.isclose(value, round(value), rel_tol=1e-12)
    )
    return round(value) if close else value


Number = Annotated[float, Field(allow_inf_nan=False), BeforeValidator(not_boolean)]
Positive = Annotated[Number, Field(gt=0)]
Share = Annotated[Number, Field(gt=0, lt=1)]
Whole = Annotated[int, Field(ge=0), BeforeValidator(nearly_whole)]
Count = Annotated[Whole, Field(ge=1)]
AnyCase = BeforeValidator(lambda word: word.strip().lower() if isinstance(word, str) else word)


class Settings(BaseModel):
    """Keyword settings that refuse unknown keys and cannot change once checked."""

    model_config = ConfigDict(frozen=True, defer_build=True, allow_inf_nan=False)

    def __init__(self, /, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            raise InputError(_describe(error)) from None

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, values: Any) -> Any:
        if isinstance(values, Mapping):
            for key in values:
                if key not in cls.model_fields:
                    raise unknown("key", key, cls.model_fields)
        return values


def _describe(error: ValidationError) -> str:
    first = error.errors()[0]
    keys = (key for key in first["loc"] if not re.search(r"[-\[]", str(key)))  # no names of types
    place = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in keys).lstrip(".")
    if first["type"] == "missing":
        return f"{place} is missing"
    if first["type"] == "value_error":
        problem = str(first["ctx"]["error"])
    else:
        expected = first["msg"].replace("Input should", "should").replace("valid tuple", "list")
        problem = f"{expected}, not {first['input']!r:.80}"
    return f"{place}: {problem}" if place else problem


S = TypeVar("S", bound=Settings)


def by_name(kind: str, choices: Mapping[str, type[S]], entry: Any) -> S:
    """Build one of `choices` from its name, or from a table of `name` and its settings."""
    if type(entry) in choices.values():
        return entry
    table = dict(entry) if isinstance(entry, Mapping) else {"name": entry}
    if "name" not in table:
        raise InputError(f"the {kind} needs a name: one of {', '.join(choices)}")
    name = str(table.pop("name")).strip().lower()
    if name not in choices:
        raise unknown(kind, name, choices)
    return choices[name](**table)
