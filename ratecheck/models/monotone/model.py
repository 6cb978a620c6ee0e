"""The Dirichlet process mixture of uniforms, (4.6) in Donnet et al.: Salomond's Type 1 prior."""

import math
from typing import Annotated, ClassVar, Literal

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike
from pydantic import Field, model_validator

from ratecheck.core.arrays import Floats, observations
from ratecheck.core.errors import InputError
from ratecheck.core.settings import AnyCase, Positive
from ratecheck.models.monotone.atoms import Target, with_exposure
from ratecheck.models.monotone.family import UniformMixture
from ratecheck.models.monotone.hyperparameters import FIXED, LARGEST_MASS, Hyperpriors
from ratecheck.models.monotone.posterior import MonotonePosterior
from ratecheck.models.posterior import Watch, density_at_quantiles
from ratecheck.models.rules import Ruled
from ratecheck.models.sampling import CHAINS, Length, Seed, as_generator, warn_unless_converged
from ratecheck.processes import PROCESSES, Exposure
from ratecheck.truths import Truth

PATH_PROCESSES = ("censored", "markov")  # each of their n paths is simulated
PATH_BYTES = 250  # at the peak of a replicate


class MonotoneDP(UniformMixture):
    """Dirichlet process mixture of uniforms, for a decreasing density or intensity on [0, upper].

    Parameters
    ----------
    upper
        T: the data lie in [0, T].
    base
        The atoms' law: "transformed-gamma", the second family of (4.7) and the default;
        "truncated-gamma", the first; or "power", Salomond's theta^t with t = shape - 1.
    shape
        a of (4.7); 2 by default.
    gamma
        The base measure's rate. Left out, it is the estimate (4.9).
    mass
        A, the Dirichlet process's mass; 1 by default.
    mass_prior
        (shape, rate) of a gamma prior on A, in place of a fixed one.
    gamma_sd
        Puts a gamma prior on gamma, with this deviation, about `gamma` or its estimate.
    total_mass_prior
        (shape, rate) of the gamma prior on an intensity's integral; (1, 0.001) by default.
    data
        What `trial` simulates: "density", the default, "poisson", "censored" or "markov".

    Examples
    --------
    >>> import numpy as np
    >>> x = np.random.default_rng(0).exponential(size=100)
    >>> MonotoneDP(upper=10).fit(x, rng=0, draws=50).density([0.5, 1]).shape
    (4, 50, 2)
    """

    name: ClassVar[str] = "monotone-dp"

    mass: Ruled[Annotated[Positive, Field(le=LARGEST_MASS)]] = 1.0
    mass_prior: Ruled[tuple[Positive, Positive] | None] = None
    gamma_sd: Ruled[Positive | None] = None
    total_mass_prior: Ruled[tuple[Annotated[Positive, Field(le=1e9)], Positive]] = (1.0, 0.001)
    data: Annotated[Literal["density", "poisson", "censored", "markov"], AnyCase] = "density"

    @model_validator(mode="after")
    def _possible(self) -> "MonotoneDP":
        if self.mass_prior and self.mass != 1:
            raise InputError("give mass or mass_prior, not both")
        if self.gamma_sd and self.base != "transformed-gamma":
            raise InputError("gamma_sd needs the transformed-gamma base measure")
        return self

    def fit(
        self,
        x: ArrayLike,
        *,
        exposure: float | Exposure | None = None,
        rng: Seed = None,
        chains: int = CHAINS,
        draws: int | None = None,
    ) -> MonotonePosterior:
        """The posterior given a sample x or, with `exposure`, a counting process's event times.

        Events arrive at the intensity times the exposure: a number for a Poisson process (the n of
        Section 4.3), or an `Exposure` such as the number at risk. `draws` counts kept draws a
        chain; left out, the chains run until they pass their diagnostics.
        """
        data, length = observations(x), Length(chains=chains, draws=draws)
        if exposure is None and self.data != "density":
            raise InputError("a counting process needs its `exposure`")
        watch = density_at_quantiles(data)
        posterior = self._fit(data, as_generator(rng), length, watch, exposure=exposure)
        warn_unless_converged(posterior, length)
        return posterior

    def simulate_and_fit(
        self, truth: Truth, n: int, rng: Generator, watch: Watch, exposure: float | None = None
    ) -> MonotonePosterior:
        if self.data in PATH_PROCESSES:
            events, at_risk = PROCESSES[self.data].simulate(truth, n, rng)
            return self._fit(events, rng, Length(), watch, exposure=at_risk)
        if self.data == "poisson":  # it is watched to `upper`, whatever the truth's support
            n, exposure = rng.poisson(n), n
        return super().simulate_and_fit(truth, n, rng, watch, exposure)

    def fit_bytes(self, n: float) -> float:
        every_path = PATH_BYTES * n if self.data in PATH_PROCESSES else 0
        return super().fit_bytes(n) + every_path

    @property
    def _hierarchical(self) -> bool:
        return bool(self.mass_prior or self.gamma_sd or self.data in PATH_PROCESSES)

    def _unit(self, exposure: Exposure) -> float:
        """The sampler's weights are masses times this, which puts them on the scale of counts."""
        return exposure.values.max() + self.total_mass_prior[1]

    def _prior(self, target: Target, exposure: Exposure | None) -> tuple[Target, Hyperpriors]:
        target, priors = target._replace(mass=self.mass), Hyperpriors(self.mass_prior or FIXED)
        if self.gamma_sd:
            mean, variance = target.base.rate, (self.gamma_sd * self.upper) ** 2
            priors = priors._replace(gamma=(mean**2 / variance, mean / variance))
        if exposure and self._varies(exposure):
            (shape, rate), unit = self.total_mass_prior, self._unit(exposure)
            knots = np.union1d([0, self.upper], exposure.times[exposure.times < self.upper])
            integrals = exposure.integral(knots) / (unit * self.upper)
            target = with_exposure(target, knots / self.upper, integrals)
            target = target._replace(pseudo=float(math.ceil(shape)), tilt=rate / unit)
            priors = priors._replace(total=(shape, rate / unit))
        return target, priors

    def _total_mass(
        self, totals: Floats, events: int, exposure: Exposure | None, rng: Generator
    ) -> dict[str, Floats]:
        if exposure is None:
            return {}
        if not self._varies(exposure):  # conjugate, and independent of the shape (Section 4.3)
            totals = rng.standard_gamma(self.total_mass_prior[0] + events, totals.shape)
        return {"total_mass": totals / self._unit(exposure)}
