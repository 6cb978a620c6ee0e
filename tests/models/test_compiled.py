import os
import subprocess
import sys

KERNELS = {
    "callee.py": "@kernel\ndef value():\n    return {value}\n",
    "caller.py": "from callee import *\n@entry_kernel\ndef f():\n    return value()\n"
    "announce(f, 'toy')\nprint(f())",
}


def run_kernels(folder, value, cache):
    for name, source in KERNELS.items():
        header = "from ratecheck.models.compiled import *\n"
        (folder / name).write_text(header + source.format(value=value))
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache), "PYTHONDONTWRITEBYTECODE": "1"}
    command = [sys.executable, folder / "caller.py"]
    return subprocess.check_output(command, env=environment, stderr=subprocess.STDOUT).split()


def test_a_change_to_a_callee_in_another_file_is_not_hidden_by_the_cache(tmp_path):
    assert run_kernels(tmp_path, 1, tmp_path / "cache")[-1] == b"1"
    assert list((tmp_path / "cache").rglob("*.nbi"))
    assert run_kernels(tmp_path, 2, tmp_path / "cache")[-1] == b"2"


def test_only_the_first_use_says_that_it_compiles(tmp_path):
    assert b"Compiling" in run_kernels(tmp_path, 1, tmp_path / "cache")
    assert run_kernels(tmp_path, 1, tmp_path / "cache") == [b"1"]


def test_kernels_run_where_no_cache_can_be_written(tmp_path):
    (tmp_path / "file").touch()
    assert run_kernels(tmp_path, 1, tmp_path / "file" / "cache")[-1] == b"1"
