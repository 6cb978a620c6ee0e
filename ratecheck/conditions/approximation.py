"""Assumption (3.4): how well a finite Gaussian mixture with a given sigma approximates the truth."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import signal, special

from ratecheck.conditions.evidence import Condition, Status, Subject
from ratecheck.conditions.regularity import centre_and_spread
from ratecheck.core.arrays import Floats
from ratecheck.truths import Truth

APPROXIMATION = Subject(
    "(3.4)",
    "A mixture of about 1/σ normals has KL of order σ^(2β) from the truth, and its log ratio has a "
    "k-th moment of order σ^(kβ), for some k > 8(β + 1).",
    "error / σ^β",
    "1/σ",
)
SIGMAS = 2.0 ** -np.arange(1, 8.1, 0.5)  # in interquartile ranges
POINTS_PER_SIGMA, KERNEL_REACH = 8, 8  # the kernel's reach is in sigmas
FITTED, JUDGED = (1e-12, 40), (1e-6, 30)  # tail mass left out, and reach in interquartile ranges
EM_STEPS = 50
SLACK = (0.1, 0.2)  # in beta, for the KL divergence and for the moment
ROUNDING = 1e-7  # atoms sigma apart leave a ripple of 5e-9


class Approximation(NamedTuple):
    """A mixture and, on a grid over the truth's bulk, log(truth / mixture) and the truth's mass."""

    atoms: Floats
    weights: Floats
    log_ratios: Floats
    shares: Floats

    @property
    def divergence(self) -> float:
        return kullback_leibler(self.log_ratios, self.shares)

    def norm(self, k: float) -> float:
        """The k-th root of the log ratio's k-th central moment."""
        gaps = np.abs(self.log_ratios - self.log_ratios @ self.shares) + 1e-300
        return math.exp(special.logsumexp(k * np.log(gaps), b=self.shares) / k)


def kullback_leibler(log_ratios: Floats, shares: Floats) -> float:
    """Adding f / f0 - 1, whose mean is zero, makes every term positive, so none has to cancel."""
    return float((log_ratios + np.expm1(np.minimum(-log_ratios, 50))) @ shares)


def bulk(truth: Truth, tail: float, reach: float) -> tuple[float, float]:
    """From the `tail` quantile to its opposite, but within `reach` interquartile ranges."""
    median, spread = centre_and_spread(truth)
    low, high = truth.quantile(np.array([tail, 1 - tail]))
    return max(low, median - reach * spread), min(high, median + reach * spread)


@lru_cache(maxsize=8)
def approximate(truth: Truth, sigma: float) -> Approximation:
    """Atoms sigma apart, with weights that EM steps bring towards the least KL divergence.

    A fixed number of steps recovers the frequencies up to a fixed multiple of 1 / sigma, so the
    error follows a power of sigma as the truth's spectrum does.
    """
    (low, high), margin = bulk(truth, *FITTED), KERNEL_REACH * sigma
    atoms = np.arange(low, high + sigma, sigma)
    width, step = 2 * KERNEL_REACH * POINTS_PER_SIGMA, sigma / POINTS_PER_SIGMA
    grid = low - margin + (np.arange(POINTS_PER_SIGMA * (len(atoms) - 1) + width) + 0.5) * step
    kernel = special.softmax(-(((grid[:width] - low) / sigma) ** 2) / 2)

    masses = truth.density(grid) * ((low <= grid) & (grid <= high))
    masses = masses / masses.sum()
    weights = np.full(len(atoms), 1 / len(atoms))
    for _ in range(EM_STEPS):
        ratios = masses / (signal.upfirdn(kernel, weights, POINTS_PER_SIGMA) + 1e-300)
        weights *= sliding_window_view(ratios, width)[::POINTS_PER_SIGMA] @ kernel

    low, high = bulk(truth, *JUDGED)
    judged = (low <= grid) & (grid <= high) & (masses > 0)
    fitted = signal.upfirdn(kernel, weights, POINTS_PER_SIGMA)
    log_ratios = np.log(masses[judged] / (fitted[judged] + 1e-300))
    return Approximation(atoms, weights, log_ratios, masses[judged] / masses[judged].sum())


def approximation(truth: Truth) -> Condition:
    """Both lines of (3.4), for the truth's stated beta. The one with less to spare decides.

    A high moment is nearly the largest error, which falls in fits and starts. So it is judged over
    the whole range of sigma and with more slack, and the KL divergence over the finer half.
    """
    beta = truth.regularity.beta
    if beta is None:
        return APPROXIMATION.found("not checkable", "no β stated", "The truth states no beta.")
    k, sigmas = math.floor(8 * (beta + 1)) + 1, SIGMAS * centre_and_spread(truth)[1]
    fits = [approximate(truth, sigma) for sigma in sigmas]
    errors = np.array([[math.sqrt(max(fit.divergence, 0)), fit.norm(k)] for fit in fits]).T
    kept = max(int(np.sum(errors[0] > ROUNDING)), 3)
    sigmas, errors = sigmas[:kept], np.maximum(errors[:, :kept], ROUNDING)
    x, y, half = np.log(sigmas), np.log(errors), (kept - 1) // 2
    attained = np.array([np.polyfit(x[half:], y[0, half:], 1)[0], np.polyfit(x, y[1], 1)[0]])
    spare = attained + SLACK - beta
    worse = int(spare.argmin())
    short: Status = "contradicted" if kept == len(SIGMAS) else "inconclusive"
    return APPROXIMATION.found(
        "supported" if spare[worse] >= 0 else short,
        f"β = {attained[0]:.2f} in KL, {attained[1]:.2f} in moments",
        f"For σ down to {sigmas[-1]:.2g}, the KL divergence falls as for β = {attained[0]:.2f}, and "
        f"the moment of order {k} as for β = {attained[1]:.2f}. The truth states β = {beta:g}.",
        *(1 / sigmas, errors[worse] / sigmas**beta),
        quantity="beta",
        value=attained[worse],
    )
