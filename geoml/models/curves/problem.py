"""A formula and the rows that it is to fit."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from geoml.arrays import Floats, Ints, Mask
from geoml.formula.calculus import derivative, jacobian
from geoml.formula.tree import Apply, Formula, Node


@dataclass(frozen=True)
class Problem:
    """Minimise `scatter` + sum weights (y - formula)^2 over coefficients between `lower` and `upper`."""

    root: Node
    coefficients: tuple[str, ...]
    columns: Mapping[str, Floats]
    y: Floats
    lower: Floats
    upper: Floats
    weights: Floats
    scatter: float = 0.0  # the sum of squares within pooled rows, which no curve can explain

    @cached_property
    def derivatives(self) -> dict[str, Node]:
        return {name: derivative(self.root, name) for name in self.coefficients}

    @property
    def bounded(self) -> Mask:
        return np.isfinite(self.lower) | np.isfinite(self.upper)

    def predict(self, values: Floats) -> Floats:
        """(..., rows) from coefficients of shape (..., coefficients)."""
        named = {name: values[..., index, None] for index, name in enumerate(self.coefficients)}
        predicted = Formula(self.root).evaluate({**self.columns, **named})
        return np.broadcast_to(predicted, (*values.shape[:-1], len(self.y)))

    def jacobian(self, values: Floats) -> Floats:
        return jacobian(
            self.root, dict(zip(self.coefficients, values, strict=True)), self.columns, len(self.y)
        )

    def rmse(self, unexplained: Floats) -> Floats:
        """From the weighted sum of squared residuals."""
        return np.sqrt((unexplained + self.scatter) / self.weights.sum())

    def rmse_at(self, values: Floats) -> Floats:
        return self.rmse((self.y - self.predict(values)) ** 2 @ self.weights)

    def take(self, rows: Ints | Mask) -> "Problem":
        columns = {name: column[rows] for name, column in self.columns.items()}
        return replace(self, columns=columns, y=self.y[rows], weights=self.weights[rows])

    def in_logs(self) -> "Problem":
        return replace(self, root=Apply("ln", (self.root,)), y=np.log(self.y))

    def pooled(self) -> "Problem":
        """The same sum of squares, from one weighted row for each distinct set of inputs.

        For rows with one prediction f: sum w (y - f)² = sum w (y - mean y)² + (sum w) (mean y - f)².
        """
        codes = np.zeros(len(self.y), dtype=np.intp)
        first = codes[:1]
        for column in self.columns.values():
            ranks = np.unique(column, return_inverse=True)[1]
            _, first, codes = np.unique(codes * len(codes) + ranks, return_index=True, return_inverse=True)
        weights = np.bincount(codes, self.weights).astype(float)
        means = np.bincount(codes, self.weights * self.y) / weights
        scatter = self.scatter + float(self.weights @ (self.y - means[codes]) ** 2)
        return replace(self.take(first), y=means, weights=weights, scatter=scatter)
