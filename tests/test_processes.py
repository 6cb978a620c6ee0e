import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ratecheck.processes import PROCESSES, Exposure, MarkovProcess
from ratecheck.truths import Exponential, Step

PROCESSES = PROCESSES | {"a later transition": MarkovProcess({(0, 1): Step(), (2, 1): 1.0}, (1, 2))}


@pytest.mark.parametrize("name", PROCESSES)
def test_exposure_and_events_have_their_expected_values(name):
    truth, n, process = Exponential(), 100_000, PROCESSES[name]
    events, exposure = process.simulate(truth, n, np.random.default_rng(0))
    t = (np.arange(8000) + 0.5) / 1000
    assert exposure(t) / n == pytest.approx(process.mean_exposure(truth, t), abs=2.5 / np.sqrt(n))
    compensator = (truth.density(t) * exposure(t) / 1000).reshape(8, -1).sum(axis=1)
    assert (
        np.abs(np.histogram(events, range(9))[0] - compensator).max()
        < 4 * np.sqrt(compensator).max()
    )


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(1, 5)), min_size=1, max_size=20))
def test_at_risk_counts_the_spells_under_way(spells):
    entry, length = np.array(spells).T
    exposure, t = Exposure.at_risk(entry + length, entry), np.arange(0, 11, 0.5)
    assert list(exposure(t)) == [np.sum((entry < s) & (s <= entry + length)) for s in t]
    assert exposure.integral(np.array(99.0)) == length.sum()


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Exposure([0, 2, 1], [1, 1]), r"times\[2\]"),
        (lambda: Exposure([0, 1], [-1]), r"values\[0\]"),
        (lambda: Exposure([0, 1], [1, 1]), "one more time"),
        (lambda: Exposure.at_risk([1, np.nan]), r"exit\[1\]"),
        (lambda: Exposure.at_risk([1, 2], [0, 3]), "entry <= exit"),
    ],
)
def test_a_bad_exposure_is_refused_by_name(make, cause):
    with pytest.raises(ValueError, match=cause):
        make()
