"""A curve's RMSE over the unit box, for the metaheuristics.

A box comes from the scale of the data, and never from the least-squares solution. Each objective holds
several problems, the folds of one curve, and scores points of shape (problems, points, dimensions).
"""

import math
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from geoml.arrays import Floats, Ints
from geoml.models.curves.problem import Problem
from geoml.models.curves.projection import Projection, back_substitute, linear_coefficients, orthonormalize
from geoml.models.curves.starts import draw_starts
from geoml.predictors.base import in_blocks

_LEAST_REACH = 1e-6  # of a constant target's size, so that its box has a width
_AMPLITUDE = 1.5  # in root mean squares of the target
_SPARE_GROWTH = 3.0  # in k, beyond the logarithm of the target's own ratio
_STEEPEST = 20.0
_GRID_CELLS = 256
_TAYLOR_TERMS = 10
_BOX_DRAWS = 1000
_BOX_QUANTILES = (0.25, 0.95)  # of the sizes drawn: where the scale turns logarithmic, and what it must span
_BOX_MARGIN = 3
_NEARLY_STRAIGHT = 1e6  # asinh(x / unit) is a straight line where the unit is this many times x


class CurveObjective(Protocol):
    dimensions: int

    def rmse(self, points: Floats) -> Floats: ...

    def coefficients(self, index: int, point: Floats) -> Floats: ...


class _Quadratic(NamedTuple):
    """RMSE² = floor + sum of (amount - best amount)² over the live terms."""

    triangle: Floats  # from coefficients to amounts
    lower: Floats  # the box of the amounts
    width: Floats
    best: Floats
    floor: Floats
    live: Floats  # 0 for a term that the others reproduce, and 1 otherwise


class LinearObjective:
    """A formula that is linear in all its coefficients, as a sum of terms made orthonormal on the rows.

    The amount of each term ranges over the target's midrange, give or take its whole range. The sum
    of squares is a quadratic in the amounts, so its cost does not depend on the number of rows.
    """

    def __init__(self, problems: Sequence[Problem]) -> None:
        self.dimensions = len(problems[0].coefficients)
        by_field = zip(*map(self._summarize, problems), strict=True)
        self._stacked = _Quadratic(*map(np.array, by_field))

    def _summarize(self, problem: Problem) -> _Quadratic:
        everything = np.ones(self.dimensions, dtype=bool)
        terms, (wanted,) = Projection(problem, everything).terms(np.zeros((1, self.dimensions)))
        triangle = orthonormalize(terms)[0]
        basis = terms[0]
        root_weights = np.sqrt(problem.weights)
        root_count = math.sqrt(problem.weights.sum())
        target = wanted / root_weights
        middle = (target.max() + target.min()) / 2
        reach = max(np.ptp(target), abs(middle) * _LEAST_REACH)
        moments = basis @ wanted
        return _Quadratic(
            triangle=triangle / root_count,
            lower=basis @ root_weights * middle / root_count - reach,
            width=np.array([2 * reach]),
            best=moments / root_count,
            floor=problem.rmse(((wanted - moments @ basis) ** 2).sum()) ** 2,
            live=basis.any(axis=1).astype(float),
        )

    def rmse(self, points: Floats) -> Floats:
        each = self._stacked
        offsets = points * each.width[:, None] + (each.lower - each.best)[:, None]
        offsets *= offsets
        return np.sqrt((offsets @ each.live[..., None])[..., 0] + each.floor[:, None])

    def coefficients(self, index: int, point: Floats) -> Floats:
        each = self._stacked
        amounts = (each.lower[index] + point * each.width[index]) * each.live[index]
        solved = back_substitute(each.triangle[index][None], amounts.reshape(-1, self.dimensions))
        return solved.reshape(point.shape)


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

    def __init__(self, problems: Sequence[Problem], column: str) -> None:
        ends = np.array([[p.columns[column].min(), p.columns[column].max()] for p in problems])
        self._middle = ends.mean(axis=1)
        self._half = np.ptp(ends, axis=1) / 2
        self._half[self._half == 0] = 1
        self._size = np.array([[p.rmse(p.weights @ p.y**2)] for p in problems])
        self._limit = np.array([self._steepness(p.y) for p in problems])
        tables = [self._series(index, p, p.columns[column]) for index, p in enumerate(problems)]
        self._table = np.concatenate(tables, axis=2)
        self._first = np.arange(len(problems))[:, None] * (_GRID_CELLS + 1)

    def _steepness(self, y: Floats) -> float:
        sizes = np.abs(y[y != 0])
        ratio = sizes.max() / sizes.min() if len(sizes) else 1
        return min(_SPARE_GROWTH + math.log(ratio), _STEEPEST)

    def _series(self, index: int, problem: Problem, t: Floats) -> Floats:
        """(terms, 2, grid): the two means, as polynomials in the distance from each grid point."""
        z = (t - self._middle[index]) / self._half[index] * self._limit[index]
        orders = np.arange(_TAYLOR_TERMS)
        factorials = np.cumprod(orders.clip(1))
        powers = np.vander(z * 2 / _GRID_CELLS, _TAYLOR_TERMS, increasing=True) / factorials
        powers *= (problem.weights / problem.weights.sum())[:, None]
        with_target = powers * problem.y[:, None]
        doubled = powers * 2.0**orders

        def block(grid: Floats) -> Floats:
            growth = np.exp(grid[:, None] * z)
            return np.stack([growth @ with_target, growth**2 @ doubled], axis=1)

        return in_blocks(block, np.linspace(-1, 1, _GRID_CELLS + 1), len(z)).T.copy()

    def _means(self, steepness: Floats, first: Ints) -> Floats:
        position = steepness * _GRID_CELLS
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
        amount = (2 * _AMPLITUDE * points[..., 0] - _AMPLITUDE) * self._size
        return np.sqrt(np.maximum(self._size**2 + amount * (amount - 2 * with_target / np.sqrt(squared)), 0))

    def coefficients(self, index: int, point: Floats) -> Floats:
        squared = self._means(point[1:], self._first[index])[1, 0]
        rate = (2 * point[1] - 1) * self._limit[index] / self._half[index]
        amount = (2 * _AMPLITUDE * point[0] - _AMPLITUDE) * self._size[index, 0] / math.sqrt(squared)
        return np.array([amount * np.exp(-rate * self._middle[index]), rate])


class GeneralObjective:
    """Any formula. A linear coefficient without bounds is solved exactly at each point, and is no dimension.

    Between two bounds the scale is even. Otherwise it is a signed logarithm (asinh) that spans the
    sizes of the starting values which the formula's structure suggests for the data.
    """

    def __init__(self, problems: Sequence[Problem], seeds: Sequence[int]) -> None:
        linear = linear_coefficients(problems[0])
        self.dimensions = int((~linear).sum())
        self._projections = [Projection(problem, linear) for problem in problems]
        self._boxes = [self._box(problem, seed) for problem, seed in zip(problems, seeds, strict=True)]

    @staticmethod
    def _box(problem: Problem, seed: int) -> tuple[Floats, Floats, Floats]:
        """The unit of each coefficient's asinh, and the ends of its range on that scale."""
        draws = draw_starts(problem, _BOX_DRAWS, np.random.default_rng(seed))
        small, large = np.quantile(np.abs(draws), _BOX_QUANTILES, axis=0)
        closed = np.isfinite(problem.upper - problem.lower)
        unit = np.where(closed, _NEARLY_STRAIGHT * (np.abs(problem.lower) + np.abs(problem.upper)), small)
        lower = np.where(np.isfinite(problem.lower), problem.lower, -_BOX_MARGIN * large)
        upper = np.where(np.isfinite(problem.upper), problem.upper, _BOX_MARGIN * large)
        return unit, np.arcsinh(lower / unit), np.arcsinh(upper / unit)

    def _solved(self, index: int, points: Floats) -> tuple[Floats, Floats]:
        projection = self._projections[index]
        problem = projection.problem
        unit, low, high = self._boxes[index]
        shares = np.zeros((len(points), len(unit)))
        shares[:, projection.searched] = points
        values = (unit * np.sinh(low + shares * (high - low))).clip(problem.lower, problem.upper)
        found = projection.at(values, with_gradient=False)
        return found.values, problem.rmse(found.cost)

    def rmse(self, points: Floats) -> Floats:
        return np.array([self._solved(index, each)[1] for index, each in enumerate(points)])

    def coefficients(self, index: int, point: Floats) -> Floats:
        return self._solved(index, point[None])[0][0]
