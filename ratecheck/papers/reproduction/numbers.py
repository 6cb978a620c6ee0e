"""The numbers of the reproduction, as section-4-3.json has them."""

import numpy as np
from pydantic import BaseModel

from ratecheck.core.arrays import Floats
from ratecheck.core.text import estimate_text

UNUSUAL = 4  # deviations from our mean, on a log scale


class Beside(BaseModel):
    """The paper's one value, and ours over many data sets."""

    published: float
    mean: float
    min: float
    max: float

    @classmethod
    def of(cls, published: float, ours: Floats) -> "Beside":
        return cls(published=published, mean=ours.mean(), min=ours.min(), max=ours.max())

    def ours(self, digits: int) -> str:
        return estimate_text(self.mean, (self.min, self.max), digits)


class TableCell(BaseModel):
    """The error is the L1 distance of the posterior median of the normalised intensity."""

    intensity: str
    n: int
    strategy: str
    unconverged: int
    disagrees: bool
    events: Beside
    gamma: Beside
    seconds: Beside
    error: Beside
    clusters: Beside | None = None  # where the paper gives their number

    @property
    def verdict(self) -> str:
        return "disagrees" if self.disagrees else "agrees"


class GammaStar(BaseModel):
    intensity: str
    published: float
    computed: float


class Reproduced(BaseModel):
    seed: int
    data_sets: int
    gamma_star: list[GammaStar]
    gamma_star_as_printed: float
    cells: list[TableCell]


def is_unusual(published: float, ours: Floats) -> bool:
    """Whether the paper's one value lies far outside our spread over data sets."""
    logs = np.log(ours)
    return bool(abs(np.log(published) - logs.mean()) > UNUSUAL * logs.std(ddof=1))
