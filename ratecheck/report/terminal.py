"""What the commands print."""

import math
from datetime import timedelta
from typing import TYPE_CHECKING

from rich.console import Console
from rich.table import Table
from rich.text import Text

from ratecheck.metrics import metric_label
from ratecheck.report.wording import (
    check_name,
    interval_text,
    number,
    outcome_text,
    overall,
    verdict_text,
)
from ratecheck.study.findings import Findings

if TYPE_CHECKING:
    from ratecheck.study.planner import Plan

STYLES = {"holds": "green", "violated": "red", "inconclusive": "yellow", "no claim": ""}


def print_findings(findings: Findings, console: Console, *, all_notes: bool = False) -> None:
    table = Table(box=None, pad_edge=False)
    for heading in ("check", "metric", "slope", "95% interval", "predicted", "verdict"):
        table.add_column(heading, overflow="fold", no_wrap=heading != "check")
    for item in findings.items:
        result = item.result
        table.add_row(
            result.name,
            metric_label(result.metric),
            number(result.slope),
            interval_text(result),
            number(result.predicted),
            Text(verdict_text(item), STYLES[result.verdict]),
        )
    console.print(f"\n{findings.manifest.title}\n", style="bold")
    console.print(table)
    console.print()
    for item in findings.items:
        result = item.result
        if not item.as_expected or result.replicates.troubled.any() or (all_notes and result.notes):
            console.print(f"{check_name(result)}: {result.reason}")
            for note in result.notes:
                console.print(f"  {note}")
        for condition in item.conditions:
            console.print(
                f"{result.name}, {condition.label}: {condition.status}. {condition.reason}"
            )
    for pair in findings.comparisons:
        found = pair.result
        console.print(
            f"{found.second} against {found.first}, {metric_label(found.metric)}: {outcome_text(pair)}; "
            f"difference {number(found.difference)} {interval_text(found)}"
        )
    console.print(overall(findings))


def print_plan(plan: "Plan", power: float, cores: int, console: Console) -> None:
    pilot = plan.pilot
    console.print(f"\n{check_name(pilot)}", style="bold")
    console.print(
        f"A pilot up to n = {pilot.sizes[-1]:,} gave the slope {number(pilot.slope)} {interval_text(pilot)}; "
        f"the claim has {number(pilot.predicted)}.\nIf it is {number(plan.assumed_slope)}, "
        f"each of these gives '{plan.verdict}' with probability {power:.0%}:"
    )
    table = Table("n from", "to", "sizes", "replicates", f"time on {cores} cores", box=None)
    for sizes, replicates, seconds in plan.options:
        wall = timedelta(seconds=math.ceil(min(seconds / cores, 1e12)))
        table.add_row(
            f"{sizes[0]:,}", f"{sizes[-1]:,}", str(len(sizes)), f"{replicates:,}", str(wall)
        )
    console.print(table)
