from pathlib import Path

import pytest

from ratecheck import Study
from ratecheck.study.catalog import shipped_studies
from tests.study.small import STUDY, write_study


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (("replicates", "replicats"), "unknown key 'replicats'; did you mean 'replicates'?"),
        (("upper", "uper"), "did you mean 'upper'?"),
        (('"monotone-dp"', '"monotone"'), "did you mean 'monotone-dp'?"),
        (('"exponential"', '"exponentail"'), "did you mean 'exponential'?"),
        (("replicates = 4", 'metrics = ["helinger"]'), "did you mean 'hellinger'?"),
        (("replicates = 4", 'metrics = ["pointwise"]'), "pointwise(t)"),
        (("replicates = 4", 'metrics = ["pointwise(9)"]'), "outside [0, 8]"),
        (("replicates = 4", 'metrics = ["l1", "L1"]'), "checked twice"),
        (("replicates = 4", "replicates = true"), "replicates: expected a number"),
        (("50, 400, ", "50, "), "at least three different sizes"),
        (("3200]\nreplicates = 4\n\n[model]", '1e10]\n[model]\ndata = "markov"'), "needs about"),
        (("replicates = 4", "replicates = 1e9"), "the limit is 10,000,000"),
        (('"exponential"', '{ name = "sequence", beta = 1 }'), "not of a kind"),
        (('"exponential"', '"nowhere.py:density"'), "no file"),
        (("3200", "1e12"), "takes n up to"),
        (("upper = 8", "upper = 5"), "outside the model's [0, upper]"),
        (("upper = 8", "upper = nan"), "upper: should be a finite number"),
        (("upper = 8", "upper = 8\nseed = 1"), "above the first [table]"),
        (("n^(-1/8)", "n^(-1/8"), "cannot read the rate"),
        (("sizes = [", "sizes = "), "not valid TOML"),
    ],
)
def test_a_bad_study_gets_one_line_and_status_2(cli, change, cause):
    status, _, error = cli("run", write_study(change))
    assert status == 2
    assert cause in error
    assert error.count("\n") == 1
    assert not Path("ratecheck-results").exists()


def test_a_file_as_people_save_it_is_the_same_study(tmp_path):
    typed = STUDY.replace('["exponential"]', '"Exponential"').replace("3200", "3.2e3")
    (tmp_path / "typed.toml").write_bytes(typed.replace("\n", "\r\n").encode("utf-8-sig"))
    (tmp_path / "clean.toml").write_text(STUDY)
    typed, clean = (Study.from_file(tmp_path / f"{name}.toml") for name in ("typed", "clean"))
    assert typed.manifest.checks == clean.manifest.checks


@pytest.mark.parametrize("name", shipped_studies())
def test_every_shipped_study_is_valid(name):
    assert Study.from_file(shipped_studies()[name]).manifest.checks
