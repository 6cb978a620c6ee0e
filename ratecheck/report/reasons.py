"""A finding in words: why the verdict is what it is, and what would settle it."""

from typing import TYPE_CHECKING

import numpy as np

from ratecheck.report.phrases import Phrases
from ratecheck.verdict.evidence import Status

if TYPE_CHECKING:
    from ratecheck.results.result import RateResult

_RUN = (
    "from {start:onward} the slope is {slope:slope} [{low:slope}, {high:slope}], "
    "and the slowest that passes is {slowest:slope}."
)
_TAIL = "The farthest {share:share} of the {what}"
_STRAYS = "From {start:onward}, {share:share} of the {strays} far beyond the rest, and that share"

# By a finding's code: the reason, and the remedy if it is inconclusive.
SENTENCES = {
    "no claim": ("No rate was claimed, so the slope is only estimated.", ""),
    "keeps up": ("The centre of the distance keeps up with the claimed rate.", ""),
    "behind": (f"The centre of the distance falls behind the claimed rate: {_RUN}", ""),
    "slow start": (
        f"Over all sizes the distance falls behind the claimed rate, but {_RUN}",
        "Add {further}. For a claim about those only, state `min_size` in advance.",
    ),
    "wide": (f"The interval for the centre's slope is too wide to decide: {_RUN}", "{sharpen}"),
    "flattens": (f"The centre seems to flatten: {_RUN}", "{sharpen}"),
    "tail behind": (f"{_TAIL} falls behind the claimed rate ({{p:p}}).", ""),
    "tail in doubt": (f"{_TAIL} may fall behind the claimed rate ({{p:p}}).", "{replicates}."),
    "tail behind but thinning": (
        f"{_TAIL} may fall behind the claimed rate ({{p:p}}), though the share that lies far out "
        "is falling.",
        "Add {further}.",
    ),
    "strays last": (
        f"{_STRAYS} falls too slowly, if at all, to say that it vanishes.",
        "Add {further}.",
    ),
    "strays may last": (
        f"{_STRAYS} is not seen to vanish.",
        "{replicates}, to see whether it does.",
    ),
    "constant": (
        "At {size:at}, the share of the {what} outside {J:g} times the rate is {mass:share} "
        "[{low:share}, {high:share}], and the claim allows {max_mass:share}.",
        "{replicates}, since a rare data set may lie wholly outside.",
    ),
    "too much trouble": ("At {size:at}, {troubles}, so that size cannot be judged.", "{mend}"),
    "could change": (
        "The other fits give '{others}', but the {kinds} ones could change that.",
        "{mend}",
    ),
    "identical": (
        "The replicates at {size:at} are identical, so they are not independent evidence.",
        "{vary}",
    ),
}


def reason(result: "RateResult", *, remedy: bool = True) -> str:
    finding, evidence = result.findings[0], result.evidence
    sentences = SENTENCES[finding.code][: 1 + (remedy and finding.verdict == "inconclusive")]
    kinds = {"failed": evidence.failed, "unconverged": evidence.unconverged, "zero": evidence.zero}
    replicates = f"Run about {finding.replicates:,} replicates at each size"
    return Phrases(result.axis)(
        " ".join(sentences).replace(
            "[{low:slope}, {high:slope}]", _interval(finding.numbers.get("low"))
        ),
        **finding.numbers,
        what="posterior mass" if evidence.draws.several else "data sets",
        strays="data sets lie" if finding.numbers.get("data_sets") else "posterior mass lies",
        replicates=replicates,
        sharpen=_sharpen(result, replicates),
        troubles=_troubles(result),
        others="holds" if finding.numbers.get("holds") else "violated",
        kinds=" or ".join(kind for kind, rows in kinds.items() if rows.any()),
        mend=_mend(result),
        vary="Draw everything random from `rng`. If nothing is random, use one replicate."
        if result.origin
        else "Give each result once, with all its digits.",
    ).replace(" ,", ",")


def _interval(low: float | None) -> str:
    return "[{low:slope}, {high:slope}]" if np.isfinite(low or 0) else ""


def _sharpen(result: "RateResult", replicates: str) -> str:
    """How to narrow the interval for a slope."""
    curve, axis = result.curve, result.axis
    if not result.findings[0].replicates:
        given = curve.replicated
        replicates = (
            "Make the standard errors smaller" if given else "Give several replicates at each size"
        )
    if not (axis.log_log and len(curve)):
        return Phrases(axis)(replicates + ", or add {further}, which help more.")
    digits = np.exp(2 * curve.x[-1] - curve.x[0]) / np.log(10) * (-1 if axis.to_zero else 1)
    doubling = ". Doubling the range of {against} would take {variable} = 10^{digits:.0f}."
    return Phrases(axis)(replicates + doubling, digits=digits)


def _troubles(result: "RateResult") -> str:
    evidence = result.evidence
    there = evidence.n == result.findings[0].numbers.get("size")
    kinds = {
        "failed": evidence.failed,
        "did not converge": evidence.unconverged,
        "gave zero, which has no logarithm": evidence.zero,
    }
    counts = {what: (rows & there).sum() for what, rows in kinds.items()}
    return " and ".join(f"{k} of {there.sum()} fits {what}" for what, k in counts.items() if k)


def _mend(result: "RateResult") -> str:
    evidence, status = result.evidence, result.evidence.rows["status"]
    failures = "Mend the cause of the failures." if result.origin else "Fill in the missing values."
    applies = {
        "Run the study again, to resume it.": Status.NOT_RUN in status,
        failures: Status.FAILED in status,
        "Run longer chains.": evidence.unconverged.any(),
        "Judge a distance that is never exactly zero.": evidence.zero.any(),
    }
    remedies = [remedy for remedy in applies if applies[remedy]]
    for end, word in (("min", "from"), ("max", "up to")):
        if size := result.findings[0].numbers.get(f"{end}_size"):
            option = f"`{end}_size = {size:.15g}`" + f" (--{end}-size {size:.15g})" * (
                not result.origin
            )
            remedies.append(f"Or claim less: with {option}, only the sizes {word} that are judged.")
    return " ".join(remedies)
