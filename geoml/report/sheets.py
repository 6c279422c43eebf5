"""Writing cells of a workbook, in the report's style. Text is only ever written as text."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from operator import attrgetter
from typing import Any

from geoml.data.write import write_text
from geoml.report.palette import INK, MUTED, RULE, WARNING
from geoml.report.table import Cell, Heading, ReportTable

_SYNTHETIC = "SYNTHETIC DATA: nothing here describes a real material."
TITLE = {"bold": True, "font_size": 13, "font_color": "#0B5D8F"}
NOTE = {"italic": True, "font_color": MUTED}
_HEADER = {"bold": True, "font_color": "white", "bg_color": "#0B5D8F", "text_wrap": True, "valign": "vcenter"}
_MOST_CELLS = 120_000  # of one table: beyond this a workbook is slow to write and to open
# Widths are in characters, and heights in points.
WIDEST = 60
_PADDING = 2
_NARROWEST_HEADER = 9
_WIDEST_HEADER = 24
_PARAGRAPH_WIDTH = 110
_LETTER_WIDTH = 1.1  # Excel's unit is the width of a digit
_LINE_HEIGHT = 15
_ROW_PADDING = 3
_NUMBER_FORMATS = {"measured": "General", "percent": "0%"}


class Worksheet:
    """A worksheet that is filled from the top down. `line` is the next free row, from 0."""

    def __init__(self, book: Any, name: str, synthetic: bool) -> None:
        self.cells = book.add_worksheet(name)
        self.line = 0
        self.style = cache(lambda **properties: book.add_format({"font_color": INK} | properties))
        self._cell_style = cache(self._new_cell_style)
        self._widths: dict[int, float] = {}
        self.cells.hide_gridlines(2)
        self.cells.set_landscape()
        self.cells.fit_to_pages(1, 0)
        if synthetic:
            self.say(_SYNTHETIC, bold=True, font_color=WARNING)

    def put(self, line: int, column: int, text: str, **style: Any) -> None:
        write_text(self.cells, line, column, text, self.style(**style))

    def say(self, text: str, **style: Any) -> None:
        self.put(self.line, 0, text, **style)
        self.line += 1

    def paragraph(self, text: str) -> None:
        self.cells.merge_range(self.line, 0, self.line, 1, "", self.style(text_wrap=True, valign="top"))
        self._fit_row(len(text), _PARAGRAPH_WIDTH)
        self.say(text, text_wrap=True, valign="top")

    def widen(self, column: int, characters: float) -> None:
        width = min(characters + _PADDING, WIDEST)
        if width > self._widths.get(column, 0):
            self._widths[column] = width
            self.cells.set_column(column, column, width)

    def _fit_row(self, characters: int, width: int) -> None:
        lines = 1 + characters // width
        self.cells.set_row(self.line, _LINE_HEIGHT * lines + _ROW_PADDING)

    def header(self, labels: list[str], alignments: list[str]) -> None:
        for column, (label, side) in enumerate(zip(labels, alignments, strict=True)):
            indented = side == "left" and column > 0
            self.put(self.line, column, label, **_HEADER, align=side, indent=int(indented))
            self.widen(column, max(_NARROWEST_HEADER, min(len(label) + 1, _WIDEST_HEADER)))
        self._fit_row(max(map(len, labels)), _WIDEST_HEADER)
        self.line += 1

    def table(self, table: ReportTable, alone: bool) -> None:
        table = _with_rates(table)
        rows = table.rows(_MOST_CELLS // len(table.headings))
        self.say(table.title, **TITLE)
        if note := table.note.strip():
            self.say(note, **NOTE)
        if len(rows) < len(table.frame):
            self.say(
                f"These are the first {len(rows):,} of {len(table.frame):,} rows: see the CSV files.", **NOTE
            )
        labels = [f"{each.group}: {each.label}" if each.group else each.label for each in table.headings]
        alignments = ["left" if each.format == "text" else "right" for each in table.headings]
        self.header(labels, alignments)
        if alone:
            self.cells.freeze_panes(self.line, 0)
            self.cells.autofilter(self.line - 1, 0, self.line + len(rows) - 1, len(table.headings) - 1)
        for column, cells in enumerate(zip(*rows, strict=True)):
            if table.headings[column].format not in ("text", "measured"):
                self.widen(column, _LETTER_WIDTH * _longest_number(cells))  # or it would be shown as ####
        for row in rows:
            for column, cell in enumerate(row):
                self._write(column, cell)
            self.line += 1
        self.line += 1

    def _write(self, column: int, cell: Cell) -> None:
        if cell.value is None or cell.value == "":
            self.cells.write_blank(self.line, column, None, self._cell_style(cell.bold, cell.shade))
        elif isinstance(cell.value, str):
            width = _LETTER_WIDTH * len(cell.value)
            self.widen(column, width + 1)
            style = self._cell_style(cell.bold, cell.shade, text_wrap=width > WIDEST, indent=int(column > 0))
            write_text(self.cells, self.line, column, cell.value, style)
        else:
            digits = _NUMBER_FORMATS.get(cell.format) or number_format(cell.places)
            style = self._cell_style(cell.bold, cell.shade, num_format=digits)
            self.cells.write_number(self.line, column, cell.value, style)

    def _new_cell_style(self, bold: bool, shade: str | None, **more: Any) -> Any:
        if shade:
            more["bg_color"] = shade
        return self.style(bottom=1, bottom_color=RULE, bold=bold, valign="top", **more)


def _longest_number(cells: Sequence[Cell]) -> int:
    """In characters. Of numbers with the same places, the least or the greatest is the longest."""
    numbers = sorted((cell for cell in cells if cell.value is not None), key=attrgetter("value"))
    if len({cell.places for cell in numbers}) == 1:
        numbers = [numbers[0], numbers[-1]]
    return max((len(cell.text) for cell in numbers), default=0)


def _with_rates(table: ReportTable) -> ReportTable:
    """A cell holds one number, and so the rates get columns of their own."""
    rates = [
        Heading(each.rates, f"rate of {each.label}", "measured", each.group, each.rates)
        for each in table.headings
        if each.rates and each.rates != each.key
    ]
    return replace(table, headings=[*table.headings, *rates])


@cache
def number_format(places: int | None) -> str:
    """Excel's code for so many places, or for a power of ten."""
    if places is None:
        return "0.000E+00"
    return f"0.{'0' * places}".rstrip(".")
