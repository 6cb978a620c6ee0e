"""Gaussian process regression with a Matérn prior of smoothness alpha, on a truth of smoothness beta.

In d dimensions the posterior contracts at n^(-min(alpha, beta)/(2 alpha + d)) (van der Vaart and
van Zanten, 2011). docs/gallery.md has the result.
"""

import numpy as np
from scipy.fft import dctn, idctn

import ratecheck

# With random signs the truth is Hölder of every order below beta. With equal ones it has a spike.
SIGNS = np.random.default_rng(0).choice([-1, 1], 2**20)


def trial(n, rng, alpha, beta, d):
    # On a regular grid in [0, 1]^d, cosines diagonalise the Matérn prior with reflecting ends.
    shape = (round(n ** (1 / d)),) * d
    frequency = np.sqrt(1 + np.sum(np.indices(shape) ** 2, axis=0))
    prior_variance = frequency ** -(2 * alpha + d)
    signs = SIGNS.reshape((round(len(SIGNS) ** (1 / d)),) * d)[tuple(map(slice, shape))]
    truth = signs * frequency ** -(beta + d / 2)

    y = idctn(truth, norm="ortho") * n**0.5 + rng.normal(size=shape)

    shrinkage = n * prior_variance / (1 + n * prior_variance)
    error = (shrinkage * dctn(y, norm="ortho") / n**0.5 - truth).ravel()  # of the posterior mean
    spread = rng.normal(size=(60, n)) * np.sqrt(shrinkage / n).ravel()
    radius = np.quantile(np.linalg.norm(spread, axis=1), 0.95)
    return {
        "l2": np.linalg.norm(error + spread, axis=1),
        "covered": np.linalg.norm(error) <= radius,
    }


def study(sizes=(256, 1024, 4096, 16384, 65536), replicates=20):
    return ratecheck.Study(
        trial,
        sizes,
        replicates=replicates,
        grid={"alpha": [0.5, 1, 1.5, 2], "beta": [1, 2], "d": [1, 2]},
        rate="n^(-min(alpha, beta)/(2*alpha + d))",
        title="Gaussian process regression",
    )


if __name__ == "__main__":
    import matplotlib.pyplot as plt

    results = study().run("ratecheck-results/gaussian-process", jobs=-1)
    print(results, results.report(), sep="\n")
    figure, (left, right) = plt.subplots(1, 2, figsize=(7, 3), layout="constrained")
    results.plot_exponents("alpha", left)
    results.plot_outcome("covered", right, against="alpha")
    figure.savefig("ratecheck-results/gaussian-process.png", dpi=130)
