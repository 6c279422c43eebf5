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

# Ranges that sizes are drawn from, evenly in the logarithm.
_ARGUMENT = (0.05, 15)  # of exp, tanh and their like
_EXPONENT = (0.1, 6)
_TERM_OF_SUM = (0.2, 2)  # relative to the sum
_FREE_FACTOR = (0.3, 3)
_ANY_RATIO = (0.03, 30)
_SLOWEST_WAVE = 0.3  # radians over all the rows; the fastest has about one a row
_LEAST_FASTEST_WAVE = 10

# Chances.
_FLIP_CHANCES = (0, 0.2, 0.5)  # of a minus. Some starts are all positive, as most coefficients are
_EVEN = 0.5
_SIZED_BY_OTHER_TERMS = 0.75
_LIKELY_OFFSET = 0.6  # that m cancels x at some row, in x - m or x + m
_POSSIBLE_OFFSET = 0.3  # the same in a longer sum
_SIZED_BY_VALUE = 0.6  # and not by the change between two rows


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
        self.problem = problem
        self.count = count
        self.generator = generator
        self.values: dict[str, Floats] = {}
        self.flip_chance = generator.choice(_FLIP_CHANCES, count)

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
                self.fill(inner, self.either(_EVEN, wanted, -wanted))
            case Apply("sqrt", (inner,)):
                self.fill(inner, wanted**2)
            case Apply(function, (inner,)) if function in _WAVES:
                fastest = max(_LEAST_FASTEST_WAVE, len(self.problem.y))
                self.fill(inner, self.signed(self.log_uniform(_SLOWEST_WAVE, fastest)))
            case Apply(_, (inner,)):
                self.fill(inner, self.signed(self.log_uniform(*_ARGUMENT)))

    def fill_sum(self, terms: list[tuple[Node, int]], wanted: Floats) -> None:
        closed = [(term, sign) for term, sign in terms if not self.is_open(term)]
        for term, sign in sorted(terms, key=lambda pair: isinstance(pair[0], Name)):
            if not self.is_open(term):
                continue
            size: Floats = wanted * self.signed(self.log_uniform(*_TERM_OF_SUM))
            if closed:
                row = self.rows()
                so_far = np.sum([each_sign * self.value(each, row) for each, each_sign in closed], axis=0)
                size = self.either(
                    _SIZED_BY_OTHER_TERMS, so_far * self.signed(self.log_uniform(*_ANY_RATIO)), size
                )
                if isinstance(term, Name) and self.varies(*(each for each, _ in closed)):
                    likely = sign < 0 or len(terms) == 2
                    size = self.either(_LIKELY_OFFSET if likely else _POSSIBLE_OFFSET, -sign * so_far, size)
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
            size = wanted**power
            if not last:
                size = self.either(_EVEN, size, self.log_uniform(*_FREE_FACTOR))
            self.fill(factor, size)
            wanted = wanted / self.size(factor) ** power

    def fill_power(self, base: Node, exponent: Node, wanted: Floats) -> None:
        self.fill(exponent, self.signed(self.log_uniform(*_EXPONENT)))
        if self.varies(exponent) and not self.varies(base):  # b^x is exp(x ln b)
            self.fill(base, np.exp(self.signed(self.log_uniform(*_ARGUMENT)) / self.size(exponent)))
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
        lower = self.problem.lower[index]
        upper = self.problem.upper[index]
        if np.isfinite(upper - lower):
            inside = self.generator.uniform(lower, upper, self.count)
        elif np.isfinite(lower):
            inside = lower + np.abs(value)
        else:
            inside = upper - np.abs(value)
        self.values[name] = np.where((lower <= value) & (value <= upper), value, inside)

    def blind(self) -> Floats:
        """Around 1, the size of a column or of the target, or their reciprocals."""
        sizes = [np.abs(column).mean() or 1.0 for column in (*self.problem.columns.values(), self.problem.y)]
        scale = self.generator.choice(sizes, self.count) ** self.generator.integers(-1, 2, self.count)
        return scale * self.signed(self.log_uniform(*_ANY_RATIO))

    def is_open(self, node: Node) -> bool:
        """Whether it holds a coefficient that is still to be drawn."""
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
        first = self.value(node, self.rows())
        second = self.value(node, self.rows())
        larger = np.where(np.abs(first) > np.abs(second), first, second)
        change = np.copysign(first - second, larger)
        return np.where(first == second, first, self.either(_SIZED_BY_VALUE, larger, change))

    def log_uniform(self, low: float, high: float) -> Floats:
        return np.exp(self.generator.uniform(np.log(low), np.log(high), self.count))

    def signed(self, sizes: Floats) -> Floats:
        return self.either(self.flip_chance, -sizes, sizes)

    def either(self, chance: float | Floats, first: Floats, second: Floats) -> Floats:
        return np.where(self.generator.random(self.count) < chance, first, second)
