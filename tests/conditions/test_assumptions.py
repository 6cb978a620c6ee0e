"""A case is marked as outside a theorem when, and only when, it misses an assumption."""

import doctest

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from ratecheck import theorems, transformations
from ratecheck.conditions import evidence, general, regularity
from ratecheck.conditions.assumptions import theorem_for
from ratecheck.conditions.monotone import MonotoneFamily
from ratecheck.metrics import parse_metric
from ratecheck.models import GaussianDP, GaussianSequence, MonotoneDP, MonotoneFinite
from ratecheck.processes import PROCESSES
from ratecheck.truths import (
    Arccos,
    Exponential,
    GaussianMixture,
    Laplace,
    Normal,
    PowerSequence,
    Rough,
    SciPy,
    Step,
    Uniform,
)

ROUGH = Rough(beta=1)
UNBOUNDED = SciPy(distribution="beta", args=(0.9, 1), scale=8)
HALF_NORMAL = SciPy(distribution="truncnorm", args=(0, 2), scale=4)
SHORT = SciPy(distribution="truncexpon", args=(4,))


def gaussian(**settings):
    return GaussianDP(**{"sigma_prior": (2, 0.25)} | settings)


def intensity(**settings):
    return MonotoneDP(**{"upper": 8, "data": "poisson"} | settings)


def density(**settings):
    return MonotoneDP(**{"upper": 8, "base": "power", "shape": 3} | settings)


def rate_of(model, truth, metric="l1"):
    return theorem_for(model, truth, parse_metric(metric))


@pytest.mark.parametrize(
    ("noise", "truth", "metric", "exponents"),
    [
        (None, ROUGH, "l1", (-1 / 3, 1 + 1 / 6)),
        (None, Rough(beta=2), "hellinger", (-2 / 5, 1 + 1 / 5)),
        (None, Laplace(), "l1", (-1 / 3, 1 + 1 / 3)),
        (None, GaussianMixture(), "l1", (-1 / 2, 3 / 2)),
        (Laplace(), ROUGH, "l2", (-1 / 7, 10 / 21)),
        (stats.laplace(scale=2), ROUGH, "l2", (-1 / 7, 10 / 21)),
        (Normal(), Rough(beta=2), "l2", (0, -1)),
        (stats.norm(scale=2), Rough(beta=2), "l2", (0, -1)),
        (SciPy(distribution="norm"), Rough(beta=2), "l2", (0, -1)),
    ],
)
def test_the_theorems_rate_follows_from_the_truth(noise, truth, metric, exponents):
    rate = rate_of(gaussian(noise=noise), truth, metric)
    assert (rate.power, rate.log_power) == pytest.approx(exponents)
    assert rate.assumptions
    assert not rate.unmet


@pytest.mark.parametrize(
    ("model", "truth", "metric"),
    [
        (gaussian(base=(0, 4)), ROUGH, "l1"),
        (gaussian(empirical_base="squared-range", mass=5), ROUGH, "l1"),
        (gaussian(), SciPy.of(stats.logistic(), beta=4), "l1"),
        (gaussian(), SciPy(distribution="norm", loc=50, scale=0.01, r=2), "l1"),
        (gaussian(), SciPy(distribution="gennorm", args=(4,), r=4 / 3), "l1"),
        (gaussian(), GaussianMixture(sds=(0.001, 1, 1)), "l1"),
        (intensity(), Step(), "l1"),
        (intensity(total_mass_prior=(0.1, 3)), SHORT, "l1"),
        (intensity(gamma=1), Uniform(), "l1"),
        (intensity(data="censored"), Uniform(), "l1"),  # its events thin out, so gamma has a limit
        (intensity(data="markov", base="truncated-gamma"), Exponential(decay=20), "l1"),
        (density(), Uniform(), "hellinger"),
        (density(base="truncated-gamma", gamma=1), HALF_NORMAL, "l1"),
        (density(), Arccos(), "pointwise(0) of median"),
        (MonotoneFinite(upper=8, base="power", shape=2.1), Exponential(), "pointwise(0)"),
    ],
)
def test_an_awkward_case_inside_the_theorem_is_accepted(model, truth, metric):
    assert not rate_of(model, truth, metric).unmet


@pytest.mark.parametrize(
    ("model", "truth", "metric", "cause"),
    [
        (GaussianDP(), ROUGH, "l1", "give `sigma_prior`"),
        (GaussianDP(base=(0, 4)), ROUGH, "l1", "give `sigma_prior`"),
        (GaussianDP(noise=Laplace()), ROUGH, "l2", "give `sigma_prior`"),
        (GaussianDP(variance_prior=(2, 1)), ROUGH, "l1", "variance_prior"),
        (gaussian(), ROUGH, "sup", "stated for"),
        (gaussian(base=(0, 1)), SciPy.of(stats.t(3), r=1), "l1", "tails"),
        (gaussian(), SciPy(distribution="laplace", beta=2), "l1", "(3.4)"),
        (gaussian(), SciPy(distribution="expon", beta=1), "l1", "(3.4)"),
        (gaussian(), SciPy(distribution="gennorm", args=(4,), r=2), "l1", "(3.6)"),
        (gaussian(), SciPy(distribution="gennorm", args=(3,), r=1), "l1", "(3.6)"),
        (gaussian(noise=Normal()), SciPy(distribution="laplace", beta=2), "l2", "(3.9)"),
        (gaussian(noise=Laplace()), Rough(beta=0.4), "l2", "beta > 1/2"),
        (intensity(), Uniform(), "l1", "compact"),
        (intensity(base="truncated-gamma"), Step(), "l1", "compact"),
        (intensity(), UNBOUNDED, "l1", "bounded"),
        (intensity(data="censored"), UNBOUNDED, "l1", "bounded"),
        (intensity(gamma_sd=0.1), Step(), "l1", "gamma_sd"),
        (intensity(shape=1), Step(), "l1", "a > 1"),
        (
            intensity(data="censored", upper=400),
            SciPy(distribution="beta", args=(1, 2), scale=400),
            "l1",
            "(4.2)",
        ),
        (density(shape=2), Step(), "l1", "(3a)"),
        (density(), UNBOUNDED, "l1", "bounded"),
        (density(), SHORT, "l1", "whole interval"),
        (density(base="truncated-gamma"), Exponential(), "l1", "give `gamma`"),
        (density(base="transformed-gamma", gamma=1), Step(), "l1", "upper end"),
        (density(), Step(), "pointwise(0)", "slope at 0"),
        (density(), HALF_NORMAL, "pointwise(0)", "slope at 0"),
        (density(), Exponential(), "pointwise(1)", "stated for"),
    ],
)
def test_a_case_outside_the_theorem_has_its_one_cause_named(model, truth, metric, cause):
    (unmet,) = rate_of(model, truth, metric).unmet
    assert cause in unmet


def test_a_rate_that_the_papers_do_not_give_is_refused():
    with pytest.raises(ValueError, match="beta or r"):
        rate_of(gaussian(), SciPy.of(stats.gamma(3)))
    with pytest.raises(ValueError, match="Laplace or normal"):
        rate_of(gaussian(noise=stats.logistic()), ROUGH)
    with pytest.raises(ValueError, match="for every beta"):
        rate_of(gaussian(noise=Laplace()), GaussianMixture())


def test_only_what_is_not_the_papers_own_has_a_caveat():
    assert "log n" in rate_of(gaussian(noise=Laplace()), ROUGH).caveat
    assert "Section 5" in rate_of(GaussianSequence(), PowerSequence(beta=1), "l2").caveat
    assert not rate_of(gaussian(noise=Normal()), ROUGH).caveat
    assert not rate_of(gaussian(), ROUGH).caveat


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.floats(0.3, 4))
def test_a_truth_has_its_own_smoothness_and_not_much_more(beta):
    assert regularity.has_smoothness(Rough(beta=beta), beta)
    assert not regularity.has_smoothness(Rough(beta=beta), 1.25 * beta)


@pytest.mark.parametrize("data", PROCESSES)
def test_the_limit_of_the_mean_event_is_that_of_simulated_data(data):
    events, _ = PROCESSES[data].simulate(Exponential(), 100_000, np.random.default_rng(0))
    limit = MonotoneFamily(intensity(data=data), Exponential()).mean_event
    assert limit == pytest.approx(events.mean(), abs=4 * stats.sem(events))


@pytest.mark.parametrize("module", [theorems, transformations, general, evidence])
def test_the_docstrings_examples(module):
    failed, attempted = doctest.testmod(module)
    assert attempted
    assert not failed


@pytest.mark.parametrize("build", [gaussian, intensity, density])
def test_every_hyperprior_that_a_model_offers_is_outside_its_theorem(build):
    examples = {"mass_prior": (1, 1), "base_prior": (0, 1, 2, 1)}
    truth = ROUGH if build is gaussian else Step()
    offered = {name for name in type(build()).model_fields if name.endswith("_prior")}
    for name in offered - {"sigma_prior", "variance_prior", "total_mass_prior"}:
        (unmet,) = rate_of(build(**{name: examples[name]}), truth).unmet
        assert name in unmet
