"""The Taylor diagram: a model's distance from the measured point is its centred RMS difference."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes

from geoml.report.canvas import Canvas, ReportFigure
from geoml.report.figures.marks import DASHED, MARKERS, Look
from geoml.report.lettering import ticks
from geoml.report.palette import INK, MUTED, RULE
from geoml.report.report_data import ReportData
from geoml.report.style import SMALL
from geoml.report.tables.accuracy import diagnostics_frame

_CORRELATIONS = (0.2, 0.4, 0.6, 0.8, 0.9, 0.95, 0.99)
_BOTH_SIGNS = (-0.99, -0.9, -0.6, -0.3, 0, 0.3, 0.6, 0.9, 0.99)
_RMS: Look = DASHED | {"color": "#7FA88B"}


def taylor_diagram(f: ReportData) -> Iterator[ReportFigure]:
    frame, reference = diagnostics_frame(f, f.part), float(f.of(f.selected).measured.std())
    if frame.empty or not reference:
        return
    # A constant prediction has no correlation, and lies at the origin whatever that is taken to be.
    cosines = frame["correlation"].fillna(0).clip(-1, 1).to_numpy()
    radius = float(np.clip(1.1 * frame["sd"].max(), 1.25 * reference, 3 * reference))
    half = bool(cosines.min() < 0)
    canvas = Canvas(f"Taylor diagram, {f.starred(f.part)} rows", f.synthetic)
    axes = canvas.panel(f.in_units("Standard deviation"), numbered="")
    _draw_frame(axes, radius, reference, half)
    canvas.key("measured", color=INK, marker="*", markersize=7, linestyle="none")
    canvas.key("centred RMS difference", **_RMS)
    for place, (label, sd, cosine) in enumerate(zip(frame["model"], frame["sd"], cosines, strict=True)):
        look: Look = {"color": f.colours[label], "marker": MARKERS[place % len(MARKERS)], "markersize": 5.5}
        look |= {"linestyle": "none", "markeredgecolor": "white", "markeredgewidth": 0.4}
        if sd <= radius:
            axes.plot(sd * cosine, sd * np.sqrt(1 - cosine**2), clip_on=False, zorder=4, label=label, **look)
        canvas.key(label + " (off the scale)" * (sd > radius), **look)
    canvas.note = f.star_note([f.part])
    caption = (
        "The radius is the SD of a model's predictions and the angle its correlation with the measurements. "
        "Nearer the star is better; bias does not show."
    )
    yield canvas.plate("taylor_diagram", caption, shape=0.5 if half else 1)


def _draw_frame(axes: Axes, radius: float, reference: float, half: bool) -> None:
    angles = np.linspace(0, np.pi if half else np.pi / 2, 70)
    arc = np.array([np.cos(angles), np.sin(angles)])
    values, labels = ticks(0, radius, 1.3 if half else 2.6, along=True)
    semicircle = np.exp(1j * np.linspace(0, np.pi, 200))
    for value, label in zip(values[1:], labels[1:], strict=True):
        axes.plot(*value * arc, color=RULE, linewidth=0.5)
        ring = reference + value * semicircle
        ring = ring[(np.abs(ring) <= radius) & (half | (ring.real >= 0))]
        axes.plot(ring.real, ring.imag, **_RMS)
        if len(ring) > 30:
            at = ring[len(ring) * 2 // 5]
            blank = {"facecolor": "white", "linewidth": 0, "pad": 0.5}
            axes.text(at.real, at.imag, label, size=6, color="#4E7A5B", ha="center", va="center", bbox=blank)
    for cosine in _BOTH_SIGNS if half else _CORRELATIONS:
        end = radius * np.array([cosine, np.sqrt(1 - cosine**2)])
        axes.plot([0, end[0]], [0, end[1]], color=RULE, linewidth=0.5)
        words = f"{cosine:g}".replace("-", "−")
        x, y = end * (1.14 if half else 1.06)
        axes.text(x, y, words, size=SMALL, ha="center", va="center")
    if half:
        axes.text(0, 1.24 * radius, "Correlation", ha="center", va="center")
    else:
        axes.text(0.8 * radius, 0.8 * radius, "Correlation", rotation=-45, ha="center", va="center")
    axes.plot(*reference * arc, color=MUTED, linewidth=0.6)
    axes.plot(*radius * arc, color=MUTED, linewidth=0.8)
    axes.plot(reference, 0, "*", color=INK, markersize=8, clip_on=False, zorder=3)
    axes.set_xticks(values, labels)
    axes.set_yticks(*(([], []) if half else (values, labels)))
    reach = radius * (1.3 if half else 1.1)
    axes.set(xlim=(-reach * half, reach), ylim=(0, reach))
    axes.spines["bottom"].set_bounds(-radius * half, radius)
    axes.spines["left"].set(bounds=(0, radius), visible=not half)
