"""AGS4, the exchange format of ground investigations. Each group is a sheet.

A line starts with GROUP, HEADING, UNIT, TYPE or DATA. As a workbook, a sheet has the lines of one group.
"""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from geoml.data.parsing.cells import text_of
from geoml.data.parsing.names import Header, matches
from geoml.data.parsing.numbers import Notation
from geoml.data.readers.grid import as_grid, grid_sheet
from geoml.data.readers.header import Layout
from geoml.data.readers.sheet import Reading, Sheet, sheets_named
from geoml.errors import UserError, listed, name_hint

Lines = Sequence[tuple[int, Sequence[object]]]  # each with its number in the file

LOCATION = "LOCA_ID"
SAMPLE_DEPTH = "SAMP_TOP"
SAMPLE_KEY = (LOCATION, SAMPLE_DEPTH, "SAMP_REF", "SAMP_TYPE", "SAMP_ID")
SPECIMEN = "SPEC_REF"
SPECIMEN_DEPTH = "SPEC_DPTH"

_FIRST_LINE = re.compile(rb'\s*"?GROUP"?[,;\t].*\n\s*"?HEADING"?([,;\t])')
# The standard's headings for references, remarks and the laboratory's own records.
_RECORD_KEEPING = re.compile(r"\w+_(?:ID|REF|TESN|REM|DESC|PREP|METH|LAB|CRED|DEV|FSET)|TEST_STAT")


def is_ags(data: bytes) -> bool:
    return bool(_FIRST_LINE.match(data))


def is_group(rows: Sequence[Sequence[object]]) -> bool:
    descriptors = [row[0] for row in rows[:5] if row]
    return "HEADING" in descriptors[:2] and ("UNIT" in descriptors or "DATA" in descriptors)


def read_ags(data: bytes, file: str, reading: Reading) -> list[Sheet]:
    first = _FIRST_LINE.match(data)
    assert first
    groups: dict[str, list[tuple[int, Sequence[object]]]] = {}
    lines: list[tuple[int, Sequence[object]]] = []
    reader = csv.reader(io.StringIO(data.decode()), delimiter=first[1].decode(), skipinitialspace=True)
    try:
        for fields in reader:
            if fields[:1] == ["GROUP"] and len(fields) > 1:
                lines = groups.setdefault(fields[1], [])
            elif any(map(str.strip, fields)):
                lines.append((reader.line_num, fields))
    except csv.Error as error:
        raise UserError(f"{file}, line {reader.line_num}: this is not AGS4 ({error}).") from None
    return read_groups(groups, file, reading)


def read_groups(groups: Mapping[str, Lines], file: str, reading: Reading) -> list[Sheet]:
    """Those that are asked for, or else those that hold the columns that are."""
    names = sheets_named(reading.sheets, list(groups), file) or _holding(groups, file, reading)
    return [_sheet(name, groups[name], f"{file}, group {name}", reading) for name in names]


def _holding(groups: Mapping[str, Lines], file: str, reading: Reading) -> list[str]:
    headers = {name: _headers(name, lines) for name, lines in groups.items()}
    chosen: list[str] = []
    shared: list[list[str]] = []
    for column in [*reading.wanted, *reading.also_wanted]:
        owners = [name for name in groups if matches(column, headers[name], any_unit=True)]
        if len(owners) == 1:
            chosen += owners
        elif owners:  # a key, such as SAMP_TOP
            shared.append(owners)
    if shared and not chosen:
        raise UserError(
            f"{file} has {listed(reading.wanted)} in the groups {listed(shared[0], 20)}. "
            f"Choose one with {reading.option('sheet')}."
        )
    if not chosen:
        known = [header.name for group in headers.values() for header in group if header.name]
        raise UserError(f"{file} has no heading {reading.wanted[0]}. {name_hint(reading.wanted[0], known)}")
    if reading.every_sheet:
        chosen += [name for name in groups if _is_laboratory_group(headers[name])]
    return list(dict.fromkeys(chosen))


def _is_laboratory_group(headers: Sequence[Header]) -> bool:
    names = {header.name for header in headers}
    return {LOCATION, SAMPLE_DEPTH} <= names and "SAMP_BASE" not in names


def _described(lines: Lines, descriptor: str) -> list[str]:
    """The fields of the group's first line of that kind."""
    found = next((fields for _, fields in lines if fields and fields[0] == descriptor), ())
    return [text_of(field) for field in found]


def _headers(group: str, lines: Lines) -> list[Header]:
    """The first column, of the descriptors, keeps its place so that cells have their usual letters."""
    names = _described(lines, "HEADING")
    units = dict(enumerate(_described(lines, "UNIT")))
    headers = [
        Header(
            name,
            units.get(index) or None,
            band=group if name.startswith(f"{group}_") else None,  # what this test reported
            is_label=bool(_RECORD_KEEPING.fullmatch(name)),
            is_site=name == LOCATION,
        )
        for index, name in enumerate(names)
    ]
    return [Header(""), *headers[1:]]


def _sheet(name: str, lines: Lines, origin: str, reading: Reading) -> Sheet:
    headers = _headers(name, lines)
    names = _described(lines, "HEADING")
    numbers, rows = [], []
    for number, fields in lines:
        descriptor = text_of(fields[0])
        if descriptor == "DATA":
            _check_width(fields, names, f"{origin}, line {number}")
            numbers.append(number)
            rows.append([None, *fields[1 : len(names)]])
        elif descriptor in ("HEADING", "UNIT") and list(map(text_of, fields)) != _described(
            lines, descriptor
        ):
            raise UserError(
                f"{origin}, line {number}: the group starts again with another {descriptor} line."
            )
        elif descriptor not in ("GROUP", "HEADING", "UNIT", "TYPE") and any(map(text_of, fields)):
            raise UserError(f'{origin}, line {number}: an AGS4 line cannot start with "{descriptor[:40]}".')
    grid = as_grid(rows or [[None] * len(headers)], origin)[: len(rows)]
    sheet = grid_sheet(grid, Layout(headers, start=0, found=0), origin, name, reading)
    # The standard has decimal points and no thousands separators.
    notation = sheet.notation if reading.decimal else Notation(".", assumed=True)
    return replace(sheet, rows=np.array(numbers, np.intp), notation=notation, is_ags=True)


def _check_width(fields: Sequence[object], names: Sequence[str], place: str) -> None:
    """A field too many or too few would put the rest under the wrong headings."""
    if len(fields) != len(names):
        raise UserError(f"{place}: {len(fields) - 1} fields, but the group has {len(names) - 1} headings.")
