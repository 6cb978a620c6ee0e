"""The verdicts on a stored study."""

import shlex
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar, Unpack

from ratecheck.core.errors import InputError
from ratecheck.core.groups import grouped
from ratecheck.core.options import ClaimOptions, spelling_out_claim
from ratecheck.core.records import ABOUT_THE_FIT, UNNAMED, Fit
from ratecheck.core.text import same_value
from ratecheck.execution.store import Store, open_store
from ratecheck.rates import RateLike
from ratecheck.results.comparison import Comparison, compare
from ratecheck.results.grids import combined
from ratecheck.results.result import Origin, RateResult
from ratecheck.results.results import Results
from ratecheck.study.manifest import EVERY_METRIC, Check, Manifest, Ranking
from ratecheck.study.marks import signature
from ratecheck.verdict.claim import Claim, checked
from ratecheck.verdict.evidence import Evidence

if TYPE_CHECKING:
    from ratecheck.conditions.evidence import Condition

Named = TypeVar("Named", Check, RateResult)


@spelling_out_claim
def load(
    folder: str | Path, rate: RateLike | None = None, **claim: Unpack[ClaimOptions]
) -> Results:
    """Open stored results, and judge them. Nothing is fitted, and nothing in the folder is changed.

    Parameters
    ----------
    folder : path
        A folder that `Study.run` or `ratecheck run` has written.
    rate : str, callable or Rate, optional
        Another claim to judge the fits under. The code that made them is not needed.
    **claim
        Any of `ClaimOptions`.

    Returns
    -------
    Results
        A fit that has not been run yet counts as failed.

    Examples
    --------
    >>> from ratecheck import Study
    >>> _ = Study(lambda n, rng: rng.uniform(1, 1.1) / n, sizes=[10, 100, 1000], rate="1/n").run("one")
    >>> load("one").checks[0].verdict
    'holds'
    >>> load("one", rate="n^(-2)").verdict
    'violated'
    """
    with open_store(Path(folder)) as store:
        manifest = store.manifest()
        if manifest is None:
            raise InputError(f"{folder} holds no results yet")
        stored = Manifest(**manifest)
        if rate is None and not claim:
            return judge_store(store, stored)
        checks = tuple(_claiming(check, rate, claim) for check in stored.checks)
        # Without the folder, their report cannot replace that of the study's own claim.
        return replace(
            judge_store(store, stored.model_copy(update={"checks": checks})), folder=None
        )


def _claiming(check: Check, rate: RateLike | None, changes: ClaimOptions) -> Check:
    options = checked(check.criteria | changes)
    if rate is None or not check.metric:
        return check.model_copy(update={"criteria": options, "stop": None})
    none = isinstance(rate, str) and rate.strip().lower() == "none"
    stated = Check.stated(
        Claim.of(None if none else rate, options, check.sizes, check.parameters).rate
    )
    return check.model_copy(
        update={
            "criteria": options,
            "expect": "holds",
            "id": "",
            "stop": None,
            "table": (),
            **stated,
        }
    )


def judge_checks(
    store: Store, checks: Sequence[Check], origin: Callable[[Check], Origin] | None = None
) -> tuple[list[RateResult], list[Evidence]]:
    """The results of these checks, and their experiments' outcomes that are not judged."""
    results, recorded = list[RateResult](), list[Evidence]()
    stored_fits = lru_cache(maxsize=1)(partial(store.fits, lazy=True))
    for group in grouped(checks, lambda c: (c.name, c.experiment, c.sizes, c.replicates)):
        first = group[0]
        stored = {(fit.n, fit.replicate): fit for fit in stored_fits(first.experiment)}
        fits = [
            stored.get((n, k)) or Fit(n, k) for n in first.sizes for k in range(first.replicates)
        ]
        judged = {metric: c for c in group for metric in judged_metrics(fits, [c.metric])}
        if first.rate and not judged:
            raise InputError(
                f"{first.name} has only outcomes that are true or false, so no rate can be judged"
            )
        names = dict.fromkeys(each for fit in fits for each in fit.outcomes if each not in judged)
        others = tuple(Evidence.of_fits(first.point, each, fits, None) for each in names)
        recorded += others
        for metric, check in judged.items():
            repeats = metric not in (store.unrepeatable(first.experiment) or ())
            source = origin and origin(check)._replace(repeats=repeats)
            evidence = Evidence.of_fits(check.point, metric, fits, check.criteria)
            results.append(
                RateResult(evidence, check.claim(), check.level, check.expect, others, source)
            )
    return combined(results), recorded


def judge_store(store: Store, manifest: Manifest) -> Results:
    identities = {key: each for _, key, each in store.experiments()}
    code = (
        signature({key: each[key] for key in ("trial", "command", "model", "marks") if key in each})
        for each in identities.values()
    )
    folder = store.folder and store.folder.absolute()
    whole = len({check.name for check in manifest.checks}) == 1

    def origin(check: Check) -> Origin:
        identity, home = signature(identities.get(check.experiment, {})), folder if whole else None
        return Origin(_replay(manifest, check), identity, True, check.id, check.stop, home)

    conditions = _conditions(store, manifest)
    checks = [_settled(check, conditions.get(check.name, ())) for check in manifest.checks]
    results, recorded = judge_checks(store, checks, origin)
    return Results(
        title=manifest.title,
        description=manifest.description,
        checks=results,
        comparisons=[c for each in manifest.compare for c in _compared(each, results, store)],
        recorded=recorded,
        conditions=conditions,
        versions=store.versions(),
        folder=folder,
        identity=sorted(set(code)),
        **manifest.model_dump(include={"name", "seed", "source", "overrides"}),
    )


def judged_metrics(fits: Sequence[Fit], wanted: Iterable[str]) -> list[str]:
    if EVERY_METRIC not in wanted:
        return [metric for metric in wanted if metric]
    flags = {name: each.flag for fit in fits for name, each in fit.outcomes.items()}
    numbers = [name for name, flag in flags.items() if not flag] if flags else [UNNAMED]
    return [name for name in numbers if not ABOUT_THE_FIT.fullmatch(name)] or numbers


def pairs(ranking: Ranking, checks: Sequence[Named]) -> Iterator[tuple[Named, Named]]:
    """A name without parameters stands for each point of its grid, beside the same point of the other."""
    for names in pairwise(ranking.checks):
        firsts, seconds = ([c for c in checks if name in (c.name, c.point.group)] for name in names)
        for first in firsts:
            for second in seconds:
                shared = first.parameters.keys() & second.parameters.keys()
                by_name = first.name == names[0] or second.name == names[1]
                if by_name or all(
                    same_value(first.parameters[key], second.parameters[key]) for key in shared
                ):
                    yield first, second


def _compared(
    ranking: Ranking, results: Sequence[RateResult], store: Store
) -> Iterator[Comparison]:
    """In each metric that two checks share. A bare number goes with any metric of the other."""
    found = defaultdict(list)
    for one, other in pairs(ranking, results):
        found[one.name, other.name].append((one, other))
    for (first, second), both in found.items():
        shared = [pair for pair in both if pair[0].metric == pair[1].metric]
        shared = shared or [pair for pair in both if UNNAMED in (pair[0].metric, pair[1].metric)]
        if not shared and store.running:
            raise InputError(
                f"compare: {first!r} and {second!r} share no metric; name their outcomes alike"
            )
        for each in [compare(*pair) for pair in shared] or [Comparison(first, second, UNNAMED)]:
            yield replace(each, expect=ranking.expect)


def _conditions(store: Store, manifest: Manifest) -> dict[str, list["Condition"]]:
    if not manifest.conditions:
        return {}
    from ratecheck.conditions.evidence import Condition

    return {
        name: [Condition(**each) for each in fit.details]
        for name, key in manifest.conditions.items()
        for fit in store.fits(key)
    }


def _settled(check: Check, conditions: Sequence["Condition"]) -> Check:
    """A rule meets its theorem's assumption once (2.1) is supported for it."""
    if not any((each.label, each.status) == ("(2.1)", "supported") for each in conditions):
        return check
    unmet = tuple(each for each in check.unmet if each not in check.pending)
    return check.model_copy(update={"unmet": unmet})


def _replay(manifest: Manifest, check: Check) -> tuple[str, str, str]:
    if not manifest.source:
        values = "".join(f", {key}={value!r}" for key, value in check.parameters.items())
        if any("." in key for key in check.parameters):
            return "study.replay(", ", ", f", {check.name!r})"
        return "ratecheck.replay(trial, ", ", ", f", seed={manifest.seed}{values})"
    words = ["ratecheck", "replay", manifest.reference or f"{manifest.name}.toml"]
    if any(other.name != check.name for other in manifest.checks):
        words.append(f"--check={check.name}")
    seed = f" --seed {manifest.seed}" if "seed" in manifest.overrides else ""
    return f"{shlex.join(words)} --n ", " --replicate ", seed
