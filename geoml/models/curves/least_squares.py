"""The least-squares optimum from the formula alone: many starts, thinned as they descend."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from geoml.arrays import Floats, Ints, Mask
from geoml.models.curves.descent import descend
from geoml.models.curves.problem import Problem
from geoml.models.curves.projection import Projection, linear_coefficients
from geoml.models.curves.starts import draw_starts, is_periodic

# Starts are thinned on a few rows, and the survivors checked on more before they meet them all.
_SEARCH_ROWS = 400
_CHECK_ROWS = 4000
_FINALISTS = 6

_MOST_ROUNDS = 10
_MOST_IDLE_ROUNDS = 3
_STARTS_PER_COEFFICIENT = 24  # in one round
_MOST_STARTS = 120
_DRAWS_PER_START = 8
_DRAWS_AROUND_USERS_START = 32
_DRAWS_TO_FIND_UNDEFINED_ROWS = 64

# Each is a share of the cost.
_GAIN = 1e-6  # that a round must make to count
_SAME_OPTIMUM = 1e-7
_TIE = 1e-9
_ROUNDING = 1e-28  # of the sum of squared results


class _Effort(NamedTuple):
    """The steps of a descent at most, and the share of its cost that it must still be able to gain."""

    steps: int
    tolerance: float


_NO_DESCENT = _Effort(0, 0)
_CHECK = _Effort(40, 1e-8)
_FROM_USERS_START = _Effort(100, 1e-8)
_AMONG_ALIASES = _Effort(25, 1e-10)
_POLISH = _Effort(400, 1e-15)
# Each stage of a race, and one in how many of its first starts go on; None leaves only the finalists.
_RACE = ((_Effort(8, 1e-8), 2), (_Effort(14, 1e-8), 6), (_Effort(60, 1e-8), None))


class UndefinedError(Exception):
    """No coefficients were found that give the formula a value on every row."""

    def __init__(self, rows: Mask) -> None:
        self.rows = rows


@dataclass(frozen=True)
class Optimum:
    values: Floats
    evaluations: int


def least_squares(problem: Problem, log: bool, start: Mapping[str, float], seed: int) -> Optimum:
    """The coefficients of least squared error, in the target's units or, with `log`, in its logarithm."""
    solver = _Solver(start, np.random.default_rng(seed))
    with np.errstate(all="ignore"):
        hints = np.empty((0, len(problem.coefficients)))
        if log:
            # In logarithms nothing is linear. Relative errors are nearly the same loss, and can be projected.
            stand_ins = (problem, replace(problem, weights=problem.weights / problem.y**2))
            hints = np.concatenate([solver.solve(each.pooled(), hints) for each in stand_ins])
            problem = problem.in_logs()
        found = solver.solve(problem.pooled(), hints)
        if not len(found):
            draws = draw_starts(problem, _DRAWS_TO_FIND_UNDEFINED_ROWS, solver.generator)
            undefined = ~np.isfinite(problem.predict(draws))
            raise UndefinedError(undefined[undefined.sum(axis=1).argmin()])
    return Optimum(found[0], sum(projection.evaluations for projection in solver.projections))


def refit(problem: Problem, values: Floats) -> Floats:
    """The optimum that `values` leads to."""
    projection = Projection(problem.pooled(), linear_coefficients(problem))
    with np.errstate(all="ignore"):
        return descend(projection, values[None], *_POLISH)[0][0]


class _Solver:
    def __init__(self, start: Mapping[str, float], generator: np.random.Generator) -> None:
        self.start = start
        self.generator = generator
        self.projections: list[Projection] = []

    def solve(self, problem: Problem, hints: Floats) -> Floats:
        """Local optima inside the bounds, the best first."""
        linear = linear_coefficients(problem, bounded_too=True)
        found = self.search(problem, linear, hints)
        inside = found.clip(problem.lower, problem.upper)
        if np.array_equal(found[:1], inside[:1]):
            return inside
        # Projection knows no bounds, so a linear coefficient that breaks one has to be searched after all.
        return self.search(problem, linear_coefficients(problem), np.vstack([inside, hints]))

    def project(self, problem: Problem, linear: Mask, most_rows: int) -> Projection:
        if len(problem.y) > most_rows:
            problem = problem.take(_subsample(problem, most_rows, self.generator))
        self.projections.append(Projection(problem, linear))
        return self.projections[-1]

    def search(self, problem: Problem, linear: Mask, hints: Floats) -> Floats:
        whole = self.project(problem, linear, len(problem.y))
        if linear.all():
            return _best(*descend(whole, np.zeros((1, len(linear))), *_NO_DESCENT), 1)
        few = self.project(problem, linear, _SEARCH_ROWS)
        found = np.vstack([self.explore(few, hints), hints])
        if len(problem.y) > _SEARCH_ROWS:
            more = self.project(problem, linear, _CHECK_ROWS)
            found = _best(*descend(more, found, *_CHECK), _FINALISTS // 2)
        from_user = self.from_start(few)
        found = np.vstack([from_user, found])
        if not len(found):
            return found
        values, cost = descend(whole, found, *_POLISH)
        if np.isinf(cost.min()):
            return values[:0]
        first = _ties(problem, cost, cost.min()).argmax()
        chosen = values[first]
        if first >= len(from_user):  # what the user's start led to keeps its signs
            chosen = _without_minus(whole, chosen, cost.min())
        return np.vstack([chosen, _best(values, cost, _FINALISTS)])

    def from_start(self, projection: Projection) -> Floats:
        """Where the user's `start` leads, with the coefficients that it leaves out drawn."""
        problem = projection.problem
        if not self.start:
            return np.empty((0, len(problem.coefficients)))
        starts = draw_starts(problem, _DRAWS_AROUND_USERS_START, self.generator)
        for name, value in self.start.items():
            starts[:, problem.coefficients.index(name)] = value
        return _best(*descend(projection, np.unique(starts, axis=0), *_FROM_USERS_START), 1)

    def explore(self, projection: Projection, hints: Floats) -> Floats:
        """Rounds of fresh starts and of variations on the best so far, until some rounds gain nothing."""
        searched = int(projection.searched.sum())
        width = min(_STARTS_PER_COEFFICIENT * searched, _MOST_STARTS)
        patience = min(searched - 1, _MOST_IDLE_ROUNDS)
        found = [hints]
        least = np.inf
        idle = 0
        leaders = hints
        for _ in range(_MOST_ROUNDS):
            starts = self.screened(projection, leaders[:0], width)
            if len(leaders):
                starts = np.vstack([starts[::2], self.screened(projection, leaders, width // 2)])
            if len(starts):
                found.append(_race(projection, starts))
            pool = np.vstack(found)
            if not len(pool):
                continue
            cost = projection.at(pool, with_gradient=False).cost
            leaders = _best(pool, cost, _FINALISTS)
            gained = cost.min() < least * (1 - _GAIN) - _rounding(projection.problem)
            idle = 0 if gained else idle + 1
            least = cost.min()
            if idle >= patience:
                break
        if not len(leaders):
            return leaders
        if is_periodic(projection.problem.root):
            leaders[0] = self.without_aliases(projection, leaders[0], width)
        return leaders

    def without_aliases(self, projection: Projection, values: Floats, width: int) -> Floats:
        """On evenly spaced rows, ever faster waves fit exactly as well. The slowest is least touchy."""
        problem = projection.problem
        for _ in range(2 * projection.searched.sum()):
            starts = np.vstack([values, self.screened(projection, values[None], width)])
            found, cost = descend(projection, starts, *_AMONG_ALIASES)
            equals = found[_ties(problem, cost, cost.min(), _SAME_OPTIMUM)]
            values = min(equals, key=lambda each: np.abs(problem.jacobian(each) * each).sum())
        return values

    def screened(self, projection: Projection, parents: Floats, count: int) -> Floats:
        """The most promising of many draws, and some others. With `parents`, only a few values are new."""
        draws = draw_starts(projection.problem, _DRAWS_PER_START * count, self.generator)
        if len(parents):
            # One searched coefficient is always fresh, and each other with a chance of one in their number.
            lots = np.where(projection.searched, self.generator.random(draws.shape), np.inf)
            fresh = (lots == lots.min(axis=1, keepdims=True)) | (lots < 1 / projection.searched.sum())
            # Squaring favours the better parents, which come first.
            favoured = (self.generator.random(len(draws)) ** 2 * len(parents)).astype(int)
            draws = np.where(fresh, draws, parents[favoured])
        cost = projection.at(draws, with_gradient=False).cost
        promising = cost.argsort(kind="stable")[: count // 2]
        others = np.setdiff1d(np.flatnonzero(np.isfinite(cost)), promising)[: count // 2]
        return draws[np.concatenate([promising, others])]


def _race(projection: Projection, starts: Floats) -> Floats:
    """Descend in stages, dropping the worse half or more after each."""
    entered = len(starts)
    for effort, one_in in _RACE:
        survivors = entered // one_in if one_in else 0
        if len(starts):
            starts = _best(*descend(projection, starts, *effort), max(survivors, _FINALISTS))
    return starts


def _best(values: Floats, cost: Floats, count: int) -> Floats:
    """A point for each of the best optima. Where several reached one, that with the most ordinary numbers."""
    order = cost.argsort(kind="stable")[: np.isfinite(cost).sum()]
    distinct = np.diff(cost[order], prepend=-np.inf) > _SAME_OPTIMUM * cost[order]
    oddness = np.abs(np.log(np.abs(values[order]))).sum(axis=1).round()
    return values[order[np.lexsort((oddness, distinct.cumsum()))][distinct][:count]]


def _rounding(problem: Problem) -> float:
    """A sum of squares that is only the noise of the arithmetic."""
    return _ROUNDING * float(problem.weights @ problem.y**2)


def _ties(problem: Problem, cost: Floats, least: float, within: float = _TIE) -> Mask:
    return cost <= least * (1 + within) + _rounding(problem)


def _without_minus(projection: Projection, values: Floats, cost: float) -> Floats:
    """A coefficient whose sign makes no difference, such as s in (x/s)^2, is given as positive."""
    problem = projection.problem
    for index in np.flatnonzero(projection.searched & (values < 0) & (-values <= problem.upper)):
        flipped = values.copy()
        flipped[index] *= -1
        trial = projection.at(flipped[None], with_gradient=False)
        if _ties(problem, trial.cost, cost)[0]:
            values = trial.values[0]
    return values


def _subsample(problem: Problem, count: int, generator: np.random.Generator) -> Ints:
    """Random rows, and the extremes: those are where a formula stops being defined, and they pull hardest."""
    columns = (*problem.columns.values(), problem.y)
    extremes = [pick(column) for column in columns for pick in (np.argmin, np.argmax)]
    return np.union1d(generator.choice(len(problem.y), count, replace=False), extremes)
