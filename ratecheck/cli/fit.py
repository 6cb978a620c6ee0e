"""The `fit` command: one posterior on a user's data."""

from dataclasses import replace
from pathlib import Path


def fit(
    model: str,
    data: Path,
    /,
    *,
    column: tuple[str, ...] = (),
    status: str | None = None,
    count: str | None = None,
    sheet: str | None = None,
    drop_missing: bool = False,
    lower: str | None = None,
    upper: str | None = None,
    noise: str | None = None,
    exposure: float | None = None,
    draws: int | None = None,
    seed: int = 0,
    out: Path | None = None,
) -> int:
    """Fit one posterior to your data: a plot with bands, diagnostics and draws.

    Parameters
    ----------
    model
        density, deconvolution, decreasing, poisson, censored, monotone-finite or polya-tree.
    data
        A text table such as CSV, a workbook, JSON, Parquet, or a file of NumPy, R or MATLAB.
    column
        The data's column. If it is repeated, the data are the mean of those columns.
    status
        For censored times: the column that is 1 for an event and 0 if censored (or 2 and 1).
    count
        A column that says how many observations each row stands for.
    sheet
        The sheet of a workbook, or the object in a file of several.
    drop_missing
        Leave out the rows with a missing value.
    lower
        Where the support, or the period of observation, starts: a number or a date.
    upper
        Where it ends.
    noise
        For deconvolution: normal:SD, laplace:SCALE or rounding:STEP.
    exposure
        For a Poisson process: how many units were watched, if not one.
    draws
        Draws a chain. By default, as many as the diagnostics ask for.
    seed
        The seed of the chains.
    out
        The folder for results. By default, one in ratecheck-results for these data and options.
    """
    from ratecheck.core.folders import RESULTS, Output, free_folder
    from ratecheck.models.data_fit import fit_data, kind_of
    from ratecheck.report.fitted import FILES, convergence, write_fit
    from ratecheck.report.terminal import console
    from ratecheck.tables.formats import file_identity, read_table
    from ratecheck.tables.samples import sample_in

    kind = kind_of(model)
    table = read_table(data, sheet, [*column, *filter(None, (status, count))])
    sample = sample_in(
        table, column, kind=kind, status=status, count=count, drop_missing=drop_missing
    )

    options = {
        "status": status, "lower": lower, "upper": upper, "noise": noise, "exposure": exposure,
        "seed": seed or None, "draws": draws, "count": count, "sheet": sheet,
    }  # fmt: skip
    if out:  # a longer run, or another seed, may replace the one in a folder that the user chose
        del options["draws"], options["seed"]
    given = "".join(f" --{name} {value}" for name, value in options.items() if value is not None)
    job = f"fit {kind}{given} on {sample.label!r} in {file_identity([data])}"
    output = Output(out or free_folder(RESULTS / f"{data.stem}-{kind}", job), job)
    output.require_free(FILES)  # before the wait

    read = f"Read {len(sample.x):,} values of {sample.label!r} from {data.name}."
    found = fit_data(
        kind, sample.x, status=sample.status, lower=lower, upper=upper, noise=noise,
        exposure=exposure, draws=draws, seed=seed,
    )  # fmt: skip
    found = replace(found, notes=(read, *sample.notes, *found.notes))
    page = write_fit(found, sample.label, output)
    for line in filter(None, (*found.notes, convergence(found), found.rise, f"Report: {page}")):
        console().print(line)
    return 0 if found.posterior.converged and not found.rise else 3
