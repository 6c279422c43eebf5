"""Delimited text. Its first rows tell how it is written, and pandas reads the rest in one pass."""

import csv
import io
import re
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import islice, zip_longest
from typing import Any

import numpy as np
import pandas as pd

from geoml.data.limits import MAX_CELLS, MAX_COLUMNS, MAX_ROWS, check_shape
from geoml.data.parsing.cells import Cells, filled, sample, text_of
from geoml.data.parsing.names import Header, matches
from geoml.data.parsing.numbers import Notation, mostly_numbers, notation_of, parse_number
from geoml.data.readers.fixed_width import as_tabbed
from geoml.data.readers.header import Layout, find_layout, head_length
from geoml.data.readers.sheet import Reading, Sheet
from geoml.data.write import EXACT_FLOATS, unescape
from geoml.errors import UserError

_DELIMITERS = "\t;,| "  # in order of preference: a file with semicolons may hold a comma in every row
_CODE = re.compile(r"0\d|\d{16}")  # digits that would not survive as a number


@dataclass(frozen=True)
class _Dialect:
    delimiter: str
    head: list[list[str]]
    ends: list[int]  # the byte at which each row of `head` ends
    layout: Layout

    @property
    def body(self) -> list[list[str]]:
        return self.head[self.layout.start :]

    @property
    def fit(self) -> tuple[int, bool, int]:
        width = len(self.layout.headers)
        alike = sum(len(row) == width for row in self.body)
        return self.layout.found, self.delimiter != " " and width > 1, alike


def read_delimited(data: bytes, origin: str, reading: Reading) -> Sheet:
    dialect = _with_row_names(_sniff(data, origin, reading), data)
    if dialect.delimiter != " ":
        return _read(data, origin, dialect, reading)
    try:
        return _read(data, origin, dialect, reading)
    except UserError:
        # Spaces leave no trace of a blank cell, unless the columns are aligned.
        tabbed = as_tabbed(data.decode(), dialect.layout.row, dialect.layout.start)
        if tabbed is None:
            raise
    return read_delimited(tabbed.encode(), origin, reading)


def _with_row_names(dialect: _Dialect, data: bytes) -> _Dialect:
    """R writes each row's name in front of it, and no name for that column."""
    layout = dialect.layout
    rows = [row for row in dialect.body if row]
    names = {row[0] for row in rows}
    if len(names) < max(len(rows), 2) or any(len(row) != len(layout.headers) + 1 for row in rows):
        return dialect
    quoted = data[dialect.ends[layout.start - 1] :].startswith(b'"')
    # Otherwise it may be a surplus cell: an unquoted 2,354.8, or a delimiter that ends each line.
    if not all(row[-1] for row in rows) or not (quoted or dialect.delimiter in "\t "):
        return dialect
    if not quoted and not all(map(str.isdigit, names)):
        return dialect
    return replace(dialect, layout=replace(layout, headers=[Header(""), *layout.headers]))


def _read(data: bytes, origin: str, dialect: _Dialect, reading: Reading) -> Sheet:
    layout = dialect.layout
    width = max([len(layout.headers), *map(len, dialect.body)])
    headers = layout.headers + [Header("")] * (width - len(layout.headers))
    if len(data) > MAX_ROWS or len(data) * width > MAX_CELLS:
        lines = int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))
        check_shape(origin, lines - layout.start, width)

    samples = list(zip_longest(*dialect.body, fillvalue=""))
    without_commas = dialect.delimiter in ", " or (width == 1 and b"," not in data)
    usual = "." if without_commas else None
    notation = Notation(reading.decimal, stated=True) if reading.decimal else notation_of(samples, usual)
    numeric = _numeric_columns(headers, samples, reading) if notation.mark else set()
    columns = _parse(data, origin, dialect, width, numeric, notation, reading)
    if not notation.mark:
        notation = notation_of((sample(cells, 2_000) for cells in columns), usual)
    if dialect.delimiter == ";" and notation == Notation("."):
        # Semicolons speak for decimal commas more loudly than specimens 1.1 and 1.2 speak against them.
        notation = Notation(".", assumed=True)
    if b"'" in data:
        columns = [_unescaped(cells) for cells in columns]
    rows = np.arange(len(columns[0])) + layout.start + 1
    sheet = Sheet(origin, headers, columns, rows, notation)
    _refuse_long_rows(sheet, len(layout.headers), dialect.delimiter)
    if dialect.delimiter == " ":
        _refuse_short_rows(sheet)
    return sheet


def _sniff(data: bytes, origin: str, reading: Reading) -> _Dialect:
    """The delimiter under which the header holds the wanted names and is as wide as the rows."""
    if not data or data.isspace():
        raise UserError(f"{origin} is empty: it has no header and no rows.")
    count = head_length(reading)
    end = 0
    for _ in range(4 * count):
        end = data.find(b"\n", end) + 1 or len(data)
    top = data[:end]
    present = [delimiter for delimiter in _DELIMITERS[:-1] if delimiter.encode() in top]
    dialects: list[_Dialect] = []
    for delimiter in [*(present or ","), " "]:
        complete = [dialect for dialect in dialects if dialect.layout.found == len(reading.wanted)]
        if complete and (delimiter == " " or complete[-1].fit[1:] == (True, len(complete[-1].body))):
            break
        dialects += filter(None, [_try(top, origin, delimiter, count, reading)])
    if any(len(dialect.layout.headers) == 1 for dialect in dialects):
        # A single column, whose decimal commas are not in quotes.
        dialects += filter(None, [_try(top, origin, ";", count, reading)])
    best = max(dialects, key=lambda dialect: dialect.fit, default=None)
    if best is None or not best.layout.headers:
        raise UserError(f"{origin} is not a table: no row of column names was found.")
    return best


def _try(top: bytes, origin: str, delimiter: str, count: int, reading: Reading) -> _Dialect | None:
    stream = io.BytesIO(top)
    head, ends = [], []
    try:
        for row in islice(
            csv.reader(map(bytes.decode, stream), delimiter=delimiter, skipinitialspace=True), count
        ):
            if delimiter == " " and len(row) > MAX_COLUMNS:
                return None
            check_shape(origin, 0, len(row))
            head.append(_with_units_joined(row) if delimiter == " " else row)
            ends.append(stream.tell())
    except csv.Error:
        return None
    return _Dialect(delimiter, head, ends, find_layout(head, reading))


def _with_units_joined(words: list[str]) -> list[str]:
    """Between spaces, `UCS (kPa)` is still one name."""
    row: list[str] = []
    for word in words:
        if word.startswith(("(", "[")) and row and row[-1][:1].isalpha() and not row[-1].endswith((")", "]")):
            row[-1] += f" {word}"
        else:
            row.append(word)
    return row


def _numeric_columns(headers: list[Header], samples: list[tuple[str, ...]], reading: Reading) -> set[int]:
    """The columns that pandas may convert. The rest keep their text, so that specimen 010 is not 10."""

    def columns_of(names: Iterable[str]) -> set[int]:
        return {index for name in names for index in matches(name, headers, any_unit=True)}

    wanted = columns_of(reading.wanted)
    allowed = wanted if reading.predicting else set(range(len(headers)))
    allowed = allowed - columns_of(reading.text)
    return {
        index
        for index, cells in enumerate(samples)
        if index in allowed
        and mostly_numbers(cells[:6])
        and (index in wanted or not _spelt_apart(cells))
        and not any(map(_CODE.match, cells))
    }


def _spelt_apart(cells: Iterable[str]) -> bool:
    """Specimens 1.1 and 1.10 are two, which their numbers would not show."""
    decimals = {cell for cell in cells if "." in cell}
    return len({cell.rstrip("0") for cell in decimals}) < len(decimals)


def _parse(
    data: bytes,
    origin: str,
    dialect: _Dialect,
    width: int,
    numeric: set[int],
    notation: Notation,
    reading: Reading,
) -> list[Cells]:
    blanks = [""]
    if dialect.delimiter != " ":  # between spaces, only a short row may have an empty cell
        blanks += [text for text in ("-", "NA", "N/A", "n/a") if text.casefold() not in reading.replaced]
    # pandas takes a table's width from its first row, and would make an index of any surplus.
    first = dialect.delimiter.join(['""'] * width).encode() + b"\n"
    body = memoryview(data)[dialect.ends[dialect.layout.start - 1] :] if dialect.body else b""
    table = b"".join([first, body])
    na_values: dict[Any, list[str]] = {index: blanks if index in numeric else [""] for index in range(width)}
    try:
        # A column that is numbers in one chunk of the file and text in another is read as both.
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            frame = pd.read_csv(
                io.BytesIO(table),
                sep=dialect.delimiter,
                header=None,
                decimal="," if notation.mark == "," else ".",
                dtype={index: object for index in range(width) if index not in numeric},
                na_values=na_values,
                keep_default_na=False,
                skip_blank_lines=False,
                skipinitialspace=dialect.delimiter == " " or _has_padding(table, dialect.delimiter),
                **EXACT_FLOATS,
            )
    except pd.errors.ParserError as error:
        raise UserError(_explained(str(error), origin, dialect)) from None
    return [column.to_numpy()[1:] for _, column in frame.items()]


def _has_padding(table: bytes, delimiter: str) -> bool:
    """Whether a cell starts with a space. pandas is a third slower when told to skip them."""
    if b" " not in table:
        return False
    codes = np.frombuffer(table, np.uint8)
    return bool(np.isin(codes[:-1][codes[1:] == ord(" ")], list(f"{delimiter}\r\n".encode())).any())


def _explained(error: str, origin: str, dialect: _Dialect) -> str:
    if wide := re.search(r"in line (\d+), saw", error):
        return f"{origin}, row {int(wide[1]) + dialect.layout.start - 1}: {_too_long(dialect.delimiter)}"
    if unclosed := re.search(r"inside string starting at row (\d+)", error):
        return (
            f'{origin}, row {int(unclosed[1]) + dialect.layout.start}: a " opens a cell and is never closed.'
        )
    return f"{origin} cannot be read as a table: {error.strip()}"


def _too_long(delimiter: str) -> str:
    return f"more cells than the header has names. A cell that holds a {delimiter!r} must be in quotes."


def _refuse_long_rows(sheet: Sheet, width: int, delimiter: str) -> None:
    """An unquoted 2,354.8 pushes the rest of its row under the wrong names."""
    surplus = [filled(cells) for cells in sheet.columns[width:]]
    if surplus and len(rows := np.flatnonzero(np.any(surplus, axis=0))):
        raise UserError(f"{sheet.place(None, rows.tolist())}: {_too_long(delimiter)}")


def _refuse_short_rows(sheet: Sheet) -> None:
    """Spaces leave no trace of a blank, so the cells after one stand under the wrong names."""
    last = max((index for index, header in enumerate(sheet.headers) if header.name), default=0)
    short = np.flatnonzero(filled(sheet.columns[0]) & ~filled(sheet.columns[last])).tolist()
    if rows := [row for row in short if any(parse_number(text_of(cells[row])) for cells in sheet.columns)]:
        raise UserError(
            f"{sheet.place(None, rows)}: fewer cells than the header has names. Between spaces, "
            "write NA for a blank, and put a name of several words in quotes."
        )


def _unescaped(cells: Cells) -> Cells:
    if cells.dtype != object:
        return cells
    return np.array([unescape(cell) if isinstance(cell, str) else cell for cell in cells], object)
