"""What every model of a curve records beside its metrics."""

import numpy as np
import pytest

from ratecheck.models import GaussianDP, Grenander, MonotoneDP, PolyaTree
from ratecheck.models.own import GridPosterior
from ratecheck.truths import Uniform

BANDS = {"covered": bool, "covered pointwise": float}


@pytest.mark.parametrize(
    ("model", "recorded"),
    [
        (GaussianDP(), {"clusters": float, **BANDS}),
        (MonotoneDP(upper=8), {"clusters": float, **BANDS}),
        (PolyaTree(upper=8), BANDS),
        (Grenander(), {"clusters": float}),
    ],
    ids=lambda each: getattr(each, "name", ""),
)
def test_a_replicate_records_what_its_fit_has(model, recorded):
    outcomes = model.trial("exponential", "l1")(60, np.random.default_rng(0)).outcomes
    assert {name: type(x) for name, x in outcomes.items() if name != "l1"} == recorded


@pytest.mark.parametrize("model", [GaussianDP(), MonotoneDP(upper=8)], ids=lambda m: m.name)
def test_clusters_as_a_metric_are_diagnosed_draws(model):
    found = model.trial("exponential", "clusters")(60, np.random.default_rng(0))
    assert found.outcomes["clusters"].ndim == 2
    assert found.diagnostics["clusters"].converged


@pytest.mark.parametrize(("width", "low", "high"), [(1, 0.85, 0.95), (0.5, 0, 0.3), (2, 0.99, 1)])
def test_the_band_covers_at_its_level_only_if_the_posterior_has_the_right_width(width, low, high):
    """The posterior's centre is off by a random walk, and its draws by `width` times such a walk."""
    rng, truth = np.random.default_rng(0), Uniform()
    grid, covered = np.linspace(*truth.breaks, 30), []
    for _ in range(400):
        walks = 0.001 * rng.normal(size=(301, len(grid))).cumsum(axis=1)
        values = (truth.density(grid) + walks[0] + width * walks[1:])[None]
        covered.append(GridPosterior(trace={}, grid=grid, values=values).covers(truth))
    assert low <= np.mean(covered) <= high
