"""One study under several seeds. The first is reported, and the others are held against it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from ratecheck.core.groups import grouped
from ratecheck.report.wording import check_name
from ratecheck.results.result import RateResult
from ratecheck.results.results import Results
from ratecheck.verdict.evidence import Evidence


def agreed(outcomes: Iterable[str]) -> str:
    distinct = set(outcomes)
    return distinct.pop() if len(distinct) == 1 else "inconclusive"


@dataclass(frozen=True)
class Seeds:
    runs: list[Results]

    def checks(self) -> list[list[RateResult]]:
        """Each check, under each seed."""
        return grouped((check for run in self.runs for check in run), check_name)

    def changes(self) -> Iterator[str]:
        """Whatever depends on the seed, and any verdict that only their pooled data give."""
        alike = all(run.identity == self.runs[0].identity for run in self.runs)
        if not alike:
            yield "The seeds ran different code, so they are not pooled."
        for each in self.checks():
            verdicts = [check.verdict for check in each]
            if len(each) > 1 and agreed(verdicts) == "inconclusive":
                pooled = self.pooled(each).verdict if alike else verdicts[0]
                if {*verdicts, pooled} != {"inconclusive"}:
                    together = f"; pooled: {pooled}" if alike else ""
                    yield f"{check_name(each[0])}: {', '.join(verdicts)}{together}."
        for found in grouped(self._others(), lambda pair: pair[0]):
            if len(set(found)) > 1:
                yield f"{found[0][0]}: {', '.join(outcome for _, outcome in found)}."

    def unsteady(self) -> set[RateResult]:
        """The first seed's checks whose verdict another seed changes."""
        return {each[0] for each in self.checks() if len({check.verdict for check in each}) > 1}

    def pooled(self, checks: list[RateResult]) -> RateResult:
        """Runs with the same seed have the same data, so only the first of them is used."""
        runs = [same[0] for same in grouped(self.runs, lambda run: run.seed)]
        distinct = [check.evidence for run in runs for check in run if check in checks]
        return replace(checks[0], evidence=Evidence.joined(distinct))

    def _others(self) -> Iterator[tuple[str, str]]:
        for run in self.runs:
            for pair in (pair for pair in run.comparisons if pair.expect):
                yield f"{pair.second} against {pair.first}, {pair.metric}", pair.found
            for name, conditions in run.conditions.items():
                yield from ((f"{name}, {each.label}", each.status) for each in conditions)

    def surprises(self, uncounted: Iterable[RateResult]) -> set[str]:
        """The agreed outcomes of whatever did not come out as expected under some seed."""
        checks = [each for each in self.checks() if each[0] not in uncounted]
        pairs = (pair for run in self.runs for pair in run.comparisons)
        return {
            agreed(check.whole_verdict for check in each)
            for each in checks
            if any(check.whole_verdict not in (check.expect, "no claim") for check in each)
        } | {
            agreed(pair.found for pair in each)
            for each in grouped(pairs, lambda pair: (pair.first, pair.second, pair.metric))
            if not all(pair.as_expected for pair in each)
        }
