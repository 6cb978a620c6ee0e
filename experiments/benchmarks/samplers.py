"""Effective draws of the exact L1 distance per CPU second, beside the prototypes'.

python experiments/benchmarks/samplers.py {monotone,gaussian} [--sketches FOLDER]
"""

import argparse
from functools import partial
from pathlib import Path

import sketches
from jobs import JOBS
from timing import measure, print_header, print_row, typical

SIZES = {"monotone": (500, 2000, 20_000, 10**6), "gaussian": (200, 10**3, 10**4, 10**5, 10**6)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=JOBS)
    parser.add_argument("--sketches", type=Path)
    parser.add_argument("--data-sets", type=int, default=5)
    given = parser.parse_args()
    job = JOBS[given.job]
    samplers = {"ratecheck": job.sampler}
    if given.sketches:
        samplers["sketch"] = sketches.load(given.sketches, given.job)
    for sampler in samplers.values():  # compile
        sampler(job.data(100, 0))

    print_header("n", "sampler", "ESS/s", "worst R-hat", "mean L1", "ratecheck is faster by")
    for n in SIZES[given.job]:
        data = [job.data(n, 100 + seed) for seed in range(given.data_sets)]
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
