"""Whether data plainly rise, where a model takes their density or intensity to decrease.

Measure time by the exposure so far, and cut the events into blocks of equal counts. At a constant
intensity the gaps between events are independent exponentials, so of two blocks with a and b gaps
the earlier one's share of their length is Beta(a, b). Under a decreasing intensity, or density,
that share is stochastically smaller. Every pair of blocks is tested, on several scales, with
Bonferroni's correction. A constant is the least favourable case, so the level holds for all.
"""

import numpy as np
from scipy.special import betaincc

from ratecheck.core.arrays import Floats
from ratecheck.processes import Exposure

BLOCKS = (2, 4, 8, 16, 32)
RISK = 0.01  # of finding a rise in data that have none
PLAIN = 1.1  # a rise by less than this factor is let pass, however many the data


def find_rise(events: Floats, start: float, exposure: Exposure | None) -> Floats | None:
    """The two intervals, shaped (2, 2), between which the data rise most surely. None if they don't.

    `start` is where the decrease is taken to begin.
    """
    x = np.append(start, np.sort(events))
    clock = exposure.integral if exposure else np.asarray
    tests = []
    for blocks in BLOCKS:
        ends = x[np.arange(1, blocks + 1) * len(events) // blocks]
        ranks = np.unique([0, *(x.searchsorted(ends, "right") - 1)])  # tied values stay together
        if len(ranks) < 3:
            continue
        edges, counts = x[ranks], np.diff(ranks)
        lengths, (i, j) = np.diff(clock(edges)), np.triu_indices(len(counts), 1)
        share = lengths[i] / np.maximum(lengths[i] + PLAIN * lengths[j], np.finfo(float).tiny)
        tied = x[ranks[1:] - 1] == edges[1:]  # then the edge is fixed, and the count binomial
        p = betaincc((counts + tied)[i], counts[j], share) * len(i) * len(BLOCKS)
        k = p.argmin()
        tests.append((p[k], edges[[[i[k], i[k] + 1], [j[k], j[k] + 1]]]))
    p, intervals = min(tests, key=lambda test: test[0], default=(1, None))
    return intervals if p < RISK else None
