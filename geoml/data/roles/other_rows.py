"""Rows under the header that are not specimens: blank ones, notes, the header again, averages and totals."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from geoml.arrays import Ints, Mask
from geoml.data.limits import MIN_ROWS
from geoml.data.parsing.cell_types import is_failed_number, is_numeric
from geoml.data.parsing.cells import NO_VALUE, Cells, filled, sample, text_of
from geoml.data.parsing.names import fold
from geoml.data.parsing.numbers import parse_number, read_numbers
from geoml.data.readers.sheet import Reading, Sheet
from geoml.data.roles.summaries import summary_rows
from geoml.errors import UserError, listed

NOTE = "a note, with no numbers"
STRUCK = "struck through"
_SUMMARY = "a summary of other rows"
_LEAST_HEADINGS = 3  # any two numbers rise or fall
_WELL_APART = 0.5  # of a column's range
_RULE = re.compile(r"[-=_+]{2,}")


def other_rows(sheet: Sheet, reading: Reading, summaries: bool) -> tuple[Mask, dict[int, str]]:
    """Which rows are blank, and why each of the others that is no specimen is none."""
    present = np.array([filled(cells) for cells in sheet.columns])
    present = present[present.any(axis=1)]
    counts = present.sum(axis=0, dtype=np.int16)
    blank = counts == 0
    if sheet.is_ags:  # the format marks each line of data as such
        return blank, {}
    reasons = dict.fromkeys(np.flatnonzero(np.isin(sheet.rows, list(sheet.struck))).tolist(), STRUCK)
    reasons |= dict.fromkeys(_repeated_headers(sheet), "the header again")
    if start := _second_header(sheet, blank, reasons) or _header_of_numbers(sheet, counts):
        _require_one_table(sheet, start, reading)
        reasons |= dict.fromkeys((start + np.flatnonzero(~blank[start:])).tolist(), "in a second table")
    sparse = np.flatnonzero(~blank & (counts <= 2) & (2 * counts < len(present))).tolist()
    for row in [*sparse, *_wordy_ends(sheet, blank)]:
        texts = _texts(sheet, row)
        if not texts:
            blank[row] = True
        elif not any(map(parse_number, texts)):
            reasons.setdefault(row, f'{NOTE}: "{texts[0][:60]}"')
    if _numbers_the_columns(sheet):
        reasons[0] = "it numbers the columns"
    if summaries:
        rest = ~blank
        rest[list(reasons)] = False
        reasons |= {row: f'{_SUMMARY}: "{_texts(sheet, row)[0][:60]}"' for row in summary_rows(sheet, rest)}
    return blank, reasons


def _texts(sheet: Sheet, row: int) -> list[str]:
    return [text for cells in sheet.columns if (text := text_of(cells[row]))]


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


def _second_header(sheet: Sheet, blank: Mask, known: dict[int, str]) -> int | None:
    """The first row, between rows of data, with a different word over each of the numbers that follow it."""
    numeric = [cells for cells in sheet.columns if cells.dtype == object and is_numeric(cells)]
    if len(numeric) < 2:
        return None
    words = np.array([_are_words(cells) for cells in numeric])
    numbers = np.array([filled(cells) for cells in numeric]) & ~words
    data = np.flatnonzero(numbers.any(axis=0) & ~blank)
    for row in np.flatnonzero(words.sum(axis=0) >= 2).tolist():
        following = data[data > row]
        if row in known or not len(following) or data[0] >= row:
            continue
        names = [
            text_of(cells[row]) for cells, is_word in zip(numeric, words[:, row], strict=True) if is_word
        ]
        heads_numbers = words[numbers[:, following[0]], row]
        if len(set(names)) == len(names) and heads_numbers.sum() >= max(2, 0.6 * len(heads_numbers)):
            return row
    return None


def _header_of_numbers(sheet: Sheet, counts: Ints) -> int | None:
    """The row, if there is one, that heads a second table with numbers such as the ages 7, 14 and 28.

    It follows an empty row or a title. It is the first row whose numbers rise, or fall, from left to right.
    Half of them lie outside the range of the column above, and well apart from the column below, unlike
    the first row of a further series. `counts` are the filled cells of each row.
    """
    if not (counts[MIN_ROWS:-MIN_ROWS] <= 1).any():
        return None
    numeric = (
        read_numbers(cells, sheet.notation, None).values for cells in sheet.columns if is_numeric(cells)
    )
    numbers = pd.DataFrame(dict(enumerate(numeric)), index=range(len(counts)))
    known = numbers.count(axis=1)
    steps = numbers - numbers.ffill(axis=1).shift(axis=1)
    for in_order in (steps > 0, steps < 0):
        ordered = np.flatnonzero((known >= _LEAST_HEADINGS) & (in_order.sum(axis=1) == known - 1))
        row = int(ordered[0]) if len(ordered) else 0
        if not MIN_ROWS < row < len(counts) - MIN_ROWS or known[row - 1]:
            continue
        headings = numbers.iloc[row].dropna()
        is_apart = _lie_outside(headings, numbers[:row], 0) & _lie_outside(
            headings, numbers[row + 1 :], _WELL_APART
        )
        if is_apart.mean() >= 0.5:
            return row
    return None


def _lie_outside(row: "pd.Series[float]", others: pd.DataFrame, margin: float) -> "pd.Series[bool]":
    """By more than `margin` times the range of each column."""
    low = others[row.index].min()
    high = others[row.index].max()
    return (row < low - margin * (high - low)) | (row > high + margin * (high - low))


def _are_words(cells: Cells) -> Mask:
    """Text with a letter first, and neither a number nor what stands in for one."""
    texts = {cell for cell in set(cells.tolist()) if isinstance(cell, str) and cell.strip()[:1].isalpha()}
    words = {text for text in texts if not is_failed_number(text_of(text)) and fold(text) not in NO_VALUE}
    return np.array([cell in words for cell in cells.tolist()]) if words else np.zeros(len(cells), bool)


def _require_one_table(sheet: Sheet, start: int, reading: Reading) -> None:
    """Its numbers would be read under the first table's names. `header_row` chooses one of the two."""
    if reading.header_row:
        return
    remedy = "Give each table a file or a sheet of its own"
    if not reading.predicting:
        remedy += f", or choose one with {reading.option('header_row')}: {sheet.rows[start]} for the second"
    if any(map(parse_number, _texts(sheet, start))):
        remedy += ". If this is a row of the same table, close the gap above it"
    raise UserError(
        f"{sheet.place(None, [start])}: a second table starts here, with the columns "
        f"{listed(_texts(sheet, start), 6)}. {remedy}."
    )


def _wordy_ends(sheet: Sheet, blank: Mask) -> Iterator[int]:
    """Rows before and after all data with a different word in each numeric column: symbols, signatures.

    A line that is ruled with dashes counts too.
    """
    rows = np.flatnonzero(~blank)
    for end in (rows[:2], rows[:-20:-1]):
        for row in end.tolist():
            if any(map(parse_number, _texts(sheet, row))):
                break
            words = {text_of(cells[row]) for cells in sheet.columns if is_numeric(cells)} - {""}
            is_ruled = all(map(_RULE.fullmatch, _texts(sheet, row)))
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
    return all(each is None or each.value > 5 * number for each in typed)
