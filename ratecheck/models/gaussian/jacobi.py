"""Jacobi coordinates of a few atoms.

The orthogonal polynomials of r atoms obey p[k+1] = (x - a[k]) p[k] - b[k] p[k-1]. With b[0] the
total weight, (a[0..r-1], b[0..r-1]) determine the atoms, and the prior's measure is simple:

    prod d position  d weight / weight  =  prod d a  d log b.

In the order b[0], a[0], b[1], a[1], ..., the first j coordinates fix the first j moments. So a
change to the last one keeps all lower moments, and with them the mixture's density, nearly.
"""

import math
from typing import TypeAlias

import numpy as np

from ratecheck.core.arrays import Floats
from ratecheck.models.compiled import Records, fused_kernel, kernel

ATOM = np.dtype([("position", "f8"), ("weight", "f8")])
Atoms: TypeAlias = Records


@kernel
def to_jacobi(atoms: Atoms, count: int, a: Floats, b: Floats) -> None:
    """The first `count` coefficients of each kind, adding an atom at a time (Gragg and Harrod)."""
    for k in range(count):
        a[k], b[k] = atoms[k].position, 0.0
    b[0] = atoms[0].weight
    for new in range(1, len(atoms)):
        position, bulge = atoms[new].position, atoms[new].weight
        cos2, sin2, shift = 1.0, 0.0, 0.0  # of the rotation that chases the bulge down the matrix
        for k in range(min(new + 1, count)):
            norm, old_b, old_sin2, old_shift = b[k] + bulge, b[k], sin2, shift
            b[k] = cos2 * norm
            cos2, sin2 = (old_b / norm, bulge / norm) if norm > 0 else (1.0, 0.0)
            shift = sin2 * (a[k] - position) - cos2 * old_shift
            a[k] -= shift - old_shift
            bulge = shift * shift / sin2 if sin2 > 0 else old_sin2 * old_b


@kernel
def from_jacobi(a: Floats, b: Floats, atoms: Atoms) -> None:
    """Fill `atoms`, ascending, from as many coefficients. It overwrites a and b.

    Positions are the Jacobi matrix's eigenvalues, and weights come from the eigenvectors' first
    entries (Golub and Welsch). The iteration is QL with Wilkinson's shift.
    """
    count, total = len(atoms), b[0]
    for k in range(count):
        b[k] = math.sqrt(b[k + 1]) if k + 1 < count else 0.0  # now the off-diagonal
        atoms[k].weight = 1.0 if k == 0 else 0.0  # for now the eigenvector's first entry
    for top in range(count - 1):
        for _ in range(40):
            if not abs(b[top]) > 1e-8 * abs(a[top + 1] - a[top]):
                break
            _ql_step(a, b, atoms, top)
    for k in range(count):
        atoms[k].position, atoms[k].weight = a[k], total * atoms[k].weight ** 2
    sort_atoms(atoms)


@fused_kernel
def from_jacobi_near(a: Floats, b: Floats, atoms: Atoms, old: Atoms) -> None:
    """`from_jacobi`, but faster, given as many `old` atoms nearby, or one more or fewer.

    The positions are the roots of the last polynomial, which Weierstrass's iteration finds all at
    once. If it does not settle, `from_jacobi` takes over.
    """
    count, scale = len(atoms), math.sqrt(b[len(atoms) - 1])
    for j in range(count):  # a split or a merge puts the new atoms between the old ones
        left, right = j - (count > len(old)), j + (count < len(old))
        lower = old[left].position if left >= 0 else old[0].position - scale / 2
        upper = old[right].position if right < len(old) else lower + scale / 2
        atoms[j].position = (lower + upper) / 2
    for _ in range(12 if count > 2 else 0):
        error = 0.0
        for j in range(count):
            x, before, value, product = atoms[j].position, 0.0, 1.0, 1.0
            for k in range(count):
                before, value = value, (x - a[k]) * value - b[k] * before
                product *= x - atoms[k].position + (k == j)
            atoms[j].weight = value / product  # for now the step
            error += abs(atoms[j].weight)
        for atom in atoms:
            atom.position -= atom.weight
        if error < 1e-6 * scale:
            if _set_weights(a, b, atoms, 1e-8 * scale):
                return sort_atoms(atoms)
            break
    return from_jacobi(a, b, atoms)


@fused_kernel
def _set_weights(a: Floats, b: Floats, atoms: Atoms, tolerance: float) -> bool:
    """Christoffel's numbers. False if the recurrence has left an eigenvector too large a residual."""
    for atom in atoms:
        before, value, squares, norm = 0.0, 1.0, 0.0, 1.0
        for k in range(len(atoms)):
            squares, norm = squares * b[k] + value * value, norm * b[k]
            before, value = value, (atom.position - a[k]) * value - b[k] * before
        atom.weight = norm / squares
        if not value * value < tolerance**2 * squares:
            return False
    return True


@fused_kernel
def _ql_step(diagonal: Floats, off: Floats, atoms: Atoms, top: int) -> None:
    last = len(atoms) - 1
    half_gap = (diagonal[top + 1] - diagonal[top]) / 2
    root = math.copysign(math.sqrt(half_gap**2 + off[top] ** 2), half_gap)
    pivot = diagonal[last] - diagonal[top] + off[top] ** 2 / (half_gap + root)
    sine, cosine, carry = 1.0, 1.0, 0.0
    for k in range(last - 1, top - 1, -1):
        bulge, kept = sine * off[k], cosine * off[k]
        squared = bulge * bulge + pivot * pivot
        off[k + 1] = math.sqrt(squared)
        inverse = off[k + 1] * (1 / squared)  # the root and the division do not wait for each other
        sine, cosine = bulge * inverse, pivot * inverse
        below = diagonal[k + 1] - carry
        mixed = (diagonal[k] - below) * sine + 2 * cosine * kept
        carry, pivot = sine * mixed, cosine * mixed - kept
        diagonal[k + 1] = below + carry
        upper, lower = atoms[k].weight, atoms[k + 1].weight
        atoms[k].weight = cosine * upper - sine * lower
        atoms[k + 1].weight = sine * upper + cosine * lower
    diagonal[top] -= carry
    off[top], off[last] = pivot, 0.0


@kernel
def copy_atoms(atoms: Atoms, to: Atoms) -> None:
    """Numba's own assignment to a slice takes seconds to compile."""
    for j in range(len(atoms)):
        to[j] = atoms[j]


@kernel
def sort_atoms(atoms: Atoms) -> None:
    """Insertion sort by position, since atoms are few or nearly in order."""
    for new in range(1, len(atoms)):
        position, weight, k = atoms[new].position, atoms[new].weight, new
        while k > 0 and atoms[k - 1].position > position:
            atoms[k] = atoms[k - 1]
            k -= 1
        atoms[k].position, atoms[k].weight = position, weight
