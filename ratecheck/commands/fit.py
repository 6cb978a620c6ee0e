"""The `fit` command: one posterior on a user's data."""

import math
import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ratecheck.arrays import Floats
from ratecheck.commands.console import console
from ratecheck.errors import InputError, unknown
from ratecheck.models import GaussianDP, Model, MonotoneDP, MonotoneFinite, PolyaTree, Posterior
from ratecheck.models.gaussian.ties import SPIKES
from ratecheck.processes import Exposure
from ratecheck.report.fitted import Fitted, write_fit
from ratecheck.tables.layout import ROW_NUMBER
from ratecheck.tables.numbers import find_column, is_numeric, listing, numbers, simplified
from ratecheck.tables.reading import read_table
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
ALSO_CALLED = {GaussianDP.name: "density", MonotoneDP.name: "decreasing"}
STATUS = re.compile(r"status|events?|observed|dead|death|died|delta|failed|failure")


@dataclass(frozen=True)
class Request:
    """The command's options."""

    columns: Sequence[str]
    status: str | None
    lower: float | None
    upper: float | None
    noise: str | None
    exposure: float | None
    seed: int
    draws: int | None


def fit(name: str, path: Path, request: Request, out: Path | None) -> int:
    kind = ALSO_CALLED.get(name.lower(), name.lower())
    if kind not in KINDS:
        raise unknown("model", name, [*KINDS, *ALSO_CALLED])
    smooth = kind in ("density", "deconvolution")
    allowed = {
        "status": kind == "censored",
        "exposure": kind == "poisson",
        "noise": smooth,
        "lower": not smooth,
        "upper": not smooth,
    }
    for option, applies in allowed.items():
        if getattr(request, option) is not None and not applies:
            raise InputError(f"--{option} does not apply to the model {kind}")
    if kind == "deconvolution" and not request.noise:
        raise InputError("deconvolution needs --noise, such as normal:9.1 or laplace:0.5")

    frame = read_table(path)
    status = _status_column(frame, request.status) if kind == "censored" else None
    label, x = _values(frame.drop(columns=[status] if status else []), request.columns)
    notes = [f"Read {len(x):,} values of {label!r} from {path.name}."]
    with warnings.catch_warnings(action="ignore"):  # the same things are printed as notes
        if smooth:
            fitted = _smooth(x, request, notes)
        else:
            fitted = _bounded(kind, x, _observed(frame, status) if status else None, request, notes)
    posterior, origin, grid, empirical = fitted
    result = Fitted(
        f"{KINDS[kind]} of {label}",
        label,
        posterior,
        origin,
        grid,
        empirical,
        (*notes, *posterior.notes),
    )
    folder = out or Path("ratecheck-results", f"{path.stem}-{kind}")
    for line in (
        *result.notes,
        result.convergence,
        f"Report: {write_fit(result, folder, keep=[path])}",
    ):
        console().print(line)
    return 0 if posterior.converged else 3


def _values(frame: Any, names: Sequence[str]) -> tuple[str, Floats]:
    """The named column, the mean of several, or the only one that could be the data."""
    chosen = [find_column(frame, name) for name in names]
    if not chosen:
        chosen = [
            name
            for name in frame
            if is_numeric(frame[name]) and not ROW_NUMBER.fullmatch(simplified(name))
        ]
        chosen = [name for name in chosen if simplified(name) in ("time", "times")] or chosen
        if len(chosen) != 1:
            raise InputError(f"name the data's column with --column. {listing(frame)}")
    x = np.mean([numbers(frame, name) for name in chosen], axis=0)
    if (missing := ~np.isfinite(x)).any():
        raise InputError(
            f"line {frame.index[missing.argmax()]} has a missing value (NaN), of {missing.sum():,} in all"
        )
    return chosen[0] if len(chosen) == 1 else f"the mean of {', '.join(chosen)}", x


def _status_column(frame: Any, name: str | None) -> str:
    found = (
        [find_column(frame, name)]
        if name
        else [c for c in frame if STATUS.fullmatch(simplified(c))]
    )
    if len(found) != 1:
        raise InputError(
            f"name the column that is 1 for an event and 0 if censored with --status. {listing(frame)}"
        )
    return found[0]


def _observed(frame: Any, status: str) -> Any:
    words = (
        frame[status].astype(str).str.strip().str.lower().str.replace(r"[.,]0*$", "", regex=True)
    )
    flags = words.map({"1": 1, "true": 1, "yes": 1, "0": 0, "false": 0, "no": 0})
    if flags.isna().any():
        line = flags.isna().idxmax()
        raise InputError(
            f"line {line}: {status!r} is {frame[status][line]!r}; it must be 1 for an event, 0 if censored"
        )
    return flags.to_numpy(bool)


def _noise(text: str) -> Truth:
    match = re.fullmatch(
        r"(normal|gaussian|laplace|rounding)[:= ](\d*\.?\d+(?:e-?\d+)?)", text.strip().lower()
    )
    if not match:
        raise InputError(
            f"cannot read the noise {text!r}; write normal:SD, laplace:SCALE or rounding:STEP"
        )
    scale = float(match[2])
    if match[1] == "rounding":
        return SciPy(distribution="uniform", loc=-scale / 2, scale=scale)
    return Laplace(scale=scale) if match[1] == "laplace" else Normal(scale=scale)


def _fit(model: Any, x: Floats, request: Request, **more: Any) -> Posterior:
    if isinstance(model, Model) and not model.is_compiled():
        console(stderr=True).print(f"Compiling the {model.name} sampler. This happens once.")
    return model.fit(
        x,
        rng=request.seed,
        **more,
        **({"draws": request.draws} if request.draws is not None else {}),
    )


Result = tuple[Posterior, float, Floats, tuple[Floats, Floats]]  # see `Fitted`


def _smooth(x: Floats, request: Request, notes: list[str]) -> Result:
    posterior = _fit(GaussianDP(noise=_noise(request.noise) if request.noise else None), x, request)
    if SPIKES in posterior.notes:
        values, counts = np.unique(x, return_counts=True)
        common = values[counts >= np.sort(counts)[-2:].min() / 4]  # readers favour round numbers
        step = float(np.median(np.diff(common)))
        notes.append(
            f"The values have many ties, so they are taken as rounded to a step of {step:.6g}."
        )
        posterior = _fit(
            GaussianDP(noise=_noise(f"rounding:{step:.6e}".replace("+", ""))), x, request
        )
    margin = 3 * float(np.median(posterior.trace["sigma"]))
    heights, edges = np.histogram(x, min(round(2 * len(x) ** 0.45), 100), density=True)
    return posterior, 0.0, np.linspace(x.min() - margin, x.max() + margin, 400), (heights, edges)


def _bounded(kind: str, x: Floats, observed: Any, request: Request, notes: list[str]) -> Result:
    dated = kind == "poisson" and x.min() > np.ptp(x) > 1  # such as years, which do not start at 0
    lower = request.lower if request.lower is not None else math.floor(x.min()) if dated else 0.0
    upper = (
        request.upper
        if request.upper is not None
        else math.ceil(x.max())
        if dated or 0.9 < x.max() < 1
        else x.max()
    )
    if not lower <= x.min() <= x.max() <= upper:
        raise InputError(
            f"the data run from {x.min():g} to {x.max():g}, outside [{lower:g}, {upper:g}]; "
            "set --lower and --upper"
        )
    notes.append(
        f"The data are taken to lie in [{lower:g}, {upper:g}]; --lower and --upper change that."
    )
    x, length = x - lower, upper - lower
    edges = np.linspace(0, length, min(round(1.5 * len(x) ** 0.45), 100) + 1)

    if kind in ("poisson", "censored"):
        events = x[observed] if kind == "censored" else x
        exposure = (
            Exposure.at_risk(x)
            if kind == "censored"
            else Exposure([0, length], [request.exposure or 1])
        )
        posterior = _fit(MonotoneDP(upper=length), events, request, exposure=exposure)
        heights = np.histogram(events, edges)[0] / np.maximum(
            np.diff(exposure.integral(edges)), 1e-300
        )
    else:
        model = {
            "decreasing": MonotoneDP,
            "monotone-finite": MonotoneFinite,
            "polya-tree": PolyaTree,
        }[kind]
        posterior = _fit(model(upper=length), x, request)
        heights = np.histogram(x, edges, density=True)[0]
    return posterior, lower, np.linspace(0, length, 401)[1:] - length / 800, (heights, edges)
