"""Running until decided: each open check follows its path, as far as time and memory allow."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from ratecheck.core.errors import InputError
from ratecheck.core.groups import grouped
from ratecheck.core.records import Stop
from ratecheck.core.text import size_text
from ratecheck.execution.memory import memory_limit
from ratecheck.results.grids import with_dependence
from ratecheck.results.result import RateResult
from ratecheck.study import costs
from ratecheck.study.engine import Run
from ratecheck.study.experiment import Experiment
from ratecheck.study.judging import judge_checks
from ratecheck.study.manifest import Check
from ratecheck.study.path import FIRST_REPLICATES, LARGEST, STEP, Design, Path

LEVEL = 0.99  # of every look. With the looks that confirm a verdict, that allows for their number.
QUIET_SECONDS = 3  # after which a run shows its progress, unless it was told not to
MEMORY_SHARE = 0.5  # of the machine's, for the fits that run at one time


class Goal(NamedTuple):
    """How far a study may go beyond its own design."""

    seconds: float
    sizes: bool = True  # it may add them, and not only replicates
    sharp: bool = False


@dataclass(eq=False)
class Unit:
    """The experiments that one check needs: one, or all those of a worst case."""

    experiments: list[Experiment]
    path: Path
    results: Sequence[RateResult] = ()
    stop: Stop | None = None

    def at(self, design: Design) -> list[Experiment]:
        changes = {"sizes": tuple(sorted(design.sizes)), "replicates": design.replicates}
        return [
            replace(each, case=each.case.model_copy(update=changes)) for each in self.experiments
        ]

    def checks(self) -> list[Check]:
        found = (check for each in self.at(self.path.design) for check in each.checks())
        return [check.model_copy(update={"level": LEVEL, "stop": self.stop}) for check in found]


class Extension:
    def __init__(self, run: Run, experiments: Sequence[Experiment], goal: Goal) -> None:
        self.run, self.goal, self.start = run, goal, time.perf_counter()
        self.cores = max(run.workers.capacity() // 2, 1)
        self.units = [
            Unit(each, _path(each[0], goal)) for each in grouped(experiments, lambda e: e.unit)
        ]

    def checks(self) -> list[Check]:
        return [check for unit in self.units for check in unit.checks()]

    def complete(self) -> None:
        """The first design is always run. Then each round takes every open check one step on."""
        self.run.complete([each for unit in self.units for each in unit.at(unit.path.design)])
        self.start, opened = (
            time.perf_counter() if self.units[0].path.given else self.start,
            self.units,
        )
        while opened:
            for unit in opened:
                self._judge(unit)
            steps = {unit: step for unit in opened if (step := self._next(unit))}
            opened = self._take(steps or self._for_dependence())
        self.run.record(self.checks())

    def _judge(self, unit: Unit) -> None:
        unit.results = judge_checks(self.run.store, self.run.stored(unit.checks()))[0]
        self.run.progress.show_after(QUIET_SECONDS, self.start)
        sizes, replicates = unit.path.design
        verdicts = ", ".join(dict.fromkeys(result.verdict for result in unit.results))
        self.run.progress.say(
            f"{unit.experiments[0].unit}: {verdicts}, with {replicates:,} replicates as far as "
            f"{unit.experiments[0].case.variable} = {size_text(sizes[-1])} ({self._elapsed():.0f} s)"
        )

    def _next(self, unit: Unit) -> Design | None:
        step = unit.path.after(unit.results) if unit.results else None
        unit.stop = step if isinstance(step, Stop) else unit.path.blocked or unit.path.dropped
        return step if isinstance(step, Design) else None

    def _for_dependence(self) -> dict[Unit, Design]:
        """Once each check is decided, more replicates for those of a grid whose constant is in doubt."""
        owners = [unit for unit in self.units for _ in unit.results]
        checks = with_dependence([result for unit in self.units for result in unit.results])
        doubts = [
            u
            for u, c in zip(owners, checks, strict=True)
            if any(d.finding.replicates for d in c.dependences)
        ]
        fewest = min((unit.path.design.replicates for unit in doubts), default=0)
        if any(unit.stop and unit.stop.code == "budget" for unit in doubts):
            return {}
        return {
            u: more
            for u in doubts
            if u.path.design.replicates == fewest and (more := u.path.more())
        }

    def _take(self, steps: dict[Unit, Design]) -> list[Unit]:
        """Run the steps that can be afforded, and return the units that moved."""
        left, taken = self.goal.seconds - self._elapsed(), {}
        for unit, design in steps.items():
            seconds = self._seconds(unit, design)
            if seconds > max(left, 0):
                unit.stop = self._out_of_time(unit, design)
            elif (
                seconds
                and design.sizes[-1] not in unit.path.design.sizes
                and not self._fits(unit, design)
            ):
                unit.stop = Stop("memory", design.sizes[-1])
            else:
                taken[unit], left = design, left - seconds
        tasks = self.run.missing(
            [each for unit, design in taken.items() for each in unit.at(design)]
        )
        self.run.run(takewhile(lambda _: self._elapsed() < self.goal.seconds, tasks))
        for unit, design in list(taken.items()):
            if any(
                self.run.missing(unit.at(design), retry=False)
            ):  # it took longer than was predicted
                unit.stop = self._out_of_time(unit, taken.pop(unit))
            else:
                unit.path.design = design
        self.run.record(self.checks())
        return list(taken)

    def _elapsed(self) -> float:
        return time.perf_counter() - self.start

    def _seconds(self, unit: Unit, design: Design) -> float:
        """Of the wait for those of its fits that are not stored yet."""
        sizes = [task.n for task in self.run.missing(unit.at(design))]
        return self._cost(unit, sizes).sum() / self.cores if sizes else 0.0

    def _cost(self, unit: Unit, sizes: Sequence[float]) -> np.ndarray:
        rows = unit.results[0].evidence.rows
        return costs.predicted(
            costs.seconds_by_size(rows["n"], rows["seconds"], to_zero=unit.path.to_zero), sizes
        )

    def _out_of_time(self, unit: Unit, design: Design) -> Stop:
        """With what the verdict asks for: its replicates, or two more sizes if the slope is on its way."""
        (sizes, replicates), findings = design, [result.findings[0] for result in unit.results]
        if any(finding.part == "range" for finding in findings):
            sizes = (*sizes, sizes[-1] * STEP ** (-1 if unit.path.to_zero else 1))
        elif asked := max(finding.replicates for finding in findings):
            sizes, replicates = unit.path.design.sizes, max(asked, replicates)
        before = self._cost(unit, unit.path.design.sizes).sum() * unit.path.design.replicates
        seconds = (
            (self._cost(unit, sizes).sum() * replicates - before)
            * len(unit.experiments)
            / self.cores
        )
        return Stop("budget", sizes[-1], replicates, max(float(seconds), 0))

    def _fits(self, unit: Unit, design: Design) -> bool:
        """Whether the design's new size fits in memory, and within a built-in model's limits."""
        experiment, size = unit.experiments[0], design.sizes[-1]
        if model := experiment.job.model:
            try:
                model._require_size_on(experiment.truth, size)
            except InputError:
                return False
            needed = model.fit_bytes(size)
        else:
            needed = costs.predicted(
                self.run.weigh(experiment, unit.path.design.sizes[-3:]), [size]
            )[0]
        return bool(needed * self.cores < MEMORY_SHARE * memory_limit())


def _path(experiment: Experiment, goal: Goal) -> Path:
    case, to_zero = experiment.case, next(experiment.checks()).claim().axis.to_zero
    sizes = tuple(sorted(case.sizes, reverse=to_zero))
    end = (
        (case.options["min_size"] or 1 / LARGEST)
        if to_zero
        else (case.options["max_size"] or LARGEST)
    )
    end = sizes[-1] if not goal.sizes else min(end, sizes[-1]) if to_zero else max(end, sizes[-1])
    first = min(case.replicates, FIRST_REPLICATES if case.chooses_sizes else math.inf)
    design = Design(sizes, int(first))
    return Path(
        design, case.replicates, case.max_replicates, end, to_zero, case.chooses_sizes, goal.sharp
    )
