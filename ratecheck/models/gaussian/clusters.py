"""The number of occupied clusters, drawn given the atoms."""

import numpy as np
from numpy.random import Generator

from ratecheck.models.compiled import allocating_kernel
from ratecheck.models.gaussian.density import Density, add_atom
from ratecheck.models.gaussian.jacobi import Atoms
from ratecheck.models.gaussian.target import Target

SURELY_OCCUPIED = 30.0  # the prior expects 3e-15 * A empty atoms heavier than this


@allocating_kernel
def occupied_clusters(atoms: Atoms, density: Density, target: Target, rng: Generator) -> int:
    """Let each light atom in turn take its binomial share of the observations that are left."""
    nodes = len(target.nodes)
    left, rest, own = np.empty(nodes, np.int64), np.empty(nodes), np.empty(nodes)
    carried = rng.random()
    for b in range(nodes):  # round the nodes' counts at random, keeping their total
        left[b] = int(carried + target.counts[b])
        carried += target.counts[b] - left[b]
        rest[b], own[b] = density.values[b], 0.0

    occupied = 0
    for atom in atoms:
        if atom.weight > SURELY_OCCUPIED:
            occupied += 1
            continue
        low, high = add_atom(own, density, target, atom.position, atom.weight)
        taken, wait = 0, rng.standard_exponential()
        for b in range(low, high):
            # Each observation is taken with probability `share`. `wait` is the hazard still to
            # pass before the next one is, so most nodes need no random number.
            share = min(own[b] / max(rest[b], own[b], 1e-300), 1 - 1e-16)
            hazard = share * (1 + share / 2) if share < 1e-4 else -np.log1p(-share)
            untried = left[b]
            while wait < untried * hazard:
                untried -= int(wait / hazard) + 1
                taken, left[b], wait = taken + 1, left[b] - 1, rng.standard_exponential()
            wait -= untried * hazard
            rest[b], own[b] = rest[b] - own[b], 0.0
        occupied += taken > 0
    return occupied
