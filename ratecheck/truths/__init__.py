"""True densities and intensities to simulate from."""

from ratecheck.truths.base import Table, Truth
from ratecheck.truths.monotone import Arccos, Exponential, Step, Uniform

TRUTHS: dict[str, type[Truth]] = {
    truth.name: truth for truth in (Step, Exponential, Arccos, Uniform)
}

__all__ = ["TRUTHS", "Arccos", "Exponential", "Step", "Table", "Truth", "Uniform"]
