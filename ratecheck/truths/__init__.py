"""True densities and intensities to simulate from."""

from collections.abc import Mapping

from ratecheck.core.settings import by_name
from ratecheck.truths.base import Named, Regularity, Table, Truth
from ratecheck.truths.distributions import Laplace, Normal, SciPy
from ratecheck.truths.monotone import Arccos, Exponential, Step, Uniform
from ratecheck.truths.own import OwnTruth
from ratecheck.truths.sequence import PowerSequence
from ratecheck.truths.smooth import GaussianMixture, Rough

TRUTHS: dict[str, type[Named]] = {
    truth.name: truth
    for truth in (
        Step,
        Exponential,
        Arccos,
        Uniform,
        Rough,
        GaussianMixture,
        Normal,
        Laplace,
        SciPy,
        PowerSequence,
    )
}


def as_truth(entry: object) -> Named:
    """A truth from itself, its name, a density function or a distribution object.

    A table has one of the last three as its `name`, and settings.

    Examples
    --------
    >>> as_truth({"name": "rough", "beta": 2}).label
    'rough(beta=2)'
    """
    settings = dict(entry) if isinstance(entry, Mapping) else {}
    source = settings.pop("name", "") if isinstance(entry, Mapping) else entry
    if isinstance(source, str):
        return by_name("truth", TRUTHS, entry)
    if isinstance(source, Named):
        return type(source)(**dict(source) | settings) if settings else source
    if isinstance(source, type) and issubclass(source, Named):
        return source(**settings)
    if not SciPy.has(source):
        return OwnTruth(source, **settings)
    truth = SciPy.of(source, **settings)
    known = {"norm": Normal, "laplace": Laplace}.get(truth.distribution)
    return known(loc=truth.loc, scale=truth.scale) if known and not settings else truth


__all__ = [
    "TRUTHS",
    "Arccos",
    "Exponential",
    "GaussianMixture",
    "Laplace",
    "Normal",
    "OwnTruth",
    "PowerSequence",
    "Regularity",
    "Rough",
    "SciPy",
    "Step",
    "Table",
    "Truth",
    "Uniform",
    "as_truth",
]
