"""exp and log as polynomials, to a relative 1e-9 or better.

The C library's versions are calls, which keep a loop over nodes from being vectorised. These are
the textbook range reductions, and make those loops several times faster.
"""

import math

import numpy as np

from ratecheck.models.compiled import vector_kernel

LOG_TWO = math.log(2)
ROOT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))
LOWEST, HIGHEST = -700.0, 600.0


@vector_kernel
def exp(x: float) -> float:
    """2^k exp(r) with |r| <= log(2) / 2. The argument is clipped to [-700, 600]."""
    x = min(max(x, LOWEST), HIGHEST)
    k = np.rint(x * (1 / LOG_TWO))
    r = x - k * LOG_TWO
    tail = 1 / 24 + r * (1 / 120 + r * (1 / 720 + r * (1 / 5040 + r * (1 / 40320))))
    two_to_k = np.int64((np.int64(np.int32(k)) + 1023) << 52).view(np.float64)
    return (1 + r * (1 + r * (1 / 2 + r * (1 / 6 + r * tail)))) * two_to_k


@vector_kernel
def log(x: float) -> float:
    """k log(2) + 2 artanh((m - 1) / (m + 1)) for a positive x = 2^k m with m near 1."""
    bits = np.float64(x).view(np.int64)
    k = (bits - ROOT_HALF_BITS) >> 52
    m = np.int64(bits - (k << 52)).view(np.float64)
    z = (m - 1) / (m + 1)
    y = z * z
    series = 1 + y * (1 / 3 + y * (1 / 5 + y * (1 / 7 + y * (1 / 9 + y * (1 / 11 + y * (1 / 13))))))
    return np.int32(k) * LOG_TWO + 2 * z * series
