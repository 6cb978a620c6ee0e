"""The sampler's target. With nodes x[b] of count c[b], and weights u on the scale of counts, it is

    p(sigma)  prod_j [A g(theta_j) exp(-u_j) / u_j]  prod_b f(x[b])^c[b],
    f(x) = sum_j u_j k(x - theta_j),

where k is the Gaussian kernel, convolved with the noise if there is any.
"""

import math
from dataclasses import asdict, dataclass
from typing import Annotated, NamedTuple

import numpy as np

from ratecheck.core.arrays import Floats
from ratecheck.models.compiled import Index, Records, kernel, record_type
from ratecheck.models.gaussian.jacobi import Atoms

SMALLEST_WEIGHT = 1e-3  # lighter atoms are left out; together they hold 0.001 * A observations
MOST_CELLS = 2**16
BRIDGE_CELLS = 64


@dataclass
class Prior:
    """(3.1) in the standardised unit. sigma^power is inverse gamma with this shape and scale.

    With a `mass_shape` the mass is gamma. With a `base_shape` the base measure's variance is inverse
    gamma, and its mean is N(base_centre, variance / base_strength). The first three fields are
    then only where a chain starts.
    """

    mass: float
    mean: float
    variance: float
    power: float
    shape: float
    scale: float
    mass_shape: float = 0.0
    mass_rate: float = 0.0
    base_centre: float = 0.0
    base_strength: float = 0.0
    base_shape: float = 0.0
    base_scale: float = 0.0


class NoiseTable(NamedTuple):
    """log k as a spline. A row holds a cubic for each step in x, and weights a B-spline in log sigma."""

    coefficients: Floats
    first_x: float
    x_step: float
    first_log_sigma: float
    log_sigma_step: float


NO_TABLE = NoiseTable(np.empty((0, 0)), 0.0, 0.0, 0.0, 0.0)


class Constants(Prior):
    """One record, which kernels pass on as one pointer."""

    first_x: float  # these four are the noise table's
    x_step: float
    first_log_sigma: float
    log_sigma_step: float
    n: float
    log_base_constant: float  # of A g; see set_hyperparameters
    reach_squared: float  # see density.window
    noise_variance: (
        float  # exact without a table; with one, an equivalent that only tunes the moves
    )
    lowest_sigma: float  # the range that the nodes and the table are good for
    highest_sigma: float
    first_cell: (
        float  # the edge of a uniform grid over the nodes, for finding them without a search
    )
    cells_per_unit: float
    bridge_start: float  # see bridge.py
    bridge_step: float
    bridge: Annotated[Floats, ("f8", BRIDGE_CELLS)]


class Target(NamedTuple):
    """The compressed data, the prior and the noise."""

    nodes: Floats
    counts: Floats
    cells: Records  # for each cell: its `first` node, and the `crowd` of data within sigma
    table: Floats
    constants: Constants


def make_constants(prior: Prior, n: float, noise_variance: float, **more: float) -> Constants:
    """With no bridge and, unless `more` says so, no limit on sigma."""
    constants = np.zeros(1, record_type(Constants)).view(np.recarray)[0]
    usual = {
        "n": n,
        "noise_variance": noise_variance,
        "highest_sigma": math.inf,
        "bridge_step": 1.0,
    }
    for name, value in (asdict(prior) | usual | more).items():
        setattr(constants, name, value)
    return constants


def make_target(
    points: Atoms,
    prior: Prior,
    noise_variance: float,
    table: NoiseTable,
    sigmas: tuple[float, float, float],
) -> Target:
    """`sigmas` are the lowest sigma allowed, a typical one, and the highest."""
    nodes, counts = points["position"].copy(), points["weight"].copy()
    spread = math.sqrt(sigmas[1] ** 2 + noise_variance)
    step = max(spread / 4, (nodes[-1] - nodes[0]) / MOST_CELLS)
    edges = nodes[0] + step * np.arange(-1, (nodes[-1] - nodes[0]) / step + 2)
    below = np.append(0, np.cumsum(counts))
    cells = np.empty(len(edges), [("first", "u8"), ("crowd", "f8")])
    cells["first"] = np.searchsorted(nodes, edges)
    cells["crowd"] = np.diff(
        below[np.searchsorted(nodes, [edges - spread, edges + spread])], axis=0
    )

    constants = make_constants(
        prior,
        below[-1],
        noise_variance,
        reach_squared=2 * math.log(1e4 * max(below[-1] / prior.mass, 100)),
        lowest_sigma=sigmas[0],
        highest_sigma=sigmas[2],
        first_cell=edges[0],
        cells_per_unit=1 / step,
        **dict(zip(NoiseTable._fields[1:], table[1:], strict=True)),
    )
    return Target(nodes, counts, cells, table.coefficients, constants)


@kernel
def set_hyperparameters(constants: Constants, mass: float, mean: float, variance: float) -> None:
    constants.mass, constants.mean, constants.variance = mass, mean, variance
    constants.log_base_constant = math.log(mass / math.sqrt(2 * math.pi * variance))


@kernel
def cell_at(target: Target, x: float) -> Index:
    place = (x - target.constants.first_cell) * target.constants.cells_per_unit
    return np.uint64(min(max(0.0, place), len(target.cells) - 1))


@kernel
def atom_log_prior(constants: Constants, position: float, weight: float) -> float:
    """log of A g(theta) exp(-u): an atom's prior density in theta and log u."""
    squared = (position - constants.mean) ** 2 / constants.variance
    return constants.log_base_constant - squared / 2 - weight


@kernel
def sigma_log_prior(constants: Constants, sigma: float) -> float:
    """The density of log sigma, up to a constant, times the bridge. -inf outside the range."""
    if not constants.lowest_sigma < sigma < constants.highest_sigma:
        return -math.inf
    log_prior = -constants.shape * constants.power * math.log(sigma)
    return log_prior - constants.scale / sigma**constants.power + bridge_height(constants, sigma)


@kernel
def bridge_height(constants: Constants, sigma: float) -> float:
    cell = (math.log(sigma) - constants.bridge_start) / constants.bridge_step
    return constants.bridge[int(min(max(cell, 0), BRIDGE_CELLS - 1))]
