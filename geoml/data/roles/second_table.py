"""A second table on the sheet, below the first or beside it, whose numbers must not be mixed in."""

from collections.abc import Collection, Iterator
from itertools import groupby

import numpy as np
import pandas as pd

from geoml.arrays import Ints, Mask
from geoml.data.limits import MIN_ROWS
from geoml.data.parsing.cell_types import is_failed_number, is_numeric
from geoml.data.parsing.cells import NO_VALUE, Cells, filled, text_of
from geoml.data.parsing.names import fold
from geoml.data.parsing.numbers import parse_number, read_numbers
from geoml.data.readers.sheet import Reading, Sheet
from geoml.errors import UserError, listed

_LEAST_SHARE_NAMED = 0.6  # of the numbers under a header of words
_LEAST_HEADINGS = 3  # any two numbers rise or fall
_WELL_APART = 0.5  # of a column's range


def table_below(sheet: Sheet, counts: Ints, known: Collection[int], reading: Reading) -> int | None:
    """The row at which it starts. It is refused unless the user has chosen a header.

    `counts` are the filled cells of each row, and the `known` rows are no specimens for other reasons.
    """
    start = _header_of_words(sheet, counts == 0, known) or _header_of_numbers(sheet, counts)
    if start and not reading.header_row:
        raise _refusal(sheet, start, reading)
    return start


def _header_of_words(sheet: Sheet, blank: Mask, known: Collection[int]) -> int | None:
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
        if len(set(names)) == len(names) and heads_numbers.sum() >= max(
            2, _LEAST_SHARE_NAMED * len(heads_numbers)
        ):
            return row
    return None


def _header_of_numbers(sheet: Sheet, counts: Ints) -> int | None:
    """The row, if there is one, that heads a second table with numbers such as the ages 7, 14 and 28.

    It follows an empty row or a title. It is the first row whose numbers rise, or fall, from left to right.
    Half of them lie outside the range of the column above, and well apart from the column below, unlike
    the first row of a further series.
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


def _refusal(sheet: Sheet, start: int, reading: Reading) -> UserError:
    """Its numbers would be read under the first table's names. `header_row` chooses one of the two."""
    remedy = "Give each table a file or a sheet of its own"
    if not reading.predicting:
        remedy += f", or choose one with {reading.option('header_row')}: {sheet.rows[start]} for the second"
    if any(map(parse_number, sheet.texts(start))):
        remedy += ". If this is a row of the same table, close the gap above it"
    return UserError(
        f"{sheet.place(None, [start])}: a second table starts here, with the columns "
        f"{listed(sheet.texts(start), 6)}. {remedy}."
    )


def tables_beside(sheet: Sheet, target: int, keys: Collection[int]) -> Iterator[int]:
    """The columns of each block, between empty columns, that has a target, rows or a length of its own.

    `keys` are the columns that name or number rows.
    """
    if sheet.moved or sheet.is_ags:
        return
    runs = groupby(range(len(sheet.headers)), sheet.is_void)
    blocks = [list(columns) for is_gap, columns in runs if not is_gap]
    own = next(block for block in blocks if target in block)
    for block in blocks:
        if block is own or min(len(block), len(own)) < 2:
            continue
        has_target = any(sheet.headers[index].name == sheet.headers[target].name for index in block)
        surplus = _length(sheet, block) - _length(sheet, own)
        # Columns before the results run on where the last specimens are yet to be tested.
        runs_on_after = surplus > 0 and block[0] > target
        if has_target or surplus < 0 or runs_on_after or _name_other_rows(sheet, own[0], block[0], keys):
            yield from block


def _name_other_rows(sheet: Sheet, first: int, second: int, keys: Collection[int]) -> bool:
    """Whether two leading columns are both keys, or have one header, and yet differ in most rows."""
    if not ({first, second} <= set(keys) or sheet.headers[first].name == sheet.headers[second].name):
        return False
    pairs = zip(sheet.columns[first].tolist(), sheet.columns[second].tolist(), strict=True)
    return bool(np.mean([text_of(one) != text_of(other) for one, other in pairs]) > 0.5)


def _length(sheet: Sheet, block: list[int]) -> int:
    """The number of rows down to the last that has a cell in these columns."""
    used = np.any([filled(sheet.columns[index]) for index in block], axis=0)
    return len(np.trim_zeros(used, "b"))
