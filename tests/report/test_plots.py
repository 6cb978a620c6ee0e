import re
import shutil
import subprocess
from xml.etree import ElementTree

import matplotlib as mpl
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure

from ratecheck import InputError, Rate, Study
from ratecheck.rates import typeset

SIZES = [100, 1000, 10_000]


def trial(n, rng, alpha, beta):
    return {"error": n ** (-beta / (2 * alpha + 1)) * rng.lognormal(0, 0.01), "covered": True}


def results(grid=None, **keys):
    grid = grid or {"alpha": [1, 2], "beta": [0.5, 1]}
    return Study(
        trial, SIZES, grid=grid, rate="n^(-beta/(2 alpha + 1))", replicates=4, **keys
    ).run()


def test_plots_use_the_callers_axes_and_style_and_fit_one_column():
    with mpl.rc_context({"axes.prop_cycle": "cycler(color='k')", "font.size": 8}):
        before = dict(mpl.rcParams)
        for draw in (
            results().plot,
            lambda ax: results().plot_exponents("beta", ax),
            lambda ax: results().plot_outcome("covered", ax),
        ):
            figure = Figure(figsize=(3.3, 2.6), layout="constrained")
            axes = figure.subplots()
            axes.set_ylabel(r"$\|f - f_0\|$")
            assert draw(axes) is axes
            figure.draw_without_rendering()
            points = [line for line in axes.lines if line.get_gid()]
            assert len({line.get_marker() for line in points}) == len(points) > 1
            assert {line.get_color() for line in points} == {"k"}
            assert axes.get_ylabel() == r"$\|f - f_0\|$"
            assert axes.get_legend().get_window_extent().width < axes.get_window_extent().width
        assert dict(mpl.rcParams) == before


def test_the_claimed_curve_follows_the_formula_between_the_grids_values():
    axes = results().select(beta=1).plot_exponents("alpha", Figure().subplots())
    x, y = max((line.get_data() for line in axes.lines), key=lambda data: len(data[0]))
    assert len(x) > 100
    assert y == pytest.approx(-1 / (2 * np.array(x) + 1))
    with pytest.raises(InputError, match="did you mean 'alpha'"):
        results().plot_exponents("alhpa", axes)


@pytest.mark.parametrize(
    ("name", "shown"), [(r"$\hat\theta$", r"$\hat\theta$"), (r"$\frac$", r"\$\frac\$")]
)
def test_mathtext_is_kept_if_it_is_valid(name, shown):
    axes = results()[0].plot(Figure().subplots(), label=name)
    axes.figure.draw_without_rendering()
    assert axes.get_legend().get_texts()[0].get_text().startswith(shown)


def test_a_large_grid_leads_with_its_exponents_and_links_each_cell_to_its_check(tmp_path):
    found = results({"alpha": np.linspace(1, 2, 20), "beta": np.linspace(0.5, 1, 10)})
    page = found.report(tmp_path).read_text("utf-8")
    assert page.index("measured exponent") < page.index("<table>") < page.index("Each check</h2>")
    assert set(re.findall(r'href="#([^"]*)', page)) <= set(re.findall(r'id="([^"]*)', page))
    assert page.count('<details class="check">') == 200
    assert len(page) < 3e6


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="LaTeX is not installed")
def test_the_table_compiles_whatever_its_labels(tmp_path):
    name = r"[β=1] Σ é ą 中 & 5% $x_ \input{a} ~^"
    results(name=name).report(tmp_path)
    (tmp_path / "a.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{table}\end{document}"
    )
    assert (
        subprocess.run(
            ["pdflatex", "-interaction=batchmode", "a"], cwd=tmp_path, check=False
        ).returncode
        == 0
    )


FORMULAS = st.recursive(
    st.sampled_from(["n", "2", "0.5", "beta"]),
    lambda inner: (
        st.builds("({}){}({})".format, inner, st.sampled_from("+-*/^"), inner)
        | st.builds("{}({})".format, st.sampled_from(["-", "log", "sqrt"]), inner)
        | st.builds("min({}, {})".format, inner, inner)
    ),
    max_leaves=6,
)


@given(FORMULAS)
def test_a_typeset_formula_means_what_was_typed(text):
    formula = Rate.parse(text, beta=3).formula
    ElementTree.fromstring(typeset.mathml(formula))
    plain = re.sub(r"\\mathop\{\\mathrm\{(\w+)\}\}", r" \1", typeset.latex(formula))
    values = {"n": np.float64(7), "beta": 3}
    with np.errstate(all="ignore"):
        again = Rate.parse(plain, beta=3).formula.evaluate(values)
        assert again == pytest.approx(formula.evaluate(values), nan_ok=True)
