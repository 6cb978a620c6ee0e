"""Users' code and files are never stale, mixed or overwritten. These tests use real processes."""

import json
import shlex
import shutil
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import psutil
import pytest

import ratecheck
from experiments.validation.kill_test import still_running
from ratecheck import Command, InputError, Study
from ratecheck.core.folders import Output, free_folder
from ratecheck.execution.command import read_draws
from ratecheck.execution.memory import memory_limit
from ratecheck.execution.user_code import UserCode

EXAMPLES = Path(__file__).parents[2] / "experiments/examples"
DESIGN = {"sizes": [10, 100, 1000], "replicates": 2, "rate": "n^(-1/2)"}
PYTHON = shlex.quote(sys.executable)
pytestmark = pytest.mark.usefixtures("cli")  # for its scratch folder


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(exist_ok=True, parents=True)
        Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())


def trial_code(power, head=""):
    return (
        f"{head}\ndef trial(n, rng):\n    return n ** -float({power}) * rng.lognormal(0, 0.001)\n"
    )


def slopes(results):
    return [round(each.slope, 2) for each in results]


BESIDE = "__import__('pathlib').Path(__file__).with_name('p.txt').read_text()"
WAYS = {  # a trial's code, and the file that gives its power
    "a helper": (trial_code("helper.P", "import helper"), "helper.py", "P = {}"),
    "a helper imported late": (trial_code("__import__('helper').P"), "helper.py", "P = {}"),
    "a namespace package": (trial_code("m.P", "from space import m"), "space/m.py", "P = {}"),
    "a path that it adds": (
        trial_code(
            "helper.P",
            "import sys, os; sys.path.append(os.path.dirname(__file__) + '/lib')\nimport helper",
        ),
        "lib/helper.py",
        "P = {}",
    ),
    "a data file": (trial_code(BESIDE), "p.txt", "{}"),
}


@pytest.mark.parametrize("way", WAYS)
def test_two_folders_never_run_each_others_code_and_an_edit_is_refused(way):
    code, name, text = WAYS[way]
    write(
        {
            "a/t.py": code,
            "b/t.py": code,
            f"a/{name}": text.format(0.5),
            f"b/{name}": text.format(0.1),
        }
    )
    cases = [{"name": each, "trial": f"{each}/t.py:trial"} for each in "ab"]
    assert slopes(Study(cases=cases, **DESIGN).run("out")) == [-0.5, -0.1]
    assert not {"t", "helper", "space"} & sys.modules.keys()
    stored = Path("out/results.sqlite").read_bytes()
    write({f"a/{name}": text.format(0.2)})
    with pytest.raises(InputError, match=r"(stale|other settings).*untouched"):
        Study(cases=cases, **DESIGN).run("out")
    assert Path("out/results.sqlite").read_bytes() == stored


def test_the_callers_module_of_the_same_name_is_neither_used_nor_lost(monkeypatch):
    write({"t.py": trial_code("helper.P", "import helper"), "helper.py": "P = 1"})
    monkeypatch.setitem(sys.modules, "helper", np)
    assert UserCode.load("t.py:trial", Path.cwd())(10, np.random.default_rng(0)) == pytest.approx(
        0.1, rel=0.01
    )
    assert sys.modules["helper"] is np


@pytest.mark.parametrize("method", ["spawn", *(["fork"] if sys.platform == "linux" else [])])
def test_a_trial_in_latin_1_may_use_a_pool(method):
    code = f"""# coding: latin-1
import multiprocessing
def power(text): return len(text) / 8
def trial(n, rng):
    with multiprocessing.get_context({method!r}).Pool(1) as pool:
        return n ** -pool.apply(power, ["café"])
"""
    write({"t.py": code.encode("latin-1")})
    assert slopes(Study("t.py:trial", **DESIGN | {"replicates": 1}, time_limit=100).run()) == [-0.5]


def test_a_lambda_is_stale_after_a_change_in_what_it_reads(monkeypatch):
    import os

    def run():
        return Study(lambda n, rng: n ** -float(os.environ["P"]) * rng.random(), **DESIGN).run(
            "out"
        )

    monkeypatch.setenv("P", "0.5")
    assert slopes(run()) == slopes(run())
    monkeypatch.setenv("P", "0.1")
    with pytest.raises(InputError, match="stale: replicate 0 at n = 10 was stored with distance"):
        run()


def test_a_trial_that_does_not_repeat_says_so_and_resumes_and_a_timing_hides_nothing(capsys):
    def run(trial, folder, **keys):
        return Study(trial, **DESIGN | keys).run(folder)

    def unseeded(n, rng):
        return np.random.default_rng().random()

    assert "does not repeat under its seed" in repr(run(unseeded, "one")[0])
    assert len(run(unseeded, "one", replicates=3)[0].replicates()) == 9
    assert "does not repeat" in capsys.readouterr().err


PROGRAM = """import random, sys
n, seed, power = map(float, sys.argv[1:4])
random.seed(seed)
assert seed < 2**31
out = open(sys.argv[4], "w") if sys.argv[4:] else sys.stdout
if sys.argv[4:]: print("a log")
print("error,covered", file=out)
k = float(open("k.txt").read())
for _ in range(3): print(k * n**-power * random.uniform(1, 1.001), "TRUE", sep=",", file=out)
"""


@pytest.mark.parametrize("out", ["", "{out}"])
def test_a_program_is_a_trial_and_its_files_are_tracked(out):
    write({"s/my fit.py": PROGRAM, "s/k.txt": "1"})
    command = f"{PYTHON} -S 'my fit.py' {{n}} {{seed}} {{p}} {out}"
    keys = f"command = {json.dumps(command)}\ndepends = ['k.txt']\ngrid.p = [0.5, 0.25]\n"
    write({"s/s.toml": f"{keys}rate = 'n^(-p)'\nsizes = [10, 100, 1000]\nreplicates = 2"})
    results = Study.from_file("s/s.toml").run("out")
    assert slopes(results) == [-0.5, -0.25]
    assert results.summaries()["mean"].tolist() == [1] * 6
    for name, text in (("k.txt", "2"), ("my fit.py", f"{PROGRAM}# an edit")):
        write({f"s/{name}": text})
        with pytest.raises(InputError, match=f"{name} has changed"):
            Study.from_file("s/s.toml").run("out")


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("no-such-program {n}", "'no-such-program' cannot be run"),
        (
            f"{PYTHON} -Sc 'import sys; sys.exit(\"no convergence\")' {{n}}",
            r"(?s)status 1.*no convergence",
        ),
        (
            f"{PYTHON} -Sc 'print(\"Loading it\", 1, sep=chr(10))' {{n}}",
            r"(?s)not a column.*Loading it",
        ),
        (f"{PYTHON} -Sc 'print(7)' {{n}} {{out}}", "wrote no file"),
        ("fit {n} {alhpa}", "unknown name 'alhpa'"),
        ("fit {seed}", "has no {n}"),
        ("fit {n} > out.txt", "no shell"),
    ],
)
def test_a_program_that_fails_is_shown_in_its_own_words(command, cause):
    with pytest.raises(InputError, match=cause):
        ratecheck.check_rate(Command(command), **DESIGN)


@pytest.mark.parametrize(
    "text",
    [
        "0.5 0.25\n2",
        "[1] 0.50 0.25\n[3] 2.00",
        "0.5, 0.25, 2",
        '"","distance"\n"1",0.5\n"2",0.25\n"3",2\r\n',
    ],
)
def test_draws_are_read_as_programs_print_them(text):
    assert read_draws(text)["distance"].tolist() == [0.5, 0.25, 2]


@pytest.mark.parametrize(
    "text",
    [
        "",
        "0,5\n0,25",
        "0,5",
        "0.5,1\n0.25,2",
        "a,b\n1",
        "0.5 oops",
        "a,a\n1,2",
        "0.5 1\n0.25 2",
        "[1] 100\n[1] 0.5 0.25",
        "[1] 100\n0.5\n0.25",
        "0.5\n[1] 100",
        "100\n0.5 0.25",
    ],
)
def test_output_that_could_be_misread_is_refused(text):
    with pytest.raises(ValueError, match="it"):
        read_draws(text)


def test_a_time_limit_ends_the_whole_process_tree():
    code = """import subprocess, sys, time
def trial(n, rng):
    if n == 1000:
        sleep = [sys.executable, "-Sc", "import time; time.sleep(600)"]
        with open("pids", "a") as file:
            for alone in (False, True):
                print(subprocess.Popen(sleep, start_new_session=alone).pid, file=file, flush=True)
        time.sleep(600)
    return 1 / n
"""
    write({"t.py": code})
    (result,) = Study("t.py:trial", **DESIGN | {"replicates": 1}, time_limit=0.5).run()
    assert "time limit of 0.5 s" in repr(result)
    pids = list(map(int, Path("pids").read_text().split()))
    assert pids
    assert not still_running([psutil.Process(pid) for pid in pids if psutil.pid_exists(pid)])


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
def test_the_r_example():
    results = Study.from_file(EXAMPLES / "with_r.toml", replicates=2).run()
    assert slopes(results) == pytest.approx([-0.5, -0.5], abs=0.1)
    assert set(results.summaries().outcome) == {"covered"}


def test_no_command_replaces_a_file_that_is_not_its_own(cli):
    study = 'trial = "t.py:trial"\nrate = "n^(-1/2)"\nsizes = [10, 100, 1000]\nreplicates = 3'
    mine = {"proj/README.md": "mine", "proj/table.tex": "mine"}
    write(
        mine
        | {
            f"{each}/{name}": text
            for each in "ab"
            for name, text in (("t.py", trial_code(0.5)), ("study.toml", f"# {each}\n{study}"))
        }
    )
    assert cli("run", "a/study.toml", "--jobs", 1)[0] == 0
    own = "ratecheck-results/study"
    page = Path(own, "report.html").read_bytes()
    for arguments in (
        ("run", "b/study.toml"),
        ("run", "a/study.toml", "--out", "proj"),
        ("report", own, "--out", "proj"),
        ("report", own, "--out", own),
        ("reproduce", "--out", own),
        ("verify", "--report", "proj"),
    ):
        status, _, error = cli(*arguments)
        assert (status, "--out" in error) == (2, True), arguments
    assert {str(path): path.read_text() for path in Path("proj").iterdir()} == mine
    assert Path(own, "report.html").read_bytes() == page


def test_a_jobs_old_files_go_and_one_that_was_edited_stays():
    Output(Path("out"), "this").write({"a.txt": b"1", "figures/old.png": b"2", "edited.png": b"3"})
    write({"out/edited.png": "mine", "out/notes.txt": "mine"})
    with pytest.raises(InputError, match="changed after"):
        Output(Path("out"), "this").write({"a.txt": b"new", "edited.png": b"4"})
    assert Path("out/a.txt").read_text() == "1"
    Output(Path("out"), "this").write({"a.txt": b"new"})
    assert {path.name for path in Path("out").rglob("[!.]*.*")} == {
        "a.txt",
        "edited.png",
        "notes.txt",
    }
    assert [free_folder(Path("out"), job).name for job in ("this", "that")] == ["out", "out-2"]


def test_a_run_on_another_node_keeps_a_second_one_out_where_locks_are_not_shared():
    write({"out/.running": "another-node"})
    with pytest.raises(InputError, match="on another-node"):
        Study(lambda n, rng: 1 / n, **DESIGN).run("out")


@pytest.mark.parametrize(
    "files",
    [
        {
            "proc/self/cgroup": "0::/job/step",
            "sys/fs/cgroup/job/memory.max": "5000\n",
            "sys/fs/cgroup/job/step/memory.max": "max",
        },
        {
            "proc/self/cgroup": "3:cpu:/\n4:memory:/docker/1",
            "sys/fs/cgroup/memory/memory.limit_in_bytes": "5000",
        },
    ],
)
def test_memory_is_that_of_the_container_or_the_job(files, monkeypatch):
    write(files)
    assert memory_limit(Path.cwd()) == 5000
    monkeypatch.setenv("SLURM_MEM_PER_NODE", "400")
    with pytest.raises(InputError, match=r"0\.4 GB may be used"):
        Study(model={"name": "polya-tree", "upper": 8}, truths="step", sizes=[1, 2, 10**7]).run()


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not enforce the limit")
def test_memory_is_no_more_than_ulimit_leaves():
    study = Study(model={"name": "polya-tree", "upper": 8}, truths="step", sizes=[1, 2, 2 * 10**7])
    process = psutil.Process()
    before = process.rlimit(psutil.RLIMIT_AS)
    process.rlimit(psutil.RLIMIT_AS, (process.memory_info().vms + 10**9, before[1]))
    try:
        with pytest.raises(InputError, match=r"needs about 2\.1 GB, and 1\.\d GB may be used"):
            study.run()
    finally:
        process.rlimit(psutil.RLIMIT_AS, before)


def test_only_the_end_of_a_log_is_read():
    code = "import sys; sys.stdout.truncate(10**8); print(chr(10), 99); sys.exit(3)"
    command = Command(f"{PYTHON} -Sc '{code}' {{n}} {{out}}")
    tracemalloc.start()
    with pytest.raises(RuntimeError, match=r"(?s)status 3.*99"):
        command(1, np.random.default_rng(0))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10**7


def test_a_script_without_a_main_guard_may_use_workers():
    write(
        {
            "s.py": "from ratecheck import *\nprint(check_rate(lambda n, _: 1/n, [1,2,4], 1, jobs=2).slope)"
        }
    )
    assert float(subprocess.check_output([sys.executable, "s.py"])) == pytest.approx(-1)
