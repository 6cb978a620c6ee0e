import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, special

from ratecheck.models import ConvergenceWarning, MonotoneDP, MonotoneFinite, sampling
from ratecheck.models.monotone import family
from ratecheck.models.monotone.atoms import make_target, rank_of
from ratecheck.models.monotone.base_measure import base_measure
from ratecheck.models.monotone.empirical_bayes import estimate_rate, marginal_mean
from ratecheck.models.monotone.schedule import Move
from ratecheck.models.monotone.sweep import first_atoms
from ratecheck.models.monotone.thinning import whole_sample
from ratecheck.truths import Arccos, Exponential, Step
from tests.models.monotone import exact

FAMILIES = ["transformed-gamma", "truncated-gamma"]
X = Exponential().sample(300, np.random.default_rng(0))


@pytest.mark.parametrize(
    ("truth", "printed"),
    [(Step(), 0.0323), (Exponential(decay=1), 0.6667), (Arccos(), 0.4302), (Exponential(), 0.1625)],
)
def test_gamma_star_is_that_of_table_1(truth, printed):
    mean = integrate.quad(lambda t: t * truth.density(t), 0, 8, points=[3])[0]
    assert estimate_rate(False, 2, mean / 8, 1)[0] / 8 == pytest.approx(printed, abs=6e-5)


@given(st.sampled_from(FAMILIES), st.floats(1.1, 30), st.floats(0.05, 200))
def test_psi_is_half_the_base_measures_mean(base, shape, gamma):
    model = MonotoneDP(upper=1, base=base, shape=shape, gamma=gamma)
    t = special.expit(np.linspace(-30, 20, 5001))  # by the trapezoid rule in the logit
    mean = 0.01 * np.sum(t * np.exp(exact.log_base(t, model)) * t * (1 - t))
    assert marginal_mean(base == FAMILIES[1], shape, gamma) == pytest.approx(mean / 2, rel=1e-5)


@numba.njit
def compiled_rank_of(target, position):
    return rank_of(target, position)


@given(st.lists(st.integers(1, 30), min_size=1, max_size=200), st.floats(0.001, 0.999))
def test_rank_and_position_are_inverse(values, position):
    data = np.array(values) / 31
    target = make_target(whole_sample(data), base_measure(False, 2, 3.0))
    (atom,) = first_atoms(target, np.array([compiled_rank_of(target, position)]))
    assert atom["position"] == pytest.approx(position, rel=1e-5)
    assert atom["count"] == np.sum(data <= position)


@given(st.lists(st.floats(1e-6, 1), min_size=1, max_size=40), st.sampled_from(FAMILIES))
def test_every_draw_is_a_decreasing_density_that_covers_the_data(x, base):
    posterior = MonotoneDP(upper=1, base=base).fit(x, rng=0, chains=2, draws=10)
    steps = posterior.steps
    masses = np.add.reduceat(steps.heights * (steps.ends - steps.starts), steps.firsts)
    assert masses == pytest.approx(1)
    density = posterior.density(np.sort(x))
    assert (density > 0).all()
    assert (np.diff(density) <= 0).all()


@pytest.mark.parametrize(
    "model",
    [MonotoneDP(upper=8), MonotoneDP(upper=8, mass_prior=(1, 1)), MonotoneFinite(upper=8)],
    ids=["fixed mass", "random mass", "finite"],
)
@pytest.mark.parametrize("n", [300, 150_000])
def test_no_move_is_dead(model, n):
    x = Exponential().sample(n, np.random.default_rng(0))
    rates = model.fit(x, rng=0, draws=100).acceptance
    moves = {move.name.lower() for move in Move}
    assert set(rates) == (moves if getattr(model, "mass_prior", None) else moves - {"mass"})
    assert 0.001 < min(rates.values()) < max(rates.values()) < 0.9


def test_a_model_knows_which_of_the_two_kernels_it_needs(monkeypatch):
    monkeypatch.setattr(family, "is_cached", lambda kernel: kernel.__name__ == "run_chain")
    assert MonotoneDP(upper=8, data="poisson").is_compiled()
    for setting in ({"data": "censored"}, {"mass_prior": (1, 1)}, {"gamma_sd": 1}):
        assert not MonotoneDP(upper=8, **setting).is_compiled()


def test_shapes_and_seeds():
    first, again, other = (MonotoneDP(upper=8).fit(X, rng=s, chains=2, draws=30) for s in (0, 0, 1))
    grid = [5.0, -1.0, 0.0, 9.0]
    assert first.density(grid).shape == (2, 30, 4)
    assert first.trace["clusters"].shape == (2, 30)
    assert not first.density(grid)[..., [1, 3]].any()
    assert np.array_equal(first.density(grid), again.density(grid))
    assert not np.array_equal(first.density(grid), other.density(grid))


def test_the_fit_does_not_depend_on_the_unit():
    plain = MonotoneDP(upper=8).fit(X, rng=0, draws=50)
    scaled = MonotoneDP(upper=8 * 1024).fit(X * 1024, rng=0, draws=50)
    assert scaled.density([1024.0]) * 1024 == pytest.approx(plain.density([1.0]))
    assert scaled.gamma * 1024 == pytest.approx(plain.gamma)


@pytest.mark.parametrize("base", FAMILIES)
def test_flat_data_without_a_solution_to_4_9_get_a_sound_fit(base):
    x = np.random.default_rng(0).uniform(0, 8, 2000)
    x = x if x.mean() > 4 else 8 - x
    posterior = MonotoneDP(upper=8, base=base).fit(x, rng=0)
    assert posterior.converged
    assert "(4.9)" in posterior.notes[0]
    assert posterior.density([1, 4, 7]).mean(axis=(0, 1)) == pytest.approx(1 / 8, rel=0.05)


def test_p_values_may_include_one_and_a_single_zero():
    x = np.append(np.random.default_rng(0).random(1000), [0, 1, 1])
    posterior = MonotoneDP(upper=1).fit(x, rng=0)
    assert posterior.converged
    middle, end = posterior.density([0.5, 1]).mean(axis=(0, 1))
    assert middle == pytest.approx(1, abs=0.1)
    assert posterior.density([1]).min() > 0, "every draw must cover the values at the very end"
    assert end < middle


def test_chains_are_extended_up_to_a_cap_and_then_flagged(monkeypatch):
    monkeypatch.setattr(sampling, "FIRST_DRAWS", 4)
    extended = MonotoneDP(upper=8).fit(X, rng=0)
    assert extended.converged
    assert extended.trace["clusters"].shape[1] > 4
    monkeypatch.setattr(sampling, "MOST_DRAWS", 4)
    with pytest.warns(ConvergenceWarning):
        assert not MonotoneDP(upper=8).fit(X, rng=0).converged


@pytest.mark.parametrize(
    ("x", "cause"),
    [
        ([1, np.nan], r"x\[1\] is nan"),
        ([1, 9, 10], r"x\[1\] is 9 \(the first of 2\).*\[0, 8\]"),
        ([-0.5], r"x\[0\] is -0.5"),
        ([1, np.inf], "inf"),
        ([], "no data"),
        ([0, 0, 1], "exactly zero"),
        (["a"], "must be numbers"),
        ([[1, 2], [3, 4]], "one column"),
    ],
)
def test_bad_data_are_refused_by_name(x, cause):
    with pytest.raises(ValueError, match=cause):
        MonotoneDP(upper=8).fit(x)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"upper": np.inf}, "upper"),
        ({"upper": True}, "upper"),
        ({"upper": 8, "shape": 0.5}, "shape"),
        ({"upper": 8, "gama": 1}, "did you mean 'gamma'"),
        ({}, "upper is missing"),
    ],
)
def test_bad_settings_are_refused_by_name(settings, cause):
    with pytest.raises(ValueError, match=cause):
        MonotoneDP(**settings)
