"""Which model wins, and by how much."""

from collections.abc import Iterator
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from geoml.evaluation.metrics import METRICS
from geoml.report.canvas import Canvas, ReportFigure, file_name, in_batches
from geoml.report.figures.marks import bars
from geoml.report.lettering import BOLD, width_of, wrapped
from geoml.report.palette import MUTED, tint
from geoml.report.report_data import ReportData
from geoml.report.style import COLUMN, PAGE, SMALL
from geoml.report.table import ReportTable
from geoml.report.tables import ranking
from geoml.wording import fixed, joined

_MOST_CRITERIA = 10
# For metrics, so that none is taken for a model: Paul Tol's light set.
_HUES = ("#77AADD", "#EE8866", "#44BB99", "#EEDD88", "#FFAABB", "#99DDFF", "#AAAA00")


def frm_tables(f: ReportData) -> Iterator[ReportFigure]:
    """The page has these as tables, and so they are only files."""
    pieces = [
        piece
        for table in (*ranking.leaderboard(f), *ranking.candidates(f))
        for piece in table.pieces(_MOST_CRITERIA)
    ]
    for number, piece in enumerate(pieces, 1):
        yield _shaded(f, piece, file_name("frm", number, piece.title.removeprefix("Candidates of ")))


def _shaded(f: ReportData, table: ReportTable, name: str) -> ReportFigure:
    rows, headings = table.rows(table.shown), table.headings[1:]
    canvas = Canvas(table.title, f.synthetic, PAGE)
    names = [table.headings[0].label, *(row[0].text for row in rows)]
    axes = canvas.rows(["", "", *names], numbered="")  # the headings take three rows
    room = (PAGE - 0.4 - min(0.38 * PAGE, max(map(width_of, names)))) / len(headings) - 0.04
    cells = [(x, y, cell) for y, row in enumerate(rows, 3) for x, cell in enumerate(row[1:])]
    words = [cell.text + f" ({cell.rate})" * (cell.rate is not None) for *_, cell in cells]
    if BOLD * max(width_of(each, SMALL) for each in words) > room:
        words = [cell.text for *_, cell in cells]
    size = SMALL * min(1, room / BOLD / max(width_of(each, SMALL) for each in words))
    for (x, y, cell), text in zip(cells, words, strict=True):
        axes.text(x, y, text, ha="center", va="center", size=size, weight="bold" if cell.strong else "normal")
    corners = [np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) / 2 + (x, y) for x, y, _ in cells]
    shades = [cell.shade or "#F4F6F8" for *_, cell in cells]
    axes.add_collection(PolyCollection(corners, facecolors=shades, edgecolors="white"))
    _write_headings(axes, table, room)
    axes.set(xlim=(-0.5, len(headings) - 0.5), xticks=[])
    axes.spines[:].set_visible(False)
    canvas.note = table.note
    return canvas.plate(name, table.title, row=0.18, on_page=False)


def _write_headings(axes: Axes, table: ReportTable, room: float) -> None:
    for x, heading in enumerate(table.headings[1:]):
        axes.text(x, 1.5, wrapped(heading.label, room, SMALL, 2), ha="center", va="center", size=SMALL)
    left = -1.5  # where the column of names would start
    for group, span in table.groups():
        if group:
            axes.text(left + span / 2, 0, group, ha="center", va="center", size=SMALL)
            axes.plot([left + 0.1, left + span - 0.1], [0.55, 0.55], color=MUTED, linewidth=0.5)
        left += span


def score_analysis(f: ReportData) -> Iterator[ReportFigure]:
    board = f.table("leaderboard").sort_values(["frm", "selected"], ascending=False, kind="stable")
    criteria = ranking.rated(board)
    canvas = Canvas("Score analysis", f.synthetic)
    axes = canvas.rows(list(board["model"]), "Sum of rates (FRM)")
    reached, hues = np.zeros(len(board)), dict(zip(f.spec.rated_metrics, cycle(_HUES)))
    parts = list(dict.fromkeys(part for part, _ in reversed(criteria)))
    for part, metric in criteria:
        rates = board[f"{part}_{metric}_rate"].fillna(0).to_numpy(float)
        colour = tint(hues[metric], 1 - parts.index(part) / len(parts))
        axes.barh(range(len(board)), rates, 0.66, reached, color=colour, edgecolor="white", linewidth=0.5)
        canvas.swatch(f"{f.starred(part)} {METRICS[metric].label}", colour)
        reached += rates
    bars(axes, reached, "none", [f"{total:g}" for total in reached])
    axes.set_xlim(0, 1.12 * reached.max() or 1)
    canvas.note = f.star_note(part for part, _ in criteria)
    caption = (
        f"Each model's rates, stacked in the key's order. The best on a criterion is rated {len(board)}."
    )
    yield canvas.plate("score_analysis", caption, row=0.24)


def metric_bars(f: ReportData) -> Iterator[ReportFigure]:
    board = f.table("leaderboard")
    thickness = 0.8 / len(f.parts)

    for number, metrics in in_batches(f.metrics, 4 if len(f.labels) * len(f.parts) <= 20 else 2):
        narrow = max(map(width_of, f.labels)) < 1
        canvas = Canvas("Metrics by model and part", f.synthetic, COLUMN if narrow else PAGE, 2)
        for metric in metrics:
            axes = canvas.rows(f.labels, f.metric_label(metric))
            for place, part in enumerate(f.parts):
                colours = [tint(f.colours[label], f.strength(part)) for label in f.labels]
                at = np.arange(len(board)) - 0.4 + (place + 0.5) * thickness
                axes.barh(at, board[f"{part}_{metric}"].fillna(0), thickness * 0.92, color=colours)
                canvas.swatch(f.starred(part), tint(MUTED, f.strength(part)))
            axes.grid(axis="x")
        canvas.note = f.star_note(f.parts)
        caption = f"Each metric for each model, on the {joined(f.parts)} rows."
        yield canvas.plate(file_name("metric_bars", number), caption, row=0.1 + 0.05 * len(f.parts))


def weights(f: ReportData) -> Iterator[ReportFigure]:
    if (frame := f.table("weights")).empty:
        return
    canvas = Canvas("Weights of the ensemble", f.synthetic)
    labels = list(frame["model"])
    colours, values = [f.colours[label] for label in labels], frame["weight"]
    bars(canvas.rows(labels, "Weight"), values, colours, [fixed(value) for value in values])
    yield canvas.plate("ensemble_weights", "Each member's weight in the ensemble's prediction.", row=0.26)
