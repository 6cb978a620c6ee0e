"""The empirical Bayes estimate (4.9) of the base measure's rate, on the unit interval."""

import math

import numpy as np
from scipy import optimize, special

NO_SOLUTION = (
    "The data's mean is too large for (4.9) to have a solution, "
    "so gamma solves it for the largest possible mean less one standard error."
)


def marginal_mean(truncated: bool, shape: float, rate: float) -> float:
    """Psi(gamma) of (4.9): the prior mean of one observation, which is half that of theta."""
    if not truncated:
        # The trapezoid rule on the log of a gamma variate converges geometrically.
        logs = math.log(shape) + np.linspace(-40, 8, 481) / math.sqrt(shape)
        weights = special.softmax(shape * logs - np.exp(logs))
        return float(np.sum(weights * special.expit(logs - math.log(rate)))) / 2
    if rate < shape:  # the incomplete gamma function underflows at small rates
        ratio = special.hyp1f1(1, shape + 2, rate) / special.hyp1f1(1, shape + 1, rate)
        return ratio * shape / (shape + 1) / 2
    return shape / rate * special.gammainc(shape + 1, rate) / special.gammainc(shape, rate) / 2


def estimate_rate(truncated: bool, shape: float, mean: float, n: int) -> tuple[float, bool]:
    """The rate whose marginal mean is `mean`, and whether there is one.

    Psi falls from its limit at rate 0 towards 0. Nearly flat data often have a mean beyond that
    limit; the mean is then put one standard error of a flat sample below it.
    """
    lowest = 1e-8
    limit = marginal_mean(truncated, shape, lowest)
    solvable = mean < limit
    if not solvable:
        mean = limit * (1 - 1 / math.sqrt(3 * n))
    log_rate = optimize.brentq(
        lambda log_rate: marginal_mean(truncated, shape, math.exp(log_rate)) - mean,
        math.log(lowest / 2),
        math.log(shape / mean),  # E[theta] is below shape / rate in both families
    )
    return math.exp(log_rate), solvable
