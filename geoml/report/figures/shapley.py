"""Shapley values input by input, and for one specimen."""

from collections.abc import Iterator

import numpy as np

from geoml.arrays import Floats
from geoml.columns import Column
from geoml.errors import UserError
from geoml.report.canvas import Canvas, ReportFigure, file_name, in_batches
from geoml.report.figures.inputs import THIRDS, predicted_label, thirds_of, tied_note
from geoml.report.figures.marks import (
    BAR_THICKNESS,
    DASHED,
    MOST_POINTS,
    ON_WHITE,
    dots,
    jitter,
    largest,
    padded,
    span_input,
)
from geoml.report.palette import INK, MUTED
from geoml.report.report_data import ReportData
from geoml.report.style import SMALL
from geoml.wording import as_measured, counted, rounded

_MOST_DEPENDENCES = 16
_MOST_LEVELS = 12
_MOST_STEPS = 12
_BINS = 10
_PANELS_CROWD = 4  # a panel has a quarter of a figure's room for its dots
_LEAST_CORRELATION = 0.3  # at which another input is taken to explain a panel's scatter
_LEAST_SCATTER = 0.05  # as a share of the spread of the panel's values
_LABEL_ROOM = 0.25  # as a share of the waterfall's width


def dependence(report: ReportData) -> Iterator[ReportFigure]:
    found = report.explanation.shapley
    usable = found.complete
    if not usable.any():
        return
    X = report.X[found.rows[usable]]
    values = found.values[usable]
    sizes = np.abs(values).mean(axis=0)
    shown = [index for index in np.argsort(-sizes, kind="stable")[:_MOST_DEPENDENCES] if sizes[index]]
    numeric = [index for index in shown if not report.inputs[index].levels and np.isfinite(X[:, index]).any()]
    note = tied_note(report, "share their joint effect") + report.omitted_inputs_note(_MOST_DEPENDENCES)
    for number, batch in in_batches(numeric):
        canvas = Canvas(f"Shapley dependence: {report.explained}", report.synthetic, columns=2)
        for index in batch:
            _number_panel(report, canvas, X, values[:, index], index, numeric)
        caption = (
            "Each specimen's Shapley value against its own value of the input. Where another input goes "
            "with the scatter, colours are thirds of that one."
        )
        yield canvas.finish(file_name("shapley_dependence", number), caption + note, aspect=0.85)
    for number, batch in in_batches([index for index in shown if report.inputs[index].levels], 2):
        canvas = Canvas(f"Shapley values by category: {report.explained}", report.synthetic)
        for index in batch:
            _category_panel(report, canvas, report.inputs[index], X[:, index], values[:, index])
        caption = "Each specimen's Shapley value, by its category."
        yield canvas.finish(file_name("shapley_categories", number), caption)


def _number_panel(
    report: ReportData, canvas: Canvas, X: Floats, values: Floats, index: int, numeric: list[int]
) -> None:
    known = np.isfinite(X[:, index])
    x = X[known, index]
    values = values[known]
    others = {other: thirds_of(X[known][:, [other]])[:, 0] for other in numeric if other != index}
    partner = _partner(x, values, others)
    title = "" if partner is None else f"by {report.inputs[partner].title}"
    axes = canvas.panel(report.inputs[index].label, report.with_unit("Shapley value"), title)
    axes.axhline(0, zorder=0, **DASHED)
    thirds = np.full(len(x), np.nan) if partner is None else others[partner]
    crowd = min(_PANELS_CROWD * len(x), MOST_POINTS)
    dots(axes, x[np.isnan(thirds)], values[np.isnan(thirds)], crowd, color=MUTED)
    for third, (name, colour) in enumerate(THIRDS.items()):
        if (members := thirds == third).any():
            dots(axes, x[members], values[members], crowd, color=colour)
            canvas.key(name, color=colour, marker="o", linestyle="none")
    span_input(axes, x)
    axes.set_ylim(padded(values))


def _partner(x: Floats, values: Floats, others: dict[int, Floats]) -> int | None:
    """The input, if any, that goes with the scatter of `values` about a line in each tenth of `x`."""
    bins = np.searchsorted(np.quantile(x, np.linspace(0, 1, _BINS + 1)[1:-1]), x)
    tenths = bins[:, None] == np.unique(bins)
    lines = np.hstack([tenths, tenths * (x - x.mean())[:, None] / (x.std() or 1)])
    scatter = values - lines @ np.linalg.lstsq(lines, values, rcond=None)[0]
    if not others or scatter.std() <= _LEAST_SCATTER * values.std():
        return None

    def correlation(other: int) -> float:
        """Its sign may turn from one tenth to the next, as it does where two inputs multiply."""
        centred = np.nan_to_num(others[other] - 1)
        return float(
            np.abs((scatter * centred) @ tenths).sum() / (len(x) * scatter.std() * (centred.std() or 1))
        )

    best = max(others, key=correlation)
    by_chance = 2 * np.sqrt(tenths.shape[1] / len(x))
    return best if correlation(best) >= max(_LEAST_CORRELATION, by_chance) else None


def _category_panel(
    report: ReportData, canvas: Canvas, column: Column, codes: Floats, values: Floats
) -> None:
    assert column.levels
    counts = np.array([np.sum(codes == code) for code in range(len(column.levels))])
    shown = largest(counts, _MOST_LEVELS)
    axes = canvas.rows(
        [column.levels[code] for code in shown], report.with_unit("Shapley value"), column.title
    )
    axes.axvline(0, zorder=0, **DASHED)
    members = np.isin(codes, shown)
    places = np.searchsorted(shown, codes[members]) + jitter(members.sum())
    dots(axes, values[members], places, color=report.colours[report.explained])
    axes.set_xlim(padded(values))


def waterfall(report: ReportData) -> Iterator[ReportFigure]:
    """Of the specimen that was asked for, or else the one with the highest prediction."""
    found = report.explanation.shapley
    usable = found.complete
    if report.specimen is not None:
        usable &= found.rows == report.specimen
        if not usable.any():
            raise UserError(f"{report.explained} has no Shapley values for that specimen")
    if not usable.any():
        return
    place = np.where(usable, found.predicted, -np.inf).argmax()
    row = found.rows[place]
    names, steps = _steps(report, row, found.values[place])
    ends = found.base + np.cumsum(steps)
    starts = ends - steps

    specimen = _specimen_name(report, row)
    canvas = Canvas(f"{report.explained} for {specimen}", report.synthetic)
    axes = canvas.rows(names, predicted_label(report), logged=report.logged(report.target))
    colours = [THIRDS["high" if step > 0 else "low"] for step in steps]
    axes.barh(range(len(steps)), steps, BAR_THICKNESS, left=starts, color=colours)
    between = np.arange(len(steps) - 1)
    axes.vlines(ends[:-1], between, between + 1, color=MUTED, linewidth=0.5, zorder=0.5)
    for at, (step, right) in enumerate(zip(steps, np.maximum(starts, ends), strict=True)):
        label = _step_text(report, step)
        axes.annotate(
            label, (right, at), (3, 0), textcoords="offset points", va="center", size=SMALL, bbox=ON_WHITE
        )
    marks = {"typical": (found.base, DASHED), "predicted": (ends[-1], {"color": INK, "linewidth": 0.7})}
    for name, (value, style) in marks.items():
        axes.axvline(value, zorder=0, **style)
        canvas.key(f"{name}: {rounded(float(report.scale.back(value)))}", **style)
    low, high = padded(starts, ends)
    axes.set_xlim(low, high + _LABEL_ROOM * (high - low))
    caption = (
        f"How each input of {specimen} moves the prediction from a typical one. It was measured at "
        f"{as_measured(report.measured[row])}.{tied_note(report, 'share their joint effect')}"
    )
    if report.specimen is None:
        caption += " This specimen has the highest prediction."
    yield canvas.finish("shapley_waterfall", caption, row_height=0.22)


def _steps(report: ReportData, row: int, values: Floats) -> tuple[list[str], Floats]:
    """The largest first, and the smallest together."""
    order = np.argsort(-np.abs(values), kind="stable")
    shown = order if len(order) <= _MOST_STEPS else order[: _MOST_STEPS - 1]
    names = []
    for column in (report.inputs[index] for index in shown):
        cell = report.cells(column)[row]
        if not column.levels:
            cell = "" if np.isnan(cell) else as_measured(cell)
        names.append(f"{column.title} = {cell or 'blank'}")
    rest = order[len(shown) :]
    if not len(rest):
        return names, values[shown]
    return [*names, counted(len(rest), "other input")], np.append(values[shown], values[rest].sum())


def _step_text(report: ReportData, step: float) -> str:
    if report.scale.log:
        return f"×{rounded(np.exp(step), 3)}"
    return f"+{report.amount(step)}" if step > 0 else report.amount(step)


def _specimen_name(report: ReportData, row: int) -> str:
    known = report.table("rows").fillna({"name": ""}).iloc[row]
    return f"specimen {known['name']}" if known["name"] else f"the specimen in row {known['file_row']}"
