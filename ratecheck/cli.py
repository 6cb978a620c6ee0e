"""The `ratecheck` command. Each command imports what it needs, so that help answers at once."""

import io
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from cyclopts import App, CycloptsError
from rich.console import Console

from ratecheck import __version__
from ratecheck.errors import InputError

BAD_INPUT = 2
INTERRUPTED = 130

app = App(
    name="ratecheck",
    version=__version__,
    help="Check posterior contraction rates by Monte Carlo.\n\n"
    "Exit status: 0 every check came out as expected, 1 a check came out the other way, "
    "2 bad usage or input, 3 inconclusive.",
    result_action="return_value",
    suppress_keyboard_interrupt=False,
)


def _console(*, stderr: bool = False) -> Console:
    """Users' text is printed as it is, never read as markup."""
    width = None if (sys.stderr if stderr else sys.stdout).isatty() else 160  # for logs and pipes
    return Console(
        width=width, stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True
    )


@app.command
def run(
    study: str,
    /,
    *,
    out: Path | None = None,
    jobs: int = -1,
    replicates: int | None = None,
    seed: int | None = None,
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
    """
    from ratecheck.study.catalog import find_study
    from ratecheck.study.run import run_study
    from ratecheck.study.spec import load_study

    path = find_study(study)
    given = {"replicates": replicates, "seed": seed}
    loaded = load_study(path, {key: value for key, value in given.items() if value is not None})
    folder = out or Path("ratecheck-results", path.stem + ("" if seed is None else f"-seed{seed}"))
    run_study(loaded, folder, jobs, _console(stderr=True))
    return report(folder)


@app.command
def report(folder: Path, /) -> int:
    """Rebuild the verdicts and the report from stored results.

    Parameters
    ----------
    folder
        A folder written by `ratecheck run`.
    """
    from ratecheck.report.files import write_report
    from ratecheck.report.terminal import print_findings
    from ratecheck.study.findings import load_findings

    findings, console = load_findings(folder), _console()
    print_findings(findings, console)
    console.print(f"Report: {write_report(findings, folder)}")
    return findings.exit_status


@app.command
def reproduce(
    *,
    out: Path = Path("ratecheck-results/section-4-3"),
    jobs: int = -1,
    replicates: int = 12,
    seed: int = 0,
) -> int:
    """Recompute Tables 1 and 2 and Figures 1 to 3 of Donnet et al. (Section 4.3).

    Parameters
    ----------
    out
        The folder for results.
    jobs
        The number of processes, or -1 for every core.
    replicates
        Data sets in each cell.
    seed
        The seed of the data and the chains.
    """
    from rich.progress import track

    from ratecheck.reproduction.compute import CELLS, compute_cells
    from ratecheck.reproduction.page import write_reproduction

    cells = list(
        track(
            compute_cells(replicates, seed, jobs), "Fitting", CELLS, console=_console(stderr=True)
        )
    )
    summary, console = write_reproduction(cells, seed, out), _console()
    console.print(
        "gamma* = " + ", ".join(f"{row['computed']:.4f}" for row in summary["gamma_star"])
    )
    apart = sum(cell.disagrees for cell in cells)
    console.print(
        f"{apart} of the {CELLS} errors in Table 2 lie far outside the spread over data sets."
    )
    console.print(f"Report: {out / 'report.html'}")
    return 0


@app.command(name="list")
def list_() -> int:
    """List the shipped studies, models, truths and metrics."""
    from ratecheck.report.terminal import print_catalog

    print_catalog(_console())
    return 0


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a terminal may lack some of a title's letters
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status = app(arguments, exit_on_error=False)
    except CycloptsError:  # it has printed its own message
        status = BAD_INPUT
    except (InputError, OSError) as error:
        print(f"ratecheck: {error}", file=sys.stderr)
        status = BAD_INPUT
    except KeyboardInterrupt:
        print("\nStopped. Finished fits are kept; the same command resumes.", file=sys.stderr)
        status = INTERRUPTED
    sys.exit(status)
