"""Equations of one input over the data, and how they bear the loss of rows."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from geoml.arrays import Floats
from geoml.columns import Column
from geoml.evaluation.linearised import Linearisation, LinearisedFit
from geoml.formula import parse, to_text
from geoml.models.curves.forms import resolve
from geoml.report.canvas import Canvas, ReportFigure, file_name, in_batches
from geoml.report.explain import across
from geoml.report.figures.errors import kernel_density
from geoml.report.figures.marks import DASHED, class_dots, padded, span_input, thinning_note
from geoml.report.palette import INK, tint
from geoml.report.report_data import ReportData
from geoml.report.style import Style

Row = dict[str, Any]  # of equations.csv or robustness.csv
_POINTS = 60
_BAND_LEVEL = 0.95
_BAND_SHADES = {"95 % confidence": 0.5, "95 % prediction": 0.16}
_FORMS_CAPTION = "Each form over the training rows."
_MOST_FORMS = 24
_DENSITY_POINTS = 101
_DENSITY_HEIGHT = 0.85  # in rows
_REDUCED: Style = {"color": INK, "linewidth": 0.8}
_FITTED: Style = {"linewidth": 1.5}
_PUBLISHED: Style = {"linewidth": 1, "linestyle": (0, (4, 1.5))}
_DOT: Style = {"color": "#8794A1", "markersize": 2.8, "alpha": 0.8}


def _by_input(report: ReportData, rows: list[Row]) -> Iterator[tuple[Column, list[Row]]]:
    """The equations that have a single numeric input, by that input."""
    names = [parse(row["expression"], comparisons=True).names for row in rows]
    for column in report.inputs:
        own = [row for row, used in zip(rows, names, strict=True) if used == (column.name,)]
        if own and column.levels is None:
            yield column, own


def _over_data(
    report: ReportData, canvas: Canvas, column: Column, title: str, panels: int
) -> tuple[Axes, Floats]:
    """A panel of the training rows, and where to evaluate a curve for it."""
    axes = canvas.panel(column.label, report.target.label, title)
    x, y = report.values(column)[report.train], report.y[report.train]
    class_dots(report, canvas, axes, report.train, x, report.scale.units(y), len(x) * panels, **_DOT)
    span_input(axes, x)
    axes.set(yscale="log" if report.scale.log else "linear", ylim=report.scale.units(padded(y, margin=0.2)))
    return axes, across(x, _POINTS)


def _evaluate(row: Row, values: dict[str, Floats]) -> Floats:
    found = parse(row["expression"], comparisons=True).evaluate(values)
    return np.where(np.isfinite(found), found, np.nan)


def relations(report: ReportData) -> Iterator[ReportFigure]:
    winners = [row for row in report.records("equations") if row["selected"]]
    for number, (column, rows) in enumerate(_by_input(report, winners), 1):
        published = any(not row["coefficients"] for row in rows)
        title = "Fitted and published relations" if published else "Fitted relations"
        canvas = Canvas(title, report.synthetic)
        axes, grid = _over_data(report, canvas, column, title="", panels=1)
        for row in rows:
            line = _FITTED if row["coefficients"] else _PUBLISHED
            style: Style = line | {"color": report.colours[row["model"]]}
            axes.plot(grid, _evaluate(row, {column.name: grid}), zorder=3, **style)
            canvas.key(row["model"], **style)
        caption = "Each entry's winner over the training rows."
        if published:
            caption += " Dashed ones were not fitted."
        if len(rows) > 1:
            caption += " Curves that agree hide each other."
        caption += thinning_note(len(report.train))
        yield canvas.finish(file_name("relations", number, column.name), caption, aspect=0.9)


def bands(report: ReportData, row: Row, column: Column, grid: Floats) -> list[Floats]:
    """The lower and upper ends of the 95 % confidence band, and of the prediction band."""
    saved = report.models.curves.get(row["model"])
    fit = saved[row["candidate"]] if saved else _linearised_from_tables(report, row, column)
    if fit is None:
        return []
    X = np.tile(grid[:, None], len(report.inputs))  # the curve reads only its own column
    return fit.bands(X, _evaluate(row, {column.name: grid}), _BAND_LEVEL)


def _linearised_from_tables(report: ReportData, row: Row, column: Column) -> LinearisedFit | None:
    """A folder of format 1 has a curve's coefficients, but not their covariance."""
    own = (row["model"], row["candidate"])
    values = {
        each["coefficient"]: each["value"]
        for each in report.records("coefficients")
        if (each["model"], each["candidate"]) == own
    }
    if not values:
        return None
    params = json.loads(report.table("candidates").set_index(["model", "candidate"])["params"][own])
    names = [each.name for each in report.inputs]
    curve = resolve(row["formula"], params.get("x") or column.name, names, names)
    if curve is None:
        return None
    x = report.values(column)[report.train]
    x = np.where(np.isnan(x), np.nanmedian(x), x)
    y = report.measured[report.train]
    fitted = _evaluate(row, {column.name: x})
    log = row["loss"] == "log"
    residuals = np.log(y / fitted) if log else y - fitted
    blocks = report.table("rows")["block"].to_numpy()[report.train]
    groups = blocks if report.spec.dataset.group else None
    linearisation = Linearisation(to_text(curve.formula), values, {column.name: 0}, log)
    return LinearisedFit.of(linearisation, x[:, None], residuals, groups)


def fitted_forms(report: ReportData) -> Iterator[ReportFigure]:
    for place, label in enumerate(report.labels, 1):
        fitted = [row for row in report.records("equations") if row["model"] == label and row["coefficients"]]
        forms = [(column, row) for column, rows in _by_input(report, fitted) for row in rows]
        colour = report.colours[label]
        for number, batch in in_batches(forms[:_MOST_FORMS], 6):
            canvas = Canvas(f"Fitted forms: {label}", report.synthetic, columns=2)
            caption = _FORMS_CAPTION
            for column, row in batch:
                title = row["formula"]
                if row["selected"] and len(forms) > 1:
                    title += " (winner)"
                axes, grid = _over_data(report, canvas, column, title, len(batch))
                axes.plot(grid, _evaluate(row, {column.name: grid}), color=colour, linewidth=1, zorder=3)
                found = bands(report, row, column, grid)
                if found:
                    caption = f"{_FORMS_CAPTION} The bands are those of linearised least squares."
                for (name, shade), ends in zip(_BAND_SHADES.items(), found, strict=False):
                    axes.fill_between(grid, *ends, color=tint(colour, shade), linewidth=0, zorder=shade)
                    canvas.swatch(name, tint(colour, shade))
            yield canvas.finish(file_name(f"forms_{place:02}", number, label), caption, aspect=0.85)


def robustness(report: ReportData) -> Iterator[ReportFigure]:
    columns = {column.name: report.cells(column)[report.train] for column in report.inputs}
    for place, label in enumerate(report.labels, 1):
        rows = [row for row in report.records("robustness") if row["model"] == label][: 2 * _MOST_FORMS]
        if not rows:
            continue
        canvas = Canvas(f"Loss of 20 % of rows: {label}", report.synthetic)
        axes = canvas.rows([row["formula"] for row in rows[::2]], report.error_label)
        axes.axvline(0, zorder=0, **DASHED)
        errors = [report.scale.forward(_evaluate(row, columns)) - report.y[report.train] for row in rows]
        at = np.linspace(*padded(*errors, margin=0.15), _DENSITY_POINTS)
        fill = tint(report.colours[label], 0.5)
        for number, (row, own) in enumerate(zip(rows, errors, strict=True)):  # two for each form
            if not np.isfinite(own).any():
                continue
            base = number // 2 + _DENSITY_HEIGHT / 2
            outline = base - _DENSITY_HEIGHT * kernel_density(own[np.isfinite(own)], at)
            if row["fit"] == "all":
                axes.fill_between(at, base, outline, color=fill, linewidth=0)
            else:
                axes.plot(at, outline, **_REDUCED)
        canvas.swatch("fitted on all rows", fill)
        canvas.key("without a random 20 %", **_REDUCED)
        caption = (
            "The distribution of the errors on all training rows, each drawn to one height. "
            "If a pair is alike, the form does not hang on a few rows."
        )
        yield canvas.finish(
            file_name("robustness", place, label), caption, row_height=0.45 if len(rows) > 2 else 1.2
        )
