"""Every operator and function of the formula language, for the parser, the derivatives and the printers."""

import math
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

# How tightly an operator binds, from the loosest. Numbers, names and function calls are atoms.
OR, AND, NOT, COMPARISON, SUM, PRODUCT, MINUS, POWER, ATOM = range(1, 10)


@dataclass(frozen=True)
class Operator:
    """`text`, `latex`, `html` and `excel` are templates. $u and $v are the operands, in brackets where
    they need them; $U and $V are the same without brackets, and $all lists them all.

    `partials` are formulas for the derivative against each operand, in u, v and the operator's own value f.
    """

    compute: Callable[..., Any]
    binding: int
    arity: int | None  # None for two operands or more
    partials: tuple[str, ...]
    text: str
    latex: str
    html: str
    excel: str


def _condition(test: Callable[..., Any]) -> Callable[..., Any]:
    """True is 1, so that a condition can be added and multiplied."""
    return lambda *values: np.asarray(test(*values), dtype=float)


def _comparison(sign: str, test: Callable[..., Any], latex: str, html: str, excel: str) -> Operator:
    templates = f"$u {sign} $v", f"$u {latex} $v", f"$u {html} $v", f"IF(${{u}}{excel}$v,1,0)"
    return Operator(_condition(test), COMPARISON, 2, (), *templates)


def _connective(word: str, test: Callable[..., Any], binding: int, latex: str) -> Operator:
    templates = f"$u {word} $v", f"$u {latex} $v", f"$u {word} $v", f"IF({word.upper()}($all),1,0)"
    return Operator(_condition(test), binding, 2, (), *templates)


def _function(
    name: str,
    compute: Callable[..., Any],
    partial: str,
    latex: str = "",
    excel: str = "",
    arity: int | None = 1,
) -> Operator:
    call = f"{name}($all)"
    latex = latex or rf"\{name}\left($all\right)"
    return Operator(compute, ATOM, arity, (partial,), call, latex, call, f"{excel or name.upper()}($all)")


# The max makes the derivative of 0^v zero, where 0 * ln 0 would be undefined.
_POWER_PARTIALS = ("v*u^(v - 1)", f"f*ln(max(u, {sys.float_info.min}))")

FUNCTIONS = {
    "exp": _function("exp", np.exp, "f"),
    "ln": _function("ln", np.log, "1/u"),
    "log10": _function("log10", np.log10, f"{1 / math.log(10)}/u", r"\log_{10}\left($U\right)"),
    "sqrt": _function("sqrt", np.sqrt, "0.5/f", r"\sqrt{$U}"),
    "abs": _function("abs", np.abs, "(u > 0) - (u < 0)", r"\left|$U\right|"),
    "floor": _function("floor", np.floor, "0", r"\left\lfloor $U\right\rfloor", excel="INT"),
    "sin": _function("sin", np.sin, "cos(u)"),
    "cos": _function("cos", np.cos, "-sin(u)"),
    "tan": _function("tan", np.tan, "1 + f*f"),
    "atan": _function("atan", np.arctan, "1/(1 + u*u)", r"\arctan\left($U\right)"),
    "tanh": _function("tanh", np.tanh, "1 - f*f"),
    "min": _function("min", lambda *values: reduce(np.minimum, values), "u == f", arity=None),
    "max": _function("max", lambda *values: reduce(np.maximum, values), "u == f", arity=None),
}
COMPARISONS = {
    "==": _comparison("==", np.equal, "=", "=", "="),
    "!=": _comparison("!=", np.not_equal, r"\neq", "≠", "<>"),
    "<": _comparison("<", np.less, "<", "&lt;", "<"),
    "<=": _comparison("<=", np.less_equal, r"\leq", "&lt;=", "<="),
    ">": _comparison(">", np.greater, ">", "&gt;", ">"),
    ">=": _comparison(">=", np.greater_equal, r"\geq", "&gt;=", ">="),
}
INFIX = COMPARISONS | {
    "or": _connective("or", np.logical_or, OR, r"\vee"),
    "and": _connective("and", np.logical_and, AND, r"\wedge"),
    "+": Operator(np.add, SUM, 2, ("1", "1"), "$u + $v", "$u + $v", "$u + $v", "$u+$v"),
    "-": Operator(np.subtract, SUM, 2, ("1", "-1"), "$u - $v", "$u - $v", "$u − $v", "$u-$v"),
    "*": Operator(np.multiply, PRODUCT, 2, ("v", "u"), "$u*$v", r"$u \cdot $v", "$u · $v", "$u*$v"),
    "/": Operator(np.divide, PRODUCT, 2, ("1/v", "-(f/v)"), "$u/$v", r"\frac{$U}{$V}", "$u / $v", "$u/$v"),
    "^": Operator(np.power, POWER, 2, _POWER_PARTIALS, "$u^$v", "$u^{$V}", "$u<sup>$V</sup>", "$u^$v"),
}
OPERATORS = {
    **FUNCTIONS,
    **INFIX,
    "not": Operator(
        _condition(np.logical_not), NOT, 1, (), "not $u", r"\neg $u", "not $u", "IF(NOT($U),1,0)"
    ),
    "neg": Operator(np.negative, MINUS, 1, ("-1",), "-$u", "-$u", "−$u", "-$u"),
    "pi": Operator(lambda: np.pi, ATOM, 0, (), "pi", r"\pi", "π", "PI()"),
}
