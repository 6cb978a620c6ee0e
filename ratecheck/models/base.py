"""What every built-in model offers, and how it becomes a trial."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray

from ratecheck.arrays import Floats
from ratecheck.diagnostics import Diagnostics, worst
from ratecheck.errors import InputError
from ratecheck.metrics import METRICS, Metric
from ratecheck.rates import Rate
from ratecheck.settings import Settings
from ratecheck.trials import Band, Measurement, Trial
from ratecheck.truths import Truth, as_truth

MEDIAN_CELLS = 2000


@dataclass(kw_only=True, repr=False)
class Posterior(ABC):
    """Posterior draws. Every array of draws is shaped (chains, draws, ...)."""

    trace: Mapping[str, NDArray[Any]]
    notes: tuple[str, ...] = ()  # where the fit did something that was not asked for
    watched: Mapping[str, Floats] = field(default_factory=dict)  # the quantities diagnosed
    diagnostics: Mapping[str, Diagnostics] = field(default_factory=dict)

    @abstractmethod
    def density(self, grid: ArrayLike) -> Floats:
        """Each draw's density, shaped (chains, draws, len(grid))."""

    @abstractmethod
    def _distance(self, truth: Truth, metric: Metric) -> Floats:
        """`distance`, for a metric that looks at more than one point."""

    def distance(self, truth: Truth, metric: Metric | str) -> Floats:
        """Each draw's distance to the truth, shaped (chains, draws).

        For a metric "of median", the one distance of the pointwise posterior median, shaped (1, 1).
        """
        metric = Metric.parse(str(metric))
        if metric.kind == "pointwise":
            values = self.curve(metric.points)[..., 0]
            return np.abs(
                (np.median(values, keepdims=True) if metric.of_median else values)
                - truth.density(metric.points)
            )
        if metric.of_median:  # in L1, by the midpoint rule over the truth's support
            edges = np.linspace(
                *truth.quantile(np.array([1e-9, 1 - 1e-9])).tolist(), num=MEDIAN_CELLS + 1
            )  # type: ignore[call-overload]
            grid = (edges[1:] + edges[:-1]) / 2
            gaps = np.abs(self.quantiles(grid, [0.5]) - truth.density(grid))
            return gaps.sum(keepdims=True) * (edges[1] - edges[0])
        return self._distance(truth, metric)

    def quantiles(self, grid: Floats, shares: Sequence[float]) -> Floats:
        """Pointwise posterior quantiles of `curve`, shaped (shares, grid)."""
        parts = np.array_split(grid, 1 + len(grid) // 128)  # to bound the memory
        return np.hstack([np.quantile(self.curve(part), shares, axis=(0, 1)) for part in parts])

    def curve(self, grid: ArrayLike) -> Floats:
        """Draws of the function that `distance` is about: the density, unless a model says else."""
        return self.density(grid)

    @property
    def converged(self) -> bool:
        return all(each.converged for each in self.diagnostics.values())

    def band(self, truth: Truth) -> Band:
        low, high = truth.quantile(np.array([1e-3, 1 - 1e-3]))
        grid = np.linspace(low, high, 600)
        return Band(grid, truth.density(grid), *self.quantiles(grid, [0.05, 0.5, 0.95]))

    def __repr__(self) -> str:
        chains, draws = next(iter(self.trace.values())).shape
        if not self.diagnostics:
            return f"<{type(self).__name__}: {chains * draws} draws>"
        summary = worst(self.diagnostics.values())
        return (
            f"<{type(self).__name__}: {chains} chains of {draws} draws, "
            f"{'converged' if summary.converged else 'NOT converged'} "
            f"(R-hat {summary.rhat:.3f}, ESS {summary.ess:.0f})"
            f"{''.join(f'. {note}' for note in self.notes)}>"
        )


Watch = Callable[[Any], Mapping[str, Floats]]  # from a posterior to the quantities to diagnose


def density_at_quantiles(data: Floats) -> Watch:
    """What to diagnose when there is no truth to measure a distance to."""
    places = np.quantile(data[:: 1 + len(data) // 10_000], [0.1, 0.3, 0.5, 0.7, 0.9])

    def watch(posterior: Posterior) -> dict[str, Floats]:
        heights = np.moveaxis(posterior.density(places), -1, 0)
        return {f"density({t:.6g})": each for t, each in zip(places, heights, strict=True)}

    return watch


class Model(Settings):
    """A prior and its sampler. To add one, subclass this and list it in `models.MODELS`."""

    name: ClassVar[str]
    sampler_version: ClassVar[int]  # raised whenever a seed would give other draws
    bytes_per_datum: ClassVar[int] = 90  # at a fit's peak
    truth_type: ClassVar[type] = Truth
    metric_kinds: ClassVar[tuple[str, ...]] = tuple(METRICS)

    @abstractmethod
    def measure(self, truth: Any, metrics: Sequence[Metric], n: int, rng: Generator) -> Measurement:
        """One replicate: simulate from the truth, fit, and measure the distances."""

    def check_design(self, truth: Any, metrics: Sequence[Metric]) -> None:
        """Refuse a truth or a metric that this model cannot be run with."""

    def theorem(self, truth: Any, metric: Metric) -> Rate:
        """The rate that the papers give for this model, with the assumptions it does not meet."""
        raise InputError(f'the papers give no rate for {self.name}; state one, or rate = "none"')

    def is_compiled(self) -> bool:
        """Whether `compile` would return without a noticeable wait."""
        return True

    def compile(self) -> None:
        """Compile any kernels into the disk cache, where worker processes find them."""

    def trial(self, truth: Any, metrics: Sequence[Metric | str] | str | None = None) -> Trial:
        """The trial that simulates from `truth`, fits this model and measures `metrics`."""
        names = [metrics] if isinstance(metrics, str) else metrics or self.metric_kinds[:1]
        truth, parsed = as_truth(truth), [Metric.parse(str(metric)) for metric in names]
        if not isinstance(truth, self.truth_type):
            raise InputError(f"the truth {truth.label} is not of a kind that {self.name} estimates")
        for metric in parsed:
            if metric.kind not in self.metric_kinds:
                raise InputError(
                    f"{self.name} has no metric {metric}; it has {', '.join(self.metric_kinds)}"
                )
        self.check_design(truth, parsed)
        return partial(self.measure, truth, parsed)


class CurveModel(Model):
    """A model whose fits are a `Posterior` for a density or an intensity."""

    @abstractmethod
    def simulate_and_fit(self, truth: Truth, n: int, rng: Generator, watch: Watch) -> Posterior:
        """Draw data of size n from the truth, and sample until `watch` has converged."""

    def measure(
        self, truth: Truth, metrics: Sequence[Metric], n: int, rng: Generator
    ) -> Measurement:
        by_draw = [str(replace(metric, of_median=False)) for metric in metrics]

        def watch(fit: Posterior) -> dict[str, Floats]:
            return {name: fit.distance(truth, name) for name in by_draw}

        posterior = self.simulate_and_fit(truth, n, rng, watch)
        watched, found = posterior.watched or watch(posterior), posterior.diagnostics
        hyperparameters = [found[name] for name in found if name not in by_draw]
        distances, diagnostics = {}, {}
        for metric, name in zip(metrics, by_draw, strict=True):
            draws = posterior.distance(truth, metric) if metric.of_median else watched[name]
            distances[str(metric)] = draws if found else draws.ravel()  # exact draws are not chains
            if found:
                diagnostics[str(metric)] = worst([found[name], *hyperparameters])
        return Measurement(distances, diagnostics, posterior.notes, partial(posterior.band, truth))


def require_support(truth: Truth, low: float, high: float) -> None:
    if truth.breaks[0] < low or truth.breaks[-1] > high:
        raise InputError(
            f"the truth {truth.label} gives data in [{truth.breaks[0]:g}, {truth.breaks[-1]:g}], "
            f"outside the model's [{low:g}, upper] = [{low:g}, {high:g}]"
        )
