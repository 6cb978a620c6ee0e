"""A finding in words: why the verdict is what it is, and what would settle it."""

import math
from datetime import timedelta
from typing import TYPE_CHECKING

from ratecheck.core.text import estimate_text, number
from ratecheck.report.phrases import Phrases
from ratecheck.verdict.evidence import Status

if TYPE_CHECKING:
    from ratecheck.results.result import RateResult

FURTHER = 16  # times the last size: the one to try next

_RUN = "from {start:onward} its slope is {measured}, and the {limit} that passes is {passing}."
_TAIL = "The {farthest} {share:share} of the {what}"
_STRAYS = "From {start:onward}, {share:share} of the {strays} far {beyond} the rest"
_GO_ON = "The sizes do not go far enough to decide: try {next:at}."

# By a finding's code: the reason, and the remedy if it is inconclusive.
SENTENCES = {
    "no claim": ("No rate was claimed, so the slope is only estimated.", ""),
    "keeps up": (f"The distance {{keeps_up}}: {_RUN}", ""),
    "behind": (f"The distance {{behind}}: {_RUN}", ""),
    "stays": ("The distance does not tend to 0: from {start:onward} its slope is {measured}.", ""),
    "wide": (f"The interval is too wide to decide: {_RUN}", "{sharpen}"),
    "steepens": (f"The slope is still on its way, towards the claim: {_RUN}", _GO_ON),
    "flattens": (f"The slope is still on its way, against the claim: {_RUN}", _GO_ON),
    "spurts": (f"The curve may still bend enough to change the verdict: {_RUN}", _GO_ON),
    "stepped": (f"The curve moves in steps, and may be between two: {_RUN}", _GO_ON),
    "drifts": (
        "The distance may not level off: from {start:onward} its slope is {measured}.",
        _GO_ON,
    ),
    "not seen to fall": (
        f"The rate tends to 0, but the distance is not yet seen to: {_RUN}",
        _GO_ON,
    ),
    "bound steepens": (
        f"The distance keeps up only while the rate's log factor lasts: {_RUN}",
        _GO_ON,
    ),
    "tail behind": (f"{_TAIL} {{behind}} ({{p:p}}).", ""),
    "tail in doubt": (f"{_TAIL} may not meet the claim ({{p:p}}).", "{replicates}."),
    "tail behind but thinning": (
        f"{_TAIL} may not meet the claim ({{p:p}}), though the share of strays is falling.",
        _GO_ON,
    ),
    "strays behind": (f"{_STRAYS}. That part {{behind}}, and its share does not fall.", ""),
    "strays last": (
        f"{_STRAYS}, and that share falls too slowly, if at all, to say that it vanishes.",
        _GO_ON,
    ),
    "strays may last": (
        f"{_STRAYS}, and that share is not seen to vanish.",
        "{replicates}, to see whether it does.",
    ),
    "constant": (
        "At {size:at}, the share of the {what} {outside} is {mass:share} "
        "[{low:share}, {high:share}], and the claim allows {max_mass:share}.",
        "{replicates}, since a rare data set may lie wholly there.",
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
# By a finding's side: an upper bound, and a lower one.
WORDS = {
    1: {
        "keeps_up": "keeps up with the claimed rate",
        "behind": "falls behind the claimed rate",
        "limit": "slowest",
        "farthest": "farthest",
        "beyond": "beyond",
        "outside": "outside J times the rate",
    },
    -1: {
        "keeps_up": "stays above the claimed lower bound",
        "behind": "falls faster than the lower bound allows",
        "limit": "fastest",
        "farthest": "nearest",
        "beyond": "below",
        "outside": "inside the rate over J",
    },
}
# By the code of a run's stop.
STOPS = {
    "budget": "The budget allows no further step. {would} would take about {time}; give a larger `budget`.",
    "memory": "A fit at {size:at} would not fit in memory, so the run went no further.",
    "fails": "Too many fits fail, do not converge or give zero at {size:at}, so that size is left out.",
    "max_size": "The run may not go beyond {size:at}; see `max_size`.",
    "replicates": "The run stopped at {replicates:,} replicates; see `max_replicates`.",
}


def reason(result: "RateResult", *, remedy: bool = True) -> str:
    finding, evidence, axis = result.findings[0], result.evidence, result.axis
    numbers, sign = finding.numbers, axis.sign * finding.side
    sentences = SENTENCES[finding.code][: 1 + (remedy and finding.verdict == "inconclusive")]
    slope, low, high, slowest = (
        sign * numbers.get(key, 0) for key in ("slope", "low", "high", "slowest")
    )
    kinds = {"failed": evidence.failed, "unconverged": evidence.unconverged, "zero": evidence.zero}
    replicates = f"Run about {finding.replicates:,} replicates at each size"
    last = result.curve.sizes[-1] if len(result.curve) else math.nan
    vanishing = {"keeps_up": "keeps falling"} if result.rate and result.rate.vanishing else {}
    return Phrases(axis)(
        " ".join(sentences),
        **numbers,
        **WORDS[finding.side] | vanishing,
        measured=estimate_text(slope, (min(low, high), max(low, high)))
        if math.isfinite(low)
        else number(slope),
        passing=number(slowest),
        next=last / FURTHER if axis.to_zero else last * FURTHER,
        what="posterior mass" if evidence.draws.several else "data sets",
        strays="data sets lie" if numbers.get("data_sets") else "posterior mass lies",
        replicates=replicates,
        sharpen=_sharpen(result, replicates),
        troubles=_troubles(result),
        others="holds" if numbers.get("holds") else "violated",
        kinds=" or ".join(kind for kind, rows in kinds.items() if rows.any()),
        mend=_mend(result),
        vary="Draw everything random from `rng`. If nothing is random, use one replicate."
        if result.origin
        else "Give each result once, with all its digits.",
    )


def stop_text(result: "RateResult") -> str:
    """Why a run that chose its own design went no further, if that matters."""
    if not (result.origin and (stop := result.origin.stop)):
        return ""
    would = "Deciding" if result.verdict == "inconclusive" else "Confirming this"
    would += ", with {replicates:,} replicates as far as {size:at},"
    time = (
        f"{stop.seconds:.2g} s"
        if stop.seconds < 99
        else timedelta(seconds=round(min(stop.seconds, 1e12)))
    )
    return Phrases(result.axis)(
        STOPS[stop.code].replace("{would}", would), **stop._asdict(), time=str(time)
    )


def _sharpen(result: "RateResult", replicates: str) -> str:
    """How to narrow the interval for a slope."""
    curve, axis = result.curve, result.axis
    if result.run and result.run.curve.rough:
        return Phrases(axis)("The curve is saw-toothed, so only {further} will help.")
    if not result.findings[0].replicates:
        replicates = (
            "Make the standard errors smaller"
            if curve.replicated
            else "Give several replicates at each size"
        )
    if not (axis.log_log and len(curve)):
        return Phrases(axis)(replicates + ", or add {further}, which help more.")
    digits = math.exp(2 * curve.x[-1] - curve.x[0]) / math.log(10) * (-1 if axis.to_zero else 1)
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
