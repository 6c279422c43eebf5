"""How any fitted equation is printed: the digits of its coefficients, and its range of validity."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from geoml.arrays import Floats
from geoml.formula import parse
from geoml.formula.text import number_text
from geoml.wording import significant

EXACT_DIGITS = 17
_LEAST_DIGITS = 6
_END_DIGITS = 4
_END_ERROR = 1e-3  # of a range's width


def shortest(
    write: Callable[[int], str],
    inputs: Mapping[str, Any],
    exact: Floats,
    allowed: Floats,
    least: int = _LEAST_DIGITS,
) -> str:
    """`write(digits)` with the fewest digits that move no prediction by more than is `allowed`."""
    for digits in range(least, EXACT_DIGITS):
        text = write(digits)
        if (np.abs(parse(text, comparisons=True).evaluate(inputs) - exact) <= allowed).all():
            return text
    return write(EXACT_DIGITS)


def without_leading_minus(text: str) -> str:
    """In brackets if it starts with a minus, which a CSV file would have to put an apostrophe before."""
    return f"({text})" if text.startswith("-") else text


def range_text(name: str, low: float | None, high: float | None) -> str:
    if low is None:
        return f"any {name}" if high is None else f"{name} up to {high:.10g}"
    if high is None:
        return f"{name} from {low:.10g}"
    return f"{name} {_end_text(low, high - low)} to {_end_text(high, high - low)}"


def _end_text(end: float, width: float) -> str:
    """With four digits, or more where the range is narrow beside its ends."""
    digits = _END_DIGITS
    while digits < EXACT_DIGITS and abs(significant(end, digits) - end) > _END_ERROR * width:
        digits += 1
    return number_text(significant(end, digits))
