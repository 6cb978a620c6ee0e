"""Whatever a trial returns, the verdict is sound or the error is clear."""

from collections import namedtuple
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from ratecheck import InputError, Study, check_rate, load
from ratecheck.core.diagnostics import Diagnostics
from ratecheck.core.records import Measurement
from tests.study.small import write_own_study

SIZES = [100, 400, 1600, 6400]
Pair = namedtuple("Pair", "fast slow")


@dataclass
class Both:
    fast: float
    slow: float


def steady(n, rng, size=None):
    return n**-0.5 * rng.lognormal(0, 0.05, size)


@pytest.mark.parametrize(
    "pack",
    [
        Pair,
        Both,
        lambda a, b: pd.Series({"fast": a, "slow": b}),
        lambda a, b: pd.DataFrame({"fast": [a, a], "slow": [b, b]}),
        lambda a, b: np.array([(a, b)], dtype=[("fast", float), ("slow", float)]),
    ],
)
def test_named_values_are_read_by_their_names(pack):
    study = Study(lambda n, rng: pack(steady(n, rng), steady(n**0.2, rng)), SIZES, rate="n^(-1/2)")
    assert {each.metric: each.verdict for each in study.run()} == {
        "fast": "holds",
        "slow": "violated",
    }


def test_a_series_of_draws_is_draws_and_a_frame_with_chains_is_diagnosed():
    assert check_rate(lambda n, rng: pd.Series(steady(n, rng, 30)), SIZES, 3).evidence.draws.several

    def apart(n, rng):
        chain = np.arange(200) % 2
        return pd.DataFrame(
            {"chain": chain, "draw": np.arange(200) // 2, "d": steady(n, rng, 200) * (1 + chain)}
        )

    assert check_rate(apart, SIZES, 3).evidence.unconverged.all()


def test_a_bare_tuple_could_be_either_and_is_refused():
    with pytest.raises(InputError, match="tuple of 2"):
        check_rate(lambda n, rng: (1 / n, 1.0), SIZES)


@pytest.mark.parametrize("shape", [(400,), (2, 200)])
def test_masked_draws_are_left_out(shape):
    def trial(n, rng):
        return np.ma.masked_greater(np.where(rng.random(shape) < 0.3, 9, steady(n, rng, shape)), 5)

    result = check_rate(trial, SIZES, 10, "n^(-1/3)")
    assert result.evidence.draws.tops.max() < 0
    assert any("masked" in note for note in result.notes)


@pytest.mark.parametrize("options", [{}, {"quantile": "mean"}, {"log_of_mean": True}])
def test_huge_draws_give_a_number_and_a_violation(options, tmp_path):
    def trial(n, rng):
        return 1e308 * rng.uniform(1, 1.5, 50) if n > 5000 else steady(n, rng, 50)

    result = check_rate(trial, SIZES, 5, "n^(-1/2)", **options)
    assert (result.verdict, np.isfinite(result.slope)) == ("violated", True)
    assert options or result.report(tmp_path).exists()


def test_a_large_atom_at_the_truth_is_judged_by_the_mean():
    result = check_rate(
        lambda n, rng: steady(n, rng, 50) * (np.arange(50) < 5), SIZES, 20, "n^(-1/2)"
    )
    assert (result.verdict, result.evidence.summary) == ("holds", "mean")


def test_a_zero_affects_only_its_own_check_and_nothing_if_it_is_not_judged(tmp_path):
    def trial(n, rng):
        return {"a": steady(n, rng), "b": steady(n, rng) * (n < 6400), "count": 0, "bias": -1 / n}

    results = Study(trial, SIZES, metrics=["a", "b"], rate="n^(-1/2)").run()
    assert [each.verdict for each in results] == ["holds", "inconclusive"]
    assert "gave zero" in results["b"].reason
    assert results.summaries().query("outcome == 'bias'")["mean"].tolist() == pytest.approx(
        [-1 / n for n in SIZES]
    )
    assert results.report(tmp_path).exists()
    with pytest.raises(InputError, match=r"bias .* is negative .*`metrics`"):
        Study(trial, SIZES, rate="n^(-1/2)").run()


@pytest.mark.parametrize(
    "found", [Diagnostics(np.float32(2), 5, np.False_), Diagnostics(np.nan, 500, True)]
)
def test_an_unconverged_fit_stays_so_through_the_store(tmp_path, found):
    def trial(n, rng):
        return Measurement({"d": steady(n, rng, 20)}, {"d": found})

    Study(trial, SIZES, rate="n^(-1/2)").run(tmp_path)
    assert load(tmp_path)[0].evidence.unconverged.all()


def test_a_run_whose_first_fits_all_fail_stops_with_their_error_and_starts_afresh(cli):
    write_own_study("note('calls'); open('missing.csv')")
    run = ("run", "own.toml", "--out", "out", "--jobs", 1, "--replicates", 1000)
    status, _, error = cli(*run)
    assert (status, "Traceback" in error) == (2, False)
    assert "FileNotFoundError" in error
    assert "missing.csv" in Path("out/report.html").read_text("utf-8")
    assert len(Path("calls").read_text()) < 20
    Path("missing.csv").touch()
    assert cli(*run[:-1], 8)[0] == 0


def test_one_hopeless_experiment_does_not_stop_the_others():
    def trial(n, rng, k):
        return steady(n, rng) / k if k else 1 / 0

    good, bad = Study(trial, SIZES, grid={"k": [1, 0]}, rate="n^(-1/2)").run()
    assert (good.verdict, bad.verdict) == ("holds", "inconclusive")
    assert "ZeroDivisionError" in repr(bad)


@pytest.mark.parametrize(
    "raised", ["KeyError('K_n')", r"OSError(os.fsdecode(b'caf\xe9'))", "SystemExit(1)"]
)
def test_an_error_in_users_code_never_gives_the_status_of_a_violation(cli, raised):
    write_own_study(
        f"if n == 10 and replicate(rng) == 1: raise {raised}", 'conditions = "own.py:Family"'
    )
    family = f"class Family:\n    def radius(self, n): raise {raised}\n    gamma_set = radius"
    Path("own.py").write_text(f"{Path('own.py').read_text()}\n{family}")
    status, _, error = cli("run", "own.toml", "--jobs", 1)
    assert status == 2
    assert f"conditions cannot be checked: {raised.split('(')[0]}" in error


def test_a_fault_of_our_own_has_its_own_status(cli, monkeypatch):
    monkeypatch.setattr("ratecheck.study.judging.load", lambda folder: 1 / 0)
    assert cli("report", ".")[0] == 4
