"""How much memory this process may use."""

import math
import os
import tracemalloc
from collections.abc import Iterator
from pathlib import Path

import psutil

from ratecheck.core.records import Trial


def memory_limit(root: Path = Path("/")) -> float:
    """The least of the machine's memory, its container's limit and its SLURM job's, in bytes."""
    megabytes = _slurm("MEM_PER_NODE") or _slurm("MEM_PER_CPU") * (_slurm("CPUS_ON_NODE") or 1)
    return min(psutil.virtual_memory().total, *_group_limits(root), megabytes * 2**20 or math.inf)


def address_space() -> float:
    """What `ulimit -v` leaves to a process like this one. Each process has that much to itself."""
    process = psutil.Process()
    limit = process.rlimit(psutil.RLIMIT_AS)[0] if hasattr(process, "rlimit") else -1
    return max(limit - process.memory_info().vms, 0) if limit > 0 else math.inf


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


def _slurm(name: str) -> int:
    return int(text) if (text := os.environ.get(f"SLURM_{name}", "")).isdigit() else 0


def weighed(trial: Trial, /, *arguments: object, **parameters: object) -> float:
    """The most memory that a call of the trial takes, as Python and NumPy count it."""
    was_tracing = tracemalloc.is_tracing()
    tracemalloc.start()
    before = tracemalloc.get_traced_memory()[0]
    try:
        trial(*arguments, **parameters)
        return float(tracemalloc.get_traced_memory()[1] - before)
    finally:
        if not was_tracing:
            tracemalloc.stop()
