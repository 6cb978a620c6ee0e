"""The worst case over a class of truths, or of settings, as the evidence of one check."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ratecheck.verdict.evidence import Evidence, Point
from ratecheck.verdict.levels import MOST_TROUBLE


def worst_of(members: Sequence[Evidence], point: Point) -> tuple[Evidence, dict[float, int]]:
    """The worst member's rows at each size, and that member's place among them.

    To choose the worst and measure it on the same replicates would bias the result upwards. So the
    even replicates choose whose odd ones are used, and the odd ones whose even ones.
    """
    joined = Evidence.joined(members)
    member = np.repeat(np.arange(len(members)), [len(each.rows) for each in members])
    joined.rows["member"] = member
    odd, troubled = joined.rows["replicate"] % 2 == 1, joined.troubled & ~joined.zero
    logs = np.where(joined.usable, joined.logs, np.min(joined.logs, where=joined.usable, initial=0))
    kept, worst = np.zeros(len(member), bool), {}

    def highest(rows: np.ndarray) -> int:
        """A member with too many troubled fits might be the worst, and so counts as that."""
        counts = np.bincount(member[rows], minlength=len(members))
        with np.errstate(all="ignore"):
            means, unknown = (
                np.bincount(member[rows], each[rows], len(members)) / counts
                for each in (logs, troubled)
            )
        return int(
            np.where(unknown > MOST_TROUBLE, np.inf, np.nan_to_num(means, nan=-np.inf)).argmax()
        )

    for n in joined.sizes.tolist():
        there = joined.n == n
        worst[n] = highest(there)
        for half in (odd, ~odd):
            kept |= (
                there
                & half
                & (member == (highest(there & ~half) if (there & ~half).any() else worst[n]))
            )
    rows = np.flatnonzero(kept)
    rows = rows[np.lexsort((joined.rows["replicate"][rows], joined.n[rows]))]
    return replace(joined[rows], point=point), worst
