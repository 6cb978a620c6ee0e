"""Every cell of Section 4.3, on many data sets where the paper has one."""

import time
import warnings
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
from numpy.random import Generator

from ratecheck.core.errors import InputError
from ratecheck.core.records import Band, Measurement
from ratecheck.models import ConvergenceWarning, MonotoneDP
from ratecheck.models.monotone.empirical_bayes import estimate_rate
from ratecheck.papers.reproduction.numbers import (
    Beside,
    GammaStar,
    Reproduced,
    TableCell,
    is_unusual,
)
from ratecheck.papers.reproduction.published import (
    CLUSTERS,
    INTENSITIES,
    MASS_PRIOR,
    SIZES,
    STRATEGIES,
    Intensity,
)
from ratecheck.results.results import Results
from ratecheck.study.case import with_settings
from ratecheck.study.study import Study
from ratecheck.truths import Exponential, Truth
from ratecheck.verdict.evidence import Evidence

UPPER, SHAPE = 8, 2
FEWEST_DATA_SETS = 2


def gamma_star(truth: Truth) -> float:
    """The limit of the estimate (4.9)."""
    return estimate_rate(False, SHAPE, truth.table.mean / UPPER, 1)[0] / UPPER


@dataclass(frozen=True)
class CellTrial:
    """One fit of one intensity. Its strategies share their data."""

    intensity: Intensity

    @property
    def stream(self) -> str:
        return self.intensity.label

    @property
    def built_in(self) -> MonotoneDP:
        return MonotoneDP(upper=UPPER, shape=SHAPE, mass_prior=MASS_PRIOR)

    def __call__(self, n: int, rng: Generator, strategy: str) -> Measurement:
        intensity, truth = self.intensity, self.intensity.truth
        settings = {
            "gamma": intensity.factor * gamma_star(truth) if strategy == "fixed" else None,
            "gamma_sd": (None, None, *intensity.gamma_sds)[STRATEGIES.index(strategy)],
        }
        model = with_settings(self.built_in, settings)
        events, start = truth.sample(rng.poisson(n), rng), time.process_time()
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # it is counted
            posterior = model.fit(events, rng=rng)  # the shape does not depend on the total mass
        outcomes = {
            "seconds": time.process_time() - start,
            "error": posterior.distance(truth, "l1 of median").item(),
            "events": len(events),
            "gamma": posterior.gamma,
            "clusters": posterior.trace["clusters"].mean(),
            "converged": posterior.converged,
        }
        grid = np.linspace(0.01, UPPER - 0.01, 400)
        return Measurement(
            outcomes,
            band=lambda: Band(
                grid, truth.density(grid), *posterior.quantiles(grid, [0.1, 0.5, 0.9])
            ),
        )


def run_cells(
    data_sets: int, seed: int, folder: Path, jobs: int, time_limit: float | None
) -> Results:
    if data_sets < FEWEST_DATA_SETS:
        raise InputError(f"a spread needs {FEWEST_DATA_SETS} replicates or more")
    study = Study(
        sizes=SIZES,
        replicates=data_sets,
        seed=seed,
        grid={"strategy": STRATEGIES},
        metrics=[],
        time_limit=time_limit,
        cases=[{"name": each.case, "trial": CellTrial(each)} for each in INTENSITIES],
        title="Section 4.3",
    )
    results = study.run(folder, jobs=jobs)
    for error in (error for each in results.recorded for error in each.errors.values()):
        raise InputError(f"a fit failed: {error}")
    return results


def outcomes_of(results: Results, intensity: Intensity, strategy: str) -> dict[str, Evidence]:
    found = results.select(check=intensity.case, strategy=strategy)
    return {each.metric: each for each in found.recorded}


def numbers_of(results: Results, data_sets: int, seed: int) -> Reproduced:
    stars = [
        GammaStar(intensity=each.label, published=each.gamma_star, computed=gamma_star(each.truth))
        for each in INTENSITIES
    ]
    cells = product(INTENSITIES, range(len(SIZES)), range(len(STRATEGIES)))
    return Reproduced(
        seed=seed,
        data_sets=data_sets,
        gamma_star=stars,
        gamma_star_as_printed=gamma_star(Exponential()),
        cells=[_cell(results, *each) for each in cells],
    )


def _cell(results: Results, intensity: Intensity, size: int, strategy: int) -> TableCell:
    """`size` and `strategy` are places in `SIZES` and `STRATEGIES`."""
    outcomes = outcomes_of(results, intensity, STRATEGIES[strategy])
    ours = {name: each.mean[each.n == SIZES[size]] for name, each in outcomes.items()}
    fixed, error = STRATEGIES[strategy] == "fixed", intensity.errors[strategy][size]
    gamma = intensity.factor * intensity.gamma_star if fixed else intensity.gamma_hats[size]
    counted = intensity is INTENSITIES[0] and size == 0 and "clusters" in ours
    return TableCell(
        intensity=intensity.label,
        n=SIZES[size],
        strategy=STRATEGIES[strategy],
        unconverged=int((ours["converged"] == 0).sum()),
        disagrees=is_unusual(error, ours["error"]),
        events=Beside.of(intensity.events[size], ours["events"]),
        gamma=Beside.of(gamma, ours["gamma"]),
        seconds=Beside.of(intensity.seconds[strategy][size], ours["seconds"]),
        error=Beside.of(error, ours["error"]),
        clusters=Beside.of(CLUSTERS[strategy], ours["clusters"]) if counted else None,
    )
