"""Which conditions go with which built-in model, and which of them its set-up guarantees."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

from numpy.random import Generator

from ratecheck.conditions import exposure, salomond
from ratecheck.conditions.approximation import approximation
from ratecheck.conditions.evidence import Condition
from ratecheck.conditions.gaussian import GaussianFamily
from ratecheck.conditions.general import COVERING, LEAVES, theorem_1
from ratecheck.conditions.monotone import MonotoneFamily
from ratecheck.conditions.priors import hyperpriors
from ratecheck.conditions.regularity import is_bounded
from ratecheck.conditions.sequence import SequenceFamily
from ratecheck.core.errors import InputError
from ratecheck.models import GaussianDP, GaussianSequence, Model, MonotoneDP, MonotoneFinite
from ratecheck.rates import Rate
from ratecheck.truths import PowerSequence, Truth
from ratecheck.truths.base import Named

Checker = Callable[[Rate, Sequence[int], Generator], Iterator[Condition]]

LARGEST_SAMPLE = 10**6  # hundreds of whole data sets are simulated at each size
_GUARANTEED = {
    COVERING.label: "uₙ is chosen of order 1/n, which suits any rate slower than √(log n / n).",
    exposure.BOUNDED.label: "Each path has finite intensities, and starts at risk.",
    exposure.CLOSE.label: "The exposure is a sum over n independent paths.",
}
_FIXED_GAMMA = {LEAVES.label: "γ is fixed."}


def conditions_of(model: Model, truth: Named) -> Checker:
    """The check for this model and truth, ready to run. Refuses at once if there is none."""
    if isinstance(model, GaussianSequence) and isinstance(truth, PowerSequence):
        return partial(_sequence, SequenceFamily(model, truth))
    if isinstance(model, MonotoneDP | MonotoneFinite) and isinstance(truth, Truth):
        if not is_bounded(truth):
            raise InputError(f"the conditions need a bounded truth, and {truth.label} is not")
        return partial(_monotone, MonotoneFamily(model, truth))
    if isinstance(model, GaussianDP) and model.noise is None and isinstance(truth, Truth):
        return partial(_gaussian, GaussianFamily(model, truth))
    raise InputError(f"there is no conditions check for {model.name} with these settings")


def _sequence(
    family: SequenceFamily, rate: Rate, sizes: Sequence[int], rng: Generator
) -> Iterator[Condition]:
    yield from _labelled(theorem_1(family, rate, sizes, rng), not family.model.estimate)


def _gaussian(
    family: GaussianFamily, rate: Rate, sizes: Sequence[int], rng: Generator
) -> Iterator[Condition]:
    yield from _theorem_1(family, bool(family.model.base), rate, _simulated(sizes), rng)
    yield approximation(family.truth)


def _monotone(
    family: MonotoneFamily, rate: Rate, sizes: Sequence[int], rng: Generator
) -> Iterator[Condition]:
    model, sizes = family.model, _simulated(sizes)
    if model.base != "power":
        yield from _theorem_1(family, bool(model.gamma), rate, sizes, rng)
    if process := family.observed.process:
        yield from _labelled(exposure.exposure_conditions(process, family.truth, sizes, rng))
        return
    yield from salomond.prior_conditions(model)
    yield from salomond.lemma_3(family)
    if reason := _hierarchical(model):
        yield salomond.LEMMA_4.found("not checkable", "hierarchical prior", reason)
    else:
        yield salomond.lemma_4(family, sizes, rng)


def _theorem_1(
    family: GaussianFamily | MonotoneFamily,
    fixed_gamma: bool,
    rate: Rate,
    sizes: Sequence[int],
    rng: Generator,
) -> Iterator[Condition]:
    if reason := _hierarchical(family.model):
        for condition in theorem_1(None, rate, sizes, rng):
            yield condition.model_copy(update={"finding": "hierarchical prior", "reason": reason})
    else:
        yield from _labelled(theorem_1(family, rate, sizes, rng), fixed_gamma)


def _hierarchical(model: GaussianDP | MonotoneDP | MonotoneFinite) -> str:
    """Why a check of the papers' prior would say nothing about this one, if that is so."""
    given = " and ".join(f"`{key}`" for key in hyperpriors(model) if getattr(model, key))
    return given and f"The check is for the papers' prior, which has no {given}."


def _labelled(conditions: Iterable[Condition], fixed_gamma: bool = False) -> Iterator[Condition]:
    reasons = _GUARANTEED | (_FIXED_GAMMA if fixed_gamma else {})
    for condition in conditions:
        why = reasons.get(condition.label)
        yield condition.at_best("true by construction", why) if why else condition


def _simulated(sizes: Sequence[int]) -> Sequence[int]:
    """The sizes that can be simulated in full or, if fewer than three can, three that can."""
    small = [n for n in sizes if n <= LARGEST_SAMPLE]
    return small if len(small) >= 3 else [LARGEST_SAMPLE // 10**k for k in (2, 1, 0)]
