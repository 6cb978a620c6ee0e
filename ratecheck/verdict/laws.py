"""What a curve does, whatever was claimed: the simple laws that fit it, and a floor."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import special

from ratecheck.core.arrays import Floats
from ratecheck.rates import Rate
from ratecheck.verdict.claim import Claim
from ratecheck.verdict.evidence import Evidence
from ratecheck.verdict.levels import CURVED_RISK, FEWEST_SIZES, FLAT_TOLERANCE, MOST_STARTS
from ratecheck.verdict.regression import Curve, Estimate, least_squares
from ratecheck.verdict.sample import curve_of

PENALTY = 6.6  # for each parameter, so that one more must be significant at 1%
STRETCHES = (1, 1 / 2, 1 / 3)  # the a of exp(-c n^a)
MOST_LOG_POWER = 3  # that is offered as an explanation
FLAT_SHARE = 0.2  # of the slope before a corner, below which what follows is a floor


class Law(NamedTuple):
    """`numbers` are those of its formula, with the logs of its constants."""

    name: str
    numbers: tuple[float, ...]
    parameters: int
    squares: float  # of its residuals, each over its standard error
    fits: bool = True  # the data do not reject it


def laws_of(curve: Curve) -> list[Law]:
    """The best of each kind, and the best of those first. x must be log n."""
    weights = 1 / curve.variances if curve.replicated else np.ones(len(curve))
    found = sorted(_candidates(curve.x, curve.means, weights), key=lambda law: -law.squares)
    best = list({law.name: law for law in found}.values())
    noise, noise_df = 1.0, curve.dfs.sum()
    if not curve.replicated:  # the law that leaves least says how large the noise is
        left = ((law.squares / df, df) for law in best if (df := len(curve) - law.parameters) > 0)
        noise, noise_df = min(left)
        noise = max(noise, 1e-14)

    def tested(law: Law) -> Law:
        df = len(curve) - law.parameters
        rejected = df > 0 and special.fdtrc(df, noise_df, law.squares / df / noise) < CURVED_RISK
        return law._replace(fits=not rejected)

    return sorted(
        map(tested, best), key=lambda f: (not f.fits, f.squares / noise + PENALTY * f.parameters)
    )


def _candidates(x: Floats, y: Floats, weights: Floats) -> Iterator[Law]:
    from scipy import optimize

    def linear(name: str, *regressors: Floats) -> Law:
        fit = least_squares(y, regressors, weights)
        return Law(name, tuple(fit.params), len(fit.params), fit.ssr)

    def blend(name: str, norm: float, count: int) -> Law:
        """The `norm` of two powers. A negative one is near the smaller, as after a slow start."""

        def residuals(p: Floats) -> Floats:
            lines = p[0] + p[1] * x, p[2] + (p[3] if count == 4 else 0) * x
            return (np.logaddexp(norm * lines[0], norm * lines[1]) / norm - y) * np.sqrt(weights)

        half = max(len(x) // 3, 2)
        early, late = (
            least_squares(y[part], [x[part]]).params for part in (np.s_[:half], np.s_[-half:])
        )
        start = [*early, *late] if count == 4 else [*early, y[-1] - 0.5]
        fit = optimize.least_squares(residuals, start, max_nfev=60)
        return Law(name, (*fit.x, norm), count, 2 * fit.cost)

    yield from (linear("constant"), linear("power", x))
    if x.min() > 0:
        yield from (linear("power and log", x, np.log(x)), linear("log", np.log(x)))
    for stretch in STRETCHES:
        law = linear("exponential", np.exp(stretch * (x - x[-1])))
        yield law._replace(
            numbers=(law.numbers[0], law.numbers[1] * np.exp(-stretch * x[-1]), stretch)
        )
    yield from (blend("power and floor", norm, 3) for norm in (1, 2))
    yield from (blend("two powers", norm, 4) for norm in (1, 2, -1, -2))


class Floor(NamedTuple):
    """The level at which a distance stays, with its interval."""

    level: float
    interval: tuple[float, float]
    falls_until: float | None  # the last size before the corner, if enough sizes lie there


def floor_of(curve: Curve, expected: float) -> Floor | None:
    """None unless the curve ends flat. `expected` is the slope that was claimed for it, or 0."""
    corners = np.unique(np.linspace(1, len(curve) - 2, MOST_STARTS).round().astype(int))
    hinges = {k: [curve.x, np.maximum(curve.x - curve.x[k], 0)] for k in corners.tolist()}
    corner = min(hinges, key=lambda k: least_squares(curve.means, hinges[k]).ssr)
    before, bend, after = (
        curve.estimate(hinges[corner], c) for c in ([0, 1, 0], [0, 0, 1], [0, 1, 1])
    )
    fell = before.high(CURVED_RISK) < 0 < bend.low(CURVED_RISK)
    end, steep = (after, before.value) if fell else (curve.slope(), expected)
    room = FLAT_SHARE * abs(steep) or FLAT_TOLERANCE
    if (
        abs(end.value) > room
        or end.margin(0.025) > 3 * room
        or (not fell and end.high(CURVED_RISK) < 0)
    ):
        return None
    margin = special.stdtrit(curve.dfs[-1], 0.975) * np.sqrt(curve.variances[-1])
    low, level, high = np.exp(curve.means[-1] + np.array([-margin, 0, margin])).tolist()
    return Floor(
        level, (low, high), curve.sizes[corner - 1] if fell and corner >= FEWEST_SIZES else None
    )


def explained_by_log(curve: Curve, rate: Rate, implied: Estimate) -> bool:
    """Whether a moderate power of log n, beyond the rate's own, would make its power of n fit."""
    beyond = replace(
        curve, means=curve.means - (rate.power or 0) * np.log(curve.sizes), x=np.log(curve.x)
    )
    more = implied.low(CURVED_RISK) > (rate.log_power or 0)
    return more and implied.value < MOST_LOG_POWER and not beyond.lack_of_fit() < CURVED_RISK


def slower_in_risk(evidence: Evidence, claim: Claim) -> float | None:
    """The slope of the root mean square over replicates, if it is surely slower than the typical error's."""
    if claim.options["log_of_mean"] or claim.axis.decay:
        return None
    typical = curve_of(evidence, claim, evidence.logs)
    pooled = replace(claim, options=claim.options | {"log_of_mean": True})
    squares = curve_of(evidence, pooled, 2 * evidence.logs).against(2 * typical.means)
    slower = (
        squares.replicated and squares.slope().low(CURVED_RISK) / 2 > claim.target(typical).unit
    )
    return squares.own_slope().value / 2 if slower else None
