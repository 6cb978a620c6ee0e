"""Maximum marginal likelihood in one dimension."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize_scalar


def argmax(objective: Callable[[float], float], low: float, high: float) -> float:
    """A grid first, since a marginal likelihood can have several peaks, and then a refinement."""
    grid = np.linspace(low, high, 25)
    best = int(np.argmax([objective(x) for x in grid]))
    bounds = grid[max(best - 1, 0)], grid[min(best + 1, len(grid) - 1)]
    return float(minimize_scalar(lambda x: -objective(x), bounds=bounds, method="bounded").x)
