"""Each check supports a condition that is true, and contradicts one that is false."""

import json
import math
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from ratecheck import check_conditions
from ratecheck.conditions.exposure import exposure_conditions
from ratecheck.conditions.gaussian import GaussianFamily, approximation
from ratecheck.conditions.monotone import MonotoneFamily, step_approximation
from ratecheck.conditions.rare_events import log_probability
from ratecheck.conditions.salomond import salomond_lemmas
from ratecheck.conditions.sequence import SequenceFamily
from ratecheck.models import GaussianDP, GaussianSequence, MonotoneDP
from ratecheck.processes import PROCESSES, Exposure, MarkovProcess, PoissonProcess
from ratecheck.truths import Exponential, PowerSequence, Rough, SciPy
from tests.study.small import write_own_study

SIZES = [100, 1000, 10_000]


class NormalMean:
    """N(theta, 1) data with theta = 0, and the prior N(gamma, 1) centred at their mean."""

    def simulate(self, n, rng):
        return rng.normal(size=n)

    def estimate(self, data):
        return data.mean()

    def gamma_set(self, n):
        return -1.0, 1.0

    def radius(self, n):
        return 1 / n

    def psi(self, theta, gamma, new_gamma):
        return theta + (new_gamma - gamma).item()

    def near_truth(self, n, radius):
        return radius / 2

    def log_likelihood_ratio(self, theta, data):
        return theta * data.sum() - len(data) * theta**2 / 2

    def divergences(self, theta):
        return theta**2 / 2, theta**2

    def prior(self, n, gamma, rng):
        return rng.normal(gamma.item())

    def distance(self, theta, other):
        return abs(theta - other)

    def log_prior_mass(self, n, radius, gamma, rng):
        return log_probability(lambda z: np.abs(gamma + z[:, 0]), 1, radius, rng)


def statuses(conditions):
    return {condition.label: condition.status for condition in conditions}


def checked(**flaws):
    family = type("Flawed", (NormalMean,), flaws)()
    return statuses(check_conditions(family, SIZES, "log(n) / sqrt(n)"))


def test_a_sound_model_has_every_checkable_condition_supported():
    found = checked()
    assert [label for label in found if found[label] != "supported"] == ["(2.4)", "(2.6)", "(2.7)"]
    assert found["(2.4)"] == "not checkable"


FLAWS = {
    "(2.1)": {"estimate": lambda self, data: data.max() / 2},
    "(2.2)": {"radius": lambda self, n: math.exp(-(n**0.45))},
    "(2.3)": {"radius": lambda self, n: 0.5},
    "(2.8)": {"psi": lambda self, theta, gamma, new_gamma: theta * 1.1},
    "(1.1)": {"near_truth": lambda self, n, radius: 0.3},
    "Prior mass": {"gamma_set": lambda self, n: (0.0, n**0.3)},
}


@pytest.mark.parametrize("label", FLAWS)
def test_each_condition_can_be_contradicted(label):
    assert checked(**FLAWS[label])[label] == "contradicted"


@pytest.mark.parametrize(("dimension", "threshold"), [(1, 1e-30), (10, 0.01), (40, 1.5)])
def test_subset_simulation_finds_known_masses(dimension, threshold):
    rng, exact = np.random.default_rng(0), stats.chi2.logcdf(threshold, dimension)
    found = [
        log_probability(lambda z: np.sum(z**2, axis=1), dimension, threshold, rng) for _ in range(4)
    ]
    assert exact < -30
    assert np.mean(found) == pytest.approx(exact, rel=0.06)


def test_the_sequence_models_prior_mass_matches_the_saddlepoint_formula():
    family, radius = SequenceFamily(GaussianSequence(), PowerSequence(beta=1)), 0.04
    variances = np.arange(1.0, 10**5) ** -3  # and the truth's squares are the same
    s = np.geomspace(1e3, 1e6, 3000)
    logs = s * radius**2 - [
        np.sum(np.log1p(2 * t * variances) / 2 + t * variances / (1 + 2 * t * variances)) for t in s
    ]
    k = logs.argmin()
    scaled = s[k] * variances / (1 + 2 * s[k] * variances)
    expected = (
        logs[k]
        - np.log(2 * np.pi * np.sum(2 * scaled**2 + 4 * scaled**2 / (1 + 2 * s[k] * variances))) / 2
    )
    rng = np.random.default_rng(0)
    found = np.mean([family.log_prior_mass(10**4, radius, np.zeros(1), rng) for _ in range(3)])
    assert found == pytest.approx(expected, rel=0.1)


def test_a_mixtures_prior_mass_matches_plain_sampling_where_that_works():
    family, rng = GaussianFamily(GaussianDP(), Rough(beta=2)), np.random.default_rng(0)
    gamma = np.array([0.0, 1.0])
    inside = [max(family.divergences(family.prior(1, gamma, rng))) < 0.25 for _ in range(1500)]
    found = np.mean([family.log_prior_mass(1, 0.5, gamma, rng) for _ in range(8)])
    assert found == pytest.approx(np.log(np.mean(inside)), abs=0.35)


def lemmas(truth, **prior):
    family = MonotoneFamily(MonotoneDP(upper=8, **prior), truth, (30, 100, 300))
    return statuses(salomond_lemmas(family, np.random.default_rng(0)))


def test_salomonds_lemmas_hold_under_their_assumptions_and_not_otherwise():
    assert set(lemmas(Exponential(), base="power", shape=3).values()) == {"supported"}
    starved = lemmas(Exponential())  # the second family has almost no mass near T
    assert starved["Lemma 4"] == starved["(3a)"] == "contradicted"
    rising = SciPy(distribution="truncnorm", args=(-1, 0), loc=8, scale=8)
    assert lemmas(rising, base="power")["Lemma 3, KL"] == "contradicted"


def test_step_divergences_match_quadrature():
    family, truth = MonotoneFamily(MonotoneDP(upper=8), Exponential()), Exponential()
    atoms, weights = step_approximation(truth, 0.1)
    t = (np.arange(80_000) + 0.5) / 10_000
    logs = np.log(truth.density(t) / ((t[:, None] < atoms) @ (weights / atoms)))
    assert family.divergences((atoms, weights)) == pytest.approx(
        [8 * np.mean(truth.density(t) * logs**k) for k in (1, 2)], rel=1e-3
    )


def test_the_mixture_approximation_catches_overstated_smoothness():
    truths = {"supported": Rough(beta=2), "contradicted": SciPy(distribution="laplace", beta=3)}
    for status, truth in truths.items():
        assert approximation(GaussianFamily(GaussianDP(), truth)).status == status


class SharedFrailty(PoissonProcess):
    """All paths share one random exposure, so it never settles."""

    def simulate(self, truth, n, rng):
        return np.empty(0), Exposure([0, 8], [n * rng.exponential()])


def exposure_statuses(process):
    return statuses(exposure_conditions(process, Exponential(), SIZES, np.random.default_rng(0)))


def test_the_exposures_assumptions():
    for process in PROCESSES.values():
        assert "contradicted" not in (found := exposure_statuses(process)).values()
        assert found["(4.2)"] == found["(4.3)"] == "supported"
    assert exposure_statuses(MarkovProcess({(0, 1): 1.0}, (1, 2)))["(4.2)"] == "contradicted"
    assert exposure_statuses(SharedFrailty()) == {
        "(4.2)": "supported",
        "(4.3)": "contradicted",
        "(4.8)": "contradicted",
    }


def test_a_users_family_is_checked_from_the_cli_and_reported(cli):
    write_own_study(keys='conditions = "own.py:Family"')
    with Path("own.py").open("a") as code:
        code.write(
            "class Family:\n"
            "    def simulate(self, n, rng): return rng.normal(size=n)\n"
            "    def estimate(self, data): return data.max()\n"
            "    def gamma_set(self, n): return -1, 2\n"
        )
    out = cli("run", "own.toml", "--out", "out", "--jobs", 1)[1]
    assert "(2.1): contradicted" in out
    assert "(2.8): not checkable. The model does not give radius" in out
    assert "badge contradicted" in Path("out/report.html").read_text(encoding="utf-8")
    assert Path("out/figures/trial-distance-condition-1.pdf").exists()
    assert (
        json.loads(Path("out/summary.json").read_text("utf-8"))["checks"][0]["conditions"][0]["y"][
            -1
        ]
        == 1
    )
