"""The one door for all models: calling `trial(n, rng)` as one replicate."""

import hashlib
import random
import re
import struct
import threading
import time
import traceback
from collections.abc import Iterator, Mapping
from contextlib import chdir, contextmanager
from functools import cache
from typing import Any

import numpy as np
from numpy.random import SeedSequence

from ratecheck.core.records import Fit, Trial
from ratecheck.core.text import printable
from ratecheck.execution.outcomes import as_measurement, to_fit

_GLOBAL_GENERATORS = threading.RLock()


def replay(trial: Trial, n: float, replicate: int, seed: int = 0, **parameters: object) -> Any:
    """Call a trial exactly as one replicate did, and let any error through.

    Parameters
    ----------
    trial : callable
        The function, `Command` or `model.trial(...)` that was run.
    n, replicate, seed
        The replicate's size, its number from 0, and the seed of the run.
    **parameters
        Its values of the grid, if any.

    Returns
    -------
    object
        Whatever the trial returns.

    Examples
    --------
    >>> trial = lambda n, rng: rng.random() / n
    >>> replay(trial, 100, 3) == replay(trial, 100, 3) != replay(trial, 100, 4)
    True
    """
    n = int(n) if float(n).is_integer() else float(n)
    with global_generators_held():
        return _call(trial, n, replicate, seed, parameters)


def _call(
    trial: Trial, n: float, replicate: int, seed: int, parameters: Mapping[str, object]
) -> object:
    """The random numbers depend on the seed, the stream, n and the replicate alone."""
    size = n if isinstance(n, int) else int.from_bytes(struct.pack(">d", n))
    key = (_stream_number(getattr(trial, "stream", "")), replicate, size)
    words = SeedSequence(seed, spawn_key=(*key, 1)).generate_state(4)
    np.random.seed(words)  # noqa: NPY002 (for trials that ignore rng)
    random.seed(words.tobytes())
    with chdir("."):  # the trial may leave this folder
        return trial(n, np.random.default_rng(SeedSequence(seed, spawn_key=key)), **parameters)


@cache
def _stream_number(stream: str) -> int:
    return int.from_bytes(hashlib.sha256(stream.encode()).digest()[:4])


def run_trial(
    trial: Trial, seed: int, n: float, replicate: int, parameters: Mapping[str, object]
) -> Fit:
    """Run one replicate. A trial that raises gives a failed fit, so the others go on."""
    start = time.perf_counter()
    try:
        result = as_measurement(_call(trial, n, replicate, seed, parameters))
        band = result.band() if result.band and replicate == 0 else None
    except (Exception, SystemExit) as error:
        return Fit(n, replicate, error=error_text(error), retry=isinstance(error, MemoryError))
    return to_fit(result, n, replicate, band, time.perf_counter() - start)


def error_text(error: BaseException) -> str:
    """Without addresses, the message is the same on every run."""
    text = "".join(traceback.format_exception_only(error)).strip()
    text = text.removeprefix(f"{type(error).__module__}.")
    return printable(re.sub(r" at 0x[0-9a-f]+", "", text))[:2000]


@contextmanager
def global_generators_held() -> Iterator[None]:
    """Trials here seed `random` and `np.random`. So other threads' trials wait, and it is undone."""
    with _GLOBAL_GENERATORS:
        numpy_state, python_state = np.random.get_state(), random.getstate()  # noqa: NPY002
        try:
            yield
        finally:
            np.random.set_state(numpy_state)  # noqa: NPY002
            random.setstate(python_state)
