"""Which conditions go with which built-in model, and which of them its set-up guarantees."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from numpy.random import Generator

from ratecheck.conditions import exposure, salomond
from ratecheck.conditions.approximation import approximation
from ratecheck.conditions.assumptions import gamma_of, hyperpriors
from ratecheck.conditions.evidence import Condition
from ratecheck.conditions.gaussian import GaussianFamily
from ratecheck.conditions.general import COVERING, LEAVES, theorem_1
from ratecheck.conditions.monotone import MonotoneFamily
from ratecheck.conditions.regularity import is_bounded
from ratecheck.conditions.rules import settles
from ratecheck.conditions.sequence import SequenceFamily
from ratecheck.core.errors import InputError
from ratecheck.models import GaussianDP, GaussianSequence, Model, MonotoneDP, MonotoneFinite
from ratecheck.models.rules import as_outcomes, rules_of, with_values
from ratecheck.rates import Rate
from ratecheck.theorems import salomond_1
from ratecheck.truths import PowerSequence, Truth
from ratecheck.truths.base import Named

BuiltIn = GaussianFamily | MonotoneFamily | SequenceFamily

LARGEST_SAMPLE = 10**6  # hundreds of whole data sets are simulated at each size
_GUARANTEED = {
    COVERING.label: "uₙ is chosen of order 1/n, which suits any rate slower than √(log n / n).",
    exposure.BOUNDED.label: "Each path has finite intensities, and starts at risk.",
    exposure.CLOSE.label: "The exposure is a sum over n independent paths.",
}


class NoCheck(InputError):
    """No conditions are known for a model, or for its truth."""


def family_of(model: Model, truth: Named) -> BuiltIn:
    if isinstance(model, GaussianSequence) and isinstance(truth, PowerSequence):
        return SequenceFamily(model, truth)
    if isinstance(model, MonotoneDP | MonotoneFinite) and isinstance(truth, Truth):
        if not is_bounded(truth):
            raise NoCheck(f"the conditions need a bounded truth, and {truth.label} is not")
        return MonotoneFamily(model, truth)
    if isinstance(model, GaussianDP) and model.noise is None and isinstance(truth, Truth):
        return GaussianFamily(model, truth)
    raise NoCheck(f"there is no conditions check for {model.name} with these settings")


def conditions_of(
    model: Model, truth: Named, rate: Rate, sizes: Sequence[int], rng: Generator
) -> Iterator[Condition]:
    if not isinstance(model, GaussianSequence):  # whose n is no count of things to simulate
        small = [n for n in sizes if n <= LARGEST_SAMPLE]
        sizes = small if len(small) >= 3 else [LARGEST_SAMPLE // 10**k for k in (2, 1, 0)]
    if rules_of(model):
        yield from _with_rules(model, truth, rate, sizes, rng)
        return
    family = family_of(model, truth)
    fixed = getattr(model, gamma_of(model)) and not getattr(model, "estimate", None)
    reasons = _GUARANTEED | ({LEAVES.label: "γ is fixed."} if fixed else {})
    for condition in _checked(family, rate, sizes, rng):
        why = reasons.get(condition.label)
        yield condition.at_best("true by construction", why) if why else condition


def _with_rules(
    model: Model, truth: Named, rate: Rate, sizes: Sequence[int], rng: Generator
) -> Iterator[Condition]:
    """If the rules settle, any other conditions are those of the plain model where they do."""
    settled, chosen = settles(model, truth, sizes, rng)
    found = {LEAVES.label: settled}
    held = ", ".join(f"{name} = {value:.3g}" for name, value in as_outcomes(chosen).items())
    others = conditions_of(with_values(model, chosen), truth, rate, sizes, rng) if chosen else ()
    with suppress(NoCheck):
        for each in others:  # the plain model may have an estimate of its own, which fails (2.1)
            if each.label != LEAVES.label or each.status in ("inconclusive", "contradicted"):
                found[each.label] = each.remark(f"That is at {held}.") if each.counts else each
    yield from found.values()


def _checked(
    family: BuiltIn, rate: Rate, sizes: Sequence[int], rng: Generator
) -> Iterator[Condition]:
    """A check of the papers' prior would say nothing about a hierarchical one."""
    given = " and ".join(f"`{key}`" for key in hyperpriors(family.model))
    finding, reason = "hierarchical prior", f"The check is for the papers' prior, without {given}."
    if not (isinstance(family, MonotoneFamily) and family.model.base == "power"):  # it has no gamma
        for each in theorem_1(None if given else family, rate, sizes, rng):
            yield each.model_copy(update={"finding": finding, "reason": reason}) if given else each
    if isinstance(family, GaussianFamily):
        yield approximation(family.truth)
    elif isinstance(family, MonotoneFamily) and family.process:
        yield from exposure.exposure_conditions(family.process, family.truth, sizes, rng)
    elif isinstance(family, MonotoneFamily):
        yield from salomond.prior_conditions(family.model)
        yield from salomond.lemma_3(family)
        if given:
            yield salomond.LEMMA_4.found("not checkable", finding, reason)
        else:  # the lemma has its own rate, whichever the study claims
            yield family.prior_mass(salomond_1(), sizes, rng, salomond.LEMMA_4)
