"""Asserting a rate in a test."""

from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import Unpack

from ratecheck.api import metrics_for, the_check
from ratecheck.core.errors import InputError, TrialFailed
from ratecheck.core.options import ClaimOptions, spelling_out_claim
from ratecheck.core.recording import SESSION
from ratecheck.core.records import Trial
from ratecheck.rates import RateLike
from ratecheck.results.result import RateResult
from ratecheck.study.study import Study

FIRST_LOOK = 20


@spelling_out_claim
def assert_rate(
    trial: Trial,
    sizes: Iterable[float],
    rate: RateLike,
    *,
    sharp: bool = False,
    replicates: int | None = None,
    max_replicates: int = 5120,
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
    trial, sizes, rate
        As for `check_rate`.
    sharp : bool, default False
        Also require that the rate is attained: `sharp`, or `up to logs`.
    replicates : int, optional
        Left out, their number doubles from 20 until the verdict is decisive. The 5% error rate
        is shared equally among those looks.
    max_replicates : int, default 5120
        Where the doubling stops.
    seed, metric, time_limit, folder, jobs
        As for `check_rate`.
    **claim
        Any of `ClaimOptions`.

    Returns
    -------
    RateResult

    Examples
    --------
    >>> def trial(n, rng):
    ...     return abs(rng.normal(rng.normal(0, n**-0.5), n**-0.5, size=200))
    >>> assert_rate(trial, [100, 1000, 10_000], "n^(-1/2)", J=4, max_mass=0.05).verdict
    'holds'
    """
    __tracebackhide__ = True
    if rate is None or (isinstance(rate, str) and rate.strip().lower() == "none"):
        raise InputError("assert_rate needs a rate")
    seed = seed if SESSION.seed is None else SESSION.seed
    study = Study(
        trial,
        sizes,
        replicates=max_replicates if replicates is None else replicates,
        rate=rate,
        seed=seed,
        metrics=metrics_for(trial, metric),
        time_limit=time_limit,
        **claim,
    )
    looks = [study.experiments[0].case.replicates]
    if replicates is None:
        looks[:0] = [FIRST_LOOK * 2**k for k in range(20) if FIRST_LOOK * 2**k < looks[0]]

    replay = f"Replay with seed={seed}, or pytest --ratecheck-seed={seed}."
    stages = study.run_in_stages(looks, 1 - 0.05 / len(looks), folder, jobs)
    try:
        with closing(stages):
            for results in stages:
                result = the_check(results, metric)
                unsure_if_sharp = (
                    sharp and result.verdict == "holds" and result.sharpness == "unknown"
                )
                if not (result.findings[0].replicates or unsure_if_sharp):
                    break
    except TrialFailed as error:
        raise AssertionError(f"{error}\n{replay}") from None
    if SESSION.results is not None:
        SESSION.results.append(result)

    if result.verdict != "holds":
        capped = replicates is None and result.findings[0].replicates
        raise AssertionError(
            f"{result!r}\n{replay}{' Raise `max_replicates` to allow that.' if capped else ''}"
        )
    if sharp and result.sharpness not in ("sharp", "up to logs"):
        raise AssertionError(f"the rate is not shown to be sharp. It {result!r}\n{replay}")
    return result
