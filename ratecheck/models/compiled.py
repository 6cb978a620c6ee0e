"""Numba compilation, with a disk cache that cannot go stale.

Numba checks only the file of the function it caches, so it misses a change to a callee elsewhere.
Here the cache folder is named after the contents of every file beside the kernel. A model's
kernels may therefore call each other across files, but not across folders.

Numba does not lock a cache's index, so two kinds of CPU that share a home folder could be handed
each other's machine code. The folder is therefore named after the CPU too.
"""

import hashlib
import inspect
import math
import os
import signal
import sys
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path
from tempfile import TemporaryFile
from typing import TypeAlias, TypeVar, get_type_hints

import numba
import numpy as np
from llvmlite.binding import get_host_cpu_features, get_host_cpu_name
from numpy.random import Generator
from numpy.typing import NDArray
from platformdirs import user_cache_path

from ratecheck.core.errors import InputError

F = TypeVar("F", bound=Callable[..., object])
Records: TypeAlias = NDArray[np.void]
Index: TypeAlias = int | np.uint64  # unsigned where a loop must not check for negative indices

_interrupted = threading.Event()


@cache
def record_type(fields: type) -> np.dtype[np.void]:
    """The dtype with a class's annotated fields. Kernels read its records as they would that class."""
    hints = get_type_hints(fields, include_extras=True).items()
    types = [(name, getattr(hint, "__metadata__", [hint])[0]) for name, hint in hints]
    return np.dtype(types, align=True)


def _jit(function: F, **options: object) -> F:
    """`numba.njit`, with a compiler that Ctrl-C stops.

    LLVM calls back into Python, which drops a KeyboardInterrupt that is raised there. So the signal
    is only noted, and is raised as soon as any kernel has been compiled.
    """
    dispatcher = numba.njit(function, error_model="numpy", **options)
    unguarded = dispatcher.compile

    def guarded(signature: object) -> object:
        is_main = threading.current_thread() is threading.main_thread()
        outermost = is_main and signal.getsignal(signal.SIGINT) is signal.default_int_handler
        if outermost:
            signal.signal(signal.SIGINT, lambda *_: _interrupted.set())
        try:
            return unguarded(signature)
        except KeyError as error:
            if "_nrt" not in str(error):
                raise
            raise InputError(
                f"Numba {numba.__version__} no longer has the option _nrt, which ratecheck's "
                "samplers need; upgrade ratecheck, or install 'numba<0.69'"
            ) from None
        finally:
            if outermost:
                signal.signal(signal.SIGINT, signal.default_int_handler)
            if is_main and _interrupted.is_set():
                _interrupted.clear()
                raise KeyboardInterrupt

    dispatcher.compile = guarded
    return dispatcher


def _inlined(function: F, **options: object) -> F:
    """A call would pass each field of each array on its own, at a fifth of a sampler's time."""
    return _jit(function, no_cfunc_wrapper=True, _nrt=False, forceinline=True, **options)


def kernel(function: F) -> F:
    """Compile a function for other kernels. It cannot create or return arrays.

    In exchange it skips reference counting, which otherwise costs a third of a sampler's time.
    """
    return _inlined(function)


def fused_kernel(function: F) -> F:
    """A `kernel` that may fuse a product and a sum, but keeps the order of its operations."""
    return _inlined(function, fastmath={"contract"})


def vector_kernel(function: F) -> F:
    """A `kernel` whose sums may be reordered, so that its loops run on vector registers."""
    return _inlined(function, fastmath={"contract", "reassoc", "nsz"})


def allocating_kernel(function: F) -> F:
    """Compile a function for other kernels that creates or returns arrays."""
    return _jit(function, no_cfunc_wrapper=True, _nrt=True)


def entry_kernel(function: F) -> F:
    """Compile a function that Python calls, and keep it on disk if there is a place for it.

    It releases the GIL, so that other threads go on: other chains, or a worker's heartbeat.
    """
    folder = _cache_folder(Path(inspect.getfile(function)).parent)
    usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, folder
    try:
        return _jit(function, cache=bool(folder), nogil=True, _nrt=True)
    finally:
        numba.config.CACHE_DIR = usual


@cache
def _cache_folder(sources: Path) -> str:
    """A writable folder for this exact source, installation and CPU, or "" if there is none."""
    files = [Path(__file__), *sorted(sources.glob("*.py"))]
    name = numba.config.CPU_NAME or get_host_cpu_name()
    features = get_host_cpu_features().flatten(), numba.config.CPU_FEATURES, numba.config.ENABLE_AVX
    setting = f"{sources} {sys.version} {numba.__version__} {features}".encode()
    digest = hashlib.sha256(setting + b"".join(map(Path.read_bytes, files))).hexdigest()[:16]
    try:
        root = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("ratecheck")).expanduser()
        folder = root / f"{sources.name}-{name}-{digest}"
        folder.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=folder).close()
    except (OSError, RuntimeError):  # read-only, or there is no home folder
        return ""
    return str(folder)


def is_cached(entry: "numba.core.dispatcher.Dispatcher") -> bool:
    """Whether an entry kernel is compiled already, in this process or on disk."""
    folder = _cache_folder(Path(inspect.getfile(entry.py_func)).parent)
    return bool(entry.signatures or (folder and any(Path(folder).rglob(f"*.{entry.__name__}-*"))))


def announce(entry: "numba.core.dispatcher.Dispatcher", name: str) -> None:
    """Explain the wait, if the first call of an entry kernel will have to compile it."""
    if not is_cached(entry):
        print(f"Compiling the {name} sampler. This happens once.", file=sys.stderr)


@kernel
def log_uniform(low: float, high: float, rng: Generator) -> float:
    """Kernels in any folder may call this, since this file is part of every cache's name."""
    return low * math.exp(rng.random() * math.log(high / low))
