"""What a reader should know beside a verdict."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from ratecheck.core.text import size_text
from ratecheck.report.phrases import Phrases
from ratecheck.verdict.evidence import Status
from ratecheck.verdict.levels import FEWEST_SIZES

if TYPE_CHECKING:
    from ratecheck.results.result import RateResult

CURVED_BELOW = 0.01  # the lack-of-fit p-value at which a curve is called curved
MOST_STRAYS = 3
UNREPEATABLE = (
    "The trial does not repeat under its seed: its {} differs between two runs of one replicate. "
    "So a replay gives other numbers, and stale fits cannot be told from fresh ones."
)


def notes(result: "RateResult") -> Iterator[str]:
    say = Phrases(result.axis)
    yield from _on_claim(result)
    if len(result.curve) >= FEWEST_SIZES:
        yield from _on_curve(result, say)
    yield from _on_evidence(result, say)
    if result.origin and not result.origin.repeats:
        yield UNREPEATABLE.format(result.metric)
    yield from result.remarks


def remarks(result: "RateResult") -> Iterator[str]:
    """The sentences that go with the reason: resolution, constant, strays and notes."""
    say, evidence = Phrases(result.axis), result.evidence
    if found := result.resolution:
        mass = "" if found.mass is None else ", or {mass:share} of each posterior's mass,"
        unseen = (
            f"No tail falls behind, but up to {{data_sets:share}} of the data sets{mass} could stay "
            "far out unseen."
            if result.has_tail
            else "With one number at each size, the tail could not be tested."
        )
        slowest = "A distance as slow as {slowest_slope:power} could have passed. "
        yield say(slowest + unseen, **found._asdict())
    if (claim := result.constant) and result.decided_by != "constant":
        yield say(
            "The claim of at most {max_mass:share} outside J = {J:g}: {verdict}, with {mass:share} "
            "[{interval[0]:share}, {interval[1]:share}] at {last}.",
            **claim._asdict(),
        )
    if strays := result.strays:
        each = "replicate {replicate} at {n:at} ({factor:,.3g} times too far)"
        listed = "; ".join(say(each, **stray._asdict()) for stray in strays[:MOST_STRAYS])
        yield f"Strays: {listed}{'; ...' if strays[MOST_STRAYS:] else '.'}"
        if result.origin:
            yield f"Replay the first with: {result.replay_command(*strays[0][:2])}"
    yield from result.notes
    if result.origin and (raised := [row for row, error in evidence.errors.items() if error]):
        command = result.replay_command(*evidence.rows[["n", "replicate"]][raised[0]].tolist())
        yield f"For its traceback: {command}"


def _on_claim(result: "RateResult") -> Iterator[str]:
    rate, options = result.rate, result.claim.options
    ends = (("from min_size", options["min_size"]), ("up to max_size", options["max_size"]))
    if within := "".join(f" {words} = {size_text(end)}" for words, end in ends if end):
        yield f"The slope and the verdict use the sizes{within}, as stated."
    if rate and options["J"] and not options["max_mass"]:
        yield "J is only drawn. To claim that little mass lies outside it, give `max_mass` too."
    if rate and rate.unmet:
        yield f"This case lies outside {rate.source}: {'; '.join(rate.unmet)}."
    if rate and rate.caveat:
        yield rate.caveat


def _on_curve(result: "RateResult", say: Phrases) -> Iterator[str]:
    curve, axis = result.curve, result.axis
    if axis.log_log:
        change = curve.bound[-1] - curve.bound[0]
        yield say(
            "Over these sizes the rate itself changes only by a factor of {factor:.2g}, as "
            "{variable}^({power:.2f}) does. No reachable size can tell a logarithmic rate from a "
            "small power.",
            factor=np.exp(abs(change)),
            power=change / np.log(curve.sizes[-1] / curve.sizes[0]),
        )
    if not curve.replicated:
        yield (
            "Some sizes have no spread between replicates, so the interval comes from the "
            "residuals about the line."
        )
    elif curve.lack_of_fit() < CURVED_BELOW:
        half, plain = len(curve) // 2, curve.against(0)
        yield say(
            "The log-log plot is curved (lack of fit, p < 0.01): the slope is {early:slope} as far "
            "as {size:at}, and {late:slope} from there.",
            early=axis.sign * plain[: half + 1].slope().value,
            late=axis.sign * plain[half:].slope().value,
            size=curve.sizes[half],
        )


def _on_evidence(result: "RateResult", say: Phrases) -> Iterator[str]:
    evidence, rows = result.evidence, result.evidence.rows
    if (
        evidence.draws.several
        and evidence.summary == "mean"
        and not result.claim.options["quantile"]
    ):
        yield "Some posteriors have an upper quartile of zero, so their means are regressed."
    kinds = {
        "Failed fits": evidence.failed,
        "Unconverged fits": evidence.unconverged,
        "Distances of zero": evidence.zero,
    }
    for what, which in kinds.items():
        counts = zip(evidence.sizes, evidence.count(which), evidence.count(), strict=True)
        if places := [f"{k} of {total} at {say('{n:at}', n=n)}" for n, k, total in counts if k]:
            yield f"{what}: {'; '.join(places[:12])}{'; ...' if places[12:] else '.'}"
    for row, error in list(evidence.errors.items())[:1]:
        place = say("replicate {k} at {n:at}", k=rows["replicate"][row], n=rows["n"][row])
        yield f"The first failure, {place}: {error or f'the trial returned no {evidence.metric}'}"
    if not_run := np.sum(rows["status"] == Status.NOT_RUN):
        yield f"{not_run:,} of the fits are not run yet, and count as failed."
    for note, count in evidence.notes.most_common(10):
        yield f"In {count} of {len(rows)} fits: {note}"
