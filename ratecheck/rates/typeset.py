"""A formula as mathematics: MathML for pages, and LaTeX for papers."""

import html
import re
import unicodedata
from typing import NamedTuple

from ratecheck.rates.formula import FUNCTIONS, Formula, greek_name

GREEK = {greek_name(letter): letter for letter in "αβγδεζηθικλμνξπρστυφχψω"}
_SIGNS = {
    "−": "-",
    "×": r"\times",
    "≤": r"\le",
    "≥": r"\ge",
    "∞": r"\infty",
    "²": "^2",
    "µ": r"\mu",
}
_SPECIAL = (
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | {letter: f"$\\{word}$" for word, letter in GREEK.items()}
    | {letter: f"$\\{greek_name(letter).title()}$" for letter in "ΓΔΘΛΞΠΣΦΨΩ"}
    | {sign: f"${tex}$" for sign, tex in _SIGNS.items()}
)
_BINDING = {"=": 0, "+": 1, "-": 1, "negative": 1, "*": 2, "/": 2, "^": 4}
_CALL, _ATOM = 3, 5


class _Notation(NamedTuple):
    """Templates for each construct."""

    number: str
    function: str
    operator: str
    space: str
    minus: str
    brackets: str
    power: str
    root: str


_LATEX = _Notation(
    "{}", r"\mathop{{\mathrm{{{}}}}}", "{}", r"\,", "-", "({})", "{{{}}}^{{{}}}", r"\sqrt{{{}}}"
)
_MATHML = _Notation(
    "<mn>{}</mn>",
    "<mi>{}</mi>",
    '<mo lspace="0.05em" rspace="0.05em">{}</mo>',
    '<mspace width="0.17em"></mspace>',
    "−",
    '<mo stretchy="false">(</mo>{}<mo stretchy="false">)</mo>',
    "<msup><mrow>{}</mrow><mrow>{}</mrow></msup>",
    "<msqrt>{}</msqrt>",
)
_PLAIN = _Notation("{}", "{}", "{}", " ", "-", "({})", "{}^({})", "sqrt({})")


def plain(formula: Formula) -> str:
    return _set(formula, _PLAIN)


def latex(formula: Formula) -> str:
    return _set(formula, _LATEX)


def latex_text(text: str) -> str:
    """Text that pdflatex prints as it is. A letter that it lacks is given by its code."""
    return "".join(
        _SPECIAL.get(letter) or (letter if _is_latin(letter) else f"[U+{ord(letter):04X}]")
        for letter in unicodedata.normalize("NFC", " ".join(text.split()))
    )


def _is_latin(letter: str) -> bool:
    """ASCII, or one of its letters with an accent that LaTeX knows in its default fonts."""
    latin = r"[ -~]([\u0300-\u0308\u030a-\u030c\u0327])?|[ßøØæÆłŁ–—]"
    return bool(re.fullmatch(latin, unicodedata.normalize("NFD", letter)))


def mathml(formula: Formula) -> str:
    return f"<math>{_set(formula, _MATHML)}</math>"


def _set(formula: Formula, notation: _Notation, binding: int = 0) -> str:
    """In brackets, unless it binds at least as tightly as `binding`."""
    head, operands = formula
    own = _BINDING.get(head, _ATOM if head == "sqrt" else _CALL) if operands else _ATOM
    text = _operation(formula, notation) if operands else _leaf(formula, notation)
    return text if own >= binding else notation.brackets.format(text)


def _operation(formula: Formula, notation: _Notation) -> str:
    head, operands = formula
    first, last = operands[0], operands[-1]
    sign = notation.operator.format(notation.minus if head in ("-", "negative") else head)
    if head == "negative":
        return sign + _set(first, notation, 2)
    if head in ("+", "-", "="):
        return _set(first, notation) + sign + _set(last, notation, 2)
    if head == "^":
        return notation.power.format(_set(first, notation, _ATOM), _set(last, notation))
    if head == "sqrt":
        return notation.root.format(_set(first, notation))
    if head in FUNCTIONS:
        inside = notation.operator.format(",").join(_set(each, notation) for each in operands)
        bare = len(operands) == 1 and not first.operands
        argument = notation.space + inside if bare else notation.brackets.format(inside)
        return notation.function.format(head) + argument
    leading_minus = first.head == "negative"  # -a/b needs no brackets
    if head == "/":
        return _set(first, notation, 1 if leading_minus else 2) + sign + _set(last, notation, 3)
    left = _set(first, notation, 1 if leading_minus else 3 if first.head == "/" else 2)
    right = _set(last, notation, 3)
    digit_follows = last.is_number or (last.head == "^" and last.operands[0].is_number)
    if digit_follows or (first.operands and first.head in FUNCTIONS):
        return left + notation.operator.format(r"\cdot " if notation is _LATEX else "·") + right
    return left + notation.space + right


def _leaf(formula: Formula, notation: _Notation) -> str:
    name = formula.head
    if formula.is_number:
        return notation.number.format(f"{float(name):.4g}" if "." in name else name)
    if notation is _PLAIN:
        return GREEK.get(name, name)
    if notation is _MATHML:
        return f"<mi>{html.escape(GREEK.get(name, name))}</mi>"
    name = {letter: word for word, letter in GREEK.items()}.get(name, name)
    if name in GREEK:
        return f"{{\\{name}}}"
    return name if re.fullmatch("[A-Za-z]", name) else rf"\textit{{{latex_text(name)}}}"
