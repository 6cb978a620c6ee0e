"""The `report` command."""

from pathlib import Path

from ratecheck.core.folders import RESULTS
from ratecheck.papers.reproduction import SUMMARY


def report(folder: Path, /, *more: Path, out: Path | None = None) -> int:
    """Rebuild a report from stored results. Several folders give one verification report.

    Parameters
    ----------
    folder
        A folder written by `ratecheck run`.
    more
        More such folders, or one written by `ratecheck reproduce`.
    out
        The folder for the verification report; by default ratecheck-results/verification.
    """
    if more or out or (folder / SUMMARY).exists():
        from ratecheck.papers.verification import combine

        page, status = combine([folder, *more], out or RESULTS / "verification")
        print(f"Report: {page}")
        return status
    from ratecheck.api import show_and_report
    from ratecheck.study.judging import load

    results = load(folder)
    show_and_report(results, folder, jobs=-1)
    return results.exit_status
