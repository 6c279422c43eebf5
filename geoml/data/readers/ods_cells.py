"""What calamine's values leave out of an ods: formats, fonts, errors, merges and uncalculated formulas."""

import io
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from xml.etree.ElementTree import Element, iterparse

import pandas as pd

from geoml.data.parsing.cells import UNCALCULATED, Cells, Quantity
from geoml.data.readers.styles import CellStyle, MergedCells, shown, shown_runs

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_STYLE = "{urn:oasis:names:tc:opendocument:xmlns:style:1.0}"
_NUMBER = "{urn:oasis:names:tc:opendocument:xmlns:datastyle:1.0}"
_TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"
_VALUE_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"
_TIME_VALUE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}time-value"
_DURATION = "[h]"
_CALC_TYPE = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}value-type"


def restore_ods(raw: bytes, sheet: str, grid: Cells) -> list[MergedCells]:
    """Changes the grid to what the sheet shows, and gives the merged cells."""
    styles = _Styles()
    merged = []
    for row, column, cell, style in _cells(raw, sheet, grid.shape, styles):
        if cell.get(_VALUE_TYPE) == "percentage":
            style = replace(style, number_format="0%")
        if cell.get(_CALC_TYPE) == "error":
            grid[row, column] = cell.findtext(f"{_TEXT}p") or "#VALUE!"
        elif cell.get(f"{_TABLE}formula") and not cell.get(_VALUE_TYPE) and not len(cell):
            grid[row, column] = UNCALCULATED
        elif style.number_format == _DURATION and (span := cell.get(_TIME_VALUE)):
            hours = pd.Timedelta(span) / pd.Timedelta(hours=1)
            grid[row, column] = shown(Quantity(hours, "h", is_duration=True), style)
        elif cell.find(f"{_TEXT}p/{_TEXT}span") is not None and isinstance(grid[row, column], str):
            grid[row, column] = shown_runs(list(_runs(cell, style, styles)))
        else:
            grid[row, column] = shown(grid[row, column], style)
        down = int(cell.get(f"{_TABLE}number-rows-spanned", 1)) - 1
        across = int(cell.get(f"{_TABLE}number-columns-spanned", 1)) - 1
        if down or across:
            merged.append(((row, column), (row + down, column + across)))
    return merged


class _Styles:
    """Collected as the file is read: each is defined before it is used."""

    def __init__(self) -> None:
        self._formats: dict[str, str] = {}
        self._styles: dict[str, CellStyle] = {}

    def __getitem__(self, name: str | None) -> CellStyle:
        return self._styles.get(name or "", CellStyle())

    def note(self, element: Element) -> None:
        name = element.get(f"{_STYLE}name", "")
        if element.tag == f"{_NUMBER}number-style":
            self._formats[name] = self._as_format_code(element)
        elif element.get(f"{_NUMBER}truncate-on-overflow") == "false":
            self._formats[name] = _DURATION
        elif element.tag == f"{_STYLE}style":
            self._styles[name] = self._as_style(element)

    def _as_format_code(self, element: Element) -> str:
        """In Excel's notation, so that one interpreter serves all three kinds of workbook."""
        conditional, own = "", ""
        for part in element:
            if part.tag == f"{_NUMBER}text":
                own += f'"{part.text or ""}"'
            elif part.tag == f"{_STYLE}map":
                condition = part.get(f"{_STYLE}condition", "").removeprefix("value()")
                conditional += f"[{condition}]{self._formats.get(part.attrib[f'{_STYLE}apply-style-name'])};"
            elif part.tag.endswith("number"):
                thousands = part.get(f"{_NUMBER}display-factor", "1").count("000")
                own += "0" + "," * thousands
        return conditional + own

    def _as_style(self, element: Element) -> CellStyle:
        style = self[element.get(f"{_STYLE}parent-style-name")]
        if number_format := self._formats.get(element.get(f"{_STYLE}data-style-name", "")):
            style = replace(style, number_format=number_format)
        for font in element.iterfind(f"{_STYLE}text-properties"):
            line = font.get(f"{_STYLE}text-line-through-style") or font.get(f"{_STYLE}text-line-through-type")
            if line:
                style = replace(style, struck=line != "none")
            if position := font.get(f"{_STYLE}text-position"):
                style = replace(style, raised=not position.startswith(("sub", "-", "0")))
        return style


def _runs(cell: Element, style: CellStyle, styles: _Styles) -> Iterator[tuple[str, CellStyle]]:
    for paragraph in cell.iterfind(f"{_TEXT}p"):
        yield " " + (paragraph.text or ""), style
        for span in paragraph:
            yield "".join(span.itertext()) or " ", styles[span.get(f"{_TEXT}style-name")]
            yield span.tail or "", style


def _cells(
    raw: bytes, sheet: str, shape: tuple[int, ...], styles: _Styles
) -> Iterator[tuple[int, int, Element, CellStyle]]:
    height, width = shape
    top = 0
    column_styles: list[str | None] = []
    for element in _sheet_elements(raw, sheet, styles):
        if element.tag == f"{_TABLE}table-column":
            count = len(_repeated(element, "columns", len(column_styles), width))
            column_styles += [element.get(f"{_TABLE}default-cell-style-name")] * count
        elif element.tag == f"{_TABLE}table-row":
            rows = _repeated(element, "rows", top, height)
            column_styles += [None] * (width - len(column_styles))
            columns = range(0)
            for cell in element:
                columns = _repeated(cell, "columns", columns.stop, width)
                for column in columns:
                    style = styles[cell.get(f"{_TABLE}style-name", column_styles[column])]
                    yield from ((row, column, cell, style) for row in rows)
            top = rows.stop


def _sheet_elements(raw: bytes, sheet: str, styles: _Styles) -> Iterator[Element]:
    inside = False
    with zipfile.ZipFile(io.BytesIO(raw)) as archive:
        for member in [name for name in ("styles.xml", "content.xml") if name in archive.namelist()]:
            for event, element in iterparse(archive.open(member), ("start", "end")):
                if element.tag == f"{_TABLE}table":
                    inside = event == "start" and element.get(f"{_TABLE}name") == sheet
                elif event == "end" and inside:
                    yield element
                elif event == "end":
                    styles.note(element)
                if event == "end" and element.tag == f"{_TABLE}table-row":
                    element.clear()


def _repeated(element: Element, what: str, first: int, limit: int) -> range:
    return range(first, min(first + int(element.get(f"{_TABLE}number-{what}-repeated", 1)), limit))
