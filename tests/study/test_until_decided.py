"""A study that chooses its own design. A made-up clock stands in for the real one."""

import time
from pathlib import Path

import numpy as np
import pytest

import ratecheck
from experiments.validation.textbook import normal_mean
from ratecheck import Study, assert_rate, check_rate
from ratecheck.study import costs, extension

SLOW = normal_mean(500, 0)


@pytest.fixture
def clock(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(time, "perf_counter", lambda: now[0])
    monkeypatch.setattr(time, "sleep", lambda seconds: now.append(now.pop() + seconds))
    return now


def design(result):
    return result.sizes, result.by_size[0].replicates


@pytest.mark.parametrize(("rate", "verdict"), [("n^(-1/2)", "holds"), ("n^(-0.625)", "violated")])
def test_a_slow_start_gets_sizes_and_a_stored_run_opens_as_it_ended(tmp_path, rate, verdict):
    result = check_rate(SLOW, rate=rate, folder=tmp_path)
    assert (result.verdict, result.level) == (verdict, 0.99)
    assert result.sizes[-1] > 10**5
    assert ratecheck.load(tmp_path)[0].to_dict() == result.to_dict()


def test_noise_gets_replicates_and_a_deterministic_trial_none():
    noisy = check_rate(lambda n, rng: abs(rng.normal()) / n**0.5, rate="n^(-1/2)")
    assert (noisy.verdict, design(noisy)[1] > 50, noisy.sizes[-1] < 10**7) == ("holds", True, True)
    exact = check_rate(lambda h, rng: h**2 + h**3, replicates=1, rate="h^2", variable="h")
    assert (exact.verdict, design(exact)[1]) == ("holds", 1)


def test_the_budget_only_decides_where_the_path_stops_and_a_larger_one_resumes(clock, tmp_path):
    def trial(n, rng):
        time.sleep(n * 1e-5)
        return SLOW(n, rng)

    short = check_rate(trial, rate="n^(-1/2)", budget=2, folder=tmp_path)
    assert (short.decided_by, clock[0] < 2.1) == ("range", True)
    assert "Deciding, with 20 replicates as far as n = 102,400, would take about 26 s" in repr(
        short
    )
    resumed = check_rate(trial, rate="n^(-1/2)", budget=1e6, folder=tmp_path)
    whole = check_rate(SLOW, rate="n^(-1/2)", budget=np.inf)
    assert design(resumed) == design(whole)
    assert short.sizes == whole.sizes[: len(short.sizes)]
    assert resumed.interval == whole.interval


def test_a_step_that_takes_longer_than_predicted_is_given_up(clock):
    def trial(n, rng):
        time.sleep(4 if n > 2000 else 1e-3)
        return SLOW(n, rng)

    assert check_rate(trial, rate="n^(-1/2)", budget=10).sizes[-1] == 1600
    assert clock[0] < 15


def test_a_matrix_that_would_not_fit_in_memory_is_never_made(monkeypatch):
    monkeypatch.setattr(extension, "memory_limit", lambda: 2e8)
    seen = set()

    def trial(n, rng):
        seen.add(n)
        return SLOW(n, rng) + np.empty((n, n)).size * 0

    assert "would not fit in memory" in repr(check_rate(trial, rate="n^(-1/2)"))
    assert max(seen) == 1600


def test_a_cost_is_predicted_though_a_constant_hides_it_at_small_sizes():
    sizes = np.array([25.0, 100, 400, 1600])
    for power in (0, 1, 2, 3):
        known = dict(zip(sizes, 1 + (sizes / 1000) ** power, strict=True))
        assert costs.predicted(known, [6400]) == pytest.approx(1 + 6.4**power, rel=0.01)


@pytest.mark.parametrize("works", [lambda n: n < 5000, lambda n: n > 50])
def test_sizes_at_which_the_trial_fails_are_left_out_and_named(works):
    def trial(n, rng):
        assert works(n)
        return normal_mean(0, 0)(n, rng)

    result = check_rate(trial, rate="n^(-1/2)")
    assert (result.verdict, all(map(works, result.sizes))) == ("holds", True)
    assert "left out" in repr(result)


def test_only_the_open_checks_of_a_grid_go_on_and_a_rate_function_follows_them():
    def trial(n, rng, worth):
        return (n + worth) ** -0.5 * rng.lognormal(0, 0.03)

    quick, slow = Study(trial, grid={"worth": [0, 10**5]}, rate=lambda n: n**-0.5).run()
    assert quick.sizes[-1] < slow.sizes[-1]
    assert (quick.verdict, slow.verdict) == ("holds", "holds")


def test_given_sizes_stay_fixed_without_a_budget_and_grow_with_one(cli):
    Path("own.py").write_text(
        "def trial(n, rng):\n    return (n + 500) ** -0.5 * rng.lognormal(0, 0.05)"
    )
    Path("own.toml").write_text(
        'trial = "own.py:trial"\nrate = "n^(-1/2)"\nsizes = [50, 200, 800]\nmax_size = 1e6'
    )
    assert cli("run", "own.toml", "--jobs", 1)[0] == 3
    status, _, progress = cli("run", "own.toml", "--jobs", 1, "--budget", 600)
    assert (status, "replicates as far as n = 3,200" in progress) == (0, True)
    assert ratecheck.load("ratecheck-results/own")[0].sizes[-1] <= 1e6


def test_a_failed_assertion_says_whether_the_claim_is_false_or_the_sizes_too_small():
    assert assert_rate(SLOW, rate="n^(-1/2)").sizes[-1] <= 10**6
    with pytest.raises(AssertionError, match="claim is false"):
        assert_rate(SLOW, rate="n^(-0.7)")
    with pytest.raises(AssertionError, match="sizes are too small"):
        assert_rate(SLOW, rate="n^(-1/2)", max_size=1600)
