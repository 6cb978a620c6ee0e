"""The kernel of deconvolution, a Gaussian convolved with the noise, as a table over x and sigma."""

import math
from collections.abc import Callable

import numpy as np
import scipy  # which loads a subpackage on first use
from numpy.lib.stride_tricks import sliding_window_view

from ratecheck.core.arrays import Floats
from ratecheck.core.errors import InputError
from ratecheck.models.gaussian.target import NoiseTable

LOG_SIGMA_STEP = 0.1
OVERSAMPLING = 64  # of the noise's density, which may have kinks and jumps
MOST_COLUMNS = 2**14  # on either side of 0; beyond them log k is continued as a straight line
PADDING = 12  # knots over which a spline forgets its boundary
# The four cubic B-splines that are not zero between two knots, by their powers of the way across.
B_SPLINES = np.array([[1, -3, 3, -1], [4, 0, -6, 3], [1, 3, 3, -3], [0, 0, 0, 1]]) / 6


def noise_table(
    density: Callable[[Floats], Floats], lowest: float, highest: float, reach: float
) -> NoiseTable:
    """log k for sigma from `lowest` to `highest`, and |x| up to `reach`.

    The convolutions are plain sums of positive terms. Unlike an FFT, they keep their relative
    accuracy far into the tails, where outliers are.
    """
    first, last = math.log(lowest) - 2 * LOG_SIGMA_STEP, math.log(highest) + 3 * LOG_SIGMA_STEP
    sigmas = np.exp(np.arange(first, last, LOG_SIGMA_STEP))
    step = sigmas[0] / 2
    half, margin = min(math.ceil(reach / step), MOST_COLUMNS), math.ceil(7 * sigmas[-1] / step)

    taps = _gaussian(sigmas[0] / step * OVERSAMPLING, 38)  # out to where it underflows
    ends = (half + margin) * OVERSAMPLING + len(taps) // 2
    noise = _evaluated(density, (np.arange(-ends, ends + 1) + 0.5) * step / OVERSAMPLING)
    rows = [np.einsum("ij,j", sliding_window_view(noise, len(taps))[::OVERSAMPLING], taps)]
    for added in np.sqrt(np.diff(sigmas**2)):
        taps = _gaussian(added / step, 22)  # most of the way into a tail is gone already
        rows.append(np.convolve(np.pad(rows[-1], len(taps) // 2), taps, "valid"))

    logs = np.log(np.array(rows)[:, margin:-margin] + 1e-300)
    padded = np.pad(logs, PADDING, "reflect", reflect_type="odd")
    coefficients = scipy.ndimage.spline_filter(padded)[PADDING:-PADDING, PADDING:-PADDING]
    pieces = sliding_window_view(coefficients, 4, axis=1) @ B_SPLINES
    pieces[:, [0, -1], 2:] = 0
    first_x = (0.5 / OVERSAMPLING - half + 1) * step
    return NoiseTable(pieces.reshape(len(sigmas), -1), first_x, step, first, LOG_SIGMA_STEP)


def equivalent_variance(table: NoiseTable, sigma: float) -> float:
    """That of Gaussian noise under which log k would bend as sharply, but at most 3 sigma^2."""
    row = round((math.log(sigma) - table.first_log_sigma) / table.log_sigma_step)
    bend = max(-2 * table.coefficients[row, 2::4].min() / table.x_step**2, 0.25 / sigma**2)
    return max(1 / bend - sigma**2, 0.0)


def _gaussian(sd: float, deviations: float) -> Floats:
    half = math.ceil(deviations * sd)
    taps = np.exp(-((np.arange(-half, half + 1) / sd) ** 2) / 2)
    return taps / taps.sum()


def _evaluated(density: Callable[[Floats], Floats], x: Floats) -> Floats:
    values = np.asarray(density(x), dtype=float)
    if values.shape != x.shape or not (
        np.isfinite(values).all() and values.min() >= 0 < values.max()
    ):
        raise InputError(
            "the noise's density must map an array to finite values of 0 or more, "
            "and be positive somewhere on the scale of the data"
        )
    return values
