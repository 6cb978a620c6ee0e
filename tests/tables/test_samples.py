"""`fit` fits exactly the values that were saved."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import rdata
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.io import savemat

from ratecheck import InputError
from ratecheck.tables.formats import read_table
from ratecheck.tables.samples import sample_in

FAULTS = Path(__file__).parent / "faults"


def read(path, *columns, kind="density", drop_missing=True):
    table = read_table(path, None, columns)
    return sample_in(table, columns, kind=kind, status=None, count=None, drop_missing=drop_missing)


def frame(x):
    """Whole numbers stay whole beside a missing value, as in R."""
    column = pd.Series(x).astype("Int32") if not np.nansum(x % 1) else x
    return pd.DataFrame({"before": np.arange(len(x)) + 100, "x": column, "after": 250})


def beside(x):
    """With a matrix that has a row for each value, a vector of another length, and a number."""
    return {"null": np.ones((len(x), 3)), "x": x, "other": np.arange(len(x) + 2.0), "seed": 1}


def as_r(x):
    return x if np.nansum(x % 1) else np.ma.array(np.nan_to_num(x).astype("i4"), mask=np.isnan(x))


def text(**options):
    return lambda x, path: frame(x).to_csv(path, **options)


WRITERS = {
    "csv": text(),
    "csv.gz": text(index=False),
    "european.csv": text(index=False, sep=";", decimal=","),
    "tsv": text(index=False, sep="\t", encoding="utf-16"),
    "txt": text(index=False, sep=" ", na_rep="NA"),
    "row-names.txt": lambda x, path: path.write_text(
        '"x"\n' + "".join(f'"{k}" {value:.17g}\n' for k, value in enumerate(x, 1))
    ),
    "single.csv": lambda x, path: frame(x)[["x"]].to_csv(path, index=False, na_rep="NA"),
    "xlsx": lambda x, path: frame(x).to_excel(path),
    "parquet": lambda x, path: frame(x).to_parquet(path),
    "jsonl": lambda x, path: frame(x).to_json(path, orient="records", lines=True),
    "json": lambda x, path: path.write_text(json.dumps(beside(x), default=np.ndarray.tolist)),
    "npy": lambda x, path: np.save(path, np.rec.fromarrays([x, x + 1], names="x,y")),
    "npz": lambda x, path: np.savez(path, **beside(x)),
    "mat": lambda x, path: savemat(path, beside(x)),
    "struct.mat": lambda x, path: savemat(path, {"s": beside(x), "t": 2}, oned_as="column"),
    "rds": lambda x, path: rdata.write_rds(path, beside(x) | {"x": as_r(x)}),
    "frame.rds": lambda x, path: rdata.write_rds(path, frame(x).astype({"after": float})),
    "RData": lambda x, path: rdata.write_rda(path, {"x": as_r(x), "d": frame(x)[["before"]]}),
}
VALUES = st.one_of(
    st.lists(st.integers(100, 999), min_size=3, max_size=12),
    st.lists(st.integers(-(10**7), 10**7).map(lambda k: k / 64), min_size=3, max_size=5),
)


@pytest.mark.parametrize("form", WRITERS)
@settings(max_examples=12)
@given(VALUES, st.lists(st.integers(0, 12), max_size=2))
def test_what_was_saved_is_what_is_fitted(tmp_path_factory, form, values, gaps):
    x = np.insert(np.array(values, float), np.minimum(gaps, len(values)).astype(int), np.nan)
    WRITERS[form](x, path := tmp_path_factory.mktemp("t") / f"t.{form}")
    sample = read(path, "x")
    assert sample.x.tolist() == values
    assert ("(missing values)" in " ".join(sample.notes)) == bool(gaps)
    if gaps:
        with pytest.raises(InputError, match=f"leaves out the {len(gaps)} of {len(x)} rows"):
            read(path, "x", drop_missing=False)


def test_files_as_r_packages_ship_them():
    loaves = read(FAULTS / "spaced-integers.txt", "loaf_b").x
    assert (len(loaves), loaves.mean()) == (60, pytest.approx(306.45))
    assert len(read(FAULTS / "vector-beside-matrix.rds", "p").x) == 150
    assert len(read(FAULTS / "integer-na.RData", "x").x) == 48
    status = read(FAULTS / "logical-na.rds", kind="censored").status
    assert (len(status), status.sum()) == (40, 20)
    with pytest.raises(InputError, match=r"'null_scores' is \(150, 20\); name a vector"):
        read(FAULTS / "vector-beside-matrix.rds")


def test_an_r_workspace():
    """R 4.5 saved a function, an environment and a formula beside a data frame.

    That has an integer, a factor and a Date with an NA each, a matrix and a list.
    """
    path = FAULTS / "workspace.RData"
    assert read(path, "x").x.tolist() == [342, 416, 331]
    assert read(path, "m.2").x.tolist() == [5, 6, 7, 8]
    days = read(path, kind="poisson")
    assert np.datetime_as_string(days.x, "D").tolist() == ["2020-01-01", "2020-01-03", "2020-01-04"]
    assert all(name in " ".join(days.notes) for name in ("'f', 'e', 'model'", "'l'"))


def written(tmp_path, content):
    (tmp_path / "t.csv").write_text(content)
    return tmp_path / "t.csv"


@pytest.mark.parametrize(
    "rows",
    [
        "2020-01-15 15:45\n2020-02-03",
        "2020-01-15T16:45:00+01:00\n2020-02-03T00:00:00Z",
        "1/15/20 3:45 PM\n2/3/20 12:00 AM",
        "15.01.2020 15:45\n03.02.2020 0:00",
        '"Jan 15, 2020 3:45:00 pm"\n"Feb 3, 2020"',
    ],
)
def test_dates_and_times(tmp_path, rows):
    x = read(written(tmp_path, f"event time\n{rows}"), kind="poisson").x
    assert np.datetime_as_string(x, "m").tolist() == ["2020-01-15T15:45", "2020-02-03T00:00"]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("1/15/68\n1/16/69", "century is not clear; write dates as"),
        ("1/15/20\n15/1/20\n1/16/20", "line 3.* not a date like the others"),
        ("950\n1 234\n800", "spaces in '1 234' could separate thousands or columns"),
    ],
)
def test_what_has_two_readings_is_refused(tmp_path, rows, cause):
    with pytest.raises(InputError, match=cause):
        read(written(tmp_path, f"x\n{rows}"), kind="poisson")


ROWS = "site,x\na,1.5\na,2\na,4\nb,3\nb,2.5\nb,7\n"


@pytest.mark.parametrize(
    ("content", "named"),
    [
        (ROWS + "Total,20", "line 8"),
        (ROWS + "Gesamt,20", "line 8"),
        (ROWS + ",20", "line 8"),
        (ROWS + "Sum:,20\nMean,3.33", "line 8, line 9"),
        (ROWS.replace("x\n", "x\nAll sites,20\n"), "line 2"),
        (
            ROWS.replace("b,3", "a total,7.5\nb,3") + "b total,12.5\nGrand total,20",
            "line 5, line 9, line 10",
        ),
    ],
)
def test_totals_are_named_and_are_not_data(tmp_path, content, named):
    sample = read(written(tmp_path, content), "x")
    assert sample.x.tolist() == [1.5, 2, 4, 3, 2.5, 7]
    assert f"Not used: {named} (a total" in sample.notes[0]


@pytest.mark.parametrize("last", ["total hip,9", "c,19"])
def test_a_row_that_only_resembles_a_total_is_data(tmp_path, last):
    assert len(read(written(tmp_path, ROWS + last), "x").x) == 7


def test_an_array_has_no_row_of_totals(tmp_path):
    np.save(tmp_path / "x.npy", [1, 1, 1, 1, 1, 1, 6])
    assert len(read(tmp_path / "x.npy").x) == 7
