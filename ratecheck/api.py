"""One check, or one study file, from Python."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from ratecheck.core.arrays import column, refuse
from ratecheck.core.errors import InputError, TrialFailed, unknown
from ratecheck.core.folders import STUDY, STUDY_FILES, Output, beside_store, study_folder
from ratecheck.core.groups import grouped
from ratecheck.core.options import ClaimOptions, spelling_out_claim
from ratecheck.core.records import UNNAMED, ModelTrial, Trial
from ratecheck.rates import RateLike
from ratecheck.results.grids import combined
from ratecheck.results.result import RateResult
from ratecheck.results.results import Results
from ratecheck.study.judging import load
from ratecheck.study.study import Study
from ratecheck.verdict.claim import Claim, checked, judges, require_sizes
from ratecheck.verdict.evidence import Evidence, Point

if TYPE_CHECKING:
    from ratecheck.conditions.evidence import Condition


@spelling_out_claim
def check_rate(
    trial: Trial,
    sizes: Iterable[float] | None = None,
    replicates: int = 20,
    rate: RateLike | None = None,
    seed: int = 0,
    *,
    budget: float | None = None,
    metric: str | None = None,
    time_limit: float | None = None,
    folder: str | Path | None = None,
    jobs: int = 1,
    client: Any = None,
    **claim: Unpack[ClaimOptions],
) -> RateResult:
    """Run a trial at growing sizes, and judge the claimed rate. It is a `Study` of one check.

    Parameters
    ----------
    trial : callable or Command
        `trial(n, rng)` simulates, fits, and returns the distance to the truth: a number, or
        posterior draws shaped (draws,) or (chains, draws), or a dictionary of such outcomes.
    sizes : list of int, optional
        At least three. Left out, it adds sizes and replicates until the verdict is decided.
    replicates : int, default 20
        Data sets at each size.
    rate : str, callable or Rate, optional
        The claim, such as "(n/log n)^(-1/3)". Left out, the slope is only estimated.
    seed : int, default 0
    budget : float, optional
        Seconds that it may spend on that; 60 if it chooses the sizes. With sizes and no budget, the
        design is fixed.
    metric : str, optional
        The outcome to judge, if the trial names several.
    time_limit : float, optional
        Seconds for one fit.
    folder, jobs, client
        As for `Study.run`. None of them changes the result.
    **claim
        Any of `ClaimOptions`.

    Returns
    -------
    RateResult

    Raises
    ------
    InputError
        For input that cannot be used, or if every fit fails.

    Examples
    --------
    >>> def trial(n, rng):  # posterior draws of the error in a normal mean
    ...     return abs(rng.normal(rng.normal(0, n**-0.5), n**-0.5, size=200))
    >>> check_rate(trial, rate="n^(-1/2)").verdict
    'holds'
    """
    metrics = metrics_for(trial, metric)
    study = Study(
        trial,
        sizes,
        replicates=replicates,
        rate=rate,
        seed=seed,
        budget=budget,
        metrics=metrics,
        time_limit=time_limit,
        **claim,
    )
    return the_check(study.run(folder, jobs=jobs, client=client), metric)


def metrics_for(trial: Trial, metric: str | None) -> str | None:
    """A built-in model's chains run until all of its trial's metrics converge, whichever is judged."""
    return None if isinstance(trial, ModelTrial) else metric


def the_check(results: Results, metric: str | None) -> RateResult:
    found = {check.metric: check for check in results.checks}
    if metric is None and len(found) != 1:
        many = f"several distances; set `metric` to one of {list(found)}"
        raise InputError(
            f"the trial returns {many if found else 'no distance, only true or false'}"
        )
    if metric is not None and metric not in found:
        raise unknown("metric", metric, found)
    result = found[metric or next(iter(found))]
    if result.evidence.zero.all():
        raise InputError(f"every {result.metric} is zero, which has no logarithm and so no rate")
    return result


@spelling_out_claim
def fit_rate(
    n: ArrayLike,
    distance: ArrayLike,
    rate: RateLike | None = None,
    *,
    standard_error: ArrayLike | None = None,
    parameters: Mapping[str, object] | None = None,
    name: str = "",
    metric: str = UNNAMED,
    **claim: Unpack[ClaimOptions],
) -> RateResult:
    """Judge the claimed rate on results that you already have.

    Parameters
    ----------
    n, distance : array_like
        Two columns with a row for each replicate, or one summary row for each size. A distance
        that is NaN or infinite counts as a failed fit. For `worst_over`, give a third column by its
        name, as in {"theta": theta}.
    rate : str, callable or Rate, optional
    standard_error : array_like, optional
        The Monte Carlo error of each summary row's distance. The interval then comes from it.
    parameters : dict, optional
        The settings that these rows share. The rate may use their names.
    name, metric : str, optional
        What tables and figures call the check and its distance.
    **claim
        Any of `ClaimOptions`.

    Returns
    -------
    RateResult

    Examples
    --------
    >>> fit_rate([0.1, 0.05, 0.025], [4.0e-3, 1.0e-3, 2.5e-4], "h^2", variable="h").verdict
    'holds'
    """
    options = checked(claim)
    variable = options["variable"]
    sizes, distances = column(n, variable), column(distance, "distance")
    errors = None if standard_error is None else column(standard_error, "standard_error")
    for label, values in (("distance", distances), ("standard_error", errors)):
        if values is not None and len(values) != len(sizes):
            raise InputError(
                f"{variable} has {len(sizes):,} values and {label} has {len(values):,}"
            )
    refuse(
        ~(np.isfinite(sizes) & (sizes > 0)), sizes, variable, "a size must be positive and finite"
    )
    if not options["log_scale"]:
        refuse(distances < 0, distances, "distance", "a distance cannot be negative")
        zero = (distances == 0) & judges(options, sizes) & (not options["log_of_mean"])
        refuse(zero, distances, "distance", "zero has no logarithm, and so no rate")
    if errors is not None:
        refuse(
            (errors < 0) | np.isinf(errors),
            errors,
            "standard_error",
            "it must be finite, and 0 or more",
        )
    require_sizes(options, sizes)
    if not np.isfinite(distances).any():
        raise InputError("every distance is NaN or infinite")
    cases = []
    for case, rows in _classes(options["worst_over"] or {}, len(sizes)):
        point = Point(name or metric, {**(parameters or {}), **case}, variable)
        evidence = Evidence.of_values(point, metric, sizes[rows], distances[rows], options)
        evidence.rows["standard_error"] = np.nan if errors is None else errors[rows]
        cases.append(
            RateResult(evidence, Claim.of(rate, options, evidence.sizes, point.parameters))
        )
    return combined(cases)[0]


def _classes(
    columns: str | Mapping[str, Any], count: int
) -> list[tuple[dict[str, object], list[int] | slice]]:
    """The rows that share their values in these columns."""
    if isinstance(columns, str) or any(np.size(values) != count for values in columns.values()):
        raise InputError('worst_over needs a value for each row, as in {"theta": theta}')
    if not columns:
        return [({}, slice(None))]
    values = list(zip(*columns.values(), strict=True))
    return [
        (dict(zip(columns, values[rows[0]], strict=True)), rows)
        for rows in grouped(range(count), values.__getitem__)
    ]


def check_conditions(
    family: object,
    sizes: Iterable[int],
    rate: RateLike,
    seed: int = 0,
    *,
    time_limit: float | None = None,
    folder: str | Path | None = None,
) -> list["Condition"]:
    """Check the conditions of Theorem 1 of Donnet et al. for a model of your own.

    It is a `Study` with `conditions=family` and no trial.

    Parameters
    ----------
    family : object
        It has any of the methods of `ratecheck.conditions.general.Family`.
    sizes, rate, seed, time_limit, folder
        As for `check_rate`.

    Returns
    -------
    list of Condition
        Each has a `label`, a `status` and a `reason`.

    Examples
    --------
    >>> class Family:
    ...     def gamma_set(self, n): return -1, 1
    ...     def radius(self, n): return 1 / n
    >>> found = check_conditions(Family(), [100, 1000, 10_000], "log(n)/sqrt(n)")
    >>> [each.status for each in found if each.label == "(2.2)"]
    ['supported']
    """
    study = Study(conditions=family, sizes=sizes, rate=rate, seed=seed, time_limit=time_limit)
    (found,) = study.run(folder).conditions.values()
    return list(found)


def run_study(
    study: str | Path,
    out: str | Path | None = None,
    *,
    jobs: int = -1,
    client: Any = None,
    replicates: int | None = None,
    seed: int | None = None,
    conditions: bool = False,
    budget: float | None = None,
) -> Results:
    """Run or resume a study file, print its verdicts and write its report, as `ratecheck run` does.

    Parameters
    ----------
    study : path or str
        A TOML file, or the name of a shipped study.
    out : path, optional
        The folder for results; by default one named after the study, in ratecheck-results.
    jobs, client
        As for `Study.run`.
    replicates, seed, conditions, budget
        These replace the file's own.

    Returns
    -------
    Results

    Examples
    --------
    >>> run_study("monotone-intensity").exit_status  # doctest: +SKIP
    0
    """
    loaded = Study.from_file(
        study, replicates=replicates, seed=seed, conditions=conditions, budget=budget
    )
    folder = Path(out or study_folder(loaded.manifest.name, seed))
    Output(beside_store(folder), STUDY).require_free(STUDY_FILES)  # before the wait, not after it
    try:
        results = loaded.run(folder, jobs=jobs, client=client)
    except TrialFailed:
        load(folder).report()
        raise
    show_and_report(results, folder, jobs)
    return results


def show_and_report(results: Results, folder: Path, jobs: int) -> None:
    from ratecheck.report.terminal import console, print_results

    try:
        print_results(results, console())
    finally:  # even if no one reads what is printed
        page = results.report(folder, jobs=jobs)
    console().print(f"Report: {page}")
