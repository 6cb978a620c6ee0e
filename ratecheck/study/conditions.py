"""The conditions check of an experiment, as a job of one fit. So it is run and stored as fits are."""

import hashlib
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, cast

from numpy.random import Generator

from ratecheck.core.errors import InputError
from ratecheck.core.records import Measurement
from ratecheck.execution.jobs import Job
from ratecheck.execution.user_code import UserCode
from ratecheck.rates import Rate
from ratecheck.study.experiment import Experiment
from ratecheck.study.manifest import EVERY_METRIC, Check
from ratecheck.study.marks import Tracked, digest
from ratecheck.study.sources import Sources, name_of

if TYPE_CHECKING:
    from ratecheck.models import Model
    from ratecheck.truths.base import Named


@dataclass(frozen=True)
class Conditions:
    """The trial. It checks a user's `family`, or else the built-in model's conditions."""

    stream: ClassVar[str] = "conditions"

    of: str  # the experiment's key
    family: object
    model: "Model | None"
    truth: "Named | None"
    rate: Rate
    sizes: tuple[int, ...]

    def identity(self) -> object:
        """Beside the experiment's. If it changes, the conditions are checked again."""
        marks = Tracked("family", self.family, quick=False).marks
        return name_of(self.family), marks, self.sizes, Check.stated(self.rate), _own_code()

    def __call__(self, n: int, rng: Generator) -> Measurement:
        from ratecheck.conditions.builtin import conditions_of
        from ratecheck.conditions.general import theorem_1

        family = self.family.value if isinstance(self.family, UserCode) else self.family
        if family is None and self.model and self.truth:
            found = conditions_of(self.model, self.truth, self.rate, self.sizes, rng)
        else:
            found = theorem_1(
                family() if isinstance(family, type) else family, self.rate, self.sizes, rng
            )
        return Measurement({}, details=[each.model_dump() for each in found])


def conditions_job(experiment: Experiment, sources: Sources) -> tuple[str, Job]:
    """Its key and the job. Conditions that cannot be checked are refused, before anything is run."""
    case, job = experiment.case, experiment.job
    rate = experiment.claim(next(iter(experiment.metrics), EVERY_METRIC))
    if rate is None:
        raise InputError("the conditions are about a rate, so they need one")
    family = None if case.conditions is True else sources.code(case.conditions)
    if family is None and job.model and experiment.truth:
        from ratecheck.conditions.builtin import family_of
        from ratecheck.models.rules import rules_of

        if not rules_of(job.model):  # for those, (2.1) at least can be examined
            family_of(job.model, experiment.truth)
    key = digest([experiment.key, case.sizes, Check.stated(rate), id(family)])
    fits = len(case.sizes) * (1 if family else case.replicates)  # whose time it may take
    return key, replace(
        job,
        trial=Conditions(
            experiment.key,
            family,
            job.model,
            experiment.truth,
            rate,
            cast(tuple[int, ...], case.sizes),
        ),
        parameters={},
        model=None,
        time_limit=case.time_limit and min(case.time_limit * fits, 1e6),
        attempts=1,
        code=(*job.code, family) if isinstance(family, UserCode) else job.code,
    )


@cache
def _own_code() -> str:
    package = Path(__file__).parents[1]
    files = [
        *sorted(package.glob("conditions/*.py")),
        package / "transformations.py",
        package / "processes.py",
    ]
    return hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()
