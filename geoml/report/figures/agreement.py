"""Predictions beside measurements, specimen by specimen."""

import math
from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes

from geoml.evaluation.metrics import score
from geoml.evaluation.space import sample_rows
from geoml.report.canvas import Canvas, ReportFigure, file_name
from geoml.report.figures.marks import (
    DASHED,
    bars,
    box,
    class_dots,
    dots,
    padded,
    part_style,
    thinning_note,
)
from geoml.report.palette import INK, MUTED, tint
from geoml.report.report_data import ReportData
from geoml.report.style import COLUMN, PAGE, Style
from geoml.runs.model import LEVEL
from geoml.wording import fixed, percent

_MOST_SPECIMENS = 150
_MOST_CLASSES = 30
_AIM: Style = DASHED | {"color": INK}
_HIT: Style = {"color": INK, "marker": "o", "markersize": 2.4}
_MISS: Style = {"color": "#B3261E", "marker": "X", "markersize": 4.5}


def _by_part(report: ReportData, canvas: Canvas, axes: Axes, label: str, residuals: bool) -> str:
    """Draws a model's rows of every part, and returns what the caption must say of that."""
    crowd = sum(report.info.parts.values())
    for part in sorted(report.parts, key=lambda part: part == report.part):
        each = report.of(label, part)
        style = part_style(part, MUTED if report.by else report.colours[label], part == report.part)
        name = report.starred(part)
        if not residuals:
            figures = score(["r2", "rmse"], each.measured, each.predicted)
            name += f": R² {fixed(figures['r2'])}, RMSE {report.amount(figures['rmse'])}"
        canvas.key(name, linestyle="none", **style)
    for part in sorted(report.parts, key=lambda part: part == report.part):
        each, style = report.of(label, part), part_style(part, report.colours[label], part == report.part)
        x, y = (each.predicted, each.errors) if residuals else (each.measured, each.predicted)
        if part == "train" != report.part:
            dots(axes, x, y, crowd, **style)
        else:
            class_dots(report, canvas, axes, each.rows, x, y, crowd, **style)
    canvas.note = f"Colours: {report.by}. " * bool(report.by) + report.star_note(report.parts)
    return thinning_note(crowd)


def _measured_against_predicted(report: ReportData, label: str) -> ReportFigure:
    canvas = Canvas(f"Predictions of {label}", report.synthetic)
    axes = canvas.panel(f"Measured {report.target.label}", f"Predicted {report.target.label}")
    ends = np.array(padded(report.y, *(report.of(label, part).predicted for part in report.parts)))
    line = np.array([ends[0], np.clip(0, *ends), ends[1]])
    axes.fill_between(line, 0.8 * line, 1.2 * line, color="#F1F4F6", linewidth=0, zorder=0)
    axes.plot(line, np.outer(line, [0.8, 1.2]), zorder=1, **DASHED)
    axes.plot(ends, ends, color=INK, linewidth=0.7, zorder=1)
    canvas.key("1:1", color=INK, linewidth=0.7)
    canvas.key("±20 %", **DASHED)
    each = report.of(label).known()
    if len(each.rows) > 1 and np.ptp(each.measured):
        centred = each.measured - each.measured.mean()
        slope = centred @ (each.predicted - each.predicted.mean()) / (centred @ centred)
        intercept = each.predicted.mean() - slope * each.measured.mean()
        axes.plot(ends, slope * ends + intercept, color=report.colours[label], zorder=1.5)
        sign = "−" if intercept < 0 else "+"
        canvas.key(
            f"y = {fixed(slope)} x {sign} {report.amount(abs(intercept))}", color=report.colours[label]
        )
    remark = _by_part(report, canvas, axes, label, residuals=False)
    axes.set(xlim=ends, ylim=ends)
    caption = (
        f"Measured against predicted for {label}, with the regression line of the {report.part} rows.{remark}"
    )
    return canvas.finish(
        file_name("measured_predicted", report.labels.index(label) + 1, label), caption, aspect=1
    )


def selected_model(report: ReportData) -> Iterator[ReportFigure]:
    yield _measured_against_predicted(report, report.selected)


def other_models(report: ReportData) -> Iterator[ReportFigure]:
    return (_measured_against_predicted(report, label) for label in report.labels if label != report.selected)


def by_specimen(report: ReportData) -> Iterator[ReportFigure]:
    parts = [part for part in report.parts if part != "cv" or report.part == "cv"]
    wide = max(report.info.parts[part] for part in parts) > 70
    canvas = Canvas(f"By specimen: {report.selected}", report.synthetic, PAGE if wide else COLUMN)
    colour, file_rows, cut = (
        report.colours[report.selected],
        report.table("rows")["file_row"].to_numpy(),
        False,
    )
    for part in parts:
        each = report.of(report.selected, part)
        kept = sample_rows(len(each.rows), _MOST_SPECIMENS)
        cut |= len(kept) < len(each.rows)
        axes = canvas.panel(
            "Row in the file" * (part == parts[-1]), report.target.label, report.starred(part), "y"
        )
        at = np.arange(len(kept))
        axes.plot(at, each.measured[kept], "o-", color=INK, linewidth=0.5, markersize=2.4)
        axes.plot(at, each.predicted[kept], "D-", color=colour, linewidth=0.5, markersize=2.6, mfc="none")
        named = at[:: math.ceil(len(at) / (12 if wide else 6))]
        axes.set_xticks(named, map(str, file_rows[each.rows[kept[named]]]))
        axes.set_xlim(-1, len(at))
    canvas.key("measured", color=INK, marker="o", linewidth=0.5, markersize=2.4)
    canvas.key("predicted", color=colour, marker="D", linewidth=0.5, markersize=2.6, mfc="none")
    canvas.note = report.star_note(parts)
    caption = (
        "Measured and predicted values of each specimen, in the file's order."
        + f" A random {_MOST_SPECIMENS} of a part are drawn." * cut
    )
    yield canvas.finish("specimens", caption, aspect=0.19 if wide else 0.42)


def residuals(report: ReportData) -> Iterator[ReportFigure]:
    canvas = Canvas(f"Residuals: {report.selected}", report.synthetic)
    axes = canvas.panel(f"Predicted {report.target.label}", report.in_units("Predicted − measured"))
    axes.axhline(0, color=INK, linewidth=0.7, zorder=1)
    remark = _by_part(report, canvas, axes, report.selected, residuals=True)
    caption = (
        "Errors against the prediction. A trend is a bias, and a funnel is scatter that grows with size."
    )
    yield canvas.finish("residuals", caption + remark)


def intervals(report: ReportData) -> Iterator[ReportFigure]:
    each, colour = report.of(report.selected), report.colours[report.selected]
    if not len(bounded := np.flatnonzero(np.isfinite(each.upper - each.lower))):
        return
    kept = bounded[sample_rows(len(bounded), _MOST_SPECIMENS)]
    kept = kept[np.argsort(each.predicted[kept], kind="stable")]
    inside = (each.lower <= each.measured) & (each.measured <= each.upper)
    canvas = Canvas(f"{percent(LEVEL)} intervals: {report.selected}", report.synthetic)
    axes = canvas.panel(
        f"{report.starred(report.part)} specimens, by rising prediction", report.target.label, numbered="y"
    )
    at = np.arange(len(kept), dtype=float)
    thickness = min(5, 130 / len(kept))
    axes.vlines(at, each.lower[kept], each.upper[kept], color=tint(colour, 0.4), linewidth=thickness)
    axes.set_xticks([])
    canvas.swatch("interval", tint(colour, 0.4))
    for name, own, style in (("measured, inside", inside[kept], _HIT), ("outside", ~inside[kept], _MISS)):
        dots(axes, at[own], each.measured[kept][own], **style)
        canvas.key(name, linestyle="none", markeredgewidth=0, **style)
    canvas.note = report.star_note([report.part])
    caption = f"{inside.sum():,} of {len(bounded):,} measurements lie inside their intervals."
    yield canvas.finish(
        "intervals", caption + f" A random {len(kept)} are drawn." * (len(kept) < len(bounded))
    )


def coverage(report: ReportData) -> Iterator[ReportFigure]:
    board, key = report.table("leaderboard"), f"{report.part}_coverage"
    if key not in board or (board := board.dropna(subset=key)).empty:
        return
    canvas = Canvas("Interval coverage", report.synthetic)
    axes = canvas.rows(
        list(board["model"]), f"{report.starred(report.part)} rows inside their interval (%)", numbered=""
    )
    bars(axes, 100 * board[key], [report.colours[label] for label in board["model"]], [""] * len(board))
    for place, share in enumerate(board[key]):
        axes.text(103, place, percent(share), va="center", size=6.5)
    axes.axvline(100 * LEVEL, **_AIM)
    axes.set(xlim=(0, 120), xticks=range(0, 101, 25))
    canvas.key(f"the aim, {percent(LEVEL)}", **_AIM)
    canvas.note = report.star_note([report.part])
    yield canvas.finish("coverage", "How often each model's intervals hold a measurement.", row_height=0.26)


def errors_by_class(report: ReportData) -> Iterator[ReportFigure]:
    if not report.by:
        return
    each = report.of(report.selected)
    codes = report.classes.codes[each.rows]
    present, sizes = np.unique(codes, return_counts=True)
    shown = np.sort(np.argsort(-sizes, kind="stable")[:_MOST_CLASSES])
    canvas = Canvas(f"Errors by {report.by}: {report.selected}", report.synthetic)
    names = [f"{report.classes.categories[present[at]]} ({sizes[at]:,})" for at in shown]
    axes = canvas.rows(names, report.in_units("Predicted − measured"), f"{report.starred(report.part)} rows")
    axes.axvline(0, zorder=0, **DASHED)
    for place, code in enumerate(present[shown]):
        box(axes, each.errors[codes == code], place, report.colours[report.selected])
    canvas.note = report.star_note([report.part])
    caption = "Errors within each class, whose number of rows is in brackets."
    caption += f" The {len(shown)} largest classes are shown." * (len(shown) < len(present))
    yield canvas.finish("errors_by_class", caption, row_height=0.2)
