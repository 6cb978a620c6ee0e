"""CPU seconds a fit in the recipes of docs/other-libraries.md, and if each fit compiles again.

python experiments/benchmarks/other_libraries.py pymc|numpyro|stan
"""

import importlib
import os
import sys
from pathlib import Path

import numpy as np

import ratecheck

SIZE = 1600
sys.path.insert(0, str(Path(__file__).parents[1] / "examples"))
library = sys.argv[1]
example = importlib.import_module(f"with_{library}")


def naive(n, rng):
    if library == "pymc":
        example.compiled.cache_clear()
    elif library == "numpyro":
        example.sample = getattr(example.sample, "__wrapped__", example.sample)
    else:
        example.MODEL = example.CmdStanModel(stan_file=example.MODEL.stan_file, force_compile=True)
    return example.trial(n, rng)


def seconds(trial, replicate):
    start = sum(os.times()[:4])  # with those of the programs that it runs
    ratecheck.replay(trial, SIZE, replicate)
    return sum(os.times()[:4]) - start


for name, trial, count in (("recipe", example.trial, 9), ("naive", naive, 3)):
    first, *others = (seconds(trial, replicate) for replicate in range(count + 1))
    print(f"{library}, {name}: {first:.2f} s for the first fit, then {np.median(others):.2f} s")
