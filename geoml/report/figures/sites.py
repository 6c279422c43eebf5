"""What a site's own tests gain: at the table's sites, and in an update."""

from collections.abc import Iterator

from geoml.report.canvas import Canvas, ReportFigure
from geoml.report.figures.marks import DASHED, HEADROOM, dots, padded
from geoml.report.palette import MUTED
from geoml.report.report_data import ReportData
from geoml.report.style import Style

_SITE_MEAN: Style = {"color": MUTED, "marker": "s", "markersize": 3, "linewidth": 0.8}
_BEFORE: Style = {"marker": "o", "color": MUTED, "markerfacecolor": "none", "markeredgewidth": 0.7}


def own_tests(report: ReportData) -> Iterator[ReportFigure]:
    frame = report.table("site_tests")
    if frame.empty:
        return
    canvas = Canvas("Error with a site's own tests", report.synthetic)
    axes = canvas.panel("Tests from the site", report.metric_label("rmse"), numbered="y")
    corrected: Style = {"color": report.colours[report.selected], "marker": "o"}
    lines = (
        ("rmse", "the model, corrected by them", corrected),
        ("site_mean_rmse", "their mean alone", _SITE_MEAN),
    )
    for column, name, style in lines:
        axes.plot(frame["tests"], frame[column], **style)
        canvas.key(name, **style)
    largest = max(frame["rmse"].max(), frame["site_mean_rmse"].max())
    axes.set(xticks=frame["tests"], ylim=(0, HEADROOM * largest))
    axes.grid(axis="y")
    yield canvas.finish(
        "site_tests", f"On other rows of {frame['sites'].iloc[0]:,} of the table's own sites."
    )


def update(report: ReportData) -> Iterator[ReportFigure]:
    frame = report.table("update_rows")
    if frame.empty:
        return
    measured, before, after = (report.scale.forward(frame[name]) for name in ("measured", "before", "after"))
    canvas = Canvas("The further tests, before and after the update", report.synthetic)
    label = report.target.label
    logged = report.logged(report.target, report.target)
    axes = canvas.panel(f"Measured {label}", f"Predicted {label}", logged=logged)
    limits = padded(measured, before, after, margin=0.1)
    axes.plot(limits, limits, **DASHED)
    axes.set(xlim=limits, ylim=limits)
    corrected: Style = {"marker": "D", "color": report.colours[report.selected], "markeredgewidth": 0}
    for name, predicted, style in (("before", before, _BEFORE), ("after", after, corrected)):
        dots(axes, measured, predicted, **style)
        canvas.key(name, linestyle="none", **style)
    canvas.key("predicted = measured", **DASHED)
    yield canvas.finish(
        "update", "After the update, each test is predicted from the site's others.", aspect=1
    )
