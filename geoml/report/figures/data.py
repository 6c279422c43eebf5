"""The data before any model: correlations, pairs and distributions."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, to_hex

from geoml.arrays import Floats, sample_rows
from geoml.columns import Column
from geoml.report.canvas import Canvas, ReportFigure, file_name, in_batches
from geoml.report.explain import needs_log_axis
from geoml.report.figures.marks import PART_COLOURS, bars, bin_edges, box, class_dots, histogram, padded
from geoml.report.lettering import width_of
from geoml.report.palette import INK, STEEL
from geoml.report.report_data import ReportData
from geoml.report.style import COLUMN, PAGE, Style, magnification
from geoml.wording import fixed, with_minus

_MOST_INPUTS = 40
_MOST_PAIRED = 6
_MOST_PAIRED_ROWS = 600
_MOST_WRITTEN = 16  # columns of a correlation matrix whose cells have room for a number
_MOST_IN_COLUMN = 7  # that fit a journal's column
_MOST_NUMBERED = 24  # that each have room for their number beneath
_ROOM_FOR_NAMES = {COLUMN: 2.5, PAGE: 5.8}  # beneath the matrix, in inches
_DARK_CELL = 0.8  # from this correlation on, its number is white
_PANELS = 10
_MOST_LEVELS = 10
_DIVERGING = LinearSegmentedColormap.from_list("diverging", ["#C8600F", "#FAFAFA", "#1E76B0"])


def _drawn(report: ReportData, column: Column) -> tuple[Floats, bool]:
    """A column's values, and whether they are logarithms. Decades would crowd a plain axis."""
    values = report.values(column)
    if column is report.target:
        return values, report.scale.log
    is_wide = needs_log_axis(values)
    return (np.log(values) if is_wide else values), is_wide


def correlations(report: ReportData) -> Iterator[ReportFigure]:
    columns = [*report.most_important(_MOST_INPUTS, numeric=True), report.target]
    count = len(columns)
    if count < 2:
        return
    matrix = pd.DataFrame(np.column_stack([report.values(column) for column in columns])).corr().to_numpy()
    width = COLUMN if count * magnification() <= _MOST_IN_COLUMN else PAGE
    canvas = Canvas("Correlation matrix", report.synthetic, width)
    names = [*(column.title for column in columns[:-1]), report.scale.name_of(report.target.title)]
    axes = _matrix_panel(canvas, names, _ROOM_FOR_NAMES[width] * canvas.width / width)
    edges = np.arange(count + 1) - 0.5
    style: Style = {"cmap": _DIVERGING, "vmin": -1, "vmax": 1, "edgecolors": "white", "linewidth": 0.6}
    axes.pcolormesh(edges, edges, matrix, rasterized=count > _MOST_WRITTEN, **style)
    if count <= _MOST_WRITTEN:
        _write_correlations(axes, matrix)
        row_height = 0.6 if count < 4 else 0.33
    else:
        for value in (-1, -0.5, 0, 0.5, 1):
            canvas.swatch(f"r = {value:g}", to_hex(_DIVERGING((value + 1) / 2)))
        row_height = 0.17
    caption = "Pearson's r between the numeric columns, over all rows."
    caption += report.omitted_inputs_note(count - 1, numeric=True)
    yield canvas.finish("correlation_matrix", caption, row_height=row_height)


def _matrix_panel(canvas: Canvas, names: list[str], room: float) -> Axes:
    """Long names would not fit under the columns, which then bear the rows' numbers."""
    places = range(len(names))
    beneath = names
    if max(map(width_of, names)) * len(names) >= room:
        places = places[:: 2 if len(names) > _MOST_NUMBERED else 1]
        beneath = [str(place + 1) for place in places]
        names = [f"{name} ({number})" for number, name in enumerate(names, 1)]
    axes = canvas.rows(names, numbered="")
    axes.tick_params(length=0)
    axes.set_xticks(places, beneath)
    axes.spines[:].set_visible(False)
    return axes


def _write_correlations(axes: Axes, matrix: Floats) -> None:
    size = 7 if len(matrix) < 5 else 6
    for (row, column), value in np.ndenumerate(matrix):
        words = "–" if np.isnan(value) else with_minus(fixed(float(value), 2))
        colour = "white" if abs(value) > _DARK_CELL else INK
        axes.text(column, row, words, ha="center", va="center", size=size, color=colour)


def scatter_matrix(report: ReportData) -> Iterator[ReportFigure]:
    columns = [*report.most_important(_MOST_PAIRED, numeric=True), report.target]
    side = len(columns) - 1
    if not side:
        return
    rows = sample_rows(len(report.y), _MOST_PAIRED_ROWS)
    canvas = Canvas("Scatter matrix", report.synthetic, COLUMN if side <= 2 else PAGE, columns=side)
    canvas.lettered = False  # its panels are one table
    for line, y_column in enumerate(columns[1:], 1):
        for place, x_column in enumerate(columns[:line]):
            # Only the outer axes are labelled and numbered.
            labels = {}
            if line == side:
                labels["x"] = x_column.label
            if place == 0:
                labels["y"] = y_column.label
            x, is_log_x = _drawn(report, x_column)
            y, is_log_y = _drawn(report, y_column)
            axes = canvas.panel(**labels, numbered="".join(labels), logged="x" * is_log_x + "y" * is_log_y)
            class_dots(report, canvas, axes, rows, x[rows], y[rows], len(rows) * side, color=STEEL, alpha=0.7)
            axes.set(xlim=padded(x, margin=0.08), ylim=padded(y, margin=0.08), xticks=[], yticks=[])
            axes.set_facecolor("#F7F9FA")
        canvas.panels += [None] * (side - line)
    colouring = f", coloured by {report.by}" if report.by else ""
    caption = f"Each pair of numeric columns{colouring}."
    if len(rows) < len(report.y):
        caption += f" A random {len(rows):,} rows are drawn."
    yield canvas.finish("scatter_matrix", caption + report.omitted_inputs_note(side, numeric=True), aspect=1)


def histograms(report: ReportData) -> Iterator[ReportFigure]:
    inputs = report.most_important(_MOST_INPUTS, numeric=True)
    for number, batch in in_batches([report.target, *inputs], _PANELS):
        canvas = Canvas("Histograms of the data", report.synthetic, columns=2)
        for column in batch:
            values, is_log = _drawn(report, column)
            values = values[~np.isnan(values)]
            edges = bin_edges(len(values), *padded(values, margin=1e-9))
            histogram(canvas.panel(column.label, "Rows", logged="x" * is_log), values, edges, STEEL)
        caption = "The distribution of each column, over all rows." + report.omitted_inputs_note(
            len(inputs), numeric=True
        )
        yield canvas.finish(file_name("histograms", number), caption, aspect=0.62)


def categories(report: ReportData) -> Iterator[ReportFigure]:
    columns = [column for column in report.most_important(_MOST_INPUTS) if column.levels]
    for number, batch in in_batches(columns, 2):
        canvas = Canvas("Categories in the data", report.synthetic)
        for column in batch:
            counts = pd.Series(report.cells(column)).value_counts()
            names = list(counts.index[:_MOST_LEVELS])
            sizes = list(counts.iloc[:_MOST_LEVELS])
            rest = counts.iloc[_MOST_LEVELS:]
            if len(rest):
                names.append(f"({len(rest)} others)")
                sizes.append(rest.sum())
            bars(canvas.rows(names, "Rows", column.title), sizes, STEEL, [f"{size:,}" for size in sizes])
        yield canvas.finish(file_name("categories", number), "The rows in each category.")


def box_plots(report: ReportData) -> Iterator[ReportFigure]:
    inputs = report.most_important(_MOST_INPUTS, numeric=True)
    parts = report.table("rows")["part"].to_numpy()
    present = [part for part in PART_COLOURS if part in parts]
    title = "Box plots of the data, by part" if len(present) > 1 else "Box plots of the data"
    for number, batch in in_batches([report.target, *inputs], _PANELS):
        canvas = Canvas(title, report.synthetic, columns=2)
        for column in batch:
            values, is_log = _drawn(report, column)
            axes = canvas.rows(present, column.label, logged="x" * is_log)
            for place, part in enumerate(present):
                box(axes, values[parts == part], place, PART_COLOURS[part])
            axes.set_xlim(padded(values))
        caption = "Medians and quartiles. Whiskers reach to 1.5 times the box's length, and dots lie beyond."
        caption += report.omitted_inputs_note(len(inputs), numeric=True)
        yield canvas.finish(file_name("box_plots", number), caption, row_height=0.5 / len(present) + 0.04)
