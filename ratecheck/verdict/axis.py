"""The size's axis: its name, the way to its limit, and the scale that slopes are taken on."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ratecheck.core.arrays import Floats
from ratecheck.rates import Rate


@dataclass(frozen=True)
class Axis:
    """The rule works on `x`, which rises towards the limit. Users see slopes times `sign`."""

    name: str = "n"
    to_zero: bool = False
    log_log: bool = False
    decay: bool = False  # slopes are those of log(-log distance), for an exponential rate

    @classmethod
    def of(cls, name: str, rate: Rate | None, sizes: Floats) -> "Axis":
        if rate is None:
            return cls(name, name != "n" and bool(sizes.max() <= 1))
        plain = cls(name, rate.to_zero)
        log_log = (rate.decay or rate).logarithmic and bool(plain.x(sizes).min() > 0)
        return cls(name, rate.to_zero, log_log, bool(rate.decay))

    def x(self, sizes: ArrayLike) -> Floats:
        logs = np.log(np.asarray(sizes, dtype=float)) * (-1 if self.to_zero else 1)
        return np.log(logs) if self.log_log else logs

    @property
    def sign(self) -> int:
        return -1 if (self.to_zero and not self.log_log) != self.decay else 1

    def shown(self, low: float, high: float) -> tuple[float, float]:
        """An interval for a slope against x, as users see it."""
        return (low, high) if self.sign > 0 else (-high, -low)
