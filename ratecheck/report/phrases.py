"""Phrases about sizes and slopes that suit a check's axis."""

from string import Formatter

from ratecheck.core.text import number, percent, size_text
from ratecheck.verdict.axis import Axis


def against(axis: Axis) -> str:
    """What slopes are taken against."""
    if axis.log_log:
        return f"log log(1/{axis.name})" if axis.to_zero else f"log log {axis.name}"
    return f"log {axis.name}"


def scale(axis: Axis) -> str:
    """The words that follow "slope", unless it is the usual one."""
    of = " of log(-log distance)" if axis.decay else ""
    return "" if axis == Axis() else f"{of} against {against(axis)}"


class Phrases(Formatter):
    """Fills a sentence, in which `{size:at}` becomes "n = 1,000" and `{further}` "larger sizes"."""

    def __init__(self, axis: Axis) -> None:
        self.axis = axis

    def __call__(self, sentence: str, **values: object) -> str:
        name, to_zero = self.axis.name, self.axis.to_zero
        own = {
            "further": f"smaller values of {name}" if to_zero else "larger sizes",
            "last": f"the {'smallest' if to_zero else 'largest'} {name}",
            "against": against(self.axis),
            "variable": name,
        }
        return self.format(sentence, **own | values)

    def format_field(self, value: float, spec: str) -> str:
        axis = self.axis
        match spec:
            case "at":
                return f"{axis.name} = {size_text(value)}"
            case "onward":
                return f"{axis.name} = {size_text(value)} {'down' if axis.to_zero else 'on'}"
            case "power":  # the sequence that has this slope
                logged = f"log(1/{axis.name})" if axis.to_zero else f"log({axis.name})"
                if axis.decay:
                    return f"exp(-c*{logged if axis.log_log else axis.name}^{value:.3f})"
                return f"{logged if axis.log_log else axis.name}^({value:.3f})"
            case "p":
                return "p < 0.0001" if value < 1e-4 else f"p = {value:.2g}"
            case "slope":
                return number(value)
            case "share":
                return percent(value)
        return format(value, spec)
