"""Variable projection (Golub and Pereyra 1973, with the Jacobian of Kaufman 1975).

Coefficients that enter linearly are solved exactly at every point, so only the rest are searched.
Everything is batched: points are on the first axis, and rows on the last.
"""

from collections.abc import Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from geoml.arrays import Floats, Mask
from geoml.formula.calculus import at_zero
from geoml.formula.tree import Node, compute, names_in
from geoml.models.curves.problem import Problem

_CELLS_IN_CACHE = 60_000
# A term that the earlier ones reproduce to this share of its size adds only rounding noise.
_DEPENDENT = 1e-11


def linear_coefficients(problem: Problem, bounded_too: bool = False) -> Mask:
    """A largest set that the formula is linear in all at once: in a*(x + b) that is a or b, not both.

    One with a bound is left out unless asked for, since solving for it would ignore the bound.
    """
    involves = {name: set(names_in(node)) for name, node in problem.derivatives.items()}
    candidates = compress(involves, ~problem.bounded | bounded_too)
    linear_alone = [name for name in candidates if name not in involves[name]]
    best: set[str] = set()
    for first in linear_alone:
        chosen = {first}
        for name in linear_alone:
            if not involves[name] & chosen:
                chosen.add(name)
        best = max(best, chosen, key=len)
    return np.array([name in best for name in problem.coefficients], dtype=bool)


def orthonormalize(terms: Floats) -> Floats:
    """Modified Gram-Schmidt on (points, terms, rows), in place. Returns the triangle R of terms = R'Q.

    A dependent term becomes zero, with 1 on the diagonal, so that its coefficient solves to 0.
    """
    count = terms.shape[1]
    sizes = np.abs(terms).max(axis=2, initial=np.finfo(float).tiny)
    terms /= sizes[..., None]  # squares of exp(400) would overflow
    triangle = np.zeros((len(terms), count, count))
    for index in range(count):
        term = terms[:, index]
        later = terms[:, index + 1 :]
        length = np.sqrt(np.vecdot(term, term))
        dependent = length < _DEPENDENT * np.sqrt(terms.shape[2])
        term *= np.where(dependent, 0, 1 / length)[:, None]
        overlap = later @ term[..., None]
        later -= overlap * term[:, None]
        triangle[:, index, index] = np.where(dependent, 1, length)
        triangle[:, index, index + 1 :] = overlap[..., 0]
    return triangle * sizes[:, None]


def back_substitute(triangle: Floats, right: Floats) -> Floats:
    """Solves each triangle. Unlike LAPACK, it lets one that is undefined give NaN and go on."""
    solution = np.zeros_like(right)
    for index in reversed(range(right.shape[1])):
        rest = np.vecdot(triangle[:, index, index + 1 :], solution[:, index + 1 :])
        solution[:, index] = (right[:, index] - rest) / triangle[:, index, index]
    return solution


class LocalModel(NamedTuple):
    """The sum of squares at each point, and its Gauss-Newton model in the searched coefficients."""

    values: Floats  # (points, coefficients) with the linear ones solved
    cost: Floats  # (points,) infinite where the formula is undefined
    downhill: Floats  # (points, searched) J'e
    curvature: Floats  # (points, searched, searched) J'J


class Projection:
    """A problem as a function of its searched coefficients alone."""

    def __init__(self, problem: Problem, linear: Mask) -> None:
        self.problem = problem
        self.linear = linear
        self.searched = ~linear
        self.evaluations = 0
        names = np.array(problem.coefficients, dtype=object)
        self._linear_names = list(names[linear])
        self._searched_names = list(names[~linear])
        self._rest = at_zero(problem.root, self._linear_names)
        self._root_weights = np.sqrt(problem.weights)

    def at(self, values: Floats, with_gradient: bool = True) -> LocalModel:
        """Of `values`, only the searched coefficients are read."""
        self.evaluations += len(values)
        step = max(1, _CELLS_IN_CACHE // (len(self.problem.y) * max(1, values.shape[1])))
        if len(values) <= step:
            return self._block(values, with_gradient)
        blocks = [
            self._block(values[start : start + step], with_gradient) for start in range(0, len(values), step)
        ]
        return LocalModel(*map(np.concatenate, zip(*blocks, strict=True)))

    def terms(self, values: Floats) -> tuple[Floats, Floats]:
        """What multiplies each linear coefficient, and what they are to add up to; both weighted."""
        return self._terms(self._named(values), {}, len(values))

    def _named(self, values: Floats) -> dict[str, Any]:
        searched = zip(self._searched_names, values[:, self.searched].T[..., None], strict=True)
        return {**self.problem.columns, **dict(searched)}

    def _terms(self, named: dict[str, Any], known: dict[int, Any], points: int) -> tuple[Floats, Floats]:
        terms = self._stack(
            [self.problem.derivatives[name] for name in self._linear_names], named, known, points
        )
        wanted = self.problem.y * self._root_weights - self._stack([self._rest], named, known, points)[:, 0]
        return terms, wanted

    def _stack(
        self, nodes: Sequence[Node], named: dict[str, Any], known: dict[int, Any], points: int
    ) -> Floats:
        stack = np.empty((points, len(nodes), len(self.problem.y)))
        for index, node in enumerate(nodes):
            np.multiply(compute(node, named, known), self._root_weights, out=stack[:, index])
        return stack

    def _block(self, values: Floats, with_gradient: bool) -> LocalModel:
        """With Q an orthonormal basis of the linear terms: e = (I - QQ') wanted, and J = (I - QQ') df/db."""
        named = self._named(values)
        known: dict[int, Any] = {}
        values = values.copy()
        basis, residuals = self._terms(named, known, len(values))
        if self._linear_names:
            triangle = orthonormalize(basis)
            along = np.zeros(basis.shape[:2])
            for _ in range(2):  # the second pass restores the digits that nearly dependent terms cost
                part = np.vecdot(basis, residuals[:, None])
                residuals -= (part[:, None] @ basis)[:, 0]
                along += part
            along[~np.isfinite(triangle).all(axis=(1, 2))] = np.nan
            solved = back_substitute(triangle, along)
            values[:, self.linear] = solved
            named |= zip(self._linear_names, solved.T[..., None], strict=True)
        cost = np.vecdot(residuals, residuals)
        cost[~(np.isfinite(cost) & np.isfinite(values).all(axis=1))] = np.inf
        names = self._searched_names if with_gradient else []
        nodes = [self.problem.derivatives[name] for name in names]
        jacobian = self._stack(nodes, named, known, len(values))
        jacobian[~np.isfinite(jacobian)] = 0
        if self._linear_names and nodes:
            jacobian -= (jacobian @ basis.mT) @ basis
        return LocalModel(values, cost, np.vecdot(jacobian, residuals[:, None]), jacobian @ jacobian.mT)
