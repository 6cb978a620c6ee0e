"""What a reader should know beside a verdict."""

from collections.abc import Iterator
from itertools import groupby
from typing import TYPE_CHECKING

import numpy as np

from ratecheck.core.text import estimate_text, exp_text, number, parameters_text, size_text
from ratecheck.report.phrases import Phrases
from ratecheck.report.reasons import stop_text
from ratecheck.verdict.axis import Axis
from ratecheck.verdict.centre import Run
from ratecheck.verdict.dependence import Dependence
from ratecheck.verdict.evidence import Status
from ratecheck.verdict.laws import Law, explained_by_log, laws_of, slower_in_risk

if TYPE_CHECKING:
    from ratecheck.results.result import RateResult

FLOOR_CAUSES = (
    "The usual causes are rounding, a grid that is too coarse, too few draws, or a model that cannot "
    "reach the truth."
)
MOST_STRAYS = 3
UNREPEATABLE = (
    "The trial does not repeat under its seed: its {} differs between two runs of one replicate. "
    "So a replay gives other numbers, and stale fits cannot be told from fresh ones."
)


def notes(result: "RateResult") -> Iterator[str]:
    say = Phrases(result.axis)
    yield from _on_claim(result)
    if stopped := stop_text(result):
        yield stopped
    yield from (dependence_text(each) for each in result.dependences if each.verdict != "holds")
    if result.run:
        yield from _on_curve(result, result.run, say)
        yield from _on_shape(result, say)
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
            f"No tail escapes, but up to {{data_sets:share}} of the data sets{mass} could stay "
            "far from the rest unseen."
            if result.has_tail
            else "With one number at each size, the tail could not be tested."
        )
        speed = "slow" if result.claim.sides[0].side > 0 else "fast"
        slowest = f"A distance as {speed} as {{slowest_slope:power}} could have passed. "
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
    if rate and len(rate.terms) > 1:
        yield "The rate has several terms, each with its own constant. The slowest is the claim in the limit."
    if rate and options["J"] and not options["max_mass"]:
        yield "J is only drawn. To claim that little mass lies outside it, give `max_mass` too."
    if rate and rate.unmet:
        yield f"This case lies outside {rate.source}: {'; '.join(rate.unmet)}."
    if rate and rate.caveat:
        yield rate.caveat


def _on_curve(result: "RateResult", run: Run, say: Phrases) -> Iterator[str]:
    curve, axis = result.curve, result.axis
    if axis.log_log and not axis.decay:
        change = curve.bound[-1] - curve.bound[0]
        yield say(
            "Over these sizes the rate itself changes only by a factor of {factor:.2g}, as "
            "{variable}^({power:.2f}) does. No reachable size can tell a logarithmic rate from a "
            "small power.",
            factor=np.exp(abs(change)),
            power=change / np.log(curve.sizes[-1] / curve.sizes[0]),
        )
    if not curve.replicated or run.curve.rough:
        why = (
            "The curve is saw-toothed"
            if curve.replicated
            else "Some sizes have no spread between replicates"
        )
        yield f"{why}, so the interval comes from the residuals about the line."
    if run.curved:
        shape = (
            "still bends at {last}" if run.bend else "bends, and is straight from {start:onward}"
        )
        overall = estimate_text(result.slope, result.interval)
        yield say(
            f"The curve {shape}. Over all sizes its slope is {overall}.", start=run.curve.sizes[0]
        )
    if axis.decay:
        yield "The constant c is {:.4g} [{:.4g}, {:.4g}].".format(result.c, *result.c_interval)
    if result.worst:
        stretches = groupby(result.worst, lambda n: parameters_text(result.worst[n]))
        each = [f"{case} from {say('{n:at}', n=next(sizes))}" for case, sizes in stretches]
        yield f"The worst case is {'; '.join(each[:12])}{'; ...' if each[12:] else '.'}"
    if (slower := slower_in_risk(result.evidence, result.claim)) is not None:
        yield say(
            "The root mean square over replicates falls more slowly than the typical error that was "
            "judged: its slope is {slope:slope}. So a rate for the risk may be slower than this one.",
            slope=axis.sign * slower,
        )


def _on_shape(result: "RateResult", say: Phrases) -> Iterator[str]:
    """What the curve does, where no claim holds that says so."""
    if floor := result.floor:
        level = f"{floor.level:.3g}" + " [{:.3g}, {:.3g}]".format(*floor.interval) * (
            floor.interval[0] > 0
        )
        if result.verdict == "holds":
            yield f"The distance tends to about {level}."
            return
        yield f"The distance has a floor at about {level}. {FLOOR_CAUSES}"
        if end := floor.falls_until:
            key = "min" if result.axis.to_zero else "max"
            yield f"To judge only what comes before the floor, give `{key}_size = {end:.15g}` (--{key}-size)."
    if result.verdict == "holds" or result.decided_by not in ("centre", "range"):
        return
    if result.verdict != "inconclusive":
        laws = [law for law in laws_of(result.plain_curve) if law.fits]
        rivals = f" It cannot be told from: {', '.join(law.name for law in laws[1:])}." * (
            len(laws) > 1
        )
        best = (
            laws
            and f"Of the simple laws, {laws[0].name} fits best: {law_text(laws[0], result.axis)}."
        )
        yield f"{best}{rivals}" if laws else "No simple law fits all these sizes; see `laws()`."
    rate, implied = result.claim.leading, result.implied_log_power
    if (
        rate
        and implied
        and result.findings[0].side > 0
        and explained_by_log(result.curve, rate, implied)
    ):
        yield say(
            "A log factor would explain the gap: over these sizes the data fit {power:power} times "
            "the log to the power {log}.",
            power=rate.power,
            log=estimate_text(implied.value, implied.interval(), 2),
        )


def dependence_text(found: Dependence) -> str:
    name, verdict = found.parameter, found.verdict
    if not found.tested:
        return f"The dependence on {name} is not tested, as that needs three values of it."
    said = {"holds": "holds", "violated": "is violated"}.get(verdict, "is undecided")
    more = f" Give more replicates, or {'smaller' if found.axis.to_zero else 'larger'} values of {name}."
    return (
        f"The dependence on {name}, as it tends to {0 if found.axis.to_zero else 'infinity'}, {said}: its "
        f"exponent is {estimate_text(found.exponent, (found.low, found.high))}, and the claim has "
        f"{number(found.claimed)}.{more * (verdict == 'inconclusive')}"
    )


def law_text(law: Law, axis: Axis) -> str:
    """As a formula that can be given as a rate."""
    if law.name == "constant":
        return exp_text(law.numbers[0], 3)
    n = f"(1/{axis.name})" if axis.to_zero else axis.name
    sign, (constant, power, *rest) = -1 if axis.to_zero else 1, law.numbers

    def term(constant: float, power: float = 0) -> str:
        return exp_text(constant, 3) + (f"*{axis.name}^({sign * power:.3f})" if power else "")

    match law.name:
        case "power":
            return term(constant, power)
        case "power and log":
            return f"{term(constant, power)}*log({n})^({rest[0]:.2f})"
        case "log":
            return f"{term(constant)}*log({n})^({power:.2f})"
        case "exponential":
            return f"{term(constant)}*exp({power:.3g}*{n}^{rest[0]:.3g})"
    *other, norm = rest
    parts = term(norm * constant, norm * power), term(*(norm * each for each in other))
    return " + ".join(parts) if norm == 1 else f"({' + '.join(parts)})^({1 / norm:g})"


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
