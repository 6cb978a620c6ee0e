"""Hodges' estimator: the sample mean, or zero if that is smaller than n^(-1/4).

At every fixed mean its error falls like n^(-1/2), but at the worst mean only like n^(-1/4).
docs/gallery.md has the result.
"""

import ratecheck


def at_mean(n, rng, theta):
    mean = rng.normal(theta, n**-0.5)
    return abs(mean * (abs(mean) > n**-0.25) - theta)


def near_zero(n, rng, t):
    """A worst case over all means must move with n, so this one is t times the threshold."""
    return at_mean(n, rng, t * n**-0.25)


def study():
    worst = {"trial": near_zero, "worst_over": {"t": [0, 0.25, 0.5, 0.75, 1, 2]}}
    return ratecheck.Study(
        cases=[
            {
                "name": "pointwise",
                "trial": at_mean,
                "grid": {"theta": [0.3, 1]},
                "rate": "n^(-1/2)",
            },
            {"name": "uniformly, root n", "rate": "n^(-1/2)", "expect": "violated", **worst},
            {"name": "uniformly", "rate": "n^(-1/4)", "bound": "exact", **worst},
        ],
        title="Hodges' estimator",
    )


if __name__ == "__main__":
    results = study().run("ratecheck-results/hodges")
    print(results, results.report(), sep="\n")
    results.plot().figure.savefig("ratecheck-results/hodges.png", dpi=100)
