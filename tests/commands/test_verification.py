import json
from pathlib import Path

import pytest

from ratecheck.reproduction import compute
from tests.study.small import write_own_study


def test_a_verdict_that_changes_with_the_seed_is_inconclusive(cli):
    write_own_study("n = n if rng.bit_generator.seed_seq.entropy < 2 else n**0.5")
    for seed in range(3):
        cli("run", "own.toml", "--seed", seed, "--out", seed, "--jobs", 1)
    assert cli("report", 0, 1, "--out", "same")[0] == 0
    assert cli("report", 0, 1, 2, "--out", "changed")[0] == 3
    assert "the seeds give holds, holds, violated" in Path("changed/README.md").read_text("utf-8")


def test_the_reproduction_sets_the_paper_beside_the_computation(cli, monkeypatch):
    monkeypatch.setattr(compute, "SIZES", compute.SIZES[:1])
    status, out, _ = cli("reproduce", "--replicates", 2, "--jobs", 1, "--out", "out")
    assert status == 0
    assert "0.0323, 0.6667, 0.4302" in out
    cells = {
        (c["intensity"], c["strategy"]): c["error"]
        for c in json.loads(Path("out/section-4-3.json").read_text())["cells"]
    }
    for strategy in ("empirical", "fixed"):
        assert cells["exp(-t)", strategy]["mean"] == pytest.approx(
            cells["exp(-t)", strategy]["published"], rel=0.5
        )
    assert Path("out/figures/figure-3.pdf").exists()
    assert cli("report", "out", "--out", "all")[0] == 0
    assert "Table 2" in Path("all/report.html").read_text("utf-8")
