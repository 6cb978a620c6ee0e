"""The refit's map, against finite differences and a likelihood computed here."""

import numpy as np
import pytest
from scipy import stats

from ratecheck.models.gaussian.density import empty_density, sum_atoms
from ratecheck.models.gaussian.jacobi import ATOM
from ratecheck.models.gaussian.problem import Problem
from ratecheck.models.gaussian.refit import refitted
from ratecheck.models.gaussian.target import Prior
from ratecheck.truths import Laplace
from tests.models.gaussian.oracles import laplace_kernel

CASES = {  # noise, and the kernel that it gives
    "no noise": ({}, lambda x, sigma: stats.norm.pdf(x, 0, sigma)),
    "normal noise": (
        {"noise_variance": 0.01},
        lambda x, sigma: stats.norm.pdf(x, 0, np.hypot(sigma, 0.1)),
    ),
    "Laplace noise": ({"noise_density": Laplace(scale=0.05).density}, laplace_kernel(0.05)),
}


class State:
    """Uneven atoms about two sigmas apart, with data so wide that distant ones share no nodes."""

    def __init__(self, noise, kernel):
        k, self.sigma, self.kernel = np.arange(41), 0.15, kernel
        self.atoms = np.empty(len(k), ATOM)
        self.atoms["position"] = 0.14 * (k - 20) + 0.02 * np.sin(k)
        self.atoms["weight"] = np.where(k % 2, 5.0, 1400 + 400 * np.cos(k))
        self.frozen, self.active = self.atoms[1::2].copy(), self.atoms[::2].copy()
        points = np.empty(1300, ATOM)
        points["position"] = x = np.linspace(-3.2, 3.2, len(points))
        heights = kernel(x[:, None] - self.atoms["position"], self.sigma) @ self.atoms["weight"]
        points["weight"] = heights * (x[1] - x[0])
        problem = Problem(points, Prior(1.0, 0.0, 9.0, 1.0, 2.0, 0.25), **noise)
        self.target = problem.target(self.sigma, self.sigma)
        self.y = np.append(self.active["position"], np.log(self.active["weight"]))

    def refit(self, y, old, new):
        """The image of positions and log weights y, the log Jacobian and the likelihood's gain."""
        density, spare = empty_density(self.target), empty_density(self.target)
        sum_atoms(density, self.target, self.atoms, old)
        active = self.active.copy()
        active["position"], active["weight"] = np.split(y, 2)[0], np.exp(np.split(y, 2)[1])
        moved, *logs = refitted(self.frozen, active, density, spare, self.target, new)
        return np.append(moved["position"], np.log(moved["weight"])), *logs

    def log_likelihood(self, y, sigma):
        positions = np.append(self.frozen["position"], np.split(y, 2)[0])
        weights = np.append(self.frozen["weight"], np.exp(np.split(y, 2)[1]))
        kernels = self.kernel(self.target.nodes[:, None] - positions, sigma)
        return self.target.counts @ np.log(kernels @ weights)


@pytest.fixture(scope="module", params=CASES)
def state(request):
    return State(*CASES[request.param])


@pytest.mark.parametrize("factor", [0.95, 1.04])
def test_the_jacobian_is_that_of_the_map(state, factor):
    def image(y):
        return state.refit(y, state.sigma, factor * state.sigma)[0]

    steps = 1e-6 * np.eye(len(state.y))
    columns = [(image(state.y + step) - image(state.y - step)) / 2e-6 for step in steps]
    expected = np.linalg.slogdet(columns)[1]
    assert abs(expected) > 0.05, "a Jacobian that was left out or inverted would not show"
    log_jacobian = state.refit(state.y, state.sigma, factor * state.sigma)[1]
    assert log_jacobian == pytest.approx(expected, abs=0.005)


@pytest.mark.parametrize("factor", [0.95, 1.04])
def test_the_way_back_undoes_the_move_and_its_ratio(state, factor):
    old, new = state.sigma, factor * state.sigma
    there, log_jacobian, gain = state.refit(state.y, old, new)
    back, *reverse = state.refit(there, new, old)
    assert np.abs(there - state.y).max() > 0.01
    assert back == pytest.approx(state.y, abs=1e-5)
    assert reverse == pytest.approx([-log_jacobian, -gain], abs=0.002)
    exact = state.log_likelihood(there, new) - state.log_likelihood(state.y, old)
    assert gain == pytest.approx(exact, abs=0.05)  # the noise table errs by 1e-6 a point


def test_a_sigma_that_no_atoms_can_follow_is_refused(state):
    assert np.isnan(state.refit(state.y, state.sigma, 3 * state.sigma)[2])
