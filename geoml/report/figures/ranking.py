"""Which model wins, and by how much."""

from collections.abc import Iterator
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from geoml.evaluation.metrics import METRICS
from geoml.report.canvas import SHARED_NAMES, Canvas, ReportFigure, file_name, in_batches
from geoml.report.figures.marks import BAR_THICKNESS, bars
from geoml.report.lettering import BOLD, width_of, wrapped
from geoml.report.palette import MUTED, tint
from geoml.report.report_data import ReportData
from geoml.report.style import COLUMN, PAGE, SMALL
from geoml.report.table import Cell, ReportTable
from geoml.report.tables import ranking
from geoml.wording import fixed, joined

_MOST_CRITERIA = 10
_HEADING_ROWS = 3
_TABLE_MARGINS = 0.4  # inches
_CELL_GAP = 0.04
_UNIT_CELL = np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)])
_MOST_BARS_OF_FOUR = 20  # in each panel, for a figure to take four metrics
_BARS_HEIGHT = 0.8  # of a model's row, for all its parts
# For metrics, so that none is taken for a model: Paul Tol's light set.
_HUES = ("#77AADD", "#EE8866", "#44BB99", "#EEDD88", "#FFAABB", "#99DDFF", "#AAAA00")


def frm_tables(report: ReportData) -> Iterator[ReportFigure]:
    """The page has these as tables, and so they are only files."""
    pieces = [
        piece
        for table in (*ranking.leaderboard(report), *ranking.candidates(report))
        for piece in table.pieces(_MOST_CRITERIA)
    ]
    for number, piece in enumerate(pieces, 1):
        yield _shaded(report, piece, file_name("frm", number, piece.title.removeprefix("Candidates of ")))


def _shaded(report: ReportData, table: ReportTable, name: str) -> ReportFigure:
    rows = table.rows(table.shown)
    headings = table.headings[1:]
    canvas = Canvas(table.title, report.synthetic, PAGE)
    names = [table.headings[0].label, *(row[0].text for row in rows)]
    axes = canvas.rows([""] * (_HEADING_ROWS - 1) + names, numbered="")
    names_width = min(SHARED_NAMES * canvas.width, max(map(width_of, names)))
    room = (canvas.width - _TABLE_MARGINS - names_width) / len(headings) - _CELL_GAP
    cells = {(x, y): cell for y, row in enumerate(rows, _HEADING_ROWS) for x, cell in enumerate(row[1:])}
    _write_cells(axes, cells, room)
    _write_headings(axes, table, room)
    axes.set(xlim=(-0.5, len(headings) - 0.5), xticks=[])
    axes.spines[:].set_visible(False)
    canvas.note = table.note
    return canvas.finish(name, table.title, row_height=0.18, on_page=False)


def _write_cells(axes: Axes, cells: dict[tuple[int, int], Cell], room: float) -> None:
    """Where a cell's width, `room`, is tight, the rates go first, and then the text shrinks."""

    def widest(texts: list[str]) -> float:
        return BOLD * max(width_of(text, SMALL) for text in texts)

    texts = [cell.text + cell.rate_suffix for cell in cells.values()]
    if widest(texts) > room:
        texts = [cell.text for cell in cells.values()]
    size = SMALL * min(1, room / widest(texts))
    for ((x, y), cell), text in zip(cells.items(), texts, strict=True):
        axes.text(x, y, text, ha="center", va="center", size=size, weight="bold" if cell.bold else "normal")
    corners = [_UNIT_CELL + place for place in cells]
    shades = [cell.shade or "#F4F6F8" for cell in cells.values()]
    axes.add_collection(PolyCollection(corners, facecolors=shades, edgecolors="white"))


def _write_headings(axes: Axes, table: ReportTable, room: float) -> None:
    for x, heading in enumerate(table.headings[1:]):
        axes.text(x, 1.5, wrapped(heading.label, room, SMALL, 2), ha="center", va="center", size=SMALL)
    left = -1.5  # where the column of names would start
    for group, span in table.groups():
        if group:
            axes.text(left + span / 2, 0, group, ha="center", va="center", size=SMALL)
            axes.plot([left + 0.1, left + span - 0.1], [0.55, 0.55], color=MUTED, linewidth=0.5)
        left += span


def score_analysis(report: ReportData) -> Iterator[ReportFigure]:
    board = report.table("leaderboard").sort_values(["frm", "selected"], ascending=False, kind="stable")
    criteria = ranking.rated(board)
    canvas = Canvas("Score analysis", report.synthetic)
    axes = canvas.rows(list(board["model"]), "Sum of rates (FRM)")
    reached = np.zeros(len(board))
    hues = dict(zip(report.spec.rated_metrics, cycle(_HUES)))
    parts = list(dict.fromkeys(part for part, _ in reversed(criteria)))
    for part, metric in criteria:
        rates = board[f"{part}_{metric}_rate"].fillna(0).to_numpy(float)
        colour = tint(hues[metric], 1 - parts.index(part) / len(parts))
        axes.barh(
            range(len(board)), rates, BAR_THICKNESS, reached, color=colour, edgecolor="white", linewidth=0.5
        )
        canvas.swatch(f"{report.starred(part)} {METRICS[metric].label}", colour)
        reached += rates
    bars(axes, reached, "none", [f"{total:g}" for total in reached])
    axes.set_xlim(0, 1.12 * reached.max() or 1)
    canvas.note = report.star_note(part for part, _ in criteria)
    caption = (
        f"Each model's rates, stacked in the key's order. The best on a criterion is rated {len(board)}."
    )
    yield canvas.finish("score_analysis", caption, row_height=0.24)


def metric_bars(report: ReportData) -> Iterator[ReportFigure]:
    board = report.table("leaderboard")
    thickness = _BARS_HEIGHT / len(report.parts)
    panels = 4 if len(report.labels) * len(report.parts) <= _MOST_BARS_OF_FOUR else 2
    narrow = max(map(width_of, report.labels)) < 1
    for number, metrics in in_batches(report.metrics, panels):
        canvas = Canvas("Metrics by model and part", report.synthetic, COLUMN if narrow else PAGE, columns=2)
        for metric in metrics:
            axes = canvas.rows(report.labels, report.metric_label(metric))
            for place, part in enumerate(report.parts):
                colours = [
                    tint(report.colours[label], report.colour_strength(part)) for label in report.labels
                ]
                at = np.arange(len(board)) - _BARS_HEIGHT / 2 + (place + 0.5) * thickness
                axes.barh(at, board[f"{part}_{metric}"].fillna(0), thickness * 0.92, color=colours)
                canvas.swatch(report.starred(part), tint(MUTED, report.colour_strength(part)))
            axes.grid(axis="x")
        canvas.note = report.star_note(report.parts)
        caption = f"Each metric for each model, on the {joined(report.parts)} rows."
        yield canvas.finish(
            file_name("metric_bars", number), caption, row_height=0.1 + 0.05 * len(report.parts)
        )


def weights(report: ReportData) -> Iterator[ReportFigure]:
    frame = report.table("weights")
    if frame.empty:
        return
    canvas = Canvas("Weights of the ensemble", report.synthetic)
    labels = list(frame["model"])
    colours = [report.colours[label] for label in labels]
    values = frame["weight"]
    bars(canvas.rows(labels, "Weight"), values, colours, [fixed(value) for value in values])
    yield canvas.finish(
        "ensemble_weights", "Each member's weight in the ensemble's prediction.", row_height=0.26
    )
