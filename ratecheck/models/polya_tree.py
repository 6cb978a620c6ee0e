"""The Pólya tree of Section 2.3 of Donnet et al. Its posterior is exact."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike
from pydantic import Field
from scipy.special import betaln, ndtr, polygamma

from ratecheck.core.arrays import Floats, Integers, grid_points, observations_up_to
from ratecheck.core.errors import InputError
from ratecheck.core.settings import Positive
from ratecheck.metrics import Metric
from ratecheck.models.base import CurveModel, require_support
from ratecheck.models.optimise import argmax
from ratecheck.models.posterior import Posterior, Watch
from ratecheck.models.rules import Ruled, choosing
from ratecheck.models.sampling import Length, Seed, as_generator
from ratecheck.truths import Truth

FEWEST_LEVELS, MOST_LEVELS = 9, 18
DRAWS = 40
MOST_HEIGHTS = 2**24  # draws times cells: 134 MB

Levels = Annotated[tuple[Positive, ...], Field(min_length=1, max_length=MOST_LEVELS)]


@dataclass(kw_only=True, repr=False)
class TreePosterior(Posterior):
    """`density` is each draw averaged over the cells of the deepest level drawn.

    Below that level, the data no longer matter and the prior goes on multiplying the density by
    factors of mean 1. Their product is lognormal, with log variance `roughness`. It shrinks only
    like 1 / depth, so `distance` must count it, or the rate would look faster than it is.
    """

    heights: Floats  # (1, draws, cells)
    upper: float
    c: float  # as given, or as estimated
    roughness: float

    def density(self, grid: ArrayLike) -> Floats:
        shares, cells = grid_points(grid) / self.upper, self.heights.shape[-1]
        inside = (shares >= 0) & (shares <= 1)
        return self.heights[..., (shares * cells).clip(0, cells - 1).astype(int)] * inside

    def averages(self, edges: Floats) -> Floats:
        """Each draw's mean density between consecutive edges, shaped (1, draws, len(edges) - 1)."""
        knots = np.linspace(0, self.upper, self.heights.shape[-1] + 1)
        masses = [np.interp(edges, knots, np.append(0, f.cumsum())) for f in self.heights[0]]
        return np.diff(masses)[None] * knots[1] / np.diff(edges)

    def l1(self, truth: Truth) -> Floats:
        (f, f0), v = self._on_cells(truth), self.roughness
        z = (np.log(f + 1e-300) - np.log(f0 + 1e-300)) / math.sqrt(v + 1e-300)
        gaps = f * (2 * ndtr(z + math.sqrt(v) / 2) - 1) - f0 * (2 * ndtr(z - math.sqrt(v) / 2) - 1)
        return self._integral(gaps, truth, 1)

    def hellinger(self, truth: Truth) -> Floats:
        f, f0 = self._on_cells(truth)
        squares = f + f0 - 2 * math.exp(-self.roughness / 8) * np.sqrt(f * f0)
        return np.sqrt(self._integral(squares, truth, 1))

    def l2(self, truth: Truth) -> Floats:
        f, f0 = self._on_cells(truth)
        squares = (f - f0) ** 2 + math.expm1(self.roughness) * f**2
        return np.sqrt(self._integral(squares, truth, 2))

    def _integral(self, on_cells: Floats, truth: Truth, power: int) -> Floats:
        """Beyond `upper`, where a draw is zero, the integrand is this power of the truth."""
        inside, whole = truth.table.integral(power, [self.upper, np.inf])
        return self.upper * on_cells.mean(axis=-1) + (whole - inside)

    def _on_cells(self, truth: Truth) -> tuple[Floats, Floats]:
        cells = max(self.heights.shape[-1], 2**FEWEST_LEVELS)
        grid = (np.arange(cells) + 0.5) * self.upper / cells
        return self.density(grid), truth.density(grid)


class PolyaTree(CurveModel):
    """Pólya tree on the dyadic partitions of [0, upper], with Beta(c k^2, c k^2) splits at level k.

    Parameters
    ----------
    upper
        The data lie in [0, upper].
    c
        Left out, it is chosen by maximum marginal likelihood.
    levels
        Your own numbers in place of k^2. The tree then ends with them.

    Examples
    --------
    >>> PolyaTree(upper=1, c=1).fit([0.1, 0.2, 0.7], rng=0, draws=50).density([0.15]).shape
    (1, 50, 1)
    """

    name: ClassVar[str] = "polya-tree"
    sampler_version: ClassVar[int] = 1
    metric_kinds: ClassVar[tuple[str, ...]] = ("l1", "hellinger", "l2")

    upper: Ruled[Positive]
    c: Ruled[Positive | None] = None
    levels: Ruled[Levels | None] = None

    @choosing
    def fit(self, x: ArrayLike, *, rng: Seed = None, draws: int = 400) -> TreePosterior:
        """Independent posterior draws given a sample x."""
        data, generator = observations_up_to(self.upper, x), as_generator(rng)
        draws = Length(draws=draws).draws or 0
        shapes = np.array(self.levels or np.arange(1.0, MOST_LEVELS + 1) ** 2)
        most_draws = MOST_HEIGHTS >> (len(self.levels) if self.levels else FEWEST_LEVELS)
        if draws > max(most_draws, 400):
            raise InputError(f"the limit for this tree is {max(most_draws, 400):,} draws")
        cells = (data / self.upper * 2 ** len(shapes)).astype(int).clip(max=2 ** len(shapes) - 1)
        counts = [np.bincount(cells, minlength=2 ** len(shapes)).reshape(-1, 2)]
        # counts[k] has a (left, right) row for each split at level k + 1.
        while len(counts) < len(shapes):
            counts.insert(0, counts[0].sum(axis=1).reshape(-1, 2))
        c = self.c or _best_c(counts, shapes)

        heights, roughness = np.full((draws, 1), 1 / self.upper), 0.0
        notes: tuple[str, ...] = ()
        for depth, (pairs, shape) in enumerate(zip(counts, c * shapes, strict=True), 1):
            left = generator.beta(shape + pairs[:, 0], shape + pairs[:, 1], heights.shape)
            heights = 2 * (heights[..., None] * np.dstack([left, 1 - left])).reshape(draws, -1)
            if self.levels is None:  # the sum of 1 / (2 c k^2) over the levels below
                roughness = float(polygamma(1, depth + 1)) / (2 * c)
                if depth >= FEWEST_LEVELS and pairs.max() < 0.3 * shape:
                    break
                if 2 * heights.size > MOST_HEIGHTS:
                    notes = (
                        f"To bound the memory, the draws are averages over 2^{depth} cells, though "
                        "ties or close values still bear on finer ones. Fewer draws go deeper.",
                    )
                    break
        return TreePosterior(
            trace={"c": np.full((1, draws), c)},
            notes=notes,
            heights=heights[None],
            upper=self.upper,
            c=c,
            roughness=roughness,
        )

    def simulate_and_fit(self, truth: Truth, n: int, rng: Generator, watch: Watch) -> TreePosterior:
        return self.fit(truth.sample(n, rng), rng=rng, draws=DRAWS)

    def check_design(self, truth: Truth, metrics: Sequence[Metric]) -> None:
        require_support(truth, 0, np.inf if callable(self.upper) else self.upper)


def _best_c(counts: list[Integers], shapes: Floats) -> float:
    """The c from 0.01 to 10^6 with the largest marginal likelihood."""
    rows = []
    for pairs, shape in zip(counts, shapes, strict=True):
        keys, times = np.unique(pairs[:, 0] << 32 | pairs[:, 1], return_counts=True)
        rows.append((keys >> 32, keys & (2**32 - 1), times, np.full(len(keys), shape)))
    left, right, times, level_shapes = map(np.concatenate, zip(*rows, strict=True))

    def log_marginal(log_c: float) -> float:
        a = math.exp(log_c) * level_shapes
        return np.sum(times * (betaln(a + left, a + right) - betaln(a, a)))

    return math.exp(argmax(log_marginal, math.log(1e-2), math.log(1e6)))
