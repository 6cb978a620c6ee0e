import subprocess
import sys

import pytest

TESTS = """
from ratecheck import assert_rate

def trial(n, rng):
    return n**-0.5 * rng.lognormal(0, 0.05)

def test_true():
    assert_rate(trial, [10, 100, 1000], "n^(-1/2)")

def test_false():
    assert_rate(trial, [10, 100, 1000], "1/n")
"""


def run_pytest(folder, source, *options):
    (folder / "test_it.py").write_text(source)
    command = [sys.executable, "-m", "pytest", *options]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False).stdout


@pytest.mark.parametrize("workers", ["0", "2"])
def test_summary_seed_and_report(tmp_path, workers):
    pytest.importorskip("xdist")
    out = run_pytest(
        tmp_path, TESTS, "-n", workers, "--ratecheck-seed=7", "--ratecheck-report=rates"
    )
    assert "1 failed, 1 passed" in out
    assert "test_it.py::test_true: holds (sharp)" in out
    assert "test_it.py::test_false: violated" in out
    assert "--ratecheck-seed=7" in out
    assert (tmp_path / "rates/report.html").read_text().count("report.html") == 2
    assert len(list((tmp_path / "rates").glob("*/report.html"))) == 2


def test_an_unrelated_run_loads_nothing_heavy(tmp_path):
    source = "import sys\ndef test():\n    assert 'ratecheck' in sys.modules and 'numpy' not in sys.modules"
    assert "1 passed" in run_pytest(tmp_path, source, "-p", "no:hypothesispytest")


@pytest.mark.skipif(pytest.version_tuple < (9,), reason="subtests came with pytest 9")
def test_subtests_do_not_repeat_the_summary(tmp_path):
    source = TESTS.partition("def test_true")[0] + (
        "def test(subtests):\n"
        "    for rate in 'n^-0.5', 'n^-0.4':\n"
        "        with subtests.test(rate):\n"
        "            assert_rate(trial, [10, 100, 1000], rate)\n"
    )
    assert run_pytest(tmp_path, source).count("test_it.py::test: holds") == 2
