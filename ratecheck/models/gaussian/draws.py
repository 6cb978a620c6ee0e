"""Consecutive draws of a chain, as either sampler returns them."""

from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from ratecheck.core.arrays import Floats
from ratecheck.models.compiled import Records, allocating_kernel, kernel, record_type
from ratecheck.models.gaussian.jacobi import ATOM, Atoms, copy_atoms
from ratecheck.models.gaussian.target import Constants

# A count. Given a literal 0, Numba would compile each callee once more.
NONE = cast(int, np.int64(0))


class Row:
    atoms: int
    clusters: int
    sigma: float
    mass: float
    mean: float
    variance: float
    log_likelihood: float


ROW = record_type(Row)


class Draws(NamedTuple):
    """Each draw has a row. The atoms lie end to end, `rows["atoms"]` for each draw, ascending."""

    atoms: Atoms
    rows: Records

    @property
    def sigmas(self) -> Floats:
        return self.rows["sigma"]

    def each(self) -> list[Atoms]:
        return np.split(self.atoms, np.cumsum(self.rows["atoms"])[:-1])

    def where(self, keep: NDArray[np.bool_]) -> "Draws":
        return Draws(self.atoms[np.repeat(keep, self.rows["atoms"])], self.rows[keep])


def joined(blocks: list[Draws]) -> Draws:
    return Draws(*map(np.concatenate, zip(*blocks, strict=True)))


@kernel
def fill_row(
    row: Row, atoms: int, clusters: int, sigma: float, log_likelihood: float, constants: Constants
) -> None:
    row.atoms, row.clusters, row.sigma, row.log_likelihood = atoms, clusters, sigma, log_likelihood
    row.mass, row.mean, row.variance = constants.mass, constants.mean, constants.variance


@allocating_kernel
def with_room(atoms: Atoms, used: int, room: int) -> Atoms:
    """The first `used` atoms, in an array that has room for this many more."""
    if used + room <= len(atoms):
        return atoms
    larger = np.empty(2 * (used + room), ATOM)
    copy_atoms(atoms[:used], larger)
    return larger
