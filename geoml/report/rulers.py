"""The axes of a panel, which show only the ticks that they are given.

matplotlib builds five artists for each tick, and four ticks for each panel before any is asked for. That
is a quarter of the time of drawing. Here a tick is one text, and all the marks of an axis are one line.
"""

from collections.abc import Iterable
from itertools import compress
from typing import Any, ClassVar

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis, XAxis, YAxis
from matplotlib.backend_bases import RendererBase
from matplotlib.lines import Line2D
from matplotlib.markers import TICKDOWN, TICKLEFT
from matplotlib.text import Text
from matplotlib.transforms import Transform

from geoml.arrays import Floats
from geoml.report.palette import MUTED, RULE
from geoml.report.style import TICK_SIZE

# In points.
_MARK_WIDTH = 0.6
_GRID_WIDTH = 0.5
_SLACK = 1e-10  # of the axis' length, by which rounding may leave a tick beyond its end


class _Ruler(Axis):
    """An axis in the style of the report. Of `tick_params` it follows only `length` and `pad`."""

    majorTicks = minorTicks = ()  # type: ignore[assignment]
    _mark: ClassVar[int]
    _length = 2.5  # of a mark, in points
    _pad = 2.0  # between a mark and its text
    _has_grid = False
    _places: Floats = np.empty(0)
    _texts: tuple[Text, ...] = ()

    def set_ticks(self, ticks: Any, labels: Iterable[str] | None = None, **_: Any) -> list[Any]:
        """As in matplotlib, the limits widen to show them all."""
        self._places = np.array(ticks, dtype=float)
        if len(self._places):
            self.set_view_interval(self._places.min(), self._places.max())
        if labels is None:
            labels = self.get_major_formatter().format_ticks(self._places.tolist())
        transform, vertical, horizontal = self._text_placement(self._length + self._pad)
        style: dict[str, Any] = {"verticalalignment": vertical, "horizontalalignment": horizontal}
        self._texts = tuple(
            Text(*self._point(place, 0), label, transform=transform, fontsize=TICK_SIZE, **style)
            for place, label in zip(self._places, labels, strict=True)
        )
        for text in self._texts:
            text.set_figure(self.axes.figure)
        return []

    def set_tick_params(self, *_: Any, **asked: Any) -> None:
        """Before `set_ticks`."""
        self._length = asked.get("length", self._length)
        self._pad = asked.get("pad", self._pad)

    def grid(self, visible: bool | None = None, *_: Any, **__: Any) -> None:
        self._has_grid = visible is not False

    def get_majorticklocs(self) -> Floats:
        return self._places

    def get_majorticklabels(self) -> list[Text]:
        return list(self._texts)

    def get_children(self) -> list[Artist]:
        return [self.label, *self._texts]

    def draw(self, renderer: RendererBase) -> None:
        low, high = sorted(self.get_view_interval())
        shown = np.abs(self._places - self._places.clip(low, high)) <= _SLACK * (high - low)
        places = self._places[shown]
        parts: list[Artist] = [self.label, *compress(self._texts, shown)]
        if self._has_grid:
            across = np.tile([0, 1, np.nan], len(places))  # one line, broken by NaN
            grid = self._line(places.repeat(3), across, color=RULE, linewidth=_GRID_WIDTH)
            grid.set_clip_box(self.axes.bbox)
            parts.append(grid)
        if self._length and len(places):
            marks: dict[str, Any] = {"marker": self._mark, "ms": self._length, "mew": _MARK_WIDTH}
            parts.append(self._line(places, np.zeros(len(places)), color=MUTED, linestyle="none", **marks))
        for part in parts:
            part.draw(renderer)

    def _line(self, along: Floats, across: Floats, **style: Any) -> Line2D:
        line = Line2D(*self._point(along, across), **style)
        line.set_transform(self._along_and_across())
        line.set_figure(self.axes.figure)
        return line

    def _point(self, along: Any, across: Any) -> tuple[Any, Any]:
        """Its x and y. `along` is in the data's units, and `across` a share of the panel."""
        raise NotImplementedError

    def _along_and_across(self) -> Transform:
        raise NotImplementedError

    def _text_placement(self, distance: float) -> tuple[Transform, str, str]:
        raise NotImplementedError


class _XRuler(_Ruler, XAxis):
    _mark = TICKDOWN

    def _point(self, along: Any, across: Any) -> tuple[Any, Any]:
        return along, across

    def _along_and_across(self) -> Transform:
        return self.axes.get_xaxis_transform()

    def _text_placement(self, distance: float) -> tuple[Transform, str, str]:
        return self.axes.get_xaxis_text1_transform(distance)


class _YRuler(_Ruler, YAxis):
    _mark = TICKLEFT

    def _point(self, along: Any, across: Any) -> tuple[Any, Any]:
        return across, along

    def _along_and_across(self) -> Transform:
        return self.axes.get_yaxis_transform()

    def _text_placement(self, distance: float) -> tuple[Transform, str, str]:
        return self.axes.get_yaxis_text1_transform(distance)


class RuledAxes(Axes):
    def _init_axis(self) -> None:
        """The method that matplotlib's guide to custom projections overrides."""
        self.xaxis = _XRuler(self, clear=False)
        self.yaxis = _YRuler(self, clear=False)
