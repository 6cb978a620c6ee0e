"""Salomond's conditions (3a) to (3c), and Lemmas 3 and 4."""

from collections.abc import Iterator

import numpy as np

from ratecheck.conditions.evidence import Condition, Status, Subject
from ratecheck.conditions.monotone import MonotoneFamily, step_approximation
from ratecheck.models import MonotoneDP, MonotoneFinite
from ratecheck.theorems import Assumption

THIN = Subject("(3a)", "The base density is at most θᵗ near 0, for some t > 1.")
COUNT = Subject("(3b)", "The log probability of K atoms is of order −K log K.")
WEIGHTS = Subject("(3c)", "The weights' density is at least K⁻ᴷ cᴷ ∏ pᵃ.")
PIECES = Subject(
    "Lemma 3, pieces", "The step approximation has about 1/ε pieces.", "pieces × ε", "1/ε"
)
ERROR = Subject(
    "Lemma 3, KL", "Its KL divergence and second moment are about ε².", "max(KL, V₂) / ε²", "1/ε"
)
LEMMA_4 = Subject(
    "Lemma 4",
    "The log prior mass of the KL neighbourhood is about −log(1/ε)/ε, which is −n εₙ².",
    "−log mass / n εₙ²",
)
EPSILONS = np.geomspace(0.1, 1e-3, 15)
ROUNDING = 1e-3  # a truth that is itself a step function leaves a smaller ratio than this


def prior_conditions(model: MonotoneDP | MonotoneFinite) -> Iterator[Condition]:
    """These follow from the prior's formula, so nothing is simulated."""
    t = model.shape - 1
    thin = model.salomond_conditions()[Assumption.THIN_AT_ZERO]
    status: Status = "true by construction" if thin else "contradicted"
    reason = f"The prior's formula has t = {t:g}, which is `shape` less one."
    yield THIN.found(status, f"t = {t:g}", reason, quantity="t", value=t, passing_counts=False)
    if isinstance(model, MonotoneFinite):
        reason = "K is Poisson, and log K! is of order K log K."
        yield COUNT.found("true by construction", "K is Poisson", reason)
        reason = "A Dirichlet density with parameter d meets it with c = 1 / Γ(d) and a = d."
        yield WEIGHTS.found("true by construction", "Dirichlet weights", reason)


def lemma_3(family: MonotoneFamily) -> Iterator[Condition]:
    steps = [step_approximation(family.truth, epsilon) for epsilon in EPSILONS]
    pieces = np.array([len(atoms) for atoms, _ in steps])
    yield PIECES.bounded(1 / EPSILONS, pieces * EPSILONS).at_best(
        "true by construction", "The halving stops at a threshold that is set to give that many."
    )
    errors = np.array([max(family.divergences(theta)) for theta in steps])
    yield ERROR.bounded(1 / EPSILONS, errors / EPSILONS**2, ceiling=ROUNDING)
