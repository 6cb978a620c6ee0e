"""Mixtures of uniforms as a `general.Family`.

theta is the atoms, ascending, and their weights. These sum to 1 for a density, and to the total mass
M for an intensity. The data are events and their exposure.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike
from scipy import special, stats

from ratecheck.conditions.prior_mass import NOISELESS, Mixtures, blocks, shares, stick_weights
from ratecheck.core.arrays import Floats
from ratecheck.models import MonotoneDP, MonotoneFinite
from ratecheck.processes import PROCESSES, Exposure, Process
from ratecheck.truths import Truth

Mixing = tuple[Floats, Floats]
Data = tuple[Floats, Exposure]

KNOTS = 4000
FINEST = 1e-5  # the truth's table resolves no closer approximation


def step_approximation(truth: Truth, epsilon: float) -> Mixing:
    """Lemma 3: halve the cells where root f falls most, and take each cell's left end."""
    edges = np.array([0.0, truth.breaks[-1]])
    while True:
        roots = np.sqrt(truth.density(edges))
        falls = -np.diff(roots) * np.sqrt(np.diff(edges))
        if max(falls.max(), 0) ** 2 <= epsilon**3:
            break
        edges = np.union1d(
            edges, ((edges[1:] + edges[:-1]) / 2)[falls >= falls.max() / math.sqrt(2)]
        )
    weights = -np.diff(roots[:-1] ** 2, append=0) * edges[1:]
    return edges[1:], weights / (weights.sum() or 1)  # a truth that rises from 0 may get none


def heights(theta: Mixing, t: Floats) -> Floats:
    atoms, weights = theta
    return np.append(np.cumsum((weights / atoms)[::-1])[::-1], 0)[np.searchsorted(atoms, t)]


@dataclass(frozen=True)
class MonotoneFamily(Mixtures):
    """For a sample from a density, or for the model's counting process with Aalen's likelihood."""

    model: MonotoneDP | MonotoneFinite
    truth: Truth

    @property
    def process(self) -> Process | None:
        """None for a sample from a density."""
        return PROCESSES.get(self.model.data) if isinstance(self.model, MonotoneDP) else None

    @cached_property
    def exposure(self) -> Floats:
        """mu, which is E[Y_t] / n, in each cell of the truth's table; 1 for a sample."""
        edges, process = self.truth.table.edges, self.process or PROCESSES["poisson"]
        return process.mean_exposure(self.truth, (edges[1:] + edges[:-1]) / 2)

    @cached_property
    def mean_event(self) -> float:
        """The limit of the data's mean. Events arrive at the intensity times the exposure."""
        edges, density = self.truth.table.edges, self.truth.table.heights * self.exposure
        return float(density @ np.diff(edges**2) / (2 * density @ np.diff(edges)))

    def gamma(self, mean: float, events: int) -> tuple[Floats, bool]:
        """The model's gamma for data with this mean, and whether (4.9) has a solution if needed."""
        rate, solvable = self.model._base_rate(mean / self.model.upper, events)
        return np.array([rate / self.model.upper]), solvable

    @cached_property
    def _integrals(self) -> Floats:
        """Up to each edge of the truth's table, the integrals of mu f0 log(f0)^k for k = 0, 1, 2."""
        table = self.truth.table
        events = self.exposure * table.heights * np.diff(table.edges)
        logs = np.log(table.heights + 1e-300)
        return np.array([np.append(0, np.cumsum(events * logs**k)) for k in range(3)])

    @cached_property
    def _mean_exposure(self) -> Exposure:
        """mu, averaged over narrow cells. A constant one goes on beyond the truth's support."""
        edges, mu = self.truth.table.edges, self.exposure
        if not np.ptp(mu):
            return Exposure([0, self.model.upper], mu[:1])
        knots = np.linspace(0, edges[-1], KNOTS + 1)
        return Exposure(knots, np.diff(Exposure(edges, mu).integral(knots)) / np.diff(knots))

    def _event_quantile(self, levels: ArrayLike) -> Floats:
        events = self._integrals[0]
        return np.interp(np.multiply(levels, events[-1]), events, self.truth.table.edges)

    def _law(self, gamma: Floats) -> stats.distributions.rv_frozen:
        """The law of the variate of (4.7): theta, or 1 / (1/theta - 1/T)."""
        if self.model.base == "power":
            return stats.powerlaw(self.model.shape, scale=self.model.upper)
        return stats.gamma(self.model.shape, scale=1 / gamma[0])

    def _quantile(self, gamma: Floats, levels: Floats) -> Floats:
        law, upper = self._law(gamma), self.model.upper
        if self.model.base == "transformed-gamma":
            return 1 / (1 / law.ppf(levels) + 1 / upper)
        return law.ppf(levels * law.cdf(upper))

    def simulate(self, n: int, rng: Generator) -> Data:
        """A sample has the likelihood of a Poisson process whose total mass is known to be 1."""
        if process := self.process:
            return process.simulate(self.truth, n, rng)
        return self.truth.quantile(np.sort(rng.random(n))), Exposure([0, self.model.upper], [n])

    def estimate(self, data: Data) -> Floats:
        events = data[0]
        return self.gamma(events.mean(), len(events))[0] if len(events) else np.array([np.nan])

    def gamma_set(self, n: float) -> tuple[Floats, Floats]:
        """A fixed neighbourhood of the estimate's limit under this process, as in Section 4.3."""
        limit = self.gamma(self.mean_event, 10**12)[0]
        return limit / 2, limit * 2

    def radius(self, n: float) -> float:
        return float(self.gamma_set(n)[0][0]) / n

    def psi(self, theta: Mixing, gamma: Floats, new_gamma: Floats) -> Mixing:
        (atoms, weights), upper = theta, self.model.upper
        if self.model.base == "transformed-gamma":  # the quantile map scales the variate
            return 1 / ((1 / atoms - 1 / upper) * new_gamma[0] / gamma[0] + 1 / upper), weights
        levels = self._law(gamma).cdf(atoms) / self._law(gamma).cdf(upper)
        return np.where(atoms < upper, self._quantile(new_gamma, levels), upper), weights

    def near_truth(self, n: int, radius: float) -> Mixing:
        """Lemma 3's steps. The last reaches a little further, so that psi cannot uncover any data."""
        atoms, weights = step_approximation(self.truth, max(radius / 2, FINEST))
        atoms[-1] = min(atoms[-1] * (1 + radius**2 / 4), self.model.upper)
        return atoms, weights

    def log_likelihood_ratio(self, theta: Mixing, data: Data) -> float:
        (atoms, weights), (events, exposure), table = theta, data, self.truth.table
        expected = (weights / atoms) @ exposure.integral(atoms)
        truly_expected = exposure.values @ np.diff(table.integral(1, exposure.times))
        with np.errstate(divide="ignore"):
            logs = np.log(heights(theta, events) / self.truth.density(events))
        return float(logs.sum() - expected + truly_expected)

    def divergences(self, theta: Mixing) -> tuple[float, float]:
        """KL, and the second moment of the log ratio, which is V_2 up to terms of smaller order.

        They are integrals of mu (f0 log(f0 / f) - f0 + f) and mu f0 log(f0 / f)^2, to the last atom.
        """
        atoms, weights = theta
        logs = np.log(heights(theta, atoms).clip(1e-300))
        zeroth, first, second = (
            np.diff(np.interp(atoms, self.truth.table.edges, integral), prepend=0)
            for integral in self._integrals
        )
        expected = (weights / atoms) @ self._mean_exposure.integral(atoms)
        divergence = np.sum(first - logs * zeroth - zeroth) + expected
        squares = np.sum(second - 2 * logs * first + logs**2 * zeroth)
        return max(divergence, 0.0), max(squares, 0.0)  # rounding can take an exact fit below 0

    def prior(self, n: int, gamma: Floats, rng: Generator) -> Mixing:
        model = self.model
        if isinstance(model, MonotoneFinite):
            sizes = stats.poisson(model.components)
            count = int(sizes.isf(rng.random() * sizes.sf(0)))
            weights = rng.dirichlet(np.full(count, model.dirichlet))
        else:
            shape, rate = model.total_mass_prior
            total = rng.standard_gamma(shape) / rate if self.process else 1
            weights = total * stick_weights(model.mass, rng)
        atoms = self._quantile(gamma, rng.random(len(weights)))
        order = np.argsort(atoms)
        return atoms[order], weights[order]

    def distance(self, theta: Mixing, other: Mixing) -> float:
        ends = np.union1d(theta[0], other[0])
        return float(np.abs(heights(theta, ends) - heights(other, ends)) @ np.diff(ends, prepend=0))

    def noiseless_divergences(self, n: int, gamma: Floats, rng: Generator) -> tuple[Floats, Floats]:
        """A counting process has its mean exposure, scaled so that n events are expected."""
        mu, per_event = self._mean_exposure, 1 / self._integrals[0, -1]
        fixed = {} if self.model.base == "power" else {"gamma": gamma[0]}
        exposure = Exposure(mu.times, n * per_event * mu.values) if self.process else None
        posterior = self.model.model_copy(update=fixed)._fit(
            self._event_quantile(shares(n)), rng, NOISELESS, lambda _: {}, exposure=exposure
        )
        levels, weights = blocks(n)
        points = self._event_quantile(levels)
        logs = np.log(self.truth.density(points) / posterior.curve(points))
        divergence = logs @ weights
        if self.process:  # Aalen's likelihood also has the expected number of events
            knots = np.linspace(0, mu.times[-1], KNOTS + 1)
            middles = (knots[1:] + knots[:-1]) / 2
            expected = posterior.curve(middles) @ np.diff(mu.integral(knots))
            divergence += per_event * expected - 1
        return divergence, logs**2 @ weights

    def log_mass_at_end(self, n: Floats, gamma: Floats) -> Floats:
        """The base measure's log mass beyond the last of n noiseless events.

        KL is infinite unless an atom covers the end of the support, so Salomond's (10) cuts the truth
        off where the data end. The fits have an atom beyond that point, and this is its price.
        """
        law, upper = self._law(gamma), self.model.upper
        last = self._event_quantile(1 - 0.5 / n)
        if self.model.base != "transformed-gamma":  # by the midpoint rule, as cdfs would cancel
            points = last + np.multiply.outer(shares(200), upper - last)
            mean_density = special.logsumexp(law.logpdf(points), axis=0) - math.log(200)
            return mean_density + np.log(upper - last) - law.logcdf(upper)
        variate = 1 / (1 / last - 1 / upper)
        from_density = law.logpdf(variate) - math.log(gamma[0])  # for where sf underflows
        return np.where(np.isfinite(law.logsf(variate)), law.logsf(variate), from_density)
