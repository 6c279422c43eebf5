"""A saved model against new measurements, for `geoml evaluate`."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from geoml.arrays import Floats, Mask
from geoml.report.appearance import Appearance, appearing
from geoml.report.canvas import Canvas, ReportFigure
from geoml.report.figures.agreement import agreement_panel, draw_regression, residual_panel
from geoml.report.figures.errors import draw_errors
from geoml.report.figures.intervals import draw_intervals
from geoml.report.figures.marks import dots, thinning_note
from geoml.report.palette import WARNING, tint
from geoml.report.report_data import Predictions, ReportData
from geoml.report.style import Style, drawing, render
from geoml.runs.folder import Run
from geoml.wording import counted, exact_percent, fixed

_OUTSIDE: Style = {"marker": "^", "color": WARNING}


class NewResults(NamedTuple):
    model: str
    scored: Predictions  # on the scale
    outside: Mask  # the training data
    scores: dict[str, Any]
    level: float


def draw_validation(
    run: Run, measured: Floats, answer: pd.DataFrame, scores: dict[str, Any], level: float, extension: str
) -> dict[str, bytes]:
    """Each figure's content, by its name. `answer` is that of `predict`, and `scores` that of `evaluate`."""
    with appearing(Appearance.of(run)), drawing(), np.errstate(all="ignore"):
        report = ReportData(run)
        in_units = [measured, *answer[["predicted", "lower", "upper"]].to_numpy(float).T]
        scored = Predictions(np.arange(len(answer)), *map(report.scale.forward, in_units))
        new = NewResults(scores["model"], scored, answer["outside_domain"].to_numpy(bool), scores, level)
        return {drawn.name: render(drawn.figure, extension) for drawn in _figures(report, new)}


def _figures(report: ReportData, new: NewResults) -> Iterator[ReportFigure]:
    yield _measured_against_predicted(report, new)
    yield _residuals(report, new)
    errors = new.scored.known().errors
    if len(errors):
        canvas = Canvas("Errors on the new tests", report.synthetic)
        draw_errors(report, canvas, errors, "", tint(report.colours[new.model], 0.75))
        yield canvas.finish("validation_errors", "Predicted less measured.")
    if np.isfinite(new.scored.upper - new.scored.lower).any():
        canvas = Canvas(f"{exact_percent(new.level)} intervals of the new tests", report.synthetic)
        caption = draw_intervals(report, canvas, new.scored, new.model, "New")
        canvas.note = caption
        yield canvas.finish("validation_intervals", caption)


def _draw_tests(
    report: ReportData, canvas: Canvas, axes: Axes, new: NewResults, x: Floats, y: Floats
) -> None:
    inside: Style = {"marker": "o", "color": report.colours[new.model]}
    for name, rows, style in (("inside", ~new.outside, inside), ("outside", new.outside, _OUTSIDE)):
        if rows.any():
            dots(axes, x[rows], y[rows], len(x), **style)
            canvas.key(f"{name} the training data ({rows.sum():,})", linestyle="none", **style)


def _measured_against_predicted(report: ReportData, new: NewResults) -> ReportFigure:
    canvas = Canvas(f"Predictions of {counted(len(new.outside), 'new test')}", report.synthetic)
    axes = agreement_panel(report, canvas, new.scored.measured, new.scored.predicted)
    draw_regression(report, canvas, axes, new.scored, "regression", {"color": report.colours[new.model]})
    _draw_tests(report, canvas, axes, new, new.scored.measured, new.scored.predicted)
    r2 = report.spec.quoted_r2
    canvas.note = (
        f"{new.model}: {report.metric_label('rmse')} {report.amount(new.scores['rmse'])}, "
        f"{report.metric_label(r2)} {fixed(new.scores[r2])}.{thinning_note(len(new.outside))}"
    )
    return canvas.finish("validation_measured_predicted", "Measured against predicted.", aspect=1)


def _residuals(report: ReportData, new: NewResults) -> ReportFigure:
    canvas = Canvas("Residuals of the new tests", report.synthetic)
    axes = residual_panel(report, canvas)
    _draw_tests(report, canvas, axes, new, new.scored.predicted, new.scored.errors)
    return canvas.finish("validation_residuals", "Errors against the prediction.")
