import json
import math
from dataclasses import replace
from functools import partial
from pathlib import Path

import pytest

from ratecheck import Study, fit_rate
from ratecheck.cli import reproduce
from ratecheck.conditions.evidence import Condition
from ratecheck.papers.overview import overview
from ratecheck.papers.pooling import pooled
from ratecheck.papers.reproduction import compute, page
from ratecheck.papers.seeds import Assessed, Ordered, Verified, merged_reproduction
from ratecheck.study import catalog
from ratecheck.theorems import theorem_3
from ratecheck.verdict.comparison import Comparison
from tests.study.small import write_own_study, write_study


def test_a_verdict_that_changes_with_the_seed_is_inconclusive(cli):
    write_own_study("n = n if rng.bit_generator.seed_seq.entropy < 2 else n**0.5")
    for seed in range(3):
        cli("run", "own.toml", "--seed", seed, "--out", seed, "--jobs", 1)
    assert cli("report", 0, 1, "--out", "same")[0] == 0
    assert cli("report", 0, 1, 2, "--out", "changed")[0] == 3
    assert "the seeds give holds, holds, violated" in Path("changed/README.md").read_text("utf-8")


def test_pooled_seeds_are_judged_as_one_run_of_all_their_data_sets():
    def trial(n, rng):
        return {"error": rng.lognormal(0, 0.3) / n, "covered": rng.random() < 0.5}

    runs = [Study(trial, [10, 100, 1000], rate="1/n", seed=seed).run() for seed in range(3)]
    rows = [(fit.n, fit.outcomes) for run in runs for fit in run[0].fits]
    whole = fit_rate([n for n, _ in rows], [each["error"].mean for _, each in rows], rate="1/n")
    together = pooled(runs)
    assert together[0].interval == pytest.approx(whole.interval)
    assert together.outcomes["covered"][0].mean == pytest.approx(
        sum(run.outcomes["covered"][0].mean for run in runs) / 3
    )
    assert pooled([runs[0], runs[0]])[0].interval == runs[0][0].interval


@pytest.mark.parametrize(("rate", "verdict"), [("n^(-1/2)", "holds"), ("n^(-0.56)", "violated")])
def test_seeds_that_are_each_too_weak_decide_together(cli, rate, verdict):
    Path("own.py").write_text("def trial(n, rng):\n    return n**-0.5 * rng.lognormal(0, 0.25)")
    Path("own.toml").write_text(
        f'trial = "own.py:trial"\nrate = "{rate}"\nsizes = [10, 100, 1000]\nreplicates = 12'
    )
    for seed in range(10):
        Study.from_file("own.toml", seed=seed).run(str(seed))
    assert cli("report", *range(10), "--out", "all")[0] == 3
    assert f"| inconclusive; pooled: {verdict} |" in Path("all/README.md").read_text("utf-8")


def test_seeds_that_ran_other_code_are_not_pooled(cli):
    for seed, first in enumerate(["pass", "n = n**2"]):
        write_own_study(first)
        cli("run", "own.toml", "--seed", seed, "--out", seed, "--jobs", 1)
    cli("report", 0, 1, "--out", "all")
    text = Path("all/README.md").read_text("utf-8")
    assert "Seed 1 ran other code" in text
    assert "| 10 to 1,000 | 8 |" in text


def test_a_check_that_only_an_unpooled_seed_has_is_shown(cli):
    for seed, first in enumerate(["pass", "return {'extra': rng.uniform(1, 1.1) / n}"]):
        write_own_study(first)
        cli("run", "own.toml", "--seed", seed, "--out", seed, "--jobs", 1)
    assert cli("report", 0, 1, "--out", "all")[0] == 0
    assert "| extra |" in Path("all/README.md").read_text("utf-8")


def test_a_control_that_passes_is_marked_even_if_its_sharpness_changes_with_the_seed(cli):
    write_own_study("n = n**2 if rng.bit_generator.seed_seq.entropy else n", 'expect = "violated"')
    for seed in range(2):
        cli("run", "own.toml", "--seed", seed, "--out", seed, "--jobs", 1)
    assert cli("report", 0, 1, "--out", "both")[0] == 1
    page = Path("both/report.html").read_text("utf-8")
    assert (
        'holds (expected violated)</td><td class="words violated"><b>as expected in 0 of 1' in page
    )


def test_a_comparison_that_changes_with_the_seed_is_inconclusive(cli):
    Path("own.py").write_text(
        "def trial(n, rng):\n    return n**-0.5 * rng.lognormal(0, 0.02)\n"
        "def other(n, rng):\n"
        "    return trial(n, rng) * n ** (-0.2 if rng.bit_generator.seed_seq.entropy < 2 else 0.2)"
    )
    Path("gaussian-density.toml").write_text(
        'rate = "n^(-1/4)"\nsizes = [10, 100, 1000]\n'
        'cases = [{ trial = "own.py:trial" }, { trial = "own.py:other" }]\n'
        'compare = [{ checks = ["trial", "other"], expect = "steeper" }]'
    )
    for seed in range(3):
        cli("run", "gaussian-density.toml", "--seed", seed, "--out", seed, "--jobs", 1)
    assert cli("report", 0, 1, "--out", "same")[0] == 0
    assert "| steeper |" in Path("same/README.md").read_text("utf-8")
    assert cli("report", 0, 1, 2, "--out", "changed")[0] == 3
    changed = Path("changed/report.html").read_text("utf-8")
    assert "steeper, steeper, shallower" in changed
    assert 'inconclusive"><b>inconclusive' in changed


def test_errors_are_called_larger_only_if_every_seed_finds_them_so():
    larger = Comparison("one", "other", "l1", outcome="steeper", errors="larger")
    assert Ordered([larger, larger], larger).text == "steeper slope, larger errors"
    mixed = Ordered([larger, replace(larger, errors="smaller")], larger)
    assert mixed.text == "steeper slope; pooled: steeper slope, larger errors"


FAMILIES = """
class Steady:
    def simulate(self, n, rng): return rng.normal(size=n)
    def estimate(self, data): return data.mean()
    def gamma_set(self, n): return -1, 1

class Drifting(Steady):
    def estimate(self, data): return data.max()
"""


@pytest.mark.parametrize(
    ("control", "row"),
    [
        ("Drifting", "| each is contradicted | as expected in 1 of 1 |"),
        ("Steady", "| none fails (2.1) | as expected in 0 of 1 |"),
    ],
)
def test_a_supported_condition_needs_a_control_that_fails_it(cli, control, row):
    Path("families.py").write_text(FAMILIES)
    write_own_study(
        keys='[[cases]]\nname = "true"\nconditions = "families.py:Steady"\n'
        f'[[cases]]\nname = "false"\nconditions = "families.py:{control}"\n'
        'rate = "n^(-0.9)"\nexpect = "violated"\n'
    )
    cli("run", "own.toml", "--out", "out", "--jobs", 1)
    assert cli("report", "out", "--out", "all")[0] == 0
    assert row in Path("all/README.md").read_text("utf-8")


def test_a_condition_that_changes_with_the_seed_is_inconclusive():
    met = Condition(label="(2.1)", statement="", status="supported", reason="")
    both = Assessed([met, met.model_copy(update={"status": "contradicted"})])
    assert Assessed([met, met]).text == "supported"
    assert both.status == "inconclusive"
    assert both.text.endswith("the seeds give supported, contradicted")


def test_the_report_counts_troubled_fits_under_every_seed(cli):
    first = "assert (n, replicate(rng), rng.bit_generator.seed_seq.entropy) != (100, 3, 1)"
    write_own_study(first)
    for seed in range(2):
        cli("run", "own.toml", "--seed", seed, "--out", seed, "--jobs", 1)
    cli("report", 0, "--out", "clean")
    cli("report", 0, 1, "--out", "both")
    assert "| 10 to 1,000 | 8 | 0 |" in Path("clean/README.md").read_text("utf-8")
    assert "| 10 to 1,000 | 16 | 1 |" in Path("both/README.md").read_text("utf-8")


def test_a_case_outside_its_theorem_is_shown_apart(cli):
    write_study(
        ('rate = "n^(-1/8)"', 'rate = "theorem"\nmetrics = ["l1", "hellinger"]'),
        ("upper = 8", 'upper = 8\ndata = "poisson"'),
        name="monotone-intensity.toml",
    )
    cli("run", "monotone-intensity.toml", "--out", "out", "--jobs", 1)
    cli("report", "out", "--out", "all")
    counted, apart = Path("all/README.md").read_text("utf-8").split("**Outside a theorem's")
    assert "[Theorem 3]" in counted
    assert " of 2 |" not in counted
    assert "exponential, Hellinger is outside Theorem 3: it is stated for l1." in apart


@pytest.mark.parametrize(
    ("power", "words"),
    [
        (0, "0 fits, 1/3 is too large"),
        (1 / 3, "0 is rejected, 1/3 fits"),
        (0.5, "0 is rejected, 1/3 is too small"),
    ],
)
def test_the_log_power_is_told_from_its_neighbours(power, words):
    def trial(n, rng):
        return n ** (-1 / 3) * math.log(n) ** power * rng.lognormal(0, 0.02)

    results = Study(trial, [1e2, 1e4, 1e6, 1e8], rate=theorem_3()).run()
    rows = overview([Verified([replace(results, name="log-factor")])], None)
    assert rows["The papers' claims"][0].finding.endswith(words)


def test_a_cell_of_table_2_needs_every_seed():
    def run(seed, *disagreements):
        cells = [{"disagrees": each, "error": {"mean": seed}} for each in disagreements]
        return {"seed": seed, "cells": cells}

    merged = merged_reproduction([run(0, False, True, True), run(1, False, True, False)])
    assert [cell["verdict"] for cell in merged["cells"]] == ["agrees", "disagrees", "inconclusive"]


def test_verify_runs_each_study_under_each_seed(cli, monkeypatch):
    write_own_study()
    monkeypatch.setattr(catalog, "shipped_studies", lambda: ["own.toml"])
    for module in (compute, page):
        monkeypatch.setattr(module, "INTENSITIES", compute.INTENSITIES[:1])
    monkeypatch.setattr(compute, "STRATEGIES", compute.STRATEGIES[:1])
    monkeypatch.setattr(reproduce, "reproduce", partial(reproduce.reproduce, replicates=2))
    assert cli("verify", "--seeds", 2, "--jobs", 1, "--report", "all")[0] == 0
    assert Path("all/README.md").read_text("utf-8").count("with seeds 0, 1.") == 2


def test_the_reproduction_sets_the_paper_beside_the_computation(cli, monkeypatch):
    monkeypatch.setattr(compute, "STRATEGIES", compute.STRATEGIES[:2])
    status, out, _ = cli("reproduce", "--replicates", 2, "--jobs", 1, "--out", "out")
    assert status == 0
    assert "0.0323, 0.6667, 0.4302" in out
    cells = {
        (c["intensity"], c["strategy"]): c["error"]
        for c in json.loads(Path("out/section-4-3.json").read_text())["cells"]
        if c["n"] == 500
    }
    for strategy in ("empirical", "fixed"):
        assert cells["exp(-t)", strategy]["mean"] == pytest.approx(
            cells["exp(-t)", strategy]["published"], rel=0.5
        )
    assert Path("out/figures/figure-3.pdf").exists()
    assert cli("report", "out", "--out", "all")[0] == 0
    assert "Table 2" in Path("all/report.html").read_text("utf-8")
