"""The table as understood, for `geoml check`."""

import numpy as np
from rich.console import Console
from rich.table import Table as Grid
from rich.text import Text

from geoml.arrays import Floats
from geoml.columns import Column
from geoml.data.overview import extent
from geoml.data.table import Exclusion, Table
from geoml.errors import listed
from geoml.scale import Scale
from geoml.wording import counted, joined

_MOST_REASONS = 10
_MOST_PLACES = 3
_LEAST_COLUMN_WIDTH = 8


def show_table(console: Console, table: Table) -> None:
    schema = table.schema
    rows = f"{len(table.y):,} rows"
    if table.groups is not None:
        rows += f" in {len(np.unique(table.groups)):,} groups"
    inputs = counted(len(schema.inputs), "input")
    console.print(Text(f"{rows}, {inputs}", style="bold"))
    if group := table.copy_settings.group:
        console.print(Text(f"Grouped by {joined(group)}, so errors are those {schema.question}."))
    grid = _grid("Column", "Role", "Values")
    target = _described(schema.target, table.measured) + _scale(schema.scale)
    _add_row(grid, schema.target.label, "target", target)
    for column, values in zip(schema.inputs, table.X.T, strict=True):
        _add_row(grid, column.label, "input", _described(column, values))
    for item in table.excluded:
        if item.what == "column":
            _add_row(grid, item.name, "left out", item.reason, style="dim")
    console.print(grid)
    _show_rows_left_out(console, table)


def _scale(scale: Scale) -> str:
    """What will be done with the target, beyond the usual floor at 0."""
    remarks = ["; fitted as its logarithm"] if scale.log else []
    if scale.low:
        remarks.append(f"; at least {scale.low:g}")
    if scale.high is not None:
        remarks.append(f"; at most {scale.high:g}")
    return "".join(remarks)


def _described(column: Column, values: Floats) -> str:
    text = extent(column, values)
    if column.formula:
        text = f"= {column.formula}: {text}"
    if blanks := np.isnan(values).sum():
        text += f", {blanks:,} blank"
    return text


def _show_rows_left_out(console: Console, table: Table) -> None:
    """A line for each reason, so that thousands of untested rows hide no typing error."""
    by_reason: dict[str, list[Exclusion]] = {}
    for item in table.excluded:
        if item.what == "row":
            by_reason.setdefault(item.reason, []).append(item)
    if not by_reason:
        return
    grid = _grid("Left out", "Why")
    for reason, rows in list(by_reason.items())[:_MOST_REASONS]:
        _add_row(grid, _rows_in_words(rows), reason)
    console.print()
    console.print(grid)
    if further := sum(map(len, list(by_reason.values())[_MOST_REASONS:])):
        console.print(Text(f"and {further:,} more; a run lists them all in excluded.csv"))


def _rows_in_words(rows: list[Exclusion]) -> str:
    places = [item.where.rpartition(", ")[2] for item in rows]
    if len(rows) == 1 and rows[0].name:
        return f"{places[0]} ({rows[0].name})"
    return listed(places, _MOST_PLACES)


def _grid(*headings: str) -> Grid:
    grid = Grid(box=None, pad_edge=False, header_style="bold")
    for heading in headings:
        grid.add_column(heading, overflow="fold", min_width=_LEAST_COLUMN_WIDTH)
    return grid


def _add_row(grid: Grid, *cells: str, style: str | None = None) -> None:
    """As Text, so that `su [kPa]` is no markup, and without characters that would steer the terminal."""
    grid.add_row(*(Text("".join(filter(str.isprintable, cell))) for cell in cells), style=style)
