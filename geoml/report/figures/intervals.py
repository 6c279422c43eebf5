"""Prediction intervals, and how often they hold."""

from collections.abc import Iterator

import numpy as np

from geoml.arrays import sample_rows
from geoml.report.canvas import Canvas, ReportFigure
from geoml.report.figures.marks import DASHED, bars, dots
from geoml.report.palette import INK, tint
from geoml.report.report_data import Predictions, ReportData
from geoml.report.style import SMALL, Style
from geoml.runs.model import LEVEL
from geoml.wording import percent

_MOST_INTERVALS = 150
_PANEL_POINTS = 130  # the width that the intervals share
_THICKEST = 5
_AIM: Style = DASHED | {"color": INK}
_HIT: Style = {"color": INK, "marker": "o", "markersize": 2.4}
_MISS: Style = {"color": "#B3261E", "marker": "X", "markersize": 4.5}


def intervals(report: ReportData) -> Iterator[ReportFigure]:
    scored = report.predictions(report.selected)
    if not np.isfinite(scored.upper - scored.lower).any():
        return
    canvas = Canvas(f"{percent(LEVEL)} intervals: {report.selected}", report.synthetic)
    caption = draw_intervals(report, canvas, scored, report.selected, report.starred(report.part))
    canvas.note = report.star_note([report.part])
    yield canvas.finish("intervals", caption)


def draw_intervals(report: ReportData, canvas: Canvas, scored: Predictions, label: str, part: str) -> str:
    """A panel of each specimen's interval and measurement. Returns its caption."""
    bounded = np.flatnonzero(np.isfinite(scored.upper - scored.lower))
    kept = bounded[sample_rows(len(bounded), _MOST_INTERVALS)]
    kept = kept[np.argsort(scored.predicted[kept], kind="stable")]
    inside = (scored.lower <= scored.measured) & (scored.measured <= scored.upper)
    x_label = f"{part} specimens, by rising prediction"
    axes = canvas.panel(x_label, report.target.label, numbered="y", logged=report.logged(y=report.target))
    x = np.arange(len(kept), dtype=float)
    colour = tint(report.colours[label], 0.4)
    thickness = min(_THICKEST, _PANEL_POINTS / len(kept))
    axes.vlines(x, scored.lower[kept], scored.upper[kept], color=colour, linewidth=thickness)
    axes.set_xticks([])
    canvas.swatch("interval", colour)
    for name, members, style in (("measured, inside", inside[kept], _HIT), ("outside", ~inside[kept], _MISS)):
        dots(axes, x[members], scored.measured[kept][members], **style)
        canvas.key(name, linestyle="none", markeredgewidth=0, **style)
    caption = f"{inside.sum():,} of {len(bounded):,} measurements lie inside their intervals."
    if len(kept) < len(bounded):
        caption += f" A random {len(kept)} are drawn."
    return caption


def coverage(report: ReportData) -> Iterator[ReportFigure]:
    board = report.table("leaderboard")
    key = f"{report.part}_coverage"
    if key not in board or board[key].isna().all():
        return
    board = board.dropna(subset=key)
    canvas = Canvas("Interval coverage", report.synthetic)
    axes = canvas.rows(
        list(board["model"]), f"{report.starred(report.part)} rows inside their interval (%)", numbered=""
    )
    bars(axes, 100 * board[key], [report.colours[label] for label in board["model"]], [""] * len(board))
    for place, share in enumerate(board[key]):
        axes.text(103, place, percent(share), va="center", size=SMALL)
    axes.axvline(100 * LEVEL, **_AIM)
    axes.set(xlim=(0, 120), xticks=range(0, 101, 25))
    canvas.key(f"the aim, {percent(LEVEL)}", **_AIM)
    canvas.note = report.star_note([report.part])
    yield canvas.finish("coverage", "How often each model's intervals hold a measurement.", row_height=0.26)
