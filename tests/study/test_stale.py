"""What is digested is what is run. A change is refused, and nothing else is."""

import importlib
import os
import shlex
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ratecheck
from ratecheck import Command, InputError, Study, check_rate
from tests.study.test_users_code import DESIGN, PYTHON, write

pytestmark = pytest.mark.usefixtures("cli")  # for its scratch folder
TRUTH = {"name": "sequence", "beta": 1}
FOLDERS = map("out-{}".format, count())


@pytest.fixture(autouse=True)
def importable(tmp_path, monkeypatch):
    """The scratch folder's modules can be imported, and are forgotten afterwards."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield
    forget()


def forget():
    importlib.invalidate_caches()
    for name in {"model", "helper", "ratecheck_utils", "pack", "pack.inner"} & sys.modules.keys():
        del sys.modules[name]


def cell(text, names=None):
    """Run code as a notebook does."""
    names = names or {"__name__": "__main__"}
    exec(text, names)
    return names


def means(trial, folder=None, jobs=1, **keys):
    return Study(trial, **DESIGN | keys).run(folder, jobs=jobs)[0].evidence.mean.tolist()


IMPORTS = "import argparse, dataclasses, enum, functools, numba, threading, numpy as np\n"
# The cap shows only in the last replicate at the largest size, where no rerun sees it.
TRIAL = """
def trial(n, rng):
    return 1 / min(n, {} if rng.bit_generator.seed_seq.spawn_key[1] else n)
"""
HELD = {  # code that holds a cap, how the trial reads it, and the name that a refusal gives
    "a number": ("CAP = ?", "CAP", "CAP was"),
    "a dict": ("SET = {'cap': ?}", "SET['cap']", "SET.cap was"),
    "a dict, by a key that is worked out": ("SET = {'cap': ?}", "SET['CAP'.lower()]", "SET has"),
    "a set": (
        "CAPS = {?, 'a', frozenset('xyz')}",
        "sum(c for c in CAPS if type(c) is int)",
        "CAPS",
    ),
    "a NumPy integer": ("CAP = np.int64(?)", "CAP", "CAP was"),
    "a Namespace": ("args = argparse.Namespace(cap=?)", "args.cap", "args.cap was"),
    "an instance": ("class S: pass\ns = S(); s.cap = ?", "s.cap", "s.cap was"),
    "an instance with a lock": (
        "class S: pass\ns = S(); s.lock = threading.Lock(); s.cap = ?",
        "s.cap",
        "s.cap was",
    ),
    "a dict with a lock": ("SET = {'a': threading.Lock(), 'cap': ?}", "SET['cap']", "SET.cap was"),
    "slots": ("class S: __slots__ = ['cap']\ns = S(); s.cap = ?", "s.cap", "s "),
    "a class": ("class B: cap = ?\nclass S(B): pass", "S.cap", "B.cap was"),
    "a property": ("class S:\n @property\n def cap(self): return ?", "S().cap", "S.cap"),
    "a dataclass": ("@dataclasses.dataclass\nclass S: cap: int = ?", "S().cap", "S.cap was"),
    "an enum": ("class S(enum.Enum): CAP = ?", "S.CAP.value", "S"),
    "a closure": ("def f(a): return lambda: a[0]\ncap = f(np.array([?]))", "cap()", "cap.a"),
    "a default": ("def cap(*, k=?): return k", "cap()", "cap"),
    "an attribute": ("def f(): pass\nf.cap = ?", "f.cap", "f.cap was"),
    "a partial": ("cap = functools.partial(max, ?)", "cap(0)", "cap"),
    "lru_cache": ("K = ?\n@functools.lru_cache\ndef cap(): return K", "cap()", "K was"),
    "Numba": ("K = ?\n@numba.njit\ndef cap(): return K", "cap.py_func()", "K was"),
    "a module": ("import helper; helper.CAP = ?", "helper.CAP", "helper.CAP was"),
    "a module, by text": ("import helper; helper.CAP = ?", "vars(helper)['C' 'ap'.upper()]", "CAP"),
    "a module like ours": ("import ratecheck_utils as u; u.CAP = ?", "u.cap()", "utils.CAP was"),
    "a late import": (
        "import helper; helper.CAP = ?\ndef cap():\n from helper import cap\n return cap()",
        "cap()",
        "helper.CAP was",
    ),
}
HELPER = "CAP = 0\ndef cap(): return CAP"


@pytest.mark.parametrize("way", HELD)
def test_a_setting_is_seen_however_it_is_held(way):
    write({"helper.py": HELPER, "ratecheck_utils.py": HELPER})
    holding, reading, name = HELD[way]

    @settings(max_examples=2)
    @given(st.lists(st.integers(101, 999), min_size=2, max_size=2, unique=True))
    def check(caps):
        def run(cap, head=""):
            code = head + IMPORTS + holding.replace("?", str(cap)) + TRIAL.format(reading)
            return means(cell(code)["trial"], folder)

        folder = next(FOLDERS)
        assert run(caps[0]) == run(caps[0], "# a comment\nunused = 1\n")
        with pytest.raises(InputError, match=f"{name}.*untouched.*{folder}-2"):
            run(caps[1])

    check()


def test_digests_are_the_same_in_every_process_and_folder():
    code = [IMPORTS, "from pathlib import Path\nfrom scipy import stats\ntrials = {}"]
    ways = {way: each[:2] for way, each in HELD.items()} | {
        "a law": ("law = stats.norm(?)", "law.mean()"),
        "a path": ("HERE = Path(__file__).parent", "len(HERE.name)"),
        "made from a set": ("D = dict.fromkeys(set('abcdefgh'), ?)", "D['a']"),
        "a generator": ("G = np.random.default_rng()", "G.integers(9, 10)"),
    }
    for way, (holding, reading) in ways.items():
        text = holding.replace("?", "500") + TRIAL.format(reading)
        code.append(f"exec({text!r}, own := dict(globals())); trials[{way!r}] = own['trial']")
    code.append(
        "import ratecheck\ncases = [{'name': k, 'trial': t} for k, t in trials.items()]\n"
        f"ratecheck.Study(cases=cases, **{DESIGN}).run('out')"
    )
    write({"a/s.py": "\n".join(code), "a/helper.py": HELPER, "a/ratecheck_utils.py": HELPER})
    for folder, seed in (("a", "1"), ("b", "2")):
        Path("a").rename(folder)
        run = subprocess.run(
            [sys.executable, "s.py"],
            cwd=folder,
            env=os.environ | {"PYTHONHASHSEED": seed},
            capture_output=True,
            text=True,
        )
        assert run.returncode == 0, run.stderr
    assert "stored already" in run.stderr
    assert "run again" not in run.stderr


def test_the_digest_is_taken_when_the_study_runs():
    names = cell("CAP = 500" + TRIAL.format("CAP"))
    study = Study(names["trial"], **DESIGN)
    names["CAP"] = 600
    study.run("out")
    names["CAP"] = 500
    with pytest.raises(InputError, match="CAP was 600 and is now 500"):
        study.run("out")


MODEL = """import functools, sqlite3, threading
from numpy.random import normal
from random import gauss
POWER, LOCK, DB = 0.5, threading.Lock(), sqlite3.connect(':memory:')
class Base:
    def scale(self): return 1
class Method(Base):
    def scale(self): return super().scale() + abs(gauss() + normal())
@functools.cache
def power(): return POWER
def trial(n, rng):
    from pack import inner
    with LOCK, DB:
        return Method().scale() * inner.factor() * n ** -power()
"""
PACK = {"pack/__init__.py": "", "pack/inner.py": "K = 1\ndef factor(): return K"}


@pytest.mark.parametrize("change", ["none", "settings", "the file", "a notebook's trial"])
def test_one_job_two_jobs_and_a_time_limit_agree(change):
    write({"model.py": MODEL} | PACK)
    model = importlib.import_module("model")
    trial = model.trial
    if change == "the file":
        write({"model.py": Path("model.py").read_text().replace("return 1", "return 2")})
    elif change != "none":
        model.POWER, importlib.import_module("pack.inner").K = 0.25, 3
    if change == "a notebook's trial":
        code = "import functools, model\n@functools.cache\ndef two(): return 2\n"
        trial = cell(code + "trial = lambda n, rng: two() * model.trial(n, rng)")["trial"]
    assert means(trial, "out", jobs=2) == means(trial) == means(trial, time_limit=60)
    if change == "the file":
        forget()
        with pytest.raises(InputError, match=r"Base\.scale has changed"):
            means(importlib.import_module("model").trial, "out")


def test_a_setting_that_no_worker_can_get_is_refused_by_name():
    code = "import sqlite3\nSET = {'db': sqlite3.connect(':memory:'), 'cap': 1}"
    write({"model.py": code + TRIAL.format("SET['cap']")})
    model = importlib.import_module("model")
    model.SET["cap"] = 2
    for trial in (model.trial, cell(code + TRIAL.format("SET['cap']"))["trial"]):
        with pytest.raises(InputError, match=r"SET cannot be sent.*jobs=1"):
            means(trial, jobs=2)


FILLING = """
CACHE, COUNT, TABLE, STATE = {}, 0, None, {"calls": 0, "cap": 500}
def trial(n, rng):
    global COUNT, TABLE
    COUNT, TABLE, STATE["calls"] = COUNT + 1, TABLE or [1], STATE["calls"] + 1
    last = rng.bit_generator.seed_seq.spawn_key[1]
    return CACHE.setdefault(n, 1 / n) + last / min(n, STATE["cap"])
"""


def test_what_a_trial_fills_is_no_change_and_hides_none():
    names = cell(FILLING)
    for calls in (7, 10, 13):  # six fits and a rerun, and then a rerun at each size
        check_rate(names["trial"], **DESIGN, folder="out")
        assert names["COUNT"] == calls
    means(cell(FILLING)["trial"], "out")
    names["trial"](5, np.random.default_rng(np.random.SeedSequence(0, spawn_key=(0, 0))))
    means(names["trial"], "out")
    names["STATE"]["cap"] = 600
    with pytest.raises(InputError, match=r"STATE\.cap was 500 and is now 600"):
        means(names["trial"], "out")


@pytest.mark.parametrize(
    ("holder", "reading", "calls"),
    [("argparse.Namespace", "SET.cap", 0), ("dict", "SET['cap']", 3)],
)
def test_a_setting_that_the_trial_does_not_read_is_no_change(holder, reading, calls):
    for jobs in (1, 2):
        code = f"import argparse\nSET, CALLS = {holder}(cap=500, jobs={jobs}), []"
        names = cell(code + TRIAL.format(f"CALLS.append(n) or {reading}"))
        means(names["trial"], "out")
    assert len(names["CALLS"]) == calls  # of second replicates


def test_an_edit_that_leaves_the_code_as_it_was_and_a_later_cell_are_no_change(capsys):
    names = cell("def trial(n, rng):\n    x = rng.random(3)\n    return x.mean() / n")
    check_rate(names["trial"], **DESIGN, folder="out").report("out")
    edited = 'def trial(n, rng):\n    "A mean."\n    y = rng.random(\n3)\n    return y.mean() / n'
    cell(f"x = y = mean = 3\n{edited}", names)
    result = check_rate(names["trial"], **DESIGN | {"rate": "1/n"}, folder="out")
    assert "6 of 6 fits are stored" in capsys.readouterr().err
    assert result.report("out") == Path("out/report.html")


@pytest.mark.parametrize("extra", ["", "time"])
def test_a_change_outside_the_code_is_seen_at_any_size_and_beside_a_time(monkeypatch, extra):
    def trial(n, rng):
        found = {"count": 1 + rng.poisson(min(n, int(os.environ["CAP"])))}
        return found | ({"time": np.random.default_rng().random()} if extra else {})

    monkeypatch.setenv("CAP", "1000")
    assert means(trial, "out") == means(trial, "out")
    monkeypatch.setenv("CAP", "500")
    with pytest.raises(InputError, match="stale: replicate 0 at n = 1,000 was stored with count"):
        means(trial, "out")


def test_rounding_and_an_outcome_that_is_not_judged_make_nothing_stale(monkeypatch):
    def trial(n, rng):
        x = rng.normal(1, 1, 100 * n).astype("float32")[:: int(os.environ["STEP"])]
        first = os.environ.setdefault(f"SEEN_{n}", os.environ["STEP"]) == os.environ["STEP"]
        return {"d": abs(x.cumsum()[-1] / len(x) - 1), "time": 0.01 * first}

    monkeypatch.setattr(os, "environ", os.environ | {"STEP": "1"})
    stored = means(trial, "out", metrics="d")
    os.environ["STEP"] = "-1"
    assert means(trial, "out", metrics="d") == stored != means(trial, metrics="d")


def test_under_another_python_the_rerun_decides(monkeypatch):
    def run(power, version):
        monkeypatch.setitem(ratecheck.core.versions.library_versions(), "python", version)
        return means(cell(f"def trial(n, rng): return n ** {power}")["trial"], "out")

    assert run("-1", "3.98.0") == run("-1.0", "3.99.0")
    with pytest.raises(InputError, match=r"stale.*python went from 3\.99\.0 to 3\.100\.0"):
        run("-0.5", "3.100.0")


def test_cases_may_be_reordered_and_renamed(capsys):
    cases = [{"name": f"k{k}", "trial": lambda n, rng, k=k: k / n} for k in (1, 2)]
    Study(cases=cases, **DESIGN).run("out")
    cases[0]["name"] = "first"
    results = Study(cases=cases[::-1], **DESIGN).run("out")
    assert "12 of 12 fits are stored" in capsys.readouterr().err
    assert [each.evidence.mean[0] for each in results] == [0.2, 0.1]


LOGGING = """import sys
open(sys.argv[2], "a").write("called")
open(f"n{sys.argv[1]}.log", "a").write("called")
print(1 / int(sys.argv[1]))
"""


def test_a_commands_log_the_store_a_move_and_line_ends_are_no_change(cli):
    def run(folder, replicates):
        line = f"{PYTHON} -S {shlex.quote(str(Path(folder, 'fit.py').absolute()))} {{n}} run.log"
        keys = f"command = '''{line}'''\ndepends = ['.']\nsizes = [1, 2, 4]\nrate = '1/n'\n"
        write({f"{folder}/s.toml": f"{keys}replicates = {replicates}"})
        return Study.from_file(f"{folder}/s.toml").run(f"{folder}/out")

    write({"a/fit.py": LOGGING, "a/data.txt": "1\n2\n"})
    run("a", 1)
    write({"a/out/table.md": "a report"})
    run("a", 2)
    shutil.move("a", "b")
    write({"b/fit.py": LOGGING.replace("\n", "\r\n"), "b/data.txt": "1\r\n2\r\n"})
    write({"b/run.log": "", "b/out/table.md": "another"})
    run("b", 3)
    write({"b/data.txt": "1\n3\n"})
    with pytest.raises(InputError, match=r"data\.txt has changed\."):
        run("b", 3)


def test_a_file_that_is_edited_while_the_study_runs_stops_it():
    def trial(n, rng):
        if n == 100 and Path("k.txt").read_text() == "1":
            write({"k.txt": "2"})  # once, as its user would
        return int(Path("k.txt").read_text()) / n

    write({"k.txt": "1"})
    with pytest.raises(InputError, match=r"k\.txt was changed while the study ran"):
        means(trial, "out", depends=["k.txt"])
    write({"k.txt": "2"})
    with pytest.raises(InputError, match=r"k\.txt has changed"):
        means(trial, "out", depends=["k.txt"])


def test_a_studys_file_that_is_edited_after_it_was_read_is_not_run():
    write(
        {"t.py": "def trial(n, rng):\n import helper\n return helper.K / n", "helper.py": "K = 1"}
    )
    study = Study("t.py:trial", **DESIGN)
    write({"helper.py": "K = 2"})
    with pytest.raises(InputError, match=r"helper\.py was changed"):
        study.run("out")


def test_a_trial_may_change_the_folder():
    def trial(n, rng):
        os.chdir("sub")
        return 1 / n

    code = "import os\nos.chdir('sub')\ndef trial(n, rng): return float(open('k').read()) / n"
    write({"sub/k": "1", "t.py": code})
    start = Path.cwd()
    assert means(trial, "out") == means("t.py:trial") == means(trial, jobs=2)
    assert Path.cwd() == start


def test_studies_in_threads_give_the_numbers_of_their_seeds():
    def trial(n, rng):
        threading.Event().wait(0.002)
        return np.random.random() / n  # noqa: NPY002

    def run(seed):
        return means(trial, seed=seed)

    with ThreadPoolExecutor(2) as threads:
        assert list(threads.map(run, [1, 2])) == [run(1), run(2)]


@pytest.mark.skipif(os.name != "posix", reason="it sends POSIX signals")
def test_a_command_that_is_killed_is_tried_again_next_time():
    code = "import os, sys\nif sys.argv[1] == '100' and os.path.exists('short'): os.kill(os.getpid(), 9)"
    write({"fit.py": f"{code}\nprint(1)", "short": ""})
    command = Command(f"{PYTHON} -S fit.py {{n}}")
    assert np.isnan(means(command, "out")).sum() == 2
    Path("short").unlink()
    assert means(command, "out") == [1] * 6


@pytest.mark.parametrize(
    "other", [{"seed": 1}, {"grid": {"k": [2]}}, {"setting": 2}, {"model": {"gamma": 2}}]
)
def test_a_report_is_not_replaced_by_that_of_another_study(other, monkeypatch):
    monkeypatch.setattr(
        "ratecheck.report.files._files", lambda stem, _: {f"figures/{stem}.png": b""}
    )
    names = cell("SEEN, K = {}, {}\ndef trial(n, rng, k): return SEEN.setdefault(n, 1 / n) * K[0]")

    def report(setting=1, model=None, **keys):
        names["K"][0] = setting
        made = {"trial": names["trial"], "grid": {"k": [1]}}
        if "model" in other:
            made = {"model": {"name": "gaussian-sequence", **(model or {})}, "truths": TRUTH}
        Study(**DESIGN | made | keys).run().report("dir")

    report()
    report(replicates=3, rate="1/n")
    with pytest.raises(InputError, match=r"holds the results of.*dir-2"):
        report(**other)


def test_a_folder_without_its_ledger_keeps_all_its_files():
    results = Study(lambda n, rng: 1 / n, **DESIGN).run("out")
    mine = {"out/table.tex": "edited", "out/figures/mine.png": "mine"}
    write(mine)
    assert results.report() == Path("out/report/report.html").absolute()
    assert {name: Path(name).read_text() for name in mine} == mine


def test_a_named_outcome_is_compared_with_a_bare_number_and_never_passed_over():
    def run(first):
        cases = [
            {"name": "a", "trial": first},
            {"name": "b", "trial": lambda n, rng: {"l2": 1 / n}},
        ]
        compare = [{"checks": ["a", "b"], "expect": "shallower"}]
        return Study(cases=cases, compare=compare, **DESIGN | {"rate": None}).run(next(FOLDERS))

    results = run(lambda n, rng: n**-0.5)
    assert (results.comparisons[0].outcome, results.exit_status) == ("steeper", 1)
    with pytest.raises(InputError, match="share no metric"):
        run(lambda n, rng: {"l1": n**-0.5})


def test_a_grid_may_hold_infinity_and_is_found_as_it_is_printed():
    def trial(n, rng, a):
        return n ** -min(1 + a, 2)

    def run(*grids):
        cases = [{"name": name, "grid": {"a": a}} for name, a in zip("xy", grids, strict=True)]
        keys = {"rate": "n^(-min(1 + a, 2))", "compare": [{"checks": ["x", "y"]}]}
        Study(trial, cases=cases, **DESIGN | keys).run("out")
        return ratecheck.load("out")

    typed = [0, 0.3, np.inf]
    for results in (run(np.arange(-0.3, 0.45, 0.1), typed), run(typed, typed)):
        assert [len(results.select(a=a)) for a in typed[:2]] == [2, 2]
        assert results.select(a=np.inf)[0].predicted == pytest.approx(-2)
        assert len(results.comparisons) >= 2


def test_no_column_of_a_table_can_be_a_grids_name():
    results = Study(lambda n, rng: {"distance": 1 / n, "hit": True}, **DESIGN).run()
    tables = (results.table(), results.replicates(), results.summaries())
    columns = {name for table in tables for name in table} - {"hit"}
    for name in {*columns, *ratecheck.report.exports.CSV, "seed", "trial"}:
        with pytest.raises(InputError, match="cannot be a parameter's name"):
            Study(lambda n, rng, **point: 1 / n, grid={name: [1]}, **DESIGN)


def test_a_size_past_the_sequence_models_limit_is_refused_before_any_fit():
    model = {"name": "gaussian-sequence", "alpha": 0.1}
    with pytest.raises(InputError, match="the limit is 10,000,000"):
        Study(model=model, truths=TRUTH, sizes=[10, 100, 10**9])


def test_a_metric_may_be_added_and_removed(capsys):
    def run(*metrics, replicates=2):
        cases = [{"name": name, "metrics": each} for name, each in zip("ab", metrics, strict=True)]
        keys = {"model": {"name": "polya-tree", "upper": 8}, "truths": "step", "cases": cases}
        results = Study(**keys, **DESIGN | {"replicates": replicates}).run("out")
        found = {(each.name[0], each.metric): each.evidence.mean.tolist() for each in results}
        return found, capsys.readouterr().err

    first, _ = run(["l1"], ["l1"])
    both, _ = run(["l1", "hellinger"], ["l1", "hellinger"])
    assert both.items() > first.items()
    assert np.isfinite(both["a", "hellinger"]).all()
    fewer, said = run(["hellinger"], ["l1"])
    assert fewer.items() < both.items()
    assert "12 of 12 fits are stored" in said
    run(["hellinger"], ["l1"], replicates=3)
    assert np.isfinite(list(run(["l1"], ["l1"], replicates=3)[0].values())).all()
