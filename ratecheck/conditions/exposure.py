"""The assumptions of Theorem 3 on a counting process's exposure."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.random import Generator

from ratecheck.conditions.evidence import Condition, Subject
from ratecheck.conditions.general import BATCHES
from ratecheck.processes import Process
from ratecheck.truths import Truth

ALPHA = 0.5
DATA_SETS = 400  # the moment is heavy-tailed, and 100 would decide (4.8) only half the time
BOUNDED = Subject(
    "(4.2)", "The mean exposure per path lies between two positive constants.", "E[Yₜ] / n", "t"
)
CLOSE = Subject(
    "(4.3)", "The exposure per path stays within m₁/2 of its mean.", "share of data sets that stray"
)
MOMENT = Subject(
    "(4.8)", "The k-th moment of ∫(Yₜ − μₙ)² is of order nᵏ; here k = 2.", "moment / n²"
)


def exposure_conditions(
    process: Process, truth: Truth, sizes: Sequence[int], rng: Generator
) -> Iterator[Condition]:
    end = truth.breaks[-1]
    t = np.linspace(1e-9, 1, 2001) * end
    mean = process.mean_exposure(truth, t)
    reason = f"It lies between {mean.min():.3g} and {mean.max():.3g}."
    yield BOUNDED.found(
        "supported" if mean.min() > 1e-6 * mean.max() else "contradicted",
        reason,
        t[::50],
        mean[::50],
    )

    gaps = np.array(
        [
            [process.simulate(truth, n, rng)[1](t) / n - mean for _ in range(DATA_SETS)]
            for n in sizes
        ]
    )
    yield CLOSE.rare(sizes, np.abs(gaps).max(axis=-1) > ALPHA * mean.min())
    squares = (np.array(sizes)[:, None] * end * np.mean(gaps**2, axis=-1)) ** 2
    yield MOMENT.bounded(
        sizes,
        np.transpose([part.mean(axis=1) for part in np.array_split(squares, 2 * BATCHES, axis=1)]),
    )
