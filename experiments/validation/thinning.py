"""Checks of the mixtures of uniforms on thinned data.

python experiments/validation/thinning.py same-data [--n N] [--draws D]    thinned against whole fits
python experiments/validation/thinning.py calibration [--n N] [--fits K]   on truths drawn from the prior
python experiments/validation/thinning.py integration [--n N]              distances against quadrature
python experiments/validation/thinning.py cost [--n N] [--fits K]          time, memory and convergence
"""

import argparse
import resource
import time
from typing import ClassVar
from unittest.mock import patch

import numpy as np
from arviz_stats.base import array_stats
from scipy import integrate, special, stats

from ratecheck.models import MonotoneDP, MonotoneFinite
from ratecheck.models.monotone import thinning
from ratecheck.truths import Arccos, Exponential, SciPy, Step, Truth

MODELS = {
    "Dirichlet process": MonotoneDP(upper=8),
    "finite": MonotoneFinite(upper=8, base="power", shape=3),
}


class Cliff(Truth):
    """Smooth, but for a drop by a tenth at t = 3, which it does not declare."""

    name: ClassVar[str] = "cliff"
    breaks: ClassVar[tuple[float, ...]] = (0.0, 8.0)

    def shape(self, t):
        return np.exp(-0.4 * t) * np.where(t < 3, 1, 0.9)


class Uniforms(Truth):
    """A mixture of uniforms, with ascending atoms."""

    name: ClassVar[str] = "uniforms"
    atoms: tuple[float, ...]
    weights: tuple[float, ...]

    @property
    def breaks(self):
        return (0.0, *self.atoms)

    def shape(self, t):
        heights = np.cumsum(np.divide(self.weights, self.atoms)[::-1])[::-1]
        return heights[np.searchsorted(self.atoms, t)]


def summaries(posterior, truth):
    """Draws of what thinning could disturb."""
    found = {name: posterior.distance(truth, name) for name in ("l1", "hellinger")}
    found |= {f"f({t})": posterior.density([t])[..., 0] for t in (0, 1.5)}
    if not isinstance(truth, Exponential):
        heaviest = np.argmax(posterior.weights * (abs(posterior.atoms - 3) < 0.01), axis=-1)
        found["the jump's place"] = np.take_along_axis(posterior.atoms, heaviest[..., None], -1)[
            ..., 0
        ]
    return found | {"clusters": posterior.trace["clusters"].astype(float)}


def thinned_against_whole(model, truth, n, draws):
    """For each summary: the shift in posterior deviations, and z-scores of its mean and spread."""
    x = truth.sample(n, np.random.default_rng(0))
    thinned = summaries(model.fit(x, rng=1, draws=draws), truth)
    with patch.object(thinning, "EXACT_UP_TO", n):
        whole = summaries(model.fit(x, rng=2, draws=draws), truth)

    def z_score(a, b):
        return (a.mean() - b.mean()) / np.hypot(*(array_stats.mcse(each) for each in (a, b)))

    found = {}
    for name, draws in whole.items():
        a, b = ((each - draws.mean()) / draws.std() for each in (thinned[name], draws))
        found[name] = a.mean(), z_score(a, b), z_score(abs(a), abs(b))
    return found


def calibration_ranks(finite, n, rng):
    """The posterior probability below the true f(0), f(1.5) and f(4), for a truth from the prior."""
    if finite:
        model, count = MonotoneFinite(upper=8, gamma=0.2), 0
        while count == 0:
            count = rng.poisson(model.components)
        weights = rng.dirichlet(np.ones(count))
    else:
        model, sticks = MonotoneDP(upper=8, gamma=0.2), rng.beta(1, 1, 60)
        weights = sticks * np.append(1, np.cumprod(1 - sticks[:-1]))
    atoms = 1 / (1 / 8 + model.gamma / rng.gamma(2, size=len(weights)))
    truth = Uniforms(atoms=np.sort(atoms).tolist(), weights=weights[np.argsort(atoms)].tolist())
    posterior = model.simulate_and_fit(truth, n, rng, lambda fit: {"l1": fit.l1(truth)})
    ranks = []
    for t in (0, 1.5, 4):
        draws, true = posterior.density([t]), np.sum(weights / atoms * (atoms > t))
        ranks.append(np.mean(draws < true) + rng.random() * np.mean(draws == true))
    return ranks, posterior.converged


def integration_errors(posterior, truth):
    """The first draw's distances, relative to quadrature of the truth's formula on each step."""
    breaks = np.union1d(truth.breaks, [3])
    total = integrate.quad(truth.shape, 0, breaks[-1], points=[3], epsabs=0, epsrel=1e-11)[0]
    ends = np.union1d(breaks, posterior.steps.ends[: posterior.steps.sizes[0]])
    heights = posterior.curve((ends[1:] + ends[:-1]) / 2)[0, 0, :, None]
    nodes, weights = special.roots_legendre(1000)
    halves = np.diff(ends)[:, None] / 2
    true, weights = truth.shape(ends[:-1, None] + halves * (nodes + 1)) / total, halves * weights
    exact = {
        "l1": np.sum(weights * abs(heights - true)),
        "hellinger": np.sum(weights * (heights**0.5 - true**0.5) ** 2) ** 0.5,
    }
    return {name: posterior.distance(truth, name)[0, 0] / exact[name] - 1 for name in exact}


def same_data(given):
    for label, model in MODELS.items():
        for truth in (Exponential(), Step(), Cliff()):
            found = thinned_against_whole(model, truth, int(given.n or 1e6), given.draws)
            for name, (shift, z_mean, z_spread) in found.items():
                print(
                    f"{label}, {truth.label}, {name}: {shift:+.3f} sd, z {z_mean:+.1f} {z_spread:+.1f}"
                )


def calibration(given):
    for finite, label in enumerate(MODELS):
        rngs = map(np.random.default_rng, range(given.fits or 200))
        ranks, converged = zip(
            *(calibration_ranks(finite, int(given.n or 1e10), r) for r in rngs), strict=True
        )
        print(f"{label}: {sum(converged)} of {len(converged)} converged")
        for name, each in zip(("f(0)", "f(1.5)", "f(4)"), np.transpose(ranks), strict=True):
            covered, p = np.mean(abs(each - 0.5) < 0.45), stats.kstest(each, "uniform").pvalue
            print(f"  {name}: 90% intervals cover {covered:.1%}; uniform ranks, p = {p:.2f}")


def integration(given):
    unbounded = SciPy(distribution="beta", args=(0.5, 1), scale=8)
    for truth in (Step(), Exponential(), Arccos(), Exponential(decay=20), Cliff(), unbounded):
        model, rng = MonotoneDP(upper=8, base="power"), np.random.default_rng(0)
        posterior = model.simulate_and_fit(truth, int(given.n or 1e10), rng, lambda _: {})
        print(truth.label, {k: f"{v:.0e}" for k, v in integration_errors(posterior, truth).items()})


def cost(given):
    for label, model in MODELS.items():
        trial = model.trial(Exponential(), ["l1", "hellinger", "pointwise(0)"])
        trial(100, np.random.default_rng(0))
        for seed in range(given.fits or 5):
            start = time.process_time()
            found = trial(int(given.n or 1e10), np.random.default_rng(seed)).diagnostics.values()
            print(
                f"{label}: {time.process_time() - start:.1f} CPU s, "
                f"ESS {min(each.ess for each in found):.0f}, "
                f"{'converged' if all(each.converged for each in found) else 'NOT converged'}, "
                f"peak so far {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3:.0f} MB"
            )


def main():
    checks = {
        each.__name__.replace("_", "-"): each
        for each in (same_data, calibration, integration, cost)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("check", choices=checks)
    parser.add_argument("--n", type=float)
    parser.add_argument("--fits", type=int)
    parser.add_argument("--draws", type=int, default=2000)
    given = parser.parse_args()
    checks[given.check](given)


if __name__ == "__main__":
    main()
