"""The `reproduce` command."""

from pathlib import Path

from ratecheck.core.folders import study_folder
from ratecheck.papers.reproduction import REPRODUCTION


def reproduce(
    *,
    out: Path | None = None,
    jobs: int = -1,
    replicates: int = 12,
    seed: int = 0,
    time_limit: float | None = None,
) -> int:
    """Recompute Tables 1 and 2 and Figures 1 to 3 of Donnet et al. (Section 4.3).

    Parameters
    ----------
    out
        The folder for results; by default ratecheck-results/section-4-3.
    jobs
        The number of processes, or -1 for every core.
    replicates
        Data sets in each cell.
    seed
        The seed of the data and the chains.
    time_limit
        Seconds for one fit.
    """
    from ratecheck.papers.reproduction.compute import numbers_of, run_cells
    from ratecheck.papers.reproduction.page import headline, output_for, write_reproduction

    folder = out or study_folder(REPRODUCTION, seed or None)
    output_for(folder)  # before the wait, not after it
    results = run_cells(replicates, seed, folder, jobs, time_limit)
    numbers = numbers_of(results, replicates, seed)
    write_reproduction(results, numbers, folder)
    print("gamma* = " + ", ".join(f"{row.computed:.4f}" for row in numbers.gamma_star))
    print(f"{headline(numbers)}.")
    print(f"Report: {folder / 'report.html'}")
    return 0
