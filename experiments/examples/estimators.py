"""Two frequentist estimators of a density, from SciPy and NumPy. estimators.toml compares them."""

import numpy as np
from scipy import stats


def kernel(x: np.ndarray, grid: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return stats.gaussian_kde(x)(grid)


def histogram(x: np.ndarray, grid: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return stats.rv_histogram(np.histogram(x, "scott"), density=False).pdf(grid)
