"""A PyMC model of a Poisson mean. It needs the extra "[pymc]"."""

from functools import cache

import numpy as np
import pymc as pm

TRUTH = 4.0


@cache
def build() -> tuple[pm.Model, pm.NUTS]:
    """Compile once in each process; a replicate then only swaps the data."""
    with pm.Model() as model:
        mean = pm.LogNormal("mean", 1, 1)
        pm.Poisson("total", pm.Data("n", 1) * mean, observed=pm.Data("count", 1))
        return model, pm.NUTS()


def trial(n: int, rng: np.random.Generator) -> np.ndarray:
    model, step = build()
    with model:
        pm.set_data({"n": n, "count": rng.poisson(n * TRUTH)})
        options = {"progressbar": False, "compute_convergence_checks": False}
        fit = pm.sample(400, tune=300, chains=2, cores=1, step=step, random_seed=rng, **options)
    return abs(fit.posterior["mean"] - TRUTH)  # it has chains, so it gets R-hat and ESS


if __name__ == "__main__":
    import ratecheck

    print(
        ratecheck.check_rate(
            trial, sizes=[10, 1000, 100_000], replicates=20, rate="n^(-1/2)", tolerance=0.05
        )
    )
