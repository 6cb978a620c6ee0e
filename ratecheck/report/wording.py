"""Results in plain words, for the terminal and the page alike."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ratecheck.core.records import UNNAMED
from ratecheck.core.text import (
    brief,
    estimate_text,
    exp_text,
    interval_text,
    number,
    size_text,
    value_text,
)
from ratecheck.metrics import metric_label
from ratecheck.report.notes import dependence_text, remarks
from ratecheck.report.phrases import Phrases, scale
from ratecheck.verdict.masses import Tails
from ratecheck.verdict.summaries import Summary

if TYPE_CHECKING:
    from ratecheck.results.comparison import Comparison
    from ratecheck.results.result import RateResult
    from ratecheck.results.results import Results

UNCLEAR = "no clear difference"
MOST_ROWS = 40  # of the table in a result's text
SHARPNESS = {
    "sharp": "The rate is attained.",
    "up to logs": "The rate is attained up to its log factor, which leaves much room at these sizes.",
    "faster": "In fact it does better: the bound is not attained.",
    "slower": "In fact it is slower still: the bound is not attained.",
    "unknown": "",
}


def check_name(result: RateResult) -> str:
    plain = result.metric in (UNNAMED, result.name)
    return result.name if plain else f"{result.name}, {metric_label(result.metric)}"


def claim_text(result: RateResult) -> str:
    kinds = {"upper": "", "lower": "the lower bound ", "exact": "exactly "}
    return f"{kinds[result.claim.options['bound']]}{result.rate}"


def predicted_text(result: RateResult) -> str:
    power = "" if result.pure_power is None else f" ({number(result.pure_power)})"
    return number(result.predicted) + power


def verdict_text(result: RateResult) -> str:
    text: str = result.verdict
    if result.sharpness != "unknown":
        text = f"holds, {result.sharpness}"
    if result.expect != "holds" and result.verdict != "no claim":
        text += ", as expected" if result.as_expected else f" (expected {result.expect})"
    return (
        f"{text}: {result.decided_by}" if result.verdict in ("violated", "inconclusive") else text
    )


def comparison_text(pair: Comparison) -> str:
    parts = [
        f"{pair.outcome} slope" * (pair.outcome != UNCLEAR),
        f"{pair.errors} errors" * (pair.errors != UNCLEAR),
    ]
    text = ", ".join(filter(None, parts)) or UNCLEAR
    if pair.expect is None:
        return text
    if pair.as_expected:
        others = [part for part in parts if part and not part.startswith(pair.expect)]
        return "; ".join([f"{pair.expect}, as expected", *others])
    return f"{text} (expected {pair.expect})"


def explanation(result: RateResult) -> str:
    return f"{result.reason} {SHARPNESS[result.sharpness]}".strip()


def comparison_sentence(pair: Comparison) -> str:
    slope = "no clear difference in slope" if pair.outcome == UNCLEAR else pair.outcome
    errors = "errors" if pair.errors == UNCLEAR else f"{pair.errors} errors,"
    return (
        f"{slope}, by {estimate_text(pair.difference, pair.interval)}; "
        f"{errors} {estimate_text(pair.ratio, pair.ratio_interval, 2)} times as large"
    )


def mean_text(summary: Summary, n: float) -> str:
    for mean, low, high in np.transpose([summary.mean, summary.low, summary.high])[
        summary.sizes == n
    ]:
        if summary.share:
            return estimate_text(mean, (low, high), 2)
        return f"{mean:.3g}" + (f" [{low:.3g}, {high:.3g}]" if low < high else "")
    return ""


def mass_text(tails: Tails, j: int, size: int) -> str:
    mass, error = tails.mass[j, size], tails.error[j, size]
    if mass == 0:
        return f"below 1/{round(1 / tails.resolution[size]):,}"
    return f"{mass:.2g}" + (f" ± {error:.1g}" if error > 0 else "")


def brief_mass(result: RateResult) -> str:
    """The J that leaves 5% outside, at the first size and at the last."""
    tails = result.has_tail and result.tails
    return " → ".join(map(brief, tails.j_star[[0, -1]])) if tails else ""


def headline(result: RateResult) -> str:
    if not result.run:
        return f"{result.verdict}: too few sizes have a usable fit to give a slope"
    onward = Phrases(result.axis)(" from {n:onward}", n=result.run.curve.sizes[0]) * (
        not result.run.whole
    )
    sharp = "" if result.sharpness == "unknown" else f" ({result.sharpness})"
    claimed = (
        f", predicted {number(result.predicted)} for {claim_text(result)}" if result.rate else ""
    )
    if result.pure_power is not None:
        claimed += f" (pure power {number(result.pure_power)})"
    if result.axis.to_zero:
        claimed += f", as {result.axis.name} tends to 0"
    return (
        f"{result.verdict}{sharp}: slope {number(result.final_slope)}{scale(result.axis)}{onward}, "
        f"{100 * result.level:.3g}% interval {interval_text(result.final_interval)}{claimed}"
    )


def result_text(result: RateResult) -> str:
    lines, tails = [headline(result), result.reason, *remarks(result)], result.tails
    heading = f"{result.axis.name:>14} replicates failed unconverged   distance  local slope"
    outside = {}
    if tails and result.has_tail:
        heading += f"  J that leaves 5% of the {tails.of.removeprefix('share of ')} {tails.where}"
        outside = {n: brief(j) for n, j in zip(tails.sizes.tolist(), tails.j_star, strict=True)}
    lines.append(heading)
    for row in result.by_size[:: -math.ceil(len(result.sizes) / MOST_ROWS)][::-1]:
        slope = "" if math.isnan(row.local_slope) else number(row.local_slope)
        lines.append(
            f"{size_text(row.n):>14} {row.replicates:>10} {row.failed:>6} {row.unconverged:>11} "
            f"{exp_text(row.log_distance):>10} {slope:>12}  {outside.get(row.n, '')}".rstrip()
        )
    return "\n".join(lines)


def short_name(parameter: str) -> str:
    return parameter.rpartition(".")[2]


def distinctions(
    items: Sequence[RateResult | Summary], without: str | None = None
) -> list[list[tuple[str, str]]]:
    """For each check or summary, the (parameter, value) pairs that tell it from the others.

    Its name and its metric come with "" for the parameter.
    """

    def parts(item: RateResult | Summary) -> dict[int | str, str]:
        values = {key: value_text(v) for key, v in item.point.parameters.items() if key != without}
        return {0: item.point.group, **values, 1: metric_label(item.metric)}  # type: ignore[dict-item]

    each = [parts(item) for item in items]
    keys = {key for one in each for key in one}
    varying = {key for key in keys if len({one.get(key) for one in each}) > 1}
    return [
        [(key if isinstance(key, str) else "", text) for key, text in one.items() if key in varying]
        for one in each
    ]


def overall(results: Results) -> str:
    """The whole study in a sentence or two."""
    surprises = sum(not pair.as_expected for pair in results.comparisons)
    compared = f" {surprises} of the comparisons did not come out as expected." if surprises else ""
    controls = {check.name for check in results.checks if check.expect != "holds"}
    claimed = (found for name, found in results.conditions.items() if name not in controls)
    against = sum(each.status == "contradicted" for found in claimed for each in found)
    conditions = (
        f" {against} of the sufficient conditions {'is' if against == 1 else 'are'} contradicted."
        if against
        else ""
    )
    claims = _overall_claims(results.checks)
    if not (found := results.dependences):
        return claims + compared + conditions
    worst = min(found, key=lambda each: ("violated", "inconclusive", "holds").index(each.verdict))
    alone = f"At each point of the grid alone, {claims[0].lower()}{claims[1:]}"
    lead = "The claim is violated. " if worst.verdict == "violated" else ""
    text = (
        f"{lead}{dependence_text(worst)} {alone}" if lead else f"{alone} {dependence_text(worst)}"
    )
    return text + compared + conditions


def _overall_claims(checks: Sequence[RateResult]) -> str:
    claims = [check for check in checks if check.verdict != "no claim"]
    if not claims:
        return (
            "No rate was claimed; the slopes are estimates."
            if checks
            else "No distance was judged."
        )
    counts = Counter[str](check.verdict for check in claims)
    every = {1: "the one check", 2: "both checks"}.get(len(claims), f"all {len(claims):,} checks")
    as_expected = all(check.as_expected for check in claims)
    words = {"holds": "holds", "violated": "is violated", "inconclusive": "is undecided"}
    if len(counts) == 1:
        sentence = f"The claimed rate {words[claims[0].verdict]} in {every}"
    else:
        parts = [f"{words[verdict]} in {counts[verdict]}" for verdict in words if counts[verdict]]
        sentence = f"The claimed rate {', '.join(parts)} of {len(claims):,} checks"
    return (
        f"{sentence}, as expected."
        if as_expected and counts["holds"] < len(claims)
        else f"{sentence}."
    )
