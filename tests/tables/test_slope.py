"""Every layout and spelling of one table must give that table's slope."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ratecheck import fit_rate, fit_table
from ratecheck.tables.formats import read_table

SHARED = Path(__file__).parents[3] / "shared/data/tables"
SIZES = [100, 1000, 10_000, 100_000]
N = np.repeat(SIZES, 6)
ERROR = (N**-0.5 * np.random.default_rng(0).lognormal(0, 0.1, 24)).round(7)
LONG = pd.DataFrame({"n": N, "rep": np.tile(range(1, 7), 4), "error": ERROR})
EXPECTED = fit_rate(N, ERROR, "n^(-1/2)")
CLEAN = LONG.to_csv(index=False)


def assert_same(check):
    assert (check["slope"], *check["interval"]) == pytest.approx(
        (EXPECTED.slope, *EXPECTED.interval)
    )
    assert check["sizes"] == SIZES


R = {"index_label": "", "quoting": 2}
SPELLINGS = {
    "clean": CLEAN,
    "write.csv": LONG.set_axis(map(str, range(1, 25))).to_csv(**R).replace(",100000,", ",1e+05,"),
    "write.csv2": LONG.to_csv(sep=";", decimal=",", index_label=""),
    "write.table": LONG.to_csv(sep=" ", quoting=2, index_label=False),
    "tabs and decimal commas": LONG.to_csv(sep="\t", decimal=",", index=False),
    "quoted decimal commas": LONG.to_csv(decimal=",", index=False),
    "thousands": LONG.assign(n=[f"{n:,}" for n in N]).to_csv(index=False),
    "European thousands": LONG.assign(n=[f"{n:,}".replace(",", ".") for n in N]).to_csv(
        sep=";", decimal=",", index=False
    ),
    "aligned": LONG.to_string(index=False, float_format="%.7f"),
    "title and empty rows": "Results of 2024, run 3\n\n"
    + CLEAN.replace("\n1000,1", "\n,,\n\n1000,1")
    + "\n,,\n",
    "padded title": "Results,,\n,,\n" + CLEAN,
    "comments and a repeated header": "# seed 1\n"
    + CLEAN.replace("\n1000,1", "\n# more\nn,rep,error\n1000,1"),
    "letter case": CLEAN.replace("n,rep,error", "Sample Size, REP , L1 Error"),
    "BOM and CRLF": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "a # within quotes": LONG.assign(log=[f"{k}\n# done" for k in range(24)]).to_csv(index=False),
    "timings": LONG.assign(seconds=np.arange(24) / 7).to_csv(index=False),
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_spellings(checks, name):
    content = SPELLINGS[name]
    Path("t.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    (check,) = checks("t.csv").values()
    assert_same(check)


def test_numpy_layouts(checks):
    matrix = ERROR.reshape(4, 6)
    np.savetxt("named.txt", np.column_stack([N, ERROR]), header="n error")
    np.savetxt("bare.txt", np.column_stack([SIZES, matrix]))
    np.savetxt("sizes.txt", SIZES)
    np.save("matrix.npy", matrix)
    np.save("across.npy", matrix.T)
    for arguments in (
        ["named.txt"],
        ["bare.txt"],
        ["matrix.npy", "--size", "sizes.txt"],
        ["across.npy", "--size", "100,1000,1e4,1e5"],
    ):
        (check,) = checks(*arguments).values()
        assert_same(check)


def test_methods_in_columns_rows_or_files(checks):
    methods = {"bayes": ERROR, "mle": ERROR * N**0.2}
    pd.DataFrame({"samplesize": N, **methods}).to_csv("wide.csv", index=False)
    pd.concat(LONG.assign(method=name, error=d) for name, d in methods.items()).to_csv(
        "long.csv", index=False
    )
    for name, d in methods.items():
        LONG.assign(error=d).to_csv(f"{name}.csv", index=False)
        for n in SIZES:
            np.savetxt(f"{name}_n{n}.txt", d[n == N])
    for files in (
        ["wide.csv"],
        ["long.csv"],
        ["bayes.csv", "mle.csv"],
        sorted(Path().glob("*_n*.txt")),
    ):
        found = checks(*files)
        assert_same(found["bayes"])
        assert (len(found), found["mle"]["verdict"]) == (2, "violated")


def test_a_numeric_setting_is_never_pooled_in_silence(cli, checks):
    pd.concat(LONG.assign(k=k, error=ERROR * k) for k in (1, 5)).to_csv("t.csv", index=False)
    assert_same(checks("t.csv")["5"])
    Path("uneven.csv").write_text(Path("t.csv").read_text().rsplit("\n", 2)[0])
    assert "what the column 'k' is" in cli("slope", "uneven.csv")[2]
    assert_same(checks("t.csv", "--by", "K")["5"])


def test_summary_rows_use_the_residuals_and_say_so(cli):
    LONG.groupby("n")["error"].agg(["mean", "std", "count"]).to_csv("t.csv")
    out = cli("slope", "t.csv", "--rate", "n^-0.4")[1]
    assert "distances from 'mean'" in out
    assert "residuals" in out


def test_draws_make_one_replicate_and_give_tail_mass_and_a_report(cli):
    draws = pd.concat(
        LONG.assign(draw=k, error=ERROR * factor) for k, factor in enumerate((0.5, 1, 1.5))
    )
    draws.to_csv("t.csv", index=False)
    cli("slope", "t.csv", "--rate", "n^(-1/2)", "--out", "out")
    (check,) = json.loads(Path("out/summary.json").read_text("utf-8"))["checks"]
    assert_same(check)
    assert check["tail_mass"]["resolution"] == [1 / 18] * 4
    assert len(Path("out/replicates.csv").read_text().splitlines()) == 25
    assert "give another folder" in cli("slope", "out/replicates.csv", "--out", "out")[2]


def test_a_samplers_iterations_are_not_taken_for_replicates(checks):
    pd.concat(LONG.assign(iteration=k) for k in range(50)).to_csv("t.csv", index=False)
    assert_same(checks("t.csv")["error"])
    LONG.assign(iteration=np.arange(24) + 100).to_csv("t.csv", index=False)
    assert_same(checks("t.csv")["error"])


def test_a_dataframe_and_the_log_of_the_mean():
    (result,) = fit_table(LONG.set_index("n"), "n^(-1/2)", log_of_mean=True)
    assert result.slope == pytest.approx(
        np.polyfit(np.log(SIZES), np.log(ERROR.reshape(4, 6).mean(axis=1)), 1)[0]
    )


def test_missing_distances_are_failed_fits(checks):
    LONG.assign(error=np.where((N == 100_000) & (LONG.rep < 3), np.nan, ERROR)).to_csv(
        "t.csv", na_rep="NA"
    )
    (check,) = checks("t.csv").values()
    assert (check["verdict"], check["by_size"][-1]["failed"]) == ("inconclusive", 2)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no rows of numbers"),
        ("a,b\n1,2\n2,1\n3,1", "--size. The columns are: 'a', 'b'"),
        ("n,error\n1,0.1\n2,0.05\n3,0", "line 4, column 'error' is '0': zero"),
        ("n,error\n1,0.1\n2,oops\n3,0.01", "line 3, column 'error': 'oops' is not a number"),
        ("n,error\n1,0.1\n2,0.2\n3,0.01\n4,0.3\nmany,0.1", "line 6, column 'n'"),
        ("n,error\n1,0.1\n2,0.2\n3,0.01,7\n4,0.3", "line 4"),
        ("n;error\n1;1,250\n2;1,125\n3;1,062", "could mark decimals or thousands"),
        ("n,error\n1,0.1\n2,0.2", "three different sizes"),
        ("m,n,error\na,1,#DIV/0!\na,2,0.2\na,3,0.1\na,4,0.1", "line 2, column 'error'"),
        ("n,rep,error\n1,1,0.5\n1,2,0.4\n1,1,0.9\n2,1,0.2\n3,1,0.1", "line 4 repeats"),
        ("n,n\n1,0.1\n2,0.2", "two columns"),
    ],
)
def test_bad_or_ambiguous_tables_are_refused_by_name(cli, content, cause):
    Path("t.csv").write_text(content)
    status, _, error = cli("slope", "t.csv")
    assert status == 2
    assert cause in error


def test_a_pickle_is_never_loaded(cli):
    np.save("t.npy", np.array([{}], dtype=object))
    assert cli("slope", "t.npy")[0] == 2


@given(
    st.lists(st.integers(-(10**7), 10**7), min_size=2, max_size=20),
    st.sampled_from(
        [(",", "."), (";", ","), (";", "."), ("\t", ","), ("|", "."), (" ", "."), (" ", ",")]
    ),
    st.integers(1, 3),
)
def test_numbers_come_back_whatever_the_separator_and_decimal_mark(
    tmp_path_factory, values, marks, width
):
    frame = pd.DataFrame({f"x{k}": np.array(values) / 100 for k in range(width)})
    path = tmp_path_factory.mktemp("t") / "t.csv"
    frame.to_csv(path, sep=marks[0], decimal=marks[1], index=False, float_format="%.2f")
    read = read_table(path)
    assert read.names == list(frame)
    assert read.numbers("x0") == pytest.approx(frame["x0"].to_numpy())


@pytest.mark.skipif(not SHARED.exists(), reason="the published tables are not here")
def test_published_tables(checks):
    (manole,) = checks(
        SHARED / "manole_model1_K3_loss.npy", "--size", SHARED / "manole_n.txt", "--log-of-mean"
    ).values()
    assert manole["slope"] == pytest.approx(-0.5208, abs=1e-4)
    tran = checks(
        SHARED / "partialtsw_dim10.csv",
        "--size",
        "L (Trees)",
        "--distance",
        "Std Dev",
        "--by",
        "k (Lines)",
    )
    assert tran["5"]["slope"] == pytest.approx(-0.4212, abs=1e-4)


@pytest.mark.parametrize(
    ("last", "failed"), [("", 0), ("100000,NA\n", 1), ('\n"100,000",0.003\n', 0)]
)
def test_a_long_table_with_an_odd_cell_far_down(checks, last, failed):
    n = np.repeat(SIZES, 200)
    error = n**-0.5 * np.random.default_rng(0).lognormal(0, 0.1, 800)
    Path("t.csv").write_text(pd.DataFrame({"n": n, "error": error}).to_csv(index=False) + last)
    (check,) = checks("t.csv").values()
    assert check["slope"] == pytest.approx(fit_rate(n, error).slope, abs=1e-4)
    assert (check["sizes"], check["by_size"][-1]["failed"]) == (SIZES, failed)
