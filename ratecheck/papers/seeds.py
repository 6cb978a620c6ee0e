"""Results under several seeds. The numbers pool them, and an outcome needs each of them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import attrgetter
from typing import Any

from ratecheck.conditions.evidence import Condition
from ratecheck.papers.pooling import grouped, pooled
from ratecheck.report import wording
from ratecheck.report.files import slug
from ratecheck.study.results import RateResult, Results
from ratecheck.verdict.comparison import UNCLEAR, Comparison


def agreed(outcomes: Iterable[str]) -> str:
    distinct = set(outcomes)
    return distinct.pop() if len(distinct) == 1 else "inconclusive"


def _worded(outcomes: Sequence[str], text: str) -> str:
    """`text` if the seeds agree, or else how they differ."""
    return (
        text if len(set(outcomes)) == 1 else f"inconclusive: the seeds give {', '.join(outcomes)}"
    )


@dataclass(frozen=True)
class Assessed:
    """One condition under each seed."""

    runs: list[Condition]

    @property
    def status(self) -> str:
        return agreed(run.status for run in self.runs)

    @property
    def text(self) -> str:
        return _worded([run.status for run in self.runs], self.status)

    @property
    def counts(self) -> bool:
        """Whether it is evidence for or against the condition under some seed."""
        return any(run.counts for run in self.runs)


@dataclass(frozen=True)
class Checked:
    """One check under each seed."""

    runs: list[RateResult]
    pooled: RateResult
    conditions_by_seed: list[Sequence[Condition]]

    @property
    def expect(self) -> str:
        return self.runs[0].expect

    @property
    def unmet(self) -> tuple[str, ...]:
        """The assumptions of its theorem that it does not meet."""
        return rate.unmet if (rate := self.runs[0].rate) else ()

    @property
    def verdict(self) -> str:
        return agreed(run.verdict for run in self.runs)

    @property
    def surprise(self) -> RateResult | None:
        """The first run that did not come out as expected."""
        return next((run for run in self.runs if not run.as_expected), None)

    @property
    def text(self) -> str:
        alike = len({run.sharpness for run in self.runs}) == 1
        text = wording.verdict_text(self.runs[0], sharpness=alike)
        text = _worded([run.verdict for run in self.runs], text)
        differs = self.pooled.verdict != self.verdict
        return f"{text}; pooled: {self.pooled.verdict}" if differs else text

    @property
    def conditions(self) -> list[Assessed]:
        each = zip(*filter(None, self.conditions_by_seed), strict=False)
        return [Assessed(list(seeds)) for seeds in each]


@dataclass(frozen=True)
class Ordered:
    """One comparison of two slopes under each seed."""

    runs: list[Comparison]
    pooled: Comparison

    @property
    def outcome(self) -> str:
        return agreed(run.found for run in self.runs)

    @property
    def text(self) -> str:
        """The slope and the errors are each said to differ only if every seed finds that."""
        first = self.runs[0]
        shared: dict[str, Any] = {
            part: getattr(first, part) if len(grouped(self.runs, part)) == 1 else UNCLEAR
            for part in ("outcome", "errors")
        }
        text = wording.comparison_text(replace(first, **shared))
        together = wording.comparison_text(self.pooled)
        said = _worded([run.found for run in self.runs], text) if first.expect else text
        return said if together == text else f"{said}; pooled: {together}"


@dataclass(frozen=True)
class Verified:
    """One study under each seed."""

    runs: list[Results]

    @property
    def name(self) -> str:
        return self.runs[0].name

    @property
    def seeds(self) -> list[int | None]:
        return [run.seed for run in self.runs]

    @property
    def anchor(self) -> str:
        return slug(self.runs[0].title)

    @cached_property
    def pooled(self) -> Results:
        return pooled([run for run in self.runs if run.identity == self.runs[0].identity])

    @cached_property
    def checks(self) -> list[Checked]:
        runs_of = grouped((check for run in self.runs for check in run.checks), "name", "metric")
        together = {(check.name, check.metric): check for check in self.pooled.checks}
        firsts = {runs[0].name: runs[0] for runs in reversed(runs_of)}
        return [
            Checked(
                runs,
                together.get((runs[0].name, runs[0].metric), runs[0]),
                [
                    run.conditions.get(runs[0].name, ())
                    for run in self.runs
                    if firsts[runs[0].name] is runs[0]
                ],
            )
            for runs in runs_of
        ]

    @property
    def comparisons(self) -> list[Ordered]:
        pairs = (pair for run in self.runs for pair in run.comparisons)
        keys = "first", "second", "metric"
        key = attrgetter(*keys)
        together = {key(pair): pair for pair in self.pooled.comparisons}
        return [
            Ordered(runs, together.get(key(runs[0]), runs[0])) for runs in grouped(pairs, *keys)
        ]

    @property
    def surprises(self) -> set[str]:
        """The agreed outcomes of whatever did not come out as expected under some seed."""
        verdicts = {check.verdict for check in self.checks if check.surprise}
        odd = (pair for pair in self.comparisons if not all(run.as_expected for run in pair.runs))
        return verdicts | {pair.outcome for pair in odd}


def merged_reproduction(runs: Sequence[dict[str, Any]]) -> dict[str, Any] | None:
    """The first seed's numbers for Section 4.3. Each cell gains the `others`' errors and a `verdict`."""
    if not runs:
        return None
    cells = [
        {
            **seeds[0],
            "others": [cell["error"]["mean"] for cell in seeds[1:]],
            "verdict": agreed("disagrees" if cell["disagrees"] else "agrees" for cell in seeds),
        }
        for seeds in zip(*(run["cells"] for run in runs), strict=True)
    ]
    return {**runs[0], "cells": cells, "seeds": [run["seed"] for run in runs]}
