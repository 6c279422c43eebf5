"""What calamine's values leave out of an xlsx: formats, fonts, and formulas without a result.

Tags are matched in any namespace, since Strict Open XML differs from the usual kind only in that.
"""

import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial, reduce
from posixpath import basename, dirname, join, normpath
from xml.etree.ElementTree import Element, fromstring, iterparse

from geoml.data.parsing.cells import UNCALCULATED, Cells, text_of
from geoml.data.readers.grid import enlarged
from geoml.data.readers.styles import CellStyle, shown, shown_runs

_BUILT_IN_FORMATS = {"9": "0%", "10": "0.00%"}  # the others change no number
_FORMULA = re.compile(rb"f>(?<=[/:]f>)")
_TELLING_FONT = re.compile(rb"strike|superscript")
_ADDRESS = re.compile(r"([A-Z]+)(\d+)")


def restore_xlsx(raw: bytes, sheet: str, grid: Cells, origin: str) -> Cells:
    """The grid as the sheet shows it."""
    with zipfile.ZipFile(io.BytesIO(raw)) as archive:
        book, parts = _parts(archive)
        entry = next(each for each in book.iterfind(".//{*}sheet") if each.get("name") == sheet)
        xml = parts[next(value for key, value in entry.items() if key.endswith("}id"))]()
        styles = _styles(parts["styles"]()) if "styles" in parts else {}
        strings = _rich_strings(parts["sharedStrings"]()) if "sharedStrings" in parts else {}
    # A look at the bytes spares most workbooks a second and far slower reading.
    if not (styles or strings or _FORMULA.search(xml) or _TELLING_FONT.search(xml)):
        return grid
    formulas = defaultdict(list)
    for row, column, cell in _cells(xml):
        if cell.find("{*}f") is not None and cell.get("t") != "str":  # "str" may be the empty text
            grid = enlarged(grid, row + 1, column + 1, origin)
            formulas[column].append(row)
        if row < grid.shape[0] and column < grid.shape[1]:
            grid[row, column] = _shown(grid[row, column], cell, styles, strings)
    # Programs that cannot calculate store 0 as every result, and ask for a calculation on opening.
    placeholders = any(each.get("fullCalcOnLoad") in ("1", "true") for each in book.iterfind("{*}calcPr"))
    for column, rows in formulas.items():
        all_zero = placeholders and all(text_of(result) in ("0", "0%") for result in grid[rows, column])
        grid[[row for row in rows if all_zero or grid[row, column] is None], column] = UNCALCULATED
    return grid


def _parts(archive: zipfile.ZipFile) -> tuple[Element, dict[str, Callable[[], bytes]]]:
    """The workbook's root, and a reader for each of its parts, by the relation's id and by its type."""
    book = _related(archive, "")["officeDocument"]
    readers: dict[str, Callable[[], bytes]] = {
        key: partial(archive.read, path) for key, path in _related(archive, book).items()
    }
    return fromstring(archive.read(book)), readers


def _related(archive: zipfile.ZipFile, part: str) -> dict[str, str]:
    folder = dirname(part)
    members = {name.lower(): name for name in archive.namelist()}
    paths = {}
    for relation in fromstring(archive.read(join(folder, "_rels", f"{basename(part)}.rels"))):
        path = normpath(join(folder, relation.attrib["Target"])).lstrip("/")
        if member := members.get(path.lower()):
            paths[relation.attrib["Id"]] = member
            paths[basename(relation.attrib["Type"])] = member
    return paths


def _styles(xml: bytes) -> dict[str, CellStyle]:
    """Those that matter, by their number."""
    root = fromstring(xml)
    own_formats = root.iterfind("{*}numFmts/{*}numFmt")
    formats = _BUILT_IN_FORMATS | {each.attrib["numFmtId"]: each.attrib["formatCode"] for each in own_formats}
    fonts = {str(number): font for number, font in enumerate(root.iterfind("{*}fonts/{*}font"))}
    styles = {}
    for number, entry in enumerate(root.iterfind("{*}cellXfs/{*}xf")):
        style = _style(
            fonts.get(entry.get("fontId", "0")), formats.get(entry.get("numFmtId", "0"), "General")
        )
        if style.matters:
            styles[str(number)] = style
    return styles


def _style(font: Element | None, number_format: str = "General") -> CellStyle:
    if font is None:
        return CellStyle(number_format)
    struck = any(each.get("val") not in ("0", "false") for each in font.iterfind("{*}strike"))
    raised = font.find("{*}vertAlign[@val='superscript']") is not None
    return CellStyle(number_format, struck, raised)


def _rich_strings(xml: bytes) -> dict[str, Element]:
    """The shared strings in several fonts, by their number, if any of those fonts matters."""
    if not _TELLING_FONT.search(xml):
        return {}
    return {str(number): item for number, item in enumerate(fromstring(xml)) if item.find("{*}r") is not None}


def _shown(value: object, cell: Element, styles: dict[str, CellStyle], strings: dict[str, Element]) -> object:
    style = styles.get(cell.get("s", "0"))
    text = strings.get(cell.findtext("{*}v", "")) if cell.get("t") == "s" else cell.find("{*}is")
    if text is not None and (runs := text.findall("{*}r")):
        return shown_runs([_run(run, style or CellStyle()) for run in runs])
    return shown(value, style) if style else value


def _run(run: Element, cell_style: CellStyle) -> tuple[str, CellStyle]:
    font = run.find("{*}rPr")
    return run.findtext("{*}t", ""), cell_style if font is None else _style(font)


def _cells(xml: bytes) -> Iterator[tuple[int, int, Element]]:
    """With their rows and columns from 0. One without an address follows the one before it."""
    row = -1
    for _, element in iterparse(io.BytesIO(xml)):
        if not element.tag.endswith("}row"):
            continue
        row = int(element.get("r", row + 2)) - 1
        column = -1
        for cell in element:
            address = _ADDRESS.fullmatch(cell.get("r", ""))
            column = _column_number(address[1]) if address else column + 1
            if len(cell):
                yield row, column, cell
        element.clear()


def _column_number(letters: str) -> int:
    return reduce(lambda number, letter: 26 * number + ord(letter) - ord("A") + 1, letters, 0) - 1
