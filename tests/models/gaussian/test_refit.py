"""The refit's map, against finite differences and a density computed here."""

import numpy as np
import pytest
from scipy import stats

from ratecheck.models.gaussian.jacobi import ATOM
from ratecheck.models.gaussian.problem import Problem
from ratecheck.models.gaussian.refit import refitted
from ratecheck.models.gaussian.target import Prior

SIGMA, X = 0.15, np.linspace(-4, 4, 1601)


def density(y, sigma):
    """Of positions and log weights y, on the scale of counts."""
    positions, log_weights = np.split(y, 2)
    return stats.norm.pdf(X[:, None], positions, sigma) @ np.exp(log_weights)


class State:
    """Uneven atoms under two sigmas apart, and data that follow them."""

    def __init__(self, count):
        k = np.arange(count) - count // 2
        self.y = np.append(0.24 * k + 0.03 * np.sin(k), 9 + 0.4 * np.cos(k) - k**2 / 40)
        points = np.empty(len(X), ATOM)
        points["position"], points["weight"] = X, density(self.y, SIGMA) / 200 + 1e-9
        self.target = Problem(points, Prior(1.0, 0.0, 9.0, 1.0, 2.0, 0.25)).target(SIGMA, SIGMA)

    def refit(self, y, old, new):
        """The image of y, and the log Jacobian."""
        atoms = np.empty(len(y) // 2, ATOM)
        atoms["position"], atoms["weight"] = np.split(y, 2)[0], np.exp(np.split(y, 2)[1])
        _, moved, log_jacobian = refitted(atoms, self.target, old, new, 40.0)
        return np.append(moved["position"], np.log(moved["weight"])), log_jacobian


@pytest.fixture(scope="module", params=[5, 25], ids=["fewer atoms than the band", "more"])
def state(request):
    return State(request.param)


@pytest.mark.parametrize("sigma", [0.95 * SIGMA, 1.04 * SIGMA])
def test_the_jacobian_is_that_of_the_map(state, sigma):
    def image(y):
        return state.refit(y, SIGMA, sigma)[0]

    steps = 1e-6 * np.eye(len(state.y))
    columns = [(image(state.y + step) - image(state.y - step)) / 2e-6 for step in steps]
    expected = np.linalg.slogdet(columns)[1]
    assert abs(expected) > 0.05, "a Jacobian that was left out or inverted would not show"
    assert state.refit(state.y, SIGMA, sigma)[1] == pytest.approx(expected, abs=0.001)


@pytest.mark.parametrize("sigma", [0.95 * SIGMA, 1.04 * SIGMA])
def test_the_way_back_undoes_the_move_and_its_ratio(state, sigma):
    there, log_jacobian = state.refit(state.y, SIGMA, sigma)
    back, reverse = state.refit(there, sigma, SIGMA)
    assert np.abs(there - state.y).max() > 0.01
    assert back == pytest.approx(state.y, abs=1e-6)
    assert reverse == pytest.approx(-log_jacobian, abs=0.001)


def test_the_density_changes_less_than_under_sigma_alone(state):
    old, sigma = density(state.y, SIGMA), 1.04 * SIGMA
    refit, alone = (density(y, sigma) for y in (state.refit(state.y, SIGMA, sigma)[0], state.y))
    assert np.linalg.norm(refit - old) < np.linalg.norm(alone - old) / 2


def test_a_sigma_that_no_atoms_can_follow_is_refused(state):
    assert np.isnan(state.refit(state.y, SIGMA, 3 * SIGMA)[1])
