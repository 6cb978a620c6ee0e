"""The `slope` command."""

from json import dumps
from pathlib import Path
from typing import Annotated, Literal, Unpack

from cyclopts import Parameter

from ratecheck.core.options import ClaimOptions, spelling_out_claim


@spelling_out_claim
def slope(
    table: Path,
    /,
    *more: Path,
    rate: str | None = None,
    size: str | None = None,
    distance: tuple[str, ...] = (),
    by: tuple[str, ...] = (),
    replicate: str | None = None,
    draw: str | None = None,
    ignore: tuple[str, ...] = (),
    columns: Literal["checks", "replicates", "sizes"] | None = None,
    truth: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None,
    standard_error: tuple[str, ...] = (),
    sheet: str | None = None,
    out: Path | None = None,
    json: bool = False,
    **claim: Unpack[ClaimOptions],
) -> int:
    """Judge a rate on results that were made elsewhere.

    Parameters
    ----------
    table
        A text table such as CSV, a workbook, JSON, Parquet, or a file of NumPy, R or MATLAB.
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
    out
        Write the full report into this folder.
    json
        Print the results as summary.json has them.
    **claim
        Any of `ClaimOptions`.
    """
    from ratecheck.report.terminal import console, print_results
    from ratecheck.results.comparison import compare
    from ratecheck.results.results import Results
    from ratecheck.tables.checks import TableChecks
    from ratecheck.tables.formats import file_identity, read_table
    from ratecheck.tables.layout import Choices
    from ratecheck.tables.table import listed, quoted
    from ratecheck.verdict.claim import checked

    paths = [table, *more]
    choices = Choices(size, distance, by, ignore, replicate, draw, truth, standard_error, columns)
    tables = [read_table(path, sheet) for path in paths]
    found = TableChecks(tables, paths, choices, rate, checked(claim))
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
        print_results(results, console(), all_notes=True)
    if out:  # as for a study, another claim about the same numbers is the same job
        layout = found.layout
        job = f"slope on {quoted([layout.size, *layout.distances, *layout.groups])} in "
        job += file_identity(paths) + (f", sheet {sheet!r}" if sheet else "")
        console(stderr=json).print(f"Report: {results.report(out, job=job)}")
    return results.exit_status
