"""Running replicates on one or many cores."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from joblib import Parallel, delayed, parallel_config

from ratecheck.errors import InputError
from ratecheck.trials import Fit, Trial, global_generators_restored, run_trial


class Task(NamedTuple):
    """One replicate to run. Its random numbers depend on seed, n, replicate and stream alone."""

    experiment: str
    trial: Trial
    seed: int
    n: int
    replicate: int
    stream: str = ""


def process_pool(jobs: int, return_as: str) -> Parallel:
    """`jobs` processes with one thread each, or one on every core for -1."""
    if isinstance(jobs, bool) or not isinstance(jobs, int) or not (jobs == -1 or 1 <= jobs <= 1024):
        raise InputError(f"jobs must be from 1 to 1024, or -1 for every core, not {jobs!r}")
    with parallel_config("loky", inner_max_num_threads=1):
        return Parallel(jobs, return_as=return_as)


def run_tasks(tasks: Iterable[Task], jobs: int) -> Iterator[tuple[str, Fit]]:
    """Yield each task's experiment and fit as it finishes."""
    with global_generators_restored():
        yield from process_pool(jobs, "generator_unordered")(delayed(_run)(task) for task in tasks)


def _run(task: Task) -> tuple[str, Fit]:
    return task.experiment, run_trial(task.trial, task.seed, task.n, task.replicate, task.stream)
