"""What the theorems assume of a truth, read off its density."""

import math

import numpy as np

from ratecheck.core.arrays import Floats
from ratecheck.truths import GaussianMixture, Normal, Truth

REACH = 40  # in interquartile ranges, on either side of the median
POINTS = 2**18  # with fewer, the finest ripples of a rough truth alias into the last octaves
OCTAVES = 2.0 ** np.arange(3, 10)  # frequencies, in inverse interquartile ranges
ROUNDING = 1e-18  # a smaller share of the spectrum's energy cannot be measured
BETA_SLACK, R_SLACK = 1.1, 1.15  # the factors by which a measured exponent may fall short


def centre_and_spread(truth: Truth) -> tuple[float, float]:
    """The median and the interquartile range."""
    low, median, high = truth.quantile(np.array([0.25, 0.5, 0.75]))
    return float(median), float(high - low)


def is_bounded(truth: Truth) -> bool:
    """Whether a density that is largest at 0 levels off there."""
    with np.errstate(all="ignore"):
        nearer, near = truth.density(truth.breaks[-1] * np.array([1e-200, 1e-100]))
    return bool(np.isfinite(nearer) and nearer <= 1.001 * near)


def falls_at_zero(truth: Truth) -> bool:
    """Whether the slope at 0 is negative: then the difference quotient does not fade with the step."""
    steps = centre_and_spread(truth)[1] * np.array([1e-3, 1e-6])
    with np.errstate(all="ignore"):
        long, short = (truth.density(steps) - truth.density(2 * steps)) / steps
    return bool(short > long / 2 > 0)


def has_monotone_tails(truth: Truth) -> bool:
    """Whether the density falls over the last twentieth of the way from its median to each end."""
    median, _ = centre_and_spread(truth)
    ends = np.array([[truth.breaks[0]], [truth.breaks[-1]]])
    values = truth.density(median + (ends - median) * np.linspace(0.95, 1, 1000))
    return bool((np.diff(values) <= 0).all())


def has_smoothness(truth: Truth, beta: float) -> bool:
    """Whether the spectrum's energy in an octave falls like frequency^(-2 beta), or faster.

    That is (3.9), and (3.4) needs it, since a mixture with a given sigma has no high frequencies.
    """
    frequencies, beyond = _spectrum(truth)
    energies = -np.diff(np.interp(OCTAVES, frequencies, beyond))
    if np.isnan(energies).any():  # the density is infinite somewhere
        return False
    last = energies[energies > ROUNDING][-3:]
    return len(last) < 3 or bool(math.log2(last[0] / last[-1]) / 4 * BETA_SLACK >= beta)


def is_super_smooth(truth: Truth, r: float) -> bool:
    """Whether the spectrum's energy beyond a frequency t falls like exp(-c t^r), or faster: (3.6)."""
    if type(truth) in (Normal, GaussianMixture):  # a narrow part could slip through the grid
        return r <= 2
    frequencies, beyond = _spectrum(truth)
    levels = np.array([1e-8, ROUNDING])
    if not beyond[frequencies > OCTAVES[-1]][0] < levels[-1]:
        return False
    crossings = np.interp(-np.log(levels), -np.log(beyond + 1e-300), frequencies)
    measured = np.diff(np.log(-np.log(levels))) / np.diff(np.log(crossings))
    return bool(measured[0] * R_SLACK >= r)


def _spectrum(truth: Truth) -> tuple[Floats, Floats]:
    """Frequencies, and the share of the squared characteristic function that lies beyond each.

    A normal taper brings heavy tails down to zero at the grid's ends, and adds no roughness.
    """
    median, spread = centre_and_spread(truth)
    x, step = np.linspace(-REACH, REACH, POINTS, retstep=True)
    with np.errstate(all="ignore"):
        tapered = truth.density(median + spread * x) * np.exp(-32 * (x / REACH) ** 2)
        beyond = np.cumsum(np.abs(np.fft.rfft(tapered))[::-1] ** 2)[::-1]
        return 2 * np.pi * np.fft.rfftfreq(POINTS, step), beyond / beyond[0]
