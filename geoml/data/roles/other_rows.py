"""Rows under the header that are not specimens: blank ones, notes, the header again, averages and totals."""

import re
from collections.abc import Iterator

import numpy as np

from geoml.arrays import Mask
from geoml.data.parsing.cell_types import is_failed_number, is_numeric
from geoml.data.parsing.cells import Cells, filled, sample, text_of
from geoml.data.parsing.names import fold
from geoml.data.parsing.numbers import parse_number
from geoml.data.readers.sheet import Reading, Sheet
from geoml.data.roles.second_table import table_below
from geoml.data.roles.summaries import find_summaries

NOTE = "a note, with no numbers"
STRUCK_ROW = "struck through"
_SUMMARY = "a summary of other rows"
_LONGEST_QUOTE = 60
_FIRST_ROWS = 2  # that may hold symbols
_LAST_ROWS = 19  # that may hold signatures
_FAR_ABOVE = 5  # times a column's number
_RULE = re.compile(r"[-=_+]{2,}")


def other_rows(sheet: Sheet, reading: Reading, summaries: bool) -> tuple[Mask, dict[int, str]]:
    """Which rows are blank, and why each of the others that is no specimen is none."""
    present = np.array([filled(cells) for cells in sheet.columns])
    present = present[present.any(axis=1)]
    counts = present.sum(axis=0, dtype=np.int16)
    blank = counts == 0
    if sheet.is_ags:  # the format marks each line of data as such
        return blank, {}
    reasons = dict.fromkeys(np.flatnonzero(np.isin(sheet.rows, list(sheet.struck))).tolist(), STRUCK_ROW)
    reasons |= dict.fromkeys(_repeated_headers(sheet), "the header again")
    if start := table_below(sheet, counts, reasons, reading):
        reasons |= dict.fromkeys((start + np.flatnonzero(~blank[start:])).tolist(), "in a second table")
    sparse = np.flatnonzero(~blank & (counts <= 2) & (2 * counts < len(present))).tolist()
    for row in [*sparse, *_wordy_ends(sheet, blank)]:
        texts = sheet.texts(row)
        if not texts:
            blank[row] = True
        elif not any(map(parse_number, texts)):
            reasons.setdefault(row, f'{NOTE}: "{texts[0][:_LONGEST_QUOTE]}"')
    if _numbers_the_columns(sheet):
        reasons[0] = "it numbers the columns"
    if summaries:
        rest = ~blank
        rest[list(reasons)] = False
        reasons |= {
            row: f'{_SUMMARY}: "{sheet.texts(row)[0][:_LONGEST_QUOTE]}"'
            for row in find_summaries(sheet, rest)
        }
    return blank, reasons


def _repeated_headers(sheet: Sheet) -> list[int]:
    """As at the top of each printed page, or where two files were joined. Its units may follow it."""
    named = [
        (header, cells) for header, cells in zip(sheet.headers, sheet.columns, strict=True) if header.name
    ]
    if len(named) < 2 or any(cells.dtype != object for _, cells in named):
        return []
    rows = list(range(len(sheet.rows)))
    for header, cells in named:
        rows = [row for row in rows if fold(text_of(cells[row])) == fold(header.name)]
    units = [(header.unit_below, cells) for header, cells in named if header.unit_below]
    below = [row + 1 for row in rows if units and row + 1 < len(sheet.rows)]
    for unit, cells in units:
        below = [row for row in below if text_of(cells[row]).strip("()[]") == unit]
    return rows + below


def _wordy_ends(sheet: Sheet, blank: Mask) -> Iterator[int]:
    """Rows before and after all data with a different word in each numeric column: symbols, signatures.

    A line that is ruled with dashes counts too.
    """
    rows = np.flatnonzero(~blank)
    for end in (rows[:_FIRST_ROWS], rows[::-1][:_LAST_ROWS]):
        for row in end.tolist():
            if any(map(parse_number, sheet.texts(row))):
                break
            words = {text_of(cells[row]) for cells in sheet.columns if is_numeric(cells)} - {""}
            is_ruled = all(map(_RULE.fullmatch, sheet.texts(row)))
            if is_ruled or (len(words) >= 3 and not any(map(is_failed_number, words))):
                yield row


def _numbers_the_columns(sheet: Sheet) -> bool:
    """1, 2, 3, 4 under the names, as on a printed form, and plainly unlike the cells below."""
    named = [cells for header, cells in zip(sheet.headers, sheet.columns, strict=True) if header.name]
    if len(named) < 4 or len(sheet.rows) < 4:
        return False
    if any(text_of(cells[0]) != str(number) for number, cells in enumerate(named, 1)):
        return False
    return sum(_far_above(number, cells[1:]) for number, cells in enumerate(named, 1)) >= 2


def _far_above(number: int, cells: Cells) -> bool:
    typed = [parse_number(cell) for cell in sample(cells)]
    return all(each is None or each.value > _FAR_ABOVE * number for each in typed)
