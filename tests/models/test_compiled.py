import ctypes
import os
import signal
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
import pytest
from numba.core import cpu

from ratecheck import InputError
from ratecheck.models.compiled import allocating_kernel, kernel
from ratecheck.models.gaussian.evaluation import densities

KERNELS = {
    "callee.py": "@kernel\ndef value():\n    return {value}\n",
    "caller.py": "from callee import *\n@entry_kernel\ndef f():\n    return value()\n"
    "announce(f, 'toy')\nprint(f())",
}


def run_kernels(folder, value, cache, **variables):
    for name, source in KERNELS.items():
        header = "from ratecheck.models.compiled import *\n"
        (folder / name).write_text(header + source.format(value=value))
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache), "PYTHONDONTWRITEBYTECODE": "1"}
    command = [sys.executable, folder / "caller.py"]
    return subprocess.check_output(
        command, env=environment | variables, stderr=subprocess.STDOUT
    ).split()


def test_a_change_to_a_callee_in_another_file_is_not_hidden_by_the_cache(tmp_path):
    assert run_kernels(tmp_path, 1, tmp_path / "cache")[-1] == b"1"
    assert list((tmp_path / "cache").rglob("*.nbi"))
    assert run_kernels(tmp_path, 2, tmp_path / "cache")[-1] == b"2"


def test_only_the_first_use_says_that_it_compiles(tmp_path):
    assert b"Compiling" in run_kernels(tmp_path, 1, tmp_path / "cache")
    assert run_kernels(tmp_path, 1, tmp_path / "cache") == [b"1"], (
        "has Numba changed the names of its cache files, which `is_cached` looks for?"
    )


def test_kernels_run_where_no_cache_can_be_written(tmp_path):
    (tmp_path / "file").touch()
    assert run_kernels(tmp_path, 1, tmp_path / "file" / "cache")[-1] == b"1"


def test_each_kind_of_cpu_has_a_cache_of_its_own(tmp_path):
    run_kernels(tmp_path, 1, tmp_path / "cache")
    assert b"Compiling" in run_kernels(tmp_path, 1, tmp_path / "cache", NUMBA_CPU_FEATURES="-avx")
    assert len(list((tmp_path / "cache").glob(f"{tmp_path.name}-*"))) == 2


def test_numba_still_has_the_private_things_that_we_rely_on():
    changed = f"Numba {numba.__version__} needs a change in models/compiled.py: "
    assert Path(densities.stats.cache_path).parent.name.startswith("gaussian-"), (
        changed + "it no longer reads config.CACHE_DIR when a function is decorated"
    )
    assert densities.targetoptions["nogil"]

    def first(values):
        return values[:1]

    assert allocating_kernel(first)(np.ones(2)) == 1, changed + "_nrt=True cannot return an array"
    try:
        kernel(first)(np.ones(2))
    except numba.TypingError:
        return
    pytest.fail(changed + "_nrt=False no longer turns reference counting off")


def test_a_numba_without_the_private_option_is_named(monkeypatch):
    monkeypatch.setattr(cpu.CPUTargetOptions, "_nrt", None)
    with pytest.raises(InputError, match=f"Numba {numba.__version__} no longer has"):
        allocating_kernel(lambda: 1)()


def test_an_interrupt_inside_a_callback_of_the_compiler_is_not_lost():
    def hook():
        """Python drops what is raised in a callback from C, such as those of LLVM."""

    @numba.extending.overload(hook)
    def interrupting():
        ctypes.CFUNCTYPE(None)(lambda: signal.raise_signal(signal.SIGINT))()
        return lambda: 1

    inner = kernel(lambda: hook())
    outer = allocating_kernel(lambda: inner() + 1)
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    try:
        with pytest.raises(KeyboardInterrupt):
            outer()
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, usual)
    assert outer() == 2
