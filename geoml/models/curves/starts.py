"""Starting values from the formula's own structure, so that they suit any units.

A wanted size is handed down the tree. The whole is of the target's size; the terms of a sum are of one
size, or cancel at some row; an exponent, or the argument of exp or tanh, is of order one. So in
exp(-((x - m)/s)^2), m is drawn among the values of x, and s among the distances between them.
"""

from typing import Any

import numpy as np

from geoml.arrays import Floats
from geoml.formula.tree import Apply, Name, Node, compute, names_in, walk
from geoml.models.curves.problem import Problem

# This share of the values ignores the structure, for formulas that the rules above misread.
_BLIND = 0.08
_WAVES = ("sin", "cos", "tan")


def draw_starts(problem: Problem, count: int, generator: np.random.Generator) -> Floats:
    """(count, coefficients), inside the bounds."""
    draw = _Draw(problem, count, generator)
    draw.fill(problem.root, generator.choice(problem.y, count))
    return np.array([draw.values[name] for name in problem.coefficients]).reshape(-1, count).T


def is_periodic(root: Node) -> bool:
    return any(isinstance(node, Apply) and node.operator in _WAVES for node in walk(root))


def _chain(node: Node, join: str, inverse: str, sign: int = 1) -> list[tuple[Node, int]]:
    """The terms of a sum or the factors of a product, with -1 for one that is subtracted or divides."""
    if not (isinstance(node, Apply) and node.operator in (join, inverse)):
        return [(node, sign)]
    left, right = node.operands
    flipped = -sign if node.operator == inverse else sign
    return _chain(left, join, inverse, sign) + _chain(right, join, inverse, flipped)


class _Draw:
    """Every array holds one number for each start."""

    def __init__(self, problem: Problem, count: int, generator: np.random.Generator) -> None:
        self.problem, self.count, self.generator = problem, count, generator
        self.values: dict[str, Floats] = {}
        # Some starts are all positive, as most engineering coefficients are; others take any sign.
        self.flip_chance = generator.choice([0, 0.2, 0.5], count)

    def fill(self, node: Node, wanted: Floats) -> None:
        """Draw the node's open coefficients so that it is about `wanted`."""
        if not self.is_open(node):
            return
        match node:
            case Name(name):
                self.assign(name, wanted)
            case Apply("+" | "-"):
                self.fill_sum(_chain(node, "+", "-"), wanted)
            case Apply("*" | "/"):
                self.fill_product(_chain(node, "*", "/"), wanted)
            case Apply("^", (base, exponent)):
                self.fill_power(base, exponent, wanted)
            case Apply("min" | "max", operands):
                self.fill_rivals(operands, wanted)
            case Apply("neg" | "abs", (inner,)):
                self.fill(inner, self.either(0.5, wanted, -wanted))
            case Apply("sqrt", (inner,)):
                self.fill(inner, wanted**2)
            case Apply(function, (inner,)) if function in _WAVES:  # up to about a radian a row
                self.fill(inner, self.signed(self.spread(0.3, max(10, len(self.problem.y)))))
            case Apply(_, (inner,)):
                self.fill(inner, self.signed(self.spread(0.05, 15)))

    def fill_sum(self, terms: list[tuple[Node, int]], wanted: Floats) -> None:
        closed = [(term, sign) for term, sign in terms if not self.is_open(term)]
        for term, sign in sorted(terms, key=lambda pair: isinstance(pair[0], Name)):
            if not self.is_open(term):
                continue
            size: Floats = wanted * self.signed(self.spread(0.2, 2))
            if closed:
                row = self.rows()
                so_far = np.sum([each_sign * self.value(each, row) for each, each_sign in closed], axis=0)
                size = self.either(0.75, so_far * self.signed(self.spread(0.03, 30)), size)
                if isinstance(term, Name) and self.varies(*(each for each, _ in closed)):
                    size = self.either(0.6 if sign < 0 or len(terms) == 2 else 0.3, -sign * so_far, size)
            self.fill(term, size)
            closed.append((term, sign))

    def fill_product(self, factors: list[tuple[Node, int]], wanted: Floats) -> None:
        # Factors with a scale of their own go first; a bare coefficient makes up the difference.
        def turn(pair: tuple[Node, int]) -> tuple[bool, bool, int]:
            factor, power = pair
            return self.is_open(factor), not self.varies(factor), power

        pending = sorted(factors, key=turn)
        for place, (factor, power) in enumerate(pending):
            last = not any(self.is_open(later) for later, _ in pending[place + 1 :])
            self.fill(factor, wanted**power if last else self.either(0.5, wanted**power, self.spread(0.3, 3)))
            wanted = wanted / self.size(factor) ** power

    def fill_power(self, base: Node, exponent: Node, wanted: Floats) -> None:
        self.fill(exponent, self.signed(self.spread(0.1, 6)))
        if self.varies(exponent) and not self.varies(base):  # b^x is exp(x ln b)
            self.fill(base, np.exp(self.signed(self.spread(0.05, 15)) / self.size(exponent)))
        else:
            self.fill(base, np.abs(wanted) ** (1 / self.value(exponent, self.rows())))

    def fill_rivals(self, operands: tuple[Node, ...], wanted: Floats) -> None:
        """The operands of min or max cross at some row."""
        for operand in sorted(operands, key=lambda node: (self.is_open(node), not self.varies(node))):
            self.fill(operand, wanted)
            level = self.value(operand, self.rows())
            wanted = np.where(level == 0, wanted, level)

    def assign(self, name: str, wanted: Floats) -> None:
        usable = np.isfinite(wanted) & (wanted != 0) & (self.generator.random(self.count) > _BLIND)
        value = np.where(usable, wanted, self.blind())
        index = self.problem.coefficients.index(name)
        lower, upper = self.problem.lower[index], self.problem.upper[index]
        if np.isfinite(upper - lower):
            inside = self.generator.uniform(lower, upper, self.count)
        else:
            inside = lower + np.abs(value) if np.isfinite(lower) else upper - np.abs(value)
        self.values[name] = np.where((lower <= value) & (value <= upper), value, inside)

    def blind(self) -> Floats:
        """Around 1, the size of a column or of the target, or their reciprocals."""
        sizes = [np.abs(column).mean() or 1.0 for column in (*self.problem.columns.values(), self.problem.y)]
        scale = self.generator.choice(sizes, self.count) ** self.generator.integers(-1, 2, self.count)
        return scale * self.signed(self.spread(0.03, 30))

    def is_open(self, node: Node) -> bool:
        return any(name not in self.values and name not in self.problem.columns for name in names_in(node))

    def varies(self, *nodes: Node) -> bool:
        return any(name in self.problem.columns for node in nodes for name in names_in(node))

    def rows(self) -> dict[str, Any]:
        chosen = self.generator.integers(len(self.problem.y), size=self.count)
        return {name: column[chosen] for name, column in self.problem.columns.items()}

    def value(self, node: Node, rows: dict[str, Any]) -> Floats:
        return compute(node, self.values | rows, {}) * np.ones(self.count)

    def size(self, node: Node) -> Floats:
        """The node's value at a row or, for inputs far from zero such as years, its change between two."""
        first, second = self.value(node, self.rows()), self.value(node, self.rows())
        larger = np.where(np.abs(first) > np.abs(second), first, second)
        return np.where(first == second, first, self.either(0.6, larger, np.copysign(first - second, larger)))

    def spread(self, low: float, high: float) -> Floats:
        return np.exp(self.generator.uniform(np.log(low), np.log(high), self.count))

    def signed(self, sizes: Floats) -> Floats:
        return self.either(self.flip_chance, -sizes, sizes)

    def either(self, chance: float | Floats, first: Floats, second: Floats) -> Floats:
        return np.where(self.generator.random(self.count) < chance, first, second)
