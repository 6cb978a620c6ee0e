"""A short pilot, and from it the replicates, sizes and time that a decisive verdict needs."""

import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import NamedTuple

import numpy as np
from scipy import special

from ratecheck.core.arrays import Floats
from ratecheck.core.errors import InputError
from ratecheck.core.records import Fit
from ratecheck.core.text import estimate_text, number, size_text
from ratecheck.execution.jobs import Task
from ratecheck.report.reasons import reason
from ratecheck.report.wording import check_name
from ratecheck.results.result import RateResult
from ratecheck.study import costs
from ratecheck.study.engine import Run
from ratecheck.study.experiment import Experiment
from ratecheck.study.judging import judged_metrics
from ratecheck.verdict.evidence import Evidence
from ratecheck.verdict.levels import FEWEST_SIZES
from ratecheck.verdict.masses import share_limit

FEWEST_REPLICATES, MOST_REPLICATES = 6, 100
PILOT_OFFSET = 10**9  # of the pilot's replicates
GUARDS = 0.7  # the share of the allowed misses that is left to the slope; its guards take the rest


class Option(NamedTuple):
    """One range of sizes, and what it takes."""

    sizes: tuple[float, ...]
    replicates: int
    cpu_seconds: float


@dataclass(frozen=True, repr=False)
class Plan:
    """What one check needs. `Study.plan` makes them.

    Attributes
    ----------
    pilot : RateResult
        The pilot's own result.
    assumed_slope : float
        The claimed slope, or else the end of the pilot's interval that is nearest to it.
    verdict : str
        The one that the options reach with probability `power`, if the slope is as assumed.
    options : list
        Each has `sizes`, `replicates` and `cpu_seconds`. The first has the study's own sizes.
    obstacle : str
        What the pilot shows against the claim beside its slope, if anything.

    Examples
    --------
    >>> from ratecheck import Study
    >>> study = Study(lambda n, rng: rng.lognormal(0, 0.1) / n, [10, 100, 1000], rate="1/n")
    >>> (plan,) = study.plan(power=0.9)
    >>> plan.verdict, plan.options[0].sizes
    ('holds', (10, 100, 1000))
    """

    pilot: RateResult
    assumed_slope: float
    verdict: str
    options: list[Option]
    obstacle: str
    power: float
    cores: int

    def __repr__(self) -> str:
        pilot, axis = self.pilot, self.pilot.axis
        lines = [
            check_name(pilot),
            f"A pilot as far as {axis.name} = {size_text(pilot.curve.sizes[-1])} gave the "
            f"slope {estimate_text(pilot.slope, pilot.interval)}; the claim has {number(pilot.predicted)}.",
            f"{self.obstacle} More replicates will not make it hold, unless that is chance. To look closer:"
            if self.obstacle
            else (
                f"If it is {number(self.assumed_slope)}, each of these gives '{self.verdict}' "
                f"with probability {self.power:.0%}:"
            ),
            f"{axis.name + ' from':>12} {'to':>14} sizes replicates  time on "
            f"{self.cores} core{'s' * (self.cores > 1)}",
        ]
        for sizes, replicates, seconds in self.options:
            wall = timedelta(seconds=math.ceil(min(seconds / self.cores, 1e12)))
            lines.append(
                f"{size_text(sizes[0]):>12} {size_text(sizes[-1]):>14} {len(sizes):>5} "
                f"{replicates:>10,}  {wall}"
            )
        return "\n".join(lines)


def plans(
    run: Run, experiments: Sequence[Experiment], power: float, budget: float, cores: int
) -> Iterator[Plan]:
    for experiment in experiments:
        checks = [check for check in experiment.checks() if check.rate]
        if experiment.case.expect == "inconclusive" or not checks:
            continue
        claim = checks[0].claim()
        sizes = [n for n in experiment.case.sizes if claim.judges(n)]
        sizes.sort(reverse=claim.axis.to_zero)
        fits = _pilot(run, run.keys[experiment.key], sizes, budget / len(experiments))
        for check in checks:
            for metric in judged_metrics(fits, [check.metric]):
                pilot = RateResult(
                    Evidence.of_fits(check.point, metric, fits, check.criteria), claim
                )
                if not (pilot.trustworthy and pilot.curve.replicated):
                    remarks = " ".join(pilot.notes)
                    raise InputError(
                        f"the pilot of {check.name} is unusable. {pilot.reason} {remarks}"
                    )
                yield _plan(pilot, sizes, power, cores)


def _pilot(run: Run, key: str, sizes: list[float], budget: float) -> list[Fit]:
    """From the first size on, while there is time."""
    done, counts = set(run.store.done(key)), dict[float, int]()

    def extend(n: float, count: int) -> None:
        numbers = range(PILOT_OFFSET + counts.get(n, 0), PILOT_OFFSET + count)
        run.run(Task(key, n, k) for k in numbers if (n, k) not in done)
        counts[n] = count

    extend(sizes[0], FEWEST_REPLICATES)  # before the clock starts, as it waits for imports
    end, each = time.perf_counter() + budget, 0.0
    for place, n in enumerate(sizes):
        start = time.perf_counter()
        growth = max(n / sizes[place - 1], sizes[place - 1] / n) ** 0.5
        if place >= FEWEST_SIZES and start + FEWEST_REPLICATES * each * growth > end:
            break
        extend(n, FEWEST_REPLICATES)
        while counts[n] < MOST_REPLICATES and time.perf_counter() - start < budget / len(sizes) / 2:
            extend(n, min(2 * counts[n], MOST_REPLICATES))
        each = (time.perf_counter() - start) / counts[n]
    return [
        fit
        for fit in run.store.fits(key)
        if 0 <= fit.replicate - PILOT_OFFSET < counts.get(fit.n, 0)
    ]


def _plan(pilot: RateResult, sizes: list[float], power: float, cores: int) -> Plan:
    curve, axis = pilot.curve, pilot.axis
    excess = float(np.clip(0, *curve.slope().interval()))
    worst = max(side.side * excess for side in pilot.claim.sides)
    gap = max(abs(worst - pilot.tolerance), pilot.tolerance / 3, 1e-3)
    verdict = "holds" if worst < pilot.tolerance else "violated"
    fewest, obstacle = FEWEST_REPLICATES, ""
    if pilot.decided_by in ("tail", "strays") or (
        pilot.decided_by == "range" and pilot.run and pilot.run.curved
    ):
        obstacle = reason(pilot, remedy=False)
        verdict = pilot.verdict
        fewest = pilot.findings[0].replicates or int(curve.counts.max())
    elif pilot.constant and verdict == "holds":
        fewest, verdict = _for_the_constant(pilot, power)

    rows = pilot.evidence.rows
    seconds = costs.seconds_by_size(rows["n"], rows["seconds"], to_zero=axis.to_zero)
    options = []
    for extra in range(3):
        further = [sizes[-1] * (sizes[-1] / sizes[-2]) ** k for k in range(1, extra + 1)]
        wider = sizes + [round(n) if isinstance(sizes[-1], int) and n > 1 else n for n in further]
        x = axis.x(wider)
        weights = (x - x.mean()) / np.sum((x - x.mean()) ** 2)
        parts = weights**2 * np.interp(x, curve.x, curve.variances * curve.counts)
        count = _replicates_needed(parts, gap, 1 - (1 - power) * GUARDS, fewest)
        total = count * costs.predicted(seconds, wider).sum()
        options.append(Option(tuple(wider), count, float(total)))
    return Plan(
        pilot, pilot.predicted + axis.sign * excess, verdict, options, obstacle, power, cores
    )


def _replicates_needed(parts: Floats, gap: float, power: float, count: int) -> int:
    """`parts` are each size's share of the slope's variance, with one replicate there."""
    sizes = parts.sum() ** 2 / np.sum(parts**2)
    while (
        gap
        < math.sqrt(parts.sum() / count)
        * special.stdtrit((count - 1) * sizes, [0.975, power]).sum()
    ):
        count = math.ceil(count * 1.05)
    return count


def _for_the_constant(pilot: RateResult, power: float) -> tuple[int, str]:
    """The replicates that decide the claim on J, if the masses are as at the pilot's last size."""
    claim, curve, evidence = pilot.constant, pilot.curve, pilot.evidence
    assert claim
    draws = evidence.draws[(evidence.n == curve.sizes[-1]) & evidence.usable]
    shares = draws.mass_above(np.full(len(draws.lengths), curve.bound[-1] + math.log(claim.J)))
    count, within = FEWEST_REPLICATES, shares.mean() <= claim.max_mass
    while count < 10**5:
        limit = share_limit(np.resize(shares, count), 0.975, within)
        room = (claim.max_mass - limit) * (1 if within else -1)
        if room > special.ndtri(power) * shares.std() / math.sqrt(count):
            break
        count = math.ceil(count * 1.1)
    return count, "holds" if within else "violated"
