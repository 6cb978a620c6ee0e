"""The `verify` command."""

from pathlib import Path

from ratecheck.core.errors import InputError
from ratecheck.core.folders import RESULTS, study_folder
from ratecheck.papers.reproduction import REPRODUCTION

BUDGET = 600  # seconds for each study of a theorem to be decided; the next run goes on from there


def verify(
    *,
    out: Path = RESULTS,
    report: Path | None = None,
    jobs: int = -1,
    seeds: int = 1,
) -> int:
    """Run every shipped study and the reproduction, and build the verification report.

    Parameters
    ----------
    out
        The folder for the studies' results.
    report
        The folder for the verification report; by default, verification in that folder.
    jobs
        The number of processes, or -1 for every core.
    seeds
        Run the studies under this many seeds. The report says which verdicts change.
    """
    from ratecheck.api import run_study
    from ratecheck.cli.reproduce import reproduce
    from ratecheck.papers.claims import CLAIMS, study_of
    from ratecheck.papers.verification import combine, output_for
    from ratecheck.study.catalog import shipped_studies

    if seeds < 1:
        raise InputError("--seeds must be 1 or more")
    report = report or out / "verification"
    output_for(report)  # before the wait, not after it
    folders, decided = [], {study_of(id) for claim in CLAIMS["theorems"] for id in claim.ids}
    for name in (*shipped_studies(), REPRODUCTION):
        for seed in range(seeds):
            folders.append(study_folder(name, seed or None, out))
            if name == REPRODUCTION:
                reproduce(out=folders[-1], jobs=jobs, seed=seed)
            else:
                budget = BUDGET if name in decided else None
                run_study(name, folders[-1], jobs=jobs, seed=seed or None, budget=budget)
    page, status = combine(folders, report)
    print(f"Report: {page}")
    return status
