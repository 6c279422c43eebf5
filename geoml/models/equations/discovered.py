"""A discovered equation as a fit, with its front and the tables that describe it."""

import json
from dataclasses import replace

import numpy as np

from geoml.arrays import Floats
from geoml.data.parsing.names import columns_meant
from geoml.evaluation.covariance import Decomposition
from geoml.evaluation.left_out import left_out_residuals
from geoml.evaluation.linearised import Linearisation, LinearisedFit
from geoml.formula import Formula, to_text
from geoml.formula.tree import Apply, Name, Node, Number, Text, substitute
from geoml.models.base import Alternative, Fit, Row, Sample
from geoml.models.curves.problem import Problem
from geoml.models.equation_text import without_leading_minus
from geoml.models.equations.description import charged_for_choosing, input_names, input_rows, validity
from geoml.models.equations.finishing import polished, problem_of, with_few_digits, with_floor
from geoml.models.equations.form import Batch
from geoml.models.equations.laws import FLOOR_RATIO
from geoml.models.equations.search import Found, Front, search
from geoml.models.equations.writing import Written, write
from geoml.predictors.formula import Expression


def discover(sample: Sample, max_size: int, max_inputs: int, beam: int) -> Fit:
    front = search(sample, max_size, max_inputs, beam)
    draft = _written(front.chosen, front)
    problem = problem_of(draft, front, slice(None))
    chosen = _finished(polished(draft, problem, front), problem, front)
    equations = _equations_by_size(front, chosen)
    columns = sorted(chosen.columns.values())
    least = sample.X.min(axis=0)
    fit = Fit(
        _predictor(chosen, least),
        len(chosen.values),
        alternatives=tuple(Alternative(size, _predictor(each, least)) for size, each in equations.items()),
        chosen_inputs=input_names(sample, columns),
    )
    if not sample.whole:
        return fit
    row = {
        "formula": "discovered",
        **_texts(chosen, sample),
        "coefficients": len(chosen.values),
        "validity": validity(sample, columns),
        "curve": _curve_params(chosen, sample),
    }
    tables: dict[str, list[Row]] = {
        "equations": [row],
        "front": [_texts(each, sample) | {"delivered": each is chosen} for each in equations.values()],
        "equation_inputs": input_rows(sample, columns),
    }
    notices = _doubtful_signs(front) if beam > 1 else ()  # a narrow search is not meant for print
    measured = problem.take(np.arange(len(sample.y)))
    return _with_errors(replace(fit, tables=tables, notices=notices), chosen, measured, sample)


def _doubtful_signs(front: Front) -> tuple[str, ...]:
    """The rows alone cannot say whether an input that offsets another, or itself, has its true sign."""
    fitted = front.chosen.fitted
    inputs = front.criterion.library.inputs
    batch = Batch([fitted.draft], front.criterion.library)
    directions = batch.directions(fitted.amplitudes[None], batch.start)
    offsets = (
        f"It acts against its own correlation with {inputs.sample.target}, and offsets an input that it "
        "moves with."
    )
    doubts = {
        offsets: inputs.only_offsets(directions.rises, directions.falls),
        "It acts in opposite ways in different terms, so its effect may turn round.": directions.cancels,
    }
    return tuple(
        f"Check the sign of {name}. {reason} If you know its direction, declare it in dataset.trends."
        for reason, doubted in doubts.items()
        for name in input_names(inputs.sample, np.flatnonzero(doubted).tolist())
    )


def _written(found: Found, front: Front) -> Written:
    criterion = front.criterion
    return write(
        found.fitted, criterion.library, criterion.rows.unit, criterion.log, criterion.max_size - found.size
    )


def _finished(written: Written, problem: Problem, front: Front) -> Written:
    """Rounded and floored. The search leaves room for the floor, except where only the refit calls for it."""
    rounded = with_few_digits(written, problem)
    floored = with_floor(rounded, front)
    fits = _size(floored, front.criterion.library.inputs.sample) <= front.criterion.max_size
    return floored if fits else rounded


def _equations_by_size(front: Front, chosen: Written) -> dict[int, Written]:
    """Those beside the chosen one are rounded only where they will be printed."""
    inputs = front.criterion.library.inputs
    equations = {}
    for found in reversed(front.points):  # so that of two that tidy to one size, the simpler form stays
        if found is front.chosen:
            continue
        written = _written(found, front)
        if inputs.sample.whole:
            written = _finished(written, problem_of(written, front, inputs.rows), front)
            equations[_size(written, inputs.sample)] = written
        else:
            equations[found.size] = written
    equations[_size(chosen, inputs.sample)] = chosen
    return dict(sorted(equations.items()))


def _predictor(written: Written, least: Floats) -> Expression:
    """Where a new 0 could leave it undefined, an input is held at a share of its `least` value."""
    held: dict[str, Node] = {
        name: Apply("max", (Name(name), Number(float(least[column]) / FLOOR_RATIO)))
        for name, column in written.columns.items()
        if least[column] >= 0  # of one with negative values, only the square is taken
    }

    def guarded(node: Node) -> Node:
        match node:
            case Apply("ln" | "sqrt" as function, (operand,)):
                return Apply(function, (substitute(operand, held),))
            case Apply("^", (base, power)):
                return Apply("^", (substitute(base, held), power))
            case Apply("/", (above, below)):
                return Apply("/", (guarded(above), substitute(below, held)))
            case Apply(operator, operands):
                return Apply(operator, tuple(map(guarded, operands)))
        return node

    return Expression(to_text(Formula(guarded(written.with_numbers.root))), written.columns)


def _in_users_names(formula: Formula, written: Written, sample: Sample) -> Formula:
    meanings: dict[str, Node] = {}
    for name, column in written.columns.items():
        meanings[name] = Name(sample.names[column])
        if (level := sample.levels[column]) is not None:
            meanings[name] = Apply("==", (meanings[name], Text(level)))
    return Formula(substitute(formula.root, meanings))


def _size(written: Written, sample: Sample) -> int:
    return _in_users_names(written.with_numbers, written, sample).size


def _texts(written: Written, sample: Sample) -> dict[str, object]:
    formula = _in_users_names(written.with_numbers, written, sample)
    text = to_text(formula)
    return {
        "expression": without_leading_minus(text),
        "equation": f"{sample.target} = {text}",
        "size": formula.size,
    }


def _curve_params(written: Written, sample: Sample) -> str:
    """The `params` of a `curve` that fits the same form, with names that no column answers to."""
    prefix = "c"
    numbers = range(1, len(written.values) + 1)
    while any(columns_meant(f"{prefix}{number}", [*sample.names, sample.target]) for number in numbers):
        prefix += "c"
    names = [f"{prefix}{number}" for number in numbers]
    renamed = Formula(substitute(written.root, dict(zip(written.names, map(Name, names), strict=True))))
    formula = to_text(_in_users_names(renamed, written, sample))
    start = dict(zip(names, written.values.tolist(), strict=True))
    return json.dumps({"formula": formula, "start": start}, ensure_ascii=False)


def _with_errors(fit: Fit, written: Written, problem: Problem, sample: Sample) -> Fit:
    """With each row as it would be predicted without its block, and the covariance of the coefficients."""
    residuals = problem.y - problem.predict(written.values)
    root = Decomposition.of(problem.jacobian(written.values)).basis
    left_out = problem.y - left_out_residuals(root, residuals, sample.blocks)
    fit = replace(fit, left_out=np.exp(left_out) if sample.log else left_out)
    if sample.grouped:
        return fit
    coefficients = dict(zip(written.names, written.values.tolist(), strict=True))
    linearisation = Linearisation(to_text(Formula(written.root)), coefficients, written.columns, sample.log)
    linearised = LinearisedFit.of(linearisation, sample.X, residuals, None)
    return replace(fit, linearised=charged_for_choosing(linearised, sample, len(written.columns)))
