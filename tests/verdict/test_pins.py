"""Each branch and constant of the rule decides one of these studies."""

import numpy as np
import pytest

from experiments.validation import mutations
from experiments.validation.pins import PINS, found, study
from ratecheck.verdict.draws import Draws


@pytest.mark.parametrize("pin", PINS, ids=lambda pin: pin["finds"].partition(", onset")[0])
def test_the_rule_finds_what_is_pinned(pin):
    assert found(*study(**pin["study"])) == pin["finds"]


def test_a_planted_change_is_noticed():
    cases = [(study(**pin["study"]), pin["finds"]) for pin in PINS if "steepens" in pin["finds"]]
    with mutations.constant("CARRY_IF_STRAIGHT", 0):
        assert any(mutations.notices(*case) for case in cases)


def test_draws_are_capped_at_twice_their_upper_quartile():
    draws = Draws.of([np.log([1] * 9 + [100])])
    assert np.exp(draws.log_capped_rms()) == pytest.approx(np.sqrt((9 + 2**2) / 10))
