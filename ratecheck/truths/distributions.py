"""SciPy's distributions, as truths and as the noise in deconvolution."""

from abc import abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, ClassVar

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike
from pydantic import AfterValidator, model_validator

from ratecheck.core.arrays import Floats
from ratecheck.core.errors import InputError, unknown
from ratecheck.core.settings import Number, Positive
from ratecheck.truths.base import Regularity, Truth

if TYPE_CHECKING:
    from scipy.stats import rv_continuous
    from scipy.stats.distributions import rv_frozen


def _scipy_family(name: str) -> "rv_continuous":
    from scipy import stats  # slow to import, and most studies do without it

    families = {
        key: value for key, value in vars(stats).items() if isinstance(value, stats.rv_continuous)
    }
    if name not in families:
        raise unknown("continuous SciPy distribution", name, families)
    return families[name]


def _on_the_line(name: str) -> str:
    """The density of SciPy's `vonmises` repeats for ever, so it has no mass of 1."""
    return "vonmises_line" if name == "vonmises" else name


class _Distribution(Truth):
    loc: Number = 0.0
    scale: Positive = 1.0

    @property
    @abstractmethod
    def law(self) -> "rv_frozen":
        """The frozen SciPy distribution."""

    @property
    def breaks(self) -> tuple[float, ...]:
        ends = np.array(self.law.support(), dtype=float)
        return tuple(np.where(np.isfinite(ends), ends, self.law.ppf([1e-12, 1 - 1e-12])).tolist())

    def shape(self, t: Floats) -> Floats:
        return self.law.pdf(t)

    def density(self, t: ArrayLike) -> Floats:
        return self.law.pdf(t)

    def quantile(self, shares: Floats) -> Floats:
        return self.law.ppf(shares)

    def sample(self, n: int, rng: Generator) -> Floats:
        """SciPy wraps a circular law's draws after it has shifted them, but not its quantiles."""
        return self.law.dist.rvs(*self.law.args, size=n, random_state=rng) * self.scale + self.loc


class Normal(_Distribution):
    """The normal density, with `loc` and `scale`.

    Examples
    --------
    >>> Normal(loc=1, scale=2).label
    'normal(loc=1, scale=2)'
    """

    name: ClassVar[str] = "normal"

    @property
    def law(self) -> "rv_frozen":
        return _scipy_family("norm")(loc=self.loc, scale=self.scale)

    @property
    def regularity(self) -> Regularity:
        return Regularity(r=2, tau=2)


class Laplace(_Distribution):
    """The Laplace density, with `loc` and `scale`. Its kink gives it beta = 1 in (3.4).

    Examples
    --------
    >>> Laplace(scale=0.5).density([0])
    array([1.])
    """

    name: ClassVar[str] = "laplace"

    @property
    def law(self) -> "rv_frozen":
        return _scipy_family("laplace")(loc=self.loc, scale=self.scale)

    @property
    def regularity(self) -> Regularity:
        return Regularity(beta=1, tau=1)


class SciPy(_Distribution):
    """Any continuous `distribution` of scipy.stats, with shape `args`, `loc` and `scale`.

    Its tail exponent is read off its density. For a theorem's rate, state `beta` or `r` too.

    Examples
    --------
    >>> SciPy(distribution="gamma", args=[3], beta=2).regularity
    Regularity(beta=2.0, r=None, tau=1.0)
    """

    name: ClassVar[str] = "scipy"
    distribution: Annotated[str, AfterValidator(_on_the_line)]
    args: tuple[Number, ...] = ()
    beta: Positive | None = None
    r: Positive | None = None

    @staticmethod
    def has(frozen: object) -> bool:
        """Whether it is one of SciPy's own, and not just called so."""
        from scipy import stats

        family = getattr(frozen, "dist", None)
        own = getattr(stats, str(getattr(family, "name", "")), None)
        return isinstance(own, stats.rv_continuous) and type(own) is type(family)

    @classmethod
    def of(cls, frozen: "rv_frozen", **smoothness: float) -> "SciPy":
        """From a frozen distribution such as `scipy.stats.t(3, scale=2)`."""
        if not cls.has(frozen):
            raise InputError(
                "that is not one of scipy.stats' own distributions; use OwnTruth for it"
            )
        names = [*(frozen.dist.shapes or "").replace(",", " ").split(), "loc", "scale"]
        given = dict(zip(names, frozen.args, strict=False)) | frozen.kwds
        args = tuple(given.pop(name) for name in names[:-2])
        return cls(distribution=frozen.dist.name, args=args, **given | smoothness)

    @model_validator(mode="after")
    def _exists(self) -> "SciPy":
        family = _scipy_family(self.distribution)
        if len(self.args) != family.numargs or np.isnan(self.law.support()).any():
            raise InputError(
                f"args {list(self.args)} do not suit {self.distribution}, "
                f"whose shapes are: {family.shapes or 'none'}"
            )
        return self

    @property
    def law(self) -> "rv_frozen":
        return _scipy_family(self.distribution)(*self.args, loc=self.loc, scale=self.scale)

    @property
    def regularity(self) -> Regularity:
        return Regularity(
            self.beta, self.r, tail_exponent(self, self.law.logpdf, self.law.support())
        )


def tail_exponent(
    truth: Truth, log_density: Callable[[Floats], Floats], support: tuple[float, float]
) -> float:
    """tau in exp(-|x|^tau), for the heavier tail: inf for bounded support, and 0 for a power.

    It is read where the log density is last finite, since some underflow long before infinity.
    """
    lower, centre, upper = truth.quantile(np.array([0.25, 0.5, 0.75]))
    taus = [np.inf]
    for end, side in zip(support, (-1, 1), strict=True):
        if np.isinf(end):
            with np.errstate(all="ignore"):
                falls = -np.diff(
                    log_density(centre + side * (upper - lower) * 1.25 ** np.arange(64))
                )
            # The last may be among subnormal numbers. A difference cancels the constant factor.
            falls = falls[: np.append(np.isfinite(falls), False).argmin()][-3:-1]
            known = len(falls) == 2 and falls.min() > 0
            taus.append(np.log(falls[1] / falls[0]) / np.log(1.25) if known else np.inf)
    tau = round(float(min(taus)), 2)
    return tau if tau > 0.15 else 0
