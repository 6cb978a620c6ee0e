"""Contraction rates: the sequence eps_n that a claim is about."""

import inspect
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from ratecheck.core.arrays import Floats
from ratecheck.core.errors import InputError
from ratecheck.core.text import size_text
from ratecheck.rates.formula import Formula, names_in, parse_formula
from ratecheck.rates.terms import exponents_with, log_value, scaling_names, terms

Exponents = tuple[float, float] | tuple[None, None]
FREE = "c"  # the unknown constant of an exponential rate
FAR = 1e40  # a size at which the slowest term rules, whatever the constants


@dataclass(frozen=True)
class Rate:
    """A sequence eps_n, which in the limit behaves like n^power * log(n)^log_power.

    Make one with `Rate.parse` or `Rate.of`, and call it with sizes to get its values.

    Attributes
    ----------
    text : str
        The formula as it was given.
    power : float or None
        Its power of n, and `log_power` that of log n. Both are None for a sequence of another form.
    source : str
        The theorem that the rate is from, if any.
    unmet : tuple of str
        Those of that theorem's `assumptions` that the case at hand does not meet.
    caveat : str
        A sentence on any part of the rate that is not the source's own.

    Examples
    --------
    >>> rate = Rate.parse("(n/log n)^(-1/3)")
    >>> round(rate.power, 3), round(rate.log_power, 3), round(float(rate(1000)), 3)
    (-0.333, 0.333, 0.19)
    """

    text: str
    formula: Formula | None = field(repr=False, compare=False)
    power: float | None
    log_power: float | None
    source: str = ""
    assumptions: tuple[str, ...] = ()
    unmet: tuple[str, ...] = ()
    pending: tuple[str, ...] = ()  # those of `unmet` that are met once (2.1) is supported
    caveat: str = ""
    variable: str = "n"
    to_zero: bool = False  # the limit is that of the variable tending to 0
    parameters: tuple[tuple[str, float], ...] = ()
    table: tuple[tuple[float, float], ...] = ()  # (size, value), for a rate given as a function
    vanishing: bool = False  # it is o(1): the distance tends to 0, at any speed
    decay: "Rate | None" = None  # for exp(-c g(n)) with c unknown, the rate 1 / g(n)

    @classmethod
    def parse(cls, text: str, variable: str = "n", **parameters: float) -> "Rate":
        """Read a formula such as "(n/log n)^(-1/3)", or "n^(-beta)" with `beta=0.4`."""
        return _parsed(text, variable, parameters)

    @classmethod
    def of(cls, power: float, log_power: float = 0.0) -> "Rate":
        """The rate n^power * log(n)^log_power."""
        return cls.parse(_spelt(power, log_power, "n", "n"))

    @property
    def logarithmic(self) -> bool:
        """Whether the rate is a power of log n alone, and so is judged against log log n."""
        return self.power == 0 and self.log_power != 0

    @property
    def terms(self) -> list["Rate"]:
        """Those of a sum or a maximum, the slowest first. Each has a constant of its own."""
        if not self.formula or self.table:
            return [self]
        far = np.float64(1 / FAR if self.to_zero else FAR)
        with np.errstate(all="ignore"):
            found = [replace(self, formula=each) for each in terms(self.formula, self._names(far))]
        return sorted(map(_with_exponents, found), key=lambda term: -term._logs(far))

    @property
    def scales_with(self) -> set[str]:
        """Its parameters that stand outside the exponents."""
        return scaling_names(self.formula) & dict(self.parameters).keys() if self.formula else set()

    def at(self, name: str, value: float) -> "Rate":
        """With another value of one parameter."""
        return replace(self, parameters=(*self.parameters, (name, float(value))))

    def __call__(self, n: ArrayLike) -> Floats:
        return np.exp(self.log(n))

    def log(self, n: ArrayLike) -> Floats:
        sizes = np.asarray(n, dtype=float)
        logs = self._logs(sizes)
        if (bad := ~np.isfinite(logs)).any():
            raise InputError(
                f"the rate {self.text} is not positive and finite at {self.variable} = "
                f"{size_text(sizes[bad][0])}; it must be so at every size"
            )
        return logs

    def _names(self, sizes: ArrayLike) -> dict[str, ArrayLike]:
        return {FREE: 1.0, **dict(self.parameters), self.variable: sizes}

    def _logs(self, sizes: Floats | np.float64) -> Floats:
        with np.errstate(all="ignore"):
            if self.table:
                x, y = np.log(self.table).T
                return np.interp(np.log(sizes), x, y, left=np.nan, right=np.nan)
            logs = log_value(self.formula, self._names(sizes)) if self.formula else 0
            return np.broadcast_to(logs, sizes.shape).astype(float)

    def __str__(self) -> str:
        return self.text


RateLike = Rate | str | Callable[..., float]


def as_rate(
    rate: RateLike,
    sizes: ArrayLike,
    *,
    variable: str = "n",
    grows: bool = False,
    parameters: Mapping[str, object] | None = None,
) -> Rate:
    """The rate that a user means, checked at the sizes where it will be used."""
    sizes, named = np.unique(np.asarray(sizes, dtype=float)), by_last_part(parameters or {})
    if isinstance(rate, str):
        numbers = {key: float(value) for key, value in named.items() if isinstance(value, Real)}
        rate = _parsed(rate, variable, numbers)
    elif not callable(rate):
        raise InputError(
            f"the rate must be text such as 'n^(-1/2)' or a function of n, not {rate!r}"
        )
    elif not isinstance(rate, Rate):
        rate = _tabulated(rate, sizes, variable, named)
    elif rate.variable != variable:
        raise InputError(f"the rate {rate} is in {rate.variable}, and the variable is {variable}")

    smallest, largest = (rate.decay or rate).log(sizes)[[0, -1]]
    if variable != "n":  # the limit lies where the bound is smallest, or largest if it grows
        by_sizes = smallest == largest or (grows and sizes[-1] <= 1)
        to_zero = sizes[-1] <= 1 if by_sizes else (largest > smallest) != grows
        rate = _with_exponents(replace(rate, to_zero=bool(to_zero)))
    elif largest > smallest and not grows and (rate.power or 0, rate.log_power or 1) > (0, 0):
        raise InputError(
            f"the rate {rate.text} grows with n; a contraction rate has a negative exponent, as in "
            "n^(-1/3). For a bound that is meant to grow, set `grows` (--grows for a table)"
        )
    return rate


def by_last_part(parameters: Mapping[str, object]) -> dict[str, object]:
    """A formula calls truth.beta `beta`, unless another name ends in the same way."""
    ends = [name.rpartition(".")[2] for name in parameters]
    return {
        re.sub(r"\W", "_", end if ends.count(end) == 1 else name): value
        for end, (name, value) in zip(ends, parameters.items(), strict=True)
    }


def _parsed(text: str, variable: str, parameters: Mapping[str, float]) -> Rate:
    if re.fullmatch(r"o(_[pP])?\(1\)", "".join(text.split())):
        return Rate("o(1)", None, 0.0, 0.0, variable=variable, vanishing=True)
    names = [variable, *parameters]
    free = FREE not in names and names_in(text, [*names, FREE]) - set(names)
    formula = parse_formula(text, [*names, *(free or ())])
    numbers = tuple((name, float(value)) for name, value in parameters.items())
    rate = Rate(text.strip(), formula, None, None, variable=variable, parameters=numbers)
    if not free:
        return _with_exponents(rate)
    if len(exponents := exponents_with(FREE, formula)) != 1:
        raise InputError(
            f"cannot read the rate {text!r}: an unknown c belongs in an exponential, as in exp(-c*n). "
            "A constant factor is always free, and needs no name"
        )
    inverse = Formula("/", (Formula("-1"), *exponents))
    return replace(rate, decay=_with_exponents(replace(rate, formula=inverse)))


def _tabulated(
    function: Callable[..., float], sizes: Floats, variable: str, parameters: dict[str, object]
) -> Rate:
    """A user's function is called once at each size, with those parameters that it takes."""
    if parameters:
        takes = inspect.signature(function).parameters
        if not any(each.kind is each.VAR_KEYWORD for each in takes.values()):
            parameters = {name: value for name, value in parameters.items() if name in takes}
    table = []
    for n in sizes.tolist():
        try:
            table.append((n, float(function(int(n) if n.is_integer() else n, **parameters))))
        except Exception as error:
            raise InputError(
                f"the rate function fails at {variable} = {size_text(n)}: {error!r}"
            ) from error
    return tabulated_rate(tuple(table), variable)


def tabulated_rate(table: tuple[tuple[float, float], ...], variable: str) -> Rate:
    """The rate with these values, written as a formula if one of the usual form gives them."""
    text = f"the given function of {variable}"
    return _with_exponents(Rate(text, None, None, None, variable=variable, table=table))


def _with_exponents(rate: Rate) -> Rate:
    if rate.decay:
        return replace(rate, decay=_with_exponents(replace(rate.decay, to_zero=rate.to_zero)))
    if not rate.table:
        for digits in (40, 8):  # a high order may underflow at the first
            far = 10 ** (np.linspace(digits, 2 * digits, 9) * (-1 if rate.to_zero else 1))
            if (found := _exponents(far, rate._logs(far)))[0] is not None:
                break
        return replace(rate, power=found[0], log_power=found[1])

    sizes, values = np.array(rate.table).T
    power, log_power = _exponents(sizes, rate._logs(sizes))
    if power is None or log_power is None:
        return rate
    inside = f"1/{rate.variable}" if rate.to_zero else rate.variable
    text = _spelt(power, log_power, rate.variable, inside)
    constants = values / (sizes**power * np.abs(np.log(sizes)) ** log_power)
    # Any three values fit some pair of exponents, so those must then be round ones.
    if np.ptp(np.log(constants)) < 1e-6 and (len(sizes) > 3 or "." not in text):
        text = text if abs(constants[0] - 1) < 1e-6 else f"{constants[0]:.4g} * {text}"
        formula = parse_formula(text, [rate.variable])
        return replace(rate, text=text, formula=formula, power=power, log_power=log_power)
    return replace(rate, power=0.0, log_power=log_power) if power == 0 else rate


def _exponents(sizes: Floats, logs: Floats) -> Exponents:
    """The powers of n and of |log n| that give these logs, if any do."""
    with np.errstate(all="ignore"):
        x = np.log(sizes)
        design = np.column_stack([np.ones_like(sizes), x, np.log(np.abs(x))])
    if not (np.isfinite(logs).all() and np.isfinite(design).all()):
        return None, None
    coefficients = np.linalg.lstsq(design, logs)[0]
    if np.abs(design @ coefficients - logs).max() > 0.01:
        return None, None
    power, log_power = coefficients[1:].round(9) + 0.0
    if abs(power) < 0.005 * abs(log_power) or abs(power) < 1e-6:  # as in log(n + 1) or log log n
        power = 0.0
    return float(power), float(log_power) if abs(log_power) > 1e-6 else 0.0


def _spelt(power: float, log_power: float, variable: str, logged: str) -> str:
    factors = [(base, p) for base, p in ((variable, power), (f"log({logged})", log_power)) if p]
    return " * ".join(f"{base}^({_exponent_text(p)})" for base, p in factors) or "1"


def _exponent_text(exponent: float) -> str:
    fraction = Fraction(exponent).limit_denominator(100)
    return str(fraction) if abs(fraction - exponent) < 1e-7 else f"{exponent:.9g}"
