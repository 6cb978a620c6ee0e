"""The data, compressed afresh for each range of sigma that a chain visits."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from threading import RLock

import numpy as np

from ratecheck.core.arrays import Floats
from ratecheck.models.gaussian.compression import FINE_POINTS, POINTS, bin_width, compress
from ratecheck.models.gaussian.jacobi import Atoms
from ratecheck.models.gaussian.noise import equivalent_variance, noise_table
from ratecheck.models.gaussian.target import NO_TABLE, NoiseTable, Prior, Target, make_target

FINEST_BINS = 16.0**-3  # coarser bins are made from these, and not from all the data


@dataclass
class Problem:
    """Standardised data, prior and noise. It makes a target for any range of sigma.

    Chains in several threads share it. What it returns never depends on what was asked for before.
    """

    points: Atoms
    prior: Prior
    noise_variance: float = 0.0
    noise_density: Callable[[Floats], Floats] | None = None
    _fine: dict[float, Atoms] = field(default_factory=dict)
    _tables: dict[tuple[float, float], NoiseTable] = field(default_factory=dict)
    _targets: dict[tuple[float, float], Target] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.n = float(self.points["weight"].sum())
        self._lock = RLock()

    def nodes(self, width: float, count: int) -> Atoms:
        """The data in bins of this width, by way of much finer bins that are made only once."""
        return compress(
            self._fine_nodes(16.0 ** math.floor(math.log(width / 12, 16))), width, count
        )

    def _fine_nodes(self, width: float) -> Atoms:
        with self._lock:
            if width not in self._fine:
                finer = self._fine_nodes(width / 16) if width > FINEST_BINS else self.points
                self._fine[width] = compress(finer, width, FINE_POINTS).copy()
            return self._fine[width]

    def target(self, low: float, high: float) -> Target:
        """A target that is accurate for sigma from `low` to `high`, and allows well beyond both."""
        with self._lock:
            return self._target(low, high)

    def _target(self, low: float, high: float) -> Target:
        level = 2 ** (math.floor(4 * math.log2(low)) / 4)
        lowest = 2.0 ** math.floor(math.log2(level)) / 2
        highest = 2.5 * 2.0 ** math.ceil(math.log2(high)) if self.noise_density else math.inf
        if self.noise_density and (lowest, highest) not in self._tables:
            span = np.ptp(self.points["position"][[0, -1]]) + 3 * math.sqrt(self.prior.variance)
            self._tables[lowest, highest] = noise_table(self.noise_density, lowest, highest, span)
        if (level, highest) not in self._targets:
            table = self._tables.get((lowest, highest), NO_TABLE)
            blur = equivalent_variance(table, level) if self.noise_density else self.noise_variance
            nodes = self.nodes(bin_width(math.sqrt(level**2 + blur), self.n), POINTS)
            sigmas = (max(lowest, level / 2.5), level, highest)
            self._targets[level, highest] = make_target(nodes, self.prior, blur, table, sigmas)
        return self._targets[level, highest]
