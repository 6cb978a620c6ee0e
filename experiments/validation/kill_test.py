"""Kill a running study at random moments, and check that it ends as an unbroken run does.

python experiments/validation/kill_test.py [--kills 50]
"""

import argparse
import random
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import psutil

TRIAL = """
import os, time
def trial(n, rng):
    time.sleep(float(os.environ.get("PAUSE", 0)))
    return abs(rng.normal(0, n**-0.5, 20))
"""
STUDY = 'trial = "t.py:trial"\nrate = "n^(-1/4)"\nsizes = [10, 100, 1000]\nreplicates = {}'


def stored(folder: Path) -> int:
    try:
        with closing(sqlite3.connect(f"file:{folder / 'results.sqlite'}?mode=rw", uri=True)) as db:
            return db.execute("SELECT count(*) FROM fits").fetchone()[0]
    except sqlite3.OperationalError:  # it is not made yet
        return 0


def survives(folder: Path, kills: int) -> bool:
    """Every kill comes after more fits are stored, so none is spent on start-up."""
    (folder / "t.py").write_text(TRIAL)
    (folder / "s.toml").write_text(STUDY.format(100 * kills))
    command = [sys.executable, "-m", "ratecheck", "run", folder / "s.toml", "--jobs", "2", "--out"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    moments, count, slow = random.Random(0), 0, psutil.Process().environ() | {"PAUSE": "0.004"}
    for _ in range(kills):
        run = psutil.Popen([*command, folder / "broken"], env=slow, **quiet)
        while stored(folder / "broken") == count and run.poll() is None:
            time.sleep(0.01)
        time.sleep(moments.uniform(0, 0.3))
        workers, before = run.children(recursive=True), stored(folder / "broken")
        run.kill()
        run.wait()
        if (count := stored(folder / "broken")) < before or still_running(workers):
            return False
    for name in ("broken", "whole"):
        subprocess.run([*command, folder / name], check=True, **quiet)
    return (
        len({(folder / name / "replicates.csv").read_bytes() for name in ("broken", "whole")}) == 1
    )


def still_running(processes: list[psutil.Process]) -> list[psutil.Process]:
    """Those that have not ended within ten seconds."""

    def alive(process: psutil.Process) -> bool:
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    deadline = time.monotonic() + 10
    while (processes := list(filter(alive, processes))) and time.monotonic() < deadline:
        time.sleep(0.02)
    return processes


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    with tempfile.TemporaryDirectory() as scratch:
        whole = survives(Path(scratch), parser.parse_args().kills)
    print("nothing was lost, and no worker was left" if whole else "FAILED")
    sys.exit(not whole)
