"""Finding the chains in other libraries' arrays, without importing those libraries."""

import re
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from ratecheck.core.errors import InputError

MOST_CHAINS = 64  # in an array without labels
REMEDY = (
    "put the chains first, as NumPyro's `get_samples(group_by_chain=True)` does, or label them "
    "`chain` and `draw` with xarray. For draws of a vector or a curve, use `ratecheck.distance`"
)
_UNLABELLED = re.compile(r"(chain|draw|sample|iteration)s?|dim_\d")  # axes that name nothing else


def counters(names: Iterable[Hashable]) -> dict[str, Hashable]:
    """The names that number chains and draws, also as Stan (`chain__`) and R (`.chain`) write them."""
    plain = {str(name).lower().strip("._"): name for name in names}
    words = ["chain", "draw", "iter", "iteration"] if "chain" in plain else ["draw"]
    return {word: plain[word] for word in words if word in plain}


def by_chain(values: Any, name: str) -> np.ndarray:
    """An array that starts with (chains, draws), unless it has fewer axes. Labels decide, if any."""
    dims, levels = getattr(values, "dims", ()), getattr(getattr(values, "index", 0), "names", ())
    if {"chain", "draw"} <= set(dims):
        return np.asarray(values.transpose("chain", "draw", ...))
    if dims and "chain" not in dims and "chain" in values.coords and values.chain.dims:
        labels = [values[each] for each in counters(values.coords).values()]
        return _unstacked(values.transpose(*values.chain.dims, ...), labels, name)
    if "chain" in (found := counters(levels)) and values.size == len(values):
        labels = [values.index.get_level_values(each) for each in found.values()]
        return _unstacked(np.ravel(values), labels, name)
    if levels[1:] or not all(_UNLABELLED.fullmatch(str(dim)) for dim in dims):
        raise InputError(
            f"{name} is indexed by {list(dims or levels)}, "
            f"and is not one value for each chain and draw; {REMEDY}"
        )
    array = np.asarray(values)
    if array.ndim > 1 and array.shape[1] > 1 and len(array) > min(array.shape[1], MOST_CHAINS):
        raise InputError(
            f"{name} has the shape {array.shape}, which would be {len(array):,} chains of "
            f"{array.shape[1]:,} draws; {REMEDY}"
        )
    return array


def _unstacked(values: Any, labels: list[Any], name: str) -> np.ndarray:
    """`labels` has each row's chain and then, if it is known, its draw."""
    lengths = np.unique(labels[0], return_counts=True)[1]
    if np.ptp(lengths):
        raise InputError(
            f"{name} has chains of {lengths.tolist()} draws; give equally many of each"
        )
    if labels[1:] and len(set(zip(*map(np.asarray, labels), strict=True))) < len(values):
        raise InputError(f"{name} has several values for one draw; {REMEDY}")
    ordered = np.asarray(values)[np.lexsort([np.asarray(each) for each in reversed(labels)])]
    return ordered.reshape(len(lengths), -1, *ordered.shape[1:])
