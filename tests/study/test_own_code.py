import csv
import json
import runpy
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

import ratecheck
from ratecheck.models import OwnModel
from ratecheck.truths import Normal
from tests.study.small import write_own_study, write_study

EXAMPLES = Path(__file__).parents[2] / "experiments/examples"
RUN = ("run", "own.toml", "--out", "out", "--jobs", 1)


def test_changed_code_never_mixes_but_a_comment_is_no_change(cli):
    Path("helper.py").write_text("SCALE = 2")
    write_own_study("import helper")
    cli(*RUN)
    Path("helper.py").write_text("SCALE = 2  # as it was")
    assert "24 of 24 fits are stored already" in cli(*RUN)[2]
    Path("helper.py").write_text("SCALE = 3")
    status, _, error = cli(*RUN)
    assert status == 2
    assert "helper.py has changed" in error


def test_a_changed_truth_is_named_and_the_old_fits_stay(cli):
    arguments = ("run", write_study(), "--out", "out", "--jobs", 1)
    cli(*arguments)
    write_study(('"exponential"', '"arccos"'))
    assert "'exponential' is no longer in the study" in cli(*arguments)[2]
    assert "exponential" not in Path("out/replicates.csv").read_text()
    write_study()
    assert "12 of 12 fits are stored already" in cli(*arguments)[2]


def test_a_replicate_replays_alone_bit_for_bit_or_with_its_traceback(cli):
    write_own_study("if n == 1000 and replicate(rng) == 7: 1 / 0")
    assert "replicate 7 at n = 1,000: ZeroDivisionError" in cli(*RUN)[1]
    with Path("out/replicates.csv").open() as table:
        row = next(
            row for row in csv.DictReader(table) if (row["n"], row["replicate"]) == ("100", "5")
        )
    assert f"distance: {row['mean']} " in cli("replay", "own.toml", "--n", 100, "--replicate", 5)[1]
    status, _, error = cli("replay", "own.toml", "--n", 1000, "--replicate", 7)
    assert status == 2
    assert 'own.py", line 12, in trial' in error


def test_each_named_distance_is_a_check(cli):
    write_own_study(
        "return {'fast': rng.uniform(1, 1.1) / n, 'slow': rng.uniform(1, 1.1) / n**0.2}"
    )
    assert cli(*RUN)[0] == 1
    checks = json.loads(Path("out/summary.json").read_text())["checks"]
    assert {check["metric"]: check["verdict"] for check in checks} == {
        "fast": "holds",
        "slow": "violated",
    }


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("def trial(:", "SyntaxError"),
        ("import no_such_module", "ModuleNotFoundError"),
        ("def trail(n, rng): pass", "did you mean 'trail'"),
        ("def trial(n, rng): pass", "is None; return a number"),
    ],
)
def test_bad_code_gets_a_message_and_status_2(cli, code, cause):
    write_own_study()
    Path("own.py").write_text(code)
    status, _, error = cli(*RUN)
    assert status == 2
    assert cause in error
    assert "Traceback" not in error


def test_density_draws_get_exact_distances_with_the_mass_off_the_grid_counted():
    def fit(x, grid, rng):  # half of the mass is lost far away
        return np.tile(Normal().density(grid) / 2, (3, 1))

    found = (
        OwnModel(fit=fit)
        .trial("normal", ["l1", "hellinger"])(10, np.random.default_rng(0))
        .outcomes
    )
    assert found["l1"] == pytest.approx([1] * 3)
    assert found["hellinger"] == pytest.approx([np.sqrt(2 - np.sqrt(2))] * 3)


def test_the_estimator_example_compares_two_methods(cli):
    status, out, _ = cli("run", EXAMPLES / "estimators.toml", "--jobs", 1)
    assert status == 0
    assert "steeper, as expected" in out
    assert r"{kernel: normal} & {L1}" in Path("ratecheck-results/estimators/table.tex").read_text()


def test_the_conjugate_example(capsys):
    runpy.run_path(EXAMPLES / "conjugate.py", run_name="__main__")
    assert capsys.readouterr().out.startswith("holds (sharp)")


@pytest.mark.parametrize("library", ["pymc", "numpyro", "cmdstanpy"])
def test_the_recipes_for_other_libraries(library):
    """The manual shows the script that is run, where that library is installed."""
    script = EXAMPLES / f"with_{library.replace('cmdstanpy', 'stan')}.py"
    page = (EXAMPLES.parents[1] / "docs/other-libraries.md").read_text("utf-8")
    assert page.partition(script.name)[2].split("```")[1].removeprefix("py\n") in script.read_text()
    if find_spec(library):
        result = ratecheck.check_rate(runpy.run_path(script)["trial"], [50, 400, 3200], 4)
        assert result.slope == pytest.approx(-0.5, abs=0.15)
        assert not result.evidence.troubled.any()


def test_a_result_displays_itself_with_its_plot():
    page = ratecheck.fit_rate([1, 2, 4], [1, 0.5, 0.25], "1/n")._repr_html_()
    assert "data:image/png" in page
    assert "holds" in page
