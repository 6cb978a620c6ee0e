import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

from ratecheck.models import GaussianDP
from ratecheck.models.gaussian import elementary
from ratecheck.models.gaussian.bridge import OVERFILL, has_valley, survey
from ratecheck.models.gaussian.chain import AtomChain
from ratecheck.models.gaussian.compression import compress, distinct
from ratecheck.models.gaussian.density import empty_density, sum_atoms
from ratecheck.models.gaussian.draws import joined
from ratecheck.models.gaussian.hyperparameters import expected_above
from ratecheck.models.gaussian.jacobi import ATOM, from_jacobi, from_jacobi_near, to_jacobi
from ratecheck.models.gaussian.problem import Problem
from ratecheck.models.gaussian.target import Prior
from ratecheck.truths import GaussianMixture, Laplace, Rough
from tests.models.gaussian.oracles import laplace_kernel

PRIOR = Prior(1.0, 0.0, 1.0, 1.0, 2.0, 0.25)


def as_atoms(positions, weights):
    return np.array([*zip(positions, weights, strict=True)], ATOM)


def jacobi(atoms):
    a, b = np.empty((2, len(atoms)))
    to_jacobi(atoms, len(atoms), a, b)
    return a, b


blocks = st.dictionaries(st.integers(-60, 60), st.floats(-6, 12), min_size=1, max_size=12).map(
    lambda block: as_atoms(np.array(sorted(block)) / 10, np.exp(list(block.values())))
)


@given(st.floats(-700, 600), st.floats(1e-300, 1e300))
def test_exp_and_log(x, positive):
    assert elementary.exp(x) == pytest.approx(np.exp(x), rel=1e-9, abs=0)
    assert elementary.log(positive) == pytest.approx(np.log(positive), abs=1e-11)


@given(st.floats(1e-3, 1))
def test_the_expected_number_of_heavy_atoms(weight):
    assert expected_above.py_func(weight) == pytest.approx(special.exp1(weight))


@given(blocks)
def test_jacobi_coordinates_go_there_and_back(atoms):
    back = np.empty_like(atoms)
    from_jacobi(*jacobi(atoms), back)
    assert back["position"] == pytest.approx(atoms["position"], abs=1e-9)
    assert back["weight"] == pytest.approx(atoms["weight"], rel=1e-4)


@given(blocks, st.sampled_from([-1, 0, 1]), st.floats(-4, 2), st.sampled_from([0, 300]))
def test_the_quick_way_back_from_nearby_atoms_is_the_sure_one(old, added, log_factor, outlier):
    old["position"][-1] += outlier
    a, b = (np.append(each, each[-1])[: max(len(old) + added, 1)] for each in jacobi(old))
    b[-1] *= np.exp(log_factor)
    quick, sure = np.empty((2, len(a)), ATOM)
    from_jacobi_near(a.copy(), b.copy(), quick, old)
    from_jacobi(a, b, sure)
    assert quick["position"] == pytest.approx(sure["position"], abs=1e-7)
    assert quick["weight"] == pytest.approx(sure["weight"], rel=1e-4, abs=1e-9)


def test_jacobi_coordinates_carry_the_priors_measure():
    """The Jacobian from (position, log weight) to (a, log b) is 1."""

    def coordinates(y):
        a, b = jacobi(as_atoms(y[:4], np.exp(y[4:])))
        return np.append(a, np.log(b))

    y = np.array([-1, 0.2, 0.5, 2, 3, 0, 1, -1])
    columns = [(coordinates(y + h) - coordinates(y - h)) / 2e-6 for h in 1e-6 * np.eye(8)]
    assert abs(np.linalg.det(columns)) == pytest.approx(1, rel=1e-6)


@given(st.lists(st.integers(-300, 300), min_size=1, max_size=300), st.floats(0.01, 3))
def test_compression_keeps_sixteen_moments(values, width):
    x = np.sort(values) / 300
    nodes = compress(distinct(x), width, 8)
    for power in range(16):
        assert nodes["weight"] @ nodes["position"] ** power == pytest.approx(
            np.sum(x**power), abs=1e-5
        )
    assert (np.diff(nodes["position"]) > 0).all()


LARGE = {
    "rough": lambda rng, n: Rough(beta=2).sample(n, rng),
    "an outlier": lambda rng, n: np.append(rng.normal(size=n), 150),
    "heavy tails": lambda rng, n: rng.standard_t(3, n),
    "ties": lambda rng, n: rng.normal(size=n).round(2),
    "separated modes": lambda rng, n: rng.normal(rng.choice([-30, 0, 6], n)),
}


@pytest.mark.parametrize("name", LARGE)
def test_the_compressed_likelihood_follows_the_exact_one_over_the_posterior(name):
    """An error that varies by 0.05 moves a posterior mean by at most 0.05 deviations."""
    rng = np.random.default_rng(0)
    x = np.sort(LARGE[name](rng, 100_000))
    x = (x - x.mean()) / x.std()
    chain = AtomChain(Problem(distinct(x), PRIOR), 0.1, rng)
    chain.warm_up()
    chain.extend(60)
    draws, errors = joined(chain.kept), []
    for d, atoms in list(enumerate(draws.each()))[::6]:
        logs = -(((x[:, None] - atoms["position"]) / draws.sigmas[d]) ** 2) / 2
        shares = atoms["weight"] / atoms["weight"].sum() / draws.sigmas[d] / np.sqrt(2 * np.pi)
        errors.append(
            special.logsumexp(logs + np.log(shares), axis=1).sum() - draws.rows["log_likelihood"][d]
        )
    assert np.std(errors) < 0.05


@pytest.mark.parametrize("sigma", [0.11, 0.2, 0.73])
def test_the_noise_table_matches_the_closed_form_far_into_the_tails(sigma):
    x = np.linspace(-40, 40, 801)
    target = Problem(distinct(x), PRIOR, noise_density=Laplace(scale=0.5).density).target(0.2, 0.3)
    density = empty_density(target)
    sum_atoms(density, target, as_atoms([0.123], [1.0]), sigma)
    assert density.values == pytest.approx(
        laplace_kernel(0.5)(target.nodes - 0.123, sigma), rel=1e-4, abs=0
    )


def test_only_two_modes_make_a_valley():
    rng = np.random.default_rng(0)
    assert not has_valley(rng.lognormal(0, 0.1, 4000))
    assert has_valley(rng.lognormal(np.repeat([0, 1], 2000), 0.1))


@pytest.mark.parametrize(("tilt", "depth"), [(0, 6), (-8, 6.2)])
def test_a_survey_finds_a_valley_s_depth_below_the_line_between_its_modes(tilt, depth):
    """Walkers on a known log posterior, half of them stuck in each mode however small it is."""
    rng = np.random.default_rng(0)
    walkers = np.repeat([-1.0, 1.0], 50) + 0.1 * rng.normal(size=100)

    def wander(bridge):
        def height(t):
            return -6 * (t**2 - 1) ** 2 + tilt * t / 2 + bridge.at(np.exp(t))

        for _ in range(100):
            proposed = walkers + 0.1 * rng.normal(size=100)
            moves = np.log(rng.random(100)) < height(proposed) - height(walkers)
            walkers[moves] = proposed[moves]
        return np.exp(walkers)[:, None]

    bridge = survey(np.exp(walkers)[:, None], wander)
    assert bridge.heights.max() == pytest.approx(depth + OVERFILL, abs=0.7)
    assert bridge.at(np.exp([-5, -1, 5])) == pytest.approx(0, abs=0.3)


@pytest.mark.parametrize(
    "truth", [Rough(beta=1), Laplace(), GaussianMixture()], ids=lambda t: t.label
)
def test_integration_error_is_negligible_at_the_largest_n(truth):
    rng = np.random.default_rng(0)
    posterior = GaussianDP().fit(truth.sample(10**6, rng), rng=rng, chains=1, draws=2)
    grid, step = np.linspace(-25, 25, 500_001, retstep=True)
    f, f0 = posterior.density(grid), truth.density(grid)
    assert f.sum(axis=-1) * step == pytest.approx(1)
    expected = {
        "l1": np.abs(f - f0).sum(axis=-1) * step,
        "hellinger": np.linalg.norm(f**0.5 - f0**0.5, axis=-1) * step**0.5,
        "l2": np.linalg.norm(f - f0, axis=-1) * step**0.5,
        "pointwise(0)": np.abs(f - f0)[..., 250_000],
    }
    for metric, value in expected.items():
        assert posterior.distance(truth, metric) == pytest.approx(value, rel=0.01), metric
    assert posterior.distance(truth, "sup") == pytest.approx(np.abs(f - f0).max(axis=-1), rel=0.05)


def test_mass_away_from_the_truth_is_counted():
    posterior = GaussianDP().fit(stats.norm(100).rvs(200, random_state=0), rng=0, draws=10)
    assert posterior.distance(GaussianMixture(), "l1") == pytest.approx(2)
    assert posterior.distance(GaussianMixture(), "hellinger") == pytest.approx(np.sqrt(2))
