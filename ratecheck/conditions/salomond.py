"""Salomond's conditions (3a) to (3c), and Lemmas 3 and 4."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from ratecheck.conditions.evidence import Condition, Subject
from ratecheck.conditions.general import prior_mass
from ratecheck.conditions.monotone import MonotoneFamily, step_approximation
from ratecheck.theorems import salomond_1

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


def salomond_lemmas(family: MonotoneFamily, rng: Generator) -> Iterator[Condition]:
    for statement, met in family.model.salomond_conditions().items():
        text, label = statement.rsplit(", ", 1)
        yield Subject(label, f"{text[0].upper()}{text[1:]}.").found(
            "supported" if met else "contradicted", "By the prior's formula."
        )
    epsilons = np.geomspace(0.1, 1e-3, 15)
    steps = [step_approximation(family.truth, epsilon) for epsilon in epsilons]
    yield PIECES.exactly_bounded(
        1 / epsilons, np.array([len(atoms) for atoms, _ in steps]) * epsilons
    )
    yield ERROR.exactly_bounded(
        1 / epsilons, np.array([max(family.divergences(theta)) for theta in steps]) / epsilons**2
    )
    yield prior_mass(family, salomond_1(), family.mass_sizes, rng, LEMMA_4)
