"""Faults, with real processes."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
import pytest

from experiments.validation.kill_test import still_running, stored, survives
from tests.study.small import write_own_study

RUN = ("run", "own.toml", "--out", "out", "--jobs", "2")
posix = pytest.mark.skipif(os.name != "posix", reason="it sends POSIX signals")


def start(*arguments, **options):
    command = [sys.executable, "-m", "ratecheck", *arguments]
    return psutil.Popen(
        command, text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options
    )


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def table(folder="out"):
    return Path(folder, "replicates.csv").read_text()


@posix
def test_ctrl_c_leaves_no_workers_says_how_to_resume_and_a_second_run_is_kept_out(cli):
    write_own_study("if n == 10 and os.path.exists('slow'): time.sleep(600)")
    Path("slow").touch()
    run = start(*RUN, start_new_session=True)
    wait_for(lambda: stored(Path("out")))
    status, _, error = cli(*RUN)
    assert status == 2
    assert "another run is using out" in error

    workers = run.children(recursive=True)
    os.killpg(run.pid, signal.SIGINT)
    error = run.communicate(timeout=60)[1]
    assert run.returncode == 130
    assert "the same command resumes" in error
    assert "Traceback" not in error
    assert workers
    assert not still_running(workers)
    Path("slow").unlink()
    assert cli(*RUN)[0] == 0


def test_killing_the_parent_loses_nothing(tmp_path):
    assert survives(tmp_path, kills=2)


@posix
def test_a_worker_killed_once_changes_nothing(cli):
    write_own_study(
        "if n == 100 and os.path.exists('once'): os.remove('once'); os.kill(os.getpid(), 9)"
    )
    cli("run", "own.toml", "--out", "calm", "--jobs", 1)
    Path("once").touch()
    assert cli(*RUN)[0] == 0
    assert not Path("once").exists()
    assert table() == table("calm")


def test_a_crash_in_a_user_s_estimator_does_not_end_a_run_on_one_job(cli):
    Path("own.py").write_text(
        "import os\ndef fit(x, grid, rng):\n    return os._exit(9) if len(x) == 30 else 0 * grid"
    )
    Path("own.toml").write_text(
        'model = "own.py:fit"\ntruths = "step"\nrate = "none"\nsizes = [10, 20, 30]\nreplicates = 1'
    )
    cli("run", "own.toml", "--out", "out", "--jobs", 1)
    assert (table("out").count(",ok,"), table("out").count(",failed,")) == (2, 1)


@pytest.mark.parametrize(
    ("fault", "attempts", "cause"),
    [
        ("os._exit(9)", 3, "was killed"),
        ("time.sleep(600)", 3, "time limit"),
        ("bytearray(2**60)", 1, "MemoryError"),
    ],
)
def test_a_replicate_that_always_dies_is_retried_a_few_times_and_the_rest_completes(
    cli, fault, attempts, cause
):
    doomed = (
        f"if os.path.exists('broken') and n == 1000 and replicate(rng) == 0: note('tried'); {fault}"
    )
    write_own_study(doomed, "time_limit = 1")
    Path("broken").touch()
    status, out, _ = cli(*RUN)
    assert status == 3
    assert cause in out
    assert len(Path("tried").read_text()) == attempts
    assert (table().count(",ok,"), table().count(",failed,")) == (23, 1)
    Path("broken").unlink()
    assert cli(*RUN)[0] == 0


@posix
def test_a_full_disk_is_named_and_the_run_resumes(cli):
    import resource

    write_own_study("time.sleep(0.03)", draws=1000)
    run = start(
        *RUN, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (150_000, 150_000))
    )
    error = run.communicate(timeout=120)[1]
    assert run.returncode == 2
    assert "disk may be full" in error
    assert "Traceback" not in error
    assert 0 < stored(Path("out")) < 24
    assert cli(*RUN)[0] == 0


@posix
def test_a_read_only_folder_is_named(cli):
    write_own_study()
    cli(*RUN)  # everything is imported before the rights are dropped
    with tempfile.TemporaryDirectory() as folder:
        for name in ("own.toml", "own.py"):
            shutil.copy(name, folder)
        Path(folder).chmod(0o555)
        user = os.geteuid()
        os.seteuid(user or 65534)  # root may write anywhere
        try:
            status, _, error = cli("run", Path(folder, "own.toml"), "--out", Path(folder, "out"))
        finally:
            os.seteuid(user)
    assert status == 2
    assert "Permission denied" in error


@pytest.mark.parametrize("keep", [50, 5000, 40_960])
def test_a_truncated_store_is_named_and_left_alone(cli, keep):
    write_own_study(draws=1000)
    cli(*RUN)
    os.truncate("out/results.sqlite", keep)
    for arguments in (RUN, ("report", "out")):
        status, _, error = cli(*arguments)
        assert status == 2
        assert "damaged" in error
    assert Path("out/results.sqlite").stat().st_size == keep


def test_an_interrupted_report_leaves_the_previous_one_whole(cli, monkeypatch):
    write_own_study()
    cli(*RUN)
    Path("own.toml").write_text(Path("own.toml").read_text().replace("1/2", "1/3"))
    before, write = (
        {path: path.read_bytes() for path in Path("out").glob("*.html")},
        Path.write_bytes,
    )

    def cut_short(path, content):
        write(path, content[: len(content) // 2] if "report.html" in path.name else content)
        if "report.html" in path.name:
            raise KeyboardInterrupt

    monkeypatch.setattr(Path, "write_bytes", cut_short)
    assert cli(*RUN)[0] == 130
    assert {path: path.read_bytes() for path in Path("out").glob("*.html")} == before
    monkeypatch.setattr(Path, "write_bytes", write)
    assert cli("report", "out")[0] == 0


def test_it_runs_without_a_home_folder(cli):
    write_own_study()
    Path("file").touch()
    nowhere = str(Path("file/home").absolute())
    run = start(
        *RUN, env=os.environ | dict.fromkeys(("HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME"), nowhere)
    )
    run.communicate(timeout=120)
    assert run.returncode == 0
