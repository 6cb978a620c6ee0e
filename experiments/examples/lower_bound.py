"""A Gaussian prior that is too rough cannot be made to contract faster by a smoother truth.

In white noise, a series prior of smoothness alpha <= beta contracts at exactly
n^(-alpha/(2 alpha + 1)), which is slower than the minimax rate (Castillo, 2008).
docs/gallery.md has the result.
"""

import numpy as np

import ratecheck

BETA = 2


def trial(n, rng, alpha):
    index = np.arange(1.0, 200 + 30 * n ** (1 / (2 * alpha + 1)))  # far beyond what the data inform
    truth, prior_variance = index ** -(BETA + 0.5), index ** -(2 * alpha + 1)
    y = truth + rng.normal(size=len(index)) / n**0.5
    shrinkage = n * prior_variance / (1 + n * prior_variance)
    draws = rng.normal(shrinkage * y, np.sqrt(shrinkage / n), (30, len(index)))
    return np.linalg.norm(draws - truth, axis=1)


def study(max_size=10**7):
    return ratecheck.Study(
        trial,
        grid={"alpha": [0.5, 1, 1.5]},
        max_size=max_size,
        cases=[
            {"name": "lower bound", "rate": "n^(-alpha/(2*alpha + 1))", "bound": "lower"},
            {
                "name": "too slow a bound",
                "rate": "n^(-alpha/(2*alpha + 2))",
                "bound": "lower",
                "expect": "violated",
            },
        ],
        title="A lower bound for a Gaussian prior",
    )


if __name__ == "__main__":
    results = study().run("ratecheck-results/lower-bound")
    print(results, results.report(), sep="\n")
    axes = results.select(check="lower bound").plot()
    axes.figure.savefig("ratecheck-results/lower-bound.png", dpi=100)
