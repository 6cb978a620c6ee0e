"""Data compressed to a few hundred weighted nodes.

Each narrow bin is replaced by its own eight-point Gauss rule, which keeps the bin's first 16
moments. The log density is smooth on the scale of sigma, so its sum over the data hardly changes.
"""

import numpy as np

from ratecheck.core.arrays import Floats
from ratecheck.models.compiled import entry_kernel
from ratecheck.models.gaussian.jacobi import ATOM, Atoms, copy_atoms, from_jacobi, to_jacobi

POINTS, FINE_POINTS = 8, 3  # in a bin, and in the much finer bins that it is made from


def distinct(ascending: Floats) -> Atoms:
    """The data as weighted points, with ties merged."""
    firsts = np.flatnonzero(np.diff(ascending, prepend=-np.inf))
    points = np.empty(len(firsts), ATOM)
    points["position"], points["weight"] = ascending[firsts], np.diff(firsts, append=len(ascending))
    return points


def bin_width(sigma: float, n: float) -> float:
    """The widest bins that are safe down to this sigma."""
    return sigma * min(3.8, 2.5 * (1e6 / n) ** (1 / 20))


@entry_kernel
def compress(points: Atoms, width: float, count: int) -> Atoms:
    """Weighted points, ascending, as Gauss nodes. A bin of `count` points or fewer stays as it is."""
    nodes, a, b = np.empty(len(points), ATOM), np.empty(count), np.empty(count)
    start = used = 0
    while start < len(points):
        stop = start + 1
        while stop < len(points) and points[stop].position < points[start].position + width:
            stop += 1
        if stop - start > count:
            to_jacobi(points[start:stop], count, a, b)
            from_jacobi(a, b, nodes[used : used + count])
        else:
            copy_atoms(points[start:stop], nodes[used:])
        used += min(stop - start, count)
        start = stop
    return nodes[:used]
