"""A logistic regression in PyMC. It needs the extra "[pymc]"."""

import logging
from functools import cache

import numpy as np
import pymc as pm

import ratecheck

BETA = np.array([1.0, -0.5, 0.25])
logging.getLogger("pymc").setLevel(logging.ERROR)


@cache
def compiled():
    """Once in each process. A replicate then only swaps the data."""
    with pm.Model() as model:
        x, y = pm.Data("x", np.zeros((2, 3))), pm.Data("y", [0, 1])
        pm.Bernoulli("seen", logit_p=x @ pm.Normal("beta", shape=3), observed=y)
        return model, pm.NUTS()


def trial(n, rng):
    x = rng.normal(size=(n, 3))
    y = (rng.logistic(size=n) < x @ BETA).astype(int)
    model, step = compiled()
    with model:
        pm.set_data({"x": x, "y": y})
        quiet = {"progressbar": False, "compute_convergence_checks": False}
        fit = pm.sample(300, tune=300, chains=2, cores=1, step=step, random_seed=rng, **quiet)
    return ratecheck.distance(fit, truth={"beta": BETA})


if __name__ == "__main__":
    print(ratecheck.check_rate(trial, rate="n^(-1/2)", budget=600))
