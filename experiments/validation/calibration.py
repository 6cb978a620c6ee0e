"""Calibration of GaussianDP on data drawn from its own prior.

python experiments/validation/calibration.py [--n N] [--fits K] [--noise SCALE] [--draws D] [--chains C]

If the sampler is right, the true sigma and the true density at 0 fall in their 90% posterior
intervals in 90% of the fits. Without --draws, each fit runs until it passes its diagnostics.
"""

import argparse

import numpy as np
from joblib import Parallel, delayed
from scipy import stats

from ratecheck.models import GaussianDP
from ratecheck.truths import Laplace, Truth


def gaussian_ranks(seed: int, n: int, noise: Truth | None, **length: int) -> tuple[float, float]:
    """The posterior probability below the true sigma, and below the true density at 0."""
    rng = np.random.default_rng(seed)
    sticks = rng.beta(1, 1, 80)
    weights = sticks * np.append(1, np.cumprod(1 - sticks[:-1]))
    atoms, sigma = rng.normal(size=80), 1 / rng.gamma(3)
    x = rng.choice(atoms, n, p=weights / weights.sum()) + sigma * rng.normal(size=n)
    if noise:
        x += noise.sample(n, rng)
    posterior = GaussianDP(base=(0, 1), sigma_prior=(3, 1), noise=noise).fit(x, rng=rng, **length)
    at_zero = weights @ stats.norm.pdf(atoms, 0, sigma)
    return np.mean(posterior.trace["sigma"] < sigma), np.mean(posterior.density([0]) < at_zero)


def main() -> None:
    from statsmodels.stats.proportion import proportion_confint

    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in (
        ("n", 100_000),
        ("fits", 400),
        ("draws", None),
        ("chains", 2),
        ("jobs", -1),
    ):
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--noise", type=float, help="the scale of Laplace noise")
    given = parser.parse_args()
    noise = Laplace(scale=given.noise) if given.noise else None
    GaussianDP().compile()
    ranks = Parallel(given.jobs)(
        delayed(gaussian_ranks)(seed, given.n, noise, draws=given.draws, chains=given.chains)
        for seed in range(given.fits)
    )
    for name, each in zip(("sigma", "f(0)"), np.transpose(ranks), strict=True):
        covered = np.sum(np.abs(each - 0.5) < 0.45)
        low, high = proportion_confint(covered, len(each), method="beta")
        print(
            f"{name}: 90% intervals cover {covered / len(each):.1%} [{low:.1%}, {high:.1%}]; "
            f"uniform ranks, p = {stats.kstest(each, 'uniform').pvalue:.2f}"
        )


if __name__ == "__main__":
    main()
