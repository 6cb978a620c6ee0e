"""The distances between a posterior draw and the truth. Each posterior computes its own."""

import math
import re
from dataclasses import dataclass

from ratecheck.errors import InputError, unknown

METRICS = {
    "l1": "the integral of |f - f0|",
    "hellinger": "the root of the integral of (sqrt f - sqrt f0)^2, with no factor 1/2",
    "l2": "the root of the integral of (f - f0)^2",
    "sup": "the largest |f - f0|; sup(a, b) looks only between a and b",
    "pointwise": "|f(t) - f0(t)|, written pointwise(t)",
}
_LABELS = {"l1": "L1", "hellinger": "Hellinger", "l2": "L2", "sup": "sup-norm"}
_POINTS = {"sup": (0, 2), "pointwise": (1,)}


@dataclass(frozen=True)
class Metric:
    """One of `METRICS`, with the point or the ends of the interval that it looks at."""

    kind: str
    points: tuple[float, ...] = ()
    of_median: bool = False  # the distance of the posterior median, not of each draw

    @classmethod
    def parse(cls, text: str) -> "Metric":
        """Read a name such as "L1", "sup(1, 7)" or "pointwise(0)"."""
        match = re.fullmatch(
            r"\s*(\w+?)(?:[- _]?norm)?\s*(?:\((.*)\))?( of median)?\s*", str(text).lower()
        )
        if not match or match[1] not in METRICS:
            raise unknown("metric", text, METRICS)
        kind = match[1]
        try:
            points = tuple(float(point) for point in match[2].split(",")) if match[2] else ()
        except ValueError:
            points = (math.nan,)
        in_order = list(points) == sorted(set(points)) and all(map(math.isfinite, points))
        if len(points) not in _POINTS.get(kind, (0,)) or not in_order:
            raise InputError(f"cannot read the metric {text!r}: {kind} is {METRICS[kind]}")
        if match[3] and kind not in ("l1", "pointwise"):
            raise InputError(
                f"cannot use the metric {text!r}: only l1 and pointwise can be of median"
            )
        return cls(kind, points, bool(match[3]))

    def __str__(self) -> str:
        points = ", ".join(f"{point:.15g}" for point in self.points)
        return self.kind + (f"({points})" if points else "") + " of median" * self.of_median


def metric_label(name: str) -> str:
    """How a metric, or a user's own distance, is written for a reader."""
    return _LABELS.get(name, name)
