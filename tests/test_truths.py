import numpy as np
import pytest
from scipy import integrate, stats

from ratecheck.truths import Arccos, Exponential, Step, Uniform


@pytest.mark.parametrize("truth", [Step(), Exponential(), Arccos(), Uniform()], ids=str)
def test_a_truth_has_mass_one_and_samples_follow_it(truth):
    edges = np.linspace(truth.breaks[0], truth.breaks[-1], 17)
    shares = [integrate.quad(truth.density, a, a + 0.5)[0] for a in edges[:-1]]
    assert sum(shares) == pytest.approx(1, abs=1e-8)
    counts = np.histogram(truth.sample(200_000, np.random.default_rng(0)), edges)[0]
    assert stats.chisquare(counts, np.multiply(shares, 200_000 / sum(shares))).pvalue > 0.001


def test_masses_before_scaling_are_those_printed():
    masses = [
        truth.shape(np.array(1.0)) / truth.density(1) for truth in (Step(), Exponential(), Arccos())
    ]
    assert masses == pytest.approx([22, 2.40, 1.45], abs=0.005)
