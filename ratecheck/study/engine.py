"""Running whatever a study still lacks, and storing each fit as it finishes."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain

import numpy as np

from ratecheck.core.arrays import Flags
from ratecheck.core.errors import InputError, TrialFailed, unknown
from ratecheck.core.groups import grouped
from ratecheck.core.records import Fit
from ratecheck.core.text import size_text
from ratecheck.core.versions import library_versions
from ratecheck.execution.jobs import WEIGHING, Job, Task
from ratecheck.execution.runner import run_tasks
from ratecheck.execution.store import Store
from ratecheck.execution.workers import Workers
from ratecheck.study.experiment import Experiment
from ratecheck.study.judging import judged_metrics
from ratecheck.study.manifest import EVERY_METRIC, Check, Manifest
from ratecheck.study.progress import Progress
from ratecheck.study.resume import Guard
from ratecheck.verdict.evidence import require_distance

FEWEST_FAILURES = 10  # and two at each size, with no success, before an experiment is given up


class Run:
    """A study with its store and its workers."""

    def __init__(
        self,
        experiments: Sequence[Experiment],
        conditions: Mapping[str, Job],
        store: Store,
        workers: Workers,
        progress: Progress,
    ) -> None:
        self.store, self.workers, self.progress = store, workers, progress
        self.guard = Guard(experiments, conditions, store, workers, progress)
        self.keys, self.sharing, self.jobs = self.guard.keys, self.guard.sharing, self.guard.jobs
        self.conditions = list(dict.fromkeys(self.keys[key] for key in conditions))
        self.working = {key for key in self.sharing if store.firsts(key)}
        self.failures: dict[str, list[Fit]] = defaultdict(list)  # of the others, not stored yet
        self.failed: dict[str, set[tuple[float, int]]] = defaultdict(set)  # in this run

    def begin(self, manifest: Manifest) -> None:
        """Refuse a store that cannot be resumed, before anything in it is changed."""
        conditions = {name: self.keys[key] for name, key in manifest.conditions.items()}
        self.manifest = manifest = manifest.model_copy(
            update={"checks": self.stored(manifest.checks), "conditions": conditions}
        )
        self.guard.begin(manifest)
        gone = [name for name, key, _ in self.store.experiments() if key not in self.sharing]
        self.store.begin(manifest.model_dump_json(), library_versions())
        if gone:
            others = f", nor are {len(gone) - 1:,} others" if gone[1:] else ""
            self.progress.say(
                f"{gone[0]!r} is no longer in the study{others}. The fits stay stored, unused."
            )

    def stored(self, checks: Iterable[Check]) -> tuple[Check, ...]:
        """With the keys that their fits have in the store."""
        return tuple(c.model_copy(update={"experiment": self.keys[c.experiment]}) for c in checks)

    def record(self, checks: Iterable[Check]) -> None:
        """Replace these of the study's checks, as a run that chooses its design goes on."""
        new = {(check.name, check.metric): check for check in self.stored(checks)}
        kept = tuple(new.get((check.name, check.metric), check) for check in self.manifest.checks)
        self.manifest = self.manifest.model_copy(update={"checks": kept})
        self.store.begin(self.manifest.model_dump_json(), library_versions())

    def complete(self, experiments: Sequence[Experiment]) -> None:
        """Run all that these experiments lack."""
        total = sum(int(wanted.sum()) for _, wanted in self._wanted(experiments).values())
        left = sum(1 for _ in self.missing(experiments))
        if left < total:
            self.progress.say(f"{total - left:,} of {total:,} fits are stored already.")
        if left:
            with self.progress.bar(total, total - left) as advance:
                self.run(self.missing(experiments), advance)
        self.guard.check_repeats()
        self._check_conditions()

    def missing(self, experiments: Sequence[Experiment], *, retry: bool = True) -> Iterator[Task]:
        """Replicate by replicate, so that the bar moves evenly and an interrupted run has all sizes.

        Without `retry`, a fit that has failed in this run is not missing, whatever the cause.
        """
        left = self._wanted(experiments)
        for key, (sizes, wanted) in left.items():
            column = {n: k for k, n in enumerate(sizes)}
            for n, replicate in chain(self.store.done(key), () if retry else self.failed[key]):
                if n in column and replicate < len(wanted):
                    wanted[replicate, column[n]] = False
        for replicate in range(max((len(wanted) for _, wanted in left.values()), default=0)):
            for key, (sizes, wanted) in left.items():
                for k in np.flatnonzero(wanted[replicate : replicate + 1]).tolist():
                    yield Task(key, sizes[k], replicate)

    def weigh(self, experiment: Experiment, sizes: Sequence[float]) -> dict[float, float]:
        """The bytes that one fit takes at each of these sizes. They are stored, as fits are."""
        key = f"{self.keys[experiment.key]} bytes"
        done = {n for n, _ in self.store.done(key)}
        tasks = (Task(self.keys[experiment.key], n, WEIGHING) for n in sizes if n not in done)
        for _, fits in run_tasks(tasks, self.jobs, self.workers):
            self.store.add(key, fits)
        found = {fit.n: each.mean for fit in self.store.fits(key) for each in fit.outcomes.values()}
        return {n: found.get(n, 0.0) for n in sizes}

    def run(
        self, tasks: Iterable[Task], advance: Callable[[int], None] = lambda count: None
    ) -> None:
        """An experiment whose first fits all fail is given up, and is tried afresh next time."""

        def hopeless(key: str) -> bool:
            enough = max(FEWEST_FAILURES, 2 * len(self.sharing[key][0].case.sizes))
            return len(self.failures.get(key, ())) >= enough

        wanted = (task for task in tasks if not (self.failures and hopeless(task.job)))
        for key, fits in run_tasks(wanted, self.jobs, self.workers):
            self.guard.require_same_files(key)
            advance(len(fits))
            self.failed[key] |= {(fit.n, fit.replicate) for fit in fits if fit.error}
            if key in self.working or any(self._works(key, fit) for fit in fits):
                self.working.add(key)
                self.store.add(key, [*self.failures.pop(key, ()), *fits])
            else:
                self.failures[key] += fits
        for key, fits in self.failures.items():
            self.store.add(
                key, [Fit(f.n, f.replicate, error=self._cause(key, f), retry=True) for f in fits]
            )
        if self.failures and not self.working:
            key, fits = next(iter(self.failures.items()))
            first, experiment = (
                min(fits, key=lambda fit: (fit.replicate, fit.n)),
                self.sharing[key][0],
            )
            raise TrialFailed(
                f"{len(fits)} of {len(fits)} fits failed in {experiment.name!r}, "
                "so the run was stopped. Replicate "
                f"{first.replicate} at {experiment.case.variable} = {size_text(first.n)}: "
                f"{self._cause(key, first)}"
            )

    def _wanted(self, experiments: Sequence[Experiment]) -> dict[str, tuple[list[float], Flags]]:
        """For each key, the sizes and a (replicate, size) array that marks the fits that are wanted."""
        found = {}
        for each in grouped((e for e in experiments if e.metrics), lambda e: self.keys[e.key]):
            sizes = sorted({n for e in each for n in e.case.sizes}, reverse=True)
            wanted = np.zeros((max(e.case.replicates for e in each), len(sizes)), dtype=bool)
            for case in (e.case for e in each):
                wanted[: case.replicates, np.isin(sizes, case.sizes)] = True
            found[self.keys[each[0].key]] = sizes, wanted
        return found

    def _named(self, key: str) -> list[str]:
        metrics = (metric for experiment in self.sharing[key] for metric in experiment.metrics)
        return [metric for metric in metrics if metric not in (EVERY_METRIC, "")]

    def _works(self, key: str, fit: Fit) -> bool:
        """Whether the fit has something to judge. A negative distance is refused at once."""
        for experiment in self.sharing[key]:
            for metric in judged_metrics(
                [fit], () if experiment.case.options["log_scale"] else experiment.metrics
            ):
                require_distance(metric, fit)
        return bool(fit.outcomes.keys() & (self._named(key) or fit.outcomes))

    def _cause(self, key: str, fit: Fit) -> str:
        return fit.error or str(unknown("metric", self._named(key)[0], fit.outcomes))

    def _check_conditions(self) -> None:
        tasks = [Task(key, 0, 0) for key in self.conditions if not any(self.store.done(key))]
        if tasks:
            self.progress.say("Checking the conditions.")
        errors = []
        for key, (fit,) in run_tasks(tasks, self.jobs, self.workers):
            if fit.error:
                errors.append(fit.error)
            else:
                self.store.add(key, [fit])
        if errors:
            kept = ". The fits are kept" if self.store.folder and self.working else ""
            raise InputError(f"the conditions cannot be checked: {errors[0]}{kept}")
