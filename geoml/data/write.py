"""The CSV files and plain workbooks that geoml writes, and reading them back exactly.

A spreadsheet runs a cell that starts with = + - or @. Such text gets an apostrophe in front, and so
does text that already looks escaped, which makes the escape reversible.
"""

import codecs
import io
import math
import re
from collections.abc import Collection
from datetime import datetime
from itertools import groupby
from pathlib import Path
from typing import Any, BinaryIO, TextIO

import numpy as np
import pandas as pd
from pydantic_core import to_json

from geoml.errors import UserError

_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+\-@])")
_NUMBER = re.compile(r"[+-](?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?")
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')
# Between these sizes a number is written without a power of ten.
_LEAST_PLAIN = 1e-4
_MOST_PLAIN = 1e15
_ROWS_AT_ONCE = 10_000
_MOST_SHEET_ROWS = 1_048_575  # below the header: Excel's limit
_COLUMN_WIDTHS = (11, 40)  # in characters

# Before 3.1 pandas reads the last digit of a float right only on request, and later it warns of that.
_PANDAS = tuple(map(int, pd.__version__.split(".")[:2]))
EXACT_FLOATS: dict[str, Any] = {"float_precision": "round_trip"} if _PANDAS < (3, 1) else {}


def escape(text: str) -> str:
    would_run = _FORMULA.match(text) and not _NUMBER.fullmatch(text)
    return "'" + text if would_run else text


def unescape(text: str) -> str:
    is_escaped = text.startswith("'") and escape(text[1:]) == text
    return text[1:] if is_escaped else text


def write_csv(frame: pd.DataFrame, destination: Path | TextIO) -> None:
    """UTF-8 at full precision, with booleans as true and false and nothing for a missing value."""
    if isinstance(destination, Path):
        with destination.open("w", encoding="utf-8", newline="") as file:
            write_csv(frame, file)
        return
    destination.write(",".join(_field(str(name)) for name in frame.columns) + "\n")
    for start in range(0, len(frame), _ROWS_AT_ONCE):
        columns = [column for _, column in frame.iloc[start : start + _ROWS_AT_ONCE].items()]
        pieces: list[list[str]] = []
        for are_numbers, adjacent in groupby(columns, _holds_numbers):
            if are_numbers:
                pieces.append(_number_lines(list(adjacent)))
            else:
                pieces += map(_fields, adjacent)
        lines = map(",".join, zip(*pieces, strict=True))
        # A row of one empty cell would be a blank line, which readers skip.
        destination.write("".join([(line or '""') + "\n" for line in lines]))


def csv_bytes(frame: pd.DataFrame) -> bytes:
    text = io.StringIO(newline="")
    write_csv(frame, text)
    return text.getvalue().encode()


def spreadsheet_bytes(frame: pd.DataFrame) -> bytes:
    """CSV for people to open. Without a byte-order mark, Excel garbles all but ASCII, such as kN/m³."""
    content = csv_bytes(frame)
    return content if content.isascii() else codecs.BOM_UTF8 + content


def workbook_bytes(frame: pd.DataFrame) -> bytes:
    """An xlsx of one sheet, in which numbers are numbers and text is never a formula or a link."""
    from xlsxwriter import Workbook

    if len(frame) > _MOST_SHEET_ROWS:
        raise UserError(
            f"A sheet holds {_MOST_SHEET_ROWS:,} rows, and these are {len(frame):,}. Write a .csv."
        )
    content = io.BytesIO()
    with Workbook(content, {"in_memory": True}) as book:
        book.set_properties({"created": datetime(2000, 1, 1)})  # so that the same table gives the same file
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        bold = book.add_format({"bold": True})
        for place, (name, column) in enumerate(frame.items()):
            sheet.set_column(place, place, float(np.clip(len(str(name)) + 2, *_COLUMN_WIDTHS)))
            write_text(sheet, 0, place, str(name), bold)
            for line, cell in enumerate(np.where(column.isna(), "", column.to_numpy(object)).tolist(), 1):
                if isinstance(cell, bool | np.bool_):
                    sheet.write_boolean(line, place, bool(cell))
                elif isinstance(cell, float | int | np.number) and math.isfinite(cell):
                    sheet.write_number(line, place, cell)
                elif cell != "":
                    write_text(sheet, line, place, str(cell))
    return content.getvalue()


def write_text(sheet: Any, line: int, column: int, text: str, *style: Any) -> None:
    """Into a cell of an XlsxWriter sheet, as text whatever it looks like."""
    if text.startswith("<r>"):  # XlsxWriter would take it for its own markup
        sheet.write_rich_string(line, column, "<", "r", text[2:], *style)
    else:
        sheet.write_string(line, column, text, *style)


def read_csv(source: Path | BinaryIO, text: Collection[str] = ()) -> pd.DataFrame:
    """A table that `write_csv` wrote. The `text` columns stay text, with "" for an empty cell."""
    frame = pd.read_csv(
        source,
        encoding="utf-8",
        dtype={escape(name): str for name in text},
        keep_default_na=False,
        na_values=[""],
        low_memory=False,
        **EXACT_FLOATS,
    )
    frame.columns = pd.Index([unescape(name) for name in frame.columns])
    for name, column in frame.items():
        if column.dtype.kind == "O":
            cells = column.fillna("") if name in text else column
            if any(str(cell).startswith("'") for cell in cells.unique()):
                cells = cells.map(lambda cell: unescape(cell) if isinstance(cell, str) else cell)
            frame[name] = cells
    return frame


def _holds_numbers(column: "pd.Series[Any]") -> bool:
    return isinstance(column.dtype, np.dtype) and column.dtype.kind in "fiu"


def _fields(column: "pd.Series[Any]") -> list[str]:
    cells = np.where(column.isna(), np.array(None), column.to_numpy(object)).tolist()
    # Each distinct value is formatted once, unless types are mixed: to a set, true is 1.
    if len(set(map(type, cells)) - {type(None)}) > 1:
        return list(map(_field, cells))
    formatted = {cell: _field(cell) for cell in set(cells)}
    return [formatted[cell] for cell in cells]


def _number_lines(columns: "list[pd.Series[Any]]") -> list[str]:
    """As `repr` writes them. pydantic finds the same digits much faster, but has its own powers of ten."""
    rows = list(zip(*(column.tolist() for column in columns), strict=True))
    lines = to_json(rows).decode()[2:-2].replace("NaN", "").split("],[")
    sizes = np.abs(np.array(columns, dtype=float))
    has_power = (sizes >= _MOST_PLAIN) | ((sizes > 0) & (sizes < _LEAST_PLAIN))
    for row in np.flatnonzero(has_power.any(axis=0)):
        lines[row] = ",".join(map(repr, rows[row])).replace("nan", "")
    return lines


def _field(cell: object) -> str:
    if cell is None:
        return ""
    if isinstance(cell, bool | np.bool_):
        return "true" if cell else "false"
    if isinstance(cell, float | int | np.number):
        return str(cell)
    text = escape(str(cell))
    # Semicolons and tabs too: a spreadsheet that splits on them would find a formula inside the cell.
    if _NEEDS_QUOTES.search(text):
        return '"' + text.replace('"', '""') + '"'
    return text
