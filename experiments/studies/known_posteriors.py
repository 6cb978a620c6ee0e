"""Posteriors for which it is known whether a claimed rate is true. They test the verdict itself.

Each is a trial. Distances are n^(-1/2) times noise, unless its name says otherwise. "Stuck" is a
distance near 0.5 at every n.
"""

import numpy as np

DRAWS = 200


def narrow(n, rng, power=0.5):
    return n**-power * rng.lognormal(0, 0.1) * rng.lognormal(0, 0.1, DRAWS)


def normal_mean(n, rng):
    return np.abs(rng.normal(rng.normal(), 1, DRAWS)) / n**0.5


def point_estimate(n, rng):
    return abs(rng.normal()) / n**0.5


def cauchy(n, rng):
    return np.abs(rng.normal() + rng.standard_cauchy(DRAWS)) / n**0.5


def stuck(n, rng):
    return narrow(n, rng, 0) / 2


def mass(share, other=stuck, usual=narrow):
    """A posterior in which each draw is from `other` with the probability `share(n)`."""
    return lambda n, rng: np.where(rng.random(DRAWS) < share(n), other(n, rng), usual(n, rng))


def data_sets(share, other=stuck, usual=narrow):
    """A procedure that gives `other` on a data set with the probability `share(n)`."""
    return lambda n, rng: (other if rng.random() < share(n) else usual)(n, rng)


def at_one(n, rng):
    return narrow(n, rng, 0)


def at_power(power):
    return lambda n, rng: narrow(n, rng, power)


vanishing_mass = mass(lambda n: 0.3 * n**-0.25, at_one)
stuck_mass = mass(lambda n: 0.1)
stuck_data_sets = data_sets(lambda n: 0.2)
slow_data_sets = data_sets(lambda n: 0.25, at_power(0.25))

TRUE = {
    "narrow, 10% noise": (narrow, "n^(-1/2)"),
    "normal mean": (normal_mean, "n^(-1/2)"),
    "Cauchy": (cauchy, "n^(-1/2)"),
    "mass 0.3 n^(-1/4) at distance 1": (vanishing_mass, "n^(-1/2)"),
    "a share 2 n^(-0.4) of data sets at distance 1": (
        data_sets(lambda n: 2 * n**-0.4, at_one),
        "n^(-1/2)",
    ),
    "mass n^(-1/4) at distance 1": (mass(lambda n: n**-0.25, at_one), "n^(-1/2)"),
    "mass 1/log n at distance 1": (mass(lambda n: 1 / np.log(n), at_one), "n^(-1/2)"),
    "10% of each posterior 30 times further out": (
        mass(lambda n: 0.1, lambda n, rng: 30 * narrow(n, rng)),
        "n^(-1/2)",
    ),
    "10% of data sets at n^(-1/3)": (data_sets(lambda n: 0.1, at_power(1 / 3)), "n^(-1/3)"),
    "noise that widens from 10% to 40%, then stays": (
        lambda n, rng: narrow(n, rng) * rng.lognormal(0, 0.4 - 0.3 * (256 / n) ** 0.5),
        "n^(-1/2)",
    ),
    "one number with a Cauchy error": (
        lambda n, rng: abs(rng.standard_cauchy()) / n**0.5,
        "n^(-1/3)",
    ),
}
FALSE = {
    "10% of each posterior stuck": (stuck_mass, "n^(-1/3)"),
    "20% of data sets stuck": (stuck_data_sets, "n^(-1/3)"),
    "10% of data sets stuck": (data_sets(lambda n: 0.1), "n^(-1/3)"),
    "25% of data sets at n^(-1/4)": (slow_data_sets, "n^(-0.4)"),
    "1% of each posterior stuck": (mass(lambda n: 0.01), "n^(-1/3)"),
    "5% of data sets stuck": (data_sets(lambda n: 0.05), "n^(-1/3)"),
    "10% of data sets at n^(-0.4)": (data_sets(lambda n: 0.1, at_power(0.4)), "n^(-1/2)"),
    "10% of a normal mean's posterior at n^(-1/4)": (
        mass(lambda n: 0.1, at_power(0.25), normal_mean),
        "n^(-1/2)",
    ),
    "10% of point estimates stuck": (
        data_sets(lambda n: 0.1, lambda n, rng: stuck(n, rng)[0], point_estimate),
        "n^(-1/3)",
    ),
    "mass 0.05 + 0.3 n^(-1/4) stuck": (mass(lambda n: 0.05 + 0.3 * n**-0.25), "n^(-1/3)"),
    "15% of data sets stuck from n = 10^5 on": (data_sets(lambda n: 0.15 * (n > 1e5)), "n^(-1/3)"),
    "20% of data sets with 20% of their mass stuck": (
        data_sets(lambda n: 0.2, mass(lambda n: 0.2)),
        "n^(-1/3)",
    ),
}
