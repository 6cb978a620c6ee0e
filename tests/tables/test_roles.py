"""The right thing is judged, everything else is named, and a doubt is refused."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from ratecheck import InputError, Study, fit_table

FAULTS = Path(__file__).parent / "faults"
TWO = [-0.503, -0.299]


@pytest.mark.parametrize(
    ("arguments", "slopes", "said"),
    [
        (["second-distance.csv"], TWO, "'L1', 'Linf'"),
        (["method-named-d.csv"], [-0.201, -0.398], "'D', 'GP'"),
        (["group-named-distribution.csv"], TWO, "a check for each 'distribution'"),
        (["group-named-dataset.csv"], TWO, "a check for each 'dataset'"),
        (["setting-named-sd.csv"], TWO, "a check for each 'sd'"),
        (["numbers-as-headers.csv"], TWO, "'0.1', '0.5'"),
        (["pandas-agg.csv"], TWO, "'error std' (a spread)"),
        (["label-starts-with-hash.csv"], TWO, "#1"),
        (["units-row.csv"], TWO, "The header is lines 1, 2"),
        (["labels-differ-in-case.csv"], [-0.497, -0.298], "eb"),
        (["one-row-method.csv"], [-0.499], "three sizes: 'slow'"),
        (["greek-labels.csv"], [-0.499, -0.491], "β=1"),
        (["column-per-size.csv"], [-0.503], "100, 1,000, 10,000, 100,000"),
        ([f"sizes-in-names/res_n{k}e3.csv" for k in (1, 2, 5)], [-0.537], "1,000, 2,000, 5,000"),
        (["estimate-and-truth.csv", "--truth", "true"], [-0.479], "less the truth 'true'"),
        (["estimate-and-truth.csv", "--truth", "2"], [-0.479], "less the truth 2"),
        (["standard-errors.csv"], [-0.5], "standard errors from 'RMSE_MCSE'"),
        (["step-size.csv", "--size", "h", "--rate", "h^2"], [1.998], "holds"),
        (["step-size.csv", "--rate", "h^3"], [1.998], "violated"),
        (["power-law.csv", "--rate", "exp(-n/20)"], [-1.304], "violated"),
        (["blank-at-large-n.csv", "--rate", "n^(-2)"], [-5.647], "--max-size 256"),
        (["blank-at-large-n.csv", "--rate", "n^(-2)", "--max-size", "256"], [-5.647], "holds"),
        (
            ["bad-truth-advice.csv", *("--ignore", 2, "--ignore", 4)],
            [-0.495, -0.506],
            "'strat_error'",
        ),
        (["prior-row.csv", "--min-size", "20"], [-0.591], "line 2 (the sizes 0, outside"),
        (["rounding-floor.csv", "--max-size", "128"], [-6], "the sizes 256, 512"),
        (["matlab.mat"], [-0.755], "distances from 'err'"),
        (["records.json"], [-0.5], "Read 4 rows"),
    ],
)
def test_shapes_of_public_result_files(cli, checks, arguments, slopes, said):
    arguments = [FAULTS / text if (FAULTS / str(text)).is_file() else text for text in arguments]
    assert [check["slope"] for check in checks(*arguments).values()] == pytest.approx(
        slopes, abs=6e-4
    )
    assert said in cli("slope", *arguments)[1]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("sizes-in-k.csv", "line 7, column 'n': '1k'"),
        ("estimate-and-truth.csv", "what the column 'estimate' is"),
        ("bad-truth-advice.csv", "--truth or --ignore. The columns are: 'n', 'plain_area'"),
        ("prior-row.csv", "leave it out with --min-size"),
        ("three-axes.npy", "shape (4, 12, 3), and a table has two axes; save one slice"),
        ("two-tables.txt", "shape changes at line 8"),
    ],
)
def test_shapes_that_are_refused(cli, name, cause):
    status, _, error = cli("slope", FAULTS / name)
    assert status == 2
    assert cause in error


RNG = np.random.default_rng(0)
N, REP = np.repeat([100, 1000, 10_000, 100_000], 8), np.tile(range(1, 9), 4)
FAST, SLOW = (N**power * RNG.lognormal(0, 0.1, 32) for power in (-0.5, -0.25))
BASE = pd.DataFrame({"n": N, "rep": REP, "error": FAST})
MIXED = np.where(REP > 4, SLOW, FAST)


@pytest.mark.parametrize(
    ("extra", "said"),
    [
        ({"seconds": N * RNG.lognormal(0, 0.1, 32)}, "'seconds' (by its name, not a distance)"),
        ({"rhat": RNG.choice([1.0, 1.01], 32)}, "'rhat' (a diagnostic)"),
        ({"seed": REP * 27 + 5}, "'seed' (numbers the rows)"),
        ({"seed": RNG.permutation(10**6)[:32]}, "'seed' (numbers the rows)"),
        ({"log": [f"fit-{k}.txt" for k in range(32)]}, "'log' (text that differs in every row)"),
        ({"alpha": 2, "blank": np.nan}, "'alpha' (always 2), 'blank' (empty)"),
        ({"cells": 2 * N}, "'cells' (tells no rows of one size apart)"),
        ({"error_sd": FAST * RNG.lognormal(0, 0.1, 32)}, "'error_sd' (a spread)"),
    ],
)
def test_a_column_without_a_role_is_named(cli, checks, extra, said):
    BASE.assign(**extra).to_csv("t.csv", index=False)
    assert [check["slope"] for check in checks("t.csv").values()] == [fit_table(BASE)[0].slope]
    assert said in cli("slope", "t.csv")[1]


DOUBTS = {
    "a reference line": (
        BASE.groupby("n")[["error"]].mean().assign(h=1 / np.unique(N)),
        {"ignore": "h"},
        1,
    ),
    "a method called SE": (
        BASE.drop(columns="error").assign(Matern=FAST, SE=SLOW),
        {"distance": ["Matern", "SE"]},
        2,
    ),
    "a method called count": (BASE.assign(count=SLOW), {"distance": ["error", "count"]}, 2),
    "a column that grows": (BASE.assign(memory=1 / SLOW), {"ignore": "memory"}, 1),
    "signed errors": (BASE.assign(bias=FAST * (-1) ** REP), {"truth": 0}, 2),
    "an outcome in words": (BASE.assign(ok=RNG.choice(["yes", "no"], 32)), {"ignore": "ok"}, 1),
    "a setting that counts up": (
        pd.DataFrame({"n": N, "d": REP, "error": FAST * N ** (REP / 20)}),
        {"by": "d"},
        8,
    ),
    "methods numbered like replicates": (
        pd.DataFrame({"n": N, "V1": FAST, "V2": SLOW}),
        {"columns": "checks"},
        2,
    ),
    "draws with another name": (
        pd.concat(BASE.assign(s=k).drop(columns="rep").assign(b=REP) for k in range(5)),
        {"replicate": "b", "draw": "s"},
        1,
    ),
}


@pytest.mark.parametrize("name", DOUBTS)
def test_a_doubt_is_refused_with_the_option_that_settles_it(name):
    frame, options, count = DOUBTS[name]
    with pytest.raises(InputError, match=f"--{next(iter(options))}"):
        fit_table(frame)
    assert len(fit_table(frame, **options)) == count


@pytest.mark.parametrize("name", ["time", "d", "run", "status", "id", "chain", "draw", "mean"])
@pytest.mark.parametrize("values", [(1, 2), (0.5, 4), ("a", "b"), (True, False), (0.1, "cv")])
def test_values_that_recur_are_never_pooled_whatever_the_column_is_called(name, values):
    frame = pd.DataFrame({"n": N, name: [values[k > 4] for k in REP.tolist()], "error": MIXED})
    if name in ("draw", "run") and values == (1, 2):
        with pytest.raises(InputError, match="--by"):
            fit_table(frame)
    else:
        assert [r.slope for r in fit_table(frame)] == pytest.approx([-0.5, -0.25], abs=0.03)


def test_rounded_distances_are_no_setting():
    (result,) = fit_table(BASE.assign(error=(10 * SLOW).round(1)).rename(columns={"error": "mine"}))
    assert result.slope == pytest.approx(-0.25, abs=0.03)


def test_a_report_s_own_table_reads_back_with_its_failures(cli, checks):
    BASE.assign(error=np.where(FAST.min() == FAST, np.nan, FAST)).to_csv("t.csv", index=False)
    cli("slope", "t.csv", "--out", "out")
    (first,), (again,) = checks("t.csv").values(), checks("out/replicates.csv").values()
    assert again["by_size"] == first["by_size"]


def test_a_study_s_own_tables_are_read_whatever_their_other_columns(tmp_path):
    def trial(n, rng, beta, prior):
        chains = n**-beta * (1 + rng.random((2, 200)))
        chains[0] *= 3 if (n, beta) == (100, 1) else 1
        return {"l1": chains, "sup": n**-beta * rng.lognormal(0, 0.1), "k": rng.integers(3)}

    grid = {"beta": [0.5, 1], "prior": ["a", "b"]}
    study = Study(
        trial,
        [10, 100, 1000],
        replicates=4,
        rate="n^(-beta)",
        grid=grid,
        metrics=["l1", "sup"],
        quantile="mean",
    )
    results = study.run(jobs=1)
    results.report(tmp_path)
    again = fit_table(tmp_path / "replicates.csv", "n^(-beta)")

    def facts(checks):
        return [
            (c.name, c.metric, c.predicted, c.slope, [s.unconverged for s in c.by_size])
            for c in checks
        ]

    assert facts(again) == facts(results.checks)
    assert sum(size.unconverged for check in again for size in check.by_size) == 8
    from_frame = fit_table(results.replicates(), "n^(-beta)", distance="sup")
    assert facts(from_frame) == [each for each in facts(again) if each[1] == "sup"]


def test_rows_outside_the_range_may_hold_anything_and_are_named():
    early = pd.DataFrame({"n": [0, 5], "method": ["prior", None], "error": [-1, "diverged"]})
    (result,) = fit_table(pd.concat([early, BASE.assign(method="a")]), min_size=100)
    assert result.slope == fit_table(BASE)[0].slope
    assert "the sizes 0, 5, outside the range given, and so all of 'prior'" in " ".join(
        result.notes
    )


def test_zeros_are_kept_if_they_enter_a_mean():
    (result,) = fit_table(FAULTS / "rounded-zeros.csv", size="step", log_of_mean=True)
    assert result.evidence.zero.sum() == 4
    with pytest.raises(InputError, match="zero has no logarithm; see --log-of-mean"):
        fit_table(FAULTS / "rounded-zeros.csv", size="step")


def test_settings_are_parameters_for_the_formula_and_the_figure(cli, checks):
    grid = pd.concat(
        BASE.assign(beta=beta, d=2, error=FAST * N ** (0.5 - beta / (2 * beta + 2)))
        for beta in (0.5, 2)
    )
    grid.to_csv("t.csv", index=False)
    found = checks("t.csv", "--rate", "n^(-β/(2*β + d))", "--out", "out")
    assert [check["predicted"] for check in found.values()] == pytest.approx([-1 / 6, -1 / 3])
    assert Path("out/figures/exponents-beta.png").exists()


def test_standard_errors_set_the_interval():
    rows = pd.DataFrame({"n": [100, 400, 1600, 6400], "risk": [0.2, 0.1, 0.05, 0.025]})
    tight, loose = (
        fit_table(rows.assign(u=rows.risk * k), standard_error="u")[0] for k in (0.01, 0.2)
    )
    assert np.ptp(loose.interval) == pytest.approx(20 * np.ptp(tight.interval), rel=0.05)
    with pytest.raises(InputError, match="these are replicates"):
        fit_table(BASE.assign(u=FAST / 10), standard_error="u")


def test_a_report_replaces_only_its_own_files(cli):
    BASE.to_csv("a.csv")
    BASE.assign(error=SLOW).to_csv("b.csv")
    Path("mine").mkdir()
    Path("mine/table.tex").write_text("mine")
    assert cli("slope", "a.csv", "--out", "mine")[0] == 2
    assert Path("mine/table.tex").read_text() == "mine"
    assert cli("slope", "a.csv", "--out", "out")[0] == 0
    assert "holds the results of slope" in cli("slope", "b.csv", "--out", "out")[2]


@pytest.mark.parametrize("between", ["n,error\n", "# the other method\n", "\n"])
def test_two_tables_of_one_shape_are_not_pooled(cli, between):
    Path("t.csv").write_text(
        f"n,error\n10,0.3\n100,0.1\n1000,0.03\n{between}10,0.5\n100,0.3\n1000,0.2"
    )
    status, _, error = cli("slope", "t.csv")
    assert status == 2
    assert "start again on line 6" in error


def test_pivot_tables(checks):
    both = pd.concat([BASE.assign(method="a"), BASE.assign(method="b", error=SLOW)])
    both.pivot_table(["error"], "n", "method").to_csv("down.csv")
    both.pivot_table(["error"], "method", "n").to_csv("across.csv")
    both.pivot_table("error", "method", "n").to_csv("corner.csv", index_label="n")
    for name in ("down.csv", "across.csv", "corner.csv"):
        slopes = [check["slope"] for check in checks(name).values()]
        assert slopes == pytest.approx([-0.5, -0.25], abs=0.02)
