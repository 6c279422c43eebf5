"""One curve on its samples: the least-squares optimum always, and the entry's optimizer if it has one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from geoml.arrays import Floats, Mask
from geoml.errors import FitError, listed
from geoml.formula import Formula, parse, to_text
from geoml.models.base import Sample
from geoml.models.curves.forms import Curve
from geoml.models.curves.least_squares import UndefinedError, least_squares
from geoml.models.curves.objectives import (
    CurveObjective,
    GeneralObjective,
    GrowthObjective,
    LinearObjective,
    LogLinearObjective,
)
from geoml.models.curves.problem import Problem
from geoml.models.curves.projection import linear_coefficients
from geoml.models.curves.settings import CurveParams
from geoml.optimizers.record import SearchRecord, direct_record
from geoml.optimizers.search import minimize

_LARGEST = 1e250
_FELT = 1e-3  # a coefficient reaches a row where it has this share of its largest effect
_ROWS_OF_A_SPIKE = 2
_LOST = "the optimizer ended on coefficients that are beyond the numbers that can be stored"


@dataclass(frozen=True)
class Solution:
    params: CurveParams
    curve: Curve
    sample: Sample
    problem: Problem  # in the target's own units
    values: Floats
    searches: tuple[SearchRecord, ...]

    @property
    def log(self) -> bool:
        return self.params.loss == "log"

    @property
    def minimised(self) -> Problem:
        return self.problem.in_logs() if self.log else self.problem

    def with_numbers(self, values: Floats) -> Formula:
        return self.curve.formula.with_numbers(dict(zip(self.curve.coefficients, values, strict=True)))


def solve_exactly(params: CurveParams, curve: Curve, sample: Sample) -> Solution:
    problem = _problem(params, curve, sample)
    log = params.loss == "log"
    count = len(curve.coefficients)
    if sample.whole and len(sample.y) <= count:
        raise FitError(f"{count} coefficients need more rows than {len(sample.y)}")
    if log and (sample.y <= 0).any():
        raise FitError(f"loss: log needs {sample.target} above 0, unlike {rows_text(sample, sample.y <= 0)}")
    try:
        optimum = least_squares(problem, log, params.start, sample.seed)
    except UndefinedError as error:
        raise FitError(_undefined(curve, sample, problem, error.rows, log)) from None
    solution = Solution(params, curve, sample, problem, optimum.values, ())
    if not count:
        return solution
    _refuse_overflow(solution)
    rmse = float(solution.minimised.rmse_at(optimum.values))
    return replace(solution, searches=(direct_record(params.formula, rmse, optimum.evaluations),))


def _refuse_overflow(solution: Solution) -> None:
    """a*exp(b*day) with days near 45,000 needs an `a` too small to store, so the search stops short."""
    sizes = np.abs(solution.values)
    extreme = (sizes > _LARGEST) | ((sizes > 0) & (sizes < 1 / _LARGEST))
    if not extreme.any():
        return
    effects = np.abs(solution.problem.pooled().jacobian(solution.values)[:, extreme])
    # A term that has narrowed to a row or two has nothing more to gain.
    rows_reached = (effects > _FELT * effects.max(axis=0)).sum(axis=0)
    if (rows_reached > _ROWS_OF_A_SPIKE).any():
        raise FitError(
            f"{solution.curve.coefficients[extreme.argmax()]} is beyond the numbers that can be stored. "
            "Measure the input from a nearer origin, as in a*exp(b*(day - 45000))"
        )


def search(references: Sequence[Solution]) -> list[Solution | FitError]:
    """The optimizer's own answers, on all samples in one batch."""
    objective = objective_of(references)

    def rmse(points: Floats) -> Floats:
        by_problem = points.reshape(len(references), -1, objective.dimensions)
        return objective.rmse(by_problem).reshape(points.shape[:2])

    seeds = [each.sample.seed for each in references]
    found = minimize(rmse, objective.dimensions, references[0].sample.optimizer, seeds)
    solutions: list[Solution | FitError] = []
    for index, each in enumerate(references):
        record = found.record(index, each.params.formula, each.searches[0].best_known)
        values = each.values
        if not record.fell_back:
            values = objective.coefficients(index, found.best(index))
        if np.isfinite(each.minimised.rmse_at(values)):
            solutions.append(replace(each, values=values, searches=(record,)))
        else:
            solutions.append(FitError(_LOST))
    return solutions


class _LogGrowthObjective(LinearObjective):
    """Under `loss: log`, a exp(b t) is the straight line ln a + b t."""

    def coefficients(self, index: int, point: Floats) -> Floats:
        intercept, rate = super().coefficients(index, point)
        return np.array([np.exp(intercept), rate])


def objective_of(references: Sequence[Solution]) -> CurveObjective:
    """The cheapest objective that suits the formula. The special ones know no bounds."""
    first = references[0]
    minimised = [each.minimised.pooled() for each in references]
    if not first.problem.bounded.any():
        if linear_coefficients(first.problem).all():
            plain = [each.problem.pooled() for each in references]
            return LogLinearObjective(plain, minimised) if first.log else LinearObjective(plain)
        if growth := _growth_objective(first, minimised):
            return growth
    return GeneralObjective(minimised, [each.sample.seed for each in references])


def _growth_objective(first: Solution, minimised: Sequence[Problem]) -> CurveObjective | None:
    """`exponential` is a exp(b t) with t = x, and `power` is the same with t = ln x."""
    if first.params.formula not in ("power", "exponential"):
        return None
    columns = [problem.columns[first.curve.columns[0]] for problem in minimised]
    if first.params.formula == "power":
        columns = [np.log(column) for column in columns]
    if not all(np.isfinite(t).all() for t in columns):
        return None
    line = parse("a + b*t").root
    over_t = [
        replace(problem, root=line, coefficients=("a", "b"), columns={"t": t})
        for problem, t in zip(minimised, columns, strict=True)
    ]
    return _LogGrowthObjective(over_t) if first.log else GrowthObjective(over_t, "t")


def _problem(params: CurveParams, curve: Curve, sample: Sample) -> Problem:
    columns = {name: sample.X[:, sample.names.index(name)].astype(float) for name in curve.columns}
    bounds = [params.bounds.get(name, (None, None)) for name in curve.coefficients]
    ends = np.array(bounds, dtype=float).reshape(-1, 2)
    lower, upper = np.where(np.isnan(ends), [-np.inf, np.inf], ends).T
    return Problem(
        curve.formula.root, curve.coefficients, columns, sample.y, lower, upper, np.ones(len(sample.y))
    )


def rows_text(sample: Sample, chosen: Mask) -> str:
    noun = "rows" if chosen.sum() > 1 else "row"
    return f"{noun} {listed(sample.rows[chosen])}"


def _undefined(curve: Curve, sample: Sample, problem: Problem, rows: Mask, log: bool) -> str:
    text = to_text(curve.formula)
    if not rows.any():
        return f"no coefficients were found for which {text} has a finite error; try bounds or a start"
    example = ", ".join(f"{name} = {problem.columns[name][rows][0]:g}" for name in curve.columns)
    place = rows_text(sample, rows)
    if example:
        place += f" (the first has {example})" if rows.sum() > 1 else f" ({example})"
    lacking = "positive value, which loss: log needs," if log else "value"
    return f"{text} has no {lacking} on {place}"
