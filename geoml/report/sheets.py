"""Writing cells of a workbook, in the report's style. Text is only ever written as text."""

from dataclasses import replace
from functools import cache
from typing import Any

from geoml.report.palette import INK, MUTED, RULE
from geoml.report.table import Cell, Heading, ReportTable

_SYNTHETIC = "SYNTHETIC DATA: nothing here describes a real material."
TITLE = {"bold": True, "font_size": 13, "font_color": "#0B5D8F"}
NOTE = {"italic": True, "font_color": MUTED}
_HEADER = {"bold": True, "font_color": "white", "bg_color": "#0B5D8F", "text_wrap": True, "valign": "vcenter"}
_MOST_CELLS = 120_000  # of one table: beyond this a workbook is slow to write and to open
_WIDEST = 60


class Worksheet:
    """A worksheet that is filled from the top down. `line` is the next free row, from 0."""

    def __init__(self, book: Any, name: str, synthetic: bool) -> None:
        self.cells, self.line = book.add_worksheet(name), 0
        self.look = cache(lambda **properties: book.add_format({"font_color": INK} | properties))
        self._widths: dict[int, float] = {}
        self.cells.hide_gridlines(2)
        self.cells.set_landscape()
        self.cells.fit_to_pages(1, 0)
        if synthetic:
            self.say(_SYNTHETIC, bold=True, font_color="#A3400A")

    def put(self, line: int, column: int, text: str, **look: Any) -> None:
        if text.startswith("<r>"):  # XlsxWriter would take it for its own markup
            self.cells.write_rich_string(line, column, "<", "r", text[2:], self.look(**look))
        else:
            self.cells.write_string(line, column, text, self.look(**look))

    def say(self, text: str, **look: Any) -> None:
        self.put(self.line, 0, text, **look)
        self.line += 1

    def paragraph(self, text: str) -> None:
        self.cells.merge_range(self.line, 0, self.line, 1, "", self.look(text_wrap=True, valign="top"))
        self.cells.set_row(self.line, 15 * (1 + len(text) // 110) + 3)
        self.say(text, text_wrap=True, valign="top")

    def widen(self, column: int, characters: float) -> None:
        if (width := min(characters + 2, _WIDEST)) > self._widths.get(column, 0):
            self._widths[column] = width
            self.cells.set_column(column, column, width)

    def header(self, labels: list[str], aligned: list[str]) -> None:
        for column, (label, side) in enumerate(zip(labels, aligned, strict=True)):
            self.put(
                self.line, column, label, **_HEADER, align=side, indent=int(side == "left" and column > 0)
            )
            self.widen(column, max(9, min(len(label) + 1, 24)))
        self.cells.set_row(self.line, 15 * (1 + max(map(len, labels)) // 24) + 3)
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
        self.header(
            [f"{each.group}: {each.label}" if each.group else each.label for each in table.headings],
            ["left" if each.style == "text" else "right" for each in table.headings],
        )
        if alone:
            self.cells.freeze_panes(self.line, 0)
            self.cells.autofilter(self.line - 1, 0, self.line + len(rows) - 1, len(table.headings) - 1)
        for row in rows:
            for column, cell in enumerate(row):
                self._write(column, cell)
            self.line += 1
        self.line += 1

    def _write(self, column: int, cell: Cell) -> None:
        look = {"bottom": 1, "bottom_color": RULE, "bold": cell.strong, "valign": "top"}
        look |= {"bg_color": cell.shade} if cell.shade else {}
        if cell.value is None or cell.value == "":
            self.cells.write_blank(self.line, column, None, self.look(**look))
        elif isinstance(cell.value, str):
            self.widen(column, 1.1 * len(cell.value) + 1)
            long = 1.1 * len(cell.value) > _WIDEST
            self.put(self.line, column, cell.value, **look, text_wrap=long, indent=int(column > 0))
        else:
            if cell.style != "measured":  # a number too wide for its column is shown as ####
                self.widen(column, 1.1 * len(cell.text))
            self.cells.write_number(
                self.line, column, cell.value, self.look(**look, num_format=_format(cell))
            )


def _with_rates(table: ReportTable) -> ReportTable:
    """A cell holds one number, and so the rates get columns of their own."""
    rates = [
        Heading(each.rates, f"rate of {each.label}", "measured", each.group, each.rates)
        for each in table.headings
        if each.rates and each.rates != each.key
    ]
    return replace(table, headings=[*table.headings, *rates])


def _format(cell: Cell) -> str:
    return {"measured": "General", "percent": "0%"}.get(cell.style) or number_format(cell.places)


def number_format(places: int | None) -> str:
    return "0.000E+00" if places is None else f"0.{'0' * places}".rstrip(".")
