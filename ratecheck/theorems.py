"""The papers' theorems as rates, each with its log power and its assumptions.

Numbers are those of Donnet, Rivoirard, Rousseau and Scricciolo (2018), unless marked Salomond.
Where a theorem allows any log power above a bound, the rate has that bound.

A rate lists its theorem's `assumptions`. Those that the arguments show to be false are `unmet`. The
others are about a model and a truth: `rate = "theorem"` works them out for the built-in models, and
for a model of your own you may pass what you know as `conditions`.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from enum import StrEnum

from ratecheck.core.errors import InputError
from ratecheck.metrics import Metric
from ratecheck.rates import Rate


class Assumption(StrEnum):
    """What only a model and a truth can decide. Each is a key for `conditions`, and reads as its text.

    Examples
    --------
    >>> theorem_3({Assumption.BOUNDED: False}).unmet
    ('it needs that the truth is bounded',)
    """

    GAUSSIAN_PRIOR = "the prior is (3.1), with only the base measure taken from the data"
    SIGMA = "the inverse gamma prior is on sigma, not its square (`variance_prior`)"
    FIXED_SIGMA_PRIOR = "the prior on sigma does not depend on the data (give `sigma_prior`)"
    COMPACT = "the estimate of gamma stays in a compact set"
    APPROXIMATION = "the truth is as smooth as its stated beta, (3.4)"
    SUPER_SMOOTH = "the truth is as smooth as its stated r, (3.6)"
    SOBOLEV = "the truth is as smooth as its stated beta, (3.9)"
    MONOTONE_TAILS = "the density is monotone in each tail"
    DECREASING = "the truth is decreasing"
    BOUNDED = "the truth is bounded"
    POSITIVE = "the truth is positive on the whole interval"
    FALLS_AT_ZERO = "the truth's slope at 0 is negative"
    BASE_FAMILY = "the base measure is one of (4.7), with a > 1"
    TOTAL_MASS = "the prior on the total mass has a positive density and an exponential tail"
    MEAN_EXPOSURE = "the mean exposure stays away from zero, (4.2)"
    STEADY_EXPOSURE = "the exposure stays near its mean, (4.3) and (4.8)"
    THIN_AT_ZERO = "the base density is at most theta^t near 0 for some t > 1, (3a)"
    FINITE_MIXTURE = "a finite mixture's size and weights satisfy (3b) and (3c)"
    POSITIVE_BASE = "the base density is positive at the upper end"
    FIXED_BASE = "the base measure does not depend on the data (give `gamma`)"


_A = Assumption
_CUBE_ROOT = Rate.parse("(n/log n)^(-1/3)")
_GAUSSIAN = _A.GAUSSIAN_PRIOR, _A.COMPACT
_SALOMOND = _A.DECREASING, _A.BOUNDED, _A.POSITIVE, _A.THIN_AT_ZERO, _A.FINITE_MIXTURE


def theorem_2_ordinary(beta: float, tau: float, conditions: Mapping[str, bool] = {}) -> Rate:
    """Theorem 2 (i): Gaussian mixtures on a truth of finite smoothness, in L1 or Hellinger.

    Parameters
    ----------
    beta : float
        The truth's smoothness in (3.4).
    tau : float
        Its tails are at most exp(-c |x|^tau). The theorem needs tau >= 1.
    conditions : mapping of str to bool, optional
        Further assumptions, and whether the case meets each.

    Returns
    -------
    Rate
        n^(-beta / (2 beta + 1)) log(n)^a, with a = 1 + 1 / (tau (2 + 1 / beta)).

    Examples
    --------
    >>> print(theorem_2_ordinary(beta=1, tau=2))
    n^(-1/3) * log(n)^(7/6)
    """
    _require_positive(beta=beta)
    rate = Rate.of(-beta / (2 * beta + 1), 1 + 1 / (max(tau, 1) * (2 + 1 / beta)))
    limits = [(tau >= 1, "the tails are at most exp(-c |x|^tau) with tau >= 1, (3.3)")]
    return _stated(rate, "Theorem 2 (i)", (*_GAUSSIAN, _A.APPROXIMATION), conditions, limits)


def theorem_2_supersmooth(r: float, tau: float, conditions: Mapping[str, bool] = {}) -> Rate:
    """Theorem 2 (ii): Gaussian mixtures on a super-smooth truth, in L1 or Hellinger.

    Parameters
    ----------
    r : float
        The truth's characteristic function falls like exp(-c |t|^r), with r in [1, 2].
    tau : float
        Its tails are at most exp(-c |x|^tau). The theorem needs tau > 1.
    conditions : mapping of str to bool, optional
        Further assumptions, and whether the case meets each.

    Returns
    -------
    Rate
        n^(-1/2) log(n)^a, with a = 1/2 + 1/r + 1 / min(tau, 2).

    Examples
    --------
    >>> print(theorem_2_supersmooth(r=2, tau=2))
    n^(-1/2) * log(n)^(3/2)
    """
    _require_positive(r=r)
    rate = Rate.of(-1 / 2, 1 / 2 + 1 / r + 1 / min(max(tau, 1), 2))
    limits = [
        (tau > 1, "the tails are at most exp(-c |x|^tau) with tau > 1, (3.3)"),
        (1 <= r <= 2, "r lies in [1, 2]"),
        (
            (min(tau, 2) - 1) * r <= min(tau, 2),
            "(tau - 1) r <= tau",
        ),  # a smaller tau also bounds it
    ]
    needs = *_GAUSSIAN, _A.SUPER_SMOOTH, _A.MONOTONE_TAILS
    return _stated(rate, "Theorem 2 (ii)", needs, conditions, limits)


def proposition_1_ordinary(
    beta: float, eta: float, tau: float = 1, conditions: Mapping[str, bool] = {}
) -> Rate:
    """Proposition 1: deconvolution of ordinary smooth noise, in L2.

    Parameters
    ----------
    beta : float
        The Sobolev smoothness (3.9) of the noiseless density. It must exceed 1/2.
    eta : float
        The noise's characteristic function falls like |t|^-eta. Laplace noise has eta = 2.
    tau : float, default 1
        The noisy data's tails are at most exp(-c |x|^tau).
    conditions : mapping of str to bool, optional
        Further assumptions, and whether the case meets each.

    Returns
    -------
    Rate
        n^(-beta / (2 (beta + eta) + 1)) times a power of log n.

    Notes
    -----
    The paper leaves the log power open, as the rate's `caveat` says. This one is Theorem 2's for the
    noisy density, whose smoothness is beta + eta, times the inversion exponent beta / (beta + eta).

    A super-smooth truth satisfies (3.9) for every beta. The paper has no separate rate for it.

    Examples
    --------
    >>> print(proposition_1_ordinary(beta=1, eta=2))
    n^(-1/7) * log(n)^(10/21)
    """
    _require_positive(beta=beta, eta=eta)
    direct = theorem_2_ordinary(beta + eta, tau)
    rate = replace(
        Rate.of(-beta / (2 * (beta + eta) + 1), (direct.log_power or 0) * beta / (beta + eta)),
        caveat="The paper leaves the power of log n open; this one is derived from Theorem 2's.",
    )
    return _deconvolution(rate, "ordinary smooth", beta, tau, conditions)


def proposition_1_supersmooth(
    beta: float, r: float, tau: float = 2, conditions: Mapping[str, bool] = {}
) -> Rate:
    """Proposition 1: deconvolution of super-smooth noise, in L2.

    Parameters
    ----------
    beta : float
        The Sobolev smoothness (3.9) of the noiseless density. It must exceed 1/2.
    r : float
        The noise's characteristic function falls like exp(-c |t|^r). Normal noise has r = 2.
    tau : float, default 2
        The noisy data's tails are at most exp(-c |x|^tau).
    conditions : mapping of str to bool, optional
        Further assumptions, and whether the case meets each.

    Returns
    -------
    Rate
        log(n)^(-beta / r).

    Examples
    --------
    >>> print(proposition_1_supersmooth(beta=1, r=2))
    log(n)^(-1/2)
    """
    _require_positive(beta=beta, r=r)
    return _deconvolution(Rate.of(0, -beta / r), "super-smooth", beta, tau, conditions)


def theorem_3(conditions: Mapping[str, bool] = {}) -> Rate:
    """Theorem 3: decreasing intensities of Aalen processes, in L1.

    Parameters
    ----------
    conditions : mapping of str to bool, optional
        Assumptions, and whether the case meets each.

    Returns
    -------
    Rate
        (n / log n)^(-1/3).

    Examples
    --------
    >>> theorem_3({Assumption.DECREASING: False}).unmet
    ('it needs that the truth is decreasing',)
    """
    model = _A.BASE_FAMILY, _A.COMPACT, _A.TOTAL_MASS, _A.MEAN_EXPOSURE, _A.STEADY_EXPOSURE
    return _stated(_CUBE_ROOT, "Theorem 3", (_A.DECREASING, _A.BOUNDED, *model), conditions)


def salomond_1(conditions: Mapping[str, bool] = {}) -> Rate:
    """Salomond's Theorem 1: decreasing densities on a bounded interval, in L1 or Hellinger.

    Parameters
    ----------
    conditions : mapping of str to bool, optional
        Assumptions, and whether the case meets each.

    Returns
    -------
    Rate
        (n / log n)^(-1/3).

    Notes
    -----
    The statement does not ask for a bounded truth, but its proof does, in Lemma 3.

    Examples
    --------
    >>> print(salomond_1())
    (n/log n)^(-1/3)
    """
    return _stated(_CUBE_ROOT, "Salomond's Theorem 1", _SALOMOND, conditions)


def salomond_2(conditions: Mapping[str, bool] = {}) -> Rate:
    """Salomond's Theorem 2: a decreasing density's value at zero.

    Parameters
    ----------
    conditions : mapping of str to bool, optional
        Assumptions, and whether the case meets each.

    Returns
    -------
    Rate
        (n / log n)^(-1/3).

    Notes
    -----
    The paper's later version (arXiv:1301.1898) claims only consistency.

    Examples
    --------
    >>> salomond_2().assumptions[-1]
    "the truth's slope at 0 is negative"
    """
    return _stated(_CUBE_ROOT, "Salomond's Theorem 2", (*_SALOMOND, _A.FALLS_AT_ZERO), conditions)


def restricted(
    rate: Rate, metric: Metric, metrics: Iterable[str], unmet: Iterable[str] = ()
) -> Rate:
    """Mark more of a rate's assumptions as unmet.

    Parameters
    ----------
    rate : Rate
        A theorem's rate.
    metric : Metric
        The metric in use.
    metrics : iterable of str
        The names of the metrics for which the theorem is stated.
    unmet : iterable of str, optional
        Other reasons why the theorem does not apply.

    Returns
    -------
    Rate
        The same sequence, with those reasons, and the metric if it is another, added to `unmet`.

    Examples
    --------
    >>> from ratecheck.metrics import parse_metric
    >>> restricted(theorem_3(), parse_metric("sup"), ["l1"]).unmet
    ('it is stated for l1',)
    """
    kinds = tuple(metrics)
    other = [] if metric.kind in kinds else [f"it is stated for {' and '.join(kinds)}"]
    return replace(rate, unmet=(*rate.unmet, *unmet, *other))


def _deconvolution(
    rate: Rate, noise: str, beta: float, tau: float, conditions: Mapping[str, bool]
) -> Rate:
    limits = [
        (beta > 1 / 2, "the truth satisfies (3.9) with beta > 1/2"),
        (tau >= 1, "the data's tails are at most exp(-c |x|^tau) with tau >= 1, (3.3)"),
    ]
    source = f"Proposition 1, {noise} noise"
    return _stated(rate, source, (*_GAUSSIAN, _A.SOBOLEV), conditions, limits)


def _stated(
    rate: Rate,
    source: str,
    needs: Iterable[Assumption],
    conditions: Mapping[str, bool],
    limits: Iterable[tuple[bool, str]] = (),
) -> Rate:
    """`limits` are on the arguments. Of `needs`, those that `conditions` leave open count as met."""
    given = dict.fromkeys(map(str, needs), True) | {str(k): met for k, met in conditions.items()}
    listed = [*((met, text) for text, met in given.items()), *limits]
    unmet = tuple(f"it needs that {text}" for met, text in listed if not met)
    return replace(rate, source=source, assumptions=tuple(text for _, text in listed), unmet=unmet)


def _require_positive(**values: float) -> None:
    for name, value in values.items():
        if not 0 < value < float("inf"):
            raise InputError(f"{name} must be positive and finite, not {value}")
