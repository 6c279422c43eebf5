"""Symbolic derivatives of arithmetic. They reuse the formula's subtrees, which `compute` evaluates once."""

import math
import sys
from collections.abc import Callable, Collection

from geoml.formula.tree import Apply, Name, Node, Number

ZERO, ONE = Number(0.0), Number(1.0)


def _apply(operator: str, *operands: Node) -> Node:
    """The operation, without what adding 0 or multiplying by 0 or 1 makes needless."""
    match operator, operands:
        case ("*" | "/" | "neg", (Number(0), *_)) | ("*", (_, Number(0))):
            return ZERO
        case ("+", (Number(0), other)) | ("*", (Number(1), other)):
            return other
        case ("+" | "-", (other, Number(0))) | ("*" | "/" | "^", (other, Number(1))):
            return other
        case "-", (Number(first), Number(second)):
            return Number(first - second)
        case "-", (Number(0), other):
            return Apply("neg", (other,))
    return Apply(operator, operands)


# The slope of f(u), from f and u.
_SLOPES: dict[str, Callable[[Node, Node], Node]] = {
    "exp": lambda f, u: f,
    "ln": lambda f, u: _apply("/", ONE, u),
    "log10": lambda f, u: _apply("/", Number(1 / math.log(10)), u),
    "sqrt": lambda f, u: _apply("/", Number(0.5), f),
    "abs": lambda f, u: _apply("-", _apply(">", u, ZERO), _apply("<", u, ZERO)),
    "floor": lambda f, u: ZERO,
    "sin": lambda f, u: _apply("cos", u),
    "cos": lambda f, u: _apply("neg", _apply("sin", u)),
    "tan": lambda f, u: _apply("+", ONE, _apply("*", f, f)),
    "atan": lambda f, u: _apply("/", ONE, _apply("+", ONE, _apply("*", u, u))),
    "tanh": lambda f, u: _apply("-", ONE, _apply("*", f, f)),
}


def derivative(node: Node, name: str) -> Node:
    if not isinstance(node, Apply):
        return ONE if node == Name(name) else ZERO
    changes = [derivative(operand, name) for operand in node.operands]
    if all(change == ZERO for change in changes):
        return ZERO
    if node.operator in ("+", "-", "neg"):
        return _apply(node.operator, *changes)
    total: Node = ZERO
    for slope, change in zip(_partials(node), changes, strict=True):
        total = _apply("+", total, _apply("*", slope, change))
    return total


def _partials(node: Apply) -> list[Node]:
    """The node's slope against each of its operands."""
    match node.operator, node.operands:
        case "*", (u, v):
            return [v, u]
        case "/", (u, v):
            return [_apply("/", ONE, v), _apply("neg", _apply("/", node, v))]
        case "^", (u, v):
            # The floor makes the slope of 0^v zero, where 0 * ln 0 would be undefined.
            logarithm = _apply("ln", _apply("max", u, Number(sys.float_info.min)))
            return [_apply("*", v, _apply("^", u, _apply("-", v, ONE))), _apply("*", node, logarithm)]
        case "min" | "max", operands:
            return [_apply("==", operand, node) for operand in operands]
    return [_SLOPES[node.operator](node, node.operands[0])]


def at_zero(node: Node, names: Collection[str]) -> Node:
    """What is left of the node when these names are 0."""
    if not isinstance(node, Apply):
        return ZERO if isinstance(node, Name) and node.name in names else node
    operands = [at_zero(operand, names) for operand in node.operands]
    untouched = all(new is old for new, old in zip(operands, node.operands, strict=True))
    return node if untouched else _apply(node.operator, *operands)
