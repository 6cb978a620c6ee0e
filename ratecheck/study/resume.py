"""Whether stored fits may be used: they must be this study's, of this identity, and not stale."""

import math
import re
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from ratecheck.core.errors import InputError
from ratecheck.core.folders import elsewhere
from ratecheck.core.records import Fit
from ratecheck.core.text import same_value, size_text
from ratecheck.core.versions import library_versions
from ratecheck.execution.files import file_digest, stamp
from ratecheck.execution.jobs import Job, Task
from ratecheck.execution.runner import run_tasks
from ratecheck.execution.store import Identity, Store
from ratecheck.execution.workers import Workers
from ratecheck.report.notes import UNREPEATABLE
from ratecheck.study.conditions import Conditions
from ratecheck.study.experiment import Experiment
from ratecheck.study.judging import judged_metrics
from ratecheck.study.manifest import Manifest
from ratecheck.study.marks import Mark, Marks, Tracked, changes, digest, settings_in, signature
from ratecheck.study.progress import Progress

ROUNDING = 0.005  # of an outcome's usual size: more than long sums of float32 lose
REPEATS = 3  # of a fit that came out otherwise, to learn whether it repeats at all
NOISE = 30  # a gap must be so many times those between repeats
UNKNOWN = (
    "Something that it uses has changed, such as code, data, a package or an environment variable"
)


class Guard:
    """It finds each experiment's stored fits, and refuses those that today's code would not give.

    `keys` leads from an experiment's own key, or a conditions job's, to the one in the store.
    """

    def __init__(
        self,
        experiments: Sequence[Experiment],
        conditions: Mapping[str, Job],
        store: Store,
        workers: Workers,
        progress: Progress,
    ) -> None:
        self._store, self._workers, self._progress = store, workers, progress
        quick = not store.folder  # the marks then only tell one report from another
        code = {(role, id(each)): each for e in experiments for role, each in e.own.items()}
        self._code = {place: Tracked(place[0], each, quick) for place, each in code.items()}
        self._files = {path: file_digest(path) for e in experiments for path in e.job.data.values()}
        self._stored: dict[str, Identity] = {}
        self._copies: dict[str, str] = {}  # of fits that cases have shared until now
        self._doubts: dict[str, list[str]] = {}  # changes that may not matter
        self._varying: dict[str, list[str]] = {}  # the outcomes that do not repeat
        self._saved = False
        self.keys = self._matched(experiments)
        self.sharing: dict[str, list[Experiment]] = defaultdict(list)
        for experiment in (each for each in experiments if each.metrics):
            self.sharing[self.keys[experiment.key]].append(experiment)
        self.jobs = {key: each[0].job for key, each in self.sharing.items()}
        for key, job in conditions.items():
            assert isinstance(job.trial, Conditions)
            self.keys[key] = digest([self.keys[job.trial.of], job.trial.identity()])
            self.jobs[self.keys[key]] = job

    def _marks(self, experiment: Experiment) -> Marks:
        files = {name: self._files.get(path) for name, path in experiment.job.data.items()}
        marks = {name: Mark(found, "file") for name, found in files.items() if found}
        for role, code in experiment.own.items():
            marks |= self._code[role, id(code)].marks
        return marks

    def _matched(self, experiments: Sequence[Experiment]) -> dict[str, str]:
        """An experiment goes by its name or, once renamed, by its whole identity."""
        by_name, by_signature, wishes = defaultdict(list), defaultdict(list), []
        for name, key, identity in reversed(rows := self._store.experiments()):
            by_name[name].append((key, identity))
            by_signature[signature(identity)].append((key, identity))
        signatures = {e.key: signature(e.identity | {"marks": self._marks(e)}) for e in experiments}
        for e in experiments:
            alike = [row for row in by_name[e.name] if not _other_settings(e, row[1])]
            if by_name[e.name] and not alike:
                raise self._refusal(e, _other_settings(e, by_name[e.name][0][1]))
            for key, stored in alike or by_signature[signatures[e.key]]:
                rank = not alike, len(changes(stored, self._marks(e))), _other_metrics(e, stored)
                wishes.append((rank, e.key, key, stored))

        keys, used = dict[str, str](), {key for _, key, _ in rows}

        def unused(key: str) -> str:
            while key in used:
                key = digest(key)
            used.add(key)
            return key

        for (renamed, *_), own, key, stored in sorted(wishes, key=lambda wish: wish[0]):
            if own not in keys and not (renamed and key in self._stored):
                keys[own] = unused(key) if key in self._stored else key
                self._stored[keys[own]] = stored
                self._copies |= {keys[own]: key} if keys[own] != key else {}
        return {own: keys.get(own) or unused(found) for own, found in signatures.items()}

    def begin(self, manifest: Manifest) -> None:
        """Refuse a store that cannot be resumed, before anything in it is changed."""
        _require_same_study(manifest, self._store)
        resumed = {key: each[0] for key, each in self.sharing.items() if key in self._stored}
        self._rerun([task for key in resumed for task in self._to_rerun(key)])
        for key in self._doubts:
            if self._varying.get(key, True):  # so the rerun could not tell
                raise self._refusal(resumed[key], self._doubts[key])
        for new, old in self._copies.items():
            self._store.copy(old, new)
        for key in filter(self._remeasured, resumed):
            self._store.require(key, resumed[key].metrics)
        self._save()

    def _to_rerun(self, key: str) -> list[Task]:
        """One fit at each size or, after a change that may not matter, all. Any other is refused."""
        experiment, stored, files = self.sharing[key][0], self._stored[key], self.jobs[key].data
        self._drop_logs(
            key, [files[k] for k in changes(stored, self._marks(experiment)) if k in files]
        )
        changed = changes(stored, self._marks(experiment)).items()
        if sure := [was.change(k, now) for k, (was, now) in changed if was.surely_matters(now)]:
            raise self._refusal(experiment, sure)
        places = self._store.firsts(key) if experiment.is_users else []
        if doubts := [was.change(name, now) for name, (was, now) in changed]:
            self._progress.say(f"{doubts[0]}, so all stored fits are run again, to compare.")
            self._doubts[key], places = doubts, [*places, *self._store.done(key)]
        return [Task(key, *place) for place in dict.fromkeys(places)]

    def require_same_files(self, key: str) -> None:
        """Before new fits are stored."""
        files = self.jobs[key].data.values()
        if changed := [p for p in files if p in self._files and self._files[p] != file_digest(p)]:
            self._drop_logs(key, changed)
            for path in self._files.keys() & changed:
                raise InputError(
                    f"{path.name} was changed while the study ran. The fits made before that are "
                    "kept; undo the change to resume, or give a new folder (--out)"
                )
            self._save()

    def _drop_logs(self, key: str, paths: Sequence[Path]) -> None:
        """A file that one more fit writes again is the trial's own log, and not its input."""
        for n in (
            sorted(self.sharing[key][0].case.sizes, key=lambda n: max(n, 1 / n)) if paths else ()
        ):
            before = {path: stamp(path) for path in paths}
            time.sleep(0.02)  # for the clock that dates files
            self._once(Task(key, n, 0))
            for path in (path for path in before if stamp(path) != before[path]):
                del self._files[path]
            # Only one with a number in its name may be the log of a costlier size.
            if not (paths := [p for p in paths if p in self._files and re.search(r"\d", p.name)]):
                return

    def check_repeats(self) -> None:
        """After new trials have run, learn from their cheapest fit whether they repeat."""
        own = [key for key, each in self.sharing.items() if each[0].is_users and self._store.folder]
        if new := [key for key in own if self._store.unrepeatable(key) is None]:
            self._rerun([Task(key, *first) for key in new for first in self._store.firsts(key)[:1]])
            self._save()

    def close(self) -> None:
        """Note the values that trials have changed in this process, such as caches."""
        if any([each.note_changes() for each in self._code.values()]) and self._saved:  # noqa: C419
            self._save()

    def _save(self) -> None:
        self._saved = True
        self._store.describe(
            (e.name, key, dict(e.identity, marks=self._marks(e), remeasured=self._remeasured(key)))
            for key, each in self.sharing.items()
            for e in each
        )
        for key, names in self._varying.items():
            self._store.set_unrepeatable(key, names)

    def _remeasured(self, key: str) -> bool:
        """Chains run until all metrics have converged, so under other metrics they may not repeat."""
        stored = self._stored.get(key, (experiment := self.sharing[key][0]).identity)
        return bool(stored.get("remeasured")) or _other_metrics(experiment, stored)

    def _once(self, task: Task) -> Fit:
        ((_, (fit,)),) = run_tasks([task], self.jobs, self._workers)
        return fit

    def _compared(self, task: Task) -> tuple[Fit, list[str]]:
        """A stored fit, and its outcomes that are judged and should repeat."""
        key, (fit,) = task.job, self._store.fits(task.job, task[1:])
        judged = {name for e in self.sharing[key] for name in judged_metrics([fit], e.metrics)}
        if judged := judged & fit.outcomes.keys():
            judged -= set(self._varying.setdefault(key, self._store.unrepeatable(key) or []))
        if self._remeasured(key):
            judged = {name for name in judged if not fit.outcomes[name].diagnostics}
        return fit, sorted(judged)

    def _rerun(self, tasks: Sequence[Task]) -> None:
        """Run stored fits of the user's code again. That sees any change in all that it uses."""
        telling = (task for task in tasks if self._compared(task)[1])
        for key, fits in run_tasks(telling, self.jobs, self._workers):
            for again in (fit for fit in fits if not fit.retry):
                self._require_as_stored(Task(key, again.n, again.replicate), again)
        for key in [task.job for task in tasks if self._varying.get(task.job)][:1]:
            name = self.sharing[key][0].name
            self._progress.say(f"{name}: {UNREPEATABLE.format(self._varying[key][0])}")

    def _require_as_stored(self, task: Task, again: Fit) -> None:
        """Each outcome that differs is stale, unless it also differs between repeats."""
        key, experiment, (fit, names) = task.job, self.sharing[task.job][0], self._compared(task)
        repeats = cache(lambda number: self._once(task))
        allowed = 1e-4 if key in self._doubts else 1  # where something has changed, far less
        for name in (name for name in names if self._gap(key, name, fit, again) > allowed):
            most = min(1, self._gap(key, name, fit, again) / NOISE)
            finished = (each for each in map(repeats, range(REPEATS)) if not each.retry)
            if any(self._gap(key, name, again, each) > most for each in finished):
                self._varying[key].append(name)
                continue
            now = f"{again.outcomes[name].mean:.6g}" if name in again.outcomes else again.error
            found = (
                f"replicate {fit.replicate} at {experiment.case.variable} = {size_text(fit.n)} was "
                f"stored with {name} = {fit.outcomes[name].mean:.6g}, and now gives {now or 'none'}. "
                f"{self._doubts.get(key, [UNKNOWN])[0]}"
            )
            then, versions = self._store.versions()[-1], library_versions().items()
            updates = [
                f"{k} went from {then[k]} to {v}" for k, v in versions if then.get(k, v) != v
            ]
            raise self._refusal(experiment, [found, *updates])

    def _gap(self, key: str, name: str, fit: Fit, again: Fit) -> float:
        """Between two fits' draws of an outcome, as a multiple of what rounding may do."""
        one, other = fit.outcomes.get(name), again.outcomes.get(name)
        if not (one and other and one.draws.shape == other.draws.shape):
            return math.inf if one or other else 0
        sizes = abs(one.draws)
        usual = np.median(sizes) if len(sizes) > 1 else self._store.typical(key, fit.n, name)
        with np.errstate(all="ignore"):
            gaps = abs(one.draws - other.draws) / np.maximum(sizes, usual) / ROUNDING
        return float(np.nanmax(np.append(gaps, 0)))

    def _refusal(self, experiment: Experiment, changes: Sequence[str]) -> InputError:
        folder = self._store.folder or Path()
        return InputError(
            f"the fits of {experiment.name!r} in {folder} are stale: {'; '.join(changes[:5])}. "
            f"They are untouched. Undo the change to resume, or {elsewhere(folder)}"
        )


def _other_settings(experiment: Experiment, stored: Identity) -> list[str]:
    """A setting that the stored fits did not know of is no change while it is at its default."""
    was, now = settings_in(stored), settings_in(experiment.identity)
    same = {key for key in was.keys() & now.keys() if same_value(was[key], now[key])}
    return [
        f"{key} was {was.get(key, 'not set')} and is now {now.get(key, 'not set')}"
        for key in was | now
        if key not in same | (experiment.defaults - was.keys())
    ]


def _other_metrics(experiment: Experiment, stored: Identity) -> bool:
    return stored.get("metrics") != experiment.identity.get("metrics")


def _require_same_study(manifest: Manifest, store: Store) -> None:
    """A study may change, move or be renamed. Another one may not take over its folder."""
    earlier, folder = store.manifest(), store.folder
    if not (earlier and folder and store.experiments()):
        return
    old = Manifest(**earlier)
    if old.origin and old.origin == manifest.origin:
        return
    file = (folder / old.origin).resolve()
    another_file = file.is_file() and old.source != manifest.source
    then, now = (
        {mark for check in each.checks for mark in (check.group or check.name, check.experiment)}
        for each in (old, manifest)
    )
    if (another_file and manifest.origin) or not then & now:
        which = f"the study in {file}" if another_file else f"another study, {old.title!r}"
        raise InputError(f"{folder} holds the results of {which}; {elsewhere(folder)}")
