"""Whether stored fits may be used: they must be this study's, of this identity, and not stale."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ratecheck.core.errors import InputError
from ratecheck.core.records import Fit, Outcome
from ratecheck.core.text import size_text
from ratecheck.core.versions import library_versions
from ratecheck.execution.migration import as_in_format_1
from ratecheck.execution.store import Store
from ratecheck.execution.user_code import UserCode
from ratecheck.study.experiment import Experiment
from ratecheck.study.manifest import Manifest

GO_ON = "They are untouched. Undo the change to resume, or give a new folder (--out)"


def stored_keys(experiments: Sequence[Experiment], store: Store) -> dict[str, str]:
    """For each experiment's own key, that of its fits in the store. A changed one is refused."""
    by_name = defaultdict(list)
    for name, key, identity in store.experiments():
        by_name[name].append((key, identity))
    stored = {key for rows in by_name.values() for key, _ in rows}
    unnamed = by_name.keys() - {experiment.name for experiment in experiments}
    keys = {e.key: e.key for e in experiments if e.key in stored}
    taken = set(keys)
    for experiment in experiments:
        rows = by_name.get(experiment.name, [])
        renamed = (
            [] if experiment.parameters else [row for name in unnamed for row in by_name[name]]
        )
        alike = [key for key, identity in rows or renamed if not _changes(experiment, identity)]
        if rows and not alike:
            raise InputError(
                f"{store.folder} holds fits of {experiment.name!r} from other settings: "
                f"{'; '.join(_changes(experiment, rows[-1][1]))}. {GO_ON}"
            )
        for key in alike:
            if key not in taken and experiment.key not in keys:
                keys[experiment.key] = key
                taken.add(key)
    return {experiment.key: experiment.key for experiment in experiments} | keys


def _changes(experiment: Experiment, stored: Mapping[str, Any]) -> list[str]:
    """A setting that the stored fits did not know of is no change while it is at its default."""
    changes, now = [], experiment.identity
    for key in {**stored, **now}:
        code = experiment.own.get(key)
        if not (
            (key in stored and key in now and stored[key] == now[key])
            or (key not in stored and key in experiment.defaults)
            or (isinstance(code, UserCode) and stored.get(key) == as_in_format_1(code))
        ):
            was, is_now = (repr(each[key]) if key in each else "not set" for each in (stored, now))
            changes.append(f"{key} was {was} and is now {is_now}")
    return changes


def require_same_study(manifest: Manifest, store: Store) -> None:
    """A study may change, move or be renamed. Another one may not take over its folder."""
    earlier, rows = store.manifest(), store.experiments()
    if not (earlier and rows and store.folder):
        return
    old = Manifest(**earlier)
    if old.origin and old.origin == manifest.origin:
        return
    another_file = (
        old.origin and (store.folder / old.origin).is_file() and old.source != manifest.source
    )
    marks = [
        {mark for check in each.checks for mark in (check.group or check.name, check.experiment)}
        for each in (old, manifest)
    ]
    if (another_file and manifest.origin) or not marks[0] & marks[1]:
        which = (
            f"the study in {(store.folder / old.origin).resolve()}"
            if another_file
            else f"another study, {old.title!r}"
        )
        raise InputError(
            f"{store.folder} holds the results of {which}; give another folder (--out)"
        )


def differing(stored: Fit, again: Fit, unrepeatable: Sequence[str] = ()) -> list[str]:
    """The outcomes that did not come out as stored.

    In a trial that does not wholly repeat, whole numbers may have agreed by chance, so they are passed over.
    """
    return [
        name
        for name, outcome in stored.outcomes.items()
        if name not in unrepeatable
        and not (unrepeatable and not (outcome.draws % 1).any())
        and not _same(outcome, again.outcomes.get(name))
    ]


def _same(one: Outcome, other: Outcome | None) -> bool:
    """But for rounding, which differs between processors."""
    if other is None or one.draws.shape != other.draws.shape:
        return False
    return np.allclose(np.append(one.draws, one.mean), np.append(other.draws, other.mean), 1e-7, 0)


def stale(experiment: Experiment, store: Store, stored: Fit, again: Fit, name: str) -> InputError:
    now = again.outcomes.get(name)
    gives = (
        f"{now.mean:.9g}"
        if now
        else f"an error ({again.error})"
        if again.error
        else "no such outcome"
    )
    then, current = next(iter(store.versions()[-1:]), {}), library_versions()
    updates = [f"{key} {then[key]} to {v}" for key, v in current.items() if then.get(key, v) != v]
    cause = (
        "Something that it uses has changed, such as a data file, a package, a "
        "script or an environment variable"
    )
    return InputError(
        f"the fits of {experiment.name!r} in {store.folder} are stale: replicate {stored.replicate} at "
        f"{experiment.case.variable} = {size_text(stored.n)} was stored with {name} = "
        f"{stored.outcomes[name].mean:.9g}, and now gives {gives}. {cause}"
        f"{f'. Versions went from {chr(44).join(updates)}' if updates else ''}. {GO_ON}"
    )
