"""How much each input matters, and in which way."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from geoml.report.canvas import Canvas, ReportFigure, file_name, in_batches
from geoml.report.figures.marks import DASHED, bars, dots, padded, span_input
from geoml.report.lettering import width_of
from geoml.report.palette import FAINT, MUTED, STEEL, tint
from geoml.report.report_data import ReportData
from geoml.report.style import COLUMN, PAGE
from geoml.wording import fixed, joined, rounded

_MOST_BARS = 40
_MOST_SWARMS = 15
_RUG = np.linspace(0, 1, 21)
_THIRDS = {"low": "#1E76B0", "middle": "#B9AEB8", "high": "#C8600F"}


def sensitivity(report: ReportData) -> Iterator[ReportFigure]:
    frame = report.table("sensitivity").sort_values("permutation_importance", ascending=False, kind="stable")
    frame, part = frame.head(_MOST_BARS), frame["part"].iloc[0]
    held_out = isinstance(part, str)  # without such rows there is no importance
    narrow = max(map(width_of, frame["feature"])) < 0.75
    width = COLUMN if narrow or not held_out else PAGE
    canvas = Canvas("Sensitivity to each input", report.synthetic, width, 2 if held_out else 1)
    names, cosines, rises = list(frame["feature"]), frame["cosine_amplitude"], frame["permutation_importance"]
    labels = ["categories" if np.isnan(value) else fixed(value) for value in cosines]
    axes = canvas.rows(names, "Cosine amplitude", numbered="")
    bars(axes, cosines, STEEL, labels)
    low = -1 if cosines.min() < 0 else 0
    axes.set(xlim=(low, 1.4 - 0.4 * low), xticks=np.linspace(low, 1, 3))
    caption = "Cosine amplitude describes the data, and is high even for a constant input."
    if held_out:
        axes = canvas.rows(names, report.in_units(f"Permutation importance, {report.starred(part)}"))
        amounts = [report.amount(value) for value in rises]
        bars(axes, rises, report.colours[report.selected], amounts, room=0.6)
        canvas.note = report.star_note([part])
        caption += (
            " Permutation importance is the rise in RMSE when an input is shuffled: "
            f"what {report.selected} relies on.{report.cut_note(len(frame))}"
        )
    yield canvas.finish("sensitivity", caption, row_height=0.2)


def shapley(report: ReportData) -> Iterator[ReportFigure]:
    found = report.explanation
    usable = np.isfinite(found.shapley).all(axis=1)
    if not usable.any():
        return
    values, X = found.shapley[usable], report.X[found.rows[usable]]
    sizes = np.abs(values).mean(axis=0)
    order = np.argsort(-sizes, kind="stable")[:_MOST_SWARMS]
    names = [report.inputs[index].name for index in order]
    canvas = Canvas(f"Shapley values: {report.selected}", report.synthetic)
    axes = canvas.rows(names, report.in_units("Shapley value"))
    axes.axvline(0, zorder=0, **DASHED)
    y = np.arange(len(order)) + np.random.default_rng(0).uniform(-0.28, 0.28, (len(X), 1))
    thirds = np.floor(3 * pd.DataFrame(X[:, order]).rank().sub(0.5).to_numpy() / len(X))
    thirds[:, [report.inputs[index].levels is not None for index in order]] = np.nan
    groups = [(f"{name} input", colour, thirds == at) for at, (name, colour) in enumerate(_THIRDS.items())]
    for name, colour, own in [*groups, ("category or blank", MUTED, np.isnan(thirds))]:
        if own.any():
            dots(axes, values[:, order][own], y[own], y.size, color=colour)
            canvas.key(name, color=colour, marker="o", linestyle="none")
    typical = rounded(float(report.scale.back(found.base)))
    caption = (
        f"How far each input moves the prediction from a typical one, {typical}, for "
        f"{len(X)} specimens. Colours are thirds of the input's own values."
        f"{_tied_note(report, 'share their joint effect')}{report.cut_note(len(order))}"
    )
    yield canvas.finish("shapley_values", caption, row_height=0.3 if len(order) > 2 else 0.7)
    canvas = Canvas(f"Shapley importance: {report.selected}", report.synthetic)
    axes = canvas.rows(names, report.in_units("Mean absolute Shapley value"))
    bars(axes, sizes[order], report.colours[report.selected], [report.amount(size) for size in sizes[order]])
    caption = "The typical size of each input's effect. It describes the model, and is no proof of a cause."
    yield canvas.finish("shapley_importance", caption + report.cut_note(len(order)), row_height=0.3)


def _tied_note(report: ReportData, what_they_do: str) -> str:
    sets = "; ".join(map(joined, report.explanation.tied))
    return f" Tied inputs {what_they_do}: {sets}." if sets else ""


def _predicted(report: ReportData) -> str:
    return f"Predicted ({report.target.unit})" if report.target.unit else "Predicted"


def _response_limits(report: ReportData) -> tuple[float, float]:
    """One scale for all inputs, so that their effects compare."""
    found = report.explanation.responses
    return padded(*(values for each in found for values in (each.low, each.high, each.mean)), margin=0.09)


def _response_plate(report: ReportData, canvas: Canvas, name: str) -> ReportFigure:
    colour = report.colours[report.selected]
    caption = f"Predicted {report.target.name} as one input runs through the values that it has in training."
    if len(report.inputs) > 1:
        canvas.key("mean", color=colour)
        canvas.key("10th to 90th percentile", color=tint(colour, 0.22), linewidth=5, solid_capstyle="butt")
        caption += f" The others keep the values of training rows.{_tied_note(report, 'move together')}"
    return canvas.finish(name, caption + report.cut_note(len(report.explanation.responses)))


def responses(report: ReportData) -> Iterator[ReportFigure]:
    colour, limits = report.colours[report.selected], _response_limits(report)
    numeric = [each for each in report.explanation.responses if not each.column.levels and len(each.values)]
    for number, batch in in_batches(numeric):
        canvas = Canvas(f"Response to each input: {report.selected}", report.synthetic, columns=2)
        for each in batch:
            axes = canvas.panel(each.column.label, _predicted(report), logged=report.logged(y=report.target))
            axes.fill_between(each.values, each.low, each.high, color=tint(colour, 0.18), linewidth=0)
            axes.plot(each.values, each.mean, color=colour, marker="o" if len(each.values) == 1 else "")
            marks = np.unique(
                np.nanquantile(report.values(each.column)[report.train], _RUG, method="nearest")
            )
            axes.plot(marks, [limits[0]] * len(marks), marker=2, color=FAINT, linestyle="")
            span_input(axes, each.values)
            axes.set_ylim(limits)
        canvas.note = "Grey ticks show where the training rows lie."
        yield _response_plate(report, canvas, file_name("response", number))


def category_responses(report: ReportData) -> Iterator[ReportFigure]:
    colour = report.colours[report.selected]
    for number, batch in in_batches([each for each in report.explanation.responses if each.column.levels], 2):
        canvas = Canvas(f"Response to categories: {report.selected}", report.synthetic)
        for each in batch:
            axes = canvas.rows(
                each.categories, _predicted(report), each.column.name, logged=report.logged(report.target)
            )
            places = range(len(each.values))
            axes.hlines(places, each.low, each.high, color=tint(colour, 0.22), linewidth=5)
            axes.plot(each.mean, places, "|", color=colour, markersize=7, markeredgewidth=1.4)
            axes.set_xlim(_response_limits(report))
        yield _response_plate(report, canvas, file_name("response_categories", number))
