"""The best equation that can be checked by hand: a sum of terms or a product of powers."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Literal

import numpy as np
from pydantic import Field

from geoml.errors import FitError, listed
from geoml.formula import quote
from geoml.formula.text import number_text, quote_text
from geoml.models.base import Fit, Kind, Row, Sample, Shape
from geoml.models.equation_text import EXACT_DIGITS, range_text, shortest
from geoml.models.linear.inference import linearised_fit
from geoml.models.linear.laws import Law, fit_log_line, fit_products, fit_sum
from geoml.settings import Settings
from geoml.wording import significant

# The natural logarithm of a factor that is too large or small to work with by hand.
_STEEP = 20
_REPRODUCED = 1e-4  # rounding may move a product by this share of itself, and a sum by this of the mean
# A rough time in seconds, which only puts the longest fits first.
_SECONDS = 0.01
_SECONDS_PER_CELL = 1e-6
# On a logarithmic scale, the laws of each form: with the inputs as they are, as logarithms, or as either.
_LOGGED_INPUTS = {"linear": [[False]], "power": [[True]], "auto": [[False], [True], [False, True]]}


class EquationParams(Settings):
    form: Literal["auto", "linear", "power"] = Field(
        "auto", description="A sum of terms, a product of powers, or whichever predicts left-out rows better."
    )
    max_terms: int = Field(12, ge=1, le=50, description="Inputs and categories in the equation at most.")


class EquationKind(Kind[EquationParams]):
    Params = EquationParams
    title = "a linear or power-law equation with stepwise choice of terms"
    takes_transform = False
    least_rows = 2

    def seconds(self, group: Sequence[EquationParams], shape: Shape) -> float:
        return _SECONDS + _SECONDS_PER_CELL * shape.rows * shape.columns

    def fit_one(self, params: EquationParams, sample: Sample) -> Fit:
        law = min(_laws(params, sample), key=lambda law: _left_out_error(law, sample))
        coefficients = len(law.line.slopes) + 1
        if not sample.whole:
            return Fit(law.predictor, coefficients)
        return Fit(
            law.predictor,
            coefficients,
            tables={"equations": [_row(law, sample)]},
            left_out=law.left_out,
            linearised=None if sample.grouped else linearised_fit(law, sample),
        )


def _left_out_error(law: Law, sample: Sample) -> float:
    if sample.log:
        return float(np.sum(np.log(law.left_out / sample.y) ** 2))
    unit = np.abs(sample.y).max() or 1.0  # so that no square overflows
    return float(np.sum(((law.left_out - sample.y) / unit) ** 2))


def _laws(params: EquationParams, sample: Sample) -> list[Law]:
    if sample.log:
        return [fit_log_line(sample, params.max_terms, logged) for logged in _LOGGED_INPUTS[params.form]]
    never_negative = bool(sample.y.min() >= 0)
    laws = []
    if params.form != "power":
        laws.append(fit_sum(sample, params.max_terms, never_negative))
    if params.form != "linear" and never_negative and sample.y.any():
        laws += fit_products(sample, params.max_terms)
    if not laws:
        cause = "does not settle on these rows" if never_negative else f"cannot give {sample.y.min():g}"
        raise FitError(f"A product of powers {cause}. Use form: linear.")
    return laws


def _row(law: Law, sample: Sample) -> Row:
    return {
        "formula": "power" if law.is_product else "linear",
        "expression": _expression(law, sample, EXACT_DIGITS),
        "equation": f"{sample.target} = {_rounded(law, sample)}",
        "coefficients": len(law.line.slopes) + 1,
        "validity": "; ".join(dict.fromkeys(_range_text(sample, column) for column in law.encoding.source)),
    }


def _rounded(law: Law, sample: Sample) -> str:
    inputs: dict[str, Any] = {}
    for name, level, column in zip(sample.names, sample.levels, sample.X.T, strict=True):
        if level is None:
            inputs[name] = column
        else:  # from its indicators back to a column of text
            inputs[name] = np.where(column > 0, level, inputs.get(name, ""))
    exact = law.predictor.predict(sample.X)
    size = exact if law.is_product else np.abs(sample.y).mean()
    return shortest(partial(_expression, law, sample), inputs, exact, _REPRODUCED * size)


def _range_text(sample: Sample, column: int) -> str:
    name = sample.names[column]
    if sample.levels[column] is None:
        return range_text(name, sample.X[:, column].min(), sample.X[:, column].max())
    levels = [level for source, level in zip(sample.names, sample.levels, strict=True) if source == name]
    return f"{name} one of {listed(levels, 20)}"


def _expression(law: Law, sample: Sample, digits: int) -> str:
    def number(value: float) -> str:
        return number_text(significant(value, digits))

    if law.is_product:
        return _product(law, sample, number)
    text = number(law.line.intercept)
    for column, slope in zip(law.encoding.source, law.line.slopes, strict=True):
        sign = "-" if slope < 0 else "+"
        text += f" {sign} {number(abs(slope))}*{_input(sample, column)}"
    floored = law.scale.nonnegative and len(law.line.slopes)
    return f"max(0, {text})" if floored else text


def _product(law: Law, sample: Sample, number: Callable[[float], str]) -> str:
    factors = []
    log_constant = law.line.intercept
    terms = zip(law.encoding.source, law.encoding.log_shift, law.line.slopes, strict=True)
    for column, shift, slope in terms:
        value = _input(sample, column)
        if sample.levels[column] is not None:
            factors.append(f"{number(np.exp(slope))}^{value}")
            continue
        is_power = not np.isnan(shift)
        median = float(np.quantile(sample.X[:, column], 0.5, method="lower"))
        if is_power:
            median += shift
            value = f"({value} + {number(shift)})" if shift else value
        # A steep factor, as of an input with a narrow range, is taken relative to its median.
        log_at_median = slope * (np.log(median) if is_power else median)
        if abs(log_at_median) > _STEEP:
            log_constant += log_at_median
            sign = "+" if median < 0 else "-"
            value = f"({value}/{number(median)})" if is_power else f"({value} {sign} {number(abs(median))})"
        if not is_power:
            factors.append(f"exp({number(slope)}*{value})")
        elif slope < 0:
            factors.append(f"{value}^({number(slope)})")
        else:
            factors.append(f"{value}^{number(slope)}")
    return " * ".join([number(np.exp(log_constant)), *factors])


def _input(sample: Sample, column: int) -> str:
    name = quote(sample.names[column])
    level = sample.levels[column]
    return name if level is None else f"({name} == {quote_text(level)})"


KIND = EquationKind()
