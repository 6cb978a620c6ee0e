"""A truth of the user's own: a density function, or any continuous distribution object."""

from collections.abc import Iterable
from functools import cached_property, lru_cache
from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike
from pydantic import model_validator

from ratecheck.core.arrays import Floats
from ratecheck.core.errors import InputError
from ratecheck.core.settings import Positive
from ratecheck.core.text import parameters_text, value_text
from ratecheck.truths.base import CELLS, Regularity, Truth
from ratecheck.truths.distributions import SciPy, tail_exponent

NEGLIGIBLE = 1e-12  # the mass left out in each tail
FEWEST_CELLS = 200  # of the table, between a function's quartiles


class OwnTruth(Truth):
    """Your own density: a function, or a continuous SciPy distribution of the old or the new style.

    Parameters
    ----------
    source : callable or distribution
        A function gives the density on an array, up to a constant factor.
    support : (float, float), optional
        A function's interval. By default it is the whole line, and the mass is searched for.
    beta, r : float, optional
        Its smoothness, which `rate = "theorem"` needs: beta in (3.4), or r in (3.6).
    title : str, optional
        Its name in tables; by default, the function's.

    Examples
    --------
    >>> def triangle(x):
    ...     return 1 - abs(x)
    >>> truth = OwnTruth(triangle, support=(-1, 1), beta=1)
    >>> truth.label, round(float(truth.density(0.5)), 3)
    ('triangle', 0.5)
    """

    name: ClassVar[str] = "own"
    source: Any
    support: tuple[float, float] | None = None
    beta: Positive | None = None
    r: Positive | None = None
    title: str = ""

    def __init__(self, source: object = None, **settings: object) -> None:
        super().__init__(**{"source": source} | settings)

    @model_validator(mode="after")
    def _usable(self) -> "OwnTruth":
        if not (self._law or callable(self.source)) or _is_discrete(self.source):
            raise InputError(
                f"a truth is a density function or a continuous distribution, not {self.source!r:.80}"
            )
        if self.support and (self._law or not self.support[0] < self.support[1]):
            raise InputError("support is a function's (lower, upper); a distribution has its own")
        try:
            low, high = self.breaks
            narrow = not self._law and np.ptp(
                self.quantile(np.array([0.25, 0.75]))
            ) * CELLS < FEWEST_CELLS * (high - low)
        except InputError:
            raise
        except Exception as error:
            raise InputError(
                f"the truth {self.label} cannot be evaluated on an array: {error!r}"
            ) from None
        if narrow:
            raise InputError(
                f"the mass of {self.label} reaches from {low:.3g} to {high:.3g}, "
                "too far beyond its bulk to tabulate. "
                "Give its `support`, or make it a SciPy distribution"
            )
        return self

    @cached_property
    def _law(self) -> Any:
        """None if the source is a function."""
        if SciPy.has(self.source):
            return SciPy.of(self.source).law
        return self.source if hasattr(self.source, "pdf") else None

    def label_without(self, keys: Iterable[str]) -> str:
        """The stated smoothness is no part of it, so it does not change the data."""
        source = self.source
        if hasattr(source, "dist"):
            values = [*map(value_text, source.args), parameters_text(source.kwds)]
            return self.title or f"{source.dist.name}({', '.join(filter(None, values))})"
        if hasattr(source, "icdf"):
            return self.title or " ".join(str(source).split())[:80]
        name = getattr(source, "__name__", None) or getattr(source, "name", None)
        return self.title or (name if name and name != "<lambda>" else "own truth")

    @property
    def breaks(self) -> tuple[float, ...]:
        return _ends(self)

    @property
    def _stated_support(self) -> tuple[float, float]:
        return self._law.support() if self._law else self.support or (-np.inf, np.inf)

    def shape(self, t: Floats) -> Floats:
        with np.errstate(all="ignore"):
            values = np.asarray(self._law.pdf(t) if self._law else self.source(t), dtype=float)
        if not self._law and not (values >= 0).all():
            at = np.ravel(t)[np.argmin(values >= 0)]
            raise InputError(
                f"the truth {self.label} is negative or NaN at {at:.6g}; give its `support`"
            )
        return np.broadcast_to(values, np.shape(t))

    def density(self, t: ArrayLike) -> Floats:
        return self.shape(np.asarray(t, dtype=float)) if self._law else super().density(t)

    def quantile(self, shares: Floats) -> Floats:
        if not self._law:
            return super().quantile(shares)
        return (getattr(self._law, "ppf", None) or self._law.icdf)(shares)

    def sample(self, n: int, rng: Generator) -> Floats:
        """A law of the user's is sampled through its quantiles, so the data follow its density."""
        if SciPy.has(self.source):
            return SciPy.of(self.source).sample(n, rng)
        if hasattr(self._law, "icdf"):
            return self._law.sample(n, rng=rng)
        families = type(getattr(self._law, "dist", self._law)).__mro__[:-3]
        if self._law and not any("_ppf" in vars(each) for each in families):
            return self.fine_table.quantile(rng.random(n))  # SciPy would solve for each draw
        return super().sample(n, rng)

    @property
    def regularity(self) -> Regularity:
        log_density = self._law.logpdf if self._law else lambda t: np.log(self.shape(t))
        return Regularity(self.beta, self.r, tail_exponent(self, log_density, self._stated_support))


def _is_discrete(source: object) -> bool:
    names = [kind.__name__.lower() for kind in type(getattr(source, "dist", source)).__mro__]
    return any("discrete" in name for name in names)


@lru_cache(maxsize=16)
def _ends(truth: OwnTruth) -> tuple[float, float]:
    """The stated ends or, in place of an infinite one, where all but a negligible mass ends."""
    low, high = map(float, truth._stated_support)
    if np.isfinite([low, high]).all():
        return low, high
    if truth._law:
        first, last = truth.quantile(np.array([NEGLIGIBLE, 1 - NEGLIGIBLE]))
    else:
        start = low if np.isfinite(low) else high if np.isfinite(high) else 0.0
        points = start + 1e-6 * np.sinh(
            np.linspace(-36, 36, 2**19)
        )  # out to 2e9, in steps of 0.014%
        points = points[(low < points) & (points < high)]
        with np.errstate(all="ignore"):  # far out, a formula may give 0 times infinity
            values = np.nan_to_num(np.asarray(truth.source(points), dtype=float), posinf=np.inf)
            masses = np.cumsum(values * np.gradient(points))
        if (values < 0).any() or not 0 < masses[-1] < np.inf:
            raise InputError(
                f"{truth.label} is not a density on ({low:g}, {high:g}); give its `support`"
            )
        places = np.searchsorted(masses / masses[-1], [NEGLIGIBLE, 1 - NEGLIGIBLE])
        first, last = points[np.clip(np.add(places, [-1, 1]), 0, len(points) - 1)]
        if abs(first) < 1e-6:  # it starts at 0, as a decreasing density must
            first = 0.0
        if max(start - first, last - start) > 1e9:
            raise InputError(
                f"the tails of {truth.label} do not fall fast enough to tabulate; give its `support`"
            )
    return float(low if np.isfinite(low) else first), float(high if np.isfinite(high) else last)
