"""Workbooks: choosing the sheets, and their cells as the user sees them."""

import datetime
import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from python_calamine import CalamineSheet, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from geoml.data.limits import MAX_UNPACKED_BYTES, check_bytes, check_shape
from geoml.data.parsing.cells import Cells, Quantity
from geoml.data.readers import ags
from geoml.data.readers.grid import as_grid, grid_sheet
from geoml.data.readers.header import Layout, find_layout, head_length
from geoml.data.readers.ods_cells import restore_ods
from geoml.data.readers.sheet import Reading, Sheet, sheets_named
from geoml.data.readers.styles import MergedCells
from geoml.data.readers.xlsx_cells import restore_xlsx
from geoml.errors import UserError, listed

_PLAIN = {float, str, type(None)}


def read_workbook(raw: bytes, file: str, reading: Reading) -> list[Sheet]:
    with _damage_explained(file):
        book = _Book(raw, file)
        names = sheets_named(reading.sheets, book.names, file) or book.visible
        heads = {name: book.rows(name, head_length(reading)) for name in names}
        if groups := [name for name in book.names if name in heads and ags.is_group(heads[name])]:
            tables = {name: list(enumerate(book.rows(name), 1)) for name in groups}
            return ags.read_groups(tables, file, reading)
        if reading.sheets:
            return [_read(book, name, reading) for name in names]
        layouts = {name: find_layout(head, reading) for name, head in heads.items()}
        sheet = _read(book, _choose(heads, layouts, file, reading), reading)
        return [replace(sheet, notices=(*sheet.notices, *_joinable(sheet, layouts, reading)))]


@contextmanager
def _damage_explained(file: str) -> Iterator[None]:
    """The libraries fail on a damaged file in every way there is, calamine even with a Rust panic."""
    try:
        yield
    except UserError:
        raise
    except BaseException as error:
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        raise UserError(
            f"{file} cannot be read as a workbook ({error}). "
            "If it is damaged or has a password, save it again from the spreadsheet, as xlsx."
        ) from None


class _Book:
    """calamine reads the values of every kind of workbook. Each kind has its own reader for the rest."""

    def __init__(self, raw: bytes, file: str) -> None:
        self._raw = raw
        self._file = file
        self._kind = _kind(raw, file)
        self._book = CalamineWorkbook.from_filelike(io.BytesIO(raw))
        self._sheets: dict[str, CalamineSheet] = {}
        listing = [entry for entry in self._book.sheets_metadata if entry.typ == SheetTypeEnum.WorkSheet]
        self.names = [entry.name for entry in listing]
        self.visible = [entry.name for entry in listing if entry.visible == SheetVisibleEnum.Visible]

    def origin(self, name: str) -> str:
        return f"{self._file}, sheet {name}"

    def rows(self, name: str, count: int | None = None) -> list[list[Any]]:
        sheet = self._sheet(name)
        if sheet.end is None:
            return []
        check_shape(self.origin(name), min(sheet.end[0] + 1, count or sheet.end[0] + 1), sheet.end[1] + 1)
        rows = sheet.to_python(skip_empty_area=False, nrows=count, preserve_errors=True, empty_as_none=True)
        return [[cell if type(cell) in _PLAIN else _plain(cell) for cell in row] for row in rows]

    def shown(self, name: str) -> tuple[Cells, list[MergedCells]]:
        """The cells as the sheet shows them, and which of them are merged."""
        grid = as_grid(self.rows(name), self.origin(name))
        if self._kind == "ods":
            return grid, restore_ods(self._raw, name, grid)
        if self._kind == "xlsx":
            grid = restore_xlsx(self._raw, name, grid, self.origin(name))
        else:
            from geoml.data.readers.xls_cells import restore_xls

            restore_xls(self._raw, name, grid)
        return grid, self._sheet(name).merged_cell_ranges or []

    def _sheet(self, name: str) -> CalamineSheet:
        if name not in self._sheets:
            self._sheets[name] = self._book.get_sheet_by_name(name, load_merged_cells=self._kind != "ods")
        return self._sheets[name]


def _kind(raw: bytes, file: str) -> str:
    """By content, since a name's .xls is often on an xlsx."""
    if not raw.startswith(b"PK"):
        return "xls"
    with zipfile.ZipFile(io.BytesIO(raw)) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
        check_bytes(file, unpacked, MAX_UNPACKED_BYTES, "it unpacks to")
        members = archive.namelist()
    if "content.xml" in members:
        return "ods"
    if not any(member.lower().endswith("workbook.xml") for member in members):
        raise UserError(
            f"{file} is a zip archive, a document or a binary workbook (xlsb), which geoml does not read. "
            "Save the table as xlsx or CSV."
        )
    return "xlsx"


def _plain(cell: object) -> float | str | Quantity:
    if isinstance(cell, CellError):
        return cell.value
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, datetime.datetime):
        return str(cell).removesuffix(" 00:00:00")
    if isinstance(cell, datetime.timedelta):
        return Quantity(cell / datetime.timedelta(hours=1), "h", is_duration=True)
    return float(cell) if isinstance(cell, int) else str(cell)


def _choose(
    heads: dict[str, list[list[Any]]], layouts: dict[str, Layout], file: str, reading: Reading
) -> str:
    """The sheet that holds the most of the wanted names."""
    promises = {
        name: _promise(layout, len(heads[name])) for name, layout in layouts.items() if layout.headers
    }
    if not promises:
        raise UserError(f"{file} is empty: it has no header and no rows in {listed(heads)}.")
    best = max(promises.values())
    rivals = [name for name, promise in promises.items() if promise == best]
    if len(rivals) > 1:
        how_many = "each" if layouts[rivals[0]].found else "none"
        raise UserError(
            f"{file} has the sheets {listed(rivals, 20)}, {how_many} of which holds "
            f"{listed(reading.wanted)}. Choose one with {reading.option('sheet')}, "
            "or name several there to stack them."
        )
    return rivals[0]


def _promise(layout: Layout, rows: int) -> tuple[int, bool]:
    """A cover sheet that only mentions the target is no rival to a table of it."""
    named = sum(bool(header.name) for header in layout.headers)
    return layout.found, named > 1 and rows > layout.start


def _joinable(sheet: Sheet, layouts: dict[str, Layout], reading: Reading) -> Iterator[str]:
    """The inputs may be on another sheet, which then shares a key with this one."""
    for name, layout in layouts.items():
        named = [header.name for header in layout.headers if header.name]
        shared = [column for column in named if sheet.find(column)]
        further = [column for column in named if column not in shared]
        if shared and further and not layout.found and not reading.predicting:
            yield (
                f"The sheet {name}, with {listed(further, 4)}, was not read. To join it by {shared[0]}, "
                f"name both sheets in {reading.option('sheet')} and the key in {reading.option('join')}."
            )


def _read(book: _Book, name: str, reading: Reading) -> Sheet:
    grid, merged = book.shown(name)
    # Names are matched as they were typed: kN/m2 stays so, though the 2 is raised.
    layout = find_layout(book.rows(name, head_length(reading)), reading, merged)
    if not layout.headers:
        raise UserError(f"{book.origin(name)} is empty: it has no header and no rows.")
    # A mix's dosage, merged down over its three ages, belongs to all three rows.
    for (top, left), (bottom, _) in merged:
        if layout.start <= top < grid.shape[0] and left < grid.shape[1]:
            grid[top : bottom + 1, left] = grid[top, left]
    return grid_sheet(grid, layout, book.origin(name), name, reading)
