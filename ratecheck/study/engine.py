"""Running whatever a study still lacks, and storing each fit as it finishes."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np

from ratecheck.core.errors import InputError, TrialFailed, unknown
from ratecheck.core.records import Fit
from ratecheck.core.text import size_text
from ratecheck.core.versions import library_versions
from ratecheck.execution.jobs import Job, Task
from ratecheck.execution.runner import run_tasks
from ratecheck.execution.store import Store
from ratecheck.execution.workers import Workers
from ratecheck.study.experiment import Experiment
from ratecheck.study.judging import judged_metrics
from ratecheck.study.manifest import EVERY_METRIC, Manifest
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

    def begin(self, manifest: Manifest) -> Manifest:
        """Refuse a store that cannot be resumed, before anything in it is changed."""
        checks = [
            c.model_copy(update={"experiment": self.keys[c.experiment]}) for c in manifest.checks
        ]
        conditions = {name: self.keys[key] for name, key in manifest.conditions.items()}
        manifest = manifest.model_copy(update={"checks": tuple(checks), "conditions": conditions})
        self.guard.begin(manifest)
        gone = [name for name, key, _ in self.store.experiments() if key not in self.sharing]
        self.store.begin(manifest.model_dump_json(), library_versions())
        if gone:
            others = f", nor are {len(gone) - 1:,} others" if gone[1:] else ""
            self.progress.say(
                f"{gone[0]!r} is no longer in the study{others}. The fits stay stored, unused."
            )
        return manifest

    def complete(self, most: int | None = None) -> None:
        """Run all that is missing, or only the first `most` replicates."""
        missing = {key: self._missing(key, most) for key in self.sharing}
        total = sum(count for *_, count in missing.values())
        left = sum(int(wanted.sum()) for _, wanted, _ in missing.values())
        if left < total:
            self.progress.say(f"{total - left:,} of {total:,} fits are stored already.")
        # Replicate by replicate, so that the bar moves evenly and an interrupted run has all sizes.
        tasks = (
            Task(key, sizes[column], replicate)
            for replicate in range(max((len(each[1]) for each in missing.values()), default=0))
            for key, (sizes, wanted, _) in missing.items()
            if replicate < len(wanted)
            for column in np.flatnonzero(wanted[replicate]).tolist()
        )
        if left:
            with self.progress.bar(total, total - left) as advance:
                self.run(tasks, advance)
        self.guard.check_repeats()
        self._check_conditions()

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

    def _missing(self, key: str, most: int | None) -> tuple[list[float], np.ndarray, int]:
        """The sizes, a (replicate, size) array that marks what is left, and how many are wanted."""
        cases = [experiment.case for experiment in self.sharing[key]]
        sizes = sorted({n for case in cases for n in case.sizes}, reverse=True)
        wanted = np.zeros((most or max(case.replicates for case in cases), len(sizes)), dtype=bool)
        for case in cases:
            wanted[: case.replicates, np.isin(sizes, case.sizes)] = True
        total, column = int(wanted.sum()), {n: k for k, n in enumerate(sizes)}
        for n, replicate in self.store.done(key):
            if n in column and replicate < len(wanted):
                wanted[replicate, column[n]] = False
        return sizes, wanted, total

    def _named(self, key: str) -> list[str]:
        metrics = (metric for experiment in self.sharing[key] for metric in experiment.metrics)
        return [metric for metric in metrics if metric not in (EVERY_METRIC, "")]

    def _works(self, key: str, fit: Fit) -> bool:
        """Whether the fit has something to judge. A negative distance is refused at once."""
        for experiment in self.sharing[key]:
            for metric in judged_metrics([fit], experiment.metrics):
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
