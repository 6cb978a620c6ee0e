"""The sampler against independent answers, and proof that those tests can fail."""

import json
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from arviz_stats.base import array_stats
from scipy import special, stats

from experiments.validation.calibration import gaussian_ranks
from ratecheck.core.diagnostics import diagnose
from ratecheck.models import GaussianDP
from ratecheck.models.gaussian import chain, gibbs, schedule
from ratecheck.models.gaussian.bridge import Bridge
from ratecheck.truths import Laplace, Normal
from tests.models.gaussian import oracles
from tests.monte_carlo import Z_LIMIT, calibration_p, moment_scores, z_score

POINTS = [-1.5, 0.2, 2.0]
TINY = [-1.9, -1.5, 0.1, 0.3, 2.4]
PRIOR = {"base": (0.5, 3), "sigma_prior": (3, 1), "mass": 1.5}


@pytest.fixture(params=["Gibbs", "atoms"])
def each_sampler(request, monkeypatch):
    """Small data go to collapsed Gibbs, unless told to go where large data do."""
    if request.param == "atoms":
        monkeypatch.setattr(gibbs, "MOST_OBSERVATIONS", 0)
        monkeypatch.setattr(schedule, "FAR", 0)  # so that every move is at work
    return request.param


def sampled(x, model, draws):
    posterior = model.fit(x, rng=0, chains=2, draws=draws)
    density = np.moveaxis(posterior.density(POINTS), -1, 0)
    return oracles.summaries(
        posterior.trace["clusters"], np.log(posterior.trace["sigma"]), density, POINTS
    )


def score_against_enumeration(x, model, **kernel):
    exact = oracles.enumerated(x, model, POINTS, **kernel)
    return max(
        abs(z_score(draws, exact[name]))
        for name, draws in sampled(x, model, 5000 if kernel else 15000).items()
    )


def uniform_kernel(x, sigma):
    return stats.norm.cdf(-np.abs(x - 0.3) + 0.5, 0, sigma) - stats.norm.cdf(
        -np.abs(x - 0.3) - 0.5, 0, sigma
    )


ENUMERATED = {
    "prior on sigma": (TINY, {}, {}),
    "prior on the variance": (
        TINY,
        {"sigma_prior": None, "variance_prior": (2, 0.3), "mass": 0.3},
        {},
    ),
    "ties": ([1, 1, 1, 1, 2], {}, {}),
    "one value": ([2.0], {}, {}),
    "an outlier": ([-0.2, 0, 0.1, 0.4, 9], {"mass": 5}, {}),
    "Laplace noise": (TINY, {"noise": Laplace(scale=0.5)}, {"kernel": oracles.laplace_kernel(0.5)}),
    "Gaussian noise": (
        TINY,
        {"noise": Normal(scale=0.7)},
        {"kernel": lambda x, sigma: stats.norm.pdf(x, 0, np.hypot(sigma, 0.7))},
    ),
    "a user's lopsided noise": (
        TINY,
        {"noise": lambda x: (x > -0.2) * (x < 0.8)},
        {"kernel": uniform_kernel},
    ),
}


@pytest.mark.parametrize("name", ENUMERATED)
def test_agrees_with_enumeration(name, each_sampler):
    x, settings, kernel = ENUMERATED[name]
    if each_sampler == "Gibbs" and kernel and name != "Gaussian noise":
        pytest.skip("this noise always goes to the sampler that moves atoms")
    assert score_against_enumeration(x, GaussianDP(**PRIOR | settings), **kernel) < Z_LIMIT


@pytest.mark.parametrize("height", [2.0, 30.0])  # the second would hold a chain for ever
def test_a_bridge_does_not_change_the_posterior(height, monkeypatch, each_sampler):
    extend = chain.Chain.extend

    def bridged(self, draws):
        if not self.kept:
            self.bridge = Bridge(np.log(0.15), 0.01, np.pad(np.full(62, height), 1))
        extend(self, draws)

    monkeypatch.setattr(chain.Chain, "extend", bridged)
    assert score_against_enumeration(TINY, GaussianDP(**PRIOR)) < Z_LIMIT


def plant(monkeypatch, constant, error):
    """Make the kernels see one of their constants wrongly."""
    own = chain.Chain._own

    def planted(self, shared, bridge):
        constants = own(self, shared, bridge)
        constants[constant] = shared[constant] + error
        return constants

    monkeypatch.setattr(chain.Chain, "_own", planted)


@pytest.mark.parametrize("error", [("mass", 0.25), ("shape", 0.2)], ids=str)
def test_a_planted_error_is_caught(error, monkeypatch, each_sampler):
    plant(monkeypatch, *error)
    assert score_against_enumeration(TINY, GaussianDP(**PRIOR)) > Z_LIMIT


@pytest.mark.parametrize("error", [0, 0.3])
def test_refits_alone_give_sigma_its_posterior_unless_an_error_is_planted(error, monkeypatch):
    """The usual ridge would hardly let so few data move an atom."""
    suitable = chain.suitable_schedule
    only_refits = {"sigma_chances": (0.0, 0.0, 1.0), "stiffness": 0.1}
    monkeypatch.setattr(gibbs, "MOST_OBSERVATIONS", 0)
    monkeypatch.setattr(chain, "suitable_schedule", lambda *a: suitable(*a)._replace(**only_refits))
    plant(monkeypatch, "shape", error)
    assert (score_against_enumeration(TINY, GaussianDP(**PRIOR)) > Z_LIMIT) == bool(error)


HYPERPRIORS = {"mass_prior": (2, 1.5), "base_prior": (0.8, 0.5, 3, 4), "sigma_prior": (3, 1)}


@cache
def hierarchical_posterior():
    return oracles.enumerated_hierarchy(TINY, GaussianDP(**HYPERPRIORS), POINTS[2])


def hierarchical_score():
    posterior = GaussianDP(**HYPERPRIORS).fit(TINY, rng=0, chains=2, draws=8000)
    found = {f"log {name}": np.log(np.abs(draws)) for name, draws in posterior.trace.items()}
    found |= {**posterior.trace, "density": posterior.density(POINTS[2:])[..., 0]}
    return max(abs(z_score(found[name], mean)) for name, mean in hierarchical_posterior().items())


def test_hyperpriors_agree_with_enumeration(each_sampler):
    assert hierarchical_score() < Z_LIMIT


@pytest.mark.parametrize(
    "error", [("mass_rate", 0.15), ("base_shape", 0.5), ("base_strength", 0.5)], ids=str
)
def test_a_planted_error_in_a_hyperprior_is_caught(error, monkeypatch, each_sampler):
    plant(monkeypatch, *error)
    assert hierarchical_score() > Z_LIMIT


def test_an_outlier_keeps_its_atom_whatever_that_costs_the_prior(each_sampler):
    """Here it costs 1,700 nats, which is more than the range of exp. Sigma is all but fixed."""
    model = GaussianDP(base=(0, 1), variance_prior=(1e7, 1e7 * 0.2**2))
    last = model.fit([-0.3, 0, 0.2, 60], rng=0, chains=2, draws=1000).atoms[..., -1]
    assert diagnose(last).converged
    mean, variance = 60 / (1 + 0.2**2), 0.2**2 / (1 + 0.2**2)
    assert max(map(abs, moment_scores(last, mean, variance**0.5))) < Z_LIMIT


def test_chains_move_between_groupings_of_far_outliers(each_sampler):
    """Two observations 18 sigmas apart are about as likely to share an atom as not."""
    x, sigma = np.array([0.0, 11.2, 14.87]), 0.2

    def log_evidence(values):
        return stats.multivariate_normal.logpdf(values, cov=1 + sigma**2 * np.eye(len(values)))

    shared = special.expit(log_evidence(x[1:]) - log_evidence(x[1:2]) - log_evidence(x[2:]))
    assert 0.1 < shared < 0.9
    model = GaussianDP(base=(0, 1), variance_prior=(1e9, 1e9 * sigma**2))
    clusters = model.fit(x, rng=0, chains=2, draws=4000).trace["clusters"]
    assert diagnose(clusters).converged
    assert abs(z_score(clusters, 3 - shared)) < Z_LIMIT


def test_agrees_with_the_bnpmix_reference(each_sampler):
    reference = json.loads(
        (Path(__file__).parent / "reference/gaussian-laplace-200.json").read_text()
    )
    prior = reference["prior"]
    model = GaussianDP(
        base=(prior["base_mean"], prior["base_variance"]),
        variance_prior=(prior["sigma2_invgamma_shape"], prior["sigma2_invgamma_scale"]),
    )
    posterior = model.fit(np.random.default_rng(1).laplace(size=200), rng=0, chains=2, draws=15000)
    density = np.moveaxis(posterior.density(reference["grid"]), -1, 0)
    rows = [*zip(density, reference["density_mean"], reference["density_mcse"], strict=True)]
    rows.append((posterior.trace["sigma"], reference["sigma_mean"], reference["sigma_mcse"]))
    assert max(abs(z_score(*row)) for row in rows) < Z_LIMIT


AWKWARD = {
    "an outlier": lambda rng: np.append(rng.normal(size=299), 40),
    "heavy tails": lambda rng: rng.standard_t(2, 300),
    "ties": lambda rng: rng.normal(size=300).round(1),
    "separated modes": lambda rng: rng.normal(rng.choice([-1.5, 12], 300), 0.5),
}


@pytest.mark.parametrize("name", AWKWARD)
def test_compression_and_truncation_do_not_show_against_collapsed_gibbs(name, monkeypatch):
    monkeypatch.setattr(gibbs, "MOST_OBSERVATIONS", 0)
    x = AWKWARD[name](np.random.default_rng(0))
    model = GaussianDP(base=(x.mean(), x.var()), variance_prior=(2, 0.5))
    plain = oracles.collapsed_gibbs(x, model, POINTS, 25_000)
    for quantity, draws in sampled(x, model, 6000).items():
        error = array_stats.mcse(plain[quantity], method="mean")
        assert abs(z_score(draws, plain[quantity].mean(), error)) < Z_LIMIT, quantity


@pytest.mark.parametrize("noise", [None, Laplace(scale=0.5)], ids=["no noise", "Laplace noise"])
def test_is_calibrated_on_prior_draws(noise):
    """experiments/validation/calibration.py does the same at n = 100,000."""
    ranks = np.array([gaussian_ranks(seed, 2000, noise, draws=60, chains=1) for seed in range(80)])
    assert min(map(calibration_p, ranks.T)) > 0.001


def test_calibration_catches_noise_that_the_model_ignores(monkeypatch):
    fit = GaussianDP.fit
    monkeypatch.setattr(
        GaussianDP, "fit", lambda self, x, **k: fit(self.model_copy(update={"noise": None}), x, **k)
    )
    ranks = np.array(
        [gaussian_ranks(seed, 2000, Laplace(scale=0.2), draws=60, chains=1) for seed in range(40)]
    )
    assert min(map(calibration_p, ranks.T)) < 0.001
