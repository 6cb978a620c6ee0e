"""From whatever a trial returned to named, checked outcomes."""

import dataclasses
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from ratecheck.core.arrays import Floats
from ratecheck.core.chains import by_chain, counters
from ratecheck.core.diagnostics import Diagnostics, diagnose
from ratecheck.core.errors import InputError
from ratecheck.core.records import KEPT_DRAWS, UNNAMED, Band, Fit, Measurement, Outcome
from ratecheck.core.text import printable, size_text

MOST_OUTCOMES = 1000
MASKED = "masked draws were left out"


def as_measurement(result: Any) -> Measurement:
    """Anything with names is read by them, and so is never taken for draws."""
    if isinstance(result, Measurement):
        return result
    if isinstance(result, float) or (type(result) is np.ndarray and not result.dtype.names):
        return Measurement({UNNAMED: result})
    if isinstance(result, Mapping):
        return _joined(table_outcomes(result) if "chain" in counters(result) else result)
    if hasattr(result, "_asdict"):
        return _joined(result._asdict())
    if dataclasses.is_dataclass(result) and not isinstance(result, type):
        return _joined({f.name: getattr(result, f.name) for f in dataclasses.fields(result)})
    if across := counters(getattr(getattr(result, "columns", None), "names", ())):
        result = result.stack(list(across.values()))  # a column for each chain, or for each draw
    labels = getattr(getattr(result, "dtype", None), "names", None)
    for attribute in ("column_names", "columns", "index"):  # of Arrow, a DataFrame, a Series
        if labels is None and not callable(found := getattr(result, attribute, None)):
            labels = found
    if labels is not None and any(isinstance(label, str) for label in labels):
        return Measurement(table_outcomes({label: result[label] for label in labels}))
    return Measurement({UNNAMED: result})


def _joined(named: Mapping[str, Any]) -> Measurement:
    """One that came from `ratecheck.distance` brings its diagnostics, and its other outcomes."""
    outcomes, diagnostics, notes = dict(named), {}, dict[str, None]()
    for name, part in named.items():
        if isinstance(part, Measurement) and UNNAMED in part.diagnostics:
            outcomes[name], diagnostics[name] = part.outcomes[UNNAMED], part.diagnostics[UNNAMED]
            outcomes |= {f"{name} {k}": x for k, x in part.outcomes.items() if k != UNNAMED}
            notes |= dict.fromkeys(part.notes)
    return Measurement(outcomes, diagnostics, tuple(notes))


def table_outcomes(columns: Mapping[Any, Any]) -> Mapping[Any, Any]:
    """A table has a row for each draw. A column `chain` becomes the labels of the others."""
    if "chain" not in (found := counters(columns)):
        return {name: x for name, x in columns.items() if name not in found.values()}
    import pandas as pd  # slow to import, and most trials have no table

    return dict(pd.DataFrame(columns).set_index(list(found.values())))


def to_fit(
    result: Measurement, n: float, replicate: int, band: Band | None = None, seconds: float = 0.0
) -> Fit:
    """Check and summarise what a trial returned."""
    outcomes, problem, notes, converged = {}, None, result.notes, True
    if not 0 < len(result.outcomes) <= MOST_OUTCOMES and result.details is None:
        raise InputError(
            f"the trial returned {len(result.outcomes):,} outcomes; return from 1 to {MOST_OUTCOMES:,}"
        )
    for key, values in result.outcomes.items():
        name, given = printable(str(key)), result.diagnostics.get(key)
        what = f"the trial's {name} at size {size_text(n)}, replicate {replicate},"
        draws = np.asarray(values) if given else _draws(values, what)
        if np.ma.is_masked(values):
            draws, notes = _unmasked(values), (*notes, MASKED)
        if name.lower() == "converged":
            converged = bool((draws > 0).all())
        if outcome := outcome_of(draws, given):
            outcomes[name] = outcome
        else:
            problem = f"the {name} is {draws[~np.isfinite(draws)][0]}"
    if not converged:
        outcomes = {name: _unconverged(each) for name, each in outcomes.items()}
    notes = tuple(map(printable, notes))
    return Fit(n, replicate, outcomes, problem, notes, band, False, seconds, result.details)


def _unconverged(outcome: Outcome) -> Outcome:
    found = outcome.diagnostics or Diagnostics(math.nan, math.nan, False)
    return outcome._replace(diagnostics=dataclasses.replace(found, converged=False))


def _unmasked(values: Any) -> np.ndarray:
    if values.ndim == 2 and values.shape[1] > 1:
        chains = [chain.compressed() for chain in values]
        values = np.array([chain[: min(map(len, chains))] for chain in chains])
    else:
        values = values.compressed()
    return values if values.size else np.array(np.nan)


def _draws(values: Any, what: str) -> np.ndarray:
    if isinstance(values, tuple) and 1 < len(values) < 10:
        advice = "name several outcomes in a dictionary, or return draws as an array"
        raise InputError(f"{what} is a tuple of {len(values)}; {advice}")
    try:
        draws = by_chain(values, what)
        if draws.dtype == object and values is not None:  # a Series of mixed types, or fractions
            draws = draws.astype(float)
    except InputError:
        raise
    except (ValueError, TypeError, OverflowError, AttributeError):
        draws = np.asarray(None)
    if draws.dtype.kind not in "fiub" or draws.ndim > 2 or draws.size == 0:
        found = f"an array of shape {draws.shape}" if draws.ndim else f"{values!r:.80}"
        raise InputError(
            f"{what} is {found}; return a number, draws shaped (draws,) or (chains, draws), "
            "or `ratecheck.distance` of a posterior"
        )
    return draws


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
