"""Sparse normal means: s of p are not zero, and each is seen once with standard normal noise.

A spike-and-slab posterior contracts at the minimax rate sqrt(s log(p/s)/p), in root mean square
(Castillo and van der Vaart, 2012). Here its prior is told the true share s/p, which that paper's is not.
The posterior whose mode is the lasso does not (Castillo, Schmidt-Hieber and van der Vaart, 2015).
docs/gallery.md has the result.
"""

import numpy as np
from scipy.special import expit, log_ndtr, ndtri_exp

import ratecheck

DRAWS = 20


def laplace_posterior(y, rate, rng):
    """Draws of each mean under a Laplace prior, and the log Bayes factor of that prior against 0."""
    # The posterior is a mixture of a normal cut to the positive side and one cut to the negative.
    up, down = (log_ndtr(side * y - rate) + (side * y - rate) ** 2 / 2 for side in (1, -1))
    side = np.where(rng.random(y.shape) < expit(up - down), 1, -1)
    centre = side * y - rate
    draws = side * (centre - ndtri_exp(log_ndtr(centre) - rng.exponential(size=y.shape)))
    return draws, np.logaddexp(up, down) + np.log(rate * np.sqrt(np.pi / 2))


def simulate(p, s, rng):
    """The signals are at the edge of detection, where they are hardest to estimate."""
    truth = np.sqrt(2 * np.log(p / s)) * (np.arange(p) < s)
    return truth, np.tile(truth + rng.normal(size=p), (DRAWS, 1))


def spike_and_slab(p, rng, s):
    truth, y = simulate(p, s, rng)
    slab, log_factor = laplace_posterior(y, 1, rng)
    in_slab = rng.random(y.shape) < expit(log_factor + np.log(s / (p - s)))
    return np.sqrt(np.mean((slab * in_slab - truth) ** 2, axis=1))


def lasso(p, rng, s):
    truth, y = simulate(p, s, rng)
    draws, _ = laplace_posterior(y, np.sqrt(2 * np.log(p)), rng)
    return np.sqrt(np.mean((draws - truth) ** 2, axis=1))


def study(sizes=(500, 2000, 8000, 32_000), replicates=30):
    return ratecheck.Study(
        sizes=sizes,
        variable="p",
        replicates=replicates,
        grid={"s": [10, 30, 90]},
        rate="sqrt(s*log(p/s)/p)",
        cases=[
            {"name": "spike and slab", "trial": spike_and_slab},
            {"name": "Laplace", "trial": lasso, "expect": "violated"},
        ],
        title="Sparse normal means",
    )


if __name__ == "__main__":
    results = study().run("ratecheck-results/sparse-means", jobs=-1)
    print(results, results.report(), sep="\n")
    results.plot().figure.savefig("ratecheck-results/sparse-means.png", dpi=100)
