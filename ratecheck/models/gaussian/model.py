"""The Dirichlet process mixture of Gaussians, (3.1) in Donnet et al."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import astuple, replace
from typing import Annotated, ClassVar, Literal

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike
from pydantic import Field, PlainSerializer, PlainValidator, model_validator

from ratecheck.core.arrays import Floats, observations
from ratecheck.core.errors import InputError
from ratecheck.core.settings import AnyCase, Number, Positive
from ratecheck.metrics import Metric
from ratecheck.models.base import CurveModel
from ratecheck.models.compiled import is_cached
from ratecheck.models.gaussian.chain import Chain
from ratecheck.models.gaussian.compression import distinct
from ratecheck.models.gaussian.draws import joined
from ratecheck.models.gaussian.ensemble import Ensemble
from ratecheck.models.gaussian.evaluation import Mixtures, integral_distances
from ratecheck.models.gaussian.gibbs import MOST_OBSERVATIONS, run_gibbs
from ratecheck.models.gaussian.moves import NAMES
from ratecheck.models.gaussian.posterior import GaussianPosterior
from ratecheck.models.gaussian.problem import Problem
from ratecheck.models.gaussian.sweep import run_chain
from ratecheck.models.gaussian.target import Prior
from ratecheck.models.posterior import Posterior, Watch, density_at_quantiles
from ratecheck.models.rules import Ruled, choosing
from ratecheck.models.sampling import (
    CHAINS,
    Length,
    Seed,
    acceptance_rates,
    as_generator,
    sample,
    warn_unless_converged,
)
from ratecheck.truths import Normal, Truth, as_truth
from ratecheck.truths.smooth import mixing_measure

LARGEST_MASS = 100

Noise = Truth | Callable[[Floats], Floats]


def _as_noise(entry: Noise | str | None) -> Noise | None:
    if entry is None or callable(entry):
        return entry
    if not isinstance(noise := as_truth(entry), Truth):
        raise InputError(f"{noise.label} is not a density")
    return noise


class GaussianDP(CurveModel):
    """Dirichlet process location mixture of Gaussians with one sigma, with or without known noise.

    Parameters
    ----------
    mass
        The Dirichlet process's mass; 1 by default.
    mass_prior
        (shape, rate) of a gamma prior on the mass, in place of a fixed one.
    base
        (mean, variance) of a fixed normal base measure.
    base_prior
        (m, k, shape, scale) of a prior on the base measure, in its place: its variance v is
        inverse gamma with this shape and scale, and its mean is N(m, v / k).
    empirical_base
        Without either, the base measure's mean is the data's, and its variance is their
        "variance", their "range" as the paper prints it, or their "squared-range".
    sigma_prior
        (shape, scale) of the inverse gamma on sigma; by default (2, the data's sd / 4).
    variance_prior
        The same on sigma squared, in its place.
    noise
        The law of an error added to each observation: a truth such as `Laplace(scale=0.5)`,
        a SciPy distribution, or a function that gives its density on an array.

    Examples
    --------
    >>> import numpy as np
    >>> x = np.random.default_rng(0).normal(size=100)
    >>> posterior = GaussianDP().fit(x, rng=0, draws=50)
    >>> posterior.density([-1, 0, 1]).shape, posterior.trace["sigma"].shape
    ((4, 50, 3), (4, 50))
    """

    name: ClassVar[str] = "gaussian-dp"
    sampler_version: ClassVar[int] = 4
    metric_kinds: ClassVar[tuple[str, ...]] = (*CurveModel.metric_kinds, "wasserstein", "clusters")

    mass: Ruled[Annotated[Positive, Field(le=LARGEST_MASS)]] = 1.0
    mass_prior: Ruled[tuple[Positive, Positive] | None] = None
    base: Ruled[tuple[Number, Positive] | None] = None
    base_prior: Ruled[tuple[Number, Positive, Positive, Positive] | None] = None
    empirical_base: Annotated[Literal["variance", "range", "squared-range"], AnyCase] = "variance"
    sigma_prior: Ruled[tuple[Positive, Positive] | None] = None
    variance_prior: Ruled[tuple[Positive, Positive] | None] = None
    noise: Annotated[
        Noise | None,
        PlainValidator(_as_noise),
        PlainSerializer(lambda noise: getattr(noise, "label", noise)),
    ] = None

    @model_validator(mode="after")
    def _one_of_each(self) -> "GaussianDP":
        if self.sigma_prior and self.variance_prior:
            raise InputError("give sigma_prior or variance_prior, not both")
        if bool(self.base) + bool(self.base_prior) + (self.empirical_base != "variance") > 1:
            raise InputError("give only one of base, base_prior and empirical_base")
        if self.mass_prior and self.mass != 1:
            raise InputError("give mass or mass_prior, not both")
        prior = None if callable(self.mass_prior) else self.mass_prior
        if prior and prior[0] > LARGEST_MASS * prior[1]:
            raise InputError(f"the mean of mass_prior, shape / rate, is over {LARGEST_MASS}")
        return self

    def fit(
        self, x: ArrayLike, *, rng: Seed = None, chains: int = CHAINS, draws: int | None = None
    ) -> GaussianPosterior:
        """The posterior given a sample x.

        `draws` counts kept draws a chain; left out, the chains run until they pass their diagnostics.
        """
        data, length = observations(x), Length(chains=chains, draws=draws)
        posterior = self._sample(data, as_generator(rng), length, density_at_quantiles(data))
        for note in posterior.notes:
            warnings.warn(note, stacklevel=2)
        warn_unless_converged(posterior, length)
        return posterior

    def simulate_and_fit(
        self, truth: Truth, n: int, rng: Generator, watch: Watch
    ) -> GaussianPosterior:
        data = truth.sample(n, rng)
        if isinstance(self.noise, Truth):
            data = data + self.noise.sample(n, rng)
        return self._sample(data, rng, Length(), watch)

    def check_design(self, truth: Truth, metrics: Sequence[Metric]) -> None:
        if callable(self.noise):
            raise InputError(
                "a density alone cannot be simulated from; give the noise as a distribution"
            )
        if any(metric.kind == "wasserstein" for metric in metrics):
            mixing_measure(truth)

    def is_compiled(self) -> bool:
        return all(map(is_cached, (run_gibbs, run_chain, integral_distances)))

    def compile(self) -> None:
        for n in (2, MOST_OBSERVATIONS + 1):  # for each sampler
            GaussianDP().fit(np.arange(n), rng=0, chains=1, draws=1).distance(Normal(), "l1")

    def base_measure(self, data: Floats) -> tuple[float, float]:
        """Its mean and variance. Under `base_prior` these are only where the chains start."""
        if self.base_prior:
            centre, _, shape, scale = self.base_prior
            return centre, scale / shape + float(np.mean((data - centre) ** 2))
        spreads = {
            "variance": float(data.std()) ** 2,
            "range": np.ptp(data),
            "squared-range": np.ptp(data) ** 2,
        }
        return self.base or (float(data.mean()), float(spreads[self.empirical_base]))

    def scale_prior(self, deviation: float) -> tuple[float, float, float]:
        """(power, shape, scale): sigma^power is inverse gamma, for data of this standard deviation."""
        if self.variance_prior:
            return 2.0, *self.variance_prior
        return 1.0, *(self.sigma_prior or (2.0, deviation / 4))

    def _standardised(self, data: Floats) -> tuple[Problem, float, float]:
        """The problem for (data - centre) / unit, with that centre and unit."""
        centre, unit = float(data.mean()), float(data.std()) if np.ptp(data) else 0.0
        if not unit and not (
            (self.base or self.base_prior) and (self.variance_prior or self.sigma_prior)
        ):
            raise InputError(
                "the data have no spread, so the prior cannot be scaled to them; "
                "give `base` and `sigma_prior`"
            )
        (mean, variance), (power, shape, scale) = self.base_measure(data), self.scale_prior(unit)
        unit = unit or variance**0.5
        prior = Prior(
            self.mass, (mean - centre) / unit, variance / unit**2, power, shape, scale / unit**power
        )
        if self.mass_prior:
            shape, rate = self.mass_prior
            prior = replace(prior, mass=max(shape / rate, 0.01), mass_shape=shape, mass_rate=rate)
        if self.base_prior:
            _, strength, shape, scale = self.base_prior
            prior = replace(
                prior,
                base_centre=prior.mean,
                base_strength=strength,
                base_shape=shape,
                base_scale=scale / unit**2,
            )
        if not all(np.isfinite(astuple(prior))) or not prior.variance:
            raise InputError(
                "the data's spread is too large or too small to compute with; rescale them"
            )

        problem = Problem(distinct(np.sort(data - centre) / unit), prior)
        if isinstance(self.noise, Normal) and self.noise.loc == 0:
            problem.noise_variance = (self.noise.scale / unit) ** 2
        elif self.noise is not None:
            density = self.noise if callable(self.noise) else self.noise.density
            problem.noise_density = lambda x: np.multiply(unit, density(unit * x))
        return problem, centre, unit

    @choosing
    def _sample(
        self, data: Floats, rng: Generator, length: Length, watch: Watch
    ) -> GaussianPosterior:
        problem, centre, unit = self._standardised(data)
        ensemble = Ensemble(problem, length.chains, rng)

        def extend(draws: int) -> GaussianPosterior:
            ensemble.extend(draws, settle=length.draws is None)
            return self._posterior(ensemble.chains, centre, unit, ensemble.notes)

        def with_parameters(fit: Posterior) -> dict[str, Floats]:
            return {**watch(fit), **{key: x for key, x in fit.trace.items() if key != "clusters"}}

        return sample(extend, length.draws, with_parameters)

    def _posterior(
        self, chains: list[Chain], centre: float, unit: float, notes: tuple[str, ...]
    ) -> GaussianPosterior:
        """The chains' draws so far, in the data's own unit."""
        atoms, rows = joined([block for chain in chains for block in chain.kept])
        starts = np.append(0, np.cumsum(rows["atoms"]))
        totals = np.repeat(np.add.reduceat(atoms["weight"], starts[:-1]), rows["atoms"])
        mixtures = Mixtures(
            centre + unit * atoms["position"],
            atoms["weight"] / totals,
            starts,
            unit * rows["sigma"],
        )
        means, variances = centre + unit * rows["mean"], unit**2 * rows["variance"]
        trace = {"clusters": rows["clusters"], "sigma": mixtures.sigmas}
        if self.mass_prior:
            trace["mass"] = rows["mass"]
        if self.base_prior:
            trace |= {"base_mean": means, "base_variance": variances}
        return GaussianPosterior(
            trace={name: each.reshape(len(chains), -1).copy() for name, each in trace.items()},
            notes=notes,
            spiked=bool(notes),  # the ensemble notes nothing else
            acceptance=acceptance_rates(NAMES, [chain.ledger for chain in chains]),
            mixtures=mixtures,
            base=(float(np.median(means)), float(np.median(variances))),
        )
