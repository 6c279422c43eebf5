"""A tree written back in the formula language, with the brackets that it needs and no others."""

import re
from collections.abc import Callable

from geoml.formula.tokens import NAME, WORDS
from geoml.formula.tree import BINDING, COMPARISONS, Apply, Formula, Name, Node, Number, Text, binding


def quote(name: str) -> str:
    """A column's name as a formula must spell it."""
    plain = re.fullmatch(NAME, name) and name not in (*WORDS, "pi")
    return name if plain else _enclosed(name, "`")


def quote_text(text: str) -> str:
    return _enclosed(text, '"')


def _enclosed(text: str, mark: str) -> str:
    return mark + text.replace(mark, mark * 2) + mark


def number_text(value: float) -> str:
    """The shortest digits that read back as `value`."""
    return re.sub(r"e\+?(-?)0*", r"e\1", repr(float(value) + 0.0).removesuffix(".0"))


def to_text(formula: Formula) -> str:
    return _write(fold_signs(formula.root))


def fold_signs(node: Node) -> Node:
    """`a + -2*x` as `a - 2*x`, and `-(-2)` as `2`. No value changes."""
    if not isinstance(node, Apply):
        return node
    operands = tuple(map(fold_signs, node.operands))
    if node.operator == "neg" and isinstance(operands[0], Number):
        return Number(-operands[0].value)
    if node.operator in ("+", "-") and (positive := _without_minus(operands[1])):
        return Apply("-" if node.operator == "+" else "+", (operands[0], positive))
    return Apply(node.operator, operands)


def _without_minus(node: Node) -> Node | None:
    match node:
        case Number(value) if value < 0:
            return Number(-value)
        case Apply("*" | "/" as operator, (left, right)) if positive := _without_minus(left):
            return Apply(operator, (positive, right))
    return None


def sides(node: Apply, write: Callable[[Node], str], brackets: str = "(%s)") -> tuple[str, str]:
    """The operands of a binary operator, each bracketed if a reader could take it another way."""
    left, right = node.operands
    strength = BINDING[node.operator]
    chains = node.operator != "^" and node.operator not in COMPARISONS
    wrap_left = binding(left) < strength if chains else binding(left) <= strength
    wrap_right = binding(right) <= strength or (binding(right) == BINDING["neg"] and chains)
    return (
        brackets % write(left) if wrap_left else write(left),
        brackets % write(right) if wrap_right else write(right),
    )


def _write(node: Node) -> str:
    match node:
        case Number(value):
            return number_text(value)
        case Name(name):
            return quote(name)
        case Text(text):
            return quote_text(text)
        case Apply("pi"):
            return "pi"
        case Apply("neg" | "not" as operator, (inner,)):
            written = f"({_write(inner)})" if binding(inner) <= binding(node) else _write(inner)
            return ("-" if operator == "neg" else "not ") + written
    if node.operator in BINDING:
        sign = node.operator if node.operator in "*/^" else f" {node.operator} "
        return sign.join(sides(node, _write))
    return f"{node.operator}({', '.join(map(_write, node.operands))})"
