"""The parts of a formula: its terms, its logarithm, and the names that it scales with."""

from collections.abc import Iterator, Mapping
from itertools import islice, product

import numpy as np
from numpy.typing import ArrayLike

from ratecheck.core.arrays import Floats
from ratecheck.rates.formula import Formula

MOST_TERMS = 16


def terms(formula: Formula, values: Mapping[str, ArrayLike]) -> list[Formula]:
    """The terms of which it is the largest, up to constants. A sum and a maximum have the same."""
    return list(islice(_terms(formula, values, largest=True), MOST_TERMS))


def _terms(
    formula: Formula, values: Mapping[str, ArrayLike], *, largest: bool
) -> Iterator[Formula]:
    """Under a division or a negative power, it is a minimum that has terms."""
    head, operands = formula
    if head in (("+", "max") if largest else ("min",)) and all(
        np.all(each.evaluate(values) > 0) for each in operands
    ):
        for each in operands:
            yield from _terms(each, values, largest=largest)
    elif head in ("*", "/", "sqrt"):
        sides = zip(operands, (largest, largest != (head == "/")), strict=False)
        parts = (islice(_terms(each, values, largest=side), MOST_TERMS) for each, side in sides)
        yield from (Formula(head, each) for each in product(*parts))
    elif head == "^":
        side = largest == bool(np.all(operands[1].evaluate(values) > 0))
        for base in _terms(operands[0], values, largest=side):
            yield Formula(head, (base, operands[1]))
    else:
        yield formula


def log_value(formula: Formula, values: Mapping[str, ArrayLike]) -> Floats:
    """It exists where the value itself underflows, as exp(-n) soon does."""
    head, operands = formula
    plain = np.log(formula.evaluate(values))
    if np.all(np.abs(plain) < 700) or head not in ("exp", "^", "*", "/"):
        return plain
    if head == "exp":
        return operands[0].evaluate(values)
    first = log_value(operands[0], values)
    if head == "^":
        return first * operands[1].evaluate(values)
    return first + log_value(operands[1], values) * (1 if head == "*" else -1)


def scaling_names(formula: Formula) -> set[str]:
    """The names that stand outside every exponent."""
    head, operands = formula
    outside = operands[: {"^": 1, "exp": 0}.get(head, len(operands))]
    return set().union(*map(scaling_names, outside)) if operands else {head}


def exponents_with(name: str, formula: Formula) -> list[Formula]:
    """Each E of an exp(E) or e^E in which the name stands."""
    head, operands = formula
    if head == "exp" or (head == "^" and operands[0] == Formula("e")):
        return [operands[-1]] if name in scaling_names(operands[-1]) else []
    return [found for each in operands for found in exponents_with(name, each)]
