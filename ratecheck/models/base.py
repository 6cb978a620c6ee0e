"""What every built-in model offers, and how it becomes a trial."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

from numpy.random import Generator
from numpy.typing import ArrayLike

from ratecheck.core.arrays import Floats
from ratecheck.core.diagnostics import worst
from ratecheck.core.errors import InputError
from ratecheck.core.records import Measurement, ModelTrial
from ratecheck.core.settings import Settings
from ratecheck.metrics import Metric, parse_metric
from ratecheck.models.posterior import Posterior, Watch
from ratecheck.models.rules import as_outcomes
from ratecheck.truths import Truth, as_truth


class Model(Settings):
    """A prior and its sampler. To add one, subclass this and list it in `models/__init__.py`.

    Its settings are keywords, are checked at once, and cannot change. A numerical one may be a
    function of the data, as in `MonotoneDP(upper=8, gamma=lambda x: 1 / x.mean())`.

    Examples
    --------
    >>> from ratecheck import check_rate, models
    >>> trial = models.PolyaTree(upper=8).trial("exponential", "l1")
    >>> check_rate(trial, [100, 1000, 10_000], replicates=3).slope < 0
    True
    """

    name: ClassVar[str]
    sampler_version: ClassVar[int]  # raised whenever a seed would give other draws
    truth_type: ClassVar[type] = Truth
    metric_kinds: ClassVar[tuple[str, ...]] = ("l1", "hellinger", "l2", "sup", "pointwise")

    @abstractmethod
    def measure(self, truth: Any, metrics: Sequence[Metric], n: int, rng: Generator) -> Measurement:
        """One replicate: simulate from the truth, fit, and measure the distances."""

    def check_design(self, truth: Any, metrics: Sequence[Metric]) -> None:
        """Refuse a truth or a metric that this model cannot be run with."""

    def require_size(self, n: float) -> None:
        """Refuse a size that this model cannot be run at."""

    def _require_size_on(self, truth: object, n: float) -> None:
        """The same, where the limit depends on the truth too."""
        self.require_size(n)

    def fit_bytes(self, n: float) -> float:
        """The memory that one replicate of size n takes at its peak."""
        return 90 * n

    def is_compiled(self) -> bool:
        """Whether `compile` would return without a noticeable wait."""
        return True

    def compile(self) -> None:
        """Compile any kernels into the disk cache, where worker processes find them."""

    def trial(
        self, truth: object, metrics: Sequence[Metric | str] | str | None = None
    ) -> ModelTrial:
        """The trial that simulates from `truth`, fits this model and measures `metrics`."""
        names = [metrics] if isinstance(metrics, str) else metrics or self.metric_kinds[:1]
        truth, parsed = as_truth(truth), [parse_metric(metric) for metric in names]
        if not isinstance(truth, self.truth_type):
            raise InputError(f"the truth {truth.label} is not of a kind that {self.name} estimates")
        for metric in parsed:
            if metric.kind not in self.metric_kinds:
                raise InputError(
                    f"{self.name} has no metric {metric}; it has {', '.join(self.metric_kinds)}"
                )
        self.check_design(truth, parsed)
        return ModelTrial(self, truth, tuple(parsed))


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
        outcomes = _recorded(posterior, truth) | distances
        band = partial(posterior.band, truth)
        return Measurement(outcomes, diagnostics, posterior.notes, band, posterior=posterior)


def _recorded(posterior: Posterior, truth: Truth) -> dict[str, ArrayLike]:
    """The outcomes that a replicate reports whatever its metrics, as far as its fit has them."""
    outcomes: dict[str, ArrayLike] = dict(as_outcomes(posterior.chosen))
    if "clusters" in posterior.trace:
        outcomes["clusters"] = float(posterior.trace["clusters"].mean())
    return {**outcomes, **posterior._coverage(truth)}


def require_support(truth: Truth, low: float, high: float) -> None:
    if truth.breaks[0] < low or truth.breaks[-1] > high:
        raise InputError(
            f"the truth {truth.label} gives data in [{truth.breaks[0]:g}, {truth.breaks[-1]:g}], "
            f"outside the model's [{low:g}, upper] = [{low:g}, {high:g}]"
        )
