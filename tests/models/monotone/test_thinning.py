"""Thinned samples. experiments/validation/thinning.py makes the same checks at length."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from experiments.validation.thinning import (
    Cliff,
    calibration_ranks,
    integration_errors,
    thinned_against_whole,
)
from ratecheck.core.errors import InputError
from ratecheck.models import MonotoneDP, sampling
from ratecheck.models.monotone import thinning
from ratecheck.models.monotone.atoms import make_target
from ratecheck.models.monotone.base_measure import base_measure
from ratecheck.models.monotone.sweep import first_atoms
from ratecheck.processes import Exposure
from ratecheck.truths import Exponential, SciPy, Step, Truth
from tests.monte_carlo import Z_LIMIT, calibration_p

N = 200_000


def largest_score(truth):
    found = thinned_against_whole(MonotoneDP(upper=8), truth, N, draws=600)
    return np.abs([scores for _, *scores in found.values()]).max()


@pytest.mark.parametrize("truth", [Step(), Cliff()], ids=lambda truth: truth.name)
def test_thinning_is_invisible_at_zero_and_at_a_jump(truth):
    assert largest_score(truth) < Z_LIMIT


def test_thinning_that_ignores_jumps_is_caught(monkeypatch):
    monkeypatch.setattr(thinning, "_long_gaps", lambda orders, values: [])
    assert largest_score(Step()) > Z_LIMIT


def test_every_point_is_kept_near_the_ends_and_near_a_jump():
    x = np.sort(Step().sample(N, np.random.default_rng(0))) / 8
    sample, jump = thinning.thinned_sample(x), np.searchsorted(x, 3 / 8)
    assert len(sample.orders) < N / 20
    assert np.array_equal(sample.values[1:-1], x[sample.orders[1:-1] - 1])
    assert np.isin(np.r_[:50, jump - 30 : jump + 30, N - 50 : N], sample.orders).all()


@settings(max_examples=10)
@given(st.integers(0, 1000), st.floats(0, 1), st.integers(1, 7))
def test_counts_are_exact_at_kept_points_and_at_ties(seed, rounded_share, digits):
    rng = np.random.default_rng(seed)
    x = rng.beta(1, 3, N) / 2
    x = np.sort(0.01 + np.where(rng.random(N) < rounded_share, x.round(digits), x))
    target = make_target(thinning.thinned_sample(x), base_measure(False, 2, 3.0))
    edges = target.edges
    assert np.array_equal(edges["count"], np.searchsorted(x, edges["position"], "right"))
    assert np.isin(x[1:][np.diff(x) == 0], edges["position"]).all()
    atoms = first_atoms(target, np.sort(rng.uniform(0, edges["rank"][-1], 500)))
    parts = edges["parts"][np.searchsorted(edges["rank"], atoms["rank"]) - 1]
    assert (np.abs(atoms["count"] - np.searchsorted(x, atoms["position"], "right")) < parts).all()


def simulated(truth, n, rng):
    return thinning.simulated_sample(lambda u: truth.fine_table.quantile(u) / 8, n, rng)


def test_simulated_order_statistics_have_gamma_spacings():
    n, truth = 10**8, Cliff()
    sample = simulated(truth, n, np.random.default_rng(0))
    spacings = n * np.diff(truth.fine_table.integral(1, 8 * sample.values))
    assert len(spacings) < 300_000
    assert calibration_p(stats.gamma.cdf(spacings, np.diff(sample.orders))) > 0.001
    assert 8 * sample.mean == pytest.approx(truth.table.mean, abs=Z_LIMIT * 2 / n**0.5)


def test_is_calibrated_on_prior_draws(monkeypatch):
    monkeypatch.setattr(sampling, "FIRST_DRAWS", 30)
    monkeypatch.setattr(sampling, "MOST_DRAWS", 30)
    rng = np.random.default_rng(0)
    ranks = [calibration_ranks(k % 2, 10**8, rng)[0][0] for k in range(40)]
    assert calibration_p(ranks) > 0.001


def largest_integration_error(truth):
    model, rng = MonotoneDP(upper=8, base="power"), np.random.default_rng(0)
    data, length = simulated(truth, 10**10, rng), sampling.Length(chains=1, draws=1)
    posterior = model._sample(data, None, rng, length, lambda _: {})
    return max(map(abs, integration_errors(posterior, truth).values()))


UNBOUNDED = SciPy(distribution="beta", args=(0.5, 1), scale=8)


@pytest.mark.parametrize("truth", [Step(), UNBOUNDED], ids=lambda truth: truth.name)
def test_integration_error_is_negligible_at_ten_billion(truth):
    assert largest_integration_error(truth) < 1e-3


def test_an_evenly_spaced_table_would_not_do(monkeypatch):
    monkeypatch.setattr(Truth, "fine_table", Truth.table)
    assert largest_integration_error(Exponential(decay=20)) > 1e-2


def test_a_poisson_process_of_ten_billion_events_is_within_its_standard_error():
    found = MonotoneDP(upper=8, data="poisson").trial(Step())(10**10, np.random.default_rng(0))
    assert found.diagnostics["l1"].converged
    assert 0.5e-5 < found.outcomes["l1"].mean() < 5e-5


def test_events_under_a_varying_exposure_are_all_kept(monkeypatch):
    monkeypatch.setattr(MonotoneDP, "_sample", lambda self, data, *rest: SimpleNamespace(of=data))
    x, model = Step().sample(N, np.random.default_rng(0)), MonotoneDP(upper=8)
    assert model.fit(x, exposure=5, draws=1).of.thinned
    assert not model.fit(x, exposure=Exposure([0, 1, 8], [5, 6]), draws=1).of.thinned


def test_sizes_beyond_floating_point_are_refused():
    with pytest.raises(InputError, match="n up to 100,000,000,000"):
        MonotoneDP(upper=8).trial(Step())(10**12, np.random.default_rng(0))
