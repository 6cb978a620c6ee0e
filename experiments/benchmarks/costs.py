"""What things cost besides sampling speed: workers, the store, memory, and a fit as n grows.

python experiments/benchmarks/costs.py
"""

import sys
import tempfile
from pathlib import Path

from timing import print_header, print_row, watched

from ratecheck.models import GaussianDP, MonotoneDP

FIT = """
import numpy as np, time
from ratecheck.models import *
from ratecheck.truths import *
model, truth = {}
trial = model.trial(truth)
trial(50, np.random.default_rng(0))
start = time.process_time()
found = trial({}, np.random.default_rng(1))
print(time.process_time() - start, found.diagnostics["l1"].converged)
"""
MODELS = {
    "MonotoneDP": "MonotoneDP(upper=8), Exponential()",
    "MonotoneDP, random A": "MonotoneDP(upper=8, mass_prior=(0.1, 0.1)), Exponential()",
    "GaussianDP": "GaussianDP(), Rough(beta=2)",
}
FITTING = """
import sys, time
from pathlib import Path
from rich.console import Console
from ratecheck.study.run import run_study
from ratecheck.study.spec import load_study
study, start = load_study(Path(sys.argv[1])), time.perf_counter()
run_study(study, Path(sys.argv[2]), int(sys.argv[3]), Console(quiet=True))
print(time.perf_counter() - start)
"""
TRIVIAL = 'trial = "t.py:trial"\nrate = "1/n"\nsizes = [1, 2, 4, 8]\nreplicates = {}'
REAL = """
model = { name = "monotone-dp", upper = 8 }
truths = "arccos"
rate = "theorem"
sizes = [1e3, 1e4, 1e5]
replicates = 120
"""


def study(folder: Path, text: str, jobs: int) -> tuple[float, float]:
    (folder / "t.py").write_text("def trial(n, rng):\n    return rng.random() / n")
    (folder / "s.toml").write_text(text)
    printed, peak = watched(
        sys.executable, "-c", FITTING, folder / "s.toml", tempfile.mkdtemp(dir=folder), jobs
    )
    return float(printed[0]), peak


def main() -> None:
    for model in (MonotoneDP(upper=1), GaussianDP()):
        model.compile()
    print_header("one default fit", "n", "CPU seconds", "converged", "peak MB")
    for name, model_and_truth in MODELS.items():
        for power in (2, 4, 6, 7) if "random" not in name else (3, 6):
            (seconds, converged), peak = watched(
                sys.executable, "-c", FIT.format(model_and_truth, 10**power)
            )
            print_row(name, f"10^{power}", f"{float(seconds):.2f}", converged, f"{peak:.0f}")

    with tempfile.TemporaryDirectory() as scratch:
        for count in (10_000, 100_000):
            seconds, peak = study(Path(scratch), TRIVIAL.format(count // 4), 2)
            print(
                f"{count:,} trivial fits: {1000 * seconds / count:.3f} ms each, {peak:.0f} MB in the parent"
            )
        one, two = (study(Path(scratch), REAL, jobs)[0] for jobs in (1, 2))
        print(
            f"360 real fits: {one:.1f} s on one core, {two:.1f} s on two: {one / two:.2f} times as fast"
        )


if __name__ == "__main__":
    main()
