"""What the benchmarks share: effective draws per CPU second, and a Markdown table of them."""

import time
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from ratecheck.arrays import Floats
from ratecheck.diagnostics import diagnose


class Speed(NamedTuple):
    """One sampler on one data set."""

    per_second: float
    rhat: float
    mean: float  # of the distance, to show that the samplers agree


def measure(sample: Callable[[], Floats]) -> Speed:
    """Time a function that warms up, samples and returns distances shaped (chains, draws)."""
    with threadpool_limits(1):
        start = time.process_time()
        distances = sample()
        seconds = time.process_time() - start
    return speed(distances, seconds)


def speed(distances: Floats, seconds: float) -> Speed:
    found = diagnose(distances)
    return Speed(found.ess / seconds, found.rhat, float(distances.mean()))


def typical(speeds: Iterable[Speed]) -> Speed:
    """The median speed, the worst R-hat and the mean distance over data sets."""
    per_second, rhat, mean = np.array(list(speeds)).T
    return Speed(float(np.median(per_second)), rhat.max(), mean.mean())


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*headings: str) -> None:
    print_row(*headings)
    print_row(*["---"] * len(headings))
