"""The data before any model: correlations, pairs and distributions."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.colors import LinearSegmentedColormap, to_hex

from geoml.evaluation.space import sample_rows
from geoml.report.canvas import Canvas, ReportFigure, file_name, in_batches
from geoml.report.figures.marks import PART_COLOURS, Look, bars, bin_edges, box, class_dots, histogram, padded
from geoml.report.lettering import width_of
from geoml.report.palette import INK, STEEL
from geoml.report.report_data import ReportData
from geoml.report.style import COLUMN, PAGE
from geoml.wording import fixed

_MOST_INPUTS = 40
_MOST_PAIRED = 6
_MOST_PAIRED_ROWS = 600
_MOST_WRITTEN = 16
_MOST_LEVELS = 10
_DIVERGING = LinearSegmentedColormap.from_list("diverging", ["#C8600F", "#FAFAFA", "#1E76B0"])


def correlations(f: ReportData) -> Iterator[ReportFigure]:
    columns = [*f.leading(_MOST_INPUTS, numeric=True), f.target]
    if (count := len(columns)) < 2:
        return
    matrix = pd.DataFrame(np.column_stack([f.values(column) for column in columns])).corr().to_numpy()
    canvas = Canvas("Correlation matrix", f.synthetic, COLUMN if count <= 7 else PAGE)
    names = [column.name for column in columns]
    # Long names would not fit under the columns, which then bear the rows' numbers.
    short = max(map(width_of, names)) * count < (2.5 if count <= 7 else 5.8)
    axes = canvas.rows(
        names if short else [f"{name} ({at})" for at, name in enumerate(names, 1)], numbered=""
    )
    edges = np.arange(count + 1) - 0.5
    look: Look = {"cmap": _DIVERGING, "vmin": -1, "vmax": 1, "edgecolors": "white", "linewidth": 0.6}
    axes.pcolormesh(edges, edges, matrix, rasterized=count > _MOST_WRITTEN, **look)
    places = range(0, count, 1 + (count > 24 and not short))
    axes.set_xticks(places, [names[at] if short else str(at + 1) for at in places])
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    for (row, column), value in np.ndenumerate(matrix if count <= _MOST_WRITTEN else []):
        words = "–" if np.isnan(value) else fixed(value, 2).replace("-", "−")
        colour = "white" if abs(value) > 0.8 else INK
        axes.text(column, row, words, ha="center", va="center", size=6 + (count < 5), color=colour)
    if count > _MOST_WRITTEN:
        for value in (-1, -0.5, 0, 0.5, 1):
            canvas.swatch(f"r = {value:g}", to_hex(_DIVERGING((value + 1) / 2)))
    caption = "Pearson's r between the numeric columns, over all rows."
    row = 0.17 if count > _MOST_WRITTEN else 0.6 if count < 4 else 0.33
    yield canvas.plate("correlation_matrix", caption + f.cut_note(count - 1, numeric=True), row=row)


def scatter_matrix(f: ReportData) -> Iterator[ReportFigure]:
    columns = [*f.leading(_MOST_PAIRED, numeric=True), f.target]
    if not (side := len(columns) - 1):
        return
    rows = sample_rows(len(f.y), _MOST_PAIRED_ROWS)
    canvas = Canvas("Scatter matrix", f.synthetic, COLUMN if side <= 2 else PAGE, side)
    for line, up in enumerate(columns[1:], 1):
        for place, along in enumerate(columns[:line]):
            bottom, first = line == side, place == 0
            axes = canvas.panel(along.label * bottom, up.label * first, numbered="x" * bottom + "y" * first)
            x, y = f.values(along), f.values(up)
            class_dots(f, canvas, axes, rows, x[rows], y[rows], len(rows) * side, color=STEEL, alpha=0.7)
            axes.set(xlim=padded(x, margin=0.08), ylim=padded(y, margin=0.08), xticks=[], yticks=[])
            axes.set_facecolor("#F7F9FA")
        canvas.panels += [None] * (side - line)
    caption = "Each pair of numeric columns" + f", coloured by {f.by}" * bool(f.by) + "."
    caption += f" A random {len(rows):,} rows are drawn." * (len(rows) < len(f.y))
    yield canvas.plate("scatter_matrix", caption + f.cut_note(side, numeric=True), shape=1)


def histograms(f: ReportData) -> Iterator[ReportFigure]:
    inputs = f.leading(_MOST_INPUTS, numeric=True)
    for number, batch in in_batches([f.target, *inputs], 10):
        canvas = Canvas("Histograms of the data", f.synthetic, columns=2)
        for column in batch:
            values = f.values(column)[~np.isnan(f.values(column))]
            edges = bin_edges(len(values), *padded(values, margin=1e-9))
            histogram(canvas.panel(column.label, "Rows"), values, edges, STEEL)
        caption = "The distribution of each column, over all rows." + f.cut_note(len(inputs), numeric=True)
        yield canvas.plate(file_name("histograms", number), caption, shape=0.62)


def categories(f: ReportData) -> Iterator[ReportFigure]:
    for number, batch in in_batches([column for column in f.leading(_MOST_INPUTS) if column.levels], 2):
        canvas = Canvas("Categories in the data", f.synthetic)
        for column in batch:
            counts = pd.Series(f.cells(column)).value_counts()
            names, sizes = list(counts.index[:_MOST_LEVELS]), list(counts.iloc[:_MOST_LEVELS])
            if len(rest := counts.iloc[_MOST_LEVELS:]):
                names, sizes = [*names, f"({len(rest)} others)"], [*sizes, rest.sum()]
            bars(canvas.rows(names, "Rows", column.name), sizes, STEEL, [f"{size:,}" for size in sizes])
        yield canvas.plate(file_name("categories", number), "The rows in each category.")


def box_plots(f: ReportData) -> Iterator[ReportFigure]:
    inputs, parts = f.leading(_MOST_INPUTS, numeric=True), f.table("rows")["part"].to_numpy()
    present = [part for part in PART_COLOURS if part in parts]
    for number, batch in in_batches([f.target, *inputs], 10):
        canvas = Canvas("Box plots of the data, by part", f.synthetic, columns=2)
        for column in batch:
            axes = canvas.rows(present, column.label)
            for place, part in enumerate(present):
                box(axes, f.values(column)[parts == part], place, PART_COLOURS[part])
            axes.set_xlim(padded(f.values(column)))
        caption = "Medians and quartiles. Whiskers reach to 1.5 times the box's length, and dots lie beyond."
        caption += f.cut_note(len(inputs), numeric=True)
        yield canvas.plate(file_name("box_plots", number), caption, row=0.5 / len(present) + 0.04)
