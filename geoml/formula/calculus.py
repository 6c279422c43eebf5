"""Symbolic derivatives of arithmetic. They reuse the formula's subtrees, which `compute` evaluates once."""

from collections.abc import Collection, Mapping
from functools import cache

import numpy as np

from geoml.arrays import Floats
from geoml.formula.operators import OPERATORS
from geoml.formula.parser import parse
from geoml.formula.tree import Apply, Name, Node, Number, compute

ZERO = Number(0.0)
ONE = Number(1.0)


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


def derivative(node: Node, name: str) -> Node:
    """By the chain rule: the sum, over the operands, of the partial derivative times the operand's own."""
    if not isinstance(node, Apply):
        return ONE if node == Name(name) else ZERO
    changes = [derivative(operand, name) for operand in node.operands]
    if all(change == ZERO for change in changes):
        return ZERO
    total: Node = ZERO
    for partial, change in zip(_partials(node), changes, strict=True):
        total = _apply("+", total, _apply("*", partial, change))
    return total


def jacobian(
    root: Node, coefficients: Mapping[str, float], columns: Mapping[str, Floats], rows: int
) -> Floats:
    """(rows, coefficients). A derivative that is 0 times infinity, as of sqrt(a*x) at x = 0, is 0."""
    # They are all kept until the end, as `compute` knows a subtree by its address.
    derivatives = [derivative(root, name) for name in coefficients]
    values = {**columns, **coefficients}
    known: dict[int, Floats] = {}
    result = np.empty((rows, len(coefficients)))
    with np.errstate(all="ignore"):
        for index, node in enumerate(derivatives):
            result[:, index] = compute(node, values, known)
    return np.nan_to_num(result, posinf=0, neginf=0)


def _partials(node: Apply) -> list[Node]:
    """The node's derivative against each of its operands."""
    operator = OPERATORS[node.operator]
    if operator.arity is None:  # one formula serves every operand
        return [_replaced(_parsed(operator.partials[0]), {"f": node, "u": u}) for u in node.operands]
    meanings = {"f": node, **dict(zip("uv", node.operands, strict=False))}
    return [_replaced(_parsed(partial), meanings) for partial in operator.partials]


@cache
def _parsed(partial: str) -> Node:
    return parse(partial, comparisons=True).root


def at_zero(node: Node, names: Collection[str]) -> Node:
    """What is left of the node when these names are 0."""
    return _replaced(node, dict.fromkeys(names, ZERO))


def _replaced(node: Node, replacements: Mapping[str, Node]) -> Node:
    """The node with names replaced, and simplified. Untouched subtrees stay the same objects."""
    if not isinstance(node, Apply):
        return replacements.get(node.name, node) if isinstance(node, Name) else node
    operands = [_replaced(operand, replacements) for operand in node.operands]
    untouched = all(new is old for new, old in zip(operands, node.operands, strict=True))
    return node if untouched else _apply(node.operator, *operands)
