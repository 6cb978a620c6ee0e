"""Thirty more exact posteriors and estimators with proved rates, in the form of textbook.py."""

import numpy as np
from scipy import special

from experiments.validation.textbook import DRAWS, normal_mean, sequence, singular


def poisson_mean(n, rng):
    """The prior is worth 200 observations, and its mean is twice the truth."""
    return np.abs(rng.gamma(400 + rng.poisson(n), 1 / (200 + n), DRAWS) - 1)


def exponential_rate(n, rng):
    return np.abs(rng.gamma(n, 1 / rng.gamma(n), DRAWS) - 1)


def coin(n, rng):
    heads = rng.binomial(n, 0.5)
    return np.abs(rng.beta(100 + heads, 300 + n - heads, DRAWS) - 0.5)


def log_odds_ratio(n, rng):
    cells = np.array([0.01, 0.09, 0.09, 0.81])
    logs = np.log(rng.gamma(0.5 + rng.multinomial(n, cells), size=(DRAWS, 4)))
    return np.abs(logs @ [1, -1, -1, 1])


def threshold(n, rng):
    """The lower end of a shifted exponential law."""
    return np.abs(rng.exponential() - rng.exponential(size=DRAWS)) / n


def tail_index(n, rng):
    """From the n^(2/3) largest values, whose index is off by n^(-1/3)."""
    k = int(n ** (2 / 3))
    return np.abs(rng.gamma(k, (1 + n ** (-1 / 3)) / rng.gamma(k), DRAWS) - 1)


def squared_norm(length, dimensions):
    def trial(n, rng):
        seen = rng.noncentral_chisquare(dimensions, n * length**2)
        return np.abs(rng.noncentral_chisquare(dimensions, seen, DRAWS) / n - length**2)

    return trial


def cells(count, distance):
    p = np.full(count, 1 / count)
    return lambda n, rng: distance(p, rng.dirichlet(1 + rng.multinomial(n, p), 20)).sum(axis=1)


def trend(n, rng):
    """The slope of a line in time."""
    return np.abs(rng.normal(rng.normal(), 1, DRAWS)) / np.sqrt(n * (n * n - 1.0) / 12)


def sieve(beta):
    """A flat prior on the first K coordinates, where K is a power of two."""

    def trial(n, rng):
        k = 2 ** int(np.log2(n) / (2 * beta + 1))
        inside = rng.noncentral_chisquare(k, rng.chisquare(k), 20) / n
        return np.sqrt(inside + special.zeta(2 * beta + 1, k + 1))

    return trial


def local_mean(n, rng):
    """The value at 0 of x^2, from a window of half-width n^(-1/5)."""
    h = n**-0.2
    return np.abs(h * h / 3 + rng.normal(rng.normal(), 1, DRAWS) / np.sqrt(2 * n * h))


def median(n, rng):
    """Of a uniform law, under the Bayesian bootstrap."""
    ranks = rng.binomial(n - 1, 0.5, DRAWS) + 1
    steps = np.diff(np.unique(ranks), prepend=0, append=n + 1)
    ordered = np.cumsum(rng.gamma(steps))
    return np.abs(ordered[np.searchsorted(np.unique(ranks), ranks)] / ordered[-1] - 0.5)


def largest_of_n(n, rng):
    """The largest of n estimated means, each from n observations."""
    return -special.ndtri(-np.expm1(np.log(rng.random()) / n) / 2) / np.sqrt(n)


def at_boundary(n, rng):
    """A mean of 0 that is known not to be negative."""
    seen = rng.normal()
    return (seen - special.ndtri(rng.random(DRAWS) * special.ndtr(seen))) / np.sqrt(n)


def spike_and_slab(n, rng):
    """The truth, 0.1, is first taken for zero."""
    seen = rng.normal(0.1, n**-0.5)
    slab = special.expit(n * n * seen**2 / (2 * n + 2) - np.log1p(n) / 2)
    draws = rng.normal(seen * n / (n + 1), (n + 1) ** -0.5, DRAWS)
    return np.abs(np.where(rng.random(DRAWS) < slab, draws, 0) - 0.1)


def tempered(n, rng):
    return np.abs(rng.normal(rng.normal(0, n**-0.5), (0.01 * n + 1) ** -0.5, DRAWS))


def heat_equation(n, rng):
    """Recovering an initial state of smoothness 1, when the gain is exp(-i / 10)."""
    i = np.arange(1.0, 400)
    gain, prior = np.exp(-i / 10), i**-3.0
    shrink = n * prior * gain**2 / (1 + n * prior * gain**2)
    centre = (shrink - 1) * i**-1.5 + shrink / gain * rng.normal(size=len(i)) / n**0.5
    draws = rng.normal(centre, np.sqrt(prior * (1 - shrink)), (10, len(i)))
    return np.sqrt((draws**2).sum(axis=1) + 2 * special.zeta(3, 400))


CASES = {
    "Poisson mean, prior in conflict": (poisson_mean, 1 / 2, 0),
    "exponential rate": (exponential_rate, 1 / 2, 0),
    "coin, prior in conflict": (coin, 1 / 2, 0),
    "log odds ratio, rare cell": (log_odds_ratio, 1 / 2, 0),
    "threshold": (threshold, 1, 0),
    "tail index": (tail_index, 1 / 3, 0),
    "squared mean at zero": (squared_norm(0, 1), 1, 0),
    "squared norm, 50 dimensions": (squared_norm(1, 50), 1 / 2, 0),
    "Kullback-Leibler, 10 cells": (cells(10, special.kl_div), 1, 0),
    "total variation, 300 cells": (cells(300, lambda p, q: np.abs(p - q)), 1 / 2, 0),
    "trend in time": (trend, 3 / 2, 0),
    "chance of a new species": (lambda n, rng: rng.beta(300, n, DRAWS), 1, 0),
    "sequence, smoothness 1/2": (sequence(0.5, 0.5), 1 / 4, 0),
    "sequence, prior too rough": (sequence(0.5, 2), 1 / 4, 0),
    "sequence, small signal": (sequence(1, 1, scale=0.1), 1 / 3, 0),
    "inverse problem, smoothness 2": (sequence(2, 2, p=2), 2 / 9, 0),
    "singular, cubic": (singular(0.5, 3), 1 / 6, 0),
    "heat equation": (heat_equation, 0, -1),
    "dyadic sieve, smoothness 1": (sieve(1), 1 / 3, 0),
    "dyadic sieve, smoothness 2": (sieve(2), 2 / 5, 0),
    "local mean": (local_mean, 2 / 5, 0),
    "sample mean, one number": (lambda n, rng: abs(rng.normal()) / n**0.5, 1 / 2, 0),
    "median": (median, 1 / 2, 0),
    "largest of n means": (largest_of_n, 1 / 2, 1 / 2),
    "mean at a boundary": (at_boundary, 1 / 2, 0),
    "root of a mean at a boundary": (lambda n, rng: np.sqrt(at_boundary(n, rng)), 1 / 4, 0),
    "spike and slab": (spike_and_slab, 1 / 2, 0),
    "tempered posterior": (tempered, 1 / 2, 0),
    "long memory": (lambda n, rng: normal_mean(3, 0)(n**0.4, rng), 1 / 5, 0),
    "normal mean, prior worth 3,000": (normal_mean(3000, 0.05), 1 / 2, 0),
}
