"""The built-in models' checks accept true conditions and reject false ones."""

from typing import ClassVar

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ratecheck.conditions import salomond
from ratecheck.conditions.approximation import approximate, approximation
from ratecheck.conditions.builtin import conditions_of, family_of
from ratecheck.conditions.exposure import exposure_conditions
from ratecheck.conditions.gaussian import GaussianFamily
from ratecheck.conditions.general import theorem_1
from ratecheck.conditions.monotone import MonotoneFamily, step_approximation
from ratecheck.models import GaussianDP, GaussianSequence, MonotoneDP, MonotoneFinite
from ratecheck.processes import PROCESSES, Exposure, MarkovProcess, PoissonProcess
from ratecheck.rates import Rate
from ratecheck.truths import (
    Exponential,
    Laplace,
    Normal,
    PowerSequence,
    Regularity,
    Rough,
    SciPy,
    Step,
    Uniform,
)

SIZES = [100, 400, 1600]
CUBE_ROOT = Rate.parse("(n/log n)^(-1/3)")
HUMP = SciPy(distribution="beta", args=(2, 2), scale=8)


def statuses(conditions):
    return {condition.label: condition.status for condition in conditions}


def run(model, truth, rate=CUBE_ROOT):
    return statuses(conditions_of(model, truth, rate, SIZES, np.random.default_rng(0)))


def stays_in_its_set(family, sizes=SIZES):
    return next(theorem_1(family, CUBE_ROOT, sizes, np.random.default_rng(0))).status


def test_censored_data_have_their_own_set_for_gamma():
    settings = {"upper": 8, "base": "truncated-gamma"}
    censored = MonotoneFamily(MonotoneDP(**settings, data="censored"), Exponential())
    assert stays_in_its_set(censored) == "supported"

    class WithTheSetOfASample(MonotoneFamily):
        def gamma_set(self, n):
            return MonotoneFamily(MonotoneDP(**settings), Exponential()).gamma_set(n)

    assert stays_in_its_set(WithTheSetOfASample(censored.model, Exponential())) == "contradicted"


def test_a_flat_truths_gamma_leaves_every_compact_set():
    family = MonotoneFamily(MonotoneDP(upper=8, data="poisson"), Uniform())
    assert stays_in_its_set(family) == "contradicted"


@pytest.mark.parametrize("base", ["variance", "range", "squared-range"])
@pytest.mark.parametrize("truth", [Normal(loc=1e4, scale=300), Laplace(scale=1e-3)], ids=str)
def test_the_gaussian_set_for_gamma_follows_the_truths_unit(base, truth):
    family = GaussianFamily(GaussianDP(empirical_base=base), truth)
    assert stays_in_its_set(family, [100, 1000, 20_000]) == "supported"


def test_what_the_set_up_guarantees_is_not_counted():
    found = run(MonotoneDP(upper=10, base="truncated-gamma", gamma=0.3, data="poisson"), Step())
    assert found == {
        **dict.fromkeys(["(2.1)", "(2.2)", "(1.1)", "(4.2)", "(4.3)"], "true by construction"),
        **dict.fromkeys(["(2.3)", "(2.8)", "(4.8)"], "necessary part met"),
        **dict.fromkeys(["(2.4)", "(2.6)", "(2.7)"], "not checkable"),
        "Prior mass": "supported",
    }


def test_an_impossible_rate_fails_the_one_counted_condition_that_is_about_the_rate():
    case = GaussianSequence(estimate="gamma"), PowerSequence(beta=1)
    true, false = (run(*case, Rate.parse(rate)) for rate in ("n^(-1/3)", "n^(-0.45)"))
    assert [label for label in true if true[label] == "supported"] == ["(2.1)", "Prior mass"]
    assert [label for label in false if false[label] == "supported"] == ["(2.1)"]
    assert false["Prior mass"] == "contradicted"


def test_a_prior_or_truth_that_the_checks_do_not_cover_is_not_checked_as_another():
    found = run(MonotoneDP(upper=8, mass_prior=(1, 1)), Exponential())
    assert found["Prior mass"] == found["Lemma 4"] == "not checkable"
    with pytest.raises(ValueError, match="bounded truth"):
        family_of(MonotoneDP(upper=1), SciPy(distribution="beta", args=(0.5, 1)))


@pytest.mark.parametrize("data", ["density", *PROCESSES])
def test_the_divergences_are_the_mean_and_variance_of_the_likelihood_ratio(data):
    family, rng = (
        MonotoneFamily(MonotoneDP(upper=8, data=data), Exponential()),
        np.random.default_rng(0),
    )
    atoms, weights = step_approximation(Exponential(), 0.2)
    theta = atoms, weights * (1 if data == "density" else 1.1)
    ratios = [family.log_likelihood_ratio(theta, family.simulate(1000, rng)) for _ in range(150)]
    divergence, variance = 1000 * np.array(family.divergences(theta))
    assert np.mean(ratios) == pytest.approx(-divergence, abs=4 * np.sqrt(variance / 150))
    assert np.var(ratios) == pytest.approx(variance, rel=0.4)


def test_salomonds_conditions_hold_under_their_assumptions_and_not_otherwise():
    assert run(MonotoneFinite(upper=8, base="power", shape=3), Exponential()) == {
        **dict.fromkeys(["(3a)", "(3b)", "(3c)", "Lemma 3, pieces"], "true by construction"),
        **dict.fromkeys(["Lemma 3, KL", "Lemma 4"], "supported"),
    }
    false = run(MonotoneDP(upper=8, base="power", shape=2), HUMP)
    assert false["(3a)"] == false["Lemma 3, KL"] == false["Lemma 4"] == "contradicted"


@pytest.mark.parametrize(
    "truth", [Step(), Uniform(), SciPy(distribution="beta", args=(1, 2))], ids=str
)
def test_lemma_3_accepts_jumps_and_zeros(truth):
    family = MonotoneFamily(MonotoneDP(upper=8), truth)
    assert statuses(salomond.lemma_3(family))["Lemma 3, KL"] == "supported"


class Overstated(Rough):
    name: ClassVar[str] = "overstated"

    @property
    def regularity(self):
        return Regularity(beta=self.beta + 0.3, tau=2)


@settings(max_examples=5, deadline=None, derandomize=True)
@given(st.floats(0.5, 2.5))
def test_the_approximation_accepts_a_truths_beta_and_no_more(beta):
    assert approximation(Rough(beta=beta)).status == "supported"
    assert approximation(Overstated(beta=beta)).status == "contradicted"


def test_the_approximation_has_its_moment_bound():
    """A kink's error is confined, so it allows beta = 1.5 in KL, but only 1 in high moments."""
    kinked = approximation(SciPy(distribution="laplace", beta=1.45))
    assert (kinked.status, kinked.value) == ("contradicted", pytest.approx(1.05, abs=0.1))
    assert approximation(Laplace()).status == "supported"
    assert approximation(SciPy(distribution="logistic", beta=6, scale=50)).status == "supported"


def test_the_approximations_error_matches_quadrature_of_its_mixture():
    family, fit = GaussianFamily(GaussianDP(), Rough(beta=1)), approximate(Rough(beta=1), 0.1)
    direct = family.divergences((fit.atoms, fit.weights, 0.1))
    assert (fit.divergence, fit.norm(2) ** 2) == pytest.approx(direct, rel=0.05)


class SharedFrailty(PoissonProcess):
    """All paths share one random exposure, so it never settles."""

    def simulate(self, truth, n, rng):
        return np.empty(0), Exposure([0, 8], [n * rng.exponential()])


def exposure_statuses(process, sizes=SIZES):
    return statuses(exposure_conditions(process, Exponential(), sizes, np.random.default_rng(0)))


def test_the_exposures_assumptions():
    found = exposure_statuses(PROCESSES["censored"], [100, 1000, 10_000])
    assert found == {"(4.2)": "supported", "(4.3)": "supported", "(4.8)": "necessary part met"}
    assert exposure_statuses(MarkovProcess({(0, 1): 1.0}, (1, 2)))["(4.2)"] == "contradicted"
    assert exposure_statuses(SharedFrailty()) == {
        "(4.2)": "supported",
        "(4.3)": "contradicted",
        "(4.8)": "contradicted",
    }
