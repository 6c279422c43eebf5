"""A formula as a tree, and its value."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from geoml.arrays import Floats
from geoml.formula.operators import OPERATORS


class FormulaError(ValueError):
    """A formula that cannot be read or computed. The message is written for the user."""


@dataclass(frozen=True)
class Number:
    value: float


@dataclass(frozen=True)
class Name:
    name: str


@dataclass(frozen=True)
class Text:
    text: str


@dataclass(frozen=True)
class Apply:
    """An operator or a function. Unary minus is `neg`, and `pi` is a function of nothing."""

    operator: str
    operands: tuple["Node", ...] = ()


Node = Number | Name | Text | Apply


def walk(node: Node) -> Iterator[Node]:
    """Every node, the leaves in the order they were written."""
    pending = [node]
    while pending:
        current = pending.pop()
        yield current
        if isinstance(current, Apply):
            pending += reversed(current.operands)


def names_in(node: Node) -> tuple[str, ...]:
    return tuple(dict.fromkeys(leaf.name for leaf in walk(node) if isinstance(leaf, Name)))


def substitute(node: Node, replacements: Mapping[str, Node]) -> Node:
    if isinstance(node, Apply):
        return Apply(node.operator, tuple(substitute(operand, replacements) for operand in node.operands))
    return replacements.get(node.name, node) if isinstance(node, Name) else node


def compute(node: Node, values: Mapping[str, Any], known: dict[int, Any]) -> Any:
    """The node's value. `known` keeps the values of subtrees by `id`, so shared ones are computed once."""
    if isinstance(node, Name):
        return values[node.name]
    if isinstance(node, Number):
        return node.value
    if isinstance(node, Text):
        return node.text
    if id(node) not in known:
        operands = [compute(operand, values, known) for operand in node.operands]
        known[id(node)] = OPERATORS[node.operator].compute(*operands)
    return known[id(node)]


@dataclass(frozen=True)
class Formula:
    root: Node

    @cached_property
    def names(self) -> tuple[str, ...]:
        """Columns and coefficients alike, in order of appearance."""
        return names_in(self.root)

    @property
    def size(self) -> int:
        """The count of its operators, functions, names and numbers."""
        return sum(1 for _ in walk(self.root))

    def evaluate(self, values: Mapping[str, Any]) -> Floats:
        """Floats, broadcast over the names that the formula uses: true is 1, and undefined is NaN or inf.

        A value is a number, or an array of numbers or of text (of dtype str or object).
        """
        if missing := [name for name in self.names if name not in values]:
            raise FormulaError(f"{missing[0]} has no value.")
        arrays = {name: np.asarray(values[name]) for name in self.names}
        text = {name for name, array in arrays.items() if array.dtype.kind in "OUT"}
        _check_text(self.root, text)
        arrays = {name: array.astype(object if name in text else float) for name, array in arrays.items()}
        with np.errstate(all="ignore"):
            return np.asarray(compute(self.root, arrays, {}), dtype=float)

    def with_numbers(self, numbers: Mapping[str, float]) -> "Formula":
        """The formula with these names replaced by their values."""
        return Formula(substitute(self.root, {name: Number(float(v)) for name, v in numbers.items()}))


def _check_text(root: Node, text_columns: set[str]) -> None:
    """Text may only be compared with text, and only for equality."""

    def shown(node: Node) -> str | None:
        if isinstance(node, Name) and node.name in text_columns:
            return node.name
        return f'"{node.text}"' if isinstance(node, Text) else None

    for node in walk(Apply("", (root,))):
        if not isinstance(node, Apply):
            continue
        texts = [text for operand in node.operands if (text := shown(operand))]
        if texts and node.operator not in ("==", "!="):
            raise FormulaError(f"{texts[0]} is text, so it can only be compared, with == or !=.")
        if len(texts) == 1:
            raise FormulaError(
                f"{texts[0]} is text, and is compared with a number. Text goes in quotes; numbers do not."
            )
