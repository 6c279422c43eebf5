"""Workbooks: choosing the sheet, and its cells as the user sees them."""

import datetime
import io
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from python_calamine import CalamineSheet, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from geoml.data.limits import MAX_UNPACKED_BYTES, check_bytes, check_shape
from geoml.data.parsing.cells import Cells, sample
from geoml.data.parsing.names import Header, fold
from geoml.data.parsing.numbers import Notation, notation_of
from geoml.data.readers.header import HEAD_ROWS, Layout, find_layout
from geoml.data.readers.sheet import Reading, Sheet
from geoml.data.readers.workbook_formats import (
    Span,
    restore_ods,
    restore_xls,
    restore_xlsx,
    uncalculated_extent,
)
from geoml.errors import UserError, listed, suggest

_PLAIN = {float, str, type(None)}


def read_workbook(raw: bytes, file: str, reading: Reading) -> Sheet:
    with _damage_explained(file):
        kind = _kind(raw, file)
        book = CalamineWorkbook.from_filelike(io.BytesIO(raw))
        sheet, layout = _choose(book, file, reading, merges=kind != "ods")
        origin = f"{file}, sheet {sheet.name}"
        grid = _grid(sheet, origin, uncalculated_extent(raw) if kind == "xlsx" else (0, 0))
        if kind == "ods":
            merged = restore_ods(raw, sheet.name, grid)
        else:
            (restore_xls if kind == "xls" else restore_xlsx)(raw, sheet.name, grid)
            merged = sheet.merged_cell_ranges
    _fill_merged(grid, merged, layout.start)
    columns = [_compact(cells) for cells in grid[layout.start :].T.copy()]
    headers = layout.headers + [Header("")] * (len(columns) - len(layout.headers))
    if reading.decimal:
        notation = Notation(reading.decimal, stated=True)
    else:
        notation = notation_of(map(sample, columns), usual=".")
    rows = np.arange(layout.start, len(grid)) + 1
    return Sheet(origin, headers, columns, rows, notation)


@contextmanager
def _damage_explained(file: str) -> Iterator[None]:
    """The libraries fail on a damaged file in every way there is, calamine even with a Rust panic."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except UserError:
        raise
    except BaseException as error:
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        raise UserError(
            f"{file} cannot be read as a workbook ({error}). If it is text, name it .csv; "
            "if it is damaged or has a password, save it again from the spreadsheet."
        ) from None


def _kind(raw: bytes, file: str) -> str:
    """By content, since a name's .xls is often on an xlsx."""
    if not raw.startswith(b"PK"):
        return "xls"
    with zipfile.ZipFile(io.BytesIO(raw)) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
        check_bytes(file, unpacked, MAX_UNPACKED_BYTES, "it unpacks to")
        return "ods" if "content.xml" in archive.namelist() else "xlsx"


def _choose(
    book: CalamineWorkbook, file: str, reading: Reading, merges: bool
) -> tuple[CalamineSheet, Layout]:
    listing = [entry for entry in book.sheets_metadata if entry.typ == SheetTypeEnum.WorkSheet]
    names = [entry.name for entry in listing if entry.visible == SheetVisibleEnum.Visible]
    if reading.sheet is not None:
        every = [entry.name for entry in listing]
        names = [name for name in every if fold(name) == fold(reading.sheet)]
        if not names:
            raise UserError(f"{file} has no sheet {reading.sheet}. {suggest(reading.sheet, every)}")
    sheets = [book.get_sheet_by_name(name, load_merged_cells=merges) for name in names]
    count = max(HEAD_ROWS, (reading.header_row or 0) + 20)
    tables = [(sheet, find_layout(_rows(sheet, count), reading)) for sheet in sheets if sheet.end]
    tables = [(sheet, layout) for sheet, layout in tables if layout.headers]
    if not tables:
        raise UserError(f"{file} is empty: it has no header and no rows in {listed(names)}.")

    def promise(sheet: CalamineSheet, layout: Layout) -> tuple[int, bool]:
        """A cover sheet that only mentions the target is no rival to a table of it."""
        named = sum(bool(header.name) for header in layout.headers)
        return layout.found, named > 1 and (sheet.end or (0, 0))[0] >= layout.start

    most = max(promise(*table) for table in tables)
    rivals = [table for table in tables if promise(*table) == most]
    if len(rivals) > 1:
        held = (
            f"each of which holds {listed(reading.wanted)}"
            if most[0]
            else f"none of which holds {listed(reading.wanted)}"
        )
        raise UserError(
            f"{file} has the sheets {listed((sheet.name for sheet, _ in rivals), 20)}, {held}. "
            f"Choose one with {reading.option('sheet')}."
        )
    return rivals[0]


def _grid(sheet: CalamineSheet, origin: str, at_least: tuple[int, int]) -> Cells:
    height, width = np.maximum(np.add(sheet.end or (0, 0), 1), at_least).tolist()
    check_shape(origin, height, width)
    values = np.array(_rows(sheet), object, ndmin=2)
    grid = np.empty((height, width), object)
    grid[: len(values), : values.shape[1]] = values
    return grid


def _rows(sheet: CalamineSheet, count: int | None = None) -> list[list[Any]]:
    rows = sheet.to_python(skip_empty_area=False, nrows=count, preserve_errors=True, empty_as_none=True)
    return [[cell if type(cell) in _PLAIN else _plain(cell) for cell in row] for row in rows]


def _plain(cell: object) -> float | str:
    if isinstance(cell, CellError):
        return cell.value
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, datetime.datetime):
        return str(cell).removesuffix(" 00:00:00")
    return float(cell) if isinstance(cell, int) else str(cell)


def _fill_merged(grid: Cells, merged: list[Span], start: int) -> None:
    """A mix's dosage, merged down over its three ages, belongs to all three rows."""
    for (top, left), (bottom, _) in merged:
        if start <= top < len(grid) and left < grid.shape[1]:
            grid[top : bottom + 1, left] = grid[top, left]


def _compact(cells: Cells) -> Cells:
    """Empty text is blank, and a column of numbers alone is a numeric array."""
    cells[[cell is None or (isinstance(cell, str) and not cell.strip()) for cell in cells]] = np.nan
    return cells.astype(float) if set(map(type, cells)) <= {float} else cells
