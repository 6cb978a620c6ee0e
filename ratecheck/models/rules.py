"""Rules: hyperparameters that are functions of the data.

A model with rules is never sampled. They are called on the whole data set, their values make a
plain model, and that one is fitted.
"""

import inspect
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import wraps
from typing import Annotated, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike
from pydantic import WrapSerializer, WrapValidator

from ratecheck.core.arrays import observations
from ratecheck.core.errors import InputError
from ratecheck.core.settings import Settings
from ratecheck.models.posterior import Chosen, Posterior

T = TypeVar("T")
S = TypeVar("S", bound=Settings)
F = TypeVar("F", bound=Callable[..., Posterior])

_OR_A_RULE = WrapValidator(lambda value, check: value if callable(value) else check(value))
Ruled = Annotated[
    T, _OR_A_RULE, WrapSerializer(lambda v, dump: "a rule" if callable(v) else dump(v))
]


def rules_of(model: Settings) -> dict[str, Callable[..., object]]:
    """Its `Ruled` settings that hold a function."""
    ruled = (key for key, field in type(model).model_fields.items() if _OR_A_RULE in field.metadata)
    return {key: rule for key in ruled if callable(rule := getattr(model, key))}


def choices(model: Settings, x: ArrayLike, known: Mapping[str, object]) -> Chosen:
    """Each rule gets its own copy of x and, if it names them, the fit's `n` or `exposure`."""
    chosen = {}
    for key, rule in rules_of(model).items():
        named: set[str] = set()
        with suppress(ValueError):  # some of Python's own functions have no signature
            named = set(inspect.signature(getattr(rule, "value", rule)).parameters)  # or a file's
        more = {name: known[name] for name in named & known.keys() & {"n", "exposure"}}
        data = observations(x).copy()
        try:
            value = rule(data, **more)
        except Exception as error:
            error.add_note(f"(in the rule for {key})")
            raise
        parts = [np.asarray(each) for each in np.array(value, object, ndmin=1)]
        if not all(each.dtype.kind in "fiu" and each.ndim == 0 for each in parts):
            raise InputError(f"the rule for {key} must return numbers, not {value!r:.80}")
        chosen[key] = np.asarray(value, float).tolist()
    return chosen


def with_values(model: S, chosen: Chosen) -> S:
    """The plain model, in which the values are checked like any settings."""
    if not chosen:
        return model
    try:
        return type(model)(**{key: getattr(model, key) for key in model.model_fields_set} | chosen)
    except InputError as error:
        raise InputError(f"a rule's value cannot be used: {error}") from None


def choosing(fit: F) -> F:
    """For a model's method that takes the data first: run it on the plain model for those data."""

    @wraps(fit)
    def on_plain_model(
        model: Settings, x: ArrayLike, *others: object, **known: object
    ) -> Posterior:
        chosen = choices(model, x, known)
        posterior = fit(with_values(model, chosen), x, *others, **known)
        posterior.chosen = chosen
        return posterior

    return cast(F, on_plain_model)


def as_outcomes(chosen: Chosen) -> dict[str, float]:
    """Single numbers: gamma, or base[0] and base[1]."""
    return {
        key + "".join(f"[{k}]" for k in place): float(number)
        for key, value in chosen.items()
        for place, number in np.ndenumerate(value)
    }
