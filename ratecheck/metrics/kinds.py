"""The built-in metrics, and reading their names."""

import math
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from ratecheck.core.arrays import Floats
from ratecheck.core.errors import InputError, unknown
from ratecheck.truths import Truth

if TYPE_CHECKING:
    from ratecheck.models import Posterior

MEDIAN_CELLS = 2000


@dataclass(frozen=True)
class Metric:
    """A distance to the truth. To add one, subclass this and list it in `metrics.METRICS`."""

    kind: ClassVar[str]  # its name in a study file
    label: ClassVar[str]  # and for a reader
    meaning: ClassVar[str]
    point_counts: ClassVar[tuple[int, ...]] = (0,)  # how many numbers may follow it in brackets

    points: tuple[float, ...] = ()
    of_median: bool = False  # the distance of the pointwise posterior median, not of each draw

    def measure(self, posterior: "Posterior", truth: Truth) -> Floats:
        """Each draw's distance, shaped (chains, draws), or the median's, shaped (1, 1)."""
        return (self._of_median if self.of_median else self._of_draws)(posterior, truth)

    def _of_draws(self, posterior: "Posterior", truth: Truth) -> Floats:
        """An integral is best computed from a posterior's own form, by its method of this name."""
        if not hasattr(posterior, self.kind):
            raise InputError(f"a {type(posterior).__name__} has no metric {self}")
        return getattr(posterior, self.kind)(truth, *self.points)

    def _of_median(self, posterior: "Posterior", truth: Truth) -> Floats:
        raise InputError(f"there is no metric {self}")

    @classmethod
    def takes(cls, points: tuple[float, ...]) -> bool:
        """Whether these numbers may follow it in brackets."""
        in_order = list(points) == sorted(set(points)) and all(map(math.isfinite, points))
        return len(points) in cls.point_counts and in_order

    def __str__(self) -> str:
        points = ", ".join(f"{point:.15g}" for point in self.points)
        return self.kind + (f"({points})" if points else "") + " of median" * self.of_median


class L1(Metric):
    kind, label, meaning = "l1", "L1", "the integral of |f - f0|"

    def _of_median(self, posterior: "Posterior", truth: Truth) -> Floats:
        """By the midpoint rule over the truth's support."""
        low, high = truth.quantile(np.array([1e-9, 1 - 1e-9]))
        edges = np.linspace(low, high, MEDIAN_CELLS + 1)
        grid = (edges[1:] + edges[:-1]) / 2
        gaps = np.abs(posterior.quantiles(grid, [0.5]) - truth.density(grid))
        return gaps.sum(keepdims=True) * (edges[1] - edges[0])


class Hellinger(Metric):
    kind, label = "hellinger", "Hellinger"
    meaning = "the root of the integral of (sqrt f - sqrt f0)^2, with no factor 1/2"


class L2(Metric):
    kind, label, meaning = "l2", "L2", "the root of the integral of (f - f0)^2"


class Sup(Metric):
    kind, label, point_counts = "sup", "sup-norm", (0, 2)
    meaning = "the largest |f - f0|; sup(a, b) looks only between a and b"


class Pointwise(Metric):
    kind, label, point_counts = "pointwise", "pointwise", (1,)
    meaning = "|f(t) - f0(t)|, written pointwise(t)"

    def _of_draws(self, posterior: "Posterior", truth: Truth) -> Floats:
        return np.abs(posterior.curve(self.points)[..., 0] - truth.density(self.points))

    def _of_median(self, posterior: "Posterior", truth: Truth) -> Floats:
        median = np.median(posterior.curve(self.points)[..., 0], keepdims=True)
        return np.abs(median - truth.density(self.points))


class Wasserstein(Metric):
    kind, label, point_counts = "wasserstein", "Wasserstein", (0, 1)
    meaning = "the distance between the mixing measures, of order 1, or p >= 1 in wasserstein(p)"

    @classmethod
    def takes(cls, points: tuple[float, ...]) -> bool:
        return super().takes(points) and min(points, default=1) >= 1


class Clusters(Metric):
    kind, label = "clusters", "clusters"
    meaning = "the number of clusters that hold an observation; it grows, and is not a distance"

    def _of_draws(self, posterior: "Posterior", truth: Truth) -> Floats:
        if self.kind not in posterior.trace:
            raise InputError(f"a {type(posterior).__name__} has no clusters")
        return posterior.trace[self.kind].astype(float)


METRICS: dict[str, type[Metric]] = {
    metric.kind: metric for metric in (L1, Hellinger, L2, Sup, Pointwise, Wasserstein, Clusters)
}


def parse_metric(text: Metric | str) -> Metric:
    """Read a name such as "L1", "sup(1, 7)" or "pointwise(0) of median"."""
    if isinstance(text, Metric):
        return text
    match = re.fullmatch(
        r"\s*(\w+?)(?:[- _]?norm)?\s*(?:\((.*)\))?( of median)?\s*", str(text).lower()
    )
    if not match or match[1] not in METRICS:
        raise unknown("metric", text, METRICS)
    metric = METRICS[match[1]]
    try:
        points = tuple(float(point) for point in match[2].split(",")) if match[2] else ()
    except ValueError:
        points = (math.nan,)
    if not metric.takes(points):
        raise InputError(f"cannot read the metric {text!r}: {metric.kind} is {metric.meaning}")
    able = [kind for kind, each in METRICS.items() if each._of_median is not Metric._of_median]
    if match[3] and metric.kind not in able:
        raise InputError(f"cannot use {text!r}: only {' and '.join(able)} can be of median")
    return metric(points, bool(match[3]))


def metric_label(name: str) -> str:
    """How a metric, or a user's own distance, is written for a reader."""
    return METRICS[name].label if name in METRICS else name
