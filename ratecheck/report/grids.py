"""Where to evaluate and draw a posterior, so that its mass is seen however it is spread."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ratecheck.core.arrays import Floats
from ratecheck.models.data_fit import SMOOTH, DataFit
from ratecheck.models.posterior import Posterior
from ratecheck.processes import Exposure

POINTS = 200  # across the plot
MOST_POINTS = 2000


@dataclass(frozen=True)
class Picture:
    """Places are measured from `origin`."""

    origin: float
    grid: Floats
    curves: Callable[[Floats], Floats]  # the draws on a part of the grid
    view: tuple[float, float]  # the range that holds the bulk
    data: Floats
    exposure: Exposure | None = None  # of a counting process
    decreasing: bool = False

    def histogram(self, low: float, high: float) -> tuple[Floats, Floats]:
        """Heights and edges. The edges of rounded data fall between their values."""
        values = np.unique(self.data)
        if len(values) > 1 and not self.exposure:
            low, high = max(low, values[0]), min(high, values[-1])
        inside = np.count_nonzero((self.data >= low) & (self.data <= high))
        edges = np.linspace(low, high, int(np.clip(2 * inside**0.45, 2, 100)) + 1)
        if 1 < len(values) < len(self.data) / 2:
            step = np.median(np.diff(values))
            steps = np.rint((edges - values[0]) / step + 0.5) - 0.5
            width = max(1, round((steps[-1] - steps[0]) / (len(edges) - 1)))
            edges = values[0] + step * np.arange(steps[0], steps[-1] + width + 0.5, width)
            edges = np.unique(edges.clip(self.grid[0], self.grid[-1]))
            if len(edges) > 2 and edges[-1] - edges[-2] < width * step / 2:
                edges = np.delete(edges, -2)  # a sliver's height would be noise
        exposed = self.exposure.integral(edges) if self.exposure else len(self.data) * edges
        return np.histogram(self.data, edges)[0] / np.maximum(np.diff(exposed), 1e-300), edges


def _bulk(x: Floats, low: float, high: float, margin: float = 0) -> tuple[float, float]:
    """All of [low, high], unless the data's tails, or empty room, would squeeze the rest."""
    first, last = np.quantile(x, [0.1, 0.9])
    reach = max(1.5 * (last - first), margin)
    start, end = max(low, first - reach), min(high, last + reach)
    return (start, end) if 0 < end - start < (high - low) / 2 else (low, high)


def picture_of(fit: DataFit) -> Picture:
    if fit.model in SMOOTH:
        return _of_mixture(fit.posterior, fit.x)
    if fit.model == "polya-tree":
        return _of_tree(fit.posterior, fit.x, fit.origin, fit.length)
    return _of_steps(fit)


def _of_mixture(posterior: Posterior, x: Floats) -> Picture:
    """A Gaussian mixture has its mass within a few sigma of the data, and is smooth on that scale."""
    sigma = float(np.median(posterior.trace["sigma"]))
    low, high = x.min() - 4 * sigma, x.max() + 4 * sigma
    view = _bulk(x, low, high, 4 * sigma)
    step = sigma / 3
    while True:
        near = np.unique(np.rint((x - low) / step))
        reach = int(np.ceil(4 * sigma / step))
        lattice = low + step * np.unique(near[:, None] + np.arange(-reach, reach + 1))
        if len(lattice) <= MOST_POINTS:
            break
        step *= 1.5
    lattice = lattice[(lattice > low + step) & (lattice < high - step)]
    if step * POINTS > view[1] - view[0]:
        lattice = lattice[(lattice < view[0]) | (lattice > view[1])]
    between = np.linspace(low, high, POINTS + 1)  # it is the view, unless that is narrower
    grid = np.unique(np.concatenate([lattice, between, np.linspace(*view, POINTS + 1)]))
    return Picture(0.0, grid, posterior.curve, view, x)


def _of_steps(fit: DataFit) -> Picture:
    """A decreasing function may fall steeply anywhere from the smallest value on."""
    x, origin, length = fit.x, fit.origin, fit.length
    filled = np.count_nonzero(x > length / 2) >= max(5, len(x) / 100)  # a flat part, and no tail
    view = (0.0, length if filled else _bulk(x, 0, length)[1])
    parts = [
        np.linspace(*view, POINTS + 1),
        np.geomspace(x[x > 0].min() / 2, length, POINTS),
        np.quantile(x, np.linspace(0, 1, POINTS // 2)),
    ]
    grid = np.unique(np.concatenate(parts).clip(0, length) + origin) - origin
    return Picture(origin, grid.clip(0, length), fit.posterior.curve, view, x, fit.exposure, True)


def _of_tree(posterior: Any, x: Floats, origin: float, length: float) -> Picture:
    """A Pólya tree's draws are rough on every scale, so they are shown as averages over bins."""
    view = _bulk(x, 0, length)
    bins = 2 ** int(np.clip(np.log2(len(x)) / 2 + 1, 4, 8))
    width = (view[1] - view[0]) / bins
    widening = width * np.cumsum(1.3 ** np.arange(150))
    parts = [view[0] - widening, np.linspace(*view, bins + 1), view[1] + widening, [0, length]]
    edges = np.unique(np.concatenate(parts).clip(0, length))
    averages = posterior.averages(edges)
    grid = (edges[:-1, None] + np.diff(edges)[:, None] * [0.001, 0.5, 0.999]).ravel()
    return Picture(origin, grid, lambda part: averages[..., edges.searchsorted(part) - 1], view, x)
