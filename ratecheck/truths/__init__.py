"""True densities and intensities to simulate from."""

from typing import Any

from ratecheck.settings import by_name
from ratecheck.truths.base import Regularity, Table, Truth
from ratecheck.truths.distributions import Laplace, Normal, SciPy
from ratecheck.truths.monotone import Arccos, Exponential, Step, Uniform
from ratecheck.truths.smooth import GaussianMixture, Rough

TRUTHS: dict[str, type[Truth]] = {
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
    )
}


def as_truth(entry: Any) -> Truth:
    """A truth from itself, its name, a table of `name` and settings, or a SciPy distribution."""
    if isinstance(entry, Truth):
        return entry
    return SciPy.of(entry) if hasattr(entry, "dist") else by_name("truth", TRUTHS, entry)


__all__ = [
    "TRUTHS",
    "Arccos",
    "Exponential",
    "GaussianMixture",
    "Laplace",
    "Normal",
    "Regularity",
    "Rough",
    "SciPy",
    "Step",
    "Table",
    "Truth",
    "Uniform",
    "as_truth",
]
