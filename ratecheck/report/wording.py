"""Results in plain words, for the terminal and the page alike."""

import math
from collections import Counter

from ratecheck.metrics import metric_label
from ratecheck.study.findings import Compared, Finding, Findings
from ratecheck.verdict.comparison import Comparison
from ratecheck.verdict.result import RateResult

SHARPNESS = {
    "sharp": "The rate is attained, up to any log factor.",
    "faster": "In fact it shrinks faster: the bound is not attained.",
    "unknown": "",
}


def number(value: float, digits: int = 3) -> str:
    return f"{value:.{digits}f}" if math.isfinite(value) else "n/a"


def interval_text(result: RateResult | Comparison) -> str:
    return f"[{number(result.interval[0])}, {number(result.interval[1])}]"


def check_name(result: RateResult) -> str:
    return ", ".join(dict.fromkeys((result.name, metric_label(result.metric))))


def verdict_text(item: Finding, *, sharpness: bool = True) -> str:
    result = item.result
    shown = sharpness and result.sharpness != "unknown"
    text = f"holds, {result.sharpness}" if shown else result.verdict
    return (
        text if item.check.expect == "holds" else _beside(text, item.check.expect, item.as_expected)
    )


def outcome_text(pair: Compared) -> str:
    outcome = pair.result.outcome
    return outcome if pair.expect is None else _beside(outcome, pair.expect, pair.as_expected)


def _beside(text: str, expect: str, as_expected: bool) -> str:
    return f"{text}, as expected" if as_expected else f"{text} (expected {expect})"


def explanation(result: RateResult) -> str:
    return f"{result.reason} {SHARPNESS[result.sharpness]}".strip()


def overall(findings: Findings) -> str:
    """The whole study in a sentence or two."""
    surprises = sum(not pair.as_expected for pair in findings.comparisons)
    compared = f" {surprises} of the comparisons did not come out as expected." if surprises else ""
    against = sum(
        each.status == "contradicted" for item in findings.items for each in item.conditions
    )
    conditions = (
        f" {against} of the sufficient conditions {'is' if against == 1 else 'are'} contradicted."
        if against
        else ""
    )
    return _overall_claims(findings) + compared + conditions


def _overall_claims(findings: Findings) -> str:
    items = [item for item in findings.items if item.result.verdict != "no claim"]
    if not items:
        return "No rate was claimed; the slopes are estimates."
    counts = Counter[str](item.result.verdict for item in items)
    every = f"all {len(items)} checks" if len(items) > 1 else "the one check"
    as_expected = all(item.as_expected for item in items)
    if as_expected and counts["holds"] == len(items):
        return f"The claimed rate holds in {every}."
    words = {"holds": "holds", "violated": "is violated", "inconclusive": "is undecided"}
    parts = [f"{words[verdict]} in {counts[verdict]}" for verdict in words if counts[verdict]]
    sentence = f"The claimed rate {', '.join(parts)} of {len(items)} checks"
    if as_expected:
        return f"{sentence}, each as expected."
    return f"{sentence}."
