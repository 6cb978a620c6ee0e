"""Both jobs in ratecheck. Its diagnostics and the densities are timed too, but not compilation."""

import sys
import time

import numpy as np
import pandas as pd

from ratecheck.models import GaussianDP, MonotoneDP

x, grid = np.loadtxt("data.txt"), np.loadtxt("grid.txt")
settings = next(pd.read_csv("settings.csv").itertuples())

model = (
    MonotoneDP(upper=settings.upper, shape=settings.shape, gamma=settings.rate, mass=settings.mass)
    if sys.argv[1] == "monotone"
    else GaussianDP(
        mass=settings.mass,
        base=(settings.mean, settings.variance),
        variance_prior=(settings.shape, settings.scale),
    )
)
model.fit(x[:: 1 + len(x) // 500], rng=0, draws=10).density(grid)
start = time.process_time()
densities = model.fit(x, rng=1, chains=settings.chains, draws=settings.draws).density(grid)
print(time.process_time() - start, len(grid))
densities.tofile("densities.bin")
