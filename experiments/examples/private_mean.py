"""A mean that is released with Laplace noise, for eps-differential privacy.

The posterior given that release contracts at n^(-1/2) + 1/(n eps): privacy is free beyond
n = 1/eps^2, and rules before it. docs/gallery.md has the result.
"""

import numpy as np

import ratecheck

TRUTH, DRAWS = 0.3, 200


def trial(n, rng, eps):
    """The data are coin tosses, and the prior is flat."""
    released = rng.binomial(n, TRUTH) + rng.laplace(0, 1 / eps)
    # Every count is as likely as any other in advance, so its posterior is the noise's law.
    counts = np.arange(max(round(released - 40 / eps), 0), min(round(released + 40 / eps), n) + 1)
    weights = np.exp(-eps * np.abs(released - counts))
    heads = rng.choice(counts, DRAWS, p=weights / weights.sum())
    return np.abs(rng.beta(1 + heads, 1 + n - heads) - TRUTH)


def study(rate="n^(-1/2) + 1/(n*eps)"):
    return ratecheck.Study(
        trial,
        grid={"eps": [1, 0.3, 0.1, 0.03, 0.01]},
        min_size=1000,
        rate=rate,
        title="A private mean",
    )


if __name__ == "__main__":
    results = study().run("ratecheck-results/private-mean")
    print(results, results.report(), sep="\n")
    results.plot_regimes("eps").figure.savefig("ratecheck-results/private-mean.png", dpi=100)
    other = ratecheck.load(results.folder, rate="n^(-1/2) + 1/(n*sqrt(eps))")
    print(*other.dependence()["reason"])
