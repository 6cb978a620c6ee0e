"""Densities on the whole line, for Theorem 2 and Proposition 1."""

from functools import lru_cache
from typing import Annotated, ClassVar

import numpy as np
from numpy.random import Generator
from pydantic import Field, model_validator

from ratecheck.core.arrays import Floats
from ratecheck.core.errors import InputError
from ratecheck.core.settings import Number, Positive
from ratecheck.truths.base import Regularity, Truth
from ratecheck.truths.distributions import Normal, SciPy

FREQUENCIES = 2**14  # at beta = 0.5, a posterior given 10^7 observations resolves under 200
PERIOD_POINTS = 2**18


class Rough(Truth):
    """A normal density roughened everywhere, to smoothness exactly `beta`.

    It is proportional to phi(x) (1 + c sum_k k^(-beta - 1/2) cos(2 k x + phase_k)), for k up to
    16,384. A density with a single kink would not do: it is estimated faster than its smoothness
    says.

    Examples
    --------
    >>> Rough(beta=1.5).regularity.beta
    1.5
    """

    name: ClassVar[str] = "rough"
    beta: Positive

    @property
    def breaks(self) -> tuple[float, ...]:
        return (-8.0, 8.0)

    @property
    def regularity(self) -> Regularity:
        return Regularity(beta=self.beta, tau=2)

    @property
    def resolution(self) -> float:
        return 1 / 64 if self.beta >= 1 else 1 / 1024

    def shape(self, t: Floats) -> Floats:
        ripple = np.interp(t % np.pi, np.linspace(0, np.pi, PERIOD_POINTS + 1), _ripple(self.beta))
        return np.exp(-(t**2) / 2) * (1 + ripple)


@lru_cache(maxsize=8)
def _ripple(beta: float) -> Floats:
    """One period of the cosine series, with the largest c, in hundredths, that keeps it over -0.9."""
    k = np.arange(1, FREQUENCIES + 1)
    phases = 2 * np.pi * (k**2 * (np.sqrt(5) - 1) / 2 % 1)
    spectrum = np.append(0, k ** (-beta - 0.5) * np.exp(1j * phases))
    series = np.fft.irfft(spectrum, PERIOD_POINTS) * PERIOD_POINTS / 2
    return np.append(series, series[0]) * np.floor(-90 / series.min()) / 100


class GaussianMixture(Truth):
    """A mixture of normals, which is super-smooth. The default has three overlapping parts.

    Parameters
    ----------
    weights, means, sds
        One of each for every part. With equal sds, it has a mixing measure for `wasserstein`.

    Examples
    --------
    >>> GaussianMixture(weights=[1, 1], means=[-3, 3], sds=[1, 1]).density([3]).round(2)
    array([0.2])
    """

    name: ClassVar[str] = "gaussian-mixture"
    weights: Annotated[tuple[Positive, ...], Field(min_length=1, max_length=1000)] = (0.5, 0.3, 0.2)
    means: tuple[Number, ...] = (-1.0, 0.8, 2.0)
    sds: tuple[Positive, ...] = (0.5, 0.7, 1.0)

    @model_validator(mode="after")
    def _one_of_each(self) -> "GaussianMixture":
        if not len(self.weights) == len(self.means) == len(self.sds):
            raise InputError("weights, means and sds must be equally long")
        return self

    @property
    def breaks(self) -> tuple[float, ...]:
        reach = 9 * np.array(self.sds)
        return float(min(self.means - reach)), float(max(self.means + reach))

    @property
    def regularity(self) -> Regularity:
        return Regularity(r=2, tau=2)

    @property
    def resolution(self) -> float:
        return min(self.sds) / 32

    def shape(self, t: Floats) -> Floats:
        total = np.zeros_like(t)
        for weight, mean, sd in zip(self.weights, self.means, self.sds, strict=True):
            total += weight / sd * np.exp(-(((t - mean) / sd) ** 2) / 2)
        return total

    def sample(self, n: int, rng: Generator) -> Floats:
        parts = rng.choice(len(self.weights), n, p=np.divide(self.weights, sum(self.weights)))
        return np.take(self.means, parts) + np.take(self.sds, parts) * rng.standard_normal(n)


def mixing_measure(truth: Truth) -> tuple[Floats, Floats]:
    """The ascending atoms and the weights of a truth that mixes normals with one deviation."""
    if isinstance(truth, GaussianMixture) and len(set(truth.sds)) == 1:
        order = np.argsort(truth.means)
        return np.take(truth.means, order), np.take(truth.weights, order) / sum(truth.weights)
    if isinstance(truth, Normal) or (isinstance(truth, SciPy) and truth.distribution == "norm"):
        return np.array([truth.loc]), np.ones(1)
    raise InputError(
        f"the truth {truth.label} has no mixing measure to compare with; "
        "use a normal, or a gaussian-mixture whose sds are all equal"
    )
