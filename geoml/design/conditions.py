"""Formulas over a setting: a cost, and the conditions of `--where`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from geoml.arrays import Floats, Mask
from geoml.design.variables import Variables
from geoml.errors import UserError
from geoml.formula import Formula, FormulaError, parse, to_text
from geoml.formula.operators import COMPARISONS
from geoml.formula.text import quote
from geoml.formula.tokens import NAME
from geoml.formula.tree import Apply, Name, Node, Text, substitute

_QUOTED = r"""`[^`]*`|"[^"]*"|'[^']*'"""
_LONE_EQUALS = re.compile(rf"({_QUOTED}|[=!<>]=)|=")  # the group holds what must stay
_ROUNDING = 0.005
_LEAST_BREACH = 1e-6
_ARITHMETIC = 1e-9  # the relative error that floating point may leave


@dataclass(frozen=True, eq=False)
class InputCondition:
    """One comparison, or conditions joined by `or` or `not`."""

    variables: Variables
    root: Apply

    def __str__(self) -> str:
        return to_text(Formula(self.root))

    @property
    def is_equality(self) -> bool:
        return self.root.operator == "==" and self._compares_numbers

    def miss(self, V: Floats) -> Floats:
        """The left side less the right, in shares of their usual size."""
        left, right = (self._value(side, V) for side in self.root.operands)
        return (left - right) / self._size

    def breach(self, V: Floats) -> Floats:
        """0 where it holds. Elsewhere it grows with the miss, which leads a search back."""
        holds = self._value(self.root, V) == 1
        if not self._compares_numbers:
            return np.where(holds, 0.0, 1.0)
        miss = np.abs(self.miss(V))
        if self.root.operator in ("<=", ">=", "=="):
            holds |= miss < _ARITHMETIC
        return np.where(holds, 0.0, miss + _LEAST_BREACH)

    def nearly_holds(self, V: Floats) -> Mask:
        """For mixes that are given, whose rounded doses cannot meet an equality exactly."""
        return self.breach(V) <= (_ROUNDING if self.is_equality else 0)

    @cached_property
    def _compares_numbers(self) -> bool:
        categories = [Name(column.name) for column in self.variables.columns if column.levels is not None]
        has_text = any(isinstance(side, Text) or side in categories for side in self.root.operands)
        return self.root.operator in COMPARISONS and not has_text

    @cached_property
    def _size(self) -> float:
        sides = np.abs([self._value(side, self.variables.training) for side in self.root.operands])
        sides = sides[np.isfinite(sides) & (sides > 0)]
        return float(np.median(sides)) if len(sides) else 1.0

    def _value(self, node: Node, V: Floats) -> Floats:
        return self.variables.evaluate(Formula(node), V)


def read_formula(variables: Variables, text: str, option: str) -> Formula:
    """With each name as the run has it."""
    names = [column.name for column in variables.columns]
    try:
        formula = parse(_with_names_quoted(text, names), comparisons=True)
        meant = {name: Name(names[variables.find(name, option)]) for name in formula.names}
        formula = Formula(substitute(formula.root, meant))
        variables.evaluate(formula, np.zeros((1, len(names))))
    except FormulaError as error:
        raise UserError(f"{option} {text}: {error}") from None
    return formula


def read_conditions(variables: Variables, texts: Sequence[str]) -> list[InputCondition]:
    conditions = []
    for text in texts:
        doubled = _LONE_EQUALS.sub(lambda found: found[1] or "==", text)
        for part in _joined_by_and(read_formula(variables, doubled, "--where").root):
            if not isinstance(part, Apply) or part.operator not in (*COMPARISONS, "or", "not"):
                raise UserError(f'--where {text} is no condition. Write one as "water/cement <= 0.5".')
            conditions.append(InputCondition(variables, part))
    return conditions


def _with_names_quoted(text: str, names: Sequence[str]) -> str:
    """A column's whole name, such as w/b or Water (kg/m3), needs no backticks.

    Arithmetic stays so where it can be: w/b in a table that also has w and b, and 7 beside a column 7.
    """
    if text in names:
        return quote(text)
    whole = [name for name in names if not set(re.findall(NAME, name)) <= set(names)]
    if not whole:
        return text
    choices = "|".join(map(re.escape, sorted(whole, key=len, reverse=True)))
    pattern = rf"({_QUOTED})|(?<![\w.])(?:{choices})(?![\w.])"
    return re.sub(pattern, lambda found: found[1] or quote(found[0]), text)


def _joined_by_and(node: Node) -> Iterator[Node]:
    if isinstance(node, Apply) and node.operator == "and":
        for operand in node.operands:
            yield from _joined_by_and(operand)
    else:
        yield node
