"""The conditions of Theorem 1 of Donnet et al., for any empirical Bayes model."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import product
from typing import Protocol, TypeVar

import numpy as np
from numpy.random import Generator

from ratecheck.conditions.evidence import GROWTH, Condition, Subject
from ratecheck.conditions.prior_mass import MASS, Mixtures, corners, prior_mass
from ratecheck.core.arrays import Floats
from ratecheck.rates import Rate

DATA_SETS = 100
BATCHES, BATCH = 6, 5  # a supremum is estimated by the largest of a batch

Theta = TypeVar("Theta")
Data = TypeVar("Data")


class Family(Protocol[Theta, Data]):
    """An empirical Bayes model at one truth, as `ratecheck.check_conditions` needs it.

    Write a class with any of these methods; it need not inherit from this one. The hyperparameter
    gamma is an array. theta and the data are whatever your methods take them to be.

    Attributes
    ----------
    mass_sizes : sequence of int, optional
        The sizes at which to estimate the prior mass, if not the study's. Choose them so that the
        neighbourhood is small, or the check cannot tell one rate from another.

    Notes
    -----
    A condition whose methods are left out is reported as not checkable.

    ==========  =====================================================================
    (2.1)       simulate, estimate, gamma_set
    (2.2)       gamma_set, radius
    (2.3)       gamma_set, radius, psi, simulate, near_truth, log_likelihood_ratio
    (2.8)       gamma_set, radius, psi, prior, distance
    (1.1)       near_truth, divergences
    Prior mass  gamma_set, log_prior_mass
    ==========  =====================================================================

    Examples
    --------
    A normal mean of 0, whose prior is normal about gamma. Its mass allows no rate beyond n^(-1/2).

    >>> import ratecheck
    >>> from scipy.stats import norm
    >>> class NormalMean:
    ...     def gamma_set(self, n):
    ...         return -1, 1
    ...     def log_prior_mass(self, n, radius, gamma, rng):
    ...         return np.log(norm.cdf(radius, gamma[0]) - norm.cdf(-radius, gamma[0]))
    >>> for rate in "log(n) / sqrt(n)", "n^(-0.6)":
    ...     found = ratecheck.check_conditions(NormalMean(), [100, 1000, 10_000], rate)
    ...     print([each.status for each in found if each.label == "Prior mass"])
    ['supported']
    ['contradicted']
    """

    def simulate(self, n: int, rng: Generator) -> Data:
        """Data from the truth."""

    def estimate(self, data: Data) -> Floats:
        """The empirical Bayes gamma."""

    def gamma_set(self, n: float) -> tuple[Floats, Floats]:
        """K_n, as the lowest and the highest corner of a box."""

    def radius(self, n: float) -> float:
        """u_n."""

    def psi(self, theta: Theta, gamma: Floats, new_gamma: Floats) -> Theta:
        """The map of Section 2.3."""

    def near_truth(self, n: int, radius: float) -> Theta:
        """A theta whose KL neighbourhood (1.1) of this radius holds the truth."""

    def log_likelihood_ratio(self, theta: Theta, data: Data) -> float:
        """The log-likelihood of theta, less that of the truth."""

    def divergences(self, theta: Theta) -> tuple[float, float]:
        """KL and V_2 from the truth, per observation."""

    def prior(self, n: int, gamma: Floats, rng: Generator) -> Theta:
        """A draw of theta."""

    def distance(self, theta: Theta, other: Theta) -> float:
        """The theorem's d."""

    def log_prior_mass(self, n: int, radius: float, gamma: Floats, rng: Generator) -> float:
        """An estimate of the log prior mass of (1.1); see `rare_events.log_probability`."""


_Own = Family[object, object]  # the checks only pass on its parameters and its data
_OnBall = Callable[[int, Floats, list[Floats]], float]

LEAVES = Subject("(2.1)", "The estimate of γ stays in Kₙ.", "share outside Kₙ")
COVERING = Subject("(2.2)", "log Nₙ(uₙ) is of smaller order than n εₙ².", "log Nₙ / n εₙ²")
LOWER_TAIL = Subject(
    "(2.3)",
    "For every parameter near the truth, the log-likelihood ratio stays above −C n εₙ² over a ball "
    "of γ, except with probability o(1/Nₙ).",
    "−lowest ratio / n εₙ²",
)
MOVES = Subject("(2.8)", "ψ moves every parameter of the sieve by at most M εₙ.", "distance / εₙ")
NEIGHBOURS = Subject("(1.1)", "Some parameter has KL and V₂ of order n εₙ².", "max(KL, V₂) / n εₙ²")
BEYOND_SIMULATION = {
    Subject(
        "(2.4)", "The sieve's complement has small prior mass."
    ): "The proof chooses the sieve.",
    Subject("(2.6)", "Exponentially powerful tests exist."): "It asserts that tests exist.",
    Subject("(2.7)", "The sieve's entropy is at most K n εₙ²."): "It is about a set, not a law.",
}


def theorem_1(
    family: object, rate: Rate, sizes: Sequence[int], rng: Generator
) -> Iterator[Condition]:
    """Check each condition of Theorem 1 that a family has the methods for.

    Parameters
    ----------
    family : Family
        The model at one truth.
    rate : Rate
        The sequence eps_n.
    sizes : sequence of int
        Three or more sample sizes, ascending.
    rng : numpy.random.Generator

    Yields
    ------
    Condition
        (2.1), (2.2), (2.3), (2.8), (1.1), the prior mass, (2.4), (2.6) and (2.7), in that order.

    Examples
    --------
    >>> import numpy as np
    >>> from ratecheck import Rate
    >>> found = theorem_1(object(), Rate.of(-0.5), [10, 100, 1000], np.random.default_rng(0))
    >>> {each.status for each in found}
    {'not checkable'}
    """
    ball = ("gamma_set", "radius", "psi")
    checks: list[tuple[Subject, Callable[..., Condition], tuple[str, ...]]] = [
        (LEAVES, _leaves, ("simulate", "estimate", "gamma_set")),
        (COVERING, _covering, ("gamma_set", "radius")),
        (LOWER_TAIL, _lower_tail, (*ball, "simulate", "near_truth", "log_likelihood_ratio")),
        (MOVES, _moves, (*ball, "prior", "distance")),
        (NEIGHBOURS, _neighbours, ("near_truth", "divergences")),
        (MASS, prior_mass, ("gamma_set", "log_prior_mass")),
    ]
    if isinstance(family, Mixtures):
        checks[-1] = MASS, Mixtures.prior_mass, ()
    for subject, check, needs in checks:
        if missing := [name for name in needs if not hasattr(family, name)]:
            reason = f"The model does not give {', '.join(missing)}."
            yield subject.found("not checkable", "methods not given", reason)
        else:
            yield check(family, rate, sizes, rng)
    for subject, reason in BEYOND_SIMULATION.items():
        yield subject.found("not checkable", "beyond simulation", f"Not by simulation. {reason}")


def _largest_over_balls(family: _Own, sizes: Iterable[int], rng: Generator, one: _OnBall) -> Floats:
    """Batch maxima of `one(n, gamma, ball)`, shaped (sizes, batches).

    A batch takes gamma at two corners of K_n and at random points inside. The ball is the corners of
    the cube of half-width u_n about gamma.
    """

    def batch(n: int) -> float:
        low, high = np.atleast_1d(*family.gamma_set(n))
        centres = [*rng.permutation(corners(low, high))[:2]]
        centres += [rng.uniform(low, high) for _ in range(BATCH - len(centres))]
        steps = family.radius(n) * np.array(list(product((-1, 1), repeat=len(low))))
        return float(np.max([one(n, gamma, list(gamma + steps)) for gamma in centres]))

    return np.array([[batch(n) for _ in range(BATCHES)] for n in sizes])


def _leaves(family: _Own, rate: Rate, sizes: Sequence[int], rng: Generator) -> Condition:
    outside = []
    for n in sizes:
        low, high = np.atleast_1d(*family.gamma_set(n))
        estimates = (family.estimate(family.simulate(n, rng)) for _ in range(DATA_SETS))
        outside.append([not np.all((low <= gamma) & (gamma <= high)) for gamma in estimates])
    return LEAVES.rare(sizes, outside)


def _covering(family: _Own, rate: Rate, sizes: Sequence[int], rng: Generator) -> Condition:
    """Nothing is simulated, so the sizes go on to a hundred times the largest."""
    n = np.geomspace(sizes[0], 100 * sizes[-1], 12)
    widths = [np.subtract(*family.gamma_set(m)[::-1]) for m in n]
    with np.errstate(divide="ignore", over="ignore"):
        logs = [np.log1p(w / (2 * family.radius(m))).sum() for w, m in zip(widths, n, strict=True)]
    found = COVERING.bounded(n, np.array(logs) / (n * rate(n) ** 2), growth=-0.01)
    if -0.01 < (found.value or -1) < GROWTH and (rate.power or -1) > -1 / 2:
        doubt = "But n εₙ² grows like a power, which may yet overtake a logarithm."
        return found.remark(doubt, status="inconclusive")
    return found


def _lower_tail(family: _Own, rate: Rate, sizes: Sequence[int], rng: Generator) -> Condition:
    thetas = {n: family.near_truth(n, float(rate(n))) for n in sizes}

    def shortfall(n: int, gamma: Floats, ball: list[Floats]) -> float:
        data = family.simulate(n, rng)
        lowest = min(
            family.log_likelihood_ratio(family.psi(thetas[n], gamma, new), data) for new in ball
        )
        return max(-lowest, 1) / (n * float(rate(n)) ** 2)

    ratios = _largest_over_balls(family, sizes, rng, shortfall)
    return LOWER_TAIL.bounded(sizes, ratios, ceiling=1).at_best(  # 1 is the KL that (1.1) allows
        "necessary part met",
        "That is for one parameter, and probabilities as small as 1/Nₙ are beyond simulation.",
    )


def _moves(family: _Own, rate: Rate, sizes: Sequence[int], rng: Generator) -> Condition:
    def moved(n: int, gamma: Floats, ball: list[Floats]) -> float:
        theta = family.prior(n, gamma, rng)
        farthest = max(family.distance(family.psi(theta, gamma, new), theta) for new in ball)
        return farthest / float(rate(n))

    return MOVES.bounded(sizes, _largest_over_balls(family, sizes, rng, moved)).at_best(
        "necessary part met", "That is for prior draws, not for the sieve's worst parameter."
    )


def _neighbours(family: _Own, rate: Rate, sizes: Sequence[int], rng: Generator) -> Condition:
    largest = [max(family.divergences(family.near_truth(n, float(rate(n))))) for n in sizes]
    ratios = np.ravel(largest) / rate(sizes) ** 2
    return NEIGHBOURS.bounded(sizes, ratios, ceiling=1).at_best(
        "true by construction", "The parameter is built to be that near, whatever the rate."
    )
