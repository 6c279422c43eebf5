"""Measuring and wrapping a figure's text from the font's metrics, without drawing it. Lengths are inches."""

import re
import unicodedata
from functools import cache

import numpy as np
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.text import Text

from geoml.report.appearance import appearance
from geoml.report.style import FONT, FONT_SIZE
from geoml.typography import Symbols

BOLD = 1.14  # how much wider bold letters are
_POINTS_PER_INCH = 72
_LINE_SPACING = 1.22  # in font sizes
_UNKNOWN_WIDTH = 1.15  # of a character that another font will set, in font sizes
_PROBE_SIZE = 100
_FIXED_POINT = 65536  # FreeType's unit of an unhinted width is this part of a pixel
_LONGEST_LINE = 400  # characters: more fit on no line
_LAST_BREAK = re.compile(r".+(?= )|.+[_/-](?=.)")  # at a space, or else after a joining sign


@cache
def _character_width(character: str, family: str | None) -> float:
    """As a share of the font's size."""
    font = get_font(findfont(FontProperties(family=[family or FONT, FONT])))
    is_wide = unicodedata.east_asian_width(character) in "WF"
    if is_wide or not font.get_char_index(ord(character)):
        return _UNKNOWN_WIDTH
    font.set_size(_PROBE_SIZE, _POINTS_PER_INCH)
    return font.load_char(ord(character)).linearHoriAdvance / _FIXED_POINT / _PROBE_SIZE


def _widths(text: str) -> list[float]:
    family = appearance().settings.font
    return [_character_width(character, family) for character in text]


def width_of(text: str, size: float = FONT_SIZE) -> float:
    widest = max(sum(_widths(line)) for line in text.split("\n"))
    return widest * size / _POINTS_PER_INCH


def height_of(text: str, size: float = FONT_SIZE) -> float:
    lines = text.count("\n") + 1 if text else 0
    return lines * size * _LINE_SPACING / _POINTS_PER_INCH


def wrapped(text: str, width: float, size: float = FONT_SIZE, most_lines: int = 4) -> str:
    """What does not fit goes from the middle, since the end of a name holds its unit."""
    lines = []
    for paragraph in text.split("\n"):
        lines += _lines(" ".join(paragraph.split()), width, size)
    if len(lines) > most_lines:
        rest = " ".join(lines[most_lines - 1 :])
        lines[most_lines - 1 :] = [_shortened(rest, width, size, keep_start=most_lines == 1)]
    return "\n".join(lines)


def _shortened(text: str, width: float, size: float, keep_start: bool) -> str:
    room = width - width_of("…", size)
    start = text[: _characters_within(text, room / 2, size)] if keep_start else ""
    kept = _characters_within(text[::-1], room - width_of(start, size), size)
    return f"{start}…{text[-kept:]}"


def _characters_within(text: str, width: float, size: float) -> int:
    """How many of the first characters fit: one at least."""
    ends = np.cumsum(_widths(text[:_LONGEST_LINE])) * size / _POINTS_PER_INCH
    return max(1, int(np.searchsorted(ends, width + 1e-9)))


def _lines(text: str, width: float, size: float) -> list[str]:
    lines = []
    while text:
        end = _characters_within(text, width, size)
        whole_words = _LAST_BREAK.match(text[: end + 1])
        if end < len(text) and whole_words:
            end = whole_words.end()
        lines.append(text[:end])
        text = text[end:].lstrip()
    return lines


def set_scripts(figure: Figure, symbols: Symbols) -> None:
    """Lowers and raises the letters of the labels. No other text is read as mathematics."""

    def as_maths(text: str) -> str:
        spans = symbols.spans(text)
        return "".join(
            f"${span.script}{{{span.text}}}$" if span.script else span.text.replace("$", r"\$")
            for span in spans
        )

    for text in set(figure.findobj(Text)):
        text.set(text=as_maths(text.get_text()), parse_math=True)
