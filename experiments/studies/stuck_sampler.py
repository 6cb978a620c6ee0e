"""A negative control: chains that never move, though their distances have the claimed rate."""

import numpy as np


def trial(n: int, rng: np.random.Generator) -> np.ndarray:
    """Four chains of a normal mean's posterior, whose steps are far too small to leave the start."""
    starts = rng.normal(rng.normal(0, n**-0.5), n**-0.5, (4, 1))
    return np.abs(starts + np.cumsum(rng.normal(0, 1e-3 * n**-0.5, (4, 250)), axis=1))
