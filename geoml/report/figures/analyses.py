"""Scores by fold, the ablation and the learning curve."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from geoml.report.canvas import Canvas, ReportFigure
from geoml.report.figures.marks import DASHED, dots, padded
from geoml.report.palette import FAINT, INK, MUTED, tint
from geoml.report.report_data import ReportData
from geoml.report.style import Style
from geoml.report.tables.analyses import by_loss, more_rows_text

_MOST_ROWS = 40


def fold_scores(report: ReportData) -> Iterator[ReportFigure]:
    frame = report.table("folds")
    if frame.empty:
        return
    part = frame["part"].iloc[0]
    means = frame.groupby("model")["rmse"].mean().sort_values(kind="stable").head(_MOST_ROWS)
    canvas = Canvas("The error in each fold", report.synthetic)
    axes = canvas.rows(list(means.index), report.with_unit(f"RMSE, {report.starred(part)}"))
    for place, label in enumerate(means.index):
        errors = frame["rmse"][frame["model"] == label].to_numpy()
        dots(axes, errors, np.full(len(errors), place), color=report.colours[label])
    axes.plot(means, range(len(means)), "|", color=INK, markersize=8)
    axes.set_xlim(padded(frame["rmse"][frame["model"].isin(means.index)].to_numpy()))
    canvas.key("a fold", color=MUTED, marker="o", linestyle="none")
    canvas.key("their mean", color=INK, marker="|", markersize=8, linestyle="none")
    canvas.note = report.star_note([part])
    caption = "All models have the same folds, so much of the scatter is shared."
    yield canvas.finish("fold_scores", caption, row_height=0.2)


def ablation(report: ReportData) -> Iterator[ReportFigure]:
    frame = by_loss(report)
    if frame.empty:
        return
    whole = report.amount(frame["rmse"].iloc[0])
    frame = frame.iloc[1:].query("status == 'ok'").head(_MOST_ROWS)
    if frame.empty:
        return
    colour = report.colours[report.selected]
    canvas = Canvas(f"Without an input: {report.selected}", report.synthetic)
    axes = canvas.rows(list(frame["left_out"]), report.with_unit("Rise in RMSE"))
    places = np.arange(len(frame))
    axes.axvline(0, zorder=0, **DASHED)
    axes.hlines(places, frame["low"], frame["high"], color=tint(colour, 0.3), linewidth=3)
    clear = frame["verdict"].isin(["better", "worse"]).to_numpy()
    for name, face, members in (("a clear change", colour, clear), ("within noise", "white", ~clear)):
        style: Style = {
            "marker": "o",
            "markersize": 4,
            "color": colour,
            "markerfacecolor": face,
            "linestyle": "",
        }
        if members.any():
            axes.plot(frame["rmse_difference"][members], places[members], **style)
            canvas.key(name, **style)
    canvas.key("95 % interval", color=tint(colour, 0.3), linewidth=3, solid_capstyle="butt")
    axes.set_xlim(padded(frame["low"].to_numpy(), frame["high"].to_numpy(), np.zeros(1)))
    caption = (
        "The model is fitted again without each input, on the same folds. With all of them its RMSE is "
        f"{whole}. A clear change stands after correction for the number of trials. Inputs that can stand in "
        "for each other show little when only one is left out."
    )
    yield canvas.finish("ablation", caption, row_height=0.2)


def learning_curve(report: ReportData) -> Iterator[ReportFigure]:
    frame = report.table("learning_curve")
    if frame.empty:
        return
    frame = frame[frame["status"] == "ok"]
    measured = frame[~frame["extrapolated"]]
    ahead = frame.iloc[len(measured) - 1 :]
    colour = report.colours[report.selected]
    canvas = Canvas(f"Learning curve: {report.selected}", report.synthetic)
    axes = canvas.panel("Rows fitted", report.with_unit("RMSE"))
    lines: dict[str, tuple[pd.DataFrame, str, Style]] = {
        "rows left out": (measured, "rmse", {"color": colour, "marker": "o", "markersize": 3.5}),
        "rows fitted": (measured, "train_rmse", {"color": FAINT, "marker": "o", "markersize": 3.5}),
    }
    if len(ahead) > 1:
        lines["extrapolated"] = (ahead, "rmse", DASHED | {"color": colour, "linewidth": 1})
    for name, (points, column, style) in lines.items():
        axes.plot(points["rows"], points[column], **style)
        canvas.key(name, **style)
    highest = padded(measured["rmse"].to_numpy(), measured["train_rmse"].to_numpy(), np.zeros(1))[1]
    axes.set(xlim=(0, padded(frame["rows"].to_numpy())[1]), ylim=(0, highest))
    caption = f"The model is fitted again on a part of each fold's rows. {more_rows_text(report)}"
    yield canvas.finish("learning_curve", caption)
