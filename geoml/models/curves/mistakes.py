"""What can be wrong with a curve's parameters beside a table, in words for the user."""

import sys
from collections.abc import Iterator, Sequence

from geoml.data.parsing.names import Loosely, columns_meant
from geoml.errors import listed, name_hint, nearest
from geoml.formula import FormulaError, parse, quote, to_text
from geoml.models.curves.categories import parse_with_categories
from geoml.models.curves.forms import FORMS, SHORT_NAME, Curve, resolve
from geoml.models.curves.settings import CurveParams

MOST_COEFFICIENTS = 30


def possible_columns(params: CurveParams) -> Iterator[tuple[str, str]]:
    """Each key of `params` with a name in it that may stand for a column."""
    formula, categories = parse_with_categories(params.formula)
    written = [] if params.formula in FORMS else [name for name in formula.names if name not in categories]
    if params.x is not None:
        yield "x", Loosely(params.x)
    yield from (("valid", Loosely(name)) for name in params.valid)
    yield from (("formula", name) for name in written if name != "x" or params.x is None)


def curve_mistakes(
    params: CurveParams, inputs: Sequence[str], numeric: Sequence[str], target: str
) -> list[str]:
    if mistakes := list(_wrong_columns(params, inputs, numeric, target)):
        return mistakes
    curve = resolve(params.formula, params.x, inputs, numeric)
    if curve is None or ("x" in curve.coefficients and not curve.columns):
        return [f"{params.formula} takes one numeric input. Name it with params.x. {name_hint('', numeric)}"]
    return [*_wrong_coefficients(params, curve, numeric), *_too_large(curve)]


def _wrong_columns(
    params: CurveParams, inputs: Sequence[str], numeric: Sequence[str], target: str
) -> Iterator[str]:
    for key, name in possible_columns(params):
        found = columns_meant(name, [*inputs, target])
        if len(found) > 1:
            yield f"{name} fits {len(found)} columns: {listed(map(quote, found))}. Write one in full."
        elif found == [target] and key != "valid":
            yield f"params.{key} names the target, {target}. Write only what it is predicted from."
        elif found and found[0] not in (*numeric, target):
            yield (
                f'{name} holds categories, and a curve needs numbers. Write ({quote(name)} == "..."), '
                "or pick one with dataset.where."
            )
        elif not found and key != "formula":
            yield f"{name}, in params.{key}, is not an input. {name_hint(name, numeric)}"
        elif not found and quote(name) != name:
            yield f"{quote(name)} is not a column. {name_hint(name, numeric)}"


def _wrong_coefficients(params: CurveParams, curve: Curve, numeric: Sequence[str]) -> Iterator[str]:
    if curve.coefficients == (params.formula,) and len(params.formula) > SHORT_NAME:
        choices = list(FORMS)
        if not nearest(params.formula, FORMS):
            choices += numeric
        advice = name_hint(params.formula, choices)
        yield f"{params.formula} is neither a named form nor a column. {advice}"
    for key, names in (("bounds", params.bounds), ("start", params.start)):
        for name in names:
            if name not in curve.coefficients:
                advice = name_hint(name, curve.coefficients)
                yield f"{key}.{name} is not a coefficient of {params.formula}. {advice}"


def _too_large(curve: Curve) -> Iterator[str]:
    if len(curve.coefficients) > MOST_COEFFICIENTS:
        yield f"The limit is {MOST_COEFFICIENTS} coefficients, and these are: {listed(curve.coefficients)}."
    try:  # the fitted equation is saved as text, which must be readable again
        parse(to_text(curve.formula.with_numbers(dict.fromkeys(curve.coefficients, -sys.float_info.min))))
    except FormulaError as error:
        yield f"{error} That is with its coefficients written out."
