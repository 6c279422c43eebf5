"""One panel of a figure, and the room that the text around it needs. Lengths are inches."""

from dataclasses import dataclass, field

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.transforms import ScaledTranslation

from geoml.report.lettering import height_of, width_of, wrapped
from geoml.report.style import TICK_SIZE, magnification
from geoml.report.ticks import linear_ticks, log_ticks, ticks_of_logarithms

_LEAST_HEIGHT = 0.45
_ROW_GAP = 0.04
ROW_PADDING = 0.1  # above the first named row and below the last, in rows
_TICK_ROOM = 0.07  # a tick's mark, and the gap to its number
_TITLE_GAP = 0.08
_X_LABEL_OVERHANG = 0.1
# An axis' label stands at an offset beyond the numbers, and takes a gap besides its own height.
_X_LABEL_OFFSET = 0.09
_X_LABEL_GAP = 0.05
_Y_LABEL_OFFSET = 0.1
_Y_LABEL_GAP = 0.04
_LINES_OF_A_NAME = {15: 3, 25: 2}  # among fewer than so many rows; otherwise one


@dataclass
class Panel:
    axes: Axes
    x_label: str
    y_label: str
    title: str
    row_names: list[str] = field(default_factory=list)  # down the y axis, in place of numbers
    numbered: str = "xy"  # the axes that get round numbers; the others keep the ticks that they were given
    logged: str = ""  # the axes that hold natural logarithms, and are numbered with the values themselves

    def wrap_row_names(self, width: float) -> None:
        allowed = [lines for rows, lines in _LINES_OF_A_NAME.items() if len(self.row_names) < rows]
        most_lines = max(allowed, default=1)
        self.row_names = [wrapped(name, width, TICK_SIZE, most_lines) for name in self.row_names]

    def height(self, plot_height: float, row_height: float) -> float:
        """That of a plot, or else what the named rows need, at `row_height` or more each."""
        if not self.row_names:
            return max(_LEAST_HEIGHT, plot_height)
        tallest = max(height_of(name, TICK_SIZE) for name in self.row_names)
        pitch = max(row_height, tallest + _ROW_GAP)
        return max(_LEAST_HEIGHT, (len(self.row_names) + 2 * ROW_PADDING) * pitch)

    def write_y_axis(self, height: float, size: float, show_names: bool) -> float:
        """Returns the room that its text needs on the left."""
        axes = self.axes
        if self.row_names:
            names = self.row_names if show_names else []
            axes.set_yticks(range(len(names)), names)
        elif "y" in self.numbered:
            _number(axes.yaxis, height, horizontal=False, logged="y" in self.logged)
        numbers = max((width_of(text.get_text(), TICK_SIZE) for text in axes.get_yticklabels()), default=0)
        label = wrapped(self.y_label, height, size)
        axes.yaxis.set_label_text(label, size=size)
        self._place_label("y", numbers + _Y_LABEL_OFFSET)
        room = numbers + _TICK_ROOM
        if label:
            room += height_of(label, size) + _Y_LABEL_GAP
        return room

    def write_x_axis(self, width: float, size: float) -> float:
        """Returns the room that its text needs below."""
        axes = self.axes
        if "x" in self.numbered:
            _number(axes.xaxis, width, horizontal=True, logged="x" in self.logged)
        numbers = max((height_of(text.get_text(), TICK_SIZE) for text in axes.get_xticklabels()), default=0)
        label = wrapped(self.x_label, width + _X_LABEL_OVERHANG, size)
        axes.xaxis.set_label_text(label, size=size)
        self._place_label("x", numbers + _X_LABEL_OFFSET)
        room = numbers + _TICK_ROOM if numbers else 0.0
        if label:
            room += height_of(label, size) + _X_LABEL_GAP
        return room

    def write_title(self, width: float) -> float:
        """Returns the room that it needs above."""
        title = wrapped(self.title, width, TICK_SIZE, most_lines=3)
        self.axes.set_title(title, size=TICK_SIZE, weight="normal", pad=3)
        return height_of(title, TICK_SIZE) + _TITLE_GAP

    def _place_label(self, axis: str, distance: float) -> None:
        """At a known distance from the panel, which saves matplotlib from measuring every tick."""
        axes = self.axes
        inches = axes.figure.dpi_scale_trans
        distance *= magnification()
        if axis == "x":
            axes.xaxis.set_label_coords(0.5, 0, axes.transAxes + ScaledTranslation(0, -distance, inches))
        else:
            axes.yaxis.set_label_coords(0, 0.5, axes.transAxes + ScaledTranslation(-distance, 0, inches))


def _number(axis: Axis, length: float, horizontal: bool, logged: bool) -> None:
    ticks = log_ticks if axis.get_scale() == "log" else linear_ticks
    if logged:
        ticks = ticks_of_logarithms
    low, high = sorted(axis.get_view_interval())  # a depth runs downwards
    axis.set_ticks(*ticks(low, high, length, horizontal))
