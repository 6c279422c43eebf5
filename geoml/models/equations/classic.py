"""The two classic forms, a sum of terms and a product of powers, as fits and as text."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from geoml.errors import FitError
from geoml.evaluation.linearised import Linearisation, LinearisedFit
from geoml.formula import parse, quote
from geoml.formula.text import number_text, quote_text
from geoml.models.base import Fit, Row, Sample
from geoml.models.equation_text import EXACT_DIGITS, shortest, without_leading_minus
from geoml.models.equations.description import charged_for_choosing, input_names, input_rows, validity
from geoml.models.equations.inputs import Inputs
from geoml.models.equations.laws import Law, fit_log_line, fit_products, fit_sum
from geoml.models.equations.writing import STEEP
from geoml.wording import significant

_ROUNDING = 0.1  # of the median residual: how far the printed equation may lie from it
_REPRODUCED = 1e-6  # the least scatter, as a share of the result
_LEAST_DIGITS = 2
# On a logarithmic scale, the laws of each form: with the inputs as they are, as logarithms, or as either.
_LOGGED_INPUTS = {"linear": [[False]], "power": [[True]], "classic": [[False], [True], [False, True]]}


def fit_classic(sample: Sample, form: str, most: int, max_size: int | None = None) -> Fit:
    law = best_law(sample, form, most, avoids_cancelling=max_size is not None)
    while max_size and parse(_expression(law, sample, EXACT_DIGITS), comparisons=True).size > max_size:
        law = best_law(sample, form, len(law.line.slopes) - 1, avoids_cancelling=True)
    columns = law.encoding.source.tolist()
    fit = Fit(law.predictor, len(columns) + 1, chosen_inputs=input_names(sample, columns))
    if not sample.whole:
        return fit
    return replace(
        fit,
        tables={"equations": [_row(law, sample)], "equation_inputs": input_rows(sample, columns)},
        left_out=law.left_out,
        linearised=None if sample.grouped else _linearised(law, sample),
    )


def best_law(sample: Sample, form: str, most: int, avoids_cancelling: bool) -> Law:
    """An input that goes against its trend, or cancels another, is withdrawn, and the choice is made anew."""
    inputs = Inputs(sample, np.arange(len(sample.y)))
    while True:
        law = min(_laws(sample, form, most), key=partial(_left_out_error, sample=sample))
        columns = np.arange(sample.X.shape[1])
        rises = np.isin(columns, law.encoding.source[law.line.slopes > 0])
        falls = np.isin(columns, law.encoding.source[law.line.slopes < 0])
        broken = np.flatnonzero(inputs.against_trends(rises, falls))
        if not len(broken) and avoids_cancelling:
            broken = np.flatnonzero(inputs.against_ties(rises, falls))
        if not len(broken):
            return law
        X = sample.X.copy()
        X[:, broken[np.abs(inputs.target_correlations[broken]).argmin()]] = 0
        sample = replace(sample, X=X)


def _left_out_error(law: Law, sample: Sample) -> float:
    if sample.log:
        return float(np.sum(np.log(law.left_out / sample.y) ** 2))
    unit = np.abs(sample.y).max() or 1.0  # so that no square overflows
    return float(np.sum(((law.left_out - sample.y) / unit) ** 2))


def _laws(sample: Sample, form: str, most: int) -> list[Law]:
    if sample.log:
        return [fit_log_line(sample, most, logged) for logged in _LOGGED_INPUTS[form]]
    never_negative = bool(sample.y.min() >= 0)
    laws = []
    if form != "power":
        laws.append(fit_sum(sample, most, never_negative))
    if form != "linear" and never_negative and sample.y.any():
        laws += fit_products(sample, most)
    if not laws:
        cause = "does not settle on these rows" if never_negative else f"cannot give {sample.y.min():g}"
        raise FitError(f"A product of powers {cause}. Use form: linear.")
    return laws


def _linearised(law: Law, sample: Sample) -> LinearisedFit:
    """A product is a line in logarithms. It may fit the mean, so its bias there leads back to the median."""
    columns = {f"z{index}": index for index in range(len(law.line.slopes))}
    slopes = {f"b{index}": float(slope) for index, slope in enumerate(law.line.slopes)}
    formula = " + ".join(["a", *map("*".join, zip(slopes, columns, strict=True))])
    line = law.line.predict(law.encoding.apply(sample.X))
    log = law.is_product and bool(sample.y.min() > 0)
    if law.is_product:
        formula = f"exp({formula})"
        residuals = np.log(sample.y) - line if log else sample.y - np.exp(line)
    else:
        residuals = sample.y - line
    linearisation = Linearisation(formula, {"a": law.line.intercept, **slopes}, columns, log, (law.encoding,))
    fit = LinearisedFit.of(linearisation, sample.X, residuals, None, bias=float(residuals.mean()))
    return charged_for_choosing(fit, sample, len(slopes))


def _row(law: Law, sample: Sample) -> Row:
    expression = _expression(law, sample, EXACT_DIGITS)
    return {
        "formula": "power" if law.is_product else "linear",
        "expression": without_leading_minus(expression),
        "equation": f"{sample.target} = {printed(law, sample)}",
        "size": parse(expression, comparisons=True).size,
        "coefficients": len(law.line.slopes) + 1,
        "validity": validity(sample, law.encoding.source.tolist()),
    }


def printed(law: Law, sample: Sample) -> str:
    """With the fewest digits that the scatter calls for. A product's scatter is a share of the result."""
    inputs: dict[str, Any] = {}
    for name, level, column in zip(sample.names, sample.levels, sample.X.T, strict=True):
        if level is None:
            inputs[name] = column
        else:  # from its indicators back to a column of text
            inputs[name] = np.where(column > 0, level, inputs.get(name, ""))
    exact = law.predictor.predict(sample.X)
    size = exact if law.is_product else np.full(len(exact), np.abs(sample.y).mean() or 1.0)
    scatter = np.median(np.abs(sample.y - exact) / size)
    allowed = size * max(_ROUNDING * scatter, _REPRODUCED)
    return shortest(partial(_expression, law, sample), inputs, exact, allowed, _LEAST_DIGITS)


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
        if abs(log_at_median) > STEEP:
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
