"""True and false cases for each kind of claim beyond an upper bound in n.

A case is the keywords of a `Study`, with a true rate and a false one. Either may be None.
"""

import numpy as np
from scipy import special

from experiments.validation.textbook import DRAWS, normal_mean, sequence


def biased(bias):
    """A normal mean whose model is wrong by `bias`."""
    return lambda n, rng: np.abs(bias + rng.normal(rng.normal(), 1, DRAWS) / n**0.5)


def half_near(n, rng):
    """Half of the posterior is at n^(-1/2), and half at n^(-1/4)."""
    return rng.lognormal(rng.normal(0, 0.1), 0.2, DRAWS) * n ** -rng.choice([0.25, 0.5], DRAWS)


def slowly(n, rng):
    return rng.lognormal(rng.normal(0, 0.05), 0.1, DRAWS) / np.log(n)


def stuck_tenth(n, rng):
    return np.where(rng.random(DRAWS) < 0.1, rng.lognormal(0, 0.1, DRAWS), biased(0)(n, rng))


def wrong_model(informative):
    """The log posterior mass of N(0, 1), when `informative(n)` observations come from N(0.5, 1)."""

    def trial(n, rng):
        m = informative(n)
        return special.log_expit(-rng.normal(m / 8, m**0.5 / 2))

    return trial


def too_large_a_model(n, rng):
    """The log mass of a free mean, when it is 0. That falls only like n^(-1/2)."""
    return special.log_expit(rng.normal() ** 2 * n / (2 * n + 2) - np.log1p(n) / 2)


def mean_in(n, rng, d):
    return np.sqrt(rng.noncentral_chisquare(d, rng.chisquare(d), DRAWS) / n)


def sparse_mean(n, rng, s):
    """s means, each the largest of a hundred."""
    return np.sqrt(np.sum(special.ndtri(rng.random((DRAWS, s)) ** 0.01) ** 2, axis=1) / n)


def private_mean(n, rng, eps):
    noise = rng.normal(0, 0.3 / n**0.5) + rng.laplace(0, 1 / (n * eps))
    return np.abs(rng.normal(noise, np.sqrt(0.09 / n + 2 / (n * eps) ** 2), DRAWS))


def hodges(n, rng, t):
    """At the mean t n^(-1/4), which is where the estimator is worst."""
    theta = t * n**-0.25
    seen = rng.normal(theta, n**-0.5, DRAWS)
    return np.abs(np.where(np.abs(seen) > n**-0.25, seen, 0) - theta)


def any_smoothness(n, rng, beta):
    return sequence(1, beta)(n, rng)


def equally_hard(n, rng, theta):
    return np.abs(rng.normal(theta + rng.normal(0, n**-0.5), n**-0.5, DRAWS) - theta)


LOWER, EXACT, LOGS = {"bound": "lower"}, {"bound": "exact"}, {"log_scale": True}
EPS = {"grid": {"eps": [1, 0.1, 0.01]}}

KINDS = {
    "lower bound": [
        (half_near, LOWER, "n^(-1/2)", "n^(-1/4)"),
        (normal_mean(0, 0), LOWER, "n^(-0.6)", "n^(-0.4)"),
        (sequence(2, 1), LOWER, "n^(-1/4)", "n^(-0.15)"),
    ],
    "exact rate": [
        (sequence(1, 1), EXACT, "n^(-1/3)", "n^(-1/4)"),
        (normal_mean(0, 0), EXACT, "n^(-1/2)", "n^(-0.65)"),
        (half_near, EXACT, None, "n^(-1/4)"),
    ],
    "consistency": [
        (biased(0), {}, "o(1)", None),
        (slowly, {}, "o(1)", None),
        (sequence(1, 1, d=18), {}, "o(1)", None),
        (biased(1), {}, None, "o(1)"),
        (biased(0.2), {}, None, "o(1)"),
        (stuck_tenth, {}, None, "o(1)"),
    ],
    "inconsistency": [
        (biased(1), LOWER, "1", None),
        (biased(0.5), LOWER, "1", None),
        (biased(0), LOWER, None, "1"),
        (slowly, LOWER, None, "1"),
    ],
    "exponential": [
        (wrong_model(lambda n: n), LOGS, "exp(-c*n)", "exp(-c*n^1.25)"),
        (wrong_model(lambda n: 40 * n ** (1 / 3)), LOGS, "exp(-c*n^(1/3))", "exp(-c*n^(1/2))"),
        (too_large_a_model, LOGS, None, "exp(-c*n^(1/3))"),
    ],
    "a parameter": [
        (mean_in, {"grid": {"d": [2, 10, 100]}}, "sqrt(d/n)", "d^(1/4)/sqrt(n)"),
        (sparse_mean, {"grid": {"s": [1, 4, 16, 64]}}, "sqrt(s/n)", "1/(s*sqrt(n))"),
    ],
    "several terms": [
        (private_mean, EPS, "n^(-1/2) + 1/(n*eps)", "n^(-1/2) + 1/(n*sqrt(eps))"),
        (private_mean, EPS, "max(n^(-1/2), 1/(n*eps))", "max(n^(-2/3), 1/(n*eps))"),
    ],
    "worst case": [
        (hodges, {"worst_over": {"t": [0.25, 0.5, 1, 4]}}, "n^(-1/4)", "n^(-1/2)"),
        (any_smoothness, {"worst_over": {"beta": [0.5, 1, 2]}}, "n^(-1/6)", "n^(-1/3)"),
        (equally_hard, {"worst_over": {"theta": list(range(8))}}, "n^(-1/2)", "n^(-0.625)"),
    ],
}
