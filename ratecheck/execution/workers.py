"""Where batches of replicates run: in this process, in worker processes, or on a Dask cluster."""

import uuid
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from copy import copy
from functools import partial
from typing import TYPE_CHECKING

from ratecheck.core.errors import InputError
from ratecheck.core.records import Fit
from ratecheck.execution.crew import Crew
from ratecheck.execution.jobs import Job, Parcel, Task
from ratecheck.execution.trials import global_generators_held

if TYPE_CHECKING:
    from distributed import Client


class Workers:
    """This process, so that a debugger and a trial's side effects work as usual."""

    def __init__(self) -> None:
        from threadpoolctl import threadpool_limits

        self._held = ExitStack()
        self._held.enter_context(global_generators_held())
        self._held.enter_context(threadpool_limits(1))

    def capacity(self) -> int:
        """How many batches to have under way."""
        return 1

    def submit(self, jobs: Mapping[str, Job], tasks: Sequence[Task]) -> Future[list[Fit]]:
        """`jobs` are all those of the run, and the same each time."""
        future: Future[list[Fit]] = Future()
        future.set_result(jobs[tasks[0].job].run(tasks))
        return future

    def fits(self, future: Future[list[Fit]], tasks: Sequence[Task]) -> list[Fit]:
        return future.result()

    def close(self) -> None:
        self._held.close()


class Processes(Workers):
    """A crew on this machine."""

    def __init__(self, count: int) -> None:
        self._count, self._crew, self._threads = count, Crew(), ThreadPoolExecutor(count)
        self._parcel: Parcel | None = None

    def capacity(self) -> int:
        return 2 * self._count  # so that none waits while the parent stores

    def submit(self, jobs: Mapping[str, Job], tasks: Sequence[Task]) -> Future[list[Fit]]:
        if not self._parcel:
            for job in jobs.values():
                if job.model and not job.model.is_compiled():
                    job.model.compile()  # once, into the cache that the workers read
            self._parcel = Parcel(jobs, with_files=False)
        return self._threads.submit(self._crew.run, self._parcel, tasks)

    def close(self) -> None:
        self._crew.close()
        self._threads.shutdown(cancel_futures=True)


class Cluster(Workers):
    """A Dask client. Each Dask worker keeps a crew for this run, and itself runs no trial.

    So no fit can end a Dask worker, stop its heartbeat, or meet the modules of an earlier run.
    Tasks travel inside a `partial`, where Dask does not rebuild them.
    """

    def __init__(self, client: "Client") -> None:
        self._client, self._executor = client, client.get_executor(pure=False)
        self._run, self._parcel = uuid.uuid4().hex, None

    def capacity(self) -> int:
        return 2 * max(sum(self._client.nthreads().values()), 1)

    def submit(self, jobs: Mapping[str, Job], tasks: Sequence[Task]) -> Future[list[Fit]]:
        if self._parcel is None:  # as a task's result, it outlives the loss of a worker
            self._parcel = self._client.submit(copy, Parcel(jobs, with_files=True), pure=False)
        return self._executor.submit(partial(_on_dask, self._run, tasks), self._parcel)

    def fits(self, future: Future[list[Fit]], tasks: Sequence[Task]) -> list[Fit]:
        from distributed import KilledWorker

        if future.cancelled():
            raise InputError("the connection to the scheduler was lost; finished fits are kept")
        if isinstance(future.exception(), KilledWorker):
            lost = "its Dask worker was lost, in every attempt"
            return [Fit(n, replicate, error=lost, retry=True) for _, n, replicate in tasks]
        return future.result()

    def close(self) -> None:
        self._executor.shutdown(wait=False)
        if self._parcel is not None and self._client.status == "running":
            self._parcel = None
            with suppress(OSError):
                self._client.run(_end_run, self._run, on_error="ignore")


_crews: dict[str, Crew] = {}


def _on_dask(run: str, tasks: Sequence[Task], parcel: Parcel) -> list[Fit]:
    return (_crews.get(run) or _crews.setdefault(run, Crew())).run(parcel, tasks)


def _end_run(run: str) -> None:
    """The closed crew stays, to turn away any batch that is still on its way."""
    (_crews.get(run) or _crews.setdefault(run, Crew())).close()


def job_count(jobs: int) -> int:
    if isinstance(jobs, bool) or not isinstance(jobs, int) or not (jobs == -1 or 1 <= jobs <= 1024):
        raise InputError(f"jobs must be from 1 to 1024, or -1 for every core, not {jobs!r}")
    if jobs == -1:
        from joblib import cpu_count  # it knows of affinity and of a container's quota

        return cpu_count()
    return jobs


def open_workers(count: int, client: "Client | None", *, isolated: bool) -> closing[Workers]:
    """One job runs in this process, unless it must be `isolated`."""
    if client is not None:
        return closing(Cluster(client))
    return closing(Processes(count) if count > 1 or isolated else Workers())


def connect(address: str) -> "Client":
    """A client of the Dask scheduler at this address."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            '--scheduler needs Dask: install ratecheck with the extra "[cluster]"'
        ) from None
    try:
        return Client(address, timeout=10, set_as_default=False)  # type: ignore[no-untyped-call,unused-ignore]
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
