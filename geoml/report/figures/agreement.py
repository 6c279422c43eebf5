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
    Look,
    bars,
    box,
    class_dots,
    dots,
    padded,
    part_look,
    thinning_note,
)
from geoml.report.palette import INK, MUTED, tint
from geoml.report.report_data import ReportData
from geoml.report.style import COLUMN, PAGE
from geoml.runs.model import LEVEL
from geoml.wording import fixed, percent

_MOST_SPECIMENS = 150
_MOST_CLASSES = 30
_AIM: Look = DASHED | {"color": INK}
_HIT: Look = {"color": INK, "marker": "o", "markersize": 2.4}
_MISS: Look = {"color": "#B3261E", "marker": "X", "markersize": 4.5}


def _by_part(f: ReportData, canvas: Canvas, axes: Axes, label: str, residuals: bool) -> str:
    """Draws a model's rows of every part, and returns what the caption must say of that."""
    crowd = sum(f.info.parts.values())
    for part in sorted(f.parts, key=lambda part: part == f.part):
        each = f.of(label, part)
        look = part_look(part, MUTED if f.by else f.colours[label], part == f.part)
        name = f.starred(part)
        if not residuals:
            figures = score(["r2", "rmse"], each.measured, each.predicted)
            name += f": R² {fixed(figures['r2'])}, RMSE {f.amount(figures['rmse'])}"
        canvas.key(name, linestyle="none", **look)
    for part in sorted(f.parts, key=lambda part: part == f.part):
        each, look = f.of(label, part), part_look(part, f.colours[label], part == f.part)
        x, y = (each.predicted, each.errors) if residuals else (each.measured, each.predicted)
        if part == "train" != f.part:
            dots(axes, x, y, crowd, **look)
        else:
            class_dots(f, canvas, axes, each.rows, x, y, crowd, **look)
    canvas.note = f"Colours: {f.by}. " * bool(f.by) + f.star_note(f.parts)
    return thinning_note(crowd)


def _measured_against_predicted(f: ReportData, label: str) -> ReportFigure:
    canvas = Canvas(f"Predictions of {label}", f.synthetic)
    axes = canvas.panel(f"Measured {f.target.label}", f"Predicted {f.target.label}")
    ends = np.array(padded(f.y, *(f.of(label, part).predicted for part in f.parts)))
    line = np.array([ends[0], np.clip(0, *ends), ends[1]])
    axes.fill_between(line, 0.8 * line, 1.2 * line, color="#F1F4F6", linewidth=0, zorder=0)
    axes.plot(line, np.outer(line, [0.8, 1.2]), zorder=1, **DASHED)
    axes.plot(ends, ends, color=INK, linewidth=0.7, zorder=1)
    canvas.key("1:1", color=INK, linewidth=0.7)
    canvas.key("±20 %", **DASHED)
    each = f.of(label).known()
    if len(each.rows) > 1 and np.ptp(each.measured):
        centred = each.measured - each.measured.mean()
        slope = centred @ (each.predicted - each.predicted.mean()) / (centred @ centred)
        intercept = each.predicted.mean() - slope * each.measured.mean()
        axes.plot(ends, slope * ends + intercept, color=f.colours[label], zorder=1.5)
        sign = "−" if intercept < 0 else "+"
        canvas.key(f"y = {fixed(slope)} x {sign} {f.amount(abs(intercept))}", color=f.colours[label])
    remark = _by_part(f, canvas, axes, label, residuals=False)
    axes.set(xlim=ends, ylim=ends)
    caption = (
        f"Measured against predicted for {label}, with the regression line of the {f.part} rows.{remark}"
    )
    return canvas.plate(file_name("measured_predicted", f.labels.index(label) + 1, label), caption, shape=1)


def selected_model(f: ReportData) -> Iterator[ReportFigure]:
    yield _measured_against_predicted(f, f.selected)


def other_models(f: ReportData) -> Iterator[ReportFigure]:
    return (_measured_against_predicted(f, label) for label in f.labels if label != f.selected)


def by_specimen(f: ReportData) -> Iterator[ReportFigure]:
    parts = [part for part in f.parts if part != "cv" or f.part == "cv"]
    wide = max(f.info.parts[part] for part in parts) > 70
    canvas = Canvas(f"By specimen: {f.selected}", f.synthetic, PAGE if wide else COLUMN)
    colour, file_rows, cut = f.colours[f.selected], f.table("rows")["file_row"].to_numpy(), False
    for part in parts:
        each = f.of(f.selected, part)
        kept = sample_rows(len(each.rows), _MOST_SPECIMENS)
        cut |= len(kept) < len(each.rows)
        axes = canvas.panel("Row in the file" * (part == parts[-1]), f.target.label, f.starred(part), "y")
        at = np.arange(len(kept))
        axes.plot(at, each.measured[kept], "o-", color=INK, linewidth=0.5, markersize=2.4)
        axes.plot(at, each.predicted[kept], "D-", color=colour, linewidth=0.5, markersize=2.6, mfc="none")
        named = at[:: math.ceil(len(at) / (12 if wide else 6))]
        axes.set_xticks(named, map(str, file_rows[each.rows[kept[named]]]))
        axes.set_xlim(-1, len(at))
    canvas.key("measured", color=INK, marker="o", linewidth=0.5, markersize=2.4)
    canvas.key("predicted", color=colour, marker="D", linewidth=0.5, markersize=2.6, mfc="none")
    canvas.note = f.star_note(parts)
    caption = (
        "Measured and predicted values of each specimen, in the file's order."
        + f" A random {_MOST_SPECIMENS} of a part are drawn." * cut
    )
    yield canvas.plate("specimens", caption, shape=0.19 if wide else 0.42)


def residuals(f: ReportData) -> Iterator[ReportFigure]:
    canvas = Canvas(f"Residuals: {f.selected}", f.synthetic)
    axes = canvas.panel(f"Predicted {f.target.label}", f.in_units("Predicted − measured"))
    axes.axhline(0, color=INK, linewidth=0.7, zorder=1)
    remark = _by_part(f, canvas, axes, f.selected, residuals=True)
    caption = (
        "Errors against the prediction. A trend is a bias, and a funnel is scatter that grows with size."
    )
    yield canvas.plate("residuals", caption + remark)


def intervals(f: ReportData) -> Iterator[ReportFigure]:
    each, colour = f.of(f.selected), f.colours[f.selected]
    if not len(bounded := np.flatnonzero(np.isfinite(each.upper - each.lower))):
        return
    kept = bounded[sample_rows(len(bounded), _MOST_SPECIMENS)]
    kept = kept[np.argsort(each.predicted[kept], kind="stable")]
    inside = (each.lower <= each.measured) & (each.measured <= each.upper)
    canvas = Canvas(f"{percent(LEVEL)} intervals: {f.selected}", f.synthetic)
    axes = canvas.panel(f"{f.starred(f.part)} specimens, by rising prediction", f.target.label, numbered="y")
    at = np.arange(len(kept), dtype=float)
    thickness = min(5, 130 / len(kept))
    axes.vlines(at, each.lower[kept], each.upper[kept], color=tint(colour, 0.4), linewidth=thickness)
    axes.set_xticks([])
    canvas.swatch("interval", tint(colour, 0.4))
    for name, own, look in (("measured, inside", inside[kept], _HIT), ("outside", ~inside[kept], _MISS)):
        dots(axes, at[own], each.measured[kept][own], **look)
        canvas.key(name, linestyle="none", markeredgewidth=0, **look)
    canvas.note = f.star_note([f.part])
    caption = f"{inside.sum():,} of {len(bounded):,} measurements lie inside their intervals."
    yield canvas.plate(
        "intervals", caption + f" A random {len(kept)} are drawn." * (len(kept) < len(bounded))
    )


def coverage(f: ReportData) -> Iterator[ReportFigure]:
    board, key = f.table("leaderboard"), f"{f.part}_coverage"
    if key not in board or (board := board.dropna(subset=key)).empty:
        return
    canvas = Canvas("Interval coverage", f.synthetic)
    axes = canvas.rows(
        list(board["model"]), f"{f.starred(f.part)} rows inside their interval (%)", numbered=""
    )
    bars(axes, 100 * board[key], [f.colours[label] for label in board["model"]], [""] * len(board))
    for place, share in enumerate(board[key]):
        axes.text(103, place, percent(share), va="center", size=6.5)
    axes.axvline(100 * LEVEL, **_AIM)
    axes.set(xlim=(0, 120), xticks=range(0, 101, 25))
    canvas.key(f"the aim, {percent(LEVEL)}", **_AIM)
    canvas.note = f.star_note([f.part])
    yield canvas.plate("coverage", "How often each model's intervals hold a measurement.", row=0.26)


def errors_by_class(f: ReportData) -> Iterator[ReportFigure]:
    if not f.by:
        return
    each = f.of(f.selected)
    codes = f.classes.codes[each.rows]
    present, sizes = np.unique(codes, return_counts=True)
    shown = np.sort(np.argsort(-sizes, kind="stable")[:_MOST_CLASSES])
    canvas = Canvas(f"Errors by {f.by}: {f.selected}", f.synthetic)
    names = [f"{f.classes.categories[present[at]]} ({sizes[at]:,})" for at in shown]
    axes = canvas.rows(names, f.in_units("Predicted − measured"), f"{f.starred(f.part)} rows")
    axes.axvline(0, zorder=0, **DASHED)
    for place, code in enumerate(present[shown]):
        box(axes, each.errors[codes == code], place, f.colours[f.selected])
    canvas.note = f.star_note([f.part])
    caption = "Errors within each class, whose number of rows is in brackets."
    caption += f" The {len(shown)} largest classes are shown." * (len(shown) < len(present))
    yield canvas.plate("errors_by_class", caption, row=0.2)
