"""The rate that the papers give for a built-in model, and the assumptions that a case misses."""

from dataclasses import replace

from ratecheck import theorems
from ratecheck.conditions import regularity
from ratecheck.conditions.exposure import stays_away_from_zero
from ratecheck.conditions.monotone import MonotoneFamily
from ratecheck.core.errors import InputError
from ratecheck.metrics import Metric
from ratecheck.models import GaussianDP, GaussianSequence, Model, MonotoneDP, MonotoneFinite
from ratecheck.models.rules import rules_of
from ratecheck.rates import Rate
from ratecheck.theorems import Assumption
from ratecheck.truths import Laplace, Normal, PowerSequence, SciPy, Truth

_HYPERPRIORS = {
    "mass_prior": "the Dirichlet process's mass",
    "base_prior": "the base measure",
    "gamma_sd": "gamma",
}


def hyperpriors(model: Model) -> list[str]:
    """Those of its settings in use that put a prior on a hyperparameter."""
    return [key for key in _HYPERPRIORS if getattr(model, key, None)]


def gamma_of(model: Model) -> str:
    """The setting that the papers call gamma, and take from the data."""
    return "base" if isinstance(model, GaussianDP) else "gamma"


def theorem_for(model: Model, truth: object, metric: Metric) -> Rate:
    """What `rate = "theorem"` stands for.

    Every theorem has a constant mass and one base measure, though Section 4.3 goes further. Only
    gamma may come from a rule, and not in Salomond's.
    """
    rules = rules_of(model)
    if "alpha" in rules:
        raise InputError("the rate depends on what the rule for alpha does, so state it")
    # A rule is named below, so values that meet the other assumptions stand in for it.
    end = truth.breaks[-1] if isinstance(truth, Truth) else 0
    harmless = {"gamma": 1, "shape": 3, "upper": end}
    plain = model.model_copy(update={key: harmless[key] for key in rules.keys() & harmless})
    rate, kinds = _theorem(plain, truth, metric)
    salomond = isinstance(model, MonotoneFinite) or getattr(model, "data", "") == "density"
    covered = [key for key in rules if key == gamma_of(model) and not salomond]
    needs = [f"{_HYPERPRIORS[key]} has no prior of its own (`{key}`)" for key in hyperpriors(model)]
    needs += [f"`{key}` does not depend on the data" for key in rules if key not in covered]
    if not type(model).__module__.startswith("ratecheck."):
        needs.append(f"the prior is that of {model.name}, which {type(model).__name__} may change")
    pending = tuple(
        f"it needs that the rule for `{key}` stays in a compact set, (2.1), "
        "which `conditions = true` examines"
        for key in covered
    )
    unmet = *(f"it needs that {each}" for each in needs), *pending
    return replace(theorems.restricted(rate, metric, kinds, unmet), pending=pending)


def _theorem(model: Model, truth: object, metric: Metric) -> tuple[Rate, tuple[str, ...]]:
    """Its rate, and the metrics for which it is stated."""
    if isinstance(model, GaussianSequence) and isinstance(truth, PowerSequence):
        return _sequence(model, truth), ("l2",)
    if isinstance(model, GaussianDP) and isinstance(truth, Truth):
        if model.noise is None:
            return _density(model, truth), ("l1", "hellinger")
        return _deconvolution(model, truth), ("l2",)
    if not (isinstance(model, MonotoneDP | MonotoneFinite) and isinstance(truth, Truth)):
        raise InputError(f'the papers give no rate for {model.name}; state one, or rate = "none"')
    if isinstance(model, MonotoneDP) and model.data != "density":
        return _intensity(model, truth), ("l1",)
    if metric.kind == "pointwise" and metric.points == (0,):
        slope = {Assumption.FALLS_AT_ZERO: regularity.falls_at_zero(truth)}
        return theorems.salomond_2(_salomond(model, truth) | slope), ("pointwise",)
    return theorems.salomond_1(_salomond(model, truth)), ("l1", "hellinger")


def _sequence(model: GaussianSequence, truth: PowerSequence) -> Rate:
    """The known rates. With gamma estimated they stop improving at beta = alpha + 1/2."""
    alpha, beta = model.alpha, truth.beta
    powers = {
        None: min(alpha, beta) / (2 * alpha + 1),
        "gamma": min(beta / (2 * beta + 1), (1 + 2 * alpha) / (4 + 4 * alpha)),
        "alpha": beta / (2 * beta + 1),
    }
    return replace(
        Rate.of(-powers[model.estimate]),
        source="the sequence model's known rate",
        caveat="The papers do not state this rate. Section 5 says only that estimating the scale "
        "is sub-optimal for beta > alpha + 1/2.",
    )


def _gaussian_prior(model: GaussianDP, truth: Truth) -> dict[str, bool]:
    """(3.1) and (3.2). Under (3.3) each `empirical_base` grows at most like a power of log n."""
    return {
        Assumption.SIGMA: not model.variance_prior,
        Assumption.FIXED_SIGMA_PRIOR: bool(model.sigma_prior or model.variance_prior),
        Assumption.COMPACT: bool(model.base or truth.regularity.tau),
    }


def _density(model: GaussianDP, truth: Truth) -> Rate:
    beta, r, tau = truth.regularity.beta, truth.regularity.r, truth.regularity.tau or 0
    met = _gaussian_prior(model, truth)
    if r:
        met[Assumption.SUPER_SMOOTH] = regularity.is_super_smooth(truth, r)
        met[Assumption.MONOTONE_TAILS] = regularity.has_monotone_tails(truth)
        return theorems.theorem_2_supersmooth(r, tau, met)
    if beta:
        met[Assumption.APPROXIMATION] = regularity.has_smoothness(truth, beta)
        return theorems.theorem_2_ordinary(beta, tau, met)
    raise InputError(
        f"the theorem's rate for {truth.label} is not known: it needs a truth's beta or r"
    )


def _deconvolution(model: GaussianDP, truth: Truth) -> Rate:
    beta, tau, noise = truth.regularity.beta, truth.regularity.tau or 0, model.noise
    family = noise.law.dist.name if isinstance(noise, Laplace | Normal | SciPy) else None
    unknown = f"the theorem's rate for {truth.label} is not known"
    if family not in ("laplace", "norm") or not (beta or truth.regularity.r):
        raise InputError(f"{unknown}: it needs a truth's beta, and Laplace or normal noise")
    if not beta:
        every = "n^(-beta/(2*beta + 5))" if family == "laplace" else "log(n)^(-beta/2)"
        raise InputError(
            f"{unknown}: on a super-smooth truth Proposition 1 gives {every} for every beta, "
            "and no fastest rate; state the one to check"
        )
    met = _gaussian_prior(model, truth)
    met[Assumption.SOBOLEV] = regularity.has_smoothness(truth, beta)
    if family == "laplace":
        return theorems.proposition_1_ordinary(beta, 2, min(tau, 1), met)
    return theorems.proposition_1_supersmooth(beta, 2, min(tau, 2), met)


def _intensity(model: MonotoneDP, truth: Truth) -> Rate:
    """Any gamma prior on the total mass is covered, and n independent paths meet (4.3) and (4.8)."""
    met: dict[str, bool] = {
        Assumption.DECREASING: truth.decreasing,
        Assumption.BOUNDED: regularity.is_bounded(truth),
        Assumption.BASE_FAMILY: model.base != "power" and model.shape > 1,
    }
    if met[Assumption.BOUNDED]:  # the mean exposure's equation needs a finite intensity
        family = MonotoneFamily(model, truth)
        # If the data's mean tends to the largest for which (4.9) is solvable, or more, gamma fades.
        met[Assumption.COMPACT] = family.gamma(family.mean_event * (1 + 1e-6), 1)[1]
        met[Assumption.MEAN_EXPOSURE] = stays_away_from_zero(family.exposure)
    return theorems.theorem_3(met)


def _salomond(model: MonotoneDP | MonotoneFinite, truth: Truth) -> dict[str, bool]:
    """Every setting of the finite mixture meets (3b) and (3c); see `salomond.py`."""
    return {
        Assumption.DECREASING: truth.decreasing,
        Assumption.BOUNDED: regularity.is_bounded(truth),
        Assumption.POSITIVE: bool(truth.breaks[-1] >= model.upper and truth.table.heights.all()),
        Assumption.THIN_AT_ZERO: model.salomond_conditions()[Assumption.THIN_AT_ZERO],
        Assumption.POSITIVE_BASE: model.base != "transformed-gamma",
        Assumption.FIXED_BASE: bool(model.gamma or model.base == "power"),
    }
