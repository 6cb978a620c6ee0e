"""Comparing Markov chain output with known values."""

import numpy as np
from arviz_stats.base import array_stats
from scipy import stats

# A correct sampler exceeds this in one comparison out of 150,000.
Z_LIMIT = 4.5


def z_score(draws, expected, expected_error=0.0):
    """How many standard errors the mean of (chains, draws) lies from `expected`."""
    draws = np.asarray(draws, dtype=float)
    error = np.hypot(array_stats.mcse(draws, method="mean"), expected_error)
    return float((draws.mean() - expected) / max(error, 1e-12))


def moment_scores(draws, mean, sd, reference_draws=np.inf):
    """z-scores of the mean and the variance, against exact or independently sampled ones."""
    squares = (draws - mean) ** 2
    return [
        z_score(draws, mean, sd / np.sqrt(reference_draws)),
        z_score(squares, sd**2, squares.std() / np.sqrt(reference_draws)),
    ]


def calibration_p(ranks):
    """The p-value of "these posterior ranks of true values are uniform", in place and in spread."""
    ranks = np.asarray(ranks)
    folded = np.abs(2 * ranks - 1)
    return 2 * min(stats.kstest(each, "uniform").pvalue for each in (ranks, folded))
