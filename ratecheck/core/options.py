"""The options of a claim. Each is declared here, and every entry point takes it from here.

This module imports nothing heavy, since `ratecheck --help` needs it.
"""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any, Literal, NamedTuple, TypedDict, TypeVar, get_args

from annotated_types import Interval, MaxLen

F = TypeVar("F", bound=Callable[..., object])
Positive = Annotated[float, Interval(gt=0)]
Share = Annotated[float, Interval(gt=0, lt=1)]


class Default(NamedTuple):
    value: object


class ClaimOptions(TypedDict, total=False):
    """How a claimed rate is judged. Changing any of these needs no new fits.

    They are keywords of `Study`, `check_rate`, `assert_rate`, `fit_rate` and `fit_table`, keys of a
    study file, and options of `ratecheck slope`.

    Parameters
    ----------
    bound
        Whether the rate is an "upper" bound on the distance, a "lower" one, or "exact", which is both.
    tolerance
        How far the slope may exceed the predicted one. By default, a tenth of the rate's exponent.
    min_size
        The smallest size that is judged. State it in advance.
    max_size
        The largest size that is judged, or that a run may add.
    quantile
        Regress this quantile of each posterior, or its "mean". By default it is the root mean
        square, with draws capped at twice the upper quartile.
    log_of_mean
        Regress the log of the mean over replicates, not the mean of their logs.
    J
        One radius or several, in units of the rate, for which the posterior mass outside is shown.
    max_mass
        With one J, also claim that at the largest size the mean mass outside is at most this.
    variable
        Another name than n for the size, such as "h". Sizes may then be fractions, and the rate
        says which way the limit lies: "h^2" means that h tends to 0.
    grows
        Allow a bound that grows, such as "log(n)".
    log_scale
        The values are the natural logs of the distances, as they must be if those underflow.
    worst_over
        Judge the worst case at each size over these values, such as {"theta": [0, 0.1, 1]}. For a
        table or a grid, the name alone will do.
    limits
        Where each parameter that the rate scales with tends, such as {"d": "inf", "eps": 0}. By
        default, away from 1.

    Examples
    --------
    >>> from ratecheck import fit_rate
    >>> fit_rate([10, 100, 1000], [0.1, 0.011, 0.0012], "1/n", tolerance=0.2).tolerance
    0.2
    """

    bound: Annotated[Literal["upper", "lower", "exact"], Default("upper")]
    tolerance: Annotated[float | None, Interval(ge=0, le=1), Default(None)]
    min_size: Annotated[Positive | None, Default(None)]
    max_size: Annotated[Positive | None, Default(None)]
    quantile: Annotated[Share | Literal["mean"] | None, Default(None)]
    log_of_mean: Annotated[bool, Default(False)]
    J: Annotated[Sequence[Positive] | float, MaxLen(20), Default(())]
    max_mass: Annotated[Share | None, Default(None)]
    variable: Annotated[str, Default("n")]
    grows: Annotated[bool, Default(False)]
    log_scale: Annotated[bool, Default(False)]
    worst_over: Annotated[str | Mapping[str, Any] | None, Default(None)]
    limits: Annotated[Mapping[str, float | str] | None, Default(None)]


HINTS = ClaimOptions.__annotations__
DEFAULTS = {name: get_args(hint)[-1].value for name, hint in HINTS.items()}


def spelling_out_claim(function: F) -> F:
    """Show each option of `**claim` in the function's signature and help.

    An editor finds them through `Unpack[ClaimOptions]`. A notebook and the command line look here.
    """
    signature = inspect.signature(function)
    *own, _ = signature.parameters.values()
    options = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=hint)
        for name, default in DEFAULTS.items()
        for hint in get_args(HINTS[name])[:1]
    ]
    function.__signature__ = signature.replace(parameters=[*own, *options])  # type: ignore[attr-defined]
    function.__annotations__.update({each.name: each.annotation for each in options})
    if function.__doc__ and (described := inspect.getdoc(ClaimOptions)):
        entries = described.partition("----------\n")[2].partition("\n\n")[0]
        function.__doc__ = inspect.cleandoc(function.__doc__).replace(
            "**claim\n    Any of `ClaimOptions`.", entries
        )
    return function
