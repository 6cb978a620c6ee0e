"""Verdicts on tables of results that were made elsewhere."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack, cast

import numpy as np
import pandas as pd

from ratecheck.core.errors import InputError
from ratecheck.core.options import ClaimOptions, spelling_out_claim
from ratecheck.rates import RateLike
from ratecheck.results.result import RateResult
from ratecheck.tables.checks import TableChecks
from ratecheck.tables.formats import read_table
from ratecheck.tables.layout import Across, Choices
from ratecheck.tables.table import Table
from ratecheck.verdict.claim import checked

Names = str | Sequence[str]


@spelling_out_claim
def fit_table(
    table: pd.DataFrame | str | Path,
    rate: RateLike | None = None,
    *,
    size: str | None = None,
    distance: Names = (),
    by: Names = (),
    replicate: str | None = None,
    draw: str | None = None,
    ignore: Names = (),
    columns: Across | None = None,
    truth: str | float | None = None,
    standard_error: Names = (),
    sheet: str | None = None,
    **claim: Unpack[ClaimOptions],
) -> list[RateResult]:
    """Judge a table of results, as `ratecheck slope` does.

    Columns that you do not name get their roles from their values and their names.

    Parameters
    ----------
    table : DataFrame or path
    rate : str, callable or Rate, optional
        The claim. A formula may use the names of the size column and of numeric settings.
    size : str, optional
        The column of sizes.
    distance, by, ignore : str or list of str, optional
        The columns to judge, those whose values each make a check, and those to leave out.
    replicate, draw : str, optional
        The columns that number the replicates, and the posterior draws within one.
    columns : {"checks", "replicates", "sizes"}, optional
        What columns side by side stand for.
    truth : str or float, optional
        A column or a number. The distance is then the absolute difference from it.
    standard_error : str or list of str, optional
        For summary rows: the column of each distance's Monte Carlo error.
    sheet : str, optional
        The sheet of a workbook, or the object in a file of several.
    **claim
        Any of `ClaimOptions`.

    Returns
    -------
    list of RateResult
        One for each distance and group. Their `notes` name any columns and rows that were not used.

    Raises
    ------
    InputError
        If the table could be read in two ways. The message gives the options that settle it.

    Examples
    --------
    >>> table = {"beta": [1, 1, 1, 2, 2, 2], "n": [10, 100, 1000] * 2}
    >>> table["error"] = [0.1, 0.01, 0.001, 1e-2, 1e-4, 1e-6]
    >>> [(r.parameters, r.verdict) for r in fit_table(table, "n^(-beta)")]
    [({'beta': 1}, 'holds'), ({'beta': 2}, 'holds')]
    """
    if columns not in (None, "checks", "replicates", "sizes"):
        raise InputError(f"columns must be 'checks', 'replicates' or 'sizes', not {columns!r}")
    distance, by, ignore, standard_error = (
        [str(name) for name in np.atleast_1d(cast(Any, names))]
        for names in (distance, by, ignore, standard_error)
    )
    choices = Choices(size, distance, by, ignore, replicate, draw, truth, standard_error, columns)
    is_path = isinstance(table, str | Path)
    read = read_table(Path(table), sheet) if is_path else Table.of(pd.DataFrame(table))
    found = TableChecks([read], [], choices, rate, checked(claim))
    return [replace(check, remarks=tuple(found.remarks())) for check in found.judged()]
