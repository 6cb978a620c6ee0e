"""A conjugate model: the Beta posterior of a success probability."""

import numpy as np

TRUTH = 0.3


def trial(n: int, rng: np.random.Generator) -> np.ndarray:
    successes = rng.binomial(n, TRUTH)
    return np.abs(rng.beta(1 + successes, 1 + n - successes, 200) - TRUTH)


if __name__ == "__main__":
    import ratecheck

    print(ratecheck.assert_rate(trial, sizes=[100, 1000, 10_000], rate="n^(-1/2)", sharp=True))
