"""Results as data: DataFrames, replicates.csv and summary.json. Rows of fits come from the evidence."""

import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ratecheck.core.text import value_text
from ratecheck.report.notes import dependence_text, law_text
from ratecheck.report.phrases import against
from ratecheck.verdict.evidence import Evidence, Point, Status, by_point
from ratecheck.verdict.laws import laws_of
from ratecheck.verdict.summaries import summarise

if TYPE_CHECKING:
    from pandas import DataFrame

    from ratecheck.results.result import RateResult
    from ratecheck.results.results import Results

CSV = ("check", "metric", "n", "replicate", "distance", "rhat", "ess", "status", "error", "mean")
DEPENDENCE = ("parameter", "metric", "exponent", "low", "high", "claimed", "verdict", "check")
_STATUSES = np.array(["ok", "unconverged", "failed", "failed"])  # by `Status`


def plain(value: Any) -> Any:
    """Nested lists, dictionaries and numbers that are valid JSON."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _numbers(check: "RateResult") -> dict[str, object]:
    """What the table and summary.json both have."""
    names = ("predicted", "verdict", "sharpness", "decided_by")
    rate = {"rate": check.rate and check.rate.text, "pure_power": check.rate and check.rate.power}
    final = {
        "final_slope": check.final_slope,
        "final_interval": check.final_interval,
        "onset": check.onset,
    }
    return {name: getattr(check, name) for name in names} | rate | final


def table(checks: Sequence["RateResult"]) -> "DataFrame":
    def row(check: "RateResult") -> dict[str, object]:
        low, high = check.interval
        return {
            "metric": [check.metric],
            "slope": check.slope,
            "low": low,
            "high": high,
            **_numbers(check),
            "final_interval": [check.final_interval],
        }

    return _frame((check.point, row(check)) for check in checks)


def laws(check: "RateResult") -> "DataFrame":
    import pandas as pd

    found = laws_of(check.plain_curve) if check.run else []
    rows = [(law.name, law_text(law, check.axis), law.fits) for law in found]
    return pd.DataFrame(rows, columns=["law", "formula", "fits"])


def dependence_rows(results: "Results") -> list[dict[str, object]]:
    return [
        {name: getattr(each, name) for name in DEPENDENCE} | {"reason": dependence_text(each)}
        for each in results.dependences
    ]


def replicates(evidence: Sequence[Evidence]) -> "DataFrame":
    """A column for each outcome, with the centre that is judged, or else the mean."""

    def columns(outcomes: Sequence[Evidence]) -> dict[str, object]:
        first = outcomes[0]
        places = {**_sizes(first.point, first.n), "replicate": first.rows["replicate"]}
        taken = ("check", *places, *first.point.parameters)
        return places | {_apart(each.metric, taken): _values(each) for each in outcomes}

    return _frame((outcomes[0].point, columns(outcomes)) for outcomes in by_point(evidence))


def summaries(recorded: Sequence[Evidence]) -> "DataFrame":
    def columns(outcome: Evidence) -> dict[str, object]:
        found = summarise(outcome)
        limits = {"mean": found.mean, "low": found.low, "high": found.high}
        return {"outcome": found.metric, **_sizes(found.point, found.sizes), **limits}

    frame = _frame((each.point, columns(each)) for each in recorded)
    return (
        frame
        if recorded
        else frame.reindex(columns=["check", "outcome", "n", "mean", "low", "high"])
    )


def replicates_csv(results: "Results") -> str:
    """A row for each check, n and replicate. The grid's columns and the other outcomes come last."""
    judged, blocks = {id(check.evidence) for check in results.checks}, []
    for outcomes in by_point([*(check.evidence for check in results.checks), *results.recorded]):
        taken = (*CSV, *results.parameters)
        others = {_apart(e.metric, taken): e.mean for e in outcomes if id(e) not in judged}
        for each in [e for e in outcomes if id(e) in judged] or outcomes[:1]:
            errors = np.where(each.rows["status"] == Status.NOT_RUN, "not run yet", "").astype(
                object
            )
            errors[list(each.errors)] = list(each.errors.values())
            columns = {
                "n": [f"{n:.15g}" for n in each.n.tolist()],
                "replicate": each.rows["replicate"],
                "rhat": each.rows["rhat"].round(4),
                "ess": each.rows["ess"].round(),
                "status": _STATUSES[each.rows["status"]],
                "error": errors,
            }
            if id(each) in judged:
                columns |= {"metric": each.metric, "distance": each.centre, "mean": each.mean}
            blocks.append((each.point, columns | others))
    frame = _frame(blocks)
    frame = frame.reindex(columns=list(dict.fromkeys([*CSV, *frame.columns])))
    for name in frame.select_dtypes(exclude=["number", "bool"]):
        frame[name] = frame[name].map(_as_text, na_action="ignore")
    return frame.rename(columns=_as_text).to_csv(index=False, lineterminator="\n")


def _frame(blocks: Iterable[tuple[Point, dict[str, Any]]]) -> "DataFrame":
    """The rows of each design point, after its values of the grid and its name."""
    import pandas as pd

    frames, grid = [], dict[str, object]()
    for point, columns in blocks:
        frame = pd.DataFrame({"check": point.name, **columns})
        frames.append(
            frame.assign(**{k: [value] * len(frame) for k, value in point.parameters.items()})
        )
        grid |= point.parameters
    frame = pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()
    return frame[list(dict.fromkeys([*grid, *frame.columns]))]


def _sizes(point: Point, n: np.ndarray) -> dict[str, object]:
    """A size that has a name of its own is under both names."""
    return dict.fromkeys(("n", point.variable), n if (n % 1).any() else n.astype(int))


def _values(outcome: Evidence) -> np.ndarray:
    true_or_false = outcome.flag and np.isin(outcome.mean, (0, 1)).all()
    return outcome.mean.astype(bool) if true_or_false else outcome.centre


def _apart(outcome: str, labels: Sequence[str]) -> str:
    """An outcome that is called as a label is does not replace it."""
    return f"{outcome} (outcome)" if outcome in labels else outcome


def _as_text(cell: object) -> object:
    """Keep a spreadsheet from running a cell as a formula."""
    if isinstance(cell, int | float):
        return cell
    text = value_text(cell)
    return f"'{text}" if text.startswith(("=", "+", "-", "@", "\t", "\r")) else text


def check_dict(check: "RateResult") -> dict[str, Any]:
    implied, options = check.implied_log_power if check.pure_power else None, check.claim.options
    own = ("name", "metric", "parameters", "sizes", "slope", "interval", "expect", "reason")
    details = (
        "resolution",
        "constant",
        "level",
        "tolerance",
        "notes",
        "by_size",
        "c",
        "c_interval",
        "floor",
    )
    return plain(
        {
            **{name: getattr(check, name) for name in own},
            **_numbers(check),
            **{name: getattr(check, name) for name in details},
            "strays": [
                {**stray._asdict(), "replay": check.replay_command(stray.n, stray.replicate)}
                for stray in check.strays
            ],
            "implied_log_power": implied and implied.value,
            "implied_log_power_interval": implied and implied.interval(check.level),
            "against": against(check.axis),
            "centre": check.evidence.summary,
            **{name: options[name] for name in ("bound", "min_size", "max_size")},
            "worst": [{"n": n, "values": values} for n, values in check.worst.items()],
            "lack_of_fit_p": check.curve.lack_of_fit(),
            "tail_mass": check.tails and vars(check.tails),
        }
    )


def results_dict(results: "Results") -> dict[str, Any]:
    conditions = {
        name: [each.model_dump() for each in found] for name, found in results.conditions.items()
    }
    checks = [{**c.to_dict(), "conditions": conditions.pop(c.name, [])} for c in results.checks]
    outcomes = [
        {"name": each.point.name, "group": each.point.group, "outcome": each.metric}
        | {"parameters": each.point.parameters, "variable": each.point.variable}
        | {key: value for key, value in vars(each).items() if key not in ("point", "metric")}
        for found in results.outcomes.values()
        for each in found
    ]
    return plain(
        {
            "title": results.title,
            "seed": results.seed,
            "verdict": results.verdict,
            "checks": checks,
            "dependence": dependence_rows(results),
            "comparisons": [pair.to_dict() for pair in results.comparisons],
            "summaries": outcomes,
            **({"conditions": conditions} if conditions else {}),
            "versions": list(results.versions),
        }
    )
