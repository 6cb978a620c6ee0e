"""The distance from another library's posterior draws to the true parameters."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ratecheck.core.arrays import Floats
from ratecheck.core.chains import by_chain
from ratecheck.core.diagnostics import diagnose, worst
from ratecheck.core.errors import InputError, unknown
from ratecheck.core.records import UNNAMED, Measurement

NORMS = {"l1": 1, "l2": 2, "sup": np.inf}
MOST_DIAGNOSED = 50  # coordinates of a parameter; each takes 5 ms
MOST_DIVERGENT = 0.01  # of the draws of a fit that has converged
DIVERGED = "the sampler diverged; if that is in over 1% of the draws, take smaller steps"


def distance(
    fit: Any, truth: Mapping[str, ArrayLike], metric: str | Callable[..., float] = "l2"
) -> Measurement:
    """Each draw's distance to the true parameters, for a trial to return.

    The fit counts as unconverged if its chains disagree in the distance or in any of these
    parameters, or if over 1% of its draws diverged.

    Parameters
    ----------
    fit : InferenceData, DataTree, Dataset or dict
        Posterior draws by name. Arrays without labels are shaped (chains, draws, ...).
    truth : dict
        The true value of each parameter that counts: a number or an array.
    metric : str or callable, default "l2"
        "l1", "l2" or "sup", over all their coordinates together. Or a function
        `metric(draw, truth)` of two such dictionaries, which gives one draw's distance.

    Returns
    -------
    Measurement
        Its `outcomes` are "distance" and, if the sampler marks them, the number of "divergences".

    Examples
    --------
    >>> import numpy as np
    >>> fit = {"beta": np.full((4, 100, 2), [4.0, 5.0])}  # four chains that never move
    >>> found = distance(fit, truth={"beta": [1, 1]})
    >>> float(found.outcomes["distance"].mean()), found.diagnostics["distance"].converged
    (5.0, False)
    """
    posterior = getattr(fit, "posterior", fit)
    if not (isinstance(posterior, Mapping) and isinstance(truth, Mapping) and truth):
        raise InputError(
            "give an ArviZ object, a Dataset or a dictionary of draws, and the true values by name, "
            "as in distance(fit, truth={'beta': [1, 2]})"
        )
    true = {name: np.asarray(value, dtype=float) for name, value in truth.items()}
    draws = {name: _draws(posterior, name, value.shape) for name, value in true.items()}
    shape, *others = {each.shape[:2] for each in draws.values()}
    if others:
        raise InputError(f"the parameters differ in (chains, draws): {shape} and {others[0]}")

    if callable(metric):
        each = ({name: x[place] for name, x in draws.items()} for place in np.ndindex(shape))
        distances = np.array([metric(draw, true) for draw in each], dtype=float)
        if distances[0].size != 1:
            raise InputError("the metric must give one number for a draw")
    elif metric.lower() in NORMS:
        gaps = np.dstack([(draws[name] - true[name]).reshape(*shape, -1) for name in true])
        distances = np.linalg.norm(gaps, NORMS[metric.lower()], axis=-1)
    else:
        raise unknown("metric", metric, NORMS)
    distances = distances.reshape(shape)

    coordinates = (x for each in draws.values() for x in _most_apart(each))
    found = worst(map(diagnose, [distances, *coordinates]))
    statistics = getattr(fit, "sample_stats", posterior)
    for name in {"diverging", "divergent__"} & set(statistics):
        diverged = np.asarray(statistics[name])
        found = found if diverged.mean() <= MOST_DIVERGENT else replace(found, converged=False)
        outcomes = {UNNAMED: distances, "divergences": diverged.sum()}
        return Measurement(outcomes, {UNNAMED: found}, (DIVERGED,) if diverged.any() else ())
    return Measurement({UNNAMED: distances}, {UNNAMED: found})


def _draws(posterior: Mapping[str, object], name: str, shape: tuple[int, ...]) -> Floats:
    """A true value that is one number stands for every coordinate."""
    if name not in posterior:
        raise unknown("parameter", name, posterior)
    draws = by_chain(posterior[name], name).astype(float)
    if draws.ndim < 2 or draws.shape[1] < 2 or shape not in (draws.shape[2:], ()):
        needed = ", ".join(["chains", "draws", *map(str, shape)])
        raise InputError(
            f"{name} has the shape {draws.shape}, and its truth needs ({needed}), "
            f"as from NumPyro's `get_samples(group_by_chain=True)`"
        )
    return draws


def _most_apart(draws: Floats) -> Floats:
    """The coordinates in which halves of chains differ most. One that is fixed is no sign of trouble."""
    coordinates = np.moveaxis(draws.reshape(*draws.shape[:2], -1), -1, 0)
    moving = coordinates[np.ptp(coordinates, axis=(1, 2)) != 0]
    halves = np.hstack([half.mean(axis=2) for half in np.array_split(moving, 2, axis=2)])
    return moving[np.argsort(halves.std(axis=1) / moving.std(axis=(1, 2)))[-MOST_DIAGNOSED:]]
