"""A logistic regression in NumPyro."""

import jax
import numpy as np
import numpyro
import numpyro.distributions as dist
from numpyro.infer import MCMC, NUTS

import ratecheck

BETA = np.array([1.0, -0.5, 0.25])


def model(x, y):
    beta = numpyro.sample("beta", dist.Normal().expand([3]))
    numpyro.sample("seen", dist.Bernoulli(logits=x @ beta), obs=y)


@jax.jit
def sample(key, x, y):
    """JAX compiles the whole run, once for each size in each process."""
    options = {"num_chains": 2, "chain_method": "vectorized", "progress_bar": False}
    mcmc = MCMC(NUTS(model), num_warmup=300, num_samples=300, **options)
    mcmc.run(key, x, y)
    return mcmc.get_samples(group_by_chain=True) | mcmc.get_extra_fields(group_by_chain=True)


def trial(n, rng):
    x = rng.normal(size=(n, 3))
    y = (rng.logistic(size=n) < x @ BETA).astype(int)
    fit = sample(jax.random.key(rng.integers(2**31)), x, y)
    return ratecheck.distance(fit, truth={"beta": BETA})


if __name__ == "__main__":
    print(ratecheck.check_rate(trial, rate="n^(-1/2)", budget=600))
