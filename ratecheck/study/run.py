"""Running whatever a study still lacks, and storing each fit as it finishes."""

import platform
from importlib.metadata import version
from pathlib import Path

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn

from ratecheck.study.runner import Task, run_tasks
from ratecheck.study.spec import Study
from ratecheck.study.store import Store, open_store

LIBRARIES = ("ratecheck", "numpy", "scipy", "numba", "arviz-stats", "statsmodels")


def run_study(study: Study, folder: Path, jobs: int, console: Console) -> None:
    versions = {"python": platform.python_version()} | {name: version(name) for name in LIBRARIES}
    with open_store(folder, create=True) as store:
        store.begin(
            study.manifest, [(e.name, e.key, e.identity) for e in study.experiments], versions
        )
        tasks, total = _missing(study, store)
        if len(tasks) < total:
            console.print(f"{total - len(tasks):,} of {total:,} fits are stored already.")
        if not tasks:
            return
        for model in {experiment.case.model for experiment in study.experiments}:
            if not model.is_compiled():
                console.print(f"Compiling the {model.name} sampler. This happens once.")
                model.compile()

        columns = (*Progress.get_default_columns()[:2], MofNCompleteColumn(), TimeElapsedColumn())
        with Progress(*columns, console=console) as progress:
            bar = progress.add_task("Fitting", total=total, completed=total - len(tasks))
            for experiment, fit in run_tasks(tasks, jobs):
                store.add(experiment, fit)
                progress.advance(bar)


def _missing(study: Study, store: Store) -> tuple[list[Task], int]:
    """The tasks left, and the number of fits in the whole study.

    They come replicate by replicate, so the bar moves evenly and an interrupted run has all sizes.
    Cases on one truth share a random stream, and so are compared on the same data.
    """
    wanted, done = {}, {}
    for experiment in study.experiments:
        case, key, trial = experiment.case, experiment.key, experiment.trial
        done[key] = store.done(key)
        for replicate in range(case.replicates):
            for n in case.sizes:
                task = Task(key, trial, case.seed, n, replicate, experiment.truth.label)
                wanted[key, n, replicate] = task
    tasks = [
        task for task in wanted.values() if (task.n, task.replicate) not in done[task.experiment]
    ]
    return sorted(tasks, key=lambda task: (task.replicate, -task.n)), len(wanted)
