"""Each branch and constant of the rule decides one of these studies."""

import pytest

from experiments.validation import mutations
from experiments.validation.pins import PINS, found, study


@pytest.mark.parametrize("pin", PINS, ids=lambda pin: pin["finds"].partition(", onset")[0])
def test_the_rule_finds_what_is_pinned(pin):
    assert found(*study(**pin["study"])) == pin["finds"]


def test_a_planted_change_is_noticed():
    cases = [(study(**pin["study"]), pin["finds"]) for pin in PINS if "steepens" in pin["finds"]]
    with mutations.constant("CARRY_IF_STRAIGHT", 0):
        assert any(mutations.notices(*case) for case in cases)
