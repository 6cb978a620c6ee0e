"""Results under several seeds. The numbers pool them, and an outcome needs each of them."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Generic, TypeVar

from ratecheck.conditions.evidence import Condition
from ratecheck.core.groups import grouped
from ratecheck.report.files import slug
from ratecheck.results.comparison import Comparison, compare
from ratecheck.results.result import RateResult
from ratecheck.results.results import Results
from ratecheck.verdict.evidence import Evidence

T = TypeVar("T")


def agreed(outcomes: Iterable[str]) -> str:
    distinct = set(outcomes)
    return distinct.pop() if len(distinct) == 1 else "inconclusive"


@dataclass(frozen=True)
class Seeds(Generic[T]):
    """One check, comparison or condition under each seed, and on their pooled data."""

    runs: list[T]
    pooled: T
    outcome_of: Callable[[T], str]

    @property
    def outcome(self) -> str:
        return agreed(map(self.outcome_of, self.runs))

    def text(self, words: Callable[[T], str]) -> str:
        """Its words if the seeds agree, or else how they differ. Another pooled outcome is added."""
        outcomes, pooled = list(map(self.outcome_of, self.runs)), self.outcome_of(self.pooled)
        if len(set(outcomes)) > 1:
            said = f"inconclusive: the seeds give {', '.join(outcomes)}"
        else:
            said = words(self.pooled if pooled == outcomes[0] else self.runs[0])
        return (
            said
            if pooled == self.outcome or self.pooled is self.runs[0]
            else f"{said}; pooled: {pooled}"
        )


def pooled(runs: Sequence[Results]) -> Results:
    """Runs with the same seed have the same data, so only the first of them is used."""
    runs = [same[0] for same in grouped(runs, lambda run: run.seed)]
    if len(runs) == 1:
        return runs[0]
    evidence = grouped(
        (each for run in runs for each in run.evidence), lambda e: (e.point.name, e.metric)
    )
    joined = {(each[0].point.name, each[0].metric): Evidence.joined(each) for each in evidence}
    checks = {(c.name, c.metric): c for run in runs for c in run.checks}
    checks = {key: replace(check, evidence=joined[key]) for key, check in checks.items()}
    comparisons = [
        replace(compare(checks[p.first, p.metric], checks[p.second, p.metric]), expect=p.expect)
        for p in runs[0].comparisons
    ]
    recorded = [each for key, each in joined.items() if key not in checks]
    return replace(
        runs[0], checks=list(checks.values()), comparisons=comparisons, recorded=recorded
    )


@dataclass(frozen=True)
class Verified:
    """One study under each seed."""

    runs: list[Results]

    @property
    def name(self) -> str:
        return self.runs[0].name

    @property
    def anchor(self) -> str:
        return slug(self.runs[0].title)

    @cached_property
    def pooled(self) -> Results:
        """Of the runs of the first one's code."""
        return pooled([run for run in self.runs if run.identity == self.runs[0].identity])

    def _across(
        self,
        items: Callable[[Results], Iterable[T]],
        key: Callable[[T], Hashable],
        outcome: Callable[[T], str],
    ) -> list[Seeds[T]]:
        together = {key(item): item for item in items(self.pooled)}
        found = grouped((item for run in self.runs for item in items(run)), key)
        return [Seeds(runs, together.get(key(runs[0]), runs[0]), outcome) for runs in found]

    @cached_property
    def checks(self) -> list[Seeds[RateResult]]:
        return self._across(
            lambda run: run.checks, lambda c: (c.name, c.metric), lambda c: c.verdict
        )

    @cached_property
    def comparisons(self) -> list[Seeds[Comparison]]:
        return self._across(
            lambda run: run.comparisons, lambda p: (p.first, p.second, p.metric), _found
        )

    def conditions(self, name: str) -> list[Seeds[Condition]]:
        """Those of one experiment."""
        return self._across(
            lambda run: run.conditions.get(name, ()), lambda c: c.label, lambda c: c.status
        )

    @property
    def surprises(self) -> set[str]:
        """The agreed outcomes of whatever did not come out as expected under some seed."""
        checks = (c.outcome for c in self.checks if not all(run.as_expected for run in c.runs))
        pairs = (p.outcome for p in self.comparisons if not all(run.as_expected for run in p.runs))
        return {*checks, *pairs}


def _found(pair: Comparison) -> str:
    return pair.found if pair.expect else f"{pair.outcome} / {pair.errors}"
