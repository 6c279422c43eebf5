"""A power law or a line for hand calculation, in closed form, so that a study can afford many.

on the log scale:   y = a * x1^b1 * x2^b2 ...   with exp(b * x) for an input that is not always positive
otherwise:          y = a + b1 * x1 + b2 * x2 ...
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from geoml.arrays import Floats, Ints
from geoml.elimination import backward_elimination
from geoml.evaluation.covariance import Decomposition
from geoml.evaluation.left_out import can_spare_every_block, left_out_residuals
from geoml.formula import parse, quote
from geoml.predictors.standard import standardised
from geoml.wording import compact

_MOST_TERMS = 4
_BLOCKS_A_COEFFICIENT = 2
_NEARLY_AS_GOOD = 1.02  # times the least error
_RIDGE = 1e-8  # for inputs that follow from one another, as PI does from LL and PL
_DIGITS = 4
_MOST_DIGITS = 17
_ROUNDING_ERROR = 0.02  # of the RMSE


@dataclass(frozen=True)
class HandEquation:
    expression: str
    rmse: float  # with each block left out in turn
    validity: str


def fit_hand_equation(
    columns: Mapping[str, Floats], y: Floats, blocks: Ints, log: bool
) -> HandEquation | None:
    """`y` is on the study's scale. None where there is no input, or too few blocks to test an equation on.

    Backward elimination proposes a fit of each length, and the shortest that is nearly the best is taken.
    """
    names = [name for name, values in columns.items() if len(values) and np.ptp(values) > 0]
    if not names:
        return None
    is_power = {name: log and bool(columns[name].min() > 0) for name in names}
    terms = np.column_stack([np.log(columns[name]) if is_power[name] else columns[name] for name in names])
    standard = np.column_stack([standardised(values)[0] for values in (*terms.T, y)])
    most_terms = min(_MOST_TERMS, len(np.unique(blocks)) // _BLOCKS_A_COEFFICIENT - 1)
    errors = {
        tuple(step.columns): _left_out_rmse(terms[:, step.columns], y, blocks)
        for step in backward_elimination(standard.T @ standard, list(range(len(names))), len(names), _RIDGE)
        if len(step.columns) <= most_terms
    }
    least = min(errors.values(), default=np.inf)
    if least == np.inf:
        return None
    kept = min((used for used, error in errors.items() if error <= _NEARLY_AS_GOOD * least), key=len)
    design = np.column_stack([np.ones(len(y)), terms[:, kept]])
    coefficients = np.linalg.lstsq(design, y)[0]
    used = {names[index]: is_power[names[index]] for index in kept}
    for digits in range(_DIGITS, _MOST_DIGITS):
        expression = _written(coefficients, used, log, digits)
        values = parse(expression).evaluate(columns)
        change = (np.log(values) if log else values) - design @ coefficients
        if np.abs(change).max() <= _ROUNDING_ERROR * errors[kept]:
            break
    ranges = (f"{name} {compact(columns[name].min())} to {compact(columns[name].max())}" for name in used)
    return HandEquation(expression, errors[kept], "; ".join(ranges))


def _left_out_rmse(terms: Floats, y: Floats, blocks: Ints) -> float:
    basis = Decomposition.of(np.column_stack([np.ones(len(y)), terms])).basis
    if not can_spare_every_block(basis, blocks):
        return np.inf
    residuals = left_out_residuals(basis, y - basis @ (basis.T @ y), blocks)
    return float(np.sqrt(np.mean(residuals**2)))


def _written(coefficients: Floats, is_power: Mapping[str, bool], log: bool, digits: int) -> str:
    text = f"{np.exp(coefficients[0]) if log else coefficients[0]:.{digits}g}"
    for slope, name in zip(coefficients[1:], is_power, strict=True):
        if is_power[name]:
            text += f" * {quote(name)}^{slope:.{digits}g}"
        elif log:
            text += f" * exp({slope:.{digits}g} * {quote(name)})"
        else:
            text += f" {'-' if slope < 0 else '+'} {abs(slope):.{digits}g} * {quote(name)}"
    return text
