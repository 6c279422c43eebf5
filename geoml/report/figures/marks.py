"""The marks that several figures are made of."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from geoml.arrays import Floats, Ints
from geoml.evaluation.space import sample_rows
from geoml.report.canvas import Canvas
from geoml.report.explain import spans_decades
from geoml.report.palette import FAINT, INK, MUTED, PALETTE, tint
from geoml.report.report_data import ReportData

# Where a figure is about the parts and not the models.
PART_COLOURS = {"train": "#9AA5B1", "cv": "#5B8FB9", "validation": "#C99A3C", "test": "#22303C"}
MARKERS = "osD^vP<X>p*h"
Look = dict[str, Any]  # properties of a line or its markers
DASHED: Look = {"color": MUTED, "linewidth": 0.6, "linestyle": (0, (4, 2))}
_DOT: Look = {"marker": "o", "markersize": 3.6, "markeredgewidth": 0, "alpha": 0.85}
# More points than this become an image inside a vector file, whose text and lines stay vectors.
_MOST_VECTORS = 400
_MOST_POINTS = 5000


def dots(axes: Axes, x: Floats, y: Floats, crowd: int = 0, **look: Any) -> None:
    """`crowd` is the number of points in the whole figure, if that is more than these."""
    crowd = max(crowd, len(x))
    kept = sample_rows(len(x), math.ceil(len(x) * _MOST_POINTS / max(crowd, _MOST_POINTS)))
    look = _DOT | look
    look["markersize"] *= np.clip((150 / max(crowd, 1)) ** 0.22, 0.45, 1)
    axes.plot(x[kept], y[kept], linestyle="none", rasterized=crowd > _MOST_VECTORS, **look)


def thinning_note(points: int) -> str:
    return f" A random {_MOST_POINTS:,} of the {points:,} points are drawn." * (points > _MOST_POINTS)


def class_dots(
    f: ReportData, canvas: Canvas, axes: Axes, rows: Ints, x: Floats, y: Floats, crowd: int = 0, **look: Any
) -> None:
    """As `dots`, but coloured by `dataset.by` where the run has that."""
    crowd = max(crowd, len(x))
    if not f.by:
        dots(axes, x, y, crowd, **look)
        return
    codes, names = f.classes.codes, f.classes.categories
    most = len(PALETTE) - 1 if len(names) > len(PALETTE) else len(PALETTE)
    largest = np.sort(np.argsort(-np.bincount(codes), kind="stable")[:most])
    classes = [(f"{names[code]}", PALETTE[place], codes[rows] == code) for place, code in enumerate(largest)]
    if len(names) > most:
        classes.append((f"{len(names) - most} others", FAINT, ~np.isin(codes[rows], largest)))
    for name, colour, own in classes:
        canvas.swatch(name, colour)
        dots(axes, x[own], y[own], crowd, **look | {"color": colour, "zorder": 2 + (colour != FAINT) / 10})


def part_look(part: str, colour: str, leading: bool) -> Look:
    """The part that the headline rests on stands out, and the training rows recede."""
    marker = {"train": "o", "cv": "o", "validation": "^", "test": "D"}[part]
    if leading:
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
    low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 1.0)
    size = max(abs(low), abs(high))
    room = margin * (high - low) if high - low > 1e-9 * size else 0.1 * size or 1.0
    return low - room, high + room


def span_input(axes: Axes, values: Floats) -> None:
    """Sets the x axis to show an input's values."""
    if spans_decades(values):
        axes.set(xscale="log", xlim=np.exp(padded(np.log(values))))
    else:
        axes.set_xlim(padded(values))


def bin_edges(count: int, low: float, high: float) -> Floats:
    return np.linspace(low, high, int(np.clip(1.5 * np.sqrt(count), 8, 30)) + 1)


def histogram(axes: Axes, values: Floats, edges: Floats, colour: str) -> None:
    counts = np.histogram(values, edges)[0]
    axes.stairs(counts, edges, fill=True, color=colour, linewidth=0)
    axes.vlines(edges[1:-1], 0, np.minimum(counts[:-1], counts[1:]), color="white", linewidth=0.4)
    axes.set_ylim(0, max(3.2, 1.08 * counts.max()))


def box(axes: Axes, values: Floats, at: float, colour: str, thickness: float = 0.56) -> None:
    """A horizontal box plot: quartiles, whiskers to 1.5 times their distance, and the values beyond."""
    if not len(values := values[np.isfinite(values)]):
        return
    first, median, third = np.quantile(values, [0.25, 0.5, 0.75])
    inside = np.abs(values - (first + third) / 2) <= 2 * (third - first)
    top, bottom = at - thickness / 2, at + thickness / 2
    axes.fill([first, third, third, first], [top, top, bottom, bottom], fc=tint(colour, 0.45), ec=colour)
    whiskers = [min(first, values[inside].min()), first, np.nan, third, max(third, values[inside].max())]
    x, y = [*whiskers, np.nan, median, median], [at] * 6 + [top, bottom]
    axes.plot(x, y, color=INK, linewidth=0.7, solid_capstyle="butt")
    if len(beyond := np.unique(values[~inside])):
        beyond = beyond[np.unique(np.linspace(0, len(beyond) - 1, 60).astype(int))]
        dots(axes, beyond, np.full(len(beyond), at), color=colour, markersize=2.2)


def bars(axes: Axes, values: Any, colours: Any, labels: list[str], room: float = 0.3) -> None:
    """One for each row of the panel, with a label at its end, for which `room` is added to the axis."""
    values = pd.Series(values, dtype=float).fillna(0).to_numpy()
    axes.barh(range(len(values)), values, 0.66, color=colours)
    for place, (value, label) in enumerate(zip(values, labels, strict=True)):
        axes.annotate(
            label, (max(value, 0), place), (2, 0), textcoords="offset points", va="center", size=6.5
        )
    low, high = min(0, values.min()), max(0, values.max())
    axes.set_xlim(low, high + room * (high - low) or 1)
