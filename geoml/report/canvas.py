"""A figure with a title, a grid of panels, a key and a footnote, each given the room that its text needs.

matplotlib's constrained layout is not used: it draws a figure's text to measure it, which is slower, and it
neither wraps text nor finds the figure's height. Lengths are inches, from the top left corner.
"""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from string import ascii_lowercase
from typing import Any, NamedTuple, TypeVar

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text

from geoml.arrays import Floats
from geoml.report.appearance import appearance
from geoml.report.lettering import BOLD, height_of, set_scripts, width_of, wrapped
from geoml.report.palette import MUTED
from geoml.report.panel import ROW_PADDING, Panel
from geoml.report.rulers import RuledAxes
from geoml.report.style import (
    COLUMN,
    FONT_SIZE,
    SMALL,
    TICK_SIZE,
    TITLE_SIZE,
    Style,
    magnification,
    mark_synthetic,
    printed_width,
)

T = TypeVar("T")
_Grid = dict[tuple[int, int], Panel]  # by line and column

_EDGE = 0.06
_RIGHT_MARGIN = 0.2  # the last number of an axis reaches into it
_SYNTHETIC_MARK = 0.7  # its width, which the title leaves free
_LEAST_MARGIN = 0.12  # on the left of a panel
_USUAL_MARGIN = 0.45
_GUTTER = 0.3  # between panels whose numbers could meet
_COLUMN_GAP = 0.08
_LAYOUT_PASSES = 3
_CLOSE_GUESS = 0.1
# The share of the figure's width that the names of rows may take.
SHARED_NAMES = 0.38
_OWN_NAMES = 0.3
_SAMPLE = 0.18  # the width of a key's line or swatch
_KEY_GAP = 0.04  # above the key
_KEY_COLUMN_GAP = 0.1
_KEY_LINE_GAP = 0.025
_TEXT_GAP = 0.03  # before a key's label, and above the note
_FOOT = 0.02


@dataclass(frozen=True)
class ReportFigure:
    """A finished figure."""

    name: str  # of its files
    caption: str
    figure: Figure
    on_page: bool = True
    wide: bool = False  # than a journal's column


class _KeyEntry(NamedTuple):
    left: float
    middle: float
    label: str
    style: Style


def file_name(kind: str, number: int, label: str = "") -> str:
    """A label adds only ASCII letters and digits, so it can neither leave the folder nor clash."""
    return "_".join([kind, f"{number:02}", *re.findall("[a-z0-9]+", label.lower()[:30])])


def in_batches(items: Sequence[T], most: int = 8) -> Iterator[tuple[int, Sequence[T]]]:
    """Numbered batches of about one size, for figures of panels in two columns."""
    pairs = math.ceil(len(items) / 2)
    batches = math.ceil(2 * pairs / most)
    for batch in range(batches):
        start = 2 * math.ceil(batch * pairs / batches)
        end = 2 * math.ceil((batch + 1) * pairs / batches)
        yield batch + 1, items[start:end]


class Canvas:
    """Add panels and draw on them, then call `finish`, which lays all out."""

    def __init__(self, title: str, synthetic: bool, width: float = COLUMN, columns: int = 1) -> None:
        self.figure = Figure()
        self.panels: list[Panel | None] = []  # None leaves a place in the grid empty
        self.note = ""
        self.lettered = appearance().settings.letters
        self.width = printed_width(width) / magnification()
        self._wide = width > COLUMN
        self._title = title if appearance().settings.titles else ""
        self._synthetic = synthetic
        self._columns = columns
        self._keys: dict[str, Style] = {}
        self._swatches: dict[str, Style] = {}

    def panel(
        self, x: str = "", y: str = "", title: str = "", numbered: str = "xy", logged: str = ""
    ) -> Axes:
        axes = self.figure.add_axes((0, 0, 1, 1), axes_class=RuledAxes)
        self.panels.append(Panel(axes, x, y, title, numbered=numbered, logged=logged))
        return axes

    def rows(
        self, names: Sequence[str], x: str = "", title: str = "", numbered: str = "x", logged: str = ""
    ) -> Axes:
        """A panel with a row for each name, at 0, 1, 2... from the top. Only its first column shows them."""
        reach = 0.5 + ROW_PADDING
        axes = self.figure.add_axes((0, 0, 1, 1), axes_class=RuledAxes)
        axes.set_ylim(len(names) - 1 + reach, -reach)
        axes.tick_params(axis="y", length=0, pad=4)
        self.panels.append(Panel(axes, x, "", title, list(names), numbered, logged))
        return axes

    def key(self, label: str, **style: Any) -> None:
        """An entry of the key, drawn as a line with these properties."""
        self._keys.setdefault(label, style)

    def swatch(self, label: str, colour: str) -> None:
        self._swatches.setdefault(label, {"color": colour, "marker": "s", "markersize": 5.5, "linestyle": ""})

    def finish(
        self, name: str, caption: str, aspect: float = 0.72, row_height: float = 0.17, on_page: bool = True
    ) -> ReportFigure:
        """`aspect` is a panel's height over its width, and `row_height` the least of a named row."""
        columns = min(self._columns, len(self.panels))
        grid = {divmod(place, columns): panel for place, panel in enumerate(self.panels) if panel}
        if self.lettered and 1 < len(grid) <= len(ascii_lowercase):
            for letter, panel in zip(ascii_lowercase, grid.values(), strict=False):
                panel.title = f"({letter}) {panel.title}".strip()
        if not appearance().settings.has_footnotes:
            caption = f"{caption} {self.note}".strip()
            self.note = ""
        size = FONT_SIZE if columns == 1 else TICK_SIZE
        width, lefts = self._lay_out_columns(grid, columns, aspect, size)

        heights, above, below = np.zeros((3, max(line for line, _ in grid) + 1))
        for (line, _), panel in grid.items():
            heights[line] = max(heights[line], panel.height(width * aspect, row_height))
            below[line] = max(below[line], panel.write_x_axis(width, size))
            above[line] = max(above[line], panel.write_title(width))
        title = self._wrapped_title()
        heading = max(height_of(title, TITLE_SIZE), height_of(" ", SMALL) if self._synthetic else 0)
        ends = _EDGE + heading + np.cumsum(above + heights + below)
        tops = ends - heights - below

        self._write_surroundings(title, ends[-1])
        for (line, column), panel in grid.items():
            left, bottom = self._fractions(lefts[column], tops[line] + heights[line])
            right, top = self._fractions(lefts[column] + width, tops[line])
            panel.axes.set_position((left, bottom, right - left, top - bottom))
        self._set_as_asked()
        return ReportFigure(name, caption, self.figure, on_page, self._wide)

    def _set_as_asked(self) -> None:
        if (factor := magnification()) != 1:
            self.figure.set_size_inches(*factor * self.figure.get_size_inches())
            for text in set(self.figure.findobj(Text)):
                text.set_fontsize(factor * float(text.get_fontsize()))
        if symbols := appearance().symbols:
            set_scripts(self.figure, symbols)

    def _lay_out_columns(self, grid: _Grid, columns: int, aspect: float, size: float) -> tuple[float, Floats]:
        """Writes the y axes. Returns the panels' width, and where each column of them starts."""
        same_rows = len({tuple(panel.row_names) for panel in grid.values()}) == 1
        all_named = all(panel.row_names for panel in grid.values())
        names_share = SHARED_NAMES if same_rows else _OWN_NAMES / columns
        for panel in grid.values():
            panel.wrap_row_names(self.width * names_share)
        # The text sets the margins, which set the height that the text must fit: start from a guess.
        width = (self.width - _RIGHT_MARGIN) / columns - _USUAL_MARGIN
        for _ in range(_LAYOUT_PASSES):
            guess = width
            margins = np.full(columns, _GUTTER if same_rows and all_named else _LEAST_MARGIN)
            for (_, column), panel in grid.items():
                margin = panel.write_y_axis(guess * aspect, size, show_names=column == 0 or not same_rows)
                if column > 0:
                    margin += _COLUMN_GAP
                margins[column] = max(margins[column], margin)
            width = (self.width - margins.sum() - _EDGE - _RIGHT_MARGIN) / columns
            if all_named or width > guess - _CLOSE_GUESS:
                break
        return width, _EDGE + np.cumsum(margins + width) - width

    def _wrapped_title(self) -> str:
        room = self.width - _RIGHT_MARGIN
        if self._synthetic:
            room -= _SYNTHETIC_MARK
        return wrapped(self._title, room / BOLD, TITLE_SIZE, most_lines=3)

    def _lay_out_key(self, top: float) -> tuple[list[_KeyEntry], float]:
        """The lines and then the swatches, each in as many columns as fit, and where they end."""
        room = self.width - 2 * _EDGE
        entries = []
        for styles in filter(None, (self._keys, self._swatches)):
            labels = [wrapped(label, room - _SAMPLE - _RIGHT_MARGIN, SMALL, most_lines=2) for label in styles]
            cell_width = max(width_of(label, SMALL) for label in labels) + _SAMPLE + _KEY_COLUMN_GAP
            pitch = max(height_of(label, SMALL) for label in labels) + _KEY_LINE_GAP
            columns = max(1, int(room / cell_width))
            for place, (label, style) in enumerate(zip(labels, styles.values(), strict=True)):
                line, column = divmod(place, columns)
                entries.append(
                    _KeyEntry(_EDGE + column * cell_width, top + (line + 0.5) * pitch, label, style)
                )
            top += math.ceil(len(labels) / columns) * pitch
        return entries, top

    def _write_surroundings(self, title: str, panels_end: float) -> None:
        """Sizes the figure, and writes all that is not in a panel."""
        figure = self.figure
        entries, key_end = self._lay_out_key(panels_end + _KEY_GAP)
        note = wrapped(self.note, self.width - 2 * _EDGE, SMALL, most_lines=12)
        figure.set_size_inches(self.width, key_end + height_of(note, SMALL) + _EDGE + _FOOT)
        figure.text(*self._fractions(_EDGE, _EDGE), title, va="top", size=TITLE_SIZE, weight="bold")
        figure.text(*self._fractions(_EDGE, key_end + _TEXT_GAP), note, va="top", size=SMALL, color=MUTED)
        for left, middle, label, style in entries:
            points = [self._fractions(left + share * _SAMPLE, middle) for share in (0, 0.5, 1)]
            figure.add_artist(Line2D(*zip(*points, strict=True), markevery=[1], **style))
            figure.text(*self._fractions(left + _SAMPLE + _TEXT_GAP, middle), label, va="center", size=SMALL)
        if self._synthetic:
            mark_synthetic(figure)

    def _fractions(self, left: float, down: float) -> tuple[float, float]:
        """A place as matplotlib takes it: in shares of the figure, from its bottom left corner."""
        return left / self.width, 1 - down / self.figure.get_figheight()
