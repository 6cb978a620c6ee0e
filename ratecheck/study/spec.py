"""A study file: what to run, and what it claims. docs/studies.md describes the keys."""

import hashlib
import json
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BeforeValidator, Field, PlainValidator, model_validator

from ratecheck.errors import InputError, unknown
from ratecheck.metrics import Metric
from ratecheck.models import MODELS, Model
from ratecheck.rates import Rate, as_rate
from ratecheck.settings import Settings, Whole, by_name
from ratecheck.study.design import Design
from ratecheck.study.envelope import worst_of
from ratecheck.study.manifest import Check, Expectation, Manifest, Ranking
from ratecheck.trials import Trial
from ratecheck.truths import Truth, as_truth
from ratecheck.verdict.claim import FEWEST_SIZES, Criteria

MOST_BYTES = 10**6
LARGEST_SIZE = 10**8

T = TypeVar("T")
OneOrMore = Annotated[
    tuple[T, ...],
    Field(min_length=1, max_length=100),
    BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value]),
]
AnyModel = Annotated[Model, PlainValidator(partial(by_name, "model", MODELS))]
AnyTruth = Annotated[Truth, PlainValidator(as_truth)]
AnyMetric = Annotated[Metric, PlainValidator(Metric.parse)]


class Case(Design, Criteria):
    """One model on one or more truths, and the claim made for it."""

    name: str = ""
    model: AnyModel
    truths: OneOrMore[AnyTruth]
    metrics: OneOrMore[AnyMetric] = (Metric("l1"),)
    rate: str
    expect: Expectation = "holds"
    worst_over: Annotated[dict[str, OneOrMore[Any]], Field(max_length=1)] = {}  # noqa: RUF012

    @model_validator(mode="after")
    def _can_run(self) -> "Case":
        self.require_sizes(self.sizes)
        if self.sizes[-1] > LARGEST_SIZE:
            raise InputError(f"sizes: {self.sizes[-1]:,} is past the limit of {LARGEST_SIZE:,}")
        for truth in self.truths:
            for model in self.models:
                model.check_design(truth, self.metrics)
            for metric in self.metrics:
                self.claim(truth, metric)
        return self

    @property
    def models(self) -> list[Model]:
        """The model, at each value of the setting in `worst_over`."""
        changes = [{key: value} for key, values in self.worst_over.items() for value in values]
        return [type(self.model)(**dict(self.model) | change) for change in changes or [{}]]

    def claim(self, truth: Truth, metric: Metric) -> Rate | None:
        word = self.rate.strip().lower()
        if word == "none":
            return None
        return as_rate(
            self.model.theorem(truth, metric) if word == "theorem" else self.rate, self.sizes
        )


@dataclass(frozen=True)
class Experiment:
    """One case on one truth. Each of its metrics is one check."""

    case: Case
    truth: Truth

    @property
    def name(self) -> str:
        return ": ".join(filter(None, (self.case.name, self.truth.label)))

    @property
    def trial(self) -> Trial:
        trials = [model.trial(self.truth, self.case.metrics) for model in self.case.models]
        return partial(worst_of, trials) if self.case.worst_over else trials[0]

    @property
    def identity(self) -> dict[str, Any]:
        """Everything that decides the numbers in a fit. Fits of different identities never mix."""
        model = self.case.model
        return {
            "model": model.name,
            **{f"model.{key}": value for key, value in model.model_dump(mode="json").items()},
            **{f"worst_over.{key}": list(values) for key, values in self.case.worst_over.items()},
            "sampler version": model.sampler_version,
            "truth": self.truth.label,
            "metrics": sorted(map(str, self.case.metrics)),  # chains run until all have converged
            "seed": self.case.seed,
        }

    @cached_property
    def key(self) -> str:
        return hashlib.sha256(json.dumps(self.identity, sort_keys=True).encode()).hexdigest()[:16]

    def checks(self) -> Iterator[Check]:
        case = self.case
        for metric in case.metrics:
            rate = case.claim(self.truth, metric)
            yield Check(
                name=self.name,
                metric=str(metric),
                experiment=self.key,
                sizes=case.sizes,
                replicates=case.replicates,
                rate=rate.text if rate else None,
                source=rate.source if rate else "",
                unmet=rate.unmet if rate else (),
                criteria=Criteria(**{key: getattr(case, key) for key in Criteria.model_fields}),
                expect=case.expect,
            )


class _Heading(Settings):
    """The keys that belong to the whole study, not to a case."""

    title: str
    description: str = ""
    seed: Whole = 0
    compare: tuple[Ranking, ...] = ()
    cases: Annotated[tuple[dict[str, Any], ...], Field(min_length=1, max_length=100)] = ({},)


@dataclass(frozen=True)
class Study:
    """A validated study file."""

    experiments: list[Experiment]
    manifest: Manifest


def load_study(path: Path, overrides: Mapping[str, int] | None = None) -> Study:
    """Read a study file. `overrides` replace its `replicates` or `seed`."""
    try:
        return _parse(_read(path), path.stem, dict(overrides or {}))
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from None


def _read(path: Path) -> str:
    if path.stat().st_size > MOST_BYTES:
        raise InputError(f"a study file has at most {MOST_BYTES:,} bytes")
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError("a TOML file must be saved as UTF-8") from None


def _parse(source: str, stem: str, overrides: dict[str, int]) -> Study:
    try:
        keys: dict[str, Any] = {"title": stem} | tomllib.loads(source) | overrides
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"not valid TOML: {error}") from None
    known = _Heading.model_fields | Case.model_fields
    for key in keys:
        if key not in known:
            raise unknown("key", key, known)
    if isinstance(keys.get("model"), dict) and (
        stray := known.keys() - {"name"} & keys["model"].keys()
    ):
        raise InputError(f"{min(stray)} is under [model]; move it above the first [table]")
    heading = _Heading(**{key: keys.pop(key) for key in _Heading.model_fields if key in keys})

    experiments = []
    for number, own in enumerate(heading.cases, 1):
        try:
            if "seed" in own:
                raise InputError("the seed belongs at the top of the file")
            case = Case(**_merged(keys, own | overrides), seed=heading.seed)
        except InputError as error:
            raise InputError(
                f"case {own.get('name', number)!r}: {error}" if own else error
            ) from None
        experiments += [Experiment(case, truth) for truth in case.truths]

    checks = tuple(check for experiment in experiments for check in experiment.checks())
    labels = [(check.name, check.metric) for check in checks]
    if len(set(labels)) < len(labels):
        name, metric = next(label for label in labels if labels.count(label) > 1)
        raise InputError(f"{name} is checked twice in {metric}; drop one, or name the cases apart")
    for ranking in heading.compare:
        _check_ranking(ranking, checks)
    manifest = Manifest(
        **heading.model_dump(exclude={"cases"}), source=source, overrides=overrides, checks=checks
    )
    return Study(experiments, manifest)


def _check_ranking(ranking: Ranking, checks: tuple[Check, ...]) -> None:
    by_name = {check.name: [c for c in checks if c.name == check.name] for check in checks}
    for name in ranking.checks:
        if name not in by_name:
            raise InputError(f"compare: {unknown('check', name, by_name)}")
    for first, second in pairwise(ranking.checks):
        one, other = by_name[first], by_name[second]
        shared_sizes = set(one[0].sizes) & set(other[0].sizes)
        if (
            not {c.metric for c in one} & {c.metric for c in other}
            or len(shared_sizes) < FEWEST_SIZES
        ):
            raise InputError(
                f"compare: {first!r} and {second!r} must share a metric and three sizes"
            )


def _merged(shared: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    """A case's keys over the file's. A model table without a name only changes settings."""
    merged = shared | own
    base, changes = shared.get("model"), own.get("model")
    if base is not None and isinstance(changes, dict) and "name" not in changes:
        merged["model"] = (base if isinstance(base, dict) else {"name": base}) | changes
    return merged
