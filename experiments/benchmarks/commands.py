"""Wall time and memory of every command and Python entry point, each in a fresh process.

python experiments/benchmarks/commands.py [WORD]

With a word, only the rows that contain it are run. A cold run starts with no compiled samplers.
"""

import shlex
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd
from timing import print_header, print_row, watched

TRIAL = """
import ratecheck

def trial(n, rng):
    return abs(rng.normal(rng.normal(0, n**-0.5), n**-0.5, size=500))

def test_rate():
    ratecheck.assert_rate(trial, [100, 400, 1600, 6400], "n^(-1/2)")
"""
STUDY = (
    'trial = "test_mean.py:trial"\nrate = "n^(-1/2)"\nsizes = [1e2, 1e3, 1e4, 1e5]\nreplicates = {}'
)
CHECK = "from test_mean import *; ratecheck.check_rate(trial, [1e2, 1e3, 1e4, 1e5], {}, 'n^(-1/2)')"
FIT = "import numpy, ratecheck; ratecheck.fit_rate(*numpy.load('{}.npy'), 'n^(-1/2)')"

# What is timed, and its command. Each has its own folder `out`.
ROWS = {
    "import ratecheck": "python -c 'import ratecheck'",
    "--help": "ratecheck --help",
    "list": "ratecheck list",
    "check_rate, 80 fits": f'python -c "{CHECK.format(20)}"',
    "check_rate, 100,000 fits": f'python -c "{CHECK.format(25_000)}"',
    "fit_rate, 100 rows": f'python -c "{FIT.format("small")}"',
    "fit_rate, 10^6 rows": f'python -c "{FIT.format("large")}"',
    "pytest, one assert_rate": "pytest -q test_mean.py",
    "slope, 100 rows": "ratecheck slope small.csv --rate n^(-1/2)",
    "slope, 10^6 rows": "ratecheck slope large.csv --rate n^(-1/2)",
    "run, 400 trivial fits": "ratecheck run small.toml --out out",
    "run, 100,000 trivial fits": "ratecheck run large.toml --out out",
    "run monotone-intensity, cold": "ratecheck run monotone-intensity --out out",
    "run monotone-intensity": "ratecheck run monotone-intensity --out kept",
    "run monotone-intensity, all stored": "ratecheck run monotone-intensity --out kept",
    "report on monotone-intensity": "ratecheck report kept",
    "replay of monotone-intensity": "ratecheck replay monotone-intensity --check step --n 256 --replicate 3",
    "plan --seconds 5": "ratecheck plan aalen-processes --seconds 5",
    "fit decreasing, 100 values": "ratecheck fit decreasing small-data.csv --column value --out out",
    "fit decreasing, 10^6 values": "ratecheck fit decreasing large-data.csv --column value --out out",
    "fit density, 100 values, cold": "ratecheck fit density small-data.csv --column log --out out",
    "fit density, 100 values": "ratecheck fit density small-data.csv --column log --out out",
    "fit density, 10^6 values": "ratecheck fit density large-data.csv --column log --out out",
}


def write_inputs() -> None:
    rng = np.random.default_rng(0)
    Path("test_mean.py").write_text(TRIAL)
    for name, rows, replicates in (("small", 100, 100), ("large", 10**6, 25_000)):
        n = np.resize([100, 1000, 10_000, 100_000], rows)
        error, value = rng.lognormal(0, 0.1, rows) / np.sqrt(n), rng.exponential(size=rows)
        np.save(name, [n, error])
        pd.DataFrame({"n": n, "error": error}).to_csv(f"{name}.csv", index=False)
        pd.DataFrame({"value": value, "log": np.log(value)}).to_csv(f"{name}-data.csv", index=False)
        Path(f"{name}.toml").write_text(STUDY.format(replicates))


def main(word: str = "") -> None:
    print_header("what", "seconds", "peak MB of the first process")
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        write_inputs()
        for number, (name, line) in enumerate(ROWS.items()):
            if word not in name:
                continue
            program, *arguments = shlex.split(line.replace("--out out", f"--out out{number}"))
            environment = {"NUMBA_CACHE_DIR": f"{scratch}/cache{number}"} if "cold" in name else {}
            start = time.perf_counter()
            _, peak = watched(Path(sys.executable).with_name(program), *arguments, **environment)
            print_row(name, f"{time.perf_counter() - start:.2f}", f"{peak:,.0f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
