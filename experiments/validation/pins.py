"""Studies with no randomness, each of which turns on one branch or constant of the rule.

pins.toml lists them, as keywords of `study`, with what the rule must find.
"""

import tomllib
from pathlib import Path

import numpy as np
from scipy import special

from ratecheck.core.diagnostics import Diagnostics
from ratecheck.core.records import Outcome
from ratecheck.results.result import RateResult
from ratecheck.verdict.claim import Claim, checked
from ratecheck.verdict.evidence import Evidence, Point

PINS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))["pins"]


def quantiles(count, df=1000):
    return special.stdtrit(df, (np.arange(count) + 0.5) / count)


def study(
    slopes,  # of each step, from n = 256 on. Each size is 4 times the one before.
    rate="n^(-1/2)",
    replicates=20,
    noise=(0.1, 0.1),  # the spread of the log distance, at the first size and at the last
    df=1000,  # of its t law
    draws=1,
    far=(0, 0),  # at the first size, how far out the strays' logs lie, and their own slope
    far_sets=(0, 0),  # their share of the data sets, at the first size and at the last
    far_mass=(0, 0),  # and of each posterior
    trouble=(
        "",
        0,
        0,
    ),  # "failed" or "unconverged", from which size on, and how many of the highest
    **options,
):
    sizes, options = 256 * 4.0 ** np.arange(len(slopes) + 1), checked(options)
    x, outcomes = np.log(sizes / 256), []
    side = -1 if options["bound"] == "lower" else 1  # then its strays lie near the truth
    means = side * np.cumsum([0, *slopes]) * np.log(4)
    noise, far_sets, far_mass = (
        np.geomspace(*np.where(ends, ends, 1e-9), len(x)) for ends in (noise, far_sets, far_mass)
    )
    for k in range(len(x)):
        offsets = noise[k] * quantiles(replicates, df)[:, None] + 0.3 * quantiles(draws)
        logs = means[k] + offsets
        stray = np.zeros(logs.shape, bool)
        stray[replicates - round(far_sets[k] * replicates) :] = True
        stray[:, draws - round(far_mass[k] * draws) :] = True
        logs = np.where(stray, np.maximum(logs, far[0] + far[1] * x[k] + offsets / 4), logs)
        for place, row in enumerate(np.exp(side * logs)[::-1]):
            kind = trouble[0] if k >= trouble[1] and place < trouble[2] else ""
            diagnostics = Diagnostics(2, 5, converged=False) if kind == "unconverged" else None
            outcome = Outcome(row.mean(), row, (row.mean() / 9, row.mean() * 9), diagnostics)
            outcomes.append(None if kind == "failed" else outcome)
    evidence = Evidence.of_outcomes(Point(""), "", sizes.repeat(replicates), outcomes, options)
    return evidence, rate or None, options


def found(evidence, rate, options):
    """The verdict, the branch that gives it, and what else the rule says."""
    result = RateResult(evidence, Claim.of(rate, options, evidence.sizes, {}))
    finding = result.findings[0]
    asked = f", {finding.replicates} replicates" if finding.replicates else ""
    sharp = "" if result.sharpness == "unknown" else f", {result.sharpness}"
    shown = (
        f"{k} {finding.numbers[k]:.0f}" for k in ("start", "data_sets") if k in finding.numbers
    )
    numbers = ", ".join([f"onset {result.onset:.0f}", *shown])
    return f"{finding.verdict}: {finding.part}, {finding.code}{asked}{sharp}, {numbers}"
