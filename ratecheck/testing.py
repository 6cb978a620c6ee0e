"""Asserting a rate in a test."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

from ratecheck.api import metrics_for, the_check
from ratecheck.core.errors import InputError, TrialFailed
from ratecheck.core.groups import grouped
from ratecheck.core.options import ClaimOptions, spelling_out_claim
from ratecheck.core.recording import SESSION
from ratecheck.core.records import Trial
from ratecheck.rates import RateLike
from ratecheck.results.result import RateResult
from ratecheck.study.extension import Goal
from ratecheck.study.study import Study

LARGEST = 10**6  # size that is added, unless `max_size` or a budget is given


@spelling_out_claim
def assert_rate(
    trial: Trial,
    sizes: Iterable[float] | None = None,
    rate: RateLike | None = None,
    *,
    sharp: bool = False,
    replicates: int | None = None,
    max_replicates: int = 5120,
    grid: Mapping[str, Iterable[object]] | None = None,
    budget: float | None = None,
    seed: int = 0,
    metric: str | None = None,
    time_limit: float | None = None,
    folder: str | Path | None = None,
    jobs: int = 1,
    **claim: Unpack[ClaimOptions],
) -> RateResult:
    """Raise AssertionError unless the verdict is `holds`.

    Parameters
    ----------
    trial, rate
        As for `check_rate`.
    sizes : list of int, optional
        Left out, sizes are added until the verdict is decided, up to `max_size` or else 10^6.
    sharp : bool, default False
        Also require that the rate is attained: `sharp`, or `up to logs`.
    replicates : int, optional
        Left out, their number doubles from 20 for as long as that can decide the verdict.
    max_replicates : int, default 5120
        Where the doubling stops.
    grid : dict of lists, optional
        As for `Study`. The rate must then hold at every point, with one constant for them all.
    budget : float, optional
        Seconds. Without it no clock is used, so that a test repeats.
    seed, metric, time_limit, folder, jobs
        As for `check_rate`.
    **claim
        Any of `ClaimOptions`.

    Returns
    -------
    RateResult
        For a grid, that of its last point.

    Examples
    --------
    >>> def trial(n, rng):
    ...     return abs(rng.normal(rng.normal(0, n**-0.5), n**-0.5, size=200))
    >>> assert_rate(trial, rate="n^(-1/2)").verdict
    'holds'
    """
    __tracebackhide__ = True
    if rate is None or (isinstance(rate, str) and rate.strip().lower() == "none"):
        raise InputError("assert_rate needs a rate")
    seed = seed if SESSION.seed is None else SESSION.seed
    if sizes is None and budget is None and claim.get("variable", "n") == "n":
        claim["max_size"] = claim.get("max_size") or LARGEST
    design: dict[str, Any] = {
        "replicates": replicates,
        "max_replicates": max_replicates,
        "grid": grid,
    }
    design |= {"metrics": metrics_for(trial, metric), "time_limit": time_limit, "budget": budget}
    study = Study(trial, sizes, rate=rate, seed=seed, **design, **claim)
    adds_sizes = sizes is None or budget is not None
    if adds_sizes or replicates is None:
        study.goal = Goal(math.inf if budget is None else budget, adds_sizes, sharp)

    replay = f"Replay with seed={seed}, or pytest --ratecheck-seed={seed}."
    try:
        results = study.run(folder, jobs=jobs, progress=False)
    except TrialFailed as error:
        raise AssertionError(f"{error}\n{replay}") from None
    points = grouped(results, lambda check: check.name) or [[]]
    checks = [the_check(replace(results, checks=each), metric) for each in points]
    if SESSION.results is not None:
        SESSION.results += checks
    for check in sorted(checks, key=lambda check: check.whole_verdict != "violated"):
        if failure := _failure(check, sharp=sharp):
            raise AssertionError(
                f"{failure}\n{check.name + ': ' if grid else ''}{check!r}\n{replay}"
            )
    return checks[-1]


def _failure(check: RateResult, *, sharp: bool) -> str:
    if check.whole_verdict == "violated":
        return (
            "The claim is false."
            if check.verdict == "violated"
            else "The claim's dependence on a parameter is false."
        )
    if check.whole_verdict == "inconclusive":
        why = (
            "the sizes are too small" if check.decided_by == "range" else "the evidence is too weak"
        )
        return f"The claim may be true, but {why} to decide."
    return (
        "The rate is not shown to be sharp."
        if sharp and check.sharpness not in ("sharp", "up to logs")
        else ""
    )
