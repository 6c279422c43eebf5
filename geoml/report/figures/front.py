"""The error of a discovered equation against its size."""

from collections.abc import Iterator

import numpy as np

from geoml.report.canvas import Canvas, ReportFigure, file_name
from geoml.report.palette import MUTED
from geoml.report.report_data import ReportData
from geoml.report.style import Style

_HEADROOM = 1.15  # over the constant's error. An equation that does worse than that leaves the figure.
_TRAINING: Style = {"color": MUTED, "linewidth": 1, "linestyle": (0, (4, 1.5))}


def fronts(report: ReportData) -> Iterator[ReportFigure]:
    frame = report.table("front")
    for place, label in enumerate(report.labels, 1):
        rows = frame if frame.empty else frame[frame["selected"] & (frame["model"] == label)]
        if len(rows) < 2:
            continue
        canvas = Canvas(f"Error against size: {label}", report.synthetic)
        axes = canvas.panel("Size of the equation", report.metric_label("rmse"))
        part = rows["part"].iloc[0]
        colour = report.colours[label]
        axes.plot(rows["size"], rows["train_rmse"], **_TRAINING)
        canvas.key("training rows", **_TRAINING)
        if part != "train":
            held_out: Style = {"color": colour, "marker": "o", "markersize": 3, "linewidth": 1.2}
            axes.plot(rows["size"], rows["rmse"], **held_out)
            canvas.key(f"out of sample ({part})", **held_out)
        ring: Style = {"color": colour, "marker": "o", "markersize": 8, "fillstyle": "none", "linestyle": ""}
        delivered = rows[rows["delivered"]]
        axes.plot(delivered["size"], delivered["rmse"], **ring)
        canvas.key("delivered", **ring)
        top = np.nanmax([rows["rmse"].iloc[0], *delivered["rmse"]])
        axes.set(xlim=(0, rows["size"].max() + 2), ylim=(0, _HEADROOM * top))
        caption = "The best equation of each size, which counts its operators, functions, names and numbers."
        yield canvas.finish(file_name("front", place, label), caption, aspect=0.75)
