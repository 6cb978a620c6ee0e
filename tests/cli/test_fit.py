from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from ratecheck import InputError, fit_data
from ratecheck.models import PolyaTree
from ratecheck.models.rise import find_rise
from ratecheck.processes import Exposure
from ratecheck.report import fitted

FAULTS = Path(__file__).parents[1] / "tables/faults"
RNG = np.random.default_rng(0)
LIFE, CENSORING = RNG.exponential(2, 3000), RNG.uniform(0, 6, 3000)
NORMAL = stats.norm(50, 10)
DATA = {
    "density": ({"x": RNG.normal(50, 10, 3000)}, [], 55, NORMAL.pdf(55)),
    "deconvolution": (
        {"x": RNG.normal(50, 10, 3000) + RNG.normal(0, 8, 3000)},
        ["--noise", "normal:8"],
        50,
        NORMAL.pdf(50),
    ),
    "decreasing": ({"p": 1 - np.sqrt(RNG.random(3000))}, [], 0.4, 1.2),
    "poisson": ({"year": 1900 + 100 * RNG.random(3000)}, [], 1950, 30),
    "censored": ({"Time": np.minimum(LIFE, CENSORING), "Status": LIFE < CENSORING}, [], 2, 0.5),
    "polya-tree": ({"x": RNG.random(3000)}, [], 0.4, 1),
    "gaussian-dp": ({"x": RNG.normal(50, 10, 3000).round(-1)}, [], 55, NORMAL.pdf(55)),  # rounded
}


@pytest.mark.parametrize("model", DATA)
def test_each_model_recovers_its_truth_and_exports_its_draws(cli, model):
    columns, options, at, truth = DATA[model]
    pd.DataFrame(columns).to_csv("data.csv", index=False, sep=";", decimal=",")
    assert cli("fit", model, "data.csv", "--out", "out", *options)[0] == 0
    bands, draws = pd.read_csv("out/bands.csv"), pd.read_csv("out/draws.csv")
    assert np.interp(at, bands["x"], bands["median"]) == pytest.approx(truth, rel=0.15)
    assert draws.iloc[:, -100].median() == pytest.approx(bands["median"].iloc[-100], rel=0.02)
    assert Path("out/posterior.pdf").exists()


@pytest.mark.parametrize(
    ("arguments", "content", "cause"),
    [
        (["densty"], "x\n1\n2", "did you mean 'density'"),
        (["density"], "x,y\n1.5,2\n2.5,3", "--column"),
        (["density"], "x\n1\nNA\n2", "line 3 has a missing value"),
        (["density"], "x\n#DIV/0!\n1\n2\n3", "line 2, column 'x': '#DIV/0!'"),
        (["censored"], "time,status\n1,1\n#VALUE!,1\n2,0\n3,1", "line 3, column 'time'"),
        (["density"], "x\n1\n#N/A\n2", "line 3 has a missing value"),
        (["density"], "1,5\n2,25\n3,5", "decimal commas, or two columns"),
        (["density", "--upper", 3], "x\n1\n2", "does not apply"),
        (["deconvolution"], "x\n1\n2", "needs --noise"),
        (["decreasing", "--upper", 1], "x\n0.5\n2", "outside [0, 1]"),
        (["decreasing", "--lower", 7], "x\n7\n7\n7.5", "2 of the values are exactly 7"),
        (["censored"], "time,status\n1,1\n2,2\n3,0", "line 4"),
        (["censored"], "time,status\n1,0\n2,0", "every time is censored"),
        (["density"], "x\n3\n3\n3", "every value is 3"),
        (["density"], "x\n1\nInf\n3", "line 3, column 'x' is 'Inf'"),
        (["density", "--count", "k"], "x,k\n1,2\n2,0.5", "line 3, column 'k'"),
        (["density", "--count", "k"], "x,k\n1,2\n2,1e9", "the limit is 10,000,000"),
        (["density", "--column", "d"], "d,x\n2020-01-01,1\n2020-01-02,2", "model poisson"),
        (["poisson"], "d\n01/02/2024\n03/04/2024", "day or the month may come first"),
        (["poisson", "--lower", 3], "d\n2024-01-02\n2024-03-04", "such as 2024-01-31"),
        (["poisson", "--exposure", 0], "x\n0.5\n2", "exposure: should be greater than 0"),
        (["polya-tree"], "x\n" + "0.5\n" * 20 + "\n".join(map(str, RNG.random(30))), "exactly 0.5"),
    ],
)
def test_bad_input_is_refused_by_name(cli, arguments, content, cause):
    Path("data.csv").write_text(content)
    status, _, error = cli("fit", arguments[0], "data.csv", *arguments[1:])
    assert status == 2
    assert cause in error


def curve():
    bands = pd.read_csv("out/bands.csv")
    assert bands["x"].is_unique
    return bands["x"].to_numpy(), bands["median"].to_numpy()


SPREADS = {
    "skewed": np.random.default_rng(1).lognormal(0, 2, 200),
    "far from zero": 1.7e9 + np.random.default_rng(2).exponential(1, 200),
}


@pytest.mark.parametrize("model", ["density", "decreasing", "polya-tree"])
@pytest.mark.parametrize("name", SPREADS)
def test_the_curve_has_the_mass_where_the_data_are(cli, model, name):
    np.save("x.npy", x := SPREADS[name])
    assert cli("fit", model, "x.npy", "--out", "out", "--draws", 40)[0] != 2
    grid, median = curve()
    assert np.trapezoid(median, grid) == pytest.approx(1, abs=0.12)
    below = grid <= np.quantile(x, 0.8)
    assert np.trapezoid(median[below], grid[below]) == pytest.approx(0.8, abs=0.12)


def test_the_tree_takes_ties_as_rounded(cli):
    Path("t.csv").write_text("value,count\n0,500\n1,300\n2,150\n3,50\nTotal,1000")
    _, out, _ = cli("fit", "polya-tree", "t.csv", "--count", "count", "--out", "out")
    assert all(text in out for text in ("Read 1,000 values", "step of 1", "line 6 (a total"))
    assert np.interp([0, 1, 2], *curve()) == pytest.approx([0.5, 0.3, 0.15], rel=0.25)


def test_the_tree_bounds_its_memory_on_ties_and_says_so():
    posterior = PolyaTree(upper=4).fit(np.repeat([1.0, 2.0, 3.0], 100), rng=0)
    assert posterior.heights.nbytes < 150e6
    assert "averages over" in posterior.notes[0]
    assert posterior.averages(np.array([0, 0.5, 1.5, 4]))[0, :, 1].mean() == pytest.approx(
        1 / 3, abs=0.03
    )


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d %b %Y", "%Y"])
def test_dates_and_years_are_event_times(cli, form):
    days = pd.to_timedelta(np.random.default_rng(3).integers(0, 3653, 400), "D")
    dates = (pd.Timestamp("2000-01-01") + days).strftime(form)
    columns = {"when": dates} | ({} if form == "%Y" else {"magnitude": RNG.random(400)})
    pd.DataFrame(columns).to_csv("t.csv", index=False)
    assert cli("fit", "poisson", "t.csv", "--out", "out", "--draws", 50)[0] != 2
    grid, median = curve()
    middle = 2005 if form == "%Y" else 35 * 365.25
    assert np.interp(middle, grid, median) == pytest.approx(40 if form == "%Y" else 0.11, rel=0.15)


@pytest.mark.parametrize("codes", [(1, 0), (2, 1), ("TRUE", "FALSE")])
def test_status_codes(cli, codes):
    Path("t.csv").write_text("x,status\n1.5,{0}\n2,{1}\n3,{0}".format(*codes))
    out = cli("fit", "censored", "t.csv", "--draws", 5)[1]
    assert ": 2 events" in out
    assert ("2 is an event" in out) == (codes == (2, 1))


def test_the_same_fit_from_python(cli):
    days = pd.Timestamp("2000-01-01") + pd.to_timedelta(RNG.integers(0, 999, 50), "D")
    pd.DataFrame({"when": days}).to_csv("t.csv", index=False)
    cli("fit", "poisson", "t.csv", "--out", "out", "--draws", 20, "--upper", "2003-01-01")
    found = fit_data("poisson", days, draws=20, upper=pd.Timestamp("2003-01-01"))
    grid, median = curve()
    assert np.median(found.curve(grid), axis=(0, 1)) == pytest.approx(median)
    assert found.curve(days[:3]).min() > 0
    with pytest.raises(InputError, match="each time needs a status"):
        fit_data("censored", [1, 2, 3], status=[1, 0])


def test_rising_data_under_a_decreasing_model_exit_with_3(cli):
    options = ("--lower", 0, "--upper", 40, "--out", "out")
    status, out, _ = cli("fit", "poisson", FAULTS / "not-decreasing.csv", *options)
    assert (status, "The chains converged" in out) == (3, True)
    assert all(
        "The data rise" in text for text in (out, Path("out/report.html").read_text("utf-8"))
    )


@pytest.mark.parametrize(
    ("model", "x", "rises"),
    [
        ("decreasing", np.sqrt(RNG.random(300)), True),
        ("monotone-finite", RNG.normal(5, 1, 100), True),
        ("decreasing", 20 + 20 * RNG.random(100), True),  # from 0, it rises
        ("decreasing", 1.7e9 + RNG.exponential(1, 50_000), False),  # from the start that it chose
        ("censored", RNG.weibull(2.5, 300), True),
        ("censored", RNG.random(1000), True),  # the density is flat, and the hazard is not
        ("censored", RNG.exponential(1, 1000), False),
    ],
)
def test_each_decreasing_model_looks_for_a_rise(model, x, rises):
    status = np.ones(len(x)) if model == "censored" else None
    assert bool(fit_data(model, x, status=status, draws=5).rise) == rises


def censored(life, rng):
    seen = np.minimum(life, rng.uniform(0, 3, len(life)))
    return seen[seen == life], 0, Exposure.at_risk(seen)


SHAPES = {
    "flat": (lambda n, rng: (rng.random(n), 0, None), False),
    "flat, in ten steps": (lambda n, rng: (np.ceil(10 * rng.random(n)), 0, None), False),
    "a constant hazard": (lambda n, rng: censored(rng.exponential(size=n), rng), False),
    "rising, in five steps": (lambda n, rng: (np.ceil(5 * rng.random(n) ** 0.5), 0, None), True),
    "falling, then rising": (lambda n, rng: (rng.beta(0.5, 0.5, n), 0, None), True),
}


@pytest.mark.parametrize("name", SHAPES)
def test_a_rise_is_found_where_there_is_one_and_seldom_elsewhere(name):
    (draw, rises), rng = SHAPES[name], np.random.default_rng(0)
    share = np.mean([find_rise(*draw(400, rng)) is not None for _ in range(200)])
    assert share > 0.95 if rises else share <= 0.02


@pytest.mark.parametrize("spike", [30, 1900])
def test_the_plot_of_p_values_shows_their_flat_part(cli, monkeypatch, spike):
    figures, files = [], fitted.figure_files
    monkeypatch.setattr(fitted, "figure_files", lambda f, stem: figures.append(f) or files(f, stem))
    np.save("p.npy", np.append(10 ** -RNG.uniform(3, 20, spike), RNG.random(100)))
    cli("fit", "decreasing", "p.npy", "--draws", 20)
    (axes,) = figures[0].axes
    assert axes.get_xlim() == (0, 1)
    assert 0.05 < 100 / (100 + spike) / axes.get_ylim()[1] < 0.5


def test_another_column_or_option_does_not_replace_a_fit(cli):
    pd.DataFrame({"a": RNG.random(20), "b": RNG.random(20)}).to_csv("t.csv", index=False)
    for options in (["a"], ["b"], ["a", "--upper", 2], ["a"]):
        assert cli("fit", "polya-tree", "t.csv", "--draws", 5, "--column", *options)[0] == 0
    assert len(list(Path("ratecheck-results").iterdir())) == 3
    Path("draws.csv").write_text("mine")
    assert cli("fit", "polya-tree", "t.csv", "--column", "a", "--out", ".")[0] == 2
    assert Path("draws.csv").read_text() == "mine"
