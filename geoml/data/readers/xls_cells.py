"""What calamine's values leave out of an xls: formats and fonts."""

import io
from itertools import pairwise
from typing import Any

import xlrd

from geoml.data.parsing.cells import Cells
from geoml.data.readers.styles import CellStyle, shown, shown_runs

_SUPERSCRIPT = 1


def restore_xls(raw: bytes, sheet: str, grid: Cells) -> None:
    book = xlrd.open_workbook(file_contents=raw, formatting_info=True, on_demand=True, logfile=io.StringIO())
    styles = [_style(book, entry.font_index, entry.format_key) for entry in book.xf_list]
    telling = {number: style for number, style in enumerate(styles) if style.matters}
    cells = book.sheet_by_name(sheet)
    for row in range(min(cells.nrows, grid.shape[0])):
        for column in range(min(cells.ncols, grid.shape[1])):
            number = cells.cell_xf_index(row, column)
            if changes := cells.rich_text_runlist_map.get((row, column)):
                first = (0, book.xf_list[number].font_index)
                grid[row, column] = _rich_text(book, cells.cell_value(row, column), [first, *changes])
            elif number in telling:
                grid[row, column] = shown(grid[row, column], telling[number])


def _style(book: Any, font_number: int, format_key: int | None = None) -> CellStyle:
    font = book.font_list[font_number]
    number_format = getattr(book.format_map.get(format_key), "format_str", None) or "General"
    return CellStyle(number_format, bool(font.struck_out), font.escapement == _SUPERSCRIPT)


def _rich_text(book: Any, text: str, fonts: list[tuple[int, int]]) -> object:
    """`fonts` holds the offset at which each font begins, and its number."""
    stretches = pairwise([*fonts, (len(text), 0)])
    return shown_runs([(text[start:end], _style(book, font)) for (start, font), (end, _) in stretches])
