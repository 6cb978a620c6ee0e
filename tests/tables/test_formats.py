"""Files as other programs write them, and damaged ones."""

import gzip
import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from ratecheck import fit_rate
from ratecheck.tables import formats

SIZES = np.array([100, 400, 1600, 6400])
MATRIX = SIZES[:, None] ** -0.5 * np.random.default_rng(0).lognormal(0, 0.1, (4, 6))
LONG = pd.DataFrame({"n": SIZES.repeat(6), "error": MATRIX.ravel()})
SLOPE = pytest.approx(fit_rate(LONG["n"], LONG["error"]).slope)


def slopes(found):
    return [check["slope"] for check in found.values()]


def test_a_workbook_with_notes_a_title_and_several_tables(cli, checks):
    with pd.ExcelWriter("t.xlsx") as book:
        pd.DataFrame({"About": ["Errors of one method"]}).to_excel(book, sheet_name="Notes")
        LONG.to_excel(book, sheet_name="First", index=False, startrow=2, startcol=1)
        book.sheets["First"]["A1"] = "Results"
    assert slopes(checks("t.xlsx")) == [SLOPE]
    assert "Only 'First' is read, not 'Notes'" in cli("slope", "t.xlsx")[1]
    with pd.ExcelWriter("t.xlsx", mode="a") as book:
        LONG.assign(error=1 / LONG["n"]).to_excel(book, sheet_name="Second")
    assert "choose one with --sheet" in cli("slope", "t.xlsx")[2]
    assert slopes(checks("t.xlsx", "--sheet", "First")) == [SLOPE]


def test_a_hidden_sheet_is_read_only_by_name(cli, checks):
    with pd.ExcelWriter("t.xlsx") as book:
        LONG.to_excel(book, sheet_name="Shown", index=False)
        LONG.assign(error=1 / LONG["n"]).to_excel(book, sheet_name="Old")
        book.sheets["Old"].sheet_state = "hidden"
    assert slopes(checks("t.xlsx")) == [SLOPE]
    assert slopes(checks("t.xlsx", "--sheet", "Old")) == [pytest.approx(-1)]


@pytest.mark.parametrize("save", ["to_csv", "to_excel"])
def test_pandas_summaries_with_two_header_rows(checks, save):
    both = pd.concat([LONG.assign(method="a"), LONG.assign(method="b")])
    means = fit_rate(SIZES, MATRIX.mean(axis=1)).slope
    path = "t.csv" if save == "to_csv" else "t.xlsx"
    summary = both.groupby(["method", "n"]).agg(["mean", "std"])
    for frame in (summary, summary.reset_index(), summary.unstack("method")):
        getattr(frame, save)(path)
        assert slopes(checks(path)) == pytest.approx([means, means])


def test_named_arrays_and_nested_records(checks):
    np.savez("rows.npz", n=SIZES, error=MATRIX, alpha=2)
    np.savez("columns.npz", n=SIZES, error=MATRIX.T)
    records = [{"design": {"n": n}, "n": n, "error": e} for n, e in LONG.to_numpy().tolist()]
    contents = {
        "lists.json": {"n": SIZES.tolist(), "error": MATRIX.tolist(), "about": {"seed": 1}},
        "by-size.json": dict(zip(SIZES.tolist(), MATRIX.tolist(), strict=True)),
        "wrapped.json": {"seed": 1, "results": records},
    }
    for name, content in contents.items():
        Path(name).write_text(json.dumps(content))
    savemat("arrays.mat", {"n": SIZES, "error": MATRIX, "about": {"seed": 1}})
    savemat("struct.mat", {"results": {"n": SIZES, "error": MATRIX.T}})
    for name in ("rows.npz", "columns.npz", "arrays.mat", "struct.mat", *contents):
        assert slopes(checks(name)) == [SLOPE], name


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
def test_files_written_by_r(cli, checks):
    LONG.to_csv("t.csv", index=False)
    script = """
        d <- read.csv("t.csv"); d$method <- factor("β"); d$day <- as.Date("2024-01-31"); other <- d
        saveRDS(d, "a.rds"); saveRDS(as.list(d[1:2]), "list.rds", compress = "xz"); seed <- 1
        saveRDS(matrix(d$error, 6, dimnames = list(NULL, unique(d$n))), "matrix.rds")
        save(d, seed, file = "one.RData"); save(d, other, file = "two.rda"); saveRDS(sd, "f.rds")
    """
    Path("write.R").write_text(script, encoding="utf-8")
    subprocess.run(["Rscript", "write.R"], check=True)
    for arguments in (
        ["a.rds"],
        ["list.rds"],
        ["matrix.rds"],
        ["one.RData"],
        ["two.rda", "--sheet", "d"],
    ):
        assert slopes(checks(*arguments)) == [SLOPE], arguments
    assert "'day' (always 2024-01-31" in cli("slope", "a.rds")[1]
    assert "choose one with --sheet" in cli("slope", "two.rda")[2]
    assert cli("slope", "f.rds")[0] == 2


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_labels_keep_their_letters(checks, encoding):
    LONG.assign(method="Pólya µ").to_csv("t.csv", encoding=encoding)
    assert list(checks("t.csv")) == ["Pólya µ"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("t.json", b'[{"n": 1},\n{"n": 2},]', "(Expecting value: line 2"),
        ("t.jsonl", b'{"n": 1}\n\n{"n": 2', "line 3"),
        ("t.jsonl", b'{"n": 1, "error": 1}\n\n{"n": "x", "error": 2}', "row 2, column 'n'"),
        ("t.json", b'[{"error": 1, "n": [1, 2]}]', "holds several values"),
        ("t.json", b"3", "no table"),
        ("t.csv.gz", gzip.compress(b"n,error\n" * 99, mtime=0)[:-9], "ended before"),
        ("t.mat", b"MATLAB 7.3 MAT-file", "its format, MATLAB 7.3"),
        ("t.h5", b"\x89HDF\r\n\x1a\n", "its format, HDF5"),
        ("t.sas7bdat", b"\0\0\xc2\xea", "binary .sas7bdat files"),
        ("t.pkl", b"anything", "never opened"),
        *(
            (f"t.{kind}", b"n,error\n1,2", "read as")
            for kind in ("xlsx", "npz", "rds", "parquet", "mat")
        ),
    ],
)
def test_what_cannot_be_read_is_refused_in_our_words(cli, name, content, cause):
    Path(name).write_bytes(content)
    status, _, error = cli("slope", name)
    assert status == 2
    assert cause in error


def test_the_size_limit_applies_after_decompression(cli, monkeypatch):
    monkeypatch.setattr(formats, "MOST_BYTES", 50_000)
    large = pd.DataFrame({"n": np.ones(20_000), "error": 1.0})
    large.to_csv("t.csv.gz")
    large.to_parquet("t.parquet")
    np.savez_compressed("t.npz", **large)
    for name in ("t.csv.gz", "t.parquet", "t.npz"):
        assert Path(name).stat().st_size < 50_000
        assert "larger than the limit" in cli("slope", name)[2]
