"""One study's runs under different seeds, judged as a single run with all their data sets."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import Any, TypeVar

from ratecheck.core.records import Fit
from ratecheck.report.findings import Recorded
from ratecheck.study.judging import judge_check
from ratecheck.study.results import RateResult, Results
from ratecheck.verdict.comparison import compare
from ratecheck.verdict.summaries import summarise

T = TypeVar("T")


def grouped(items: Iterable[T], *attributes: str) -> list[list[T]]:
    """The items that share these attributes, in order of first appearance."""
    groups: dict[Any, list[T]] = {}
    for item in items:
        groups.setdefault(attrgetter(*attributes)(item), []).append(item)
    return list(groups.values())


def pooled(runs: Sequence[Results]) -> Results:
    """Runs with the same seed have the same data, so only the first of them is used."""
    runs = [same[0] for same in grouped(runs, "seed")]
    if len(runs) == 1:
        return runs[0]
    checks = {
        (same[0].name, same[0].metric): judge_check(same[0], _joined(same), same[0].metric)
        for same in grouped((check for run in runs for check in run.checks), "name", "metric")
    }
    comparisons = [
        replace(
            compare(checks[pair.first, pair.metric], checks[pair.second, pair.metric]),
            expect=pair.expect,
        )
        for pair in runs[0].comparisons
    ]
    experiments = grouped((each for run in runs for each in run.experiments), "name")
    return replace(
        runs[0],
        checks=list(checks.values()),
        comparisons=comparisons,
        experiments=list(map(_summarised, experiments)),
    )


def _joined(runs: Sequence[RateResult | Recorded]) -> list[Fit]:
    """The replicates are numbered on from run to run."""
    fits, counts = [], Counter[float]()
    for fit in (fit for run in runs for fit in run.fits):
        fits.append(fit._replace(replicate=counts[fit.n]))
        counts[fit.n] += 1
    return sorted(fits, key=attrgetter("n"))


def _summarised(runs: Sequence[Recorded]) -> Recorded:
    first, fits = runs[0], _joined(runs)
    labels = {key: getattr(first, key) for key in ("name", "group", "parameters", "variable")}
    summaries = [summarise(fits, each.outcome, **labels) for each in first.summaries]
    return replace(first, fits=fits, summaries=summaries)
