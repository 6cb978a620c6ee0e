"""The exact posterior of the mixture of uniforms, in O(n^3). It shares no code with the sampler.

With the data ascending, r counts the points that still wait for a cluster, and psi_m(x) is the
integral of theta^-m dG from x to T. Then G_0(0) = 1 and

    G_i(r) = r G_{i-1}(r - 1) + A sum_{m >= 1} G_{i-1}(r + m - 1) psi_m(x_i),

and the marginal likelihood is G_n(0) Gamma(A) / Gamma(A + n). Posterior moments of the density are
ratios of marginal likelihoods, and those of the number of clusters are derivatives in log A.
"""

from itertools import pairwise

import numpy as np
from scipy import special, stats

_NODES, _WEIGHTS = special.roots_legendre(12)
_PANELS = np.unique([0, *np.geomspace(1e-9, 0.5, 22), *(1 - np.geomspace(1e-6, 0.5, 15)), 1])
SHARES = (_PANELS[:-1, None] + np.diff(_PANELS)[:, None] * (_NODES + 1) / 2).ravel()
SHARE_WEIGHTS = (np.diff(_PANELS)[:, None] * _WEIGHTS / 2).ravel()


def log_base(theta, model):
    if model.base == "power":
        return stats.powerlaw.logpdf(theta, model.shape, scale=model.upper)
    law = stats.gamma(model.shape, scale=1 / model.gamma)
    if model.base == "truncated-gamma":
        return law.logpdf(theta) - law.logcdf(model.upper)
    variate = theta * model.upper / (model.upper - theta)
    return law.logpdf(variate) + 2 * np.log(variate / theta)


def log_psi(x, model):
    """log psi_m(x_i) at [i, m - 1], for ascending x."""
    edges = np.append(x, model.upper)
    thetas = edges[:-1, None] + np.diff(edges)[:, None] * SHARES
    terms = log_base(thetas, model) + np.log(SHARE_WEIGHTS)
    powers = np.arange(1, len(x) + 1)[:, None]
    gaps = np.full((len(x), len(x)), -np.inf)
    for i, (low, high) in enumerate(pairwise(edges)):
        if high > low:
            gaps[i] = special.logsumexp(terms[i] - powers * np.log(thetas[i]), axis=1)
            gaps[i] += np.log(high - low)
    return np.logaddexp.accumulate(gaps[::-1])[::-1]


def log_partition_sum(psi, mass):
    """log G_n(0)."""
    waiting = np.zeros(1)
    for i in range(len(psi)):
        padded = np.append(waiting, np.full(i, -np.inf))
        windows = np.lib.stride_tricks.sliding_window_view(padded, i + 1)
        closes = np.log(mass) + special.logsumexp(windows + psi[i, : i + 1], axis=1)
        waits = np.log(np.arange(1, i + 2)) + waiting
        waiting = np.logaddexp(np.append(closes, -np.inf), np.append(-np.inf, waits))
    return waiting[0]


def log_marginal(x, model):
    total = log_partition_sum(log_psi(np.sort(x), model), model.mass)
    return total + special.gammaln(model.mass) - special.gammaln(model.mass + len(x))


def density_moments(x, model, t):
    """The posterior mean and standard deviation of f(t)."""
    none, once, twice = (log_marginal([*x, *[t] * k], model) for k in range(3))
    mean = np.exp(once - none)
    return mean, np.sqrt(np.exp(twice - none) - mean**2)


def cluster_moments(x, model, step=0.01):
    psi = log_psi(np.sort(x), model)
    down, at, up = (log_partition_sum(psi, model.mass * np.exp(k * step)) for k in (-1, 0, 1))
    return (up - down) / (2 * step), np.sqrt(up - 2 * at + down) / step
