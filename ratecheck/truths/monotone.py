"""The intensities of Section 4.3 of Donnet et al., scaled to mass 1 as in its tables."""

from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field
from scipy.special import ndtr

from ratecheck.core.arrays import Floats
from ratecheck.core.settings import Positive
from ratecheck.truths.base import Truth


class _Intensity(Truth):
    @property
    def breaks(self) -> tuple[float, ...]:
        return (0.0, 8.0)


class Step(Truth):
    """4 on [0, 3) and 2 on [3, 8]: the first intensity of Section 4.3.

    Examples
    --------
    >>> (22 * Step().density([1, 5])).round(6)
    array([4., 2.])
    """

    name: ClassVar[str] = "step"

    @property
    def breaks(self) -> tuple[float, ...]:
        return (0.0, 3.0, 8.0)

    def shape(self, t: Floats) -> Floats:
        return np.where(t < 3, 4.0, 2.0)


class Exponential(_Intensity):
    """exp(-decay t) on [0, 8]: the second intensity. The text has decay 0.4, the tables 1.

    Parameters
    ----------
    decay
        Up to 20; 0.4 by default.

    Examples
    --------
    >>> Exponential(decay=1).density([0, 1]).round(2)
    array([1.  , 0.37])
    """

    name: ClassVar[str] = "exponential"
    decay: Annotated[Positive, Field(le=20)] = 0.4  # the table resolves nothing steeper

    def shape(self, t: Floats) -> Floats:
        return np.exp(-self.decay * t)


class Arccos(_Intensity):
    """arccos(Phi(t)) on [0, 3), then a straight line to t = 8: the third intensity.

    Examples
    --------
    >>> Arccos().breaks, Arccos().decreasing
    ((0.0, 8.0), True)
    """

    name: ClassVar[str] = "arccos"

    def shape(self, t: Floats) -> Floats:
        return np.where(t < 3, np.arccos(ndtr(t)), np.arccos(ndtr(3)) * (3 / 2 - t / 6))


class Uniform(_Intensity):
    """Flat on [0, 8]. The estimate (4.9) does not exist for half of its data sets.

    Examples
    --------
    >>> Uniform().density([4, 9]).round(6)
    array([0.125, 0.   ])
    """

    name: ClassVar[str] = "uniform"

    def shape(self, t: Floats) -> Floats:
        return np.ones_like(t)
