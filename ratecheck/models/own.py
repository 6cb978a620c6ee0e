"""A user's density estimator, with ratecheck's truths and metrics around it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike
from pydantic import Field, PlainSerializer

from ratecheck.core.arrays import Floats, grid_points
from ratecheck.core.chains import by_chain
from ratecheck.core.diagnostics import diagnose
from ratecheck.core.settings import Count
from ratecheck.models.base import CurveModel
from ratecheck.models.posterior import Posterior, Watch
from ratecheck.truths import Truth


@dataclass(kw_only=True, repr=False)
class GridPosterior(Posterior):
    """Draws of a density at the midpoints of equal cells that cover the truth."""

    grid: Floats
    values: Floats  # (chains, draws, len(grid))

    def density(self, grid: ArrayLike) -> Floats:
        places = np.interp(grid_points(grid), self.grid, np.arange(len(self.grid)))
        below = places.astype(int).clip(max=len(self.grid) - 2)
        share = places - below
        return self.values[..., below] * (1 - share) + self.values[..., below + 1] * share

    def l1(self, truth: Truth) -> Floats:
        gaps = truth.density(self.grid) - self.values
        return self._integral(np.abs(gaps)) + self._off_the_grid(truth)

    def hellinger(self, truth: Truth) -> Floats:
        gaps = np.sqrt(self.values.clip(0)) - np.sqrt(truth.density(self.grid))
        return np.sqrt(self._integral(gaps**2) + self._off_the_grid(truth))

    def l2(self, truth: Truth) -> Floats:
        gaps = self.values - truth.density(self.grid)
        return np.linalg.norm(gaps, axis=-1) * (self.grid[1] - self.grid[0]) ** 0.5

    def sup(self, truth: Truth, low: float = -np.inf, high: float = np.inf) -> Floats:
        gaps = np.abs(self.values - truth.density(self.grid))
        return gaps[..., (low <= self.grid) & (self.grid <= high)].max(axis=-1)

    def _integral(self, values: Floats) -> Floats:
        return values.sum(axis=-1) * (self.grid[1] - self.grid[0])

    def _off_the_grid(self, truth: Truth) -> Floats:
        return np.maximum(self._integral(truth.density(self.grid) - self.values), 0)


class OwnModel(CurveModel):
    """Your function `fit(x, grid, rng)`, which returns the density on the grid given a sample x.

    Parameters
    ----------
    fit
        Its result is shaped (grid,) for an estimate, or (draws, grid) or (chains, draws, grid).
    points
        The grid's length; 4,096 by default. It must resolve your draws, or integration error
        fakes a plateau.

    Examples
    --------
    >>> import numpy as np
    >>> from ratecheck import check_rate
    >>> def normal(x, grid, rng):
    ...     return np.exp(-((grid - x.mean()) ** 2) / 2) / np.sqrt(2 * np.pi)
    >>> trial = OwnModel(fit=normal).trial("normal", "l1")
    >>> check_rate(trial, [10, 1000, 100_000], rate="n^(-1/4)").verdict
    'holds'
    """

    name: ClassVar[str] = "own"
    sampler_version: ClassVar[int] = 1

    fit: Annotated[Callable[[Floats, Floats, Generator], ArrayLike], PlainSerializer(str)]
    points: Annotated[Count, Field(ge=16, le=2**20)] = 4096

    def simulate_and_fit(self, truth: Truth, n: int, rng: Generator, watch: Watch) -> GridPosterior:
        low, high = truth.quantile(np.array([1e-12, 1 - 1e-12]))
        if (high - low) / self.points > 8 * truth.resolution:
            raise ValueError(f"{self.points:,} points cannot resolve {truth.label}; raise `points`")
        grid = low + (np.arange(self.points) + 0.5) * (high - low) / self.points
        fitted = self.fit(truth.sample(n, rng), grid, rng)
        values = np.asarray(
            by_chain(fitted, "fit's result") if np.ndim(fitted) == 3 else fitted, float
        )
        if not 1 <= values.ndim <= 3 or values.shape[-1] != self.points:
            raise ValueError(
                f"fit returned shape {values.shape}; its last axis must be the grid's {self.points}"
            )
        draws = values.reshape((1,) * (3 - values.ndim) + values.shape)
        posterior = GridPosterior(
            trace={"mass": draws.sum(axis=-1) * (grid[1] - grid[0])}, grid=grid, values=draws
        )
        if values.ndim == 3:
            posterior.watched = watch(posterior)
            posterior.diagnostics = {name: diagnose(x) for name, x in posterior.watched.items()}
        return posterior
