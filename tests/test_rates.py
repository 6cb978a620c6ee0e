import contextlib
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ratecheck import InputError, Rate
from ratecheck.rates import as_rate

SIZES = [100, 1000, 10_000, 100_000]


@pytest.mark.parametrize(
    ("text", "power", "log_power"),
    [
        ("n^(-1/3)", -1 / 3, 0),
        ("n**-0.4 * log(n)^1.2", -0.4, 1.2),
        ("(n/log n)^(-1/3)", -1 / 3, 1 / 3),
        ("(log n / N)^(1/3)", -1 / 3, 1 / 3),
        ("1/sqrt(n)", -0.5, 0),
        ("1/√n", -0.5, 0),
        ("log(n)^(-1/2)", 0, -0.5),
        (r"$n^{−1/2} (\log n)^2$", -0.5, 2),
        ("n^(-1/2) log^2 n", -0.5, 2),
        ("sqrt(ln n / n)", -0.5, 0.5),
        ("n^(-2/(2*2+1))", -0.4, 0),
        ("n^-5e-1", -0.5, 0),
    ],
)
def test_formulas_as_people_type_them(text, power, log_power):
    rate = Rate.parse(text)
    assert (rate.power, rate.log_power) == pytest.approx((power, log_power), abs=1e-7)
    assert rate(50) == pytest.approx(50**power * math.log(50) ** log_power)
    assert rate.logarithmic == (power == 0)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("n^-1/3", "brackets"),
        ("1/n log n", "ambiguous"),
        ("log n^2 / n", "ambiguous"),
        ("n^(-0,5)", "decimals"),
        ("n^(-1/3", "not closed"),
        ("n^", "ends too soon"),
        ("", "ends too soon"),
        ("m^(-1/2)", "unknown name 'm'"),
        ("__import__('os').getcwd()", "unknown name"),
        ("(" * 40 + "n" + ")" * 40, "nested"),
        ("sqrt " * 60 + "n", "nested"),
        ("n+" * 400 + "n", "limit is 500"),
        ("n^(1/3)", "grows"),
        ("-1/n", "positive"),
        ("9^9^9^9 / n", "finite"),
    ],
)
def test_unreadable_or_ambiguous_formulas_are_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        as_rate(text, SIZES)


@given(st.lists(st.sampled_from([*"n()^*/+-2. e", "log", "sqrt", "0.5"]), max_size=14))
def test_any_text_gives_a_positive_rate_or_a_clear_error(parts):
    with contextlib.suppress(InputError):
        assert (as_rate("".join(parts), SIZES)(SIZES) > 0).all()


@given(st.floats(-2, -0.05), st.floats(0, 3))
def test_a_function_a_formula_and_an_object_are_the_same_rate(power, log_power):
    from_function = as_rate(lambda n: 3 * n**power * math.log(n) ** log_power, SIZES)
    assert from_function.power == pytest.approx(power, abs=1e-6)
    assert from_function(SIZES) == pytest.approx(3 * Rate.of(power, log_power)(SIZES), rel=1e-6)


def test_a_function_of_another_form_is_given_no_exponents():
    for sizes in (SIZES, SIZES[:3]):
        assert as_rate(lambda n: n**-0.5 + 5 / n, sizes).power is None
        assert (
            as_rate(lambda n: (n / math.log(n)) ** (-1 / 3), sizes).text
            == "n^(-1/3) * log(n)^(1/3)"
        )


def test_a_sum_has_the_exponents_of_its_slowest_term():
    assert Rate.parse("n^(-1/3) + 5/sqrt(n)").power == pytest.approx(-1 / 3, abs=1e-5)
    assert Rate.parse("1/log(n + 1)").logarithmic
    assert Rate.parse("1/log log n").logarithmic
    assert np.isclose(Rate.parse("exp(-sqrt(n))")(4), math.exp(-2))
