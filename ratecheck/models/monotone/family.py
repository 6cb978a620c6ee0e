"""What the priors on decreasing functions share: the base measure, the data, and the sampler."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Annotated, ClassVar, Literal

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike
from pydantic import Field, model_validator

from ratecheck.core.arrays import Floats, observations, observations_up_to, refuse
from ratecheck.core.errors import InputError
from ratecheck.core.records import Measurement
from ratecheck.core.settings import AnyCase, Number, Positive
from ratecheck.metrics import Metric
from ratecheck.models.base import CurveModel, require_support
from ratecheck.models.compiled import announce, is_cached
from ratecheck.models.monotone import thinning
from ratecheck.models.monotone.atoms import Target, make_target
from ratecheck.models.monotone.base_measure import base_measure
from ratecheck.models.monotone.chain import Chain, dispersed_chains, joined
from ratecheck.models.monotone.empirical_bayes import NO_SOLUTION, estimate_rate
from ratecheck.models.monotone.hyperparameters import FIXED, Hyperpriors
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
from ratecheck.models.rules import Ruled, choosing, rules_of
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
from ratecheck.theorems import Assumption
from ratecheck.truths import Truth

LARGEST_N = 10**11  # beyond it, rounding shows in the gaps between points and in the likelihood
LARGEST_WHOLE = 10**8  # of a sample that is simulated in full, for a rule


class UniformMixture(CurveModel):
    """A mixture of uniforms on [0, upper].

    base: the atoms' law. "truncated-gamma" is the first family of (4.7), "transformed-gamma" the
        second, and "power" is Salomond's theta^t with t = shape - 1.
    shape, gamma: a and gamma of (4.7). Left out, gamma is the estimate (4.9).
    """

    sampler_version: ClassVar[int] = 5
    metric_kinds: ClassVar[tuple[str, ...]] = (*CurveModel.metric_kinds, "wasserstein", "clusters")

    upper: Ruled[Positive]
    shape: Ruled[Annotated[Number, Field(ge=1, le=100)]] = 2.0
    gamma: Ruled[Positive | None] = None
    base: Annotated[Literal["transformed-gamma", "truncated-gamma", "power"], AnyCase] = (
        "transformed-gamma"
    )

    @model_validator(mode="after")
    def _usable_gamma(self) -> "UniformMixture":
        if self.gamma and self.base == "power":
            raise InputError("the power base measure has no gamma")
        if self.gamma and not rules_of(self) and not 1e-9 <= self.gamma * self.upper <= 1e15:
            raise InputError("gamma * upper must lie between 1e-09 and 1e+15")
        return self

    @abstractmethod
    def _prior(self, target: Target, exposure: Exposure | None) -> tuple[Target, Hyperpriors]:
        """`target`, which has the data and the base measure, with the rest of the model."""

    def fit(
        self, x: ArrayLike, *, rng: Seed = None, chains: int = CHAINS, draws: int | None = None
    ) -> MonotonePosterior:
        """The posterior given a sample x.

        `draws` counts kept draws a chain; left out, the chains run until they pass their diagnostics.
        """
        data, length = observations(x), Length(chains=chains, draws=draws)
        posterior = self._fit(data, as_generator(rng), length, density_at_quantiles(data))
        warn_unless_converged(posterior, length)
        return posterior

    def simulate_and_fit(
        self, truth: Truth, n: int, rng: Generator, watch: Watch, exposure: float | None = None
    ) -> MonotonePosterior:
        """Of many points, only those that thinning would keep are drawn, unless a rule needs all."""
        if n <= thinning.EXACT_UP_TO or rules_of(self):
            return self._fit(truth.sample(n, rng), rng, Length(), watch, exposure=exposure)
        data = thinning.simulated_sample(
            lambda u: self._on_unit_interval(truth.fine_table.quantile(u)), n, rng
        )
        return self._sample(data, self._as_exposure(exposure), rng, Length(), watch)

    def require_size(self, n: float) -> None:
        if n > LARGEST_WHOLE and rules_of(self):
            raise InputError(f"a rule needs the whole sample, so n is at most {LARGEST_WHOLE:,}")
        if n > LARGEST_N:
            raise InputError(f"{self.name} takes n up to {LARGEST_N:,}, not {n:,}")

    def fit_bytes(self, n: float) -> float:
        """The kept points and the draws' steps both number about n^(1/3)."""
        return 200e3 * n ** (1 / 3) + (super().fit_bytes(n) if rules_of(self) else 0)

    def measure(
        self, truth: Truth, metrics: Sequence[Metric], n: int, rng: Generator
    ) -> Measurement:
        self.require_size(n)
        return super().measure(truth, metrics, n, rng)

    def check_design(self, truth: Truth, metrics: Sequence[Metric]) -> None:
        upper = np.inf if callable(self.upper) else self.upper
        require_support(truth, 0, upper)
        for metric in metrics:
            if metric.kind == "wasserstein":
                require_mixing_measure(truth, *metric.points)
            elif not all(0 <= point <= upper for point in metric.points):
                raise InputError(f"the metric {metric} looks outside [0, {upper:g}]")

    def salomond_conditions(self) -> dict[str, bool]:
        """Each of (3a) to (3c) that applies to this prior, and whether it is met."""
        thin = not callable(self.shape) and self.shape > 2  # near 0 it is theta^(shape - 1)
        return {Assumption.THIN_AT_ZERO.value: thin}

    def _base_rate(self, mean: float, n: int) -> tuple[float, bool]:
        """On the unit interval, given the mean there; and whether (4.9), if needed, is solvable."""
        if self.gamma or self.base == "power":
            return (self.gamma or 0) * self.upper, True
        return estimate_rate(self.base == "truncated-gamma", self.shape, mean, n)

    @property
    def _hierarchical(self) -> bool:
        """Whether the chains of a trial sample any `Hyperpriors`, which takes another kernel."""
        return False

    def is_compiled(self) -> bool:
        return is_cached(chain_kernel(self._hierarchical))

    def compile(self) -> None:
        announce(chain_kernel(self._hierarchical), self.name)
        target = make_target(whole_sample(np.array([0.25])), base_measure(False, 2, 1))
        Chain(target, Hyperpriors((1.0, 1.0) if self._hierarchical else FIXED), 1, as_generator(0))

    def _on_unit_interval(self, data: Floats) -> Floats:
        return np.minimum(data / self.upper, JUST_BELOW)

    def _as_exposure(self, given: float | Exposure | None) -> Exposure | None:
        if given is None or isinstance(given, Exposure):
            return given
        return Exposure([0, self.upper], given)

    def _varies(self, exposure: Exposure) -> bool:
        return len(exposure.values) > 1 or exposure.times[0] > 0 or exposure.times[1] < self.upper

    def _total_mass(
        self, totals: Floats, events: int, exposure: Exposure | None, rng: Generator
    ) -> dict[str, Floats]:
        """The trace of an intensity's integral, given that of the sampler's total weight."""
        return {}

    @choosing
    def _fit(
        self,
        x: Floats,
        rng: Generator,
        length: Length,
        watch: Watch,
        exposure: float | Exposure | None = None,
    ) -> MonotonePosterior:
        data, exposure = observations_up_to(self.upper, x), self._as_exposure(exposure)
        zeros = np.count_nonzero(data == 0)
        if zeros >= self.shape or zeros == len(data):
            raise InputError(
                f"{zeros:,} of the {len(data):,} values are exactly zero. The posterior needs a "
                f"positive value, and is improper with `shape` ({self.shape:g}) or more zeros; if "
                "they were rounded down, put them at half the rounding step"
            )
        if exposure:
            unexposed = exposure(np.maximum(data, 1e-300)) == 0
            refuse(unexposed, data, "x", "no event can happen there, as the exposure is zero")
        # Under a varying exposure, events are not evenly spread even where the intensity is flat.
        reduced = whole_sample if exposure and self._varies(exposure) else thinning.thinned_sample
        return self._sample(reduced(self._on_unit_interval(data)), exposure, rng, length, watch)

    def _sample(
        self, data: Sample, exposure: Exposure | None, rng: Generator, length: Length, watch: Watch
    ) -> MonotonePosterior:
        rate, solvable = self._base_rate(data.mean, data.n)
        base = base_measure(self.base != "transformed-gamma", self.shape, rate)
        target, priors = self._prior(make_target(data, base), exposure)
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
                gamma=self.gamma or rate / self.upper,
            )

        return sample(
            extend,
            length.draws,
            lambda fit: {**watch(fit), **{name: fit.trace[name] for name in sampled}},
        )
