import numpy as np
import pytest
from scipy import stats

from ratecheck.models import GaussianSequence, PolyaTree
from ratecheck.models import sequence as sequence_module
from ratecheck.truths import Exponential, PowerSequence

TRUTH = PowerSequence(beta=1)


def brute_force_p(n):
    """The p-value of the distances against ones drawn coordinate by coordinate, 20 times as far."""
    rng, model = np.random.default_rng(0), GaussianSequence(alpha=0.7, gamma=2)
    x = model.simulate(TRUTH, n, rng)
    i = np.arange(1, 20 * len(x))
    precisions = i**2.4 / 2 + n * (i <= len(x))
    means = n * np.pad(x, (0, len(i) - len(x))) / precisions
    direct = [np.linalg.norm(rng.normal(means, precisions**-0.5) - i**-1.5) for _ in range(1000)]
    return stats.ks_2samp(direct, model.fit(x, n).distance(TRUTH, rng, 20_000)).pvalue


@pytest.mark.parametrize("n", [30, 30_000])
def test_sequence_distances_match_brute_force(n):
    assert brute_force_p(n) > 0.001


def test_a_planted_error_in_the_tail_is_caught(monkeypatch):
    monkeypatch.setattr(sequence_module, "zeta", lambda *arguments: 1e-4)
    assert brute_force_p(30_000) < 0.001


@pytest.mark.parametrize("estimate", ["gamma", "alpha"])
def test_the_chosen_hyperparameter_maximises_the_marginal_likelihood(estimate):
    model, n = GaussianSequence(estimate=estimate), 10**6
    x = model.simulate(TRUTH, n, np.random.default_rng(0))
    posterior, i = model.fit(x, n), np.arange(1, len(x) + 1)

    def log_marginal(alpha, gamma):
        return stats.norm.logpdf(x, 0, np.sqrt(1 / n + gamma * i ** (-2 * alpha - 1))).sum()

    best = {"alpha": posterior.alpha, "gamma": posterior.gamma}
    others = [
        log_marginal(**best | {estimate: best[estimate] * f}) for f in np.geomspace(0.3, 3, 60)
    ]
    assert log_marginal(**best) > max(others) - 0.01


def tree_scores(planted_c=1.0):
    """Against the tree's urn scheme: E f(t) is a product of (a + count) / (2 a + parent's count)."""
    x, levels = Exponential().sample(40, np.random.default_rng(0)), [1, 3, 0.5]
    posterior = PolyaTree(upper=8, c=2 * planted_c, levels=levels).fit(x, rng=0, draws=20_000)
    for t in (0.5, 3.2, 7.9):
        counts = [np.sum(x // (8 / 2**k) == t // (8 / 2**k)) for k in range(4)]
        mean = (
            np.prod(
                [2 * (2 * a + counts[k + 1]) / (4 * a + counts[k]) for k, a in enumerate(levels)]
            )
            / 8
        )
        yield abs(stats.ttest_1samp(posterior.density([t]).ravel(), mean).statistic)


def test_the_tree_has_the_urn_schemes_mean_and_a_planted_error_is_caught():
    assert max(tree_scores()) < 4.5 < max(tree_scores(planted_c=1.2))


@pytest.mark.parametrize("metric", ["l1", "hellinger", "l2"])
def test_the_levels_that_are_not_drawn_count_as_if_they_were(metric):
    x, truth = Exponential().sample(500, np.random.default_rng(0)), Exponential()
    lumped = PolyaTree(upper=8, c=0.5).fit(x, rng=0, draws=400)
    deep = PolyaTree(upper=8, c=0.5, levels=np.arange(1, 16) ** 2).fit(x, rng=1, draws=100)
    assert lumped.heights.shape[-1] < 2**11
    deep.roughness = np.sum(1.0 / np.arange(16, 10**6) ** 2)
    assert lumped.distance(truth, metric).mean() == pytest.approx(
        deep.distance(truth, metric).mean(), rel=0.015
    )


def test_c_is_recovered_from_a_draw_of_the_tree():
    rng, masses = np.random.default_rng(0), np.ones(1)
    for k in range(1, 13):
        left = rng.beta(3 * k**2, 3 * k**2, len(masses))
        masses = np.column_stack([masses * left, masses * (1 - left)]).ravel()
    x = (rng.choice(len(masses), 10**6, p=masses) + 0.5) / len(masses)
    assert PolyaTree(upper=1, levels=np.arange(1, 13) ** 2).fit(
        x, rng=0, draws=1
    ).c == pytest.approx(3, rel=0.2)
