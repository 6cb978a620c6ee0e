"""Theorem 1's checks on a user's family: each passes a sound model, and fails a flawed one."""

import json
import math
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from ratecheck import check_conditions
from ratecheck.conditions.evidence import Condition, Subject
from ratecheck.conditions.rare_events import log_probability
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


def found_for(rate="log(n) / sqrt(n)", sizes=SIZES, **flaws):
    family = type("Flawed", (NormalMean,), flaws)()
    return {each.label: each for each in check_conditions(family, sizes, rate)}


def checked(**flaws):
    return {label: each.status for label, each in found_for(**flaws).items()}


def test_a_sound_model_passes_and_only_real_tests_count():
    found = found_for()
    assert {label: each.status for label, each in found.items()} == {
        **dict.fromkeys(["(2.1)", "(2.2)", "Prior mass"], "supported"),
        **dict.fromkeys(["(2.3)", "(2.8)"], "necessary part met"),
        "(1.1)": "true by construction",
        **dict.fromkeys(["(2.4)", "(2.6)", "(2.7)"], "not checkable"),
    }
    assert [label for label in found if found[label].counts] == ["(2.1)", "(2.2)", "Prior mass"]
    for each in found.values():
        assert 0 < len(each.finding) < 35
        assert Condition(**json.loads(json.dumps(each.model_dump(), allow_nan=False))) == each
    moved = found["(2.8)"]  # by exactly 1/n, against log(n) / sqrt(n)
    assert (moved.quantity, moved.value) == ("slope", pytest.approx(-0.64, abs=0.02))
    assert found["(2.1)"].interval == pytest.approx((0, 1 - 0.025**0.01))


def test_a_condition_stored_without_its_finding_loads():
    stored = Condition(label="(2.1)", statement="It stays.", status="supported", reason="It did.")
    assert stored.counts
    assert (stored.finding, stored.value, stored.interval) == ("", None, None)


@pytest.mark.parametrize("status", ["supported", "inconclusive", "contradicted"])
def test_a_partial_check_counts_only_if_it_fails(status):
    whole = Condition(label="(2.3)", statement="", status=status, reason="")
    assert whole.counts
    assert whole.at_best("necessary part met", "").counts == (status == "contradicted")


def test_a_check_that_could_not_decide_says_so():
    assert checked(rate="100 * n^(-0.1)")["Prior mass"] == "inconclusive"
    assert checked(rate="n^(-0.47)")["(2.2)"] == "inconclusive"  # it is true, but only far out
    assert checked(rate="n^(-1/2)")["(2.2)"] == "contradicted"


@pytest.mark.parametrize(
    ("ratio", "status"),
    [
        (lambda n: 1 + 1000 / n, "supported"),  # it falls, and levels off
        (lambda n: n**0.3 * np.log(n), "contradicted"),  # it bends, but never enough
        (lambda n: 1000 / n + n**0.3 / 10, "contradicted"),  # a steep start hides nothing
        (lambda n: 1 / (1 + 3000 / n), "inconclusive"),  # it is still on its way up
    ],
)
@pytest.mark.parametrize("replicates", [1, 5])
def test_a_ratio_is_judged_by_its_end(ratio, status, replicates):
    n = np.array([100, 1000, 3000, 10_000, 100_000])
    noise = np.random.default_rng(0).lognormal(0, 0.01, (len(n), replicates))
    assert Subject("", "").bounded(n, ratio(n)[:, None] * noise).status == status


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
    assert list(Path("out/figures").glob("*-condition-1.pdf"))
    assert (
        json.loads(Path("out/summary.json").read_text("utf-8"))["checks"][0]["conditions"][0]["y"][
            -1
        ]
        == 1
    )
