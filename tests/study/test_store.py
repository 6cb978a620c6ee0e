import errno
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ratecheck import InputError, Study, load
from ratecheck.execution.store import open_store
from ratecheck.execution.trials import run_trial


@given(
    st.text(st.characters(codec="utf-8")),
    st.integers(1, 10**15),
    st.sampled_from([(), (9,), (2, 900)]),
)
def test_a_fit_comes_back_as_it_went_in(tmp_path_factory, name, n, shape):
    fit = run_trial(lambda n, rng: {name: rng.random(shape), f"{name}!": np.nan}, 0, n, 0, {})
    folder = tmp_path_factory.mktemp("store")
    with open_store(folder, write=True) as store:
        store.add(name, [fit])
        store.add(name, [fit])
    with open_store(folder) as store:
        (stored,) = store.fits(name)
    assert (stored.n, stored.error, list(stored.outcomes)) == (n, fit.error, [name])
    np.testing.assert_equal(tuple(stored.outcomes[name]), tuple(fit.outcomes[name]))


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        ("PRAGMA user_version = 99", "upgrade ratecheck"),
        ("PRAGMA application_id = 1", "not written by"),
    ],
)
def test_a_foreign_or_newer_store_is_refused(tmp_path, damage, cause):
    with (
        open_store(tmp_path, write=True),
        closing(sqlite3.connect(tmp_path / "results.sqlite")) as db,
    ):
        db.execute(damage)
    with pytest.raises(InputError, match=cause), open_store(tmp_path, write=True):
        pass


def test_a_study_stored_in_format_1_opens_whole(cli):
    """The fixture must never be rewritten: it stands for results that users already have."""
    fixture = Path(__file__).parent / "format-1"
    shutil.copytree(fixture, "stored")
    assert cli("report", "stored")[0] == 3
    old, new = (pd.read_csv(f"stored/{place}replicates.csv") for place in ("", "report/"))
    assert Path("stored/replicates.csv").read_bytes() == (fixture / "replicates.csv").read_bytes()
    pd.testing.assert_frame_equal(
        old, new.assign(distance=new["mean"])[list(old)], check_dtype=False
    )
    built_in, own = json.loads(Path("stored/report/summary.json").read_text("utf-8"))["checks"]
    assert built_in["tail_mass"]["resolution"] == [1 / 2000] * 3
    assert Path("stored/report/figures/step-l1-bands.png").exists()
    assert own["by_size"][0]["failed"] == 1
    assert own["conditions"][1]["status"] == "supported"


def test_a_study_of_format_2_opens_with_its_infinity_and_the_rerun_decides(cli, monkeypatch):
    """The fixture was written by 0.3.0, and must never be rewritten."""
    shutil.copytree(Path(__file__).parent / "format-2", ".", dirs_exist_ok=True)
    old = load("out")
    assert old.select(p=np.inf)[0].predicted == pytest.approx(-2)
    with monkeypatch.context() as patch:
        patch.setenv("CAP", "500")
        with pytest.raises(InputError, match="stale: replicate 0 at n = 1,000"):
            Study.from_file("study.toml").run("out")
    grown = Study.from_file("study.toml", replicates=4).run("out")
    for was, now in zip(old, grown, strict=True):
        kept = now.evidence.rows[now.evidence.rows["replicate"] < 3]
        assert kept["seconds"].tolist() == was.evidence.rows["seconds"].tolist()
    Path("cap.txt").write_text("2000")
    with pytest.raises(InputError, match=r"cap\.txt has changed"):
        Study.from_file("study.toml").run("out")


def test_a_disk_without_locks_is_refused_and_keeps_no_lock(tmp_path, monkeypatch):
    def missing(*arguments):
        raise OSError(errno.ENOSYS, "no flock")

    with monkeypatch.context() as patch:
        patch.setattr(pytest.importorskip("fcntl"), "flock", missing)
        with pytest.raises(InputError, match="no locks"), open_store(tmp_path, write=True):
            pass
    with open_store(tmp_path, write=True) as store:
        assert store.manifest() is None
