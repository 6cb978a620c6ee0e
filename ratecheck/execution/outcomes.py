"""From whatever a trial returned to named, checked outcomes."""

import dataclasses
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from ratecheck.core.arrays import Floats
from ratecheck.core.diagnostics import Diagnostics, diagnose
from ratecheck.core.errors import InputError
from ratecheck.core.records import KEPT_DRAWS, UNNAMED, Band, Fit, Measurement, Outcome
from ratecheck.core.text import printable, size_text

MOST_OUTCOMES = 1000
COUNTERS = ("chain", "draw")
MASKED = "masked draws were left out"


def as_measurement(result: Any) -> Measurement:
    """Anything with names is read by them, and so is never taken for draws."""
    if isinstance(result, Measurement):
        return result
    if isinstance(result, float) or (type(result) is np.ndarray and not result.dtype.names):
        return Measurement({UNNAMED: result})
    if isinstance(result, Mapping):
        return Measurement(result)
    if hasattr(result, "_asdict"):
        return Measurement(result._asdict())
    if dataclasses.is_dataclass(result) and not isinstance(result, type):
        return Measurement({f.name: getattr(result, f.name) for f in dataclasses.fields(result)})
    labels = getattr(getattr(result, "dtype", None), "names", None)
    for attribute in ("column_names", "columns", "index"):  # of Arrow, a DataFrame, a Series
        if labels is None and not callable(found := getattr(result, attribute, None)):
            labels = found
    if labels is not None and any(isinstance(label, str) for label in labels):
        return Measurement(table_outcomes({label: result[label] for label in labels}))
    return Measurement({UNNAMED: result})


def table_outcomes(columns: Mapping[Any, Any]) -> Mapping[Any, Any]:
    """A table has a row for each draw. With a column `chain`, each outcome is (chains, draws)."""
    counters = {str(name).lower().strip("._"): name for name in columns}
    outcomes = {n: columns[n] for n in columns if n not in [counters.get(key) for key in COUNTERS]}
    if "chain" not in counters:
        return outcomes
    chains = np.atleast_1d(columns[counters["chain"]])
    lengths = np.unique(chains, return_counts=True)[1]
    if np.ptp(lengths):
        raise ValueError(f"the chains are not equally long: they have {lengths.tolist()} draws")
    order = np.argsort(chains, kind="stable")
    return {n: np.atleast_1d(x)[order].reshape(len(lengths), -1) for n, x in outcomes.items()}


def to_fit(
    result: Measurement, n: float, replicate: int, band: Band | None = None, seconds: float = 0.0
) -> Fit:
    """Check and summarise what a trial returned."""
    outcomes, problem, notes = {}, None, result.notes
    if not 0 < len(result.outcomes) <= MOST_OUTCOMES and result.details is None:
        raise InputError(
            f"the trial returned {len(result.outcomes):,} outcomes; return from 1 to {MOST_OUTCOMES:,}"
        )
    for key, values in result.outcomes.items():
        name = printable(str(key))
        if np.ma.is_masked(values):
            values, notes = _unmasked(values), (*notes, MASKED)
        draws = _checked(values, name, n, replicate)
        outcome = outcome_of(draws, result.diagnostics.get(key))
        if outcome:
            outcomes[name] = outcome
        else:
            problem = f"the {name} is {draws[~np.isfinite(draws)][0]}"
    notes = tuple(map(printable, notes))
    return Fit(n, replicate, outcomes, problem, notes, band, False, seconds, result.details)


def _unmasked(values: Any) -> Any:
    if values.ndim == 2 and values.shape[1] > 1:
        chains = [chain.compressed() for chain in values]
        values = np.array([chain[: min(map(len, chains))] for chain in chains])
    elif values.ndim <= 2:
        values = values.compressed()
    return values if values.size else np.nan


def _checked(values: Any, name: str, n: float, replicate: int) -> Any:
    advice = "return a number, or draws shaped (draws,) or (chains, draws)"
    try:
        if set(COUNTERS) <= set(getattr(values, "dims", ())):  # as ArviZ labels them
            values = values.transpose(*COUNTERS, ...)
        draws = np.asarray(values)
        if draws.dtype == object and values is not None:  # a Series of mixed types, or fractions
            draws = draws.astype(float)
    except (ValueError, TypeError, OverflowError):
        draws = np.asarray(None)
    if isinstance(values, tuple) and 1 < len(values) < 10:
        found, advice = (
            f"a tuple of {len(values)}",
            "name several outcomes in a dictionary, or return draws as an array",
        )
    elif (
        draws.dtype.kind not in "fiub"
        or draws.ndim > 2
        or draws.size == 0
        or isinstance(values, str)
    ):
        found = f"an array of shape {draws.shape}" if draws.ndim else f"{values!r:.80}"
    else:
        return draws
    raise InputError(
        f"the trial's {name} at size {size_text(n)}, replicate {replicate}, is {found}; {advice}"
    )


def outcome_of(values: np.ndarray, given: Diagnostics | None = None) -> Outcome | None:
    """None if a value is NaN or infinite."""
    draws, flag = values.astype(float).ravel(), values.dtype.kind == "b"
    chains = draws.reshape(len(values) if values.ndim == 2 else 1, -1)
    means = draws.tolist() if len(draws) == 1 else _means(chains)
    if not all(map(math.isfinite, means)):
        return None
    if given is None and values.ndim == 2 and chains.shape[1] > 1 and not flag:
        given = diagnose(chains)
    diagnostics = given and Diagnostics(
        float(given.rhat), float(given.ess), bool(given.converged) and not math.isnan(given.rhat)
    )
    if len(draws) > KEPT_DRAWS:
        draws = draws[np.arange(KEPT_DRAWS) * len(draws) // KEPT_DRAWS]
    mean = means[0] if len(means) == 1 else _means(np.array([means]))[0]
    return Outcome(mean, draws, (min(means), max(means)), diagnostics, flag)


def _means(rows: Floats) -> list[float]:
    """The sum of huge values overflows, though their mean does not."""
    with np.errstate(all="ignore"):
        means = [total / rows.shape[1] for total in np.add.reduce(rows, axis=1).tolist()]
        return (
            means if all(map(math.isfinite, means)) else (rows / rows.shape[1]).sum(axis=1).tolist()
        )
