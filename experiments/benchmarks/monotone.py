"""Effective draws of the L1 distance per CPU second, warm-up included, for MonotoneDP.

python experiments/benchmarks/monotone.py [--sketches FOLDER]

With a folder that holds monotone_sketch.py, that sampler runs on the same data and prior.
"""

import argparse
from functools import partial
from pathlib import Path
from types import ModuleType

import numpy as np
from timing import import_from, measure, print_header, print_row, typical

from ratecheck.arrays import Floats
from ratecheck.models import MonotoneDP
from ratecheck.truths import Exponential

TRUTH = Exponential()
MODEL = MonotoneDP(upper=8, shape=2, gamma=0.6667, mass=1)
SIZES = (500, 2000, 20_000, 10**6)
DATA_SEEDS = range(100, 105)
DRAWS = 3000


def ours(x: Floats) -> Floats:
    return MODEL.fit(x, rng=0, chains=2, draws=DRAWS).distance(TRUTH, "l1")


def sketch(module: ModuleType, x: Floats) -> Floats:
    """The sketch with its own settings: 1,000 sweeps of warm-up, and starts of 2 and 60 atoms."""
    grid = (np.arange(1000) + 0.5) * 8 / 1000
    prior, moves = (8.0, 2.0, 0.6667, 1.0, False), int(12 * len(x) ** (1 / 3))
    rest = (grid, TRUTH.density(grid), np.random.default_rng(0), False)
    runs = [module.run(np.sort(x), *prior, 1000 + DRAWS, moves, k, *rest) for k in (2, 60)]
    return np.array([trace[1000:, 0] for trace, _ in runs])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sketches", type=Path)
    samplers = {"ratecheck": ours}
    if folder := parser.parse_args().sketches:
        samplers["sketch"] = partial(sketch, import_from(folder, "monotone_sketch"))
    for sampler in samplers.values():  # compile
        sampler(TRUTH.sample(100, np.random.default_rng(0)))

    print_header("n", "sampler", "ESS/s", "worst R-hat", "mean L1", "ratecheck is faster by")
    for n in SIZES:
        data = [TRUTH.sample(n, np.random.default_rng(seed)) for seed in DATA_SEEDS]
        speeds = {
            name: typical(measure(partial(f, x)) for x in data) for name, f in samplers.items()
        }
        for name, (per_second, rhat, mean) in speeds.items():
            ratio = (
                "" if name == "ratecheck" else f"{speeds['ratecheck'].per_second / per_second:.1f}×"
            )
            print_row(f"{n:,}", name, f"{per_second:,.0f}", f"{rhat:.3f}", f"{mean:.4f}", ratio)


if __name__ == "__main__":
    main()
