"""How much each input matters, and in which way."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.markers import TICKUP

from geoml.arrays import Floats, Ints
from geoml.report.canvas import Canvas, ReportFigure, file_name, in_batches
from geoml.report.figures.marks import DASHED, MOST_POINTS, bars, dots, jitter, padded, span_input
from geoml.report.lettering import width_of
from geoml.report.palette import FAINT, MUTED, STEEL, tint
from geoml.report.report_data import ReportData
from geoml.report.style import COLUMN, PAGE
from geoml.report.tables.inputs import by_importance
from geoml.wording import fixed, rounded

_MOST_BARS = 40
_MOST_SWARMS = 15
_SHORT_NAME = 0.75  # inches: two panels of such names fit a journal's column
_RUG_QUANTILES = np.linspace(0, 1, 21)
THIRDS = {"low": "#1E76B0", "middle": "#B9AEB8", "high": "#C8600F"}


def sensitivity(report: ReportData) -> Iterator[ReportFigure]:
    frame = by_importance(report).head(_MOST_BARS)
    part = report.importance_part
    narrow = max(map(width_of, frame["feature"])) < _SHORT_NAME
    width = COLUMN if narrow or not part else PAGE
    canvas = Canvas("Sensitivity to each input", report.synthetic, width, columns=2)
    names = list(frame["feature"])
    cosines = frame["cosine_amplitude"]
    rises = frame["permutation_importance"]
    labels = ["categories" if np.isnan(value) else fixed(value) for value in cosines]
    axes = canvas.rows(names, "Cosine amplitude", numbered="")
    bars(axes, cosines, STEEL, labels)
    low = -1 if cosines.min() < 0 else 0
    axes.set(xlim=(low, 1.4 - 0.4 * low), xticks=np.linspace(low, 1, 3))  # beyond 1 is room for the labels
    caption = "Cosine amplitude describes the data, and is high even for a constant input."
    if part:
        axes = canvas.rows(names, report.with_unit(f"Permutation importance, {report.starred(part)}"))
        amounts = [report.amount(value) for value in rises]
        bars(axes, rises, report.colours[report.selected], amounts, room=0.6)
        canvas.note = report.star_note([part])
        caption += (
            " Permutation importance is the rise in RMSE when an input is shuffled: "
            f"what {report.selected} relies on."
        )
    caption += report.omitted_inputs_note(len(frame))
    yield canvas.finish("sensitivity", caption, row_height=0.2)


def shapley(report: ReportData) -> Iterator[ReportFigure]:
    found = report.explanation.shapley
    usable = found.complete
    if not usable.any():
        return
    sizes = np.abs(found.values[usable]).mean(axis=0)
    shown = np.argsort(-sizes, kind="stable")[:_MOST_SWARMS]
    yield _beeswarm(report, found.rows[usable], shown, found.values[usable][:, shown])
    yield _shapley_importance(report, shown, sizes[shown])


def thirds_of(X: Floats) -> Floats:
    """0, 1 or 2 for each cell, by its rank among the known values of its column; NaN for a blank."""
    frame = pd.DataFrame(X)
    return np.floor(3 * ((frame.rank() - 0.5) / frame.count()).to_numpy(float))


def _beeswarm(report: ReportData, rows: Ints, shown: Ints, values: Floats) -> ReportFigure:
    """`values` are the Shapley values of these rows for the inputs `shown`."""
    columns = [report.inputs[index] for index in shown]
    canvas = Canvas(f"Shapley values: {report.explained}", report.synthetic)
    axes = canvas.rows([column.title for column in columns], report.with_unit("Shapley value"))
    axes.axvline(0, zorder=0, **DASHED)
    y = np.arange(len(shown)) + jitter(len(rows))[:, None]
    thirds = thirds_of(report.X[rows][:, shown])
    thirds[:, [column.levels is not None for column in columns]] = np.nan
    groups = [(f"{name} input", colour, thirds == at) for at, (name, colour) in enumerate(THIRDS.items())]
    groups.append(("category or blank", MUTED, np.isnan(thirds)))
    for name, colour, members in groups:
        if members.any():
            for at, own in enumerate(members.T):  # input by input, so that no specimen is thinned out
                dots(axes, values[own, at], y[own, at], min(y.size, MOST_POINTS), color=colour)
            canvas.key(name, color=colour, marker="o", linestyle="none")
    typical = rounded(float(report.scale.back(report.explanation.shapley.base)))
    caption = (
        f"How far each input moves the prediction from a typical one, {typical}, for "
        f"{len(rows):,} specimens. Colours are thirds of the input's own values."
        f"{tied_note(report, 'share their joint effect')}{report.omitted_inputs_note(len(shown))}"
    )
    return canvas.finish("shapley_values", caption, row_height=0.3 if len(shown) > 2 else 0.7)


def _shapley_importance(report: ReportData, shown: Ints, sizes: Floats) -> ReportFigure:
    canvas = Canvas(f"Shapley importance: {report.explained}", report.synthetic)
    names = [report.inputs[index].title for index in shown]
    axes = canvas.rows(names, report.with_unit("Mean absolute Shapley value"))
    bars(axes, sizes, report.colours[report.explained], [report.amount(size) for size in sizes])
    caption = "The typical size of each input's effect. It describes the model, and is no proof of a cause."
    return canvas.finish(
        "shapley_importance", caption + report.omitted_inputs_note(len(shown)), row_height=0.3
    )


def tied_note(report: ReportData, what_they_do: str) -> str:
    sets = report.in_titles(report.explanation.tied_text)
    return f" Tied inputs {what_they_do}: {sets}." if sets else ""


def predicted_label(report: ReportData) -> str:
    return f"Predicted ({report.target.unit})" if report.target.unit else "Predicted"


def _response_limits(report: ReportData) -> tuple[float, float]:
    """One scale for all inputs, so that their effects compare."""
    found = report.explanation.responses
    return padded(*(values for each in found for values in (each.low, each.high, each.mean)), margin=0.09)


def _finish_responses(report: ReportData, canvas: Canvas, name: str) -> ReportFigure:
    colour = report.colours[report.explained]
    caption = f"Predicted {report.target.title} as one input runs through the values that it has in training."
    if len(report.inputs) > 1:
        canvas.key("geometric mean" if report.scale.log else "mean", color=colour)
        canvas.key("10th to 90th percentile", color=tint(colour, 0.22), linewidth=5, solid_capstyle="butt")
        caption += f" The others keep the values of training rows.{tied_note(report, 'move together')}"
        if report.spec.dataset.trends and report.explanation.tied:
            caption += " An input with a declared trend moves alone."
    return canvas.finish(name, caption + report.omitted_inputs_note(len(report.explanation.responses)))


def responses(report: ReportData) -> Iterator[ReportFigure]:
    colour = report.colours[report.explained]
    limits = _response_limits(report)
    numeric = [each for each in report.explanation.responses if not each.column.levels and len(each.values)]
    for number, batch in in_batches(numeric):
        canvas = Canvas(f"Response to each input: {report.explained}", report.synthetic, columns=2)
        for each in batch:
            axes = canvas.panel(
                each.column.label, predicted_label(report), logged=report.logged(y=report.target)
            )
            axes.fill_between(each.values, each.low, each.high, color=tint(colour, 0.18), linewidth=0)
            axes.plot(each.values, each.mean, color=colour, marker="o" if len(each.values) == 1 else "")
            tested = report.values(each.column)[report.train]
            marks = np.unique(np.nanquantile(tested, _RUG_QUANTILES, method="nearest"))
            axes.plot(marks, [limits[0]] * len(marks), marker=TICKUP, color=FAINT, linestyle="")
            span_input(axes, each.values)
            axes.set_ylim(limits)
        canvas.note = "Grey ticks show where the training rows lie."
        yield _finish_responses(report, canvas, file_name("response", number))


def category_responses(report: ReportData) -> Iterator[ReportFigure]:
    colour = report.colours[report.explained]
    categorical = [each for each in report.explanation.responses if each.column.levels]
    for number, batch in in_batches(categorical, 2):
        canvas = Canvas(f"Response to categories: {report.explained}", report.synthetic)
        for each in batch:
            axes = canvas.rows(
                each.categories,
                predicted_label(report),
                each.column.title,
                logged=report.logged(report.target),
            )
            places = range(len(each.values))
            axes.hlines(places, each.low, each.high, color=tint(colour, 0.22), linewidth=5)
            axes.plot(each.mean, places, "|", color=colour, markersize=7, markeredgewidth=1.4)
            axes.set_xlim(_response_limits(report))
        yield _finish_responses(report, canvas, file_name("response_categories", number))
