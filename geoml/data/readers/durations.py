"""Durations such as 7:01 are numbers. Only the column can tell them from times of day."""

import re
from dataclasses import replace

import numpy as np

from geoml.data.parsing.cells import Cells, Quantity, text_of
from geoml.data.parsing.names import Header
from geoml.data.parsing.units import same_unit
from geoml.data.readers.sheet import Sheet

_CLOCK = re.compile(r"(\d{1,4}):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?")
_PER_HOUR = {"h": 1, "min": 60, "s": 3600, "d": 1 / 24}
_HOURS_FIRST = re.compile(r"h+r?s?:m+(?:in)?(?::s+)?", re.IGNORECASE)
_MINUTES_FIRST = re.compile(r"m+(?:in)?:s+(?:ec)?", re.IGNORECASE)


def with_durations(sheet: Sheet) -> Sheet:
    columns = [_column(header, cells) for header, cells in zip(sheet.headers, sheet.columns, strict=True)]
    return replace(sheet, columns=columns)


def _column(header: Header, cells: Cells) -> Cells:
    """In the header's unit of time, or else in hours."""
    if cells.dtype != object or not any(map(_may_be_duration, cells[:100])):
        return cells
    stated = header.qualifier or header.unit_below or ""
    unit = "min" if _MINUTES_FIRST.fullmatch(stated) else "h"
    unit = next((each for each in _PER_HOUR if same_unit(each, stated)), unit)
    clocks = [_CLOCK.fullmatch(text_of(cell)) for cell in cells]
    says_so = unit != "h" or same_unit(stated, "h") or _HOURS_FIRST.fullmatch(stated)
    past_a_day = any(int(clock[1]) > 24 for clock in clocks if clock)
    converted = cells.copy()
    for row, (cell, clock) in enumerate(zip(cells, clocks, strict=True)):
        if isinstance(cell, Quantity) and cell.is_duration:
            converted[row] = _duration(cell.value, unit, header)
        elif clock and (says_so or past_a_day):
            converted[row] = _duration(_hours(clock, minutes_first=unit in ("min", "s")), unit, header)
    return converted


def _may_be_duration(cell: object) -> bool:
    if isinstance(cell, Quantity):
        return cell.is_duration
    return isinstance(cell, str) and ":" in cell and bool(_CLOCK.fullmatch(cell.strip()))


def _hours(clock: re.Match[str], minutes_first: bool) -> float:
    parts = [float(part) for part in clock.groups() if part]
    hours = float(np.dot(parts, [1, 1 / 60, 1 / 3600][: len(parts)]))
    return hours / 60 if minutes_first and len(parts) == 2 else hours


def _duration(hours: float, unit: str, header: Header) -> Quantity | float:
    value = float(f"{hours * _PER_HOUR[unit]:.15g}")
    return value if header.unit else Quantity(value, unit)
