"""Feeding tasks to workers in batches."""

from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait

from ratecheck.core.records import Fit
from ratecheck.execution.jobs import Job, Task
from ratecheck.execution.workers import Workers

BATCH_SECONDS = 0.1  # quick replicates travel, and are saved, in batches of about this length
MOST_IN_BATCH = 2000


def run_tasks(
    tasks: Iterable[Task], jobs: Mapping[str, Job], workers: Workers
) -> Iterator[tuple[str, list[Fit]]]:
    """Yield fits as they finish, with their job's key."""
    seconds: dict[tuple[str, float], float] = {}
    batches = _batches(tasks, seconds)
    running: dict[Future[list[Fit]], list[Task]] = {}
    while True:
        for _ in range(workers.capacity() - len(running)):
            if batch := next(batches, None):
                running[workers.submit(jobs, batch)] = batch
        if not running:
            return
        for future in wait(running, timeout=1, return_when=FIRST_COMPLETED).done:
            batch = running.pop(future)
            key, fits = batch[0].job, workers.fits(future, batch)
            seconds.update({(key, fit.n): fit.seconds for fit in fits if fit.seconds})
            yield key, fits


def _batches(
    tasks: Iterable[Task], seconds: dict[tuple[str, float], float]
) -> Iterator[list[Task]]:
    """Each is of one job. A task that is slow, or not yet timed, goes alone."""
    waiting: dict[str, tuple[list[Task], float]] = {}
    for task in tasks:
        cost = seconds.get((task.job, task.n), BATCH_SECONDS)
        if cost >= BATCH_SECONDS:
            yield [task]
            continue
        batch, expected = waiting.pop(task.job, ([], 0.0))
        batch.append(task)
        if expected + cost >= BATCH_SECONDS or len(batch) == MOST_IN_BATCH:
            yield batch
        else:
            waiting[task.job] = batch, expected + cost
    for batch, _ in waiting.values():
        yield batch
