import sqlite3
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ratecheck import InputError
from ratecheck.study.store import FILE_NAME, open_store
from ratecheck.trials import run_trial


@given(
    st.text(st.characters(codec="utf-8")),
    st.integers(1, 10**15),
    st.sampled_from([(), (9,), (2, 900)]),
)
def test_a_fit_comes_back_as_it_went_in(tmp_path_factory, name, n, shape):
    fit = run_trial(lambda n, rng: {name: rng.random(shape), f"{name}!": np.nan}, 0, n, 0)
    folder = tmp_path_factory.mktemp("store")
    with open_store(folder, create=True) as store:
        store.add([(name, fit)])
        store.add([(name, fit)])
    with open_store(folder) as store:
        (stored,) = store.fits(name)
    assert (stored.n, stored.error, list(stored.distances)) == (n, fit.error, [name])
    np.testing.assert_equal(vars(stored.distances[name]), vars(fit.distances[name]))


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        ("PRAGMA user_version = 99", "upgrade ratecheck"),
        ("PRAGMA application_id = 1", "not written by"),
    ],
)
def test_a_foreign_or_newer_store_is_refused(tmp_path, damage, cause):
    with open_store(tmp_path, create=True), closing(sqlite3.connect(tmp_path / FILE_NAME)) as db:
        db.execute(damage)
    with pytest.raises(InputError, match=cause), open_store(tmp_path, create=True):
        pass
