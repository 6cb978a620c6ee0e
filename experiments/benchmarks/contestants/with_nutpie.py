"""Both jobs in PyMC, sampled by nutpie. Building and compiling the model are not timed.

NUTS needs a continuous target, so the sticks are truncated and the allocations summed out.
"""

import sys
import time
import warnings
from contextlib import suppress

import numpy as np
import nutpie
import pandas as pd
import pymc as pm
import pytensor.tensor as pt
from pytensor.gradient import disconnected_grad

warnings.filterwarnings("ignore", "Found chain dimension")  # of a chain that is still in warm-up
WARM_UP = 300
# No step is small enough for a jump in the target, so the monotone job must accept less.
TARGET_ACCEPT = {"gaussian": 0.8, "monotone": 0.4}
x, settings = np.loadtxt("data.txt"), next(pd.read_csv("settings.csv").itertuples())


def gaussian(weights: pt.TensorVariable) -> list[pt.TensorVariable]:
    positions = pm.Normal("positions", settings.mean, settings.variance**0.5, shape=settings.atoms)
    sigma = pt.sqrt(pm.InverseGamma("sigma2", settings.shape, settings.scale, shape=1))
    kernels = pt.exp(-0.5 * ((x[:, None] - positions) / sigma) ** 2)
    pm.Potential("data", pt.log(kernels @ weights).sum() - len(x) * pt.log(sigma[0]))
    return [weights, positions, sigma]


def monotone(weights: pt.TensorVariable) -> list[pt.TensorVariable]:
    """The first stick is the largest observation's own, so NUTS meets no wall where f is zero.

    Counts between atoms are exact. They have no gradient, so they borrow a smoothed one.
    """
    first = 1 / (1 / x[-1] - 1 / settings.upper) + pm.HalfFlat("excess", shape=1)
    pm.Potential("first", pm.logp(pm.Gamma.dist(settings.shape, settings.rate), first))
    z = pt.concatenate(
        [first, pm.Gamma("z", settings.shape, settings.rate, shape=settings.atoms - 1)]
    )
    positions = 1 / (1 / z + 1 / settings.upper)
    order = pt.argsort(positions)
    ascending = positions[order]
    heights = pt.cumsum((weights[order] / ascending)[::-1])[::-1]

    others = x[:-1]
    ranks = np.linspace(0, len(others) - 1, round(len(x) ** 0.8)).astype(int)
    smooth = pt.interp(ascending, others[ranks], ranks + 1.0)
    exact = pt.searchsorted(others, disconnected_grad(ascending), side="right")
    below = exact + smooth - disconnected_grad(smooth)
    counts = below - pt.concatenate([[0.0], below[:-1]])
    pm.Potential("data", counts @ pt.log(heights) - pt.log(positions[0]))
    return [weights, positions]


def run_chain(model: object, seed: int) -> tuple[np.ndarray, float]:
    """The draws made in one chain's share of the time, and the CPU seconds that they took."""
    start = time.process_time()
    sampler = nutpie.sample(
        model,
        draws=10**6,
        tune=WARM_UP,
        chains=1,
        seed=seed,
        progress_bar=False,
        blocking=False,
        target_accept=TARGET_ACCEPT[sys.argv[1]],
    )
    with suppress(TimeoutError):
        sampler.wait(timeout=settings.seconds / settings.chains)
    seconds = time.process_time() - start
    return sampler.abort().posterior["atoms"].to_numpy()[0], seconds


with pm.Model() as model:
    sticks = pm.Beta("sticks", 1, settings.mass, shape=settings.atoms - 1)
    weights = pt.concatenate([sticks, [1]]) * pt.concatenate([[1], pt.cumprod(1 - sticks)])
    job = {"gaussian": gaussian, "monotone": monotone}[sys.argv[1]]
    pm.Deterministic("atoms", pt.concatenate(job(weights)))

compiled = nutpie.compile_pymc_model(model)
chains, seconds = zip(*(run_chain(compiled, seed) for seed in range(settings.chains)), strict=True)
np.array([chain[: min(map(len, chains))] for chain in chains]).tofile("atoms.bin")
print(sum(seconds), chains[0].shape[1])
