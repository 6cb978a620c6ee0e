"""The assumptions of Theorem 3 on a counting process's exposure."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.random import Generator

from ratecheck.conditions.evidence import Condition, Subject, worst_of
from ratecheck.core.arrays import Floats
from ratecheck.processes import Process
from ratecheck.truths import Truth

ALPHA = 0.5
NEGLIGIBLE = 1e-6  # an exposure under this share of its largest value counts as zero
DATA_SETS, BATCH = 200, 10  # each batch of data sets gives one estimate of a moment
ORDERS = (2, 4, 8)
BOUNDED = Subject(
    "(4.2)", "The mean exposure per path lies between two positive constants.", "E[Yₜ] / n", "t"
)
CLOSE = Subject(
    "(4.3)", "The exposure per path stays within m₁/2 of its mean.", "share of data sets that stray"
)
MOMENT = Subject("(4.8)", "For every k ≥ 2, the k-th moment of ∫(Yₜ − μₙ)² is of order nᵏ.")


def stays_away_from_zero(mean_exposure: Floats) -> bool:
    """The lower bound of (4.2)."""
    return bool(mean_exposure.min() > NEGLIGIBLE * mean_exposure.max())


def exposure_conditions(
    process: Process, truth: Truth, sizes: Sequence[int], rng: Generator
) -> Iterator[Condition]:
    end = truth.breaks[-1]
    t = np.linspace(1e-9, 1, 2001) * end
    mean = process.mean_exposure(truth, t)
    finding = f"at least {mean.min():.2g}"
    yield BOUNDED.found(
        "supported" if stays_away_from_zero(mean) else "contradicted",
        finding,
        f"It is {finding}, and at most {mean.max():.2g}.",
        *(t[::50], mean[::50]),
        quantity="least mean exposure",
        value=mean.min(),
    )

    paths = ([process.simulate(truth, n, rng)[1](t) / n for _ in range(DATA_SETS)] for n in sizes)
    gaps = np.array(list(paths)) - mean
    yield CLOSE.rare(sizes, np.abs(gaps).max(axis=-1) > ALPHA * mean.min())

    per_path = np.array(sizes)[:, None] * end * np.mean(gaps**2, axis=-1)  # the integral, over n
    batches = per_path.reshape(len(sizes), -1, BATCH)
    moments = [
        MOMENT._replace(y_label=f"(moment {k})^(1/{k}) / n").bounded(
            sizes, np.mean(batches**k, axis=-1) ** (1 / k)
        )
        for k in ORDERS
    ]
    why = f"That is the worst of k = {', '.join(map(str, ORDERS))}."
    yield worst_of(moments).at_best("necessary part met", why)
