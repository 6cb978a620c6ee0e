import json
import re
import tomllib
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from ratecheck import Study, fit_rate
from ratecheck.cli import reproduce
from ratecheck.papers.claims import CLAIMS, study_of
from ratecheck.papers.log_factor import LogFactor
from ratecheck.papers.reproduction import compute, page
from ratecheck.papers.seeds import Seeds
from ratecheck.study import catalog
from tests.study.small import write_own_study, write_study


def test_a_verdict_that_changes_with_the_seed_is_inconclusive(cli):
    write_own_study("n = n if rng.bit_generator.seed_seq.entropy < 2 else n**0.5")
    for seed in range(3):
        cli("run", "own.toml", "--seed", seed, "--out", seed, "--jobs", 1)
    assert cli("report", 0, 1, "--out", "same")[0] == 0
    assert cli("report", 0, 1, 2, "--out", "changed")[0] == 3
    assert "holds, holds, violated; pooled" in Path("changed/README.md").read_text("utf-8")


@pytest.mark.parametrize(
    ("changing", "said"), [(0, "some verdicts change"), (1, "on a theorem is the same")]
)
def test_the_report_says_whether_a_seed_changes_a_theorem(cli, changing, said):
    write_own_study(
        f"n = n**0.5 if (case, rng.bit_generator.seed_seq.entropy) == ({changing}, 1) else n",
        '[[cases]]\nname = "cited"\nid = "monotone-intensity"\ngrid.case = [0]\n'
        '[[cases]]\nname = "other"\ngrid.case = [1]\n',
    )
    Path("own.py").write_text(Path("own.py").read_text().replace("(n, rng)", "(n, rng, case)"))
    for seed in range(2):
        cli("run", "own.toml", "--seed", seed, "--out", seed, "--jobs", 1)
    cli("report", 0, 1, "--out", "all")
    assert said in Path("all/README.md").read_text("utf-8")


def test_pooled_seeds_are_judged_as_one_run_of_all_their_data_sets():
    def trial(n, rng):
        return {"error": rng.lognormal(0, 0.3) / n, "covered": rng.random() < 0.5}

    runs = [Study(trial, [10, 100, 1000], rate="1/n", seed=seed).run() for seed in range(3)]
    rows = pd.concat(run.replicates() for run in runs)
    whole = fit_rate(rows["n"], rows["error"], rate="1/n")
    together, twice = Seeds(runs), Seeds([runs[0], runs[0]])
    assert together.pooled(*together.checks()).interval == pytest.approx(whole.interval)
    assert twice.pooled(*twice.checks()).interval == runs[0][0].interval


@pytest.mark.parametrize(("power", "offset"), [(1 / 3, 10), (1 / 3, -3), (0, 0), (2 / 3, 1)])
def test_the_log_power_is_found_whatever_its_offset(power, offset):
    n = np.repeat(np.geomspace(100, 1e40, 8), 10)
    noise = np.tile(0.01 * stats.norm.ppf(np.arange(0.05, 1, 0.1)), 8)
    found = LogFactor.in_n(
        fit_rate(n, n ** (-1 / 3) * (np.log(n) + offset) ** power * np.exp(noise))
    )
    assert found.powers()[0] - 0.01 <= power <= found.powers()[-1] + 0.01
    assert not power or np.ptp(found.powers()) < 0.1
    assert (found.status() == "supported") == (power == 1 / 3)
    assert f"p from {found.powers()[0]:.2f}" in found.text()


@pytest.mark.parametrize(("rate", "verdict"), [("n^(-1/2)", "holds"), ("n^(-0.6)", "violated")])
def test_seeds_that_are_each_too_weak_decide_together(cli, rate, verdict):
    Path("own.py").write_text("def trial(n, rng):\n    return n**-0.5 * rng.lognormal(0, 0.25)")
    Path("own.toml").write_text(
        f'trial = "own.py:trial"\nrate = "{rate}"\nsizes = [10, 100, 1000]\nreplicates = 12'
    )
    for seed in range(10):
        Study.from_file("own.toml", seed=seed).run(str(seed))
    assert cli("report", *range(10), "--out", "all")[0] == 3
    assert f"; pooled: {verdict}." in Path("all/README.md").read_text("utf-8")


def test_seeds_that_ran_other_code_are_not_pooled(cli):
    for seed, first in enumerate(["pass", "n = n**2"]):
        write_own_study(first)
        cli("run", "own.toml", "--seed", seed, "--out", seed, "--jobs", 1)
    cli("report", 0, 1, "--out", "all")
    text = Path("all/README.md").read_text("utf-8")
    assert "ran different code, so they are not pooled" in text
    assert "pooled:" not in text


def test_a_control_that_passes_is_marked_even_if_its_sharpness_changes_with_the_seed(cli):
    write_own_study("n = n**2 if rng.bit_generator.seed_seq.entropy else n", 'expect = "violated"')
    for seed in range(2):
        cli("run", "own.toml", "--seed", seed, "--out", seed, "--jobs", 1)
    assert cli("report", 0, 1, "--out", "both")[0] == 1
    page = Path("both/report.html").read_text("utf-8")
    assert '<span class="badge violated">a control passed' in page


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
    assert "| steeper, as expected" in Path("same/README.md").read_text("utf-8")
    assert cli("report", 0, 1, 2, "--out", "changed")[0] == 3
    changed = Path("changed/report.html").read_text("utf-8")
    assert "steeper, steeper, shallower" in changed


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
        ("Drifting", "| each is contradicted | as expected |"),
        ("Steady", "| none fails (2.1) | not as expected |"),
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


def test_the_report_counts_troubled_fits(cli):
    write_own_study("assert (n, replicate(rng)) != (100, 3)")
    cli("run", "own.toml", "--out", "out", "--jobs", 1)
    cli("report", "out", "--out", "all")
    text = re.sub(r"(<[^>]*>)+", "|", Path("all/report.html").read_text("utf-8"))
    assert "|10 to 1,000|8|1|" in text


def test_a_case_outside_its_theorem_is_shown_apart(cli):
    write_study(
        (
            'rate = "n^(-1/8)"',
            'rate = "theorem"\nmetrics = ["l1", "hellinger"]\nid = "monotone-intensity"',
        ),
        ("upper = 8", 'upper = 8\ndata = "poisson"'),
        name="monotone-intensity.toml",
    )
    cli("run", "monotone-intensity.toml", "--out", "out", "--jobs", 1)
    cli("report", "out", "--out", "all")
    (row,) = re.findall(r"\| Theorem 3 .*", Path("all/README.md").read_text("utf-8"))
    assert "the closest of" not in row
    assert Path("all/figures/theorems.png").exists()
    assert "Hellinger is outside Theorem 3, and not" in Path("all/report.html").read_text("utf-8")


def test_a_claim_finds_its_evidence_by_id_whatever_the_case_is_called(cli):
    cases = '[[cases]]\nname = "renamed"\nid = "deconvolution/laplace-noise"\n[[cases]]\nname = "other"\n'
    for keys, status in ((cases + 'id = "deconvolution/gaussian-noise"', 0), (cases, 2)):
        write_own_study(keys=keys)
        cli("run", "own.toml", "--out", "out", "--jobs", 1)
        found = cli("report", "out", "--out", "all")
        assert found[0] == status
    assert Path("all/README.md").read_text("utf-8").count("| Proposition 1, ") == 2
    assert "no evidence for Proposition 1" in found[2]


def test_every_claim_of_the_papers_has_a_shipped_case():
    for id in (id for part in CLAIMS.values() for claim in part for id in claim.ids):
        keys = tomllib.loads(catalog.shipped_studies()[study_of(id)].read_text("utf-8"))
        assert id in [case.get("id", keys.get("id")) for case in keys.get("cases", [{}])]


def test_verify_runs_each_study_under_each_seed(cli, monkeypatch):
    write_own_study()
    monkeypatch.setattr(catalog, "shipped_studies", lambda: ["own.toml"])
    for module in (compute, page):
        monkeypatch.setattr(module, "INTENSITIES", compute.INTENSITIES[:1])
        monkeypatch.setattr(module, "STRATEGIES", compute.STRATEGIES[:1])
    monkeypatch.setattr(reproduce, "reproduce", partial(reproduce.reproduce, replicates=2))
    assert cli("verify", "--seeds", 2, "--jobs", 1, "--report", "all")[0] == 0
    assert Path("all/README.md").read_text("utf-8").count("Under seed 1, ") == 1


def test_the_reproduction_sets_the_paper_beside_the_computation(cli, monkeypatch):
    for module in (compute, page):
        monkeypatch.setattr(module, "STRATEGIES", compute.STRATEGIES[:2])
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
    assert "11.42" in Path("out/report.html").read_text("utf-8")
    assert cli("report", "out", "--out", "all")[0] == 0
    assert "Table 2" in Path("all/report.html").read_text("utf-8")
