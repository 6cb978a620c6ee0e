"""The Dirichlet process mixture of uniforms, (4.6) in Donnet et al."""

from collections.abc import Sequence
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike
from pydantic import Field

from ratecheck.arrays import Floats, observations, refuse
from ratecheck.errors import InputError
from ratecheck.metrics import Metric
from ratecheck.models.base import Model, Watch, density_at_quantiles
from ratecheck.models.compiled import is_cached
from ratecheck.models.monotone.atoms import make_target
from ratecheck.models.monotone.base_measure import base_measure
from ratecheck.models.monotone.chain import dispersed_chains
from ratecheck.models.monotone.empirical_bayes import NO_SOLUTION, estimate_rate
from ratecheck.models.monotone.posterior import JUST_BELOW, MonotonePosterior
from ratecheck.models.monotone.steps import Steps
from ratecheck.models.monotone.sweep import run_chain
from ratecheck.models.sampling import CHAINS, Length, as_generator, sample, warn_unless_converged
from ratecheck.rates import Rate
from ratecheck.settings import AnyCase, Number, Positive, Settings
from ratecheck.theorems import restricted, salomond_1, theorem_3
from ratecheck.truths import Truth


class _Exposure(Settings):
    exposure: Positive | None


class MonotoneDP(Model):
    """Dirichlet process mixture of uniforms, for a decreasing density or intensity on [0, upper].

    upper: T.
    shape, gamma: a and gamma of the base measure (4.7). Left out, gamma is the estimate (4.9).
    base: the family of (4.7); "truncated-gamma" is the first, "transformed-gamma" the second.
    mass: A, the Dirichlet process's mass.
    total_mass_prior: (shape, rate) of the gamma prior on an intensity's integral M.
    data: what `trial` simulates: n draws from a density, or a Poisson process with exposure n.
    """

    name: ClassVar[str] = "monotone-dp"
    sampler_version: ClassVar[int] = 1

    upper: Positive
    shape: Annotated[Number, Field(gt=1, le=100)] = 2.0
    gamma: Positive | None = None
    base: Annotated[Literal["transformed-gamma", "truncated-gamma"], AnyCase] = "transformed-gamma"
    mass: Annotated[Positive, Field(le=1000)] = 1.0
    total_mass_prior: tuple[Positive, Positive] = (1.0, 0.001)
    data: Annotated[Literal["density", "poisson"], AnyCase] = "density"

    def fit(
        self,
        x: ArrayLike,
        *,
        exposure: float | None = None,
        rng: Any = None,
        chains: int = CHAINS,
        draws: int | None = None,
    ) -> MonotonePosterior:
        """The posterior given a sample x or, with `exposure`, a Poisson process's event times.

        `exposure` is the n of Section 4.3: events arrive at n times the intensity. `draws` counts
        kept draws a chain; left out, the chains run until they pass their diagnostics.
        """
        exposure = _Exposure(exposure=exposure).exposure
        if exposure is None and self.data == "poisson":
            raise InputError("a Poisson process needs its `exposure`")
        data = self._checked(x)
        length = Length(chains=chains, draws=draws)
        posterior = self._sample(
            data, exposure, as_generator(rng), length, density_at_quantiles(data)
        )
        if draws is None:
            warn_unless_converged(posterior)
        return posterior

    def simulate_and_fit(
        self, truth: Truth, n: int, rng: Generator, watch: Watch
    ) -> MonotonePosterior:
        exposure = n if self.data == "poisson" else None
        data = self._checked(truth.sample(rng.poisson(n) if exposure else n, rng))
        return self._sample(data, exposure, rng, Length(chains=CHAINS, draws=None), watch)

    def check_design(self, truth: Truth, metrics: Sequence[Metric]) -> None:
        low, high = truth.breaks[0], truth.breaks[-1]
        if low < 0 or high > self.upper:
            raise InputError(
                f"the truth {truth.label} gives data in [{low:g}, {high:g}], "
                f"outside the model's [0, upper] = [0, {self.upper:g}]"
            )
        for metric in metrics:
            if not all(0 <= point <= self.upper for point in metric.points):
                raise InputError(f"the metric {metric} looks outside [0, {self.upper:g}]")

    def theorem(self, truth: Truth, metric: Metric) -> Rate:
        unmet = []
        if (np.diff(truth.table.heights) > 0).any() or truth.breaks[0] > 0:
            unmet.append("the truth is not decreasing from 0")
        rate = theorem_3() if self.data == "poisson" else salomond_1()
        return restricted(
            rate, metric, ("l1",) if self.data == "poisson" else ("l1", "hellinger"), unmet
        )

    def is_compiled(self) -> bool:
        return is_cached(run_chain)

    def compile(self) -> None:
        MonotoneDP(upper=1).fit([0.25], rng=0, chains=1, draws=1)

    def _checked(self, x: ArrayLike) -> Floats:
        data = observations(x)
        outside = (data < 0) | (data > self.upper)
        refuse(outside, data, "x", f"the data must lie in [0, upper] = [0, {self.upper:.15g}]")
        zeros = np.count_nonzero(data == 0)
        if zeros >= self.shape or zeros == len(data):
            raise InputError(
                f"{zeros:,} of the {len(data):,} values are exactly zero. The posterior needs a "
                f"positive value, and is improper with `shape` ({self.shape:g}) or more zeros; if "
                "they were rounded down, put them at half the rounding step"
            )
        return data

    def _sample(
        self, data: Floats, exposure: float | None, rng: Generator, length: Length, watch: Watch
    ) -> MonotonePosterior:
        unit_data = np.minimum(data / self.upper, JUST_BELOW)
        truncated = self.base == "truncated-gamma"
        if self.gamma is None:
            rate, solvable = estimate_rate(truncated, self.shape, unit_data.mean(), len(data))
        else:
            rate, solvable = self._unit_rate(self.gamma), True
        target = make_target(unit_data, base_measure(truncated, self.shape, rate), self.mass)
        chains = dispersed_chains(target, length.chains, rng)

        def extend(draws: int) -> MonotonePosterior:
            for chain in chains:
                chain.extend(draws)
            kept = [block for chain in chains for block in chain.kept]
            steps, sizes, clusters = map(np.concatenate, zip(*kept, strict=True))
            trace = {"clusters": clusters.reshape(len(chains), -1)}
            if exposure is not None:  # conjugate, and independent of the shape (Section 4.3)
                prior_shape, prior_rate = self.total_mass_prior
                trace["total_mass"] = rng.gamma(
                    prior_shape + len(data), 1 / (prior_rate + exposure), trace["clusters"].shape
                )
            return MonotonePosterior(
                trace=trace,
                notes=() if solvable else (NO_SOLUTION,),
                steps=Steps(steps[:, 0] * self.upper, steps[:, 1] / self.upper, sizes),
                upper=self.upper,
                gamma=self.gamma or rate / self.upper,
            )

        return sample(extend, length.draws, watch)

    def _unit_rate(self, gamma: float) -> float:
        rate = gamma * self.upper
        if not 1e-9 <= rate <= 1e15:
            raise InputError(f"gamma * upper is {rate:g}; it must lie between 1e-09 and 1e+15")
        return rate
