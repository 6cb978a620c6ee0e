"""Helping chains across a valley in the posterior of sigma.

Tempering the likelihood would move sigma itself, as a smaller sample favours a larger sigma. So
only the valley is filled: chains sample the posterior times exp(height(sigma)), and a draw is kept
with probability exp(-height). The kept draws follow the posterior exactly.
"""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ratecheck.arrays import Floats
from ratecheck.models.gaussian.target import BRIDGE_CELLS

SHALLOWEST, DEEPEST = 1.0, 6.0  # valleys worth filling, and the most that is filled, in nats


class Bridge(NamedTuple):
    """Heights on equal cells of log sigma, and zero outside them."""

    start: float
    step: float
    heights: Floats

    def at(self, sigmas: Floats) -> Floats:
        cells = np.floor((np.log(sigmas) - self.start) / self.step).clip(-1, BRIDGE_CELLS)
        return np.pad(self.heights, 1)[cells.astype(int) + 1]


NO_BRIDGE = Bridge(0.0, 1.0, np.zeros(BRIDGE_CELLS))


def find_bridge(sigmas: Floats) -> Bridge | None:
    """The bridge that fills the histogram of pooled draws like water, if it has a valley."""
    counts, edges = np.histogram(np.log(sigmas), BRIDGE_CELLS)
    density = gaussian_filter1d(counts.astype(float), 1.0)
    water = np.minimum(np.maximum.accumulate(density), np.maximum.accumulate(density[::-1])[::-1])
    heights = np.log(water / np.maximum(density, water * np.exp(-DEEPEST)))
    heights[water < 0.1 * density.max()] = 0  # the gaps between a few stray draws
    return Bridge(edges[0], edges[1] - edges[0], heights) if heights.max() > SHALLOWEST else None
