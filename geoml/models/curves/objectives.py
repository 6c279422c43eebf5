"""A curve's RMSE over the unit box, for the metaheuristics.

A box comes from the scale of the data, and never from the least-squares solution. Each landscape holds
several problems, the folds of one curve, and scores points of shape (problems, points, dimensions).
"""

import math
from collections.abc import Sequence
from typing import Protocol

import numpy as np

from geoml.arrays import Floats, Ints
from geoml.models.curves.problem import Problem
from geoml.models.curves.projection import Projection, back_substitute, linear_coefficients, orthonormalize
from geoml.models.curves.starts import draw_starts
from geoml.predictors.base import in_blocks


class Objective(Protocol):
    dimensions: int

    def rmse(self, points: Floats) -> Floats: ...

    def coefficients(self, index: int, point: Floats) -> Floats: ...


class LinearObjective:
    """A formula that is linear in all its coefficients, as a sum of terms made orthonormal on the rows.

    The amount of each term ranges over the target's midrange, give or take its whole range. The sum
    of squares is a quadratic in the amounts, so its cost does not depend on the number of rows.
    """

    def __init__(self, problems: Sequence[Problem]) -> None:
        self.dimensions = len(problems[0].coefficients)
        self._triangles, self._lower, self._width, self._moments, self._floor, self._live = (
            np.array(each) for each in zip(*map(self._summarize, problems), strict=True)
        )

    def _summarize(self, problem: Problem) -> tuple[Floats, ...]:
        everything = np.ones(self.dimensions, dtype=bool)
        terms, wanted = Projection(problem, everything).terms(np.zeros((1, self.dimensions)))
        triangle, basis, wanted = orthonormalize(terms)[0], terms[0], wanted[0]
        share, count = np.sqrt(problem.weights), math.sqrt(problem.weights.sum())
        target = wanted / share
        middle = (target.max() + target.min()) / 2
        reach = max(np.ptp(target), abs(middle) * 1e-6)
        lower = basis @ share * middle / count - reach
        moments = basis @ wanted
        floor = problem.rmse(((wanted - moments @ basis) ** 2).sum()) ** 2
        return triangle / count, lower, np.array([2 * reach]), moments / count, floor, basis.any(axis=1) * 1.0

    def rmse(self, points: Floats) -> Floats:
        offsets = points * self._width[:, None] + (self._lower - self._moments)[:, None]
        offsets *= offsets
        return np.sqrt((offsets @ self._live[..., None])[..., 0] + self._floor[:, None])

    def coefficients(self, index: int, point: Floats) -> Floats:
        amounts = (self._lower[index] + point * self._width[index]) * self._live[index]
        return back_substitute(self._triangles[index][None], amounts.reshape(-1, self.dimensions)).reshape(
            point.shape
        )


class LogLinearObjective(LinearObjective):
    """The same coordinates under `loss: log`, where every row has to be visited."""

    def __init__(self, problems: Sequence[Problem], logged: Sequence[Problem]) -> None:
        super().__init__(problems)
        self._logged = logged

    def rmse(self, points: Floats) -> Floats:
        return np.array(
            [
                in_blocks(problem.rmse_at, self.coefficients(index, points[index]), len(problem.y))
                for index, problem in enumerate(self._logged)
            ]
        )


class GrowthObjective:
    """a exp(b t), searched as A exp(k z) / rms exp(k z), with z the column t scaled to [-1, 1].

    A is within 1.5 times the target's root mean square; k allows e^6 times the square of the ratio
    between the largest and the smallest target. The sum of squares needs only the means of y exp(k z)
    and of exp(2 k z). Their Taylor series about a grid of k give both to rounding, whatever the rows.
    """

    dimensions = 2
    _CELLS, _TERMS, _STEEPEST = 256, 10, 20.0

    def __init__(self, problems: Sequence[Problem], column: str) -> None:
        ends = np.array([[p.columns[column].min(), p.columns[column].max()] for p in problems])
        self._middle, self._half = ends.mean(axis=1), np.ptp(ends, axis=1) / 2
        self._half[self._half == 0] = 1
        self._size = np.array([[p.rmse(p.weights @ p.y**2)] for p in problems])
        self._limit = np.array([self._steepness(p.y) for p in problems])
        tables = [self._series(index, p, p.columns[column]) for index, p in enumerate(problems)]
        self._table = np.concatenate(tables, axis=2)
        self._first = np.arange(len(problems))[:, None] * (self._CELLS + 1)

    def _steepness(self, y: Floats) -> float:
        sizes = np.abs(y[y != 0])
        return min(3 + math.log(sizes.max() / sizes.min()), self._STEEPEST) if len(sizes) else 3.0

    def _series(self, index: int, problem: Problem, t: Floats) -> Floats:
        """(terms, 2, grid): the two means, as polynomials in the distance from each grid point."""
        z = (t - self._middle[index]) / self._half[index] * self._limit[index]
        orders = np.arange(self._TERMS)
        powers = np.vander(z * 2 / self._CELLS, self._TERMS, increasing=True) / np.cumprod(orders.clip(1))
        powers *= (problem.weights / problem.weights.sum())[:, None]
        with_target, doubled = powers * problem.y[:, None], powers * 2.0**orders

        def block(grid: Floats) -> Floats:
            growth = np.exp(grid[:, None] * z)
            return np.stack([growth @ with_target, growth**2 @ doubled], axis=1)

        return in_blocks(block, np.linspace(-1, 1, self._CELLS + 1), len(z)).T.copy()

    def _means(self, steepness: Floats, first: Ints) -> Floats:
        position = steepness * self._CELLS
        nearest = np.rint(position)
        distance = position - nearest
        series = self._table.take((nearest + first).astype(np.intp), axis=2)
        total = series[-1]
        for term in series[-2::-1]:
            total *= distance
            total += term
        return total

    def rmse(self, points: Floats) -> Floats:
        with_target, squared = self._means(points[..., 1], self._first)
        amount = (3 * points[..., 0] - 1.5) * self._size
        return np.sqrt(np.maximum(self._size**2 + amount * (amount - 2 * with_target / np.sqrt(squared)), 0))

    def coefficients(self, index: int, point: Floats) -> Floats:
        squared = self._means(point[1:], self._first[index])[1, 0]
        rate = (2 * point[1] - 1) * self._limit[index] / self._half[index]
        amount = (3 * point[0] - 1.5) * self._size[index, 0] / math.sqrt(squared)
        return np.array([amount * np.exp(-rate * self._middle[index]), rate])


class GeneralObjective:
    """Any formula. A linear coefficient without bounds is solved exactly at each point, and is no dimension.

    Between two bounds the scale is even. Otherwise it is a signed logarithm (asinh) that spans the
    sizes of the starting values which the formula's structure suggests for the data.
    """

    def __init__(self, problems: Sequence[Problem], seeds: Sequence[int]) -> None:
        linear = linear_coefficients(problems[0], ~problems[0].bounded)
        self.dimensions = int((~linear).sum())
        self._projections = [Projection(problem, linear) for problem in problems]
        self._boxes = [self._box(problem, seed) for problem, seed in zip(problems, seeds, strict=True)]

    @staticmethod
    def _box(problem: Problem, seed: int) -> tuple[Floats, Floats, Floats]:
        small, large = np.quantile(
            np.abs(draw_starts(problem, 1000, np.random.default_rng(seed))), [0.25, 0.95], axis=0
        )
        closed = np.isfinite(problem.upper - problem.lower)
        # asinh is a straight line where its argument is tiny.
        unit = np.where(closed, 1e6 * (np.abs(problem.lower) + np.abs(problem.upper)), small)
        lower = np.where(np.isfinite(problem.lower), problem.lower, -3 * large)
        upper = np.where(np.isfinite(problem.upper), problem.upper, 3 * large)
        return unit, np.arcsinh(lower / unit), np.arcsinh(upper / unit)

    def _solved(self, index: int, points: Floats) -> tuple[Floats, Floats]:
        projection, (unit, low, high) = self._projections[index], self._boxes[index]
        problem, shares = projection.problem, np.zeros((len(points), len(unit)))
        shares[:, projection.searched] = points
        values = (unit * np.sinh(low + shares * (high - low))).clip(problem.lower, problem.upper)
        found = projection.at(values, slopes=False)
        return found.values, problem.rmse(found.cost)

    def rmse(self, points: Floats) -> Floats:
        return np.array([self._solved(index, each)[1] for index, each in enumerate(points)])

    def coefficients(self, index: int, point: Floats) -> Floats:
        return self._solved(index, point[None])[0][0]
