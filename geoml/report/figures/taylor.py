"""The Taylor diagram (Taylor 2001).

A model lies at the radius s, the SD of its predictions, and at the angle whose cosine is their correlation r
with the measurements, which have the SD m and lie at (m, 0). Its centred RMS difference E obeys
E² = s² + m² − 2 s m r, the law of cosines, and so is its distance from the measured point.
"""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes

from geoml.arrays import Floats, Mask
from geoml.report.canvas import Canvas, ReportFigure
from geoml.report.figures.marks import DASHED, MARKERS, ON_WHITE, padded
from geoml.report.palette import INK, MUTED, RULE
from geoml.report.report_data import ReportData
from geoml.report.style import COLUMN, PAGE, SMALL, Style
from geoml.report.tables.accuracy import diagnostics_frame
from geoml.report.ticks import linear_ticks
from geoml.wording import with_minus

_CORRELATIONS = (0.2, 0.4, 0.6, 0.8, 0.9, 0.95, 0.99)
_BOTH_SIGNS = (-0.99, -0.9, -0.6, -0.3, 0, 0.3, 0.6, 0.9, 0.99)
_RMS: Style = DASHED | {"color": "#7FA88B"}
_GRID: Style = {"color": RULE, "linewidth": 0.5}
_CENTRED: Style = {"ha": "center", "va": "center"}
_RADIUS_RANGE = (1.25, 3)  # in SDs of the measurements
# Distances between markers, as shares of the radius.
_MARKER_WIDTH = 0.025
_SAME_PLACE = 1e-4
_ZOOM_MARGIN = 0.25
_ZOOM_POINTS = 30
_RING_POINTS = 200
_LEAST_LABELLED_RING = 30  # points inside the diagram


def taylor_diagram(report: ReportData) -> Iterator[ReportFigure]:
    frame = diagnostics_frame(report, report.part)
    reference = float(report.predictions(report.selected).measured.std())
    if frame.empty or not reference:
        return
    # A constant prediction has no correlation, and lies at the origin whatever that is taken to be.
    cosines = frame["correlation"].fillna(0).clip(-1, 1).to_numpy()
    radius = float(np.clip(1.1 * frame["sd"].max(), *np.multiply(_RADIUS_RANGE, reference)))
    half = bool(cosines.min() < 0)
    sds = frame["sd"].to_numpy()
    piled = _piled_up(sds, cosines, radius)
    title = f"Taylor diagram, {report.starred(report.part)} rows"
    canvas = Canvas(title, report.synthetic, PAGE if piled.any() else COLUMN, columns=2)
    sd_label = report.with_unit("Standard deviation")
    axes = canvas.panel(sd_label, numbered="")
    zoom = None
    if piled.any():
        zoom = canvas.panel("Correlation", sd_label, "The crowded part, enlarged")
        _draw_zoom(axes, zoom, sds[piled], cosines[piled], reference)
    _draw_frame(axes, radius, reference, half)
    canvas.key("measured", color=INK, marker="*", markersize=7, linestyle="none")
    canvas.key("centred RMS difference", **_RMS)
    for place, (label, sd, cosine) in enumerate(zip(frame["model"], frame["sd"], cosines, strict=True)):
        style: Style = {
            "color": report.colours[label],
            "marker": MARKERS[place % len(MARKERS)],
            "markersize": 5.5,
        }
        style |= {"linestyle": "none", "markeredgecolor": "white", "markeredgewidth": 0.4}
        if sd <= radius:
            axes.plot(sd * cosine, sd * np.sqrt(1 - cosine**2), clip_on=False, zorder=4, label=label, **style)
        if zoom:
            zoom.plot(cosine, sd, zorder=4, **style)
        canvas.key(f"{label} (off the scale)" if sd > radius else label, **style)
    canvas.note = report.star_note([report.part])
    caption = (
        "The radius is the SD of a model's predictions and the angle its correlation with the measurements. "
        "Nearer the star is better; bias does not show."
    )
    yield canvas.finish("taylor_diagram", caption, aspect=0.5 if half else 1)


def _piled_up(sds: Floats, cosines: Floats, radius: float) -> Mask:
    """The markers that hide one another, and that an enlargement could part."""
    places = sds * np.exp(1j * np.arccos(cosines)) / radius
    gaps = np.abs(places[:, None] - places)
    return ((gaps > _SAME_PLACE) & (gaps < _MARKER_WIDTH)).any(axis=1) & (sds <= radius)


def _draw_zoom(axes: Axes, zoom: Axes, sds: Floats, cosines: Floats, reference: float) -> None:
    """The sector around these markers, on square axes with the same lines of centred RMS difference."""
    cosine_ends = np.clip(padded(cosines, margin=_ZOOM_MARGIN), -1, 1)
    sd_ends = np.maximum(padded(sds, margin=_ZOOM_MARGIN), 0)
    shares = np.linspace(0, 1, _ZOOM_POINTS)
    cosine, sd = np.meshgrid(*(np.interp(shares, [0, 1], ends) for ends in (cosine_ends, sd_ends)))
    rms = np.sqrt(np.maximum(sd**2 + reference**2 - 2 * sd * reference * cosine, 0))
    zoom.contour(cosine, sd, rms, 5, colors=_RMS["color"], linewidths=_RMS["linewidth"], linestyles="--")
    zoom.set(xlim=cosine_ends, ylim=sd_ends)
    arc = np.array([cosine[0], np.sqrt(1 - cosine[0] ** 2)])
    outline = np.hstack([sd_ends[0] * arc, sd_ends[1] * arc[:, ::-1]])
    axes.fill(*outline, fill=False, edgecolor=INK, linewidth=0.6, zorder=5)


def _draw_frame(axes: Axes, radius: float, reference: float, half: bool) -> None:
    """A quarter of a circle, or a half where a correlation is negative."""
    arc = _unit_arc(np.pi if half else np.pi / 2, 70)
    values, labels = linear_ticks(0, radius, 1.3 if half else 2.6, horizontal=True)
    for value, label in zip(values[1:], labels[1:], strict=True):
        axes.plot(*value * arc, **_GRID)
        _draw_rms_ring(axes, value, label, radius, reference, half)
    _draw_correlations(axes, radius, half)
    axes.plot(*reference * arc, color=MUTED, linewidth=0.6)
    axes.plot(*radius * arc, color=MUTED, linewidth=0.8)
    axes.plot(reference, 0, "*", color=INK, markersize=8, clip_on=False, zorder=3)
    axes.set_xticks(values, labels)
    if half:
        axes.set(yticks=[], xlim=(-1.3 * radius, 1.3 * radius), ylim=(0, 1.3 * radius))
        axes.spines["bottom"].set_bounds(-radius, radius)
        axes.spines["left"].set_visible(False)
    else:
        axes.set_yticks(values, labels)
        axes.set(xlim=(0, 1.1 * radius), ylim=(0, 1.1 * radius))
        axes.spines[["bottom", "left"]].set_bounds(0, radius)


def _unit_arc(angle: float, points: int) -> Floats:
    """Its x and its y."""
    angles = np.linspace(0, angle, points)
    return np.array([np.cos(angles), np.sin(angles)])


def _draw_rms_ring(axes: Axes, rms: float, label: str, radius: float, reference: float, half: bool) -> None:
    x, y = rms * _unit_arc(np.pi, _RING_POINTS)
    x += reference
    inside = (np.hypot(x, y) <= radius) & (half | (x >= 0))
    x, y = x[inside], y[inside]
    axes.plot(x, y, **_RMS)
    if len(x) > _LEAST_LABELLED_RING:
        place = len(x) * 2 // 5
        axes.text(x[place], y[place], label, size=6, color="#4E7A5B", bbox=ON_WHITE, **_CENTRED)


def _draw_correlations(axes: Axes, radius: float, half: bool) -> None:
    label_distance = 1.14 if half else 1.06
    for cosine in _BOTH_SIGNS if half else _CORRELATIONS:
        x, y = radius * np.array([cosine, np.sqrt(1 - cosine**2)])
        axes.plot([0, x], [0, y], **_GRID)
        axes.text(x * label_distance, y * label_distance, with_minus(f"{cosine:g}"), size=SMALL, **_CENTRED)
    if half:
        axes.text(0, 1.24 * radius, "Correlation", **_CENTRED)
    else:
        axes.text(0.8 * radius, 0.8 * radius, "Correlation", rotation=-45, **_CENTRED)
