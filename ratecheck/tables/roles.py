"""The roles of the columns that the user did not name. Where two are possible, it refuses.

A role comes from a column's name, and from how its values are laid out. Whether they rise or fall
never gives a role, and can only put one in doubt.
"""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ratecheck.core.arrays import Floats
from ratecheck.core.errors import InputError
from ratecheck.tables import names
from ratecheck.tables.layout import MOST_SETTINGS, Choices, Column, Layout, crossed, determines
from ratecheck.tables.names import mentions
from ratecheck.tables.table import Table, quoted

FLAT = 0.05  # a slope on log scales that is too small to call a fall


def take_own_roles(layout: Layout) -> None:
    """In ratecheck's own tables of replicates, `check` and `metric` tell all the checks apart."""
    free, keys = layout.free, [name for name in ("check", "metric") if name in layout.free]
    known = {"check", "n", "replicate"} <= set(layout.columns) and (
        layout.distances or "distance" in free
    )
    if not known or layout.draw or not layout.tells_apart("replicate", *keys):
        return
    layout.distances = layout.distances or [layout.take("distance")]
    layout.groups += map(layout.take, keys)
    layout.metric = "metric" if "metric" in keys and layout.distances == ["distance"] else ""
    layout.replicate = layout.replicate or layout.take("replicate")
    if "status" in free:
        layout.unconverged = (
            layout.table.frame[layout.take("status")].isin(["unconverged"]).to_numpy()
        )
    for name in list(free):
        layout.leave(name, "not judged")


def find_roles(layout: Layout, choices: Choices, in_formula: Sequence[str], sign: int) -> None:
    """`sign` is that of a distance's slope against the size, or 0 if it may have either."""
    row_names = layout.table.called(names.ROW_NUMBER)
    texts = [name for name, column in layout.free.items() if not column.numeric]
    for name, column in list(layout.free.items()):
        cell = layout.table.cell(name, 0)
        if column.count == 1 and texts == [name] and not layout.groups:
            layout.groups.append(layout.take(name))  # it names the only check
        elif column.count == 1 and not (cell and _is_distance(column)):
            layout.leave(name, f"always {cell[:30]}" if cell else "empty")
        elif column.whole and (name in row_names or (np.diff(column.values) == 1).all()):
            layout.leave(name, "numbers the rows")
    counters = [c for c in layout.free.values() if c.name not in in_formula and _counts(layout, c)]
    _find_groups(layout, counters, in_formula)
    _find_counters(layout, counters)
    for name in layout.groups:
        if not layout.columns[name].numeric:
            _require_clear_labels(layout.table, layout.columns[name])
    layout.free.pop(str(layout.truth), None)
    layout.unused.pop(str(layout.truth), None)
    _find_distances(layout, choices, sign)
    for name, column in list(layout.free.items()):
        if name not in layout.errors:
            layout.unused[name] = _why_unused(layout, column, bool(choices.distance), sign)
    _require_distinct_rows(layout)


def _doubt(layout: Layout, name: str, why: str) -> InputError:
    return InputError(
        f"cannot tell what the column {name!r} is: {why}. Give each column in doubt a role with "
        f"--distance, --by, --replicate, --draw, --truth or --ignore. {layout.table.listing}"
    )


def _counts(layout: Layout, column: Column) -> bool:
    """Whether a column numbers replicates or draws. The vaguer its name, the longer it must count."""
    name, long = column.name, column.count > MOST_SETTINGS
    if name in layout.table.called(f"{names.REPLICATE}|draws?"):
        labels = layout.table.frame[name].drop_duplicates().astype(str)  # such as rep1, rep2
        return column.whole or labels.str.replace(r"\d+$", "", regex=True).nunique() == 1
    if name in layout.table.called(names.COUNTER):
        return column.counts_up or (column.whole and long)
    return column.counts_up and long


def _find_groups(layout: Layout, counters: list[Column], in_formula: Sequence[str]) -> None:
    """Labels make groups, and so do numbers that each occur equally often."""
    drawn = layout.draw or any(c.name in layout.table.called(names.DRAW) for c in counters)
    if drawn and (chains := set(layout.table.called("chain")) & set(layout.free)):
        layout.chain = layout.take(min(chains))
    numbered = [*filter(None, (layout.replicate, layout.draw)), *(c.name for c in counters)]
    counted = [name for name in numbered if layout.columns[name].reach.max() > 1]
    found = [c for c in layout.free.values() if c not in counters]
    found = [c for c in found if (c.recurs if c.numeric else c.reach.max() > 1)]
    settings = [c.name for c in found if c.balanced(c.size)]

    def may_be_outcome(name: str) -> bool:
        """Whether the rows are told apart without it, and it is no other name for a setting."""
        others = [other for other in settings if other != name]
        apart = bool(counted) and layout.tells_apart(*counted, *others)
        return apart and not determines(layout.codes(*others), layout.codes(name))

    for column in sorted(found, key=lambda c: (not c.words.any(), c.counts_up)):
        name, words = column.name, column.reach[column.codes[column.words]]
        labels = not column.numeric or (len(words) and words.min() >= 3)  # as "cv" among bandwidths
        if layout.groups and determines(layout.codes(*layout.groups), column.codes):
            layout.leave(name, "the same throughout each check")
        elif column.counts_up and not numbered and name not in in_formula:
            raise _doubt(layout, name, "it counts as replicates or a setting might")
        elif (
            name in in_formula
            or (name != layout.truth and column.balanced(layout.cells()))
            or ((labels or name == layout.truth) and not may_be_outcome(name))
        ):
            layout.groups.append(layout.take(name))


def _require_clear_labels(table: Table, column: Column) -> None:
    firsts = table.frame[column.name].iloc[np.unique(column.codes, return_index=True)[1]]
    texts = firsts.astype("string").fillna("").str.strip().str.casefold()
    empty, twin = (texts == "").to_numpy(bool), texts.duplicated(keep=False).to_numpy()
    table.refuse(column.name, empty[column.codes], "fill it in, or give --ignore for the column")
    misspelt = twin & (column.reach < 3)
    table.refuse(column.name, misspelt[column.codes], "other rows have it in another letter case")


def _find_counters(layout: Layout, counters: list[Column]) -> None:
    """A sampler's iterations are draws if there is a chain, or another column for the replicates."""
    counters = sorted(counters, key=lambda c: (c.reach.max() == 1, -c.count))

    def longest(pattern: str) -> str | None:
        called = layout.table.called(pattern)
        found = [c.name for c in counters if c.name in called and c.name in layout.free]
        return layout.take(found[0]) if found else None

    layout.draw = layout.draw or longest("draws?")
    layout.replicate = layout.replicate or longest(names.REPLICATE)
    if layout.chain or (layout.replicate and not layout.tells_apart(layout.replicate)):
        layout.draw = layout.draw or longest(names.DRAW)
    if not layout.tells_apart(layout.chain, layout.draw):
        layout.replicate = layout.replicate or longest(".*")
    for column in (column for column in counters if column.name in layout.free):
        repeats = not layout.tells_apart(layout.replicate, layout.chain, layout.draw)
        if repeats and column.count <= MOST_SETTINGS and column.balanced(layout.cells()):
            layout.groups.append(layout.take(column.name))
        else:
            layout.leave(column.name, "numbers the rows")


def _is_distance(column: Column) -> bool:
    named = mentions(column.name, names.DISTANCE) and not mentions(column.name, names.SPREAD)
    return column.numeric and named


def _stands_beside(column: Column) -> bool:
    named = mentions(column.name, names.SPREAD, names.DIAGNOSTIC, names.COST)
    return column.numeric and named and not _is_distance(column)


def _course(layout: Layout, name: str, sign: int) -> tuple[bool, Floats]:
    """Whether a column shrinks towards the limit, and its slopes from size to size, turned so."""
    values = layout.values(name) if name in layout.distances else layout.columns[name].values
    usable = np.isfinite(values) & (values != 0)
    logs = pd.Series(np.log(np.abs(values[usable]))).groupby(np.log(layout.sizes[usable])).mean()
    steps = sign * np.diff(logs) / np.diff(logs.index)
    return len(logs) > 1 and sign * np.polyfit(logs.index, logs, 1)[0] > FLAT, steps


def _find_distances(layout: Layout, choices: Choices, sign: int) -> None:
    numeric = [c for c in layout.free.values() if c.numeric and not _stands_beside(c)]
    if not layout.distances:
        measured = [c for c in numeric if _is_distance(c) or not c.recurs]
        if not measured and len(numeric) != 1:  # one that recurs may be coarsely rounded
            raise InputError(f"name the distances with --distance. {layout.table.listing}")
        layout.distances = [layout.take(column.name) for column in measured or numeric]
    found = layout.distances
    layout.wide = choices.columns == "replicates" or (
        not (choices.columns or choices.distance) and _are_replicates(layout)
    )
    named = [name for name in found if _is_distance(layout.columns[name]) and not layout.truth]
    if sign and not (choices.distance or layout.wide or found[0].startswith("column ")):
        for name in (name for name in found if name not in named):
            shrinks, steps = _course(layout, name, sign)
            if not shrinks:  # estimates or costs would be judged as violations
                raise _doubt(layout, name, "it does not shrink as a distance does")
            if named and np.ptp(steps) < FLAT / 5:
                raise _doubt(layout, name, "it is a power of the size, as a reference line is")
    if layout.errors and len(layout.errors) != len(found):
        raise InputError(f"give one --standard-error for each distance, in order: {quoted(found)}")
    if not layout.errors and layout.tells_apart() and not layout.wide and layout.truth is None:
        layout.errors = [_standard_error(layout, name) for name in found]


def _are_replicates(layout: Layout) -> bool:
    """Whether the distance columns are rep1, rep2 and so on, or five or more with no real name."""
    found = layout.distances
    parts = [names.numbered(name) for name in found]
    stem, *others = {names.simplified(stem) for stem, _ in parts}
    numbers = np.sort([number for _, number in parts])
    if others or len(found) < 2 or (numbers % 1).any():
        return False
    if re.fullmatch(names.REPLICATE, stem):
        return True
    if not re.fullmatch(f"|v|x|column|{names.COUNTER}", stem) or np.ptp(numbers) >= 2 * len(found):
        return False
    if len(found) >= (5 if stem or not numbers[0] else MOST_SETTINGS + 1) and layout.tells_apart():
        return True
    raise InputError(
        f"cannot tell whether the columns {quoted(found)} are replicates or methods. "
        "Give --columns replicates to pool them, or --columns checks to judge each"
    )


def _standard_error(layout: Layout, distance: str) -> str:
    """The column such as RMSE_MCSE beside RMSE, or SE beside the only distance. Else empty."""
    own = set(names.words(distance)) - {"mean"}
    only = layout.distances == [distance] and mentions(distance, names.DISTANCE, "mean")
    for name, column in layout.free.items():
        rest = {w for w in names.words(name) if not mentions(w, names.STANDARD_ERROR, "mean")}
        belongs = rest == own or (only and not rest)
        if belongs and column.numeric and mentions(name, names.STANDARD_ERROR):
            return name
    return ""


def _why_unused(layout: Layout, column: Column, chosen: bool, sign: int) -> str:
    """Why nothing is lost by leaving a column out. `chosen` says that the user named the distances."""
    name, beside, everywhere = column.name, _stands_beside(column), column.reach.min() >= 3
    if beside and mentions(name, names.DIAGNOSTIC):
        return "a diagnostic"
    own = map(re.escape, names.words(name))
    spread = mentions(name, names.SPREAD) and (
        layout.truth is not None
        or mentions(" ".join(layout.distances), names.DISTANCE, "mean", *own)
    )
    if column.numeric and not (chosen or spread or column.whole):
        shrinks, steps = _course(layout, name, sign)
        if shrinks and (steps > 0).all():
            raise _doubt(layout, name, "it shrinks as a distance does")
    counted = layout.replicate and layout.columns[layout.replicate].reach.max() > 1
    if beside and (counted or not everywhere):
        return "a spread" if spread else "by its name, not a distance"
    if column.numeric and chosen and not everywhere:
        return "not named by --distance"
    if column.count == len(layout.table):
        return "text that differs in every row"
    if determines(layout.cells(), column.codes) and (beside or not everywhere):
        return "tells no rows of one size apart"
    failed = np.isnan(layout.values(layout.distances[0]))
    if 0 < failed.sum() < len(failed) and not np.ptp(column.codes[~failed]):
        return "marks the missing distances"
    raise _doubt(layout, name, "its values come back in several rows")


def _require_distinct_rows(layout: Layout) -> None:
    """Refuse rows that would be pooled though their numbers, or a break, suggest two methods."""
    table, index = layout.table, layout.table.frame.index
    key = layout.cells(layout.replicate, layout.chain, layout.draw)
    if layout.replicate or layout.draw:
        if index.nlevels > 1 and not layout.draw:  # each of several files may count from 1
            key = crossed(key, index.codes[0].astype(np.int64))
        if (repeated := pd.Series(key).duplicated()).any():
            raise InputError(
                f"{table.where(repeated.argmax())} repeats the number of a "
                f"{'draw in its fit' if layout.draw else 'replicate at its size'}. Name the column "
                f"that tells such rows apart with --by, --replicate or --draw. {table.listing}"
            )
    elif index.nlevels == 1 and index.is_unique and (breaks := np.diff(index) > 1).any():
        block = np.append(0, np.cumsum(breaks))
        blocks = pd.Series(key).groupby(block).agg(["first", "nunique"])
        if (again := blocks["first"][blocks["nunique"] >= 3].duplicated()).any():
            raise InputError(
                f"the sizes start again on {table.where(block.searchsorted(again.idxmax()))}, after "
                "a break. If the blocks are replicates, number them in a column; if not, name them in one"
            )
