"""How the cost of one replicate grows with n, and what workers and the store add.

python experiments/benchmarks/costs.py [--largest POWER | --rough]
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from timing import print_header, print_row, watched

from ratecheck.core.diagnostics import diagnose
from ratecheck.models import GaussianDP, MonotoneDP, PolyaTree
from ratecheck.truths import Arccos, GaussianMixture, Laplace, Rough

DATA_SETS = 3
MODELS = {
    "MonotoneDP": (MonotoneDP(upper=8), Arccos()),
    "MonotoneDP, random A": (MonotoneDP(upper=8, mass_prior=(0.1, 0.1)), Arccos()),
    "GaussianDP, super-smooth": (GaussianDP(), GaussianMixture()),
    "GaussianDP, β = 2": (GaussianDP(), Rough(beta=2)),
    "GaussianDP, Laplace noise": (GaussianDP(noise=Laplace(scale=0.5)), Rough(beta=2)),
    "PolyaTree": (PolyaTree(upper=8), Arccos()),
}
FITTING = """
import sys, time, ratecheck
study, start = ratecheck.Study.from_file(sys.argv[1]), time.perf_counter()
study.run(sys.argv[2], jobs=int(sys.argv[3]), progress=False)
print(time.perf_counter() - start)
"""
TRIVIAL = 'trial = "t.py:trial"\nrate = "1/n"\nsizes = [1, 2, 4, 8]\nreplicates = {}'
REAL = """
model = { name = "monotone-dp", upper = 8 }
truths = "arccos"
rate = "theorem"
sizes = [1e3, 1e4, 1e5]
replicates = 200
"""


def replicates(name: str, n: int) -> None:
    """Print the CPU seconds of default fits, each from simulation to diagnostics."""
    model, truth = MODELS[name]
    trial = model.trial(truth)
    trial(50, np.random.default_rng(0))
    for seed in range(DATA_SETS):
        start = time.process_time()
        found = trial(n, np.random.default_rng([n, seed]))
        converged = all(each.converged for each in found.diagnostics.values())
        print(time.process_time() - start, int(converged))


def growth(largest: int) -> None:
    powers = range(2, largest + 1)
    print_header("median CPU seconds (worst)", *(f"10^{k}" for k in powers), "peak MB")
    for name in MODELS:
        cells = []
        for k in powers:
            code = f"import costs; costs.replicates({name!r}, {10**k})"
            printed, peak = watched(sys.executable, "-c", code, cwd=Path(__file__).parent)
            seconds, converged = np.array(printed, float).reshape(-1, 2).T
            mark = "" if converged.all() else ", not converged"
            cells.append(f"{np.median(seconds):.2g} ({seconds.max():.2g}{mark})")
        print_row(name, *cells, f"{peak:,.0f}")


def rough() -> None:
    """A few data sets are far slower than the rest, so this takes twenty."""
    print_header("β", "n", "noise", "mean CPU seconds", "median", "worst")
    jobs = [(beta, n, None) for n in (10**5, 10**6) for beta in (0.5, 1, 2)]
    for beta, n, noise in (*jobs, (2, 10**6, Laplace(scale=0.5))):
        model = GaussianDP(sigma_prior=(2, 0.25), noise=noise)
        trial = model.trial(Rough(beta=beta), ["l2"] if noise else ["hellinger", "l1"])
        trial(1000, np.random.default_rng(0))
        times = [time.process_time()]
        for seed in range(77_000, 77_020):
            trial(n, np.random.default_rng(seed))
            times.append(time.process_time())
        found = (f"{each(np.diff(times)):.2f}" for each in (np.mean, np.median, np.max))
        print_row(beta, f"{n:,}", "Laplace" if noise else "", *found)


def stages(n: int) -> None:
    """Where a fit of 1,000 draws spends its time. Sampling includes sorting and warm-up."""
    print_header(f"CPU seconds at n = {n:,}", "simulation", "sampling", "L1", "diagnostics")
    for name in ("MonotoneDP", "GaussianDP, β = 2"):
        model, truth = MODELS[name]
        model.trial(truth)(50, np.random.default_rng(0))
        times = [time.process_time()]
        x = truth.sample(n, np.random.default_rng(0))
        times.append(time.process_time())
        posterior = model.fit(x, rng=0, draws=250)
        times.append(time.process_time())
        distances = posterior.distance(truth, "l1")
        times.append(time.process_time())
        diagnose(distances)
        print_row(name, *(f"{each:.3f}" for each in np.diff([*times, time.process_time()])))


def study(folder: Path, text: str, jobs: int) -> tuple[float, float]:
    """The seconds that it takes to run, store and judge, and the parent's peak MB."""
    (folder / "t.py").write_text("def trial(n, rng):\n    return rng.random() / n")
    (folder / "s.toml").write_text(text)
    out = tempfile.mkdtemp(dir=folder)
    printed, peak = watched(sys.executable, "-c", FITTING, folder / "s.toml", out, jobs)
    return float(printed[0]), peak


def workers() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for count in (10_000, 100_000):
            seconds, peak = study(Path(scratch), TRIVIAL.format(count // 4), 2)
            print(f"{count:,} trivial fits: {1000 * seconds / count:.3f} ms each, {peak:.0f} MB")
        one, two = (study(Path(scratch), REAL, jobs)[0] for jobs in (1, 2))
        print(f"600 real fits: {one:.1f} s on one core, {two:.1f} s on two ({one / two:.2f}×)")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--largest", type=int, default=7, help="the last power of ten for n")
    parser.add_argument("--rough", action="store_true", help="only the rough truths' table")
    if (given := parser.parse_args()).rough:
        sys.exit(rough())
    growth(given.largest)
    stages(100)
    stages(10**6)
    workers()
