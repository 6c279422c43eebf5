"""Predictions beside measurements, specimen by specimen."""

import math
from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes

from geoml.arrays import Floats, sample_rows
from geoml.evaluation.metrics import METRICS
from geoml.report.canvas import Canvas, ReportFigure, file_name
from geoml.report.figures.marks import (
    DASHED,
    box,
    class_dots,
    dots,
    largest,
    padded,
    part_style,
    thinning_note,
)
from geoml.report.palette import INK, MUTED
from geoml.report.report_data import Predictions, ReportData
from geoml.report.style import COLUMN, PAGE, Style
from geoml.wording import fixed

_MOST_SPECIMENS = 150
_MOST_CLASSES = 30
_MOST_IN_COLUMN = 70  # specimens of a series that fit a journal's column
_BAND = (0.8, 1.2)  # predicted over measured
_LOG_BAND = (0.5, 2)
# The regression lines of the parts that the headline does not rest on.
_OTHER_LINES: dict[str, Style] = {
    "train": {"color": MUTED, "linewidth": 0.9},
    "validation": {"color": INK, "linewidth": 0.9, "linestyle": ":"},
    "test": {"color": INK, "linewidth": 0.9, "linestyle": "-."},
}
_MEASURED: Style = {"color": INK, "marker": "o", "linewidth": 0.5, "markersize": 2.4}
_PREDICTED: Style = {"marker": "D", "linewidth": 0.5, "markersize": 2.6, "markerfacecolor": "none"}


def _draw_parts(report: ReportData, canvas: Canvas, axes: Axes, label: str, residuals: bool) -> str:
    """Draws a model's rows of every part, and returns what the caption must say of that."""
    crowd = sum(report.info.parts.values())
    colour = report.colours[label]
    for part in sorted(report.parts, key=lambda part: part == report.part):  # the headline's on top
        scored = report.predictions(label, part)
        is_headline = part == report.part
        name = report.starred(part)
        if residuals:
            x, y = scored.predicted, scored.errors
        else:
            x, y = scored.measured, scored.predicted
            scores = report.scores_of(label)
            r2 = report.spec.quoted_r2
            name += f": {METRICS[r2].label} {fixed(scores[f'{part}_{r2}'])}"
            name += f", RMSE {report.amount(scores[f'{part}_rmse'])}"
            if report.scale.log:
                name += " of ln"
        canvas.key(name, linestyle="none", **part_style(part, MUTED if report.by else colour, is_headline))
        style = part_style(part, colour, is_headline)
        if part == "train" and not is_headline:
            dots(axes, x, y, crowd, **style)
        else:
            class_dots(report, canvas, axes, scored.rows, x, y, crowd, **style)
    canvas.note = report.star_note(report.parts)
    if report.by:
        canvas.note = f"Colours: {report.by}. {canvas.note}"
    return thinning_note(crowd)


def agreement_panel(report: ReportData, canvas: Canvas, *shown: Floats) -> Axes:
    """Predicted against measured, wide enough for these values, with the 1:1 line in a band of one ratio."""
    target = report.target
    log = report.scale.log
    axes = canvas.panel(
        f"Measured {target.label}", f"Predicted {target.label}", logged=report.logged(target, target)
    )
    ends = np.array(padded(*shown))
    line = np.array([ends[0], np.clip(0, *ends), ends[1]])
    band = line[:, None] + np.log(_LOG_BAND) if log else np.outer(line, _BAND)
    axes.fill_between(line, *band.T, color="#F1F4F6", linewidth=0, zorder=0)
    axes.plot(line, band, zorder=1, **DASHED)
    axes.plot(ends, ends, color=INK, linewidth=0.7, zorder=1)
    canvas.key("1:1", color=INK, linewidth=0.7)
    canvas.key("a factor of 2" if log else "±20 %", **DASHED)
    axes.set(xlim=ends, ylim=ends)
    return axes


def residual_panel(report: ReportData, canvas: Canvas) -> Axes:
    x_label = f"Predicted {report.target.label}"
    axes = canvas.panel(x_label, report.error_label, logged=report.logged(x=report.target))
    axes.axhline(0, color=INK, linewidth=0.7, zorder=1)
    return axes


def draw_regression(
    report: ReportData, canvas: Canvas, axes: Axes, scored: Predictions, name: str, style: Style
) -> None:
    """The least-squares line of predicted on measured, over the range of these rows."""
    scored = scored.known()
    if len(scored.rows) < 2 or not np.ptp(scored.measured):
        return
    centred = scored.measured - scored.measured.mean()
    slope = centred @ (scored.predicted - scored.predicted.mean()) / (centred @ centred)
    intercept = scored.predicted.mean() - slope * scored.measured.mean()
    ends = np.array([scored.measured.min(), scored.measured.max()])
    axes.plot(ends, slope * ends + intercept, zorder=2.5, **style)
    sign = "−" if intercept < 0 else "+"
    x, y = map(report.scale.name_of, "xy")
    canvas.key(f"{name}: {y} = {fixed(slope)} {x} {sign} {report.amount(abs(intercept))}", **style)


def _distinct_parts(report: ReportData) -> list[str]:
    """`cv` has the training rows again, so it counts only where the headline rests on it."""
    return [part for part in report.parts if part != "cv" or report.part == "cv"]


def _measured_against_predicted(report: ReportData, label: str) -> ReportFigure:
    model = "the selected model" if label == report.selected else label
    canvas = Canvas(f"Predictions of {model}", report.synthetic)
    predicted = [report.predictions(label, part).predicted for part in report.parts]
    axes = agreement_panel(report, canvas, report.y, *predicted)
    for part in _distinct_parts(report):
        line = {"color": report.colours[label]} if part == report.part else _OTHER_LINES[part]
        draw_regression(report, canvas, axes, report.predictions(label, part), report.starred(part), line)
    remark = _draw_parts(report, canvas, axes, label, residuals=False)
    name = file_name("measured_predicted", report.labels.index(label) + 1, label)
    caption = f"Measured against predicted for {model}, with a regression line for each part."
    return canvas.finish(name, caption + remark, aspect=1)


def selected_model(report: ReportData) -> Iterator[ReportFigure]:
    yield _measured_against_predicted(report, report.selected)


def other_models(report: ReportData) -> Iterator[ReportFigure]:
    return (_measured_against_predicted(report, label) for label in report.labels if label != report.selected)


def by_specimen(report: ReportData) -> Iterator[ReportFigure]:
    parts = _distinct_parts(report)
    most_rows = max(report.info.parts[part] for part in parts)
    wide = most_rows > _MOST_IN_COLUMN
    canvas = Canvas(f"By specimen: {report.selected}", report.synthetic, PAGE if wide else COLUMN)
    predicted_style: Style = _PREDICTED | {"color": report.colours[report.selected]}
    file_rows = report.table("rows")["file_row"].to_numpy()
    most_ticks = 12 if wide else 6
    for part in parts:
        scored = report.predictions(report.selected, part)
        kept = sample_rows(len(scored.rows), _MOST_SPECIMENS)
        x_label = "Row in the file" if part == parts[-1] else ""
        axes = canvas.panel(
            x_label,
            report.target.label,
            report.starred(part),
            numbered="y",
            logged=report.logged(y=report.target),
        )
        x = np.arange(len(kept))
        axes.plot(x, scored.measured[kept], **_MEASURED)
        axes.plot(x, scored.predicted[kept], **predicted_style)
        ticks = x[:: math.ceil(len(x) / most_ticks)]
        axes.set_xticks(ticks, map(str, file_rows[scored.rows[kept[ticks]]]))
        axes.set_xlim(-1, len(x))
    canvas.key("measured", **_MEASURED)
    canvas.key("predicted", **predicted_style)
    canvas.note = report.star_note(parts)
    caption = "Measured and predicted values of each specimen, in the file's order."
    if most_rows > _MOST_SPECIMENS:
        caption += f" A random {_MOST_SPECIMENS} of a part are drawn."
    yield canvas.finish("specimens", caption, aspect=0.19 if wide else 0.42)


def residuals(report: ReportData) -> Iterator[ReportFigure]:
    canvas = Canvas(f"Residuals: {report.selected}", report.synthetic)
    axes = residual_panel(report, canvas)
    remark = _draw_parts(report, canvas, axes, report.selected, residuals=True)
    caption = (
        "Errors against the prediction. A trend is a bias, and a funnel is scatter that grows with size."
    )
    yield canvas.finish("residuals", caption + remark)


def errors_by_class(report: ReportData) -> Iterator[ReportFigure]:
    if not report.by:
        return
    scored = report.predictions(report.selected)
    codes = report.classes.codes[scored.rows]
    present, sizes = np.unique(codes, return_counts=True)
    shown = largest(sizes, _MOST_CLASSES)
    canvas = Canvas(f"Errors by {report.by}: {report.selected}", report.synthetic)
    names = [f"{report.classes.categories[present[at]]} ({sizes[at]:,})" for at in shown]
    axes = canvas.rows(names, report.error_label, f"{report.starred(report.part)} rows")
    axes.axvline(0, zorder=0, **DASHED)
    for place, code in enumerate(present[shown]):
        box(axes, scored.errors[codes == code], place, report.colours[report.selected])
    canvas.note = report.star_note([report.part])
    caption = "Errors within each class, whose number of rows is in brackets."
    if len(shown) < len(present):
        caption += f" The {len(shown)} largest classes are shown."
    yield canvas.finish("errors_by_class", caption, row_height=0.2)
