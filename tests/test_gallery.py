"""The gallery's examples at a small size, and their posteriors against direct computation."""

import ast
from pathlib import Path

import numpy as np
import pytest
from scipy import fft, stats

import ratecheck
from experiments.examples import (
    gaussian_process,
    hodges,
    inverse_problem,
    lower_bound,
    private_mean,
    sparse_means,
)


@pytest.mark.parametrize(
    "example", [gaussian_process, hodges, inverse_problem, lower_bound, private_mean, sparse_means]
)
def test_an_example_uses_only_public_names(example):
    nodes = list(ast.walk(ast.parse(Path(example.__file__).read_text("utf-8"))))
    names = [node for node in nodes if isinstance(node, ast.Attribute)]
    assert {node.attr for node in names if ast.unparse(node.value) == "ratecheck"} <= set(
        ratecheck.__all__
    )
    assert not any(node.attr.startswith("_") for node in names)


def test_gaussian_process_exponents_and_coverage():
    results = gaussian_process.study([256, 1024, 4096], 6).run()
    table, covered = results.table(), results.summaries().query("n == 4096")
    assert np.corrcoef(table.slope, table.predicted)[0, 1] > 0.9
    assert covered.query("alpha < beta")["mean"].min() > 0.8
    assert covered.query("alpha == 2 and beta == 1")["mean"].max() == 0


def test_the_gaussian_process_posterior_is_that_of_the_usual_formula():
    n, alpha, k = 16, 1, np.sqrt(1 + np.arange(16) ** 2)
    basis = fft.idct(np.eye(n), norm="ortho", axis=0) * n**0.5
    truth, kernel = (
        basis @ (gaussian_process.SIGNS[:n] * k**-1.5),
        basis * k ** -(2 * alpha + 1) @ basis.T,
    )
    gain = kernel @ np.linalg.inv(kernel + np.eye(n))  # the posterior's covariance too
    risk = (np.sum((gain @ truth - truth) ** 2) + np.trace(gain @ gain + gain)) / n
    rng = np.random.default_rng(0)
    for given, agrees in ((alpha, True), (alpha + 0.5, False)):  # the second is a planted error
        squares = [
            np.mean(gaussian_process.trial(n, rng, given, 1, 1)["l2"] ** 2) for _ in range(2000)
        ]
        assert (abs(np.mean(squares) - risk) < 4 * stats.sem(squares)) == agrees


def test_the_inverse_problems_order_and_the_over_smooth_priors_coverage(monkeypatch):
    monkeypatch.setattr(inverse_problem, "INDEX", inverse_problem.INDEX[:1000])
    results = inverse_problem.study([1e-3, 1e-4, 1e-5], 4).run()
    table, covered = results.table(), results.summaries().query("sigma == 1e-5")
    assert np.allclose(table.slope, table.predicted, atol=0.06)
    assert covered.query("alpha == 0.5")["mean"].min() == 1
    assert covered.query("alpha == 3")["mean"].max() == 0


def test_only_the_laplace_prior_misses_the_sparse_rate():
    table = sparse_means.study([250, 1000, 4000], 6).run().table()
    assert (table.verdict == "violated").tolist() == [False] * 3 + [True] * 3


@pytest.mark.parametrize(("rate", "agrees"), [(1.5, True), (1.7, False)])
def test_the_laplace_posterior_is_that_of_quadrature(rate, agrees):
    theta = np.linspace(-12, 12, 100_001)
    joint = stats.laplace.pdf(theta, scale=1 / 1.5) * stats.norm.pdf(1.2 - theta)
    draws, log_factor = sparse_means.laplace_posterior(
        np.full(50_000, 1.2), rate, np.random.default_rng(0)
    )
    found = stats.kstest(draws, lambda x: np.interp(x, theta, joint.cumsum() / joint.sum()))
    factor = np.trapezoid(joint, theta) / stats.norm.pdf(1.2)
    assert (found.pvalue > 0.001, np.isclose(np.exp(log_factor[0]), factor)) == (agrees, agrees)


def test_hodges_estimator_is_slow_only_at_the_worst_mean():
    results = hodges.study().run()
    assert [each.verdict for each in results] == ["holds", "holds", "violated", "holds"]
    assert list(results["uniformly"].worst.values())[-1] == {"t": 0.75}


def test_the_private_posterior_is_that_of_quadrature_and_its_dependence_is_tested():
    rng, n, eps = np.random.default_rng(0), 30, 0.5
    draws = np.concatenate([private_mean.trial(n, rng, eps) for _ in range(1500)])
    p, counts = np.linspace(0, 1, 401), np.arange(n + 1)
    released = rng.binomial(n, 0.3, 1500) + rng.laplace(0, 1 / eps, 1500)
    for scale, agrees in ((1 / eps, True), (2 / eps, False)):  # the second is a planted error
        joint = stats.laplace.pdf(released[:, None], counts, scale) @ stats.binom.pmf(
            counts[:, None], n, p
        )
        assert (
            abs(np.mean(joint @ np.abs(p - 0.3) / joint.sum(axis=1)) - draws.mean()) < 0.008
        ) == agrees
    assert private_mean.study("n^(-1/2) + 1/(n*sqrt(eps))").run().verdict == "violated"


def test_a_rough_prior_has_its_lower_bound_and_no_slower_one():
    assert [each.verdict for each in lower_bound.study(6400).run()][:3] == ["holds"] * 3
