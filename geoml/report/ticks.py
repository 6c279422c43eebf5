"""Round numbers for an axis, as many as its length has room for. Lengths are inches."""

import math

import numpy as np
from matplotlib.ticker import MaxNLocator

from geoml.report.lettering import width_of
from geoml.report.style import TICK_SIZE
from geoml.wording import in_steps, with_minus

_SPACING = 0.33  # between ticks, where their labels allow it
_DECADE_SPACING = 0.3
_FEWEST_STEPS = 4
_MOST_STEPS = 7
_LABEL_GAP = 0.07
_LABEL_HEIGHT = 0.13
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def linear_ticks(low: float, high: float, length: float, horizontal: bool) -> tuple[list[float], list[str]]:
    """The values and their labels."""
    may_be_counts = 5 < high - low < 25  # on which 2.5 would be an odd step
    multiples = [1, 2, 5, 10] if may_be_counts else [1, 2, 2.5, 5, 10]
    wanted = int(np.clip(length / _SPACING, _FEWEST_STEPS, _MOST_STEPS))
    for most in range(wanted, 0, -1):
        located = MaxNLocator(most, steps=multiples).tick_values(low, high)
        step = located[1] - located[0]
        slack = 1e-9 * step
        values = [float(value) for value in located if low - slack <= value <= high + slack]
        labels = [with_minus(in_steps(value, step)) for value in values]
        if _room_needed(labels, horizontal) <= length * step / (high - low):
            return values, labels
    return values[-1:], labels[-1:]


def _room_needed(labels: list[str], horizontal: bool) -> float:
    if not horizontal:
        return _LABEL_HEIGHT
    return max((width_of(label, TICK_SIZE) for label in labels), default=0) + _LABEL_GAP


def log_ticks(low: float, high: float, length: float) -> tuple[list[float], list[str]]:
    """Powers of ten and their labels."""
    first = math.ceil(math.log10(low))
    last = math.floor(math.log10(high))
    stride = math.ceil(_DECADE_SPACING * math.log10(high / low) / length)
    powers = range(first, last + 1, stride)
    return [10.0**power for power in powers], ["10" + str(power).translate(_RAISED) for power in powers]
