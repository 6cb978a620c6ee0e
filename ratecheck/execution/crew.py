"""One machine's worker processes. A fit that hangs or crashes takes only its own process with it."""

import threading
from collections.abc import Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from ratecheck.core.records import Fit
from ratecheck.execution.jobs import Parcel, Task, install, run_installed
from ratecheck.execution.process import Died, Process


class Crew:
    """Each thread that calls `run` gets a process to itself, which is started when first needed."""

    def __init__(self) -> None:
        self._processes: dict[int, Process] = {}
        self._lock, self._closed = threading.Lock(), False
        self._scratch = TemporaryDirectory(prefix="ratecheck-", ignore_cleanup_errors=True)

    def run(self, parcel: Parcel, tasks: Sequence[Task]) -> list[Fit]:
        """If a batch's process dies, its tasks are tried one by one, to find the one to blame."""
        time_limit, attempts = parcel.limits[tasks[0].job]
        if len(tasks) > 1:
            with suppress(Died):
                if not time_limit:
                    return self._process(parcel).call(run_installed, tasks)
            return [fit for task in tasks for fit in self.run(parcel, [task])]
        for _ in range(attempts):
            try:
                return self._process(parcel).call(run_installed, tasks, seconds=time_limit)
            except Died as death:
                cause = str(death)
        return [Fit(tasks[0].n, tasks[0].replicate, error=cause, retry=True)]

    def _process(self, parcel: Parcel) -> Process:
        with self._lock:
            if self._closed:
                raise CancelledError
            if (process := self._processes.get(threading.get_ident())) and process.alive:
                return process
            process = self._processes[threading.get_ident()] = Process()
        try:
            process.call(install, parcel, Path(self._scratch.name))
        except Exception:
            process.close()
            raise
        return process

    def close(self) -> None:
        with self._lock:
            self._closed = True
        for process in self._processes.values():
            process.close()
        self._scratch.cleanup()
