"""Numbers as people write them."""

import math
from collections.abc import Mapping


def size_text(size: float) -> str:
    return f"{size:,.0f}" if size >= 1000 else f"{size:.4g}"


def brief(value: float) -> str:
    return f"{value:,.0f}" if 1000 <= value < 1e6 else f"{value:.3g}"


def number(value: float, digits: int = 3) -> str:
    return f"{round(value, digits) + 0.0:.{digits}f}" if math.isfinite(value) else "n/a"


def interval_text(interval: tuple[float, float], digits: int = 3) -> str:
    return f"[{number(interval[0], digits)}, {number(interval[1], digits)}]"


def estimate_text(value: float, interval: tuple[float, float], digits: int = 3) -> str:
    return f"{number(value, digits)} {interval_text(interval, digits)}"


def percent(share: float) -> str:
    return f"{float(f'{100 * share:.2g}'):g}%"


def value_text(value: object) -> str:
    """A setting or a parameter, with no needless digits."""
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(value_text, value))}]"
    return f"{value:.15g}" if isinstance(value, float) else str(value)


def same_value(one: object, other: object) -> bool:
    """But for rounding, as of 0.3 in np.arange(0.1, 0.5, 0.1)."""
    if (
        isinstance(one, float | int)
        and isinstance(other, float | int)
        and type(one + other) is float
    ):
        return math.isclose(one, other, rel_tol=1e-12) or (math.isnan(one) and math.isnan(other))
    return one == other


def parameters_text(parameters: Mapping[str, object]) -> str:
    return ", ".join(f"{name}={value_text(value)}" for name, value in parameters.items())


def printable(text: str) -> str:
    """Text that can be stored and printed, though it came from undecodable bytes."""
    return text.encode(errors="backslashreplace").decode()


def exp_text(log: float, digits: int = 4) -> str:
    """The number that has this log, though no float may hold it."""
    if not 700 < abs(log) < math.inf:
        return "n/a" if math.isnan(log) else f"{math.exp(log):.{digits}g}"
    exponent, rest = divmod(log / math.log(10), 1)
    return f"{10**rest:.{digits}g}e{exponent:+.0f}"
