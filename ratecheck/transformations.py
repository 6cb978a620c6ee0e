"""The maps psi of Section 2.3 of Donnet et al.

Each carries a draw from the prior with one hyperparameter to a draw from the prior with another.
That moves the dependence on the data from the prior into the likelihood.
"""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from ratecheck.core.arrays import Floats

if TYPE_CHECKING:
    from scipy.stats.distributions import rv_frozen


def gaussian_scale(theta: ArrayLike, tau: float, new_tau: float) -> Floats:
    """Change the scale of a prior with independent Gaussian coordinates.

    Parameters
    ----------
    theta : array_like
        Coordinates whose prior standard deviations are proportional to `tau`.
    tau, new_tau : float
        The old and the new scale.

    Returns
    -------
    ndarray
        The coordinates under `new_tau`.

    Examples
    --------
    >>> gaussian_scale([1, -2], tau=2, new_tau=3)
    array([ 1.5, -3. ])
    """
    return np.asarray(theta) * (new_tau / tau)


def gaussian_regularity(theta: ArrayLike, alpha: float, new_alpha: float) -> Floats:
    """Change the regularity of a prior with independent Gaussian coordinates.

    Parameters
    ----------
    theta : array_like
        Coordinates i = 1, 2, ... along the last axis, with prior variances i^(-2 alpha - 1).
    alpha, new_alpha : float
        The old and the new regularity.

    Returns
    -------
    ndarray
        The coordinates under `new_alpha`.

    Examples
    --------
    >>> gaussian_regularity([6, 6, 6], alpha=1, new_alpha=2)
    array([6., 3., 2.])
    """
    coordinates = np.asarray(theta)
    return coordinates * np.arange(1.0, coordinates.shape[-1] + 1) ** (alpha - new_alpha)


def polya_tree(splits: ArrayLike, level: ArrayLike, c: float, new_c: float) -> Floats:
    """Change the constant of a Pólya tree whose splits at level k are Beta(c k^2, c k^2).

    Parameters
    ----------
    splits : array_like
        Split probabilities.
    level : array_like
        The level k of each, from 1.
    c, new_c : float
        The old and the new constant.

    Returns
    -------
    ndarray
        The splits under `new_c`. A larger constant draws them towards 1/2.

    Examples
    --------
    >>> polya_tree([0.1, 0.5], level=1, c=1, new_c=2).round(3)
    array([0.196, 0.5  ])
    """
    old, new = c * np.square(level), new_c * np.square(level)
    return special.betaincinv(new, new, special.betainc(old, old, splits))


def base_measure(atoms: ArrayLike, law: "rv_frozen", new_law: "rv_frozen") -> Floats:
    """Change the base measure of a mixture, keeping each atom at its quantile.

    Parameters
    ----------
    atoms : array_like
        Draws from `law`.
    law, new_law : frozen SciPy distribution
        The old and the new base measure.

    Returns
    -------
    ndarray
        Draws from `new_law`.

    Examples
    --------
    >>> from scipy import stats
    >>> base_measure([0, 1], stats.norm(0, 1), stats.norm(10, 2))
    array([10., 12.])
    """
    below, above = law.cdf(atoms), law.sf(atoms)
    return np.where(below < above, new_law.ppf(below), new_law.isf(above))  # exact in both tails


def dirichlet_mass(sticks: ArrayLike, mass: float, new_mass: float) -> Floats:
    """Change the mass of a Dirichlet process.

    Parameters
    ----------
    sticks : array_like
        Its stick-breaking fractions, which are Beta(1, mass).
    mass, new_mass : float
        The old and the new mass.

    Returns
    -------
    ndarray
        The fractions under `new_mass`.

    Examples
    --------
    >>> dirichlet_mass([0.75], mass=1, new_mass=2)
    array([0.5])
    """
    with np.errstate(divide="ignore"):  # a fraction of 1 stays 1
        return -np.expm1(np.log1p(-np.asarray(sticks)) * (mass / new_mass))
