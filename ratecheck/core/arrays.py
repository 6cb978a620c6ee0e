"""Array types, and the conversion of users' numbers to them."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ratecheck.core.errors import InputError

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]


def column(values: ArrayLike, name: str) -> Floats:
    """`values` as a one-dimensional array of floats. A table of one column counts as one."""
    try:
        array = np.asarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be numbers: {error}") from None
    if isinstance(values, np.ma.MaskedArray):
        array = np.where(np.ma.getmaskarray(values), np.nan, array)
    if array.squeeze().ndim > 1:
        raise InputError(f"{name} must be one column of numbers, not of shape {array.shape}")
    return array.ravel()


def refuse(bad: Flags, values: Floats, name: str, problem: str) -> None:
    """Raise, naming the first offender and their number, if any of `values` is `bad`."""
    if bad.any():
        first, count = int(bad.argmax()), int(bad.sum())
        others = f" (the first of {count:,})" if count > 1 else ""
        raise InputError(f"{name}[{first}] is {values[first]:.15g}{others}: {problem}")


def observations(x: ArrayLike) -> Floats:
    """Data to fit: at least one number, and every one finite."""
    data = column(x, "x")
    if len(data) == 0:
        raise InputError("there are no data to fit")
    refuse(~np.isfinite(data), data, "x", "remove missing (NaN) and infinite values before fitting")
    return data


def observations_up_to(upper: float, x: ArrayLike) -> Floats:
    data = observations(x)
    outside = (data < 0) | (data > upper)
    refuse(outside, data, "x", f"the data must lie in [0, upper] = [0, {upper:.15g}]")
    return data


def grid_points(grid: ArrayLike) -> Floats:
    points = column(grid, "grid")
    refuse(np.isnan(points), points, "grid", "it must be a number")
    return points
