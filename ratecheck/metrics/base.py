"""What every metric offers."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Protocol

from numpy.typing import ArrayLike

from ratecheck.core.arrays import Floats
from ratecheck.core.errors import InputError
from ratecheck.truths import Truth


class Draws(Protocol):
    """What a metric needs of a `models.Posterior`."""

    trace: Mapping[str, Floats]

    def curve(self, grid: ArrayLike) -> Floats: ...

    def quantiles(self, grid: Floats, shares: Sequence[float]) -> Floats: ...


@dataclass(frozen=True)
class Metric:
    """A distance to the truth. To add one, subclass this and list it in `metrics.METRICS`."""

    kind: ClassVar[str]  # its name in a study file
    label: ClassVar[str]  # and for a reader
    meaning: ClassVar[str]
    point_counts: ClassVar[tuple[int, ...]] = (0,)  # how many numbers may follow it in brackets

    points: tuple[float, ...] = ()
    of_median: bool = False  # the distance of the pointwise posterior median, not of each draw

    def measure(self, posterior: Draws, truth: Truth) -> Floats:
        """Each draw's distance, shaped (chains, draws), or the median's, shaped (1, 1)."""
        return (self._of_median if self.of_median else self._of_draws)(posterior, truth)

    def _of_draws(self, posterior: Draws, truth: Truth) -> Floats:
        """An integral is best computed from a posterior's own form, by its method of this name."""
        if not hasattr(posterior, self.kind):
            raise InputError(f"a {type(posterior).__name__} has no metric {self}")
        return getattr(posterior, self.kind)(truth, *self.points)

    def _of_median(self, posterior: Draws, truth: Truth) -> Floats:
        raise InputError(f"there is no metric {self}")

    @classmethod
    def takes(cls, points: tuple[float, ...]) -> bool:
        """Whether these numbers may follow it in brackets."""
        in_order = list(points) == sorted(set(points)) and all(map(math.isfinite, points))
        return len(points) in cls.point_counts and in_order

    @classmethod
    def has_median(cls) -> bool:
        return cls._of_median is not Metric._of_median

    def __str__(self) -> str:
        points = ", ".join(f"{point:.15g}" for point in self.points)
        return self.kind + (f"({points})" if points else "") + " of median" * self.of_median
