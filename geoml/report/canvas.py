"""A figure with a title, a grid of panels, a key and a footnote, each given the room that its text needs."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import ScaledTranslation

from geoml.arrays import Floats
from geoml.report.lettering import BOLD, TICK_SIZE, decades, height_of, ticks, width_of, wrapped
from geoml.report.palette import MUTED
from geoml.report.style import COLUMN, FONT_SIZE, SMALL, mark_synthetic

T = TypeVar("T")
_EDGE = 0.06
_TITLE_SIZE = 8.5
_SWATCH = 0.18
_GUTTER = 0.3  # between panels whose numbers could meet


@dataclass(frozen=True)
class ReportFigure:
    """A finished figure."""

    name: str  # of its files
    caption: str
    figure: Figure
    on_page: bool = True


@dataclass
class Panel:
    axes: Axes
    x: str
    y: str
    title: str
    rows: list[str] = field(default_factory=list)  # names down the y axis, in place of numbers
    numbered: str = "xy"  # the axes that get round numbers; the others keep the ticks that they were given


def file_name(kind: str, number: int, label: str = "") -> str:
    """A label adds only ASCII letters and digits, so it can neither leave the folder nor clash."""
    return "_".join([kind, f"{number:02}", *re.findall("[a-z0-9]+", label.lower()[:30])])


def in_batches(items: Sequence[T], most: int = 8) -> Iterator[tuple[int, Sequence[T]]]:
    """Numbered batches of about one size, for figures of panels in two columns."""
    pairs = math.ceil(len(items) / 2)
    batches = math.ceil(2 * pairs / most)
    for at in range(batches):
        yield at + 1, items[2 * math.ceil(at * pairs / batches) : 2 * math.ceil((at + 1) * pairs / batches)]


class Canvas:
    """Add panels and draw on them, then call `plate`, which lays all out. Lengths are inches."""

    def __init__(self, title: str, synthetic: bool, width: float = COLUMN, columns: int = 1) -> None:
        self.figure = Figure()
        self.panels: list[Panel | None] = []
        self.note = ""
        self._title, self._synthetic, self._width, self._columns = title, synthetic, width, columns
        self._keys: dict[str, dict[str, Any]] = {}
        self._swatches: dict[str, dict[str, Any]] = {}

    def panel(self, x: str = "", y: str = "", title: str = "", numbered: str = "xy") -> Axes:
        axes = self.figure.add_axes((0, 0, 1, 1))
        self.panels.append(Panel(axes, x, y, title, numbered=numbered))
        return axes

    def rows(self, names: Sequence[str], x: str = "", title: str = "", numbered: str = "x") -> Axes:
        """A panel with a row for each name, at 0, 1, 2... from the top. Only its first column shows them."""
        axes = self.figure.add_axes((0, 0, 1, 1), ylim=(len(names) - 0.4, -0.6))
        axes.tick_params(axis="y", length=0, pad=4)
        self.panels.append(Panel(axes, x, "", title, list(names), numbered))
        return axes

    def key(self, label: str, **line: Any) -> None:
        """An entry of the key, drawn as a line with these properties."""
        self._keys.setdefault(label, line)

    def swatch(self, label: str, colour: str) -> None:
        self._swatches.setdefault(label, {"color": colour, "marker": "s", "markersize": 5.5, "linestyle": ""})

    def plate(
        self, name: str, caption: str, shape: float = 0.72, row: float = 0.17, on_page: bool = True
    ) -> ReportFigure:
        """`shape` is a panel's height over its width, and `row` the least height of a named row."""
        columns = min(self._columns, len(self.panels))
        cells = {divmod(at, columns): panel for at, panel in enumerate(self.panels) if panel}
        size = FONT_SIZE if columns == 1 else TICK_SIZE
        across, lefts = self._columns_for(cells, columns, shape, size)
        heights, above, below = np.zeros((3, max(cells)[0] + 1))
        for (line, _), panel in cells.items():
            pitch = max([row, *(height_of(text, TICK_SIZE) + 0.04 for text in panel.rows)])
            heights[line] = max(
                heights[line], max(0.45, (len(panel.rows) + 0.2) * pitch if panel.rows else across * shape)
            )
            top, bottom = _dress_x(panel, across, size)
            above[line], below[line] = max(above[line], top), max(below[line], bottom)
        title = wrapped(self._title, (self._width - 0.2 - 0.7 * self._synthetic) / BOLD, _TITLE_SIZE, 3)
        tops = _EDGE + height_of(title, _TITLE_SIZE) + np.cumsum(above + heights + below) - heights - below
        self._finish(title, tops[-1] + heights[-1] + below[-1])
        for (line, column), panel in cells.items():
            left, bottom = self._at(lefts[column], tops[line] + heights[line])
            right, top = self._at(lefts[column] + across, tops[line])
            panel.axes.set_position((left, bottom, right - left, top - bottom))
        return ReportFigure(name, caption, self.figure, on_page)

    def _columns_for(
        self, cells: dict[tuple[int, int], Panel], columns: int, shape: float, size: float
    ) -> tuple[float, Floats]:
        """Writes the y axes. Returns the panels' width, and where each column of them starts."""
        shared = len({tuple(panel.rows) for panel in cells.values()}) == 1
        room = self._width * (0.38 if shared else 0.3 / columns)
        for panel in cells.values():
            lines = 3 if len(panel.rows) < 15 else 2 if len(panel.rows) < 25 else 1
            panel.rows = [wrapped(name, room, TICK_SIZE, lines) for name in panel.rows]
        # The text sets the margins, which set the height that the text must fit: start from a guess.
        across = (self._width - 0.2) / columns - 0.45
        for _ in range(3):
            guess, margins = across, np.full(columns, _GUTTER if shared and cells[0, 0].rows else 0.12)
            for (_, column), panel in cells.items():
                margin = _dress_y(panel, guess * shape, size, named=not (shared and column))
                margins[column] = max(margins[column], margin + 0.08 * bool(column))
            across = (self._width - margins.sum() - _EDGE - 0.2) / columns
            if across > guess - 0.1 or all(panel.rows for panel in cells.values()):
                break
        return across, _EDGE + np.cumsum(margins + across) - across

    def _at(self, left: float, down: float) -> tuple[float, float]:
        return left / self._width, 1 - down / self.figure.get_figheight()

    def _finish(self, title: str, down: float) -> None:
        """Sizes the figure, whose panels end at `down`, and writes all that is not in them."""
        room, entries = self._width - 2 * _EDGE, []
        down += 0.04
        for group in (self._keys, self._swatches):
            labels = [wrapped(label, room - _SWATCH - 0.2, SMALL, 2) for label in group]
            cell = max((width_of(label, SMALL) for label in labels), default=0) + _SWATCH + 0.1
            pitch = max((height_of(label, SMALL) for label in labels), default=0) + 0.025
            across = max(1, int(room / cell))
            for place, (label, line) in enumerate(zip(labels, group.values(), strict=True)):
                entries.append(
                    (_EDGE + place % across * cell, down + (place // across + 0.5) * pitch, label, line)
                )
            down += math.ceil(len(labels) / across) * pitch
        note = wrapped(self.note, room, SMALL, 6)
        self.figure.set_size_inches(self._width, down + height_of(note, SMALL) + _EDGE + 0.02)
        self.figure.text(*self._at(_EDGE, _EDGE), title, va="top", size=_TITLE_SIZE, weight="bold")
        self.figure.text(*self._at(_EDGE, down + 0.03), note, va="top", size=SMALL, color=MUTED)
        for left, middle, label, line in entries:
            points = [self._at(left + share * _SWATCH, middle) for share in (0, 0.5, 1)]
            self.figure.add_artist(Line2D(*zip(*points, strict=True), markevery=[1], **line))
            self.figure.text(*self._at(left + _SWATCH + 0.03, middle), label, va="center", size=SMALL)
        if self._synthetic:
            mark_synthetic(self.figure)


def _dress_y(panel: Panel, height: float, size: float, named: bool) -> float:
    """Sets the y axis' text, and returns its width."""
    axes = panel.axes
    if panel.rows:
        names = panel.rows if named else []
        axes.set_yticks(range(len(names)), names)
    elif "y" in panel.numbered:
        axes.set_yticks(*ticks(*axes.get_ylim(), height, along=False))
    numbers = max((width_of(text.get_text(), TICK_SIZE) for text in axes.get_yticklabels()), default=0)
    label = wrapped(panel.y, height, size)
    _set_label(axes, "y", label, numbers + 0.1, size)
    return numbers + 0.07 + height_of(label, size) + 0.04 * bool(label)


def _dress_x(panel: Panel, width: float, size: float) -> tuple[float, float]:
    """Sets the title and the x axis' text, and returns the room that they need above and below."""
    axes = panel.axes
    if axes.get_xscale() == "log":
        axes.minorticks_off()
        axes.set_xticks(*decades(*axes.get_xlim(), width))
    elif "x" in panel.numbered:
        axes.set_xticks(*ticks(*axes.get_xlim(), width, along=True))
    numbers = max((height_of(text.get_text(), TICK_SIZE) for text in axes.get_xticklabels()), default=0)
    label, title = wrapped(panel.x, width + 0.1, size), wrapped(panel.title, width, TICK_SIZE, 3)
    _set_label(axes, "x", label, numbers + 0.09, size)
    axes.set_title(title, size=TICK_SIZE, weight="normal", pad=3)
    below = (numbers + 0.07) * bool(numbers) + (height_of(label, size) + 0.05) * bool(label)
    return height_of(title, TICK_SIZE) + 0.08, below


def _set_label(axes: Axes, which: str, text: str, distance: float, size: float) -> None:
    """At a known distance from the panel, which saves matplotlib from measuring every tick."""
    axis, shift = (axes.xaxis, (0.0, -distance)) if which == "x" else (axes.yaxis, (-distance, 0.0))
    axis.set_label_text(text, size=size)
    x, y = (0.5, 0.0) if which == "x" else (0.0, 0.5)
    axis.set_label_coords(x, y, axes.transAxes + ScaledTranslation(*shift, axes.figure.dpi_scale_trans))
