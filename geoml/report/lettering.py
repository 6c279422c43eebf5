"""Fitting text into a figure without drawing it first, which would double the time. Lengths are inches."""

import math
import re
import unicodedata
from functools import cache

import numpy as np
from matplotlib.font_manager import findfont, get_font
from matplotlib.ticker import MaxNLocator

from geoml.report.style import FONT_SIZE
from geoml.wording import in_steps, with_minus

TICK_SIZE = 7
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
BOLD = 1.14  # how much wider bold letters are


@cache
def _advance(character: str) -> float:
    """As a share of the font's size."""
    font = get_font(findfont("DejaVu Sans"))
    if unicodedata.east_asian_width(character) in "WF" or not font.get_char_index(ord(character)):
        return 1.15
    font.set_size(100, 72)
    return font.load_char(ord(character)).linearHoriAdvance / 65536 / 100


def width_of(text: str, size: float = FONT_SIZE) -> float:
    return max(sum(map(_advance, line)) for line in text.split("\n")) * size / 72


def height_of(text: str, size: float = FONT_SIZE) -> float:
    return (text.count("\n") + 1) * size * 1.22 / 72 if text else 0.0


def wrapped(text: str, width: float, size: float = FONT_SIZE, lines: int = 4) -> str:
    """In at most `lines` lines. What does not fit goes from the middle, since the end holds the unit."""
    broken = [line for each in text.split("\n") for line in _lines(" ".join(each.split()), width, size)]
    if len(broken) > lines:
        room = width - width_of("…", size)
        kept = " ".join(broken[lines - 1 :])
        head = kept[: _fitting(kept, room / 2, size)] if lines == 1 else ""
        tail = _fitting(kept[::-1], room - width_of(head, size), size)
        broken[lines - 1 :] = [f"{head}…{kept[-tail:]}"]
    return "\n".join(broken)


def _fitting(text: str, width: float, size: float) -> int:
    """How many of the first characters fit: one at least."""
    reach = np.cumsum([_advance(character) for character in text[:400]]) * size / 72
    return max(1, int(np.searchsorted(reach, width + 1e-9)))


def _lines(text: str, width: float, size: float) -> list[str]:
    lines = []
    while text:
        end = _fitting(text, width, size)
        if end < len(text) and (words := re.match(r".+(?= )|.+[_/-](?=.)", text[: end + 1])):
            end = words.end()
        lines.append(text[:end])
        text = text[end:].lstrip()
    return lines


def ticks(low: float, high: float, length: float, along: bool) -> tuple[list[float], list[str]]:
    """Round values and their labels for an axis of this length, with the labels `along` it or across."""
    steps = [1, 2, 5, 10] if 5 < high - low < 25 else [1, 2, 2.5, 5, 10]  # no 2.5 on an axis of counts
    for most in range(int(np.clip(length / 0.33, 4, 7)), 0, -1):
        every = MaxNLocator(most, steps=steps).tick_values(low, high)
        step = every[1] - every[0]
        values = [float(value) for value in every if low - 1e-9 * step <= value <= high + 1e-9 * step]
        labels = [with_minus(in_steps(value, step)) for value in values]
        needed = max(width_of(label, TICK_SIZE) for label in ["", *labels]) + 0.07 if along else 0.13
        if needed <= length * step / (high - low):
            return values, labels
    return values[-1:], labels[-1:]


def decades(low: float, high: float, length: float) -> tuple[list[float], list[str]]:
    """As `ticks`, along a logarithmic axis."""
    first, last = math.ceil(math.log10(low)), math.floor(math.log10(high))
    powers = range(first, last + 1, math.ceil(0.3 * math.log10(high / low) / length))
    return [10.0**power for power in powers], ["10" + str(power).translate(_RAISED) for power in powers]
