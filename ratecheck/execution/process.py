"""A worker process: it calls what it is sent, and ends together with all that it started."""

import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import IO, TypeVar, cast

import psutil

from ratecheck.core.errors import InputError

T = TypeVar("T")
_ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA")}
_START = (
    "import sys; sys.path[:] = sys.argv[1:]; del sys.argv[1:]; "
    "from ratecheck.execution.process import serve; serve()"
)


class Died(Exception):
    """The process ended before it answered. The message says how."""


class Process:
    """It has a session of its own, so Ctrl-C reaches only its parent, which then ends it."""

    def __init__(self) -> None:
        self._child = subprocess.Popen(
            [sys.executable, "-c", _START, *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={"PYTHONHASHSEED": "0", **os.environ, **_ONE_THREAD},  # sets have one order in all
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self._calls, self._answers = cast(list[IO[bytes]], [self._child.stdin, self._child.stdout])
        self._end = threading.Thread(target=self._await_end, daemon=True)
        self._end.start()

    def _await_end(self) -> None:
        self._child.wait()
        _end_tree(self._child.pid)  # its orphans would live on, and hold its pipes open

    @property
    def alive(self) -> bool:
        return self._child.returncode is None

    def call(
        self, function: Callable[..., T], *arguments: object, seconds: float | None = None
    ) -> T:
        start, timer = time.monotonic(), threading.Timer(cast(float, seconds), self.kill)
        timer.start()  # without seconds, it waits for ever
        try:
            _send(self._calls, pickle.dumps((function, arguments)))
            error, result = pickle.load(self._answers)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            self.close()
            if seconds and time.monotonic() - start >= seconds:
                raise Died(f"it passed the time limit of {seconds:g} s") from None
            raise Died(
                f"its process was killed, crashed or ran out of memory (status {self._child.returncode})"
            ) from None
        finally:
            timer.cancel()
        if error:
            raise error
        return result

    def kill(self) -> None:
        if self.alive:
            _end_tree(self._child.pid)
            self._child.kill()

    def close(self) -> None:
        self.kill()
        self._end.join()
        for pipe in (self._calls, self._answers):
            with suppress(OSError):
                pipe.close()


def serve() -> None:
    """The process's own side. The end of its input means that the parent is gone, on any system."""
    calls, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # what a trial prints must not reach the answers
    waiting: SimpleQueue[bytes] = SimpleQueue()

    def listen() -> None:
        with suppress(EOFError, OSError, pickle.UnpicklingError):
            while True:
                waiting.put(pickle.load(calls))
        _end_tree(os.getpid())
        os._exit(1)

    threading.Thread(target=listen, daemon=True).start()
    while True:
        function, arguments = pickle.loads(waiting.get())
        try:
            answer: tuple[Exception | None, object] = None, function(*arguments)
        except InputError as error:
            answer = InputError(str(error)), None
        except Exception:
            answer = RuntimeError(f"in a worker process:\n{traceback.format_exc()}"), None
        sys.stdout.flush()
        with suppress(OSError):
            _send(answers, answer)


def _send(pipe: IO[bytes], message: object) -> None:
    pickle.dump(message, pipe)
    pipe.flush()


def _end_tree(pid: int) -> None:
    """Its descendants, which may have left its group, and then the group, which has its orphans."""
    with suppress(psutil.Error):
        for process in psutil.Process(pid).children(recursive=True):
            with suppress(psutil.Error):
                process.kill()
    if sys.platform != "win32":
        with suppress(OSError):
            os.killpg(pid, signal.SIGKILL)
