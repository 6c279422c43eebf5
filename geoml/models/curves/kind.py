"""The kind `curve`: a named form or any formula, fitted by least squares or by a metaheuristic."""

from collections.abc import Sequence
from types import MappingProxyType

import numpy as np

from geoml.arrays import sample_rows
from geoml.columns import Column
from geoml.data.parsing.names import Loosely
from geoml.errors import FitError, listed
from geoml.evaluation.linearised import Linearisation, LinearisedFit
from geoml.evaluation.trends import swept
from geoml.formula import to_text
from geoml.models.base import Fit, Kind, Sample, Shape
from geoml.models.curves import tables
from geoml.models.curves.categories import as_columns, category_mistakes, parse_with_categories
from geoml.models.curves.fitting import Solution, search, solve_exactly
from geoml.models.curves.forms import FORMS, Curve, column_for, likely_slips, resolve
from geoml.models.curves.inference import infer
from geoml.models.curves.mistakes import curve_mistakes, possible_columns
from geoml.models.curves.model_factor import fit_model_factor
from geoml.models.curves.settings import CurveParams
from geoml.optimizers import ALGORITHMS
from geoml.optimizers.settings import OptimizerSettings
from geoml.predictors.formula import Expression

_MOST_SWEEPS = 200
_SWEEP_POINTS = 101
_ROUNDING = 1e-10  # of the largest result

# Rough times in seconds, which only put the longest fits first.
_NAMED_FIT = 0.02
_FREE_FIT = 0.1
_ROWS_THAT_DOUBLE_A_FIT = 5000
_OPTIMIZER_ROUND = 3e-5
_NAMED_EVALUATION = 2e-7  # from sums over the rows
_FREE_EVALUATION = 2e-6
_FREE_EVALUATION_PER_ROW = 6e-9


class CurveKind(Kind[CurveParams]):
    Params = CurveParams
    title = "curve fit"
    takes_transform = False
    trained_as_written = True
    log_defaults = MappingProxyType({"loss": "log"})
    obeys_trends = True  # a fit that goes against one fails
    least_rows = 2

    def batches_folds(self, shape: Shape) -> bool:
        return True

    def seconds(self, group: Sequence[CurveParams], shape: Shape) -> float:
        fits = sum(_NAMED_FIT if params.formula in FORMS else _FREE_FIT for params in group)
        return fits * (1 + shape.rows / _ROWS_THAT_DOUBLE_A_FIT)

    def search_seconds(
        self, group: Sequence[CurveParams], shape: Shape, optimizer: OptimizerSettings
    ) -> float:
        if optimizer.name == "auto":
            return 0.0
        budget = ALGORITHMS[optimizer.name].budget(optimizer)
        free = _FREE_EVALUATION + _FREE_EVALUATION_PER_ROW * shape.rows
        # A correlation with a citation has, as a rule, no coefficient to search for.
        searched = [params for params in group if not params.citation]
        costs = [_NAMED_EVALUATION if params.formula in FORMS else free for params in searched]
        rounds = budget.evaluations / budget.population
        return sum(
            _OPTIMIZER_ROUND * rounds + cost * budget.evaluations * optimizer.repeats for cost in costs
        )

    def columns_named(self, params: CurveParams) -> set[str]:
        categories = parse_with_categories(params.formula)[1].values()
        return {name for _, name in possible_columns(params)} | {category.column for category in categories}

    def problems(self, params: CurveParams, inputs: Sequence[Column], target: Column) -> list[str]:
        numeric = [column.name for column in inputs if column.levels is None]
        if mistakes := list(category_mistakes(parse_with_categories(params.formula)[1], inputs)):
            return mistakes
        return curve_mistakes(params, [column.name for column in inputs], numeric, target.name)

    def fit(self, group: Sequence[CurveParams], samples: Sequence[Sample]) -> list[list[Fit | FitError]]:
        return [_fit_all(params, samples) for params in group]


@np.errstate(all="ignore")  # an undefined value is an answer here, and is dealt with where it matters
def _fit_all(params: CurveParams, samples: Sequence[Sample]) -> list[Fit | FitError]:
    outcomes = [_least_squares_solution(params, sample) for sample in samples]
    solved = [each for each in outcomes if isinstance(each, Solution)]
    if solved and len(solved[0].values) and samples[0].optimizer.name != "auto":
        searched = iter(search(solved))
        outcomes = [next(searched) if isinstance(each, Solution) else each for each in outcomes]
    return [_fit(each) if isinstance(each, Solution) else each for each in outcomes]


def _least_squares_solution(params: CurveParams, sample: Sample) -> Solution | FitError:
    numeric = [name for name, level in zip(sample.names, sample.levels, strict=True) if level is None]
    mistakes = curve_mistakes(params, sample.names, numeric, sample.target)
    curve = resolve(params.formula, params.x, sample.names, numeric)
    if mistakes or curve is None:
        return FitError(" ".join(mistakes))
    curve, sample = _with_categories(params, curve, sample)
    columns = [*numeric, sample.target]
    valid = {column_for(Loosely(name), columns): ends for name, ends in params.valid.items()}
    try:
        return solve_exactly(params.model_copy(update={"valid": valid}), curve, sample)
    except FitError as error:
        return error


def _with_categories(params: CurveParams, curve: Curve, sample: Sample) -> tuple[Curve, Sample]:
    formula, sample, comparisons = as_columns(curve.formula, parse_with_categories(params.formula)[1], sample)
    columns = tuple(name for name in formula.names if name not in curve.coefficients)
    return Curve(formula, columns, curve.coefficients, comparisons), sample


def _fit(solution: Solution) -> Fit | FitError:
    curve = solution.curve
    sample = solution.sample
    columns = {name: sample.names.index(name) for name in curve.columns}
    predictor = Expression(to_text(solution.with_numbers(solution.values)), columns)
    if not sample.whole:
        return Fit(predictor, len(solution.values))
    if against := _against_trends(predictor, sample):
        return FitError(f"{predictor.text} goes against dataset.trends in {listed(against)}")
    inference = infer(solution.minimised, solution.values, sample.blocks, sample.grouped)
    notices = tables.curve_notices(solution, inference)
    if solution.params.formula not in FORMS:
        notices = likely_slips(curve, [*sample.names, sample.target]) + notices
    left_out = inference.left_out
    if solution.log and left_out is not None:
        left_out = np.exp(left_out)
    if curve.coefficients:
        coefficients = dict(zip(curve.coefficients, solution.values.tolist(), strict=True))
        linearisation = Linearisation(to_text(curve.formula), coefficients, columns, solution.log)
        linearised = LinearisedFit(linearisation, inference.covariance)
    else:
        linearised = fit_model_factor(predictor.predict(sample.X), sample)
    return Fit(
        predictor,
        len(solution.values),
        notices=tuple(f"{solution.params.formula}: {text}" for text in notices),
        searches=solution.searches,
        tables={
            "coefficients": tables.coefficient_rows(solution, inference),
            "equations": [tables.equation_row(solution, inference)],
            "robustness": tables.robustness_rows(solution),
        },
        left_out=left_out,
        linearised=linearised,
    )


def _against_trends(predictor: Expression, sample: Sample) -> list[str]:
    """The inputs along which the formula reverses, when each crosses its range from the rows."""
    rows = sample.X[sample_rows(len(sample.X), _MOST_SWEEPS)]
    against = []
    for index in np.flatnonzero(sample.trends).tolist():
        values = np.linspace(sample.X[:, index].min(), sample.X[:, index].max(), _SWEEP_POINTS)
        points = swept(rows, index, values)
        heights = sample.trends[index] * predictor.predict(points).reshape(len(rows), -1)
        if (np.diff(heights) < -_ROUNDING * np.abs(sample.y).max()).any():
            against.append(sample.names[index])
    return against


KIND = CurveKind()
