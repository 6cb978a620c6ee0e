"""A claim's options are declared once, and reach every door."""

import inspect

import numpy as np
import pandas as pd
import pytest

import ratecheck
from ratecheck.core.options import DEFAULTS

DOORS = [
    getattr(ratecheck, name)
    for name in ("Study", "check_rate", "assert_rate", "fit_rate", "fit_table")
]


@pytest.mark.parametrize("door", DOORS)
def test_each_option_is_in_the_signature_and_the_help(door):
    parameters = inspect.signature(door).parameters
    assert {name: parameters[name].default for name in DEFAULTS} == DEFAULTS
    assert all(f"\n{name}\n" in door.__doc__ for name in DEFAULTS)


def test_each_option_is_in_the_commands_help(cli):
    out = cli("slope", "--help")[1]
    assert all(f"--{name.replace('_', '-')}" in out for name in DEFAULTS)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"tolerence": 0.1}, "did you mean 'tolerance'"),
        ({"tolerance": True}, "tolerance: expected a number"),
        ({"min_size": np.nan}, "min_size: should be a finite number"),
        ({"quantile": 2}, "quantile: should be less than 1"),
        ({"J": [1, -1]}, r"J\[1\]: should be greater than 0"),
    ],
)
def test_a_bad_option_is_named(options, cause):
    with pytest.raises(ratecheck.InputError, match=cause):
        ratecheck.fit_rate([1, 2, 3], [3, 2, 1], **options)


def far_mass(n, rng):
    """Its mean falls like n^(-1/4), and its centre like n^(-1/2)."""
    return np.where(rng.random(200) < 0.3 * n**-0.25, 1, n**-0.5 * rng.lognormal(0, 0.1, 200))


@pytest.mark.parametrize("quantile", [None, 0.5, "mean"])
def test_an_export_gives_back_the_slope_that_was_judged(tmp_path, quantile):
    result = ratecheck.check_rate(far_mass, [256, 4096, 65536], rate="n^(-1/2)", quantile=quantile)
    saved = pd.read_csv(result.report(tmp_path).with_name("replicates.csv"))
    (from_file,) = ratecheck.fit_table(tmp_path / "replicates.csv", "n^(-1/2)")
    for frame in (saved, result.replicates()):
        again = ratecheck.fit_rate(frame["n"], frame["distance"], "n^(-1/2)")
        assert again.interval == pytest.approx(result.interval) == from_file.interval
