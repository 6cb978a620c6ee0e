"""The Gaussian sequence model of Sections 2.3 and 5 of Donnet et al. Its posterior is exact."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike
from pydantic import model_validator
from scipy.special import zeta

from ratecheck.core.arrays import Floats, observations
from ratecheck.core.errors import InputError
from ratecheck.core.records import Measurement
from ratecheck.core.settings import AnyCase, Positive
from ratecheck.metrics import Metric
from ratecheck.models.base import Model
from ratecheck.models.optimise import argmax
from ratecheck.models.rules import Ruled, as_outcomes, choices, rules_of, with_values
from ratecheck.truths import PowerSequence

MOST_COORDINATES = 10**7
DRAWN_ONE_BY_ONE = 64
DRAWS = 200


@dataclass(frozen=True)
class SequencePosterior:
    """Independent normals for the observed coordinates. Beyond them it is the prior."""

    means: Floats
    variances: Floats
    alpha: float
    gamma: float

    def distance(self, truth: PowerSequence, rng: Generator, draws: int = DRAWS) -> Floats:
        """Draws of the L2 distance.

        The first 64 coordinates are drawn. The sum of the many others' squares is drawn from the
        gamma law with its exact mean and variance.
        """
        count, head = len(self.means), DRAWN_ONE_BY_ONE
        biases, variances = self.means - truth.first(count), self.variances
        noise = rng.standard_normal((draws, min(head, count)))
        squares = np.sum((biases[:head] + np.sqrt(variances[:head]) * noise) ** 2, axis=1)
        mean = np.sum(biases[head:] ** 2 + variances[head:]) + truth.squares_beyond(count)
        mean += self.gamma * zeta(2 * self.alpha + 1, count + 1)
        variance = np.sum(variances[head:] * (2 * variances[head:] + 4 * biases[head:] ** 2))
        variance = max(variance, 1e-12 * mean**2)
        return np.sqrt(squares + rng.gamma(mean**2 / variance, variance / mean, draws))


class GaussianSequence(Model):
    """X_i = theta_i + noise / sqrt(n), with the prior theta_i ~ N(0, gamma i^(-2 alpha - 1)).

    Parameters
    ----------
    alpha, gamma
        The prior's smoothness and scale; both 1 by default.
    estimate
        "alpha" or "gamma", to choose that one by maximum marginal likelihood.

    Examples
    --------
    >>> GaussianSequence().fit([1.0, 1.0], n=8).means.round(2)
    array([0.89, 0.5 ])
    """

    name: ClassVar[str] = "gaussian-sequence"
    sampler_version: ClassVar[int] = 1
    truth_type: ClassVar[type] = PowerSequence
    metric_kinds: ClassVar[tuple[str, ...]] = ("l2",)

    alpha: Ruled[Positive] = 1.0
    gamma: Ruled[Positive] = 1.0
    estimate: Annotated[Literal["gamma", "alpha"] | None, AnyCase] = None

    @model_validator(mode="after")
    def _chosen_once(self) -> "GaussianSequence":
        if self.estimate in rules_of(self):
            raise InputError(f"give a rule for {self.estimate} or `estimate` it, not both")
        return self

    def fit(self, x: ArrayLike, n: float) -> SequencePosterior:
        """The posterior given the first len(x) coordinates, observed with variance 1 / n."""
        data = observations(x)
        if not 1 <= n < math.inf:
            raise InputError(f"n must be 1 or more, not {n}")
        alpha, gamma = with_values(self, choices(self, data, {"n": n})).chosen(data**2, n)
        signals = n * gamma * np.arange(1.0, len(data) + 1) ** (-2 * alpha - 1)
        shrinkage = signals / (1 + signals)
        return SequencePosterior(shrinkage * data, shrinkage / n, alpha, gamma)

    def chosen(self, squares: Floats, n: float) -> tuple[float, float]:
        """alpha and gamma, given the squared data. Coordinates within 0.5% are pooled to find them."""
        if self.estimate is None:
            return self.alpha, self.gamma
        places = 1.005 ** np.arange(math.log(len(squares) + 0.5, 1.005))
        starts = np.unique(places.astype(int)) - 1
        counts, sums = np.diff(starts, append=len(squares)), n * np.add.reduceat(squares, starts)
        logs = np.log(starts + (counts + 1) / 2)

        def log_marginal(alpha: float, log_gamma: float) -> float:
            variances = 1 + n * np.exp(log_gamma - (2 * alpha + 1) * logs)
            return -np.sum(counts * np.log(variances) + sums / variances) / 2

        reach = math.log(n) + 1
        if self.estimate == "alpha":
            return argmax(lambda a: log_marginal(a, math.log(self.gamma)), 0.01, reach), self.gamma
        best = argmax(lambda g: log_marginal(self.alpha, g), -reach, (2 * self.alpha + 1) * reach)
        return self.alpha, math.exp(best)

    def coordinates(self, truth: PowerSequence, n: float) -> int:
        """Ten times as many as the data can inform. The rest enter by their expectation."""
        alpha = truth.beta if self.estimate == "alpha" or callable(self.alpha) else self.alpha
        smoothness = min(alpha, truth.beta) if self.estimate or callable(self.gamma) else alpha
        scale = 1 if callable(self.gamma) else max(self.gamma, 1)
        count = 500 + 10 * (n * scale) ** (1 / (2 * smoothness + 1))
        if count > MOST_COORDINATES:
            raise InputError(
                f"n = {n:,} needs {count:,.0f} coordinates; the limit is {MOST_COORDINATES:,}"
            )
        return int(count)

    def _require_size_on(self, truth: object, n: float) -> None:
        if isinstance(truth, PowerSequence):
            self.coordinates(truth, n)

    def fit_bytes(self, n: float) -> float:
        """n is a precision here, and no count of things to store."""
        return 0.0

    def simulate(self, truth: PowerSequence, n: int, rng: Generator) -> Floats:
        count = self.coordinates(truth, n)
        return truth.first(count) + rng.standard_normal(count) / math.sqrt(n)

    def measure(
        self, truth: PowerSequence, metrics: Sequence[Metric], n: int, rng: Generator
    ) -> Measurement:
        x = self.simulate(truth, n, rng)
        model = with_values(self, chosen := choices(self, x, {"n": n}))
        more = truth.first(model.coordinates(truth, n))[len(x) :]  # if the chosen prior needs them
        posterior = model.fit(np.append(x, more + rng.standard_normal(len(more)) / math.sqrt(n)), n)
        distance = posterior.distance(truth, rng)
        return Measurement({**as_outcomes(chosen), "l2": distance}, posterior=posterior)
