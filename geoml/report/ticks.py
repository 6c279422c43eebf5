"""Round numbers for an axis, as many as its length has room for. Lengths are inches."""

import math
from collections.abc import Iterator

import numpy as np
from matplotlib.ticker import MaxNLocator

from geoml.report.lettering import width_of
from geoml.report.style import TICK_SIZE
from geoml.wording import as_measured, in_steps, with_minus

_SPACING = 0.33  # between ticks, where their labels allow it
_DECADE_SPACING = 0.3
_STACKED_DECADE_SPACING = 0.18
_FEWEST_POWERS = 4
_PLAIN_POWERS = range(-2, 4)  # 0.01 to 1000 are as short written out
_FEWEST_STEPS = 4
_MOST_STEPS = 7
_FINE_STEPS = 14
_LABEL_GAP = 0.07
_LABEL_HEIGHT = 0.13
_LARGEST_LOG = 300  # so that the ratio of the two ends is still a float
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")

_Steps = tuple[list[float], float]  # round values, and the step that they are multiples of


def linear_ticks(low: float, high: float, length: float, horizontal: bool) -> tuple[list[float], list[str]]:
    """The values and their labels."""
    may_be_counts = 5 < high - low < 25  # on which 2.5 would be an odd step
    multiples: list[float] = [1, 2, 5, 10] if may_be_counts else [1, 2, 2.5, 5, 10]
    wanted = int(np.clip(length / _SPACING, _FEWEST_STEPS, _MOST_STEPS))
    for values, step in _choices(low, high, wanted, multiples):
        labels = [with_minus(in_steps(value, step)) for value in values]
        gap = values[1] - values[0] if len(values) > 1 else 0
        if _room_needed(labels, horizontal) <= length * gap / (high - low):
            return values, labels
    return values[-1:], labels[-1:]


def _choices(low: float, high: float, most: int, multiples: list[float]) -> Iterator[_Steps]:
    """Ever fewer. One number gives no scale, so the last resort is the two outermost of fine steps."""
    for count in range(most, 0, -1):
        yield _round_values(low, high, count, multiples)
    values, step = _round_values(low, high, _FINE_STEPS, multiples)
    yield [values[0], values[-1]], step


def _round_values(low: float, high: float, most: int, multiples: list[float]) -> _Steps:
    located = MaxNLocator(most, steps=multiples).tick_values(low, high)
    step = located[1] - located[0]
    slack = 1e-9 * step
    return [float(value) for value in located if low - slack <= value <= high + slack], step


def _room_needed(labels: list[str], horizontal: bool) -> float:
    if not horizontal:
        return _LABEL_HEIGHT
    return max((width_of(label, TICK_SIZE) for label in labels), default=0) + _LABEL_GAP


def ticks_of_logarithms(
    low: float, high: float, length: float, horizontal: bool
) -> tuple[list[float], list[str]]:
    """For an axis that holds natural logarithms: where round values stand on it, and their labels."""
    low, high = np.exp(np.clip([low, high], -_LARGEST_LOG, _LARGEST_LOG))
    values, labels = log_ticks(low, high, length, horizontal)
    return [math.log(value) for value in values], labels


def log_ticks(low: float, high: float, length: float, horizontal: bool) -> tuple[list[float], list[str]]:
    """Powers of ten and their labels; on an axis that holds too few of them, other round values."""
    first = math.ceil(math.log10(low))
    last = math.floor(math.log10(high))
    per_decade = length / math.log10(high / low)
    if last - first + 1 < _FEWEST_POWERS:
        candidates = [digit * 10.0**power for power in range(first - 1, last + 1) for digit in (1, 2, 5)]
        values = [value for value in candidates if low <= value <= high]
        labels = [with_minus(as_measured(value)) for value in values]
        if len(values) > 2 and _room_needed(labels, horizontal) <= per_decade * math.log10(2):
            return values, labels
    if last <= first:
        return _thinned(*linear_ticks(low, high, length, horizontal), per_decade, horizontal)
    spacing = _DECADE_SPACING if horizontal else _STACKED_DECADE_SPACING
    powers = range(first, last + 1, math.ceil(spacing / per_decade))
    values = [10.0**power for power in powers]
    if first in _PLAIN_POWERS and last in _PLAIN_POWERS:
        return values, [as_measured(value) for value in values]
    return values, ["10" + str(power).translate(_RAISED) for power in powers]


def _thinned(
    values: list[float], labels: list[str], per_decade: float, horizontal: bool
) -> tuple[list[float], list[str]]:
    """Even steps crowd towards the end of a logarithmic axis: keeps those that have room."""
    least_ratio = 10 ** (_room_needed(labels, horizontal) / per_decade)
    kept: dict[float, str] = {}
    for value, label in zip(values, labels, strict=True):
        if value > least_ratio * max(kept, default=0):
            kept[value] = label
    return list(kept), list(kept.values())
