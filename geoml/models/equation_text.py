"""How any fitted equation is printed: the digits of its coefficients, and its range of validity."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from geoml.arrays import Floats
from geoml.formula import parse

EXACT_DIGITS = 17
_LEAST_DIGITS = 6


def shortest(write: Callable[[int], str], inputs: Mapping[str, Any], exact: Floats, allowed: Floats) -> str:
    """`write(digits)` with the fewest digits that move no prediction by more than is `allowed`."""
    for digits in range(_LEAST_DIGITS, EXACT_DIGITS):
        text = write(digits)
        if (np.abs(parse(text, comparisons=True).evaluate(inputs) - exact) <= allowed).all():
            return text
    return write(EXACT_DIGITS)


def range_text(name: str, low: float | None, high: float | None) -> str:
    if low is None:
        return f"any {name}" if high is None else f"{name} up to {high:.10g}"
    return f"{name} from {low:.10g}" if high is None else f"{name} {low:.10g} to {high:.10g}"
