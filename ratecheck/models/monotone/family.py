"""What the priors on decreasing functions share: the base measure, the data, and the sampler."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Annotated, ClassVar, Literal

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike
from pydantic import Field, model_validator

from ratecheck.core.arrays import Floats, observations_up_to
from ratecheck.core.errors import InputError
from ratecheck.core.records import Measurement
from ratecheck.core.settings import AnyCase, Number, Positive
from ratecheck.metrics import Metric
from ratecheck.models.base import CurveModel, require_support
from ratecheck.models.compiled import announce, is_cached
from ratecheck.models.monotone import thinning
from ratecheck.models.monotone.atoms import Target, make_target
from ratecheck.models.monotone.base_measure import base_measure
from ratecheck.models.monotone.chain import dispersed_chains, joined
from ratecheck.models.monotone.empirical_bayes import NO_SOLUTION, estimate_rate
from ratecheck.models.monotone.hyperparameters import Hyperpriors
from ratecheck.models.monotone.posterior import (
    JUST_BELOW,
    MonotonePosterior,
    require_mixing_measure,
)
from ratecheck.models.monotone.schedule import Move
from ratecheck.models.monotone.steps import Steps
from ratecheck.models.monotone.sweep import chain_kernel
from ratecheck.models.monotone.thinning import Sample, whole_sample
from ratecheck.models.posterior import Watch, density_at_quantiles
from ratecheck.models.sampling import (
    CHAINS,
    Length,
    Seed,
    acceptance_rates,
    as_generator,
    sample,
    warn_unless_converged,
)
from ratecheck.processes import Exposure
from ratecheck.truths import Truth

LARGEST_N = 10**11  # beyond it, rounding shows in the gaps between points and in the likelihood
ONE_POINT = whole_sample(np.array([0.25]))


class UniformMixture(CurveModel):
    """A mixture of uniforms on [0, upper].

    base: the atoms' law. "truncated-gamma" is the first family of (4.7), "transformed-gamma" the
        second, and "power" is Salomond's theta^t with t = shape - 1.
    shape, gamma: a and gamma of (4.7). Left out, gamma is the estimate (4.9).
    """

    sampler_version: ClassVar[int] = 5
    metric_kinds: ClassVar[tuple[str, ...]] = (*CurveModel.metric_kinds, "wasserstein", "clusters")

    upper: Positive
    shape: Annotated[Number, Field(ge=1, le=100)] = 2.0
    gamma: Positive | None = None
    base: Annotated[Literal["transformed-gamma", "truncated-gamma", "power"], AnyCase] = (
        "transformed-gamma"
    )

    @model_validator(mode="after")
    def _usable_gamma(self) -> "UniformMixture":
        if self.gamma and self.base == "power":
            raise InputError("the power base measure has no gamma")
        if self.gamma and not 1e-9 <= self.gamma * self.upper <= 1e15:
            raise InputError("gamma * upper must lie between 1e-09 and 1e+15")
        return self

    @abstractmethod
    def _prior(self, target: Target) -> tuple[Target, Hyperpriors]:
        """`target`, which has the data and the base measure, with the rest of the prior."""

    def fit(
        self, x: ArrayLike, *, rng: Seed = None, chains: int = CHAINS, draws: int | None = None
    ) -> MonotonePosterior:
        """The posterior given a sample x.

        `draws` counts kept draws a chain; left out, the chains run until they pass their diagnostics.
        """
        data, length = self._checked(x), Length(chains=chains, draws=draws)
        posterior = self._sample(
            self._reduced(data), None, as_generator(rng), length, density_at_quantiles(data)
        )
        warn_unless_converged(posterior, length)
        return posterior

    def simulate_and_fit(
        self, truth: Truth, n: int, rng: Generator, watch: Watch
    ) -> MonotonePosterior:
        return self._sample(self._simulated(truth, n, rng), None, rng, Length(), watch)

    def require_size(self, n: float) -> None:
        if n > LARGEST_N:
            raise InputError(f"{self.name} takes n up to {LARGEST_N:,}, not {n:,}")

    def fit_bytes(self, n: float) -> float:
        """The kept points and the draws' steps both number about n^(1/3)."""
        return 200e3 * n ** (1 / 3)

    def measure(
        self, truth: Truth, metrics: Sequence[Metric], n: int, rng: Generator
    ) -> Measurement:
        self.require_size(n)
        return super().measure(truth, metrics, n, rng)

    def check_design(self, truth: Truth, metrics: Sequence[Metric]) -> None:
        require_support(truth, 0, self.upper)
        for metric in metrics:
            if metric.kind == "wasserstein":
                require_mixing_measure(truth, *metric.points)
            elif not all(0 <= point <= self.upper for point in metric.points):
                raise InputError(f"the metric {metric} looks outside [0, {self.upper:g}]")

    def salomond_conditions(self) -> dict[str, bool]:
        """Each of (3a) to (3c) that applies to this prior, and whether it is met."""
        return {"the base density is at most theta^t near 0 for some t > 1, (3a)": self.shape > 2}

    def is_compiled(self) -> bool:
        _, priors, _ = self._posed(ONE_POINT, self._exposure_like_trials())
        return is_cached(chain_kernel(priors.any))

    def compile(self) -> None:
        exposure, shortest = self._exposure_like_trials(), Length(chains=1, draws=1)
        self._sample(ONE_POINT, exposure, as_generator(0), shortest, lambda _: {})

    def _exposure_like_trials(self) -> Exposure | None:
        """An exposure that needs the same kernels as those that `trial` simulates."""
        return None

    def _checked(self, x: ArrayLike) -> Floats:
        data = observations_up_to(self.upper, x)
        zeros = np.count_nonzero(data == 0)
        if zeros >= self.shape or zeros == len(data):
            raise InputError(
                f"{zeros:,} of the {len(data):,} values are exactly zero. The posterior needs a "
                f"positive value, and is improper with `shape` ({self.shape:g}) or more zeros; if "
                "they were rounded down, put them at half the rounding step"
            )
        return data

    def _on_unit_interval(self, data: Floats) -> Floats:
        return np.minimum(data / self.upper, JUST_BELOW)

    def _reduced(self, data: Floats) -> Sample:
        return thinning.thinned_sample(self._on_unit_interval(data))

    def _simulated(self, truth: Truth, n: int, rng: Generator) -> Sample:
        """n draws from the truth, at a cost of about n^(1/3) if they are many."""
        if n <= thinning.EXACT_UP_TO:
            return self._reduced(self._checked(truth.sample(n, rng)))
        table = truth.fine_table
        return thinning.simulated_sample(
            lambda u: self._on_unit_interval(table.quantile(u)), n, rng
        )

    def _observed(
        self, target: Target, priors: Hyperpriors, exposure: Exposure | None
    ) -> tuple[Target, Hyperpriors]:
        """The target under this exposure. A density has none."""
        return target, priors

    def _total_mass(
        self, totals: Floats, events: int, exposure: Exposure | None, rng: Generator
    ) -> dict[str, Floats]:
        """The trace of an intensity's integral, given that of the sampler's total weight."""
        return {}

    def _posed(self, data: Sample, exposure: Exposure | None) -> tuple[Target, Hyperpriors, bool]:
        """What the chains sample, and whether (4.9) has a solution if it is needed."""
        truncated = self.base != "transformed-gamma"
        rate, solvable = (self.gamma or 0) * self.upper, True
        if not self.gamma and self.base != "power":
            rate, solvable = estimate_rate(truncated, self.shape, data.mean, data.n)
        target, priors = self._prior(make_target(data, base_measure(truncated, self.shape, rate)))
        return *self._observed(target, priors, exposure), solvable

    def _sample(
        self, data: Sample, exposure: Exposure | None, rng: Generator, length: Length, watch: Watch
    ) -> MonotonePosterior:
        target, priors, solvable = self._posed(data, exposure)
        announce(chain_kernel(priors.any), self.name)
        chains = dispersed_chains(target, priors, length.chains, rng)
        moves = [move.name.lower() for move in Move]
        sampled = [name for name in ("mass", "gamma") if getattr(priors, name)[0]]

        def extend(draws: int) -> MonotonePosterior:
            for chain in chains:
                chain.extend(draws)
            steps, records = joined(chains)
            steps[:, 0] *= self.upper
            steps[:, 1] /= self.upper
            hyper = {"mass": records["mass"], "gamma": records["rate"] / self.upper}
            trace = {"clusters": records["clusters"], **{name: hyper[name] for name in sampled}}
            return MonotonePosterior(
                trace=trace | self._total_mass(records["total"], data.n, exposure, rng),
                notes=() if solvable else (NO_SOLUTION,),
                acceptance=acceptance_rates(moves, [chain.tallies for chain in chains]),
                steps=Steps(steps[:, 0], steps[:, 1], records["size"].ravel()),
                upper=self.upper,
                gamma=self.gamma or target.base.rate / self.upper,
            )

        return sample(
            extend,
            length.draws,
            lambda fit: {**watch(fit), **{name: fit.trace[name] for name in sampled}},
        )
