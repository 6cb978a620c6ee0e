"""How much memory this process may use."""

import os
import tracemalloc
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import psutil
from numpy.random import Generator

from ratecheck.core.records import Trial


def memory_limit(root: Path = Path("/")) -> float:
    """The least of the machine's memory, its container's limit and its SLURM job's, in bytes."""
    return min(psutil.virtual_memory().total, *_group_limits(root), _slurm_limit())


def address_space() -> float:
    """What `ulimit -v` leaves to a process like this one. Each process has that much to itself."""
    process = psutil.Process()
    limit = process.rlimit(psutil.RLIMIT_AS)[0] if hasattr(process, "rlimit") else -1
    return max(limit - process.memory_info().vms, 0) if limit > 0 else float("inf")


def _group_limits(root: Path) -> Iterator[int]:
    """Those of the process's control group and of each above it, in versions 2 and 1."""
    listing = root / "proc/self/cgroup"
    for line in listing.read_text().splitlines() if listing.exists() else ():
        _, controllers, group = line.split(":", 2)
        if controllers in ("", "memory"):
            name = "memory.limit_in_bytes" if controllers else "memory.max"
            for folder in (path := Path(group.lstrip("/")), *path.parents):
                file = root / "sys/fs/cgroup" / controllers / folder / name
                if os.access(file, os.R_OK) and (text := file.read_text().strip()).isdigit():
                    yield int(text)


def _slurm_limit() -> float:
    def number(name: str) -> int:
        return int(text) if (text := os.environ.get(f"SLURM_{name}", "")).isdigit() else 0

    megabytes = number("MEM_PER_NODE") or number("MEM_PER_CPU") * (number("CPUS_ON_NODE") or 1)
    return megabytes * 2**20 or float("inf")


@dataclass(frozen=True)
class Weighed:
    """A trial that returns the most memory that this one takes, as Python and NumPy count it."""

    trial: Trial

    def __call__(self, n: float, rng: Generator, **parameters: object) -> float:
        was_tracing = tracemalloc.is_tracing()
        tracemalloc.start()
        before = tracemalloc.get_traced_memory()[0]
        try:
            self.trial(n, rng, **parameters)
            return float(tracemalloc.get_traced_memory()[1] - before)
        finally:
            if not was_tracing:
                tracemalloc.stop()
