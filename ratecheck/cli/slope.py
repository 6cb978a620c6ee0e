"""The `slope` command."""

from json import dumps
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from ratecheck.cli.options import Flag, Names


def slope(
    table: Path,
    /,
    *more: Path,
    rate: str | None = None,
    size: str | None = None,
    distance: Names = (),
    by: Names = (),
    replicate: str | None = None,
    draw: str | None = None,
    ignore: Names = (),
    columns: Literal["checks", "replicates", "sizes"] | None = None,
    truth: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None,
    standard_error: Names = (),
    sheet: str | None = None,
    min_size: float | None = None,
    max_size: float | None = None,
    tolerance: float | None = None,
    log_of_mean: Flag = False,
    J: Annotated[tuple[float, ...], Parameter(name="--J", negative=(), show_default=False)] = (),
    max_mass: float | None = None,
    grows: Flag = False,
    out: Path | None = None,
    json: Flag = False,
) -> int:
    """Judge a rate on results that were made elsewhere.

    Parameters
    ----------
    table
        A text table such as CSV, a workbook, JSON, Parquet, or a file of NumPy's or R's.
    more
        More tables, such as one for each method and n.
    rate
        The claim, such as "n^(-1/2)". It may use the names of the size column and of settings, as
        in "h^2". Without it, the slope is only estimated.
    size
        The column of n. For a matrix with a row for each n: a file of sizes, or 100,200,400.
    distance
        The column of distances; it can be repeated.
    by
        A column whose values each make a check; it can be repeated.
    replicate
        The column that numbers the replicates.
    draw
        The column that numbers the posterior draws of one fit.
    ignore
        A column to leave out; it can be repeated.
    columns
        What columns side by side stand for, if that is not clear.
    truth
        The true value, or its column. The distance is then the absolute difference from it.
    standard_error
        The column with the Monte Carlo error of summary rows; one for each distance.
    sheet
        The sheet of a workbook, or the object in a file of several.
    min_size
        The smallest size to judge.
    max_size
        The largest size to judge.
    tolerance
        How far the slope may exceed the predicted one.
    log_of_mean
        Regress the log of the mean over replicates, not the mean of their logs.
    J
        A radius, in units of the rate, for which the mass outside is shown; it can be repeated.
    max_mass
        With one J, also claim that at the largest size the mass outside is at most this.
    grows
        Allow a bound that grows, such as "log(n)".
    out
        Write the full report into this folder.
    json
        Print the results as summary.json has them.
    """
    from ratecheck.report.terminal import console, print_findings
    from ratecheck.study.results import Results
    from ratecheck.tables.checks import TableChecks
    from ratecheck.tables.formats import file_identity, read_table
    from ratecheck.tables.layout import Choices
    from ratecheck.tables.table import listed, quoted
    from ratecheck.verdict.claim import Criteria
    from ratecheck.verdict.comparison import compare

    paths = [table, *more]
    choices = Choices(size, distance, by, ignore, replicate, draw, truth, standard_error, columns)
    criteria = Criteria(
        tolerance=tolerance, min_size=min_size, max_size=max_size, log_of_mean=log_of_mean,
        J=J, max_mass=max_mass, grows=grows,
    )  # fmt: skip
    tables = [read_table(path, sheet) for path in paths]
    found = TableChecks(tables, paths, choices, rate, criteria)
    read = f"Read {sum(map(len, tables)):,} rows of {listed(path.name for path in paths)}."
    account = [read, *found.account()]
    console(stderr=json).print("\n".join(account))

    checks = found.judged()
    paired = len(checks) == 2 and checks[0].sizes == checks[1].sizes
    title = f"Rates in {table.name}{' and others' if more else ''}"
    results = Results.of(checks, title, " ".join(account), [compare(*checks)] if paired else [])
    if json:
        print(dumps(results.to_dict(), indent=1, allow_nan=False))
    else:
        print_findings(results, console(), all_notes=True)
    if out:  # as for a study, another claim about the same numbers is the same job
        layout = found.layout
        job = f"slope on {quoted([layout.size, *layout.distances, *layout.groups])} in "
        job += file_identity(paths) + (f", sheet {sheet!r}" if sheet else "")
        console(stderr=json).print(f"Report: {results.report(out, job=job)}")
    return results.exit_status
