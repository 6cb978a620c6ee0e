"""What a worker needs to run a study's replicates, and how it runs them."""

import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, cast

from ratecheck import __version__
from ratecheck.core.errors import InputError
from ratecheck.core.records import Fit, Trial
from ratecheck.execution.command import Command
from ratecheck.execution.files import contents_of, placed, provide
from ratecheck.execution.memory import weighed
from ratecheck.execution.packing import Packed
from ratecheck.execution.trials import error_text, run_trial
from ratecheck.execution.user_code import UserCode

if TYPE_CHECKING:
    from ratecheck.models import Model

WEIGHING = -1  # in place of a replicate, to learn how much memory a fit takes


class Task(NamedTuple):
    """One replicate to run."""

    job: str  # its key
    n: float
    replicate: int


@dataclass(frozen=True)
class Job:
    """Each fit depends only on its job and its task, so it is the same wherever it runs."""

    trial: Trial
    seed: int
    parameters: Mapping[str, object] = field(default_factory=dict)
    time_limit: float | None = None
    attempts: int = 3  # if its process dies
    model: "Model | None" = None  # a built-in one, to compile first
    code: tuple[UserCode, ...] = ()
    data: Mapping[str, Path] = field(default_factory=dict)  # files that it reads as it runs

    @property
    def is_program(self) -> bool:
        return isinstance(self.trial, Command)

    def run(self, tasks: Sequence[Task]) -> list[Fit]:
        with ExitStack() as held:
            for code in self.code:
                held.enter_context(code.in_use())
            return [self._fit(n, replicate) for _, n, replicate in tasks]

    def _fit(self, n: float, replicate: int) -> Fit:
        trial = partial(weighed, self.trial) if replicate == WEIGHING else self.trial
        return run_trial(trial, self.seed, n, max(replicate, 0), self.parameters)


class Parcel:
    """A run's jobs on their way to workers. The first of its `folders` is the one to work in."""

    def __init__(self, jobs: Mapping[str, Job], *, with_files: bool) -> None:
        self.version, self.jobs = __version__, Packed.of(dict(jobs))
        self.limits = {key: (job.time_limit, job.attempts) for key, job in jobs.items()}
        commands = (job.trial for job in jobs.values() if isinstance(job.trial, Command))
        self.folders = [Path.cwd(), *{command.folder for command in commands}]
        files = {path for job in jobs.values() for code in job.code for path in code.digests}
        files |= {path for job in jobs.values() for path in job.data.values()}
        self.contents = contents_of(files) if with_files else {}


_installed: dict[str, Job] = {}


def install(parcel: Parcel, scratch: Path) -> None:
    """In a worker: unpack, import and compile, so that none of that counts against a time limit."""
    if parcel.version != __version__:
        raise InputError(
            f"a worker has ratecheck {__version__}, and the study has {parcel.version}"
        )
    provide(parcel.folders, parcel.contents, scratch / str(os.getpid()))
    os.chdir(placed(parcel.folders[0]))
    try:
        _installed.update(cast(dict[str, Job], parcel.jobs.unpacked()))
        os.chdir(placed(parcel.folders[0]))  # an import may have left it
        for job in _installed.values():
            job.run([])
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        raise InputError(f"a worker cannot load the trial: {error_text(error)}") from None
    for job in _installed.values():
        if job.model and job.time_limit:
            job.model.compile()


def run_installed(tasks: Sequence[Task]) -> list[Fit]:
    return _installed[tasks[0].job].run(tasks)
