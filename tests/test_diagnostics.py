import numpy as np
import pytest
from scipy.signal import lfilter

from ratecheck.core.diagnostics import diagnose

NOISE = np.random.default_rng(0).normal(size=(4, 400))


@pytest.mark.parametrize("draws", [NOISE, NOISE[:1], NOISE[:2, :50]])
def test_independent_draws_pass(draws):
    assert diagnose(draws).converged


@pytest.mark.parametrize(
    "draws",
    [
        NOISE + np.array([[0], [0], [0], [2]]),
        np.ones((4, 400)),
        NOISE * np.array([[1], [1], [1], [0]]),
        NOISE[:1].cumsum(axis=1),
        NOISE[:, :3],
        np.where(NOISE > 3, np.nan, NOISE),
    ],
    ids=["apart", "constant", "one stuck", "drifting", "too short", "NaN"],
)
def test_bad_chains_fail(draws):
    assert not diagnose(draws).converged


@pytest.mark.parametrize(("correlation", "passes"), [(0.6, True), (0.95, False)])
def test_the_effective_size_is_that_of_an_autoregression(correlation, passes):
    found = diagnose(lfilter([1], [1, -correlation], NOISE))
    assert found.ess == pytest.approx(NOISE.size * (1 - correlation) / (1 + correlation), rel=0.4)
    assert found.converged == passes
