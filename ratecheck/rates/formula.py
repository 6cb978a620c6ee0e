"""A parser for formulas, as statisticians type them. The text is never executed."""

import re
import unicodedata
from collections.abc import Callable, Collection, Mapping
from functools import reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ratecheck.core.arrays import Floats
from ratecheck.core.errors import InputError, unknown

MAX_LENGTH = 500
MAX_NESTING = 30

FUNCTIONS: dict[str, Callable[..., Floats]] = {
    "log": np.log,
    "ln": np.log,
    "loglog": lambda x: np.log(np.log(x)),
    "log2": np.log2,
    "log10": np.log10,
    "sqrt": np.sqrt,
    "exp": np.exp,
    "min": lambda *values: reduce(np.minimum, values),
    "max": lambda *values: reduce(np.maximum, values),
}
_CONSTANTS = {"pi": np.pi, "e": np.e}
_OPERATIONS: dict[str, Callable[..., Floats]] = {
    "+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "^": np.power,
    "negative": np.negative, **FUNCTIONS,
}  # fmt: skip
_SPELLINGS = {
    "**": "^", "−": "-", "–": "-", "×": "*", "·": "*", "√": " sqrt ", "\\cdot": "*", "\\times": "*",
    "\\left": "", "\\right": "", "\\,": " ", "\\": " ", "$": "",
    "{": "(", "}": ")", "[": "(", "]": ")",
}  # fmt: skip
_NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_TOKEN = re.compile(rf"{_NUMBER}|[^\W\d]\w*|\S")


class Formula(NamedTuple):
    """An operation on `operands` or, with none, a number or a name."""

    head: str
    operands: tuple["Formula", ...] = ()

    def evaluate(self, values: Mapping[str, ArrayLike]) -> Floats:
        if self.operands:
            return _OPERATIONS[self.head](*(each.evaluate(values) for each in self.operands))
        return np.asarray({**_CONSTANTS, **values}.get(self.head, self.head), dtype=float)

    @property
    def is_number(self) -> bool:
        return not self.operands and _is_number(self.head)


def parse_formula(text: str, names: Collection[str]) -> Formula:
    """The formula that `text` spells, in which `names` may appear."""
    if len(text) > MAX_LENGTH:
        raise InputError(f"the rate has {len(text):,} characters; the limit is {MAX_LENGTH}")
    plain = text
    for typed, meant in _SPELLINGS.items():
        plain = plain.replace(typed, meant)
    try:
        return _Parser([_as_meant(token, names) for token in _TOKEN.findall(plain)], names).whole()
    except InputError as error:
        raise InputError(f"cannot read the rate {text!r}: {error}") from None


def names_in(text: str, names: Collection[str]) -> set[str]:
    """Those of `names` that a formula uses."""
    return {_as_meant(token, names) for token in _TOKEN.findall(text)} & set(names)


def _as_meant(token: str, names: Collection[str]) -> str:
    """Letter case matters only between two names, and β stands for beta."""
    if token in names:
        return token
    if len(token) == 1 and unicodedata.name(token, "").startswith("GREEK"):
        token = greek_name(token)
    alike = [name for name in names if name.lower() == token.lower()]
    return alike[0] if len(alike) == 1 else token.lower()


def greek_name(letter: str) -> str:
    return unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")


def _is_number(token: str) -> bool:
    return re.fullmatch(_NUMBER, token) is not None


class _Parser:
    """Recursive descent. What two readers could read in two ways is refused."""

    def __init__(self, tokens: list[str], names: Collection[str]) -> None:
        self.tokens, self.names = tokens, names
        self.at = self.depth = 0

    def peek(self, ahead: int = 0) -> str:
        return self.tokens[self.at + ahead] if self.at + ahead < len(self.tokens) else ""

    def take(self) -> str:
        self.at += 1
        return self.peek(-1)

    def unexpected(self, token: str) -> InputError:
        if token == ",":
            return InputError("unexpected ','; write decimals with a point")
        return InputError(f"unexpected {token!r}" if token else "it ends too soon")

    def whole(self) -> Formula:
        formula = self.sum()
        if self.peek():
            raise self.unexpected(self.peek())
        return formula

    def sum(self) -> Formula:
        formula = self.product()
        while self.peek() in ("+", "-"):
            formula = Formula(self.take(), (formula, self.product()))
        return formula

    def product(self) -> Formula:
        formula, operator = self.signed(), "*"
        while True:
            if self.peek() in ("*", "/"):
                operator = self.take()
            elif not (self.peek() == "(" or self.peek()[:1].isalpha()):
                return formula
            elif operator == "/":
                raise InputError("'a/b c' is ambiguous; write a/(b c) or (a/b) c")
            formula = Formula(operator, (formula, self.signed()))

    def nested(self, part: Callable[[], Formula]) -> Formula:
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise InputError(f"it is nested more than {MAX_NESTING} deep")
        formula = part()
        self.depth -= 1
        return formula

    def signed(self) -> Formula:
        if self.peek() in ("+", "-"):
            sign, operand = self.take(), self.nested(self.signed)
            return operand if sign == "+" else Formula("negative", (operand,))
        base = self.nested(self.operand)
        return Formula("^", (base, exponent)) if (exponent := self.exponent()) else base

    def exponent(self) -> Formula | None:
        if self.peek() != "^":
            return None
        self.take()
        exponent = self.nested(self.signed)
        if _is_number(self.peek(-1)) and self.peek() == "/" and _is_number(self.peek(1)):
            raise InputError("put a fractional exponent in brackets, as in n^(-1/3)")
        return exponent

    def operand(self) -> Formula:
        token = self.take()
        if token == "(":
            return self.closed(self.sum())[0]
        if token in self.names or token in _CONSTANTS or _is_number(token):
            return Formula(token)
        if token in ("min", "max"):
            return self.extreme(token)
        if token == "frac":
            return Formula("/", (self.nested(self.operand), self.nested(self.operand)))
        if token in FUNCTIONS:
            return self.call(token)
        if token[:1].isalpha() or token[:1] == "_":
            raise unknown("name", token, [*self.names, *FUNCTIONS, *_CONSTANTS])
        raise self.unexpected(token)

    def closed(self, *inside: Formula) -> tuple[Formula, ...]:
        if (token := self.take()) != ")":
            raise self.unexpected(token) if token else InputError("a bracket is not closed")
        return inside

    def extreme(self, name: str) -> Formula:
        values = [self.sum()] if self.take() == "(" else []
        while values and self.peek() == ",":
            self.take()
            values.append(self.sum())
        if len(values) < 2:
            raise InputError(f"{name} needs two values or more, as in {name}(a, b)")
        return Formula(name, self.closed(*values))

    def call(self, name: str) -> Formula:
        """log(n), log n, log log n or log^2 n."""
        power = self.exponent()  # of the function's value, if one follows its name
        bare = self.peek() != "("
        value = Formula(name, (self.nested(self.operand),))
        if bare and self.peek() == "^":
            raise InputError(f"'{name} a^b' is ambiguous; write {name}(a)^b or {name}(a^b)")
        if bare and _is_number(self.peek(-1)) and self.peek() in self.names:
            raise InputError(f"put the argument of {name} in brackets")
        return Formula("^", (value, power)) if power else value
