"""One case on one truth at one point of its grid: what to run, and what it claims."""

import inspect
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, cast

import numpy as np

from ratecheck.core.errors import InputError
from ratecheck.core.records import Trial
from ratecheck.core.settings import Settings
from ratecheck.execution.command import Command, without_folders
from ratecheck.execution.files import find_files
from ratecheck.execution.jobs import Job
from ratecheck.execution.store import Identity
from ratecheck.execution.user_code import UserCode
from ratecheck.rates import Rate
from ratecheck.study.case import Case, with_settings
from ratecheck.study.manifest import EVERY_METRIC, Check
from ratecheck.study.marks import digest
from ratecheck.study.sources import Sources, name_of
from ratecheck.verdict.claim import Claim
from ratecheck.verdict.evidence import Point

if TYPE_CHECKING:
    from ratecheck.truths.base import Named

# A truth's label or its quantiles show any of these that changes its data.
STATED = ("beta", "r", "title", "support")


@dataclass(frozen=True, eq=False)
class Experiment:
    """Each of its metrics is one check."""

    case: Case
    group: str  # its name, without the parameters
    parameters: Mapping[str, object]
    job: Job
    metrics: tuple[str, ...]
    identity: Identity  # its settings; the marks of its code and files join them when it runs
    defaults: frozenset[str] = frozenset()  # the keys of those settings that are at their default
    own: Mapping[str, object] = field(default_factory=dict)  # the user's code, by its key there
    truth: "Named | None" = None

    @property
    def name(self) -> str:
        return Point(self.group, self.parameters).name

    @property
    def unit(self) -> str:
        """The name of its check, which the experiments of a worst case share."""
        kept = {key: value for key, value in self.parameters.items() if key not in self.case.worst}
        return Point(self.group, kept).name

    @property
    def is_users(self) -> bool:
        """Whether its fits come from any code or program of the user's."""
        return bool(self.own) or self.job.is_program

    @cached_property
    def key(self) -> str:
        """Experiments of one key share their fits. `Run.keys` leads to the key in the store."""
        words = self.job.trial.words if isinstance(self.job.trial, Command) else ()
        files = list(map(str, self.job.data.values()))
        return digest([self.identity, words, files, list(map(id, self.own.values()))])

    def claim(self, metric: str) -> Rate | None:
        case, rate = self.case, self.case.rate
        word = rate.strip().lower() if isinstance(rate, str) else ""
        if word == "theorem":
            if self.job.model is None:
                raise InputError("no theorem is known for a trial of your own; state its rate")
            from ratecheck.conditions.assumptions import theorem_for
            from ratecheck.metrics import parse_metric

            rate = theorem_for(self.job.model, self.truth, parse_metric(metric))
        return Claim.of(
            None if word == "none" else rate, case.options, case.sizes, self.parameters
        ).rate

    def checks(self) -> Iterator[Check]:
        for metric in self.metrics:
            rate = self.claim(metric) if metric else None
            yield Check(
                name=self.name,
                group=self.group,
                parameters=dict(self.parameters),
                metric=metric,
                experiment=self.key,
                sizes=self.case.sizes,
                replicates=self.case.replicates,
                criteria=self.case.options,
                id=self.case.id,
                expect=self.case.expect,
                **Check.stated(rate),
            )


def experiments_of(case: Case, sources: Sources) -> Iterator[Experiment]:
    """Making them refuses whatever does not suit, before any fit."""
    listed = find_files(sources.folder, case.depends).items()
    depends = {name: path for name, path in listed if path != sources.file}
    for truth in case.truths or [None]:
        for point in case.points():
            if case.model:
                made = _of_model(case, truth, point, sources)
            else:
                made = (_of_command if case.command else _of_trial)(case, point, sources)
            data = {**made.job.data, **depends}
            code = tuple(each for each in made.own.values() if isinstance(each, UserCode))
            names = {role: name_of(each) for role, each in made.own.items()}
            yield replace(
                made,
                job=replace(made.job, time_limit=case.time_limit, code=code, data=data),
                identity=json.loads(json.dumps(made.identity | names | {"seed": case.seed})),
            )


def _of_trial(case: Case, point: dict[str, object], sources: Sources) -> Experiment:
    if case.trial is None:  # only its conditions are checked
        return Experiment(case, case.name or "conditions", point, Job(print, case.seed), (), {})
    trial = sources.code(case.trial)
    function = trial.value if isinstance(trial, UserCode) else trial
    if not callable(function):
        raise InputError(f"the trial must be a function of (n, rng), not {function!r:.80}")
    try:
        inspect.signature(function, follow_wrapped=False).bind(1, None, **point)
    except TypeError as error:
        call = ", ".join([case.variable, "rng", *(f"{name}=..." for name in point)])
        raise InputError(
            f"the trial cannot be called as {name_of(trial)}({call}): {error}"
        ) from None
    except ValueError:  # a compiled function has no signature to check
        pass
    model, identity = getattr(trial, "built_in", None), Identity()
    if model:  # one of ratecheck's own trials, around a built-in sampler
        identity = {
            "sampler version": model.sampler_version,
            "stream": getattr(trial, "stream", ""),
        }
    return _of_own(
        case, Job(cast(Trial, trial), case.seed, point, model=model), identity, {"trial": trial}
    )


def _of_command(case: Case, point: dict[str, object], sources: Sources) -> Experiment:
    given = case.command
    command = given if isinstance(given, Command) else Command(given, folder=sources.folder)
    command = command.at(point, case.variable)
    job = Job(command, case.seed, point, data=command.files)
    return _of_own(case, job, {"command": without_folders(command.words)}, {})


def _of_own(case: Case, job: Job, identity: Identity, own: Mapping[str, object]) -> Experiment:
    metrics = (EVERY_METRIC,) if case.metrics is None else case.metrics or ("",)
    identity |= {f"grid.{key}": value for key, value in job.parameters.items()}
    name = case.name or name_of(job.trial)
    return Experiment(case, name, job.parameters, job, metrics, identity, own=own)


def _of_model(case: Case, entry: object, point: dict[str, object], sources: Sources) -> Experiment:
    from ratecheck.models.rules import rules_of
    from ratecheck.truths import OwnTruth

    changes: dict[str, dict[str, object]] = {"model": {}, "truth": {}}
    for name, value in point.items():
        owner, _, setting = name.partition(".")
        if owner not in changes or not setting:
            raise InputError(f"grid: unknown name {name!r}; write model.{name} or truth.{name}")
        changes[owner][setting] = value
    model = sources.model(with_settings(case.model, sources.with_rules(changes["model"])))
    truth, truth_code = sources.truth(with_settings(entry, changes["truth"]))
    trial = model.trial(truth, case.metrics)
    metrics = tuple(map(str, trial.metrics))
    model._require_size_on(truth, case.sizes[-1])

    parts = {"model.fit": getattr(model, "fit", None) if model.name == "own" else None}
    for key, part in (("model", model), ("noise", getattr(model, "noise", None)), ("truth", truth)):
        if part is not None and not type(part).__module__.startswith("ratecheck."):
            parts[f"{key}'s code"] = part
        else:
            parts[f"{key}'s code"] = getattr(part, "source", None)
    own = {key: part for key, part in parts.items() if part is not None}
    own |= {"truth's code": truth_code} if truth_code else {}
    own |= {f"the rule for {key}": rule for key, rule in rules_of(model).items()}
    settings = model.model_dump(mode="json", fallback=str)
    identity = {
        "model": model.name,
        **{f"model.{key}": value for key, value in settings.items()},
        **{f"truth.{key}": getattr(truth, key) for key in _at_default(truth) if key not in STATED},
        **(
            {"truth's quantiles": [f"{q:.6g}" for q in truth.quantile(np.linspace(0.01, 0.99, 9))]}
            if isinstance(truth, OwnTruth)
            else {}
        ),
        "sampler version": model.sampler_version,
        "truth": truth.label,
        "metrics": sorted(metrics),  # cases share fits only if chains run equally long
    }
    defaults = [
        f"{key}.{name}"
        for key, each in (("model", model), ("truth", truth))
        for name in _at_default(each)
    ]
    group = ": ".join(filter(None, (case.name, truth.label_without(changes["truth"]))))
    job = Job(trial, case.seed, model=model)
    return Experiment(case, group, point, job, metrics, identity, frozenset(defaults), own, truth)


def _at_default(settings: Settings) -> list[str]:
    fields = type(settings).model_fields
    return [
        name
        for name, each in fields.items()
        if not each.is_required() and getattr(settings, name) == each.default
    ]
