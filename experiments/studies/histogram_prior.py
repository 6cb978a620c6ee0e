"""A prior that does not adapt: a random histogram whose bins suit smoothness 1, whatever the truth."""

import numpy as np

DRAWS = 40


def fit(x, grid, rng):
    """Dirichlet(1, ..., 1) weights on bins of width 2 n^(-1/3). The posterior is exact."""
    width = 2 * len(x) ** (-1 / 3)
    bins = ((grid - grid[0]) / width).astype(int)
    counts = np.bincount(
        ((x - grid[0]) / width).astype(int).clip(0, bins[-1]), minlength=bins[-1] + 1
    )
    return rng.dirichlet(1 + counts, DRAWS)[:, bins] / width
