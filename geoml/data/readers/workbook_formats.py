"""What calamine's values leave out: percent formats, formulas without a result, and errors in ods.

Each function writes these into the grid of values, and reads no further down than that grid goes.
"""

import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from xml.etree.ElementTree import Element, iterparse

from geoml.data.parsing.cells import UNCALCULATED, Cells, Percent

Span = tuple[tuple[int, int], tuple[int, int]]  # the first and the last (row, column) of merged cells

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_VALUE_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"
_CALC_TYPE = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}value-type"
_PARAGRAPH = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}p"

_FORMULA = rb"f>(?<=[/:]f>)"
# A formula whose result is the empty text has the type str.
_NO_RESULT = re.compile(
    rb'c r="([A-Z]{1,3})(\d{1,7})"(?![^>]*t="str")[^>/]*>\s*<(?:\w+:)?f\b(?:[^>]*/>|[^>]*>[^<]*<[^>]*>)'
    rb"\s*(?:<(?:\w+:)?v ?/?>)?\s*</"
)


@cache
def _scales(number_format: str) -> bool:
    """A % in quotes or after a backslash is only printed: the cell holds 12, not 0.12."""
    return "%" in re.sub(r'"[^"]*"|[\\_*].|\[[^]]*]', "", number_format)


def _mark_percent(grid: Cells, row: int, column: int) -> None:
    if isinstance(share := grid[row, column], float):
        # A spreadsheet keeps 15 digits, and 0.07 * 100 is 7.000000000000001.
        grid[row, column] = Percent(float(f"{share * 100:.15g}"))


def uncalculated_extent(raw: bytes) -> tuple[int, int]:
    """The rows and columns that formulas without a result reach. calamine stops at the last value."""
    with zipfile.ZipFile(io.BytesIO(raw)) as archive:
        sheets = (archive.read(name) for name in archive.namelist() if "worksheets/" in name)
        cells = [cell for xml in sheets if re.search(_FORMULA, xml) for cell in _NO_RESULT.findall(xml)]
    if not cells:
        return 0, 0
    from openpyxl.utils import column_index_from_string

    letters, numbers = zip(*cells, strict=True)
    return max(map(int, numbers)), max(column_index_from_string(each.decode()) for each in set(letters))


def restore_xlsx(raw: bytes, sheet: str, grid: Cells) -> None:
    with zipfile.ZipFile(io.BytesIO(raw)) as archive:
        percents = _holds(archive, "styles", rb'numFmtId="(?:9|10)"|formatCode="[^"]*%')
        # Programs that cannot calculate store 0 as every result, and ask for a calculation on opening.
        placeholders = _holds(archive, "workbook", rb'fullCalcOnLoad="(?:1|true)"')
        doubtful = (grid == None).any() or (placeholders and (grid == 0).any())  # noqa: E711
        if not percents and not (doubtful and _holds(archive, "worksheets/", _FORMULA)):
            return
    import openpyxl

    cells = openpyxl.load_workbook(io.BytesIO(raw), read_only=True, keep_links=False)[sheet]
    formulas = defaultdict(list)
    for row, line in enumerate(cells.iter_rows(1, len(grid), 1, grid.shape[1])):
        for column, cell in enumerate(line):
            if cell.data_type == "f":
                formulas[column].append(row)
            if percents and cell.value is not None and _scales(cell.number_format):
                _mark_percent(grid, row, column)
    for column, rows in formulas.items():
        all_zero = placeholders and all(result in (0, Percent(0)) for result in grid[rows, column])
        grid[[row for row in rows if all_zero or grid[row, column] is None], column] = UNCALCULATED


def _holds(archive: zipfile.ZipFile, part: str, pattern: bytes) -> bool:
    """A look at the bytes, which spares most workbooks a second and far slower reading."""
    return any(re.search(pattern, archive.read(name)) for name in archive.namelist() if part in name)


def restore_xls(raw: bytes, sheet: str, grid: Cells) -> None:
    import xlrd

    book = xlrd.open_workbook(file_contents=raw, formatting_info=True, on_demand=True, logfile=io.StringIO())
    formats = [book.format_map.get(style.format_key) for style in book.xf_list]
    percents = {index for index, known in enumerate(formats) if known and _scales(known.format_str or "")}
    cells = book.sheet_by_name(sheet)
    for row in range(min(cells.nrows, len(grid))):
        for column in range(min(cells.ncols, grid.shape[1])):
            if cells.cell_xf_index(row, column) in percents:
                _mark_percent(grid, row, column)


def restore_ods(raw: bytes, sheet: str, grid: Cells) -> list[Span]:
    """Also gives the merged cells, which calamine does not for ods."""
    merged = []
    for row, column, cell in _ods_cells(raw, sheet, *grid.shape):
        if cell.get(_VALUE_TYPE) == "percentage":
            _mark_percent(grid, row, column)
        elif cell.get(_CALC_TYPE) == "error":
            grid[row, column] = cell.findtext(_PARAGRAPH) or "#VALUE!"
        elif cell.get(f"{_TABLE}formula") and not cell.get(_VALUE_TYPE) and not len(cell):
            grid[row, column] = UNCALCULATED
        if (spanned := int(cell.get(f"{_TABLE}number-rows-spanned", 1))) > 1:
            merged.append(((row, column), (row + spanned - 1, column)))
    return merged


def _ods_cells(raw: bytes, sheet: str, height: int, width: int) -> Iterator[tuple[int, int, Element]]:
    top, inside = 0, False
    with zipfile.ZipFile(io.BytesIO(raw)) as archive, archive.open("content.xml") as content:
        for event, element in iterparse(content, ("start", "end")):
            if element.tag == f"{_TABLE}table":
                inside = event == "start" and element.get(f"{_TABLE}name") == sheet
            if event != "end" or element.tag != f"{_TABLE}table-row":
                continue
            if inside:
                rows, left = _repeated(element, "rows", top, height), 0
                for cell in element:
                    columns = _repeated(cell, "columns", left, width)
                    yield from ((row, column, cell) for row in rows for column in columns)
                    left = columns.stop
                top = rows.stop
            element.clear()


def _repeated(element: Element, what: str, first: int, limit: int) -> range:
    return range(first, min(first + int(element.get(f"{_TABLE}number-{what}-repeated", 1)), limit))
