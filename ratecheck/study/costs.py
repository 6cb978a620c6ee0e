"""What fits will cost, from those at the sizes that have been run."""

from collections.abc import Mapping, Sequence

import numpy as np

from ratecheck.core.arrays import Floats

STEEPEST = 3  # the power of n that a cost may grow with


def predicted(costs: Mapping[float, float], sizes: Sequence[float]) -> Floats:
    """One fit's time or memory at these sizes. `costs` are in order towards the limit.

    Beyond them it is a constant plus a power of n. A constant can hide that power at small sizes,
    so it is read from the last two increases, and is at least the slope of the last step.
    """
    first = next(iter(costs))
    x, wanted = (np.abs(np.log(np.divide(each, first))) for each in (list(costs), sizes))
    y = np.maximum.accumulate(np.maximum(list(costs.values()), 1e-7))
    step, (before, rise) = x[-1] - x[-2], np.diff(y[-3:])
    least = np.log(y[-1] / y[-2]) / step
    power = np.log(rise / before) / step if before > 0 and rise > y[-1] / 3 else least
    power = np.clip(max(power, least), 1e-6, STEEPEST)
    growth = np.expm1(power * np.maximum(wanted - x[-1], 0)) / -np.expm1(-power * step)
    return np.exp(np.interp(wanted, x, np.log(y))) + rise * growth


def seconds_by_size(n: Floats, seconds: Floats, *, to_zero: bool) -> dict[float, float]:
    """The mean time of a fit, without the two slowest, which may have waited for imports."""
    times = {size: np.sort(seconds[n == size]) for size in sorted(set(n.tolist()), reverse=to_zero)}
    return {size: float(each[: max(len(each) - 2, 1)].mean()) for size, each in times.items()}
