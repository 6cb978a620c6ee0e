import numpy as np
import pytest

from experiments.studies import known_posteriors as known
from ratecheck import Study, check_rate, fit_rate
from tests.study.small import write_own_study

SIZES = [10, 100, 1000]


def noisy(n, rng):
    return n**-0.5 * rng.lognormal(0, 0.25, np.shape(n))


@pytest.mark.parametrize("power", [0.6, 0.8])
def test_the_planned_replicates_give_the_power_that_was_asked_for(power):
    """Over pilots too, as each one's estimate of the spread has an error of its own."""
    rng, held = np.random.default_rng(0), []
    for seed in range(10):
        (plan,) = Study(noisy, SIZES, rate="n^(-1/2)", seed=seed).plan(power, seconds=1e6)
        for sizes, replicates, _ in plan.options[:2]:
            n = np.repeat(sizes, replicates)
            held += [fit_rate(n, noisy(n, rng), "n^(-1/2)").verdict == "holds" for _ in range(30)]
    assert power - 0.03 < np.mean(held) < power + 0.17


def test_a_false_claim_is_planned_for_as_a_violation():
    (plan,) = Study(noisy, SIZES, rate="n^(-0.62)").plan(0.8, seconds=1e6)
    sizes, replicates, _ = plan.options[0]
    found = [check_rate(noisy, sizes, replicates, "n^(-0.62)", seed).verdict for seed in range(50)]
    assert plan.verdict == "violated"
    assert found.count("violated") >= 38


def test_a_plan_does_not_promise_holds_where_the_tail_escapes():
    (plan,) = Study(known.stuck_data_sets, [256, 4096, 65536, 10**6], rate="n^(-1/3)").plan(
        seconds=1e6
    )
    assert plan.verdict == "violated"
    assert "falls behind" in repr(plan)


def test_a_plan_has_enough_replicates_for_a_claim_on_the_constant():
    keys = {"rate": "n^(-1/2)", "J": 3, "max_mass": 0.02}
    (plan,) = Study(known.narrow, SIZES, **keys).plan(seconds=1e6)
    assert check_rate(known.narrow, SIZES, plan.options[0].replicates, **keys).verdict == "holds"


def test_the_command_prints_a_plan(cli):
    write_own_study()
    assert "'holds' with probability 90%" in cli("plan", "own.toml", "--jobs", 1)[1]
