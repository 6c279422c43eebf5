"""A sheet's cells as one array of objects, where None is blank, and the way from there to a `Sheet`."""

from collections.abc import Sequence

import numpy as np

from geoml.data.limits import check_shape
from geoml.data.parsing.cells import Cells, Struck, sample
from geoml.data.parsing.names import Header
from geoml.data.parsing.numbers import Notation, notation_of
from geoml.data.readers.header import Layout
from geoml.data.readers.sheet import Reading, Sheet


def as_grid(rows: Sequence[Sequence[object]], origin: str) -> Cells:
    width = max(map(len, rows), default=0)
    check_shape(origin, len(rows), width)
    grid = np.empty((len(rows), width), object)
    for line, row in zip(grid, rows, strict=True):
        line[: len(row)] = row
    return grid


def enlarged(grid: Cells, height: int, width: int, origin: str) -> Cells:
    """With at least that many rows and columns. Rows are doubled, so that growing one by one stays cheap."""
    if height <= grid.shape[0] and width <= grid.shape[1]:
        return grid
    check_shape(origin, max(height, grid.shape[0]), max(width, grid.shape[1]))
    rows = grid.shape[0] if height <= grid.shape[0] else max(height, 2 * grid.shape[0])
    larger = np.empty((rows, max(width, grid.shape[1])), object)
    larger[: grid.shape[0], : grid.shape[1]] = grid
    return larger


def grid_sheet(grid: Cells, layout: Layout, origin: str, name: str, reading: Reading) -> Sheet:
    body = grid[layout.start :]
    columns = [_compact(cells) for cells in body.T.copy()]
    headers = layout.headers + [Header("")] * (len(columns) - len(layout.headers))
    if reading.decimal:
        notation = Notation(reading.decimal, stated=True)
    else:
        notation = notation_of(map(sample, columns), usual=".")
    rows = np.arange(layout.start, len(grid)) + 1
    marked = {row for cells in columns if cells.dtype == object for row in _struck_cells(cells)}
    struck = frozenset(int(rows[row]) for row in marked if _is_struck(body[row]))
    return Sheet(origin, headers, columns, rows, notation, name=name, struck=struck)


def _compact(cells: Cells) -> Cells:
    """Empty text is blank, and a column of numbers alone is a numeric array."""
    cells[[cell is None or (isinstance(cell, str) and not cell.strip()) for cell in cells]] = np.nan
    return cells.astype(float) if set(map(type, cells)) <= {float} else cells


def _struck_cells(cells: Cells) -> list[int]:
    return [row for row, cell in enumerate(cells.tolist()) if isinstance(cell, Struck)]


def _is_struck(row: Cells) -> bool:
    """People strike out a whole row, or only the name that leads it."""
    cells = [cell for cell in row if cell is not None]
    named = isinstance(cells[0], Struck) and isinstance(cells[0].cell, str)
    return named or 2 * sum(isinstance(cell, Struck) for cell in cells) > len(cells)
