import contextlib
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from geoml.formula import Formula, FormulaError, parse, quote, to_excel, to_latex, to_text
from geoml.formula.calculus import derivative
from geoml.formula.operators import FUNCTIONS

SEEDED = settings(derandomize=True, deadline=None, database=None, max_examples=150)
ARITHMETIC = st.recursive(
    st.sampled_from(["x", "y", "2.0", "0.5", "1e-3"]),
    lambda inner: st.one_of(
        st.tuples(inner, st.sampled_from(["+", "-", "*", "/", "**"]), inner).map(" ".join),
        st.tuples(st.sampled_from(["(%s)", "-%s", "atan(%s)", "max(%s, y)"]), inner).map(
            lambda p: p[0] % p[1]
        ),
    ),
    max_leaves=8,
)


@SEEDED
@given(ARITHMETIC)
def test_arithmetic_agrees_with_python_and_survives_being_written(text):
    values = {"x": 1.3, "y": 0.7}
    found = parse(text).evaluate(values)
    np.testing.assert_equal(parse(to_text(parse(text))).evaluate(values), found)
    with contextlib.suppress(ArithmeticError, TypeError):
        expected = eval(text, {"atan": math.atan}, values)
        assert isinstance(expected, complex) or found == pytest.approx(expected)


@SEEDED
@given(
    st.lists(st.sampled_from([*"x1.e+-*/^(),<=`'\" ²σ[", "min", "and ", "not "]), max_size=12).map("".join)
)
def test_any_text_gives_a_value_or_a_refusal(text):
    with contextlib.suppress(FormulaError):
        formula = parse(text, comparisons=True)
        assert formula.evaluate(dict.fromkeys(formula.names, 2)).dtype == float


@SEEDED
@given(st.text(min_size=1) | st.sampled_from(["pi", "and", "lambda", "exp", "x²", "a`b"]))
def test_any_name_can_be_quoted(name):
    assert parse(f"2*{quote(name)}", comparisons=True).names == (name,)


def test_names_stay_as_typed():
    assert parse("σ′v*ρnorm + lambda/yield - µ*μ + c' + pi").names == (
        "σ′v",
        "ρnorm",
        "lambda",
        "yield",
        "µ",
        "μ",
        "c'",
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("2x", "operator is missing"),
        ("y = a*x", "right-hand side"),
        ("a*x²", "power with ^"),
        ("0,5*x", "Decimals take a point"),
        ("sqr(x)", "Did you mean sqrt?"),
        ("open(x)", "not a function"),
        ("x.real", "no meaning"),
        ("log(x, 10)", "takes one value"),
        ("(x", "never closed"),
        ("x > 1", "not allowed here"),
        ("1e999", "too large"),
        ("(" * 500 + "x" + ")" * 500, "too deep"),
        ("x+" * 500 + "x", "too deep"),
        ("-" * 500 + "x", "too deep"),
        ("x" * 5000, "too long"),
    ],
    ids=lambda text: text[:20],
)
def test_refusals_name_the_cause(text, message):
    with pytest.raises(FormulaError) as error:
        parse(text)
    assert message in str(error.value)


def test_undefined_values_are_quiet():
    assert parse("9^9^9^9").evaluate({}) == np.inf
    assert np.isnan(parse("sqrt(x) + 1/0").evaluate({"x": -1}))


def test_conditions_are_one_or_zero():
    values = {"rock": np.array(["Sa", "sa", "Sh"], dtype=object), "age": np.array([7, 28, 90])}
    assert parse('(rock == "Sa") - (7 < age <= 28)', True).evaluate(values).tolist() == [1, -1, 0]
    assert parse("not age == 7 and rock != 'Sh' or age > 50", True).evaluate(values).tolist() == [0, 1, 1]
    for text in ("rock + 1", "rock == 1", "age == '7'", "rock < 'T'", "rock"):
        with pytest.raises(FormulaError, match="is text"):
            parse(text, True).evaluate(values)


@pytest.mark.parametrize(
    "text",
    [f"{name}(a*x)" for name in FUNCTIONS if name not in ("min", "max")]
    + ["min(a, x, 1)", "max(a*a, x)", "x^a", "a^x", "a^a", "-a/(x - a)", "abs(x - a)^3"],
)
def test_derivatives_match_differences(text):
    formula, x = parse(text), np.array([0.2, 0.9, 1.4])
    above, below = (formula.evaluate({"a": 0.6 + step, "x": x}) for step in (1e-6, -1e-6))
    slope = Formula(derivative(formula.root, "a")).evaluate({"a": 0.6, "x": x})
    assert np.broadcast_to(slope, x.shape) == pytest.approx((above - below) / 2e-6, rel=1e-6)


def test_numbers_are_written_in_with_their_signs():
    numbers = {"a": -2, "b": -1.5e-7, "c": -3}
    assert to_text(parse("a^2 + b*x - c + x^c").with_numbers(numbers)) == "(-2)^2 - 1.5e-7*x + 3 + x^(-3)"


@pytest.mark.parametrize(
    ("text", "excel"),
    [
        ("-x^2", "-(A2^2)"),
        ("-2^x", "-(2^A2)"),
        ("2^x^3", "2^(A2^3)"),
        ("log(x)/log10(x*pi)", "LN(A2)/LOG10(A2*PI())"),
        ("x == 'a\"b'", 'IF(EXACT(A2,"a""b"),1,0)'),
        ("x != 1e-5", "IF(A2<>1E-5,1,0)"),
    ],
)
def test_excel(text, excel):
    assert to_excel(parse(text, True), {"x": "A2"}) == excel


def test_latex():
    assert (
        to_latex(parse("2e-5*x^b/sqrt(σ)"))
        == r"\frac{2 \times 10^{-5} \cdot x^{b}}{\sqrt{\mathrm{\sigma{}}}}"
    )
    assert to_latex(parse("`w/c`^2")) == to_latex(parse("(x + y)^2")).replace("x + y", r"\mathrm{w/c}")
    assert to_latex(parse("`cost $_{a%`")) == r"\mathrm{cost\ \$\_\{a\%}"
