from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

from ratecheck.models import MonotoneDP
from ratecheck.models.monotone.steps import Steps
from ratecheck.truths import Arccos, Exponential, SciPy, Step, Table


@pytest.mark.parametrize("truth", [Step(), Exponential(), Arccos()], ids=lambda truth: truth.name)
def test_integration_error_is_negligible_at_the_largest_n(truth):
    """Against adaptive quadrature of the truth's formula, which the table plays no part in."""
    rng, n = np.random.default_rng(0), 4**10
    posterior = MonotoneDP(upper=8).fit(
        truth.sample(n, rng), exposure=n, rng=rng, chains=1, draws=1
    )
    levels = posterior.intensity(posterior.steps.ends)[0, 0]
    crossings = np.interp(-levels, -truth.table.heights, truth.table.edges[1:])  # kinks of the gap
    edges = np.unique([0, 3, 8, *posterior.steps.ends, *crossings])
    heights = posterior.intensity((edges[1:] + edges[:-1]) / 2)[0, 0]

    def integral(gap):
        pieces = zip(heights, pairwise(edges), strict=True)
        return sum(
            integrate.quad(lambda t, h=h: gap(h, truth.density(t)), *ends)[0] for h, ends in pieces
        )

    fine = np.linspace(0.5, 2.5, 1_000_001)
    expected = {
        "l1": integral(lambda f, g: abs(f - g)),
        "l2": integral(lambda f, g: (f - g) ** 2) ** 0.5,
        "hellinger": integral(lambda f, g: (f**0.5 - g**0.5) ** 2) ** 0.5,
        "pointwise(2)": abs(posterior.intensity([2]).item() - truth.density(2)),
    }
    for metric, value in expected.items():
        assert posterior.distance(truth, metric).item() == pytest.approx(value, rel=1e-5)
    largest = np.abs(posterior.intensity(fine) - truth.density(fine)).max()
    assert posterior.distance(truth, "sup(0.5, 2.5)").item() == pytest.approx(largest, rel=2e-3)


step_functions = st.lists(
    st.dictionaries(st.integers(1, 12), st.floats(0.01, 3), min_size=1), min_size=1, max_size=4
)


@given(step_functions, st.lists(st.integers(0, 4), min_size=1, max_size=9), st.integers(0, 3))
def test_distances_match_sums_over_unit_cells(functions, truth_heights, start):
    """The truth need not be monotone, and either function may reach beyond the other."""
    steps = Steps(
        np.concatenate([sorted(f) for f in functions]).astype(float),
        np.concatenate([sorted(f.values(), reverse=True) for f in functions]),
        np.array([len(f) for f in functions]),
    )
    table = Table(start + np.arange(len(truth_heights) + 1.0), np.array(truth_heights, dtype=float))
    truth = np.zeros(14)
    truth[start : start + len(truth_heights)] = truth_heights
    values = steps.at(np.arange(14) + 0.5)

    assert steps.l1(table) == pytest.approx(np.abs(values - truth).sum(axis=1), abs=1e-9)
    assert steps.l2(table) == pytest.approx(np.linalg.norm(values - truth, axis=1), abs=1e-6)
    hellinger = np.linalg.norm(values**0.5 - truth**0.5, axis=1)
    assert steps.l2(table, 0.5) == pytest.approx(hellinger, abs=1e-6)
    assert steps.sup(table, 0, np.inf) == pytest.approx(np.abs(values - truth).max(axis=1))
    assert steps.sup(table, 2, 5) == pytest.approx(np.abs(values - truth)[:, 2:5].max(axis=1))


def test_atoms_and_weights_give_back_the_density():
    posterior = MonotoneDP(upper=8).fit([0.2, 1, 1.5, 6], rng=0, chains=2, draws=20)
    atoms, weights = posterior.atoms, posterior.weights
    assert (np.diff(atoms) >= 0).all()
    assert weights.sum(axis=-1) == pytest.approx(np.ones((2, 20)))
    assert np.sum(weights / atoms * (atoms > 2), -1) == pytest.approx(
        posterior.density([2])[..., 0]
    )


@pytest.mark.parametrize(
    ("truth", "quantile"),
    [
        (Step(), lambda u: np.where(u < 6 / 22, 3, 8)),
        # f(t) = 2 (1 - t) has the mixing density -t f'(t) = 2 t.
        (SciPy(distribution="beta", args=(1, 2)), np.sqrt),
    ],
)
def test_wasserstein_is_the_distance_to_the_known_mixing_measure(truth, quantile):
    x = truth.sample(100, np.random.default_rng(0))
    posterior, u = MonotoneDP(upper=8).fit(x, rng=0, draws=3), np.arange(0.5, 1e5) / 1e5
    atoms, weights = posterior.atoms[2, 1], posterior.weights[2, 1]
    first = stats.wasserstein_distance(atoms, quantile(u), weights)
    second = np.mean((atoms[np.searchsorted(np.cumsum(weights), u)] - quantile(u)) ** 2) ** 0.5
    assert posterior.wasserstein(truth)[2, 1] == pytest.approx(first, rel=1e-3)
    assert posterior.wasserstein(truth, 2)[2, 1] == pytest.approx(second, rel=1e-3)
    with pytest.raises(ValueError, match="order 1 and 2"):
        posterior.wasserstein(truth, 3)
    with pytest.raises(ValueError, match="no mixture of uniforms"):
        posterior.wasserstein(SciPy(distribution="beta", args=(2, 2)))


def test_the_distance_from_a_function_to_itself_is_zero_not_nan():
    steps = Steps(np.array([3.0, 8.0]), np.array([4, 2]) / 22, np.array([2]))
    for distance in (steps.l1(Step().table), steps.l2(Step().table), steps.l2(Step().table, 0.5)):
        assert distance == pytest.approx(0, abs=2e-6)


@pytest.mark.parametrize("metric", ["l1", "hellinger", "sup", "pointwise(1)"])
def test_cutting_the_draws_into_parts_changes_no_distance(metric, monkeypatch):
    x = Exponential().sample(200, np.random.default_rng(0))
    posterior = MonotoneDP(upper=8).fit(x, exposure=200, rng=0, draws=25)
    whole = posterior.distance(Exponential(), metric)
    monkeypatch.setattr("ratecheck.models.monotone.steps.PART_STEPS", 150)
    assert (posterior.distance(Exponential(), metric) == whole).all()
