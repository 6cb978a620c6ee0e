"""Wall time and memory of every command and Python entry point, each in a fresh process.

python experiments/benchmarks/commands.py [WORD...] [--against FOLDER]

With words, only the rows that contain one are run. A cold run starts with no compiled samplers.
FOLDER is the bin folder of another installation, such as the last release's, to time beside this one.
"""

import argparse
import shlex
import shutil
import subprocess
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
CHECK = "from test_mean import *; ratecheck.check_rate(trial, [1e2, 1e3, 1e4, 1e5], {}, 'n^(-1/2)').verdict"
DECIDE = "from test_mean import *; ratecheck.check_rate(trial, rate='n^(-1/2)')"
GRID = """
import ratecheck

def trial(n, rng, alpha, beta):
    return {"l2": n ** (-beta / (2 * alpha + 1)) * rng.lognormal(0, 0.1, 100), "covered": True}

grid = {"alpha": range(1, 21), "beta": range(1, 11)}
results = ratecheck.Study(trial, [1e2, 1e3, 1e4], grid=grid, rate="n^(-beta/(2 alpha + 1))").run("grid")
results.verdict
"""
COMMAND = 'command = "expr 1000000 / {n} + {seed} % 2"\nrate = "1/n"\nsizes = [1, 10, 100]\nreplicates = 100'
FIT = "import numpy, ratecheck; ratecheck.fit_rate(*numpy.load('{}.npy'), 'n^(-1/2)').verdict"
R_JOB = Path(__file__).resolve().parent / "contestants/whole_job.R"

# What is timed, and its command. Each has its own folder `out`.
ROWS = {
    "import ratecheck": "python -c 'import ratecheck'",
    "--help": "ratecheck --help",
    "list": "ratecheck list",
    "check_rate, 80 fits": f'python -c "{CHECK.format(20)}"',
    "check_rate, 100,000 fits": f'python -c "{CHECK.format(25_000)}"',
    "check_rate, until decided": f'python -c "{DECIDE}"',
    "fit_rate, 100 rows": f'python -c "{FIT.format("small")}"',
    "fit_rate, 10^6 rows": f'python -c "{FIT.format("large")}"',
    "pytest, one assert_rate": "pytest -q test_mean.py",
    "slope, 100 rows": "ratecheck slope small.csv --rate n^(-1/2)",
    "slope, 10^6 rows": "ratecheck slope large.csv --rate n^(-1/2)",
    "run, 400 trivial fits": "ratecheck run small.toml --out out",
    "run, 100,000 trivial fits": "ratecheck run large.toml --out out",
    "run, 300 calls of a program": "ratecheck run command.toml --out out",
    "Study.run, a grid of 200 checks": "python grid.py",
    "load and table, that grid": "python -c \"import ratecheck; ratecheck.load('grid').table()\"",
    "report, that grid": "ratecheck report grid",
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
    "fit density, 100 values, in R with BNPmix": f"Rscript {shlex.quote(str(R_JOB))}",
    "fit density, 10^6 values": "ratecheck fit density large-data.csv --column log --out out",
}


def write_inputs() -> None:
    rng = np.random.default_rng(0)
    Path("test_mean.py").write_text(TRIAL)
    Path("grid.py").write_text(GRID)
    Path("command.toml").write_text(COMMAND)
    for name, rows, replicates in (("small", 100, 100), ("large", 10**6, 25_000)):
        n = np.resize([100, 1000, 10_000, 100_000], rows)
        error, value = rng.lognormal(0, 0.1, rows) / np.sqrt(n), rng.exponential(size=rows)
        np.save(name, [n, error])
        pd.DataFrame({"n": n, "error": error}).to_csv(f"{name}.csv", index=False)
        pd.DataFrame({"value": value, "log": np.log(value)}).to_csv(f"{name}-data.csv", index=False)
        Path(f"{name}.toml").write_text(STUDY.format(replicates))


def timed(line: str, programs: Path, number: int, cold: bool) -> tuple[str, str]:
    """Its seconds and peak MB, or nothing if this installation cannot run it."""
    program, *arguments = shlex.split(line.replace("--out out", f"--out out{number}"))
    found = shutil.which(program, path=programs) or shutil.which(program)
    environment = {"NUMBA_CACHE_DIR": str(Path(f"cache{number}").absolute())} if cold else {}
    start = time.perf_counter()
    try:
        _, peak = watched(found or program, *arguments, **environment)
    except (OSError, subprocess.CalledProcessError):
        return "", ""
    return f"{time.perf_counter() - start:.2f}", f"{peak:,.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", default=[""])
    parser.add_argument("--against", type=Path, action="append", default=[])
    given = parser.parse_args()
    installations = [Path(sys.executable).parent, *(each.absolute() for each in given.against)]
    print_header("what", *["seconds", "peak MB of the first process"] * len(installations))
    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(tempfile.mkdtemp(dir=scratch)) for _ in installations]
        for folder in folders:
            with chdir(folder):
                write_inputs()
        for number, (name, line) in enumerate(ROWS.items()):
            if any(word in name for word in given.words):
                cells = []
                for programs, folder in zip(installations, folders, strict=True):
                    with chdir(folder):
                        cells += timed(line, programs, number, "cold" in name)
                print_row(name, *cells)


if __name__ == "__main__":
    main()
