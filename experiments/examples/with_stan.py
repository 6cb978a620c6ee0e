"""A logistic regression in Stan. It needs CmdStanPy, xarray and CmdStan."""

import logging
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from cmdstanpy import CmdStanModel

import ratecheck

BETA = np.array([1.0, -0.5, 0.25])
MODEL = CmdStanModel(stan_file=Path(__file__).with_suffix(".stan"))  # before any worker starts
logging.getLogger("cmdstanpy").setLevel(logging.ERROR)


def trial(n, rng):
    x = rng.normal(size=(n, 3))
    y = (rng.logistic(size=n) < x @ BETA).astype(int)
    options = {"chains": 2, "parallel_chains": 1, "iter_warmup": 300, "iter_sampling": 300}
    with TemporaryDirectory() as folder:
        data, seed = {"n": n, "x": x, "y": y}, int(rng.integers(2**31))
        fit = MODEL.sample(data, seed=seed, output_dir=folder, show_progress=False, **options)
        draws = {**fit.draws_xr(), "diverging": fit.method_variables()["divergent__"]}
    return ratecheck.distance(draws, truth={"beta": BETA})


if __name__ == "__main__":
    print(ratecheck.check_rate(trial, rate="n^(-1/2)", budget=600))
