"""One posterior for a user's data, with what is not given chosen from those data."""

import math
import re
import warnings
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from ratecheck import models
from ratecheck.core.arrays import Floats, column, grid_points, observations
from ratecheck.core.errors import InputError, unknown
from ratecheck.core.settings import Positive, Whole
from ratecheck.models.posterior import Posterior
from ratecheck.models.rise import find_rise
from ratecheck.models.sampling import Length
from ratecheck.processes import Exposure
from ratecheck.truths import Laplace, Normal, SciPy, Truth

KINDS = {
    "density": "Density",
    "deconvolution": "Density without the noise",
    "decreasing": "Decreasing density",
    "poisson": "Decreasing intensity",
    "censored": "Decreasing hazard",
    "monotone-finite": "Decreasing density",
    "polya-tree": "Density",
}
SMOOTH = ("density", "deconvolution")
BOUNDED = tuple(kind for kind in KINDS if kind not in SMOOTH)
ALSO_CALLED = {"gaussian-dp": "density", "monotone-dp": "decreasing"}
EPOCH, DAY = np.datetime64("1970-01-01", "s"), np.timedelta64(86_400, "s")

Bound = float | str | date | np.datetime64


@dataclass(frozen=True)
class DataFit:
    """What `fit_data` found. Dates are days since 1970.

    Attributes
    ----------
    posterior
        The model's `Posterior`, on a scale that starts at `origin`.
    notes
        Each choice that was made from the data.
    rise
        For a decreasing model, a sentence that says where the data plainly rise; else empty.
    origin, length
        For a model on an interval: its start and its length.
    x
        The values that were fitted, less `origin`. Of censored times, those of the events.
    exposure
        The `Exposure` of a counting process.

    Examples
    --------
    >>> found = fit_data("polya-tree", [1000.5, 1001.2, 1003.1], lower=1000, upper=1004, draws=50)
    >>> found.origin, found.curve([1001, 1002]).shape
    (1000.0, (1, 50, 2))
    """

    model: str
    posterior: Posterior
    x: Floats
    notes: tuple[str, ...]
    rise: str = ""
    origin: float = 0.0
    length: float = math.inf
    exposure: Exposure | None = None
    dated: bool = False

    def curve(self, grid: ArrayLike) -> Floats:
        """Draws of the density, intensity or hazard on the data's own scale: (chains, draws, grid)."""
        return self.posterior.curve(grid_points(_days(grid)[0]) - self.origin)


class _Request(Length):
    kind: str
    dated: bool
    lower: float | None
    upper: float | None
    exposure: Positive | None
    seed: Whole

    def shown(self, value: float) -> str:
        return str(as_dates(value)).removesuffix("T00:00:00") if self.dated else f"{value:.13g}"


def fit_data(
    model: str,
    x: ArrayLike,
    *,
    status: ArrayLike | None = None,
    lower: Bound | None = None,
    upper: Bound | None = None,
    noise: str | Truth | None = None,
    exposure: float | None = None,
    draws: int | None = None,
    seed: int = 0,
) -> DataFit:
    """Fit one posterior to your data, as `ratecheck fit` does.

    Unlike a model's own `fit`, it chooses the interval from the data, takes heavily tied values as
    rounded, and tests whether the data rise under a decreasing model.

    Parameters
    ----------
    model : str
        "density", "deconvolution", "decreasing", "poisson", "censored", "monotone-finite" or
        "polya-tree".
    x : array
        The data. For "poisson" they may be dates, and the intensity is then per day.
    status : array, optional
        For "censored": 1 for an event and 0 if censored, or 2 and 1.
    lower, upper : float or date, optional
        Where the support, or the period of observation, starts and ends.
    noise : str or Truth, optional
        For "density" and "deconvolution": "normal:SD", "laplace:SCALE", "rounding:STEP" or a law.
    exposure : float, optional
        For "poisson": how many units were watched, if not one.
    draws : int, optional
        Draws a chain. By default, as many as the diagnostics ask for.
    seed : int
        The seed of the chains.

    Returns
    -------
    DataFit
        Trust it only if its `posterior.converged` is true and its `rise` is empty.

    Examples
    --------
    >>> import numpy as np
    >>> p = np.random.default_rng(0).beta(1, 2, size=200)
    >>> found = fit_data("decreasing", p, draws=50)
    >>> found.notes[0]
    'The data are taken to lie in [0, 1]; --lower and --upper change that.'
    >>> found.rise
    ''
    >>> fit_data("decreasing", 1 - p, draws=50).rise.startswith("The data rise")
    True
    """
    kind, (values, dated) = kind_of(model), _days(x)
    for option, value, kinds in (
        ("status", status, ("censored",)),
        ("exposure", exposure, ("poisson",)),
        ("noise", noise, SMOOTH),
        ("lower", lower, BOUNDED),
        ("upper", upper, BOUNDED),
    ):
        if value is not None and kind not in kinds:
            raise InputError(f"--{option} does not apply to the model {kind}")
    if dated and kind != "poisson":
        raise InputError("dates can only be the event times of the model poisson")
    if kind == "deconvolution" and not noise:
        raise InputError("deconvolution needs --noise, such as normal:9.1 or laplace:0.5")
    low, high = _bound(lower, "--lower", dated), _bound(upper, "--upper", dated)
    request = _Request(
        kind=kind, dated=dated, lower=low, upper=high, exposure=exposure, seed=seed, draws=draws
    )
    data = observations(values)
    if not np.ptp(data) and kind in (*SMOOTH, "polya-tree"):
        raise InputError(f"every value is {data[0]:.15g}, so there is no density to fit")
    with warnings.catch_warnings(action="ignore"):  # the same things are among the notes
        if kind in SMOOTH:
            return _fit_smooth(data, _noise(noise) if isinstance(noise, str) else noise, request)
        return _fit_bounded(data, status, request)


def kind_of(model: str) -> str:
    """The key in `KINDS` for a model's name."""
    kind = ALSO_CALLED.get(model.lower(), model.lower())
    if kind not in KINDS:
        raise unknown("model", model, [*KINDS, *ALSO_CALLED])
    return kind


def as_dates(days: ArrayLike) -> NDArray[np.datetime64]:
    return EPOCH + np.rint(np.multiply(days, 86_400)).astype("timedelta64[s]")


def _days(x: ArrayLike) -> tuple[ArrayLike, bool]:
    """Dates as days since 1970, or anything else as it is; and whether they were dates."""
    if not (pd.api.types.is_list_like(x) and pd.api.types.infer_dtype(x).startswith("date")):
        return x, False
    times = pd.DatetimeIndex(pd.to_datetime(x, utc=True)).tz_localize(None)
    return (times.to_numpy() - EPOCH) / DAY, True


def _noise(text: str) -> Truth:
    form = r"(normal|gaussian|laplace|rounding)[:= ](\d*\.?\d+(?:e[-+]?\d+)?)"
    match = re.fullmatch(form, text.strip().lower())
    if not match or not 0 < (scale := float(match[2])) < math.inf:
        raise InputError(
            f"cannot read the noise {text!r}; write normal:SD, laplace:SCALE or rounding:STEP, "
            "with a positive number"
        )
    if match[1] == "rounding":
        return _rounding(scale)
    return Laplace(scale=scale) if match[1] == "laplace" else Normal(scale=scale)


def _rounding(step: float) -> Truth:
    return SciPy(distribution="uniform", loc=-step / 2, scale=step)


def _rounding_step(x: Floats, notes: list[str]) -> float:
    """The step that heavily tied values were rounded to."""
    values, counts = np.unique(x, return_counts=True)
    second, most = np.sort(counts)[-2:]
    if second <= 2 and len(values) > 10:
        raise InputError(
            f"{most:,} of the {len(x):,} values are exactly {values[counts.argmax()]:.15g}, and the "
            "others are not rounded. No density gives that; fit the other values alone"
        )
    common = values[counts >= second / 4]  # readers favour round numbers
    step = float(f"{np.median(np.diff(common)):.6e}")  # without the subtraction's error
    notes.append(
        f"The values have many ties, so they are taken as rounded to a step of {step:.6g}."
    )
    return step


def _fit_smooth(x: Floats, noise: Truth | None, request: _Request) -> DataFit:
    """Where the posterior is a spike on each tied value, the values are taken as rounded."""
    from ratecheck.models.gaussian.ties import TooManySpikes

    notes: list[str] = []
    with suppress(TooManySpikes):
        posterior = models.GaussianDP(noise=noise).fit(x, rng=request.seed, draws=request.draws)
        if not posterior.spiked:
            return DataFit(request.kind, posterior, x, posterior.notes)
    rounded = models.GaussianDP(noise=_rounding(_rounding_step(x, notes)))
    posterior = rounded.fit(x, rng=request.seed, draws=request.draws)
    return DataFit(request.kind, posterior, x, (*notes, *posterior.notes))


def _events(x: Floats, status: ArrayLike | None, notes: list[str]) -> NDArray[np.bool_]:
    codes = column([] if status is None else status, "status")
    event = 2 if (codes == 2).any() else 1
    if len(codes) != len(x) or not np.isin(codes, (event - 1, event)).all():
        raise InputError("each time needs a status: 1 for an event and 0 if censored, or 2 and 1")
    if not (events := codes == event).any():
        raise InputError("every time is censored, so there is no hazard to fit")
    notes.append(
        f"In the status, {event} is an event and {event - 1} is censored"
        f"{', as in R’s survival package' if event == 2 else ''}: {events.sum():,} events."
    )
    return events


def _fit_bounded(x: Floats, status: ArrayLike | None, request: _Request) -> DataFit:
    kind, shown = request.kind, request.shown
    notes: list[str] = []
    observed = _events(x, status, notes) if kind == "censored" else slice(None)
    tied = kind == "polya-tree" and len(np.unique(x)) < 0.8 * len(x)
    step = _rounding_step(x, notes) if tied else 0.0
    calendar = request.dated or (kind == "poisson" and bool(x.min() > np.ptp(x) > 1))  # as years
    whole = kind == "poisson" and not (x % 1).any() and (calendar or x.min() == 0)
    lower, upper = _interval(x, request, calendar, (step / 2, 1 if whole else step / 2))
    span = f"[{shown(lower)}, {shown(upper)}]"
    notes.append(f"The data are taken to lie in {span}; --lower and --upper change that.")
    x, length = x - lower, upper - lower
    if whole:
        x = (x + np.minimum(x + 1, length)) / 2
        unit = "day" if request.dated else "unit of time"
        notes.append(f"Each event is put in the middle of its {unit}.")
    if step:  # the tree has no model of noise, so the rounding is undone at random
        low, high = np.maximum(x - step / 2, 0), np.minimum(x + step / 2, length)
        x = np.random.default_rng([request.seed, 1]).uniform(low, high)
        notes.append("Each is put at a random place within its step.")

    if kind == "polya-tree":
        tree = models.PolyaTree(upper=length).fit(x, rng=request.seed, draws=request.draws or 400)
        return DataFit(kind, tree, x, tuple(notes), origin=lower, length=length)
    events = x[observed]
    if (at_start := np.count_nonzero(events == 0)) > 1 or at_start == len(events):
        raise InputError(
            f"{at_start:,} of the values are exactly {shown(lower)}, where the interval "
            "starts, so the posterior is improper. If they were rounded, give a --lower that is "
            "half a step below"
        )
    if kind == "censored" and at_start:
        raise InputError(
            f"an event is at {shown(lower)}, before any time at risk. If it was "
            "rounded, give a --lower that is half a step below"
        )
    watched = Exposure([0, length], request.exposure or 1) if kind == "poisson" else None
    exposure = Exposure.at_risk(x) if kind == "censored" else watched
    if kind == "monotone-finite":
        fit = models.MonotoneFinite(upper=length).fit
    else:
        fit = partial(models.MonotoneDP(upper=length).fit, exposure=exposure)
    posterior, rise = fit(events, rng=request.seed, draws=request.draws), ""
    start = x.min() if request.lower is None and lower else 0.0  # our own margin is no rise
    if (found := find_rise(events, start, exposure)) is not None:
        digits = 0 if request.dated and length > 100 else 2 - math.floor(math.log10(found[1, 1]))
        earlier, later = (f"[{shown(a)}, {shown(b)}]" for a, b in found.round(digits) + lower)
        rise = (
            f"The data rise: they are plainly more frequent in {later} than in {earlier}. "
            "A decreasing model cannot show that, so its fit is wrong. Check --lower, or fit another model."
        )
    said = *notes, *posterior.notes
    return DataFit(kind, posterior, events, said, rise, lower, length, exposure, request.dated)


def _interval(
    x: Floats, request: _Request, calendar: bool, margins: tuple[float, float]
) -> tuple[float, float]:
    """It starts at 0, unless the data lie far from there. `margins` make room for their rounding."""
    least, most = float(x.min()), float(x.max())
    lower, upper = min(0.0, least - margins[0]) if least >= 0 else 0.0, most + margins[1]
    if calendar:
        lower, upper = math.floor(least), math.ceil(upper)
    elif request.kind != "censored" and least > 10 * (most - least) > 0:
        unit = 10.0 ** (math.floor(math.log10(most - least)) - 1)
        lower = (math.ceil((least - margins[0]) / unit) - 1) * unit
    elif 0.9 < upper < 1:
        upper = 1.0
    lower = lower if request.lower is None else request.lower
    upper = upper if request.upper is None else request.upper
    if not (lower <= least and most <= upper and lower < upper):
        a, b, c, d = map(request.shown, (least, most, lower, upper))
        raise InputError(
            f"the data run from {a} to {b}, outside [{c}, {d}]; set --lower and --upper"
        )
    return float(lower), float(upper)


def _bound(given: Bound | None, option: str, dated: bool) -> float | None:
    if given is None:
        return None
    if dated:
        day = pd.to_datetime([str(given)], format="ISO8601", errors="coerce", utc=True)
        if day.isna().any():
            raise InputError(f"the data are dates, so give {option} as one, such as 2024-01-31")
        return float(np.asarray(_days(day)[0])[0])
    with suppress(ValueError):
        if math.isfinite(value := float(str(given))):
            return value
    raise InputError(f"{option} is {given!r}; the data are numbers, so it must be a finite one")
