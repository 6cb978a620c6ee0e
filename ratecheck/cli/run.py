"""The `run` command."""

from contextlib import nullcontext
from pathlib import Path


def run(
    study: str,
    /,
    *,
    out: Path | None = None,
    jobs: int = -1,
    replicates: int | None = None,
    seed: int | None = None,
    budget: float | None = None,
    scheduler: str | None = None,
    conditions: bool = False,
) -> int:
    """Run or resume a study, print its verdicts and write its report.

    Parameters
    ----------
    study
        A TOML file, or the name of a shipped study (see `ratecheck list`).
    out
        The folder for results. By default, a folder named after the study in ratecheck-results.
    jobs
        The number of processes, or -1 for every core.
    replicates
        Replicates at each size, in place of the study's own number.
    seed
        A seed in place of the study's own.
    budget
        Seconds to spend on larger sizes and more replicates, until each verdict is decided.
    scheduler
        The address of a Dask scheduler to run on.
    conditions
        Check the theorem's conditions too.
    """
    from ratecheck.api import run_study
    from ratecheck.execution.workers import connect

    changes = {"replicates": replicates, "seed": seed, "conditions": conditions, "budget": budget}
    with connect(scheduler) if scheduler else nullcontext() as client:
        return run_study(study, out, jobs=jobs, client=client, **changes).exit_status  # type: ignore[arg-type]
