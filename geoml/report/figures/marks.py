"""The marks that several figures are made of."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from geoml.arrays import Floats, Ints, Mask, sample_rows
from geoml.report.canvas import Canvas
from geoml.report.explain import needs_log_axis
from geoml.report.palette import FAINT, INK, MUTED, palette, tint
from geoml.report.report_data import ReportData
from geoml.report.style import SMALL, Style

# Where a figure is about the parts and not the models.
PART_COLOURS = {"train": "#9AA5B1", "cv": "#5B8FB9", "validation": "#C99A3C", "test": "#22303C"}
MARKERS = "osD^vP<X>p*h"
DASHED: Style = {"color": MUTED, "linewidth": 0.6, "linestyle": (0, (4, 2))}
_DOT: Style = {"marker": "o", "markersize": 3.6, "markeredgewidth": 0, "alpha": 0.85}
# More points than this become an image inside a vector file, whose text and lines stay vectors.
_MOST_VECTORS = 400
MOST_POINTS = 5000
# In a crowd of more than so many, dots shrink by a power of their number, down to a least share.
_ROOMY_CROWD = 150
_SHRINKING = 0.22
_SMALLEST_DOT = 0.45
_PART_MARKERS = {"train": "o", "cv": "o", "validation": "^", "test": "D"}
_FEWEST_BINS = 8
_MOST_BINS = 30
_LEAST_COUNT_AXIS = 3.2  # a shorter one would be numbered in halves
HEADROOM = 1.08
_WHISKER = 1.5  # in lengths of the box (Tukey's rule)
_MOST_OUTLIERS = 60
# In rows of a panel.
_BOX_THICKNESS = 0.56
BAR_THICKNESS = 0.66
_JITTER = 0.28
ON_WHITE: Style = {"facecolor": "white", "linewidth": 0, "pad": 0.5}  # behind text that lies over lines


def dots(axes: Axes, x: Floats, y: Floats, crowd: int = 0, **style: Any) -> None:
    """`crowd` is the number of points in the whole figure, if that is more than these."""
    crowd = max(crowd, len(x))
    share_of_points = math.ceil(len(x) * MOST_POINTS / max(crowd, MOST_POINTS))
    kept = sample_rows(len(x), share_of_points)
    style = _DOT | style
    style["markersize"] *= np.clip((_ROOMY_CROWD / max(crowd, 1)) ** _SHRINKING, _SMALLEST_DOT, 1)
    axes.plot(x[kept], y[kept], linestyle="none", rasterized=crowd > _MOST_VECTORS, **style)


def jitter(count: int) -> Floats:
    """Offsets that spread dots across their row, the same in every drawing."""
    return np.random.default_rng(0).uniform(-_JITTER, _JITTER, count)


def thinning_note(points: int) -> str:
    if points <= MOST_POINTS:
        return ""
    return f" A random {MOST_POINTS:,} of the {points:,} points are drawn."


def largest(sizes: Ints | Floats, most: int) -> Ints:
    """The places of the `most` largest, in their own order."""
    return np.sort(np.argsort(-sizes, kind="stable")[:most])


def class_dots(
    report: ReportData,
    canvas: Canvas,
    axes: Axes,
    rows: Ints,
    x: Floats,
    y: Floats,
    crowd: int = 0,
    **style: Any,
) -> None:
    """As `dots`, but coloured by `dataset.by` where the run has that."""
    crowd = max(crowd, len(x))
    if not report.by:
        dots(axes, x, y, crowd, **style)
        return
    names = report.classes.categories
    codes = report.classes.codes[rows]
    colours = palette()
    most = len(colours)
    if len(names) > most:
        most -= 1  # the rest take the last place in the key
    coloured = largest(np.bincount(report.classes.codes), most)
    classes = [(str(names[code]), colours[place], codes == code) for place, code in enumerate(coloured)]
    if len(names) > most:
        classes.append((f"{len(names) - most} others", FAINT, ~np.isin(codes, coloured)))
    for name, colour, members in classes:
        canvas.swatch(name, colour)
        layer = 2.0 if colour == FAINT else 2.1
        dots(axes, x[members], y[members], crowd, **style | {"color": colour, "zorder": layer})


def part_style(part: str, colour: str, is_headline: bool) -> Style:
    """The part that the headline rests on stands out, and the training rows recede."""
    marker = _PART_MARKERS[part]
    if is_headline:
        edge = {"markeredgewidth": 0.3, "markeredgecolor": "white"}
        return {"marker": marker, "color": colour, "markersize": 4.3, "alpha": 0.95} | edge
    if part == "train":
        return {"marker": marker, "color": FAINT, "markersize": 2.8, "markeredgewidth": 0}
    hollow = {"markerfacecolor": "none", "markeredgewidth": 0.5, "alpha": 0.55}
    return {"marker": marker, "color": colour, "markersize": 3.4} | hollow


def padded(*arrays: Floats, margin: float = 0.05) -> tuple[float, float]:
    """Limits for an axis that shows all these values."""
    values = np.concatenate(arrays)
    values = values[np.isfinite(values)]
    if not len(values):
        values = np.array([0.0, 1.0])
    low, high = float(values.min()), float(values.max())
    size = max(abs(low), abs(high))
    room = margin * (high - low)
    if high - low <= 1e-9 * size:  # all are alike
        room = 0.1 * size or 1.0
    return low - room, high + room


def span_input(axes: Axes, values: Floats) -> None:
    """Sets the x axis to show an input's values."""
    if needs_log_axis(values):
        axes.set(xscale="log", xlim=np.exp(padded(np.log(values))))
    else:
        axes.set_xlim(padded(values))


def bin_edges(count: int, low: float, high: float) -> Floats:
    bins = int(np.clip(1.5 * np.sqrt(count), _FEWEST_BINS, _MOST_BINS))
    return np.linspace(low, high, bins + 1)


def histogram(axes: Axes, values: Floats, edges: Floats, colour: str) -> None:
    counts = np.histogram(values, edges)[0]
    axes.stairs(counts, edges, fill=True, color=colour, linewidth=0)
    axes.vlines(edges[1:-1], 0, np.minimum(counts[:-1], counts[1:]), color="white", linewidth=0.4)
    axes.set_ylim(0, max(_LEAST_COUNT_AXIS, HEADROOM * counts.max()))


def within_fences(values: Floats, reach: float) -> Mask:
    """Which values lie at most `reach` interquartile ranges beyond the quartiles."""
    first, third = np.quantile(values, [0.25, 0.75])
    return np.abs(values - (first + third) / 2) <= (reach + 0.5) * (third - first)


def box(axes: Axes, values: Floats, at: float, colour: str) -> None:
    """A horizontal box plot: quartiles, whiskers to 1.5 times their distance, and the values beyond."""
    values = values[np.isfinite(values)]
    if not len(values):
        return
    first, median, third = np.quantile(values, [0.25, 0.5, 0.75])
    inside = within_fences(values, _WHISKER)
    top, bottom = at - _BOX_THICKNESS / 2, at + _BOX_THICKNESS / 2
    axes.fill([first, third, third, first], [top, top, bottom, bottom], fc=tint(colour, 0.45), ec=colour)
    low = min(first, values[inside].min())
    high = max(third, values[inside].max())
    # The two whiskers and the median are one line, broken by NaN.
    x = [low, first, np.nan, third, high, np.nan, median, median]
    y = [at, at, at, at, at, at, top, bottom]
    axes.plot(x, y, color=INK, linewidth=0.7, solid_capstyle="butt")
    outliers = np.unique(values[~inside])
    if len(outliers):
        outliers = outliers[np.unique(np.linspace(0, len(outliers) - 1, _MOST_OUTLIERS).astype(int))]
        dots(axes, outliers, np.full(len(outliers), at), color=colour, markersize=2.2)


def bars(axes: Axes, values: Any, colours: Any, labels: list[str], room: float = 0.3) -> None:
    """One for each row of the panel, with a label at its end, for which `room` is added to the axis."""
    values = pd.Series(values, dtype=float).fillna(0).to_numpy()
    axes.barh(range(len(values)), values, BAR_THICKNESS, color=colours)
    for place, (value, label) in enumerate(zip(values, labels, strict=True)):
        axes.annotate(
            label, (max(value, 0), place), (2, 0), textcoords="offset points", va="center", size=SMALL
        )
    low, high = min(0, values.min()), max(0, values.max())
    axes.set_xlim(low, high + room * (high - low) or 1)
