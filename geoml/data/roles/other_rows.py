"""Rows under the header that are not specimens: blank ones, notes, the header again, averages and totals."""

from collections.abc import Collection, Iterator

import numpy as np

from geoml.arrays import Mask
from geoml.data.parsing.cell_types import is_failed_number
from geoml.data.parsing.cells import Cells, filled, sample, text_of
from geoml.data.parsing.names import fold
from geoml.data.parsing.numbers import mostly_numbers, parse_number
from geoml.data.readers.sheet import Sheet
from geoml.data.roles.summaries import closing_summaries, labelled_summaries

NOTE = "a note, with no numbers"


def other_rows(
    sheet: Sheet, summaries: bool = True, levels: Collection[str] | None = None
) -> tuple[Mask, dict[int, str]]:
    """Which rows are blank, and why each of the others that is no specimen is none.

    New rows come with `levels`, the categories seen in training. These never mark a summary, and
    nor does being the mean of the other rows, which is a natural point to ask about.
    """
    present = np.array([filled(cells) for cells in sheet.columns])
    present = present[present.any(axis=1)]
    counts = present.sum(axis=0, dtype=np.int16)
    blank = counts == 0
    reasons = dict.fromkeys(_repeated_headers(sheet), "the header again")
    sparse = np.flatnonzero(~blank & (counts <= 2) & (2 * counts < len(present))).tolist()
    for row in [*sparse, *_wordy_ends(sheet, blank)]:
        texts = [text for cells in sheet.columns if (text := text_of(cells[row]))]
        if not texts:
            blank[row] = True
        elif not any(map(parse_number, texts)):
            reasons.setdefault(row, f'{NOTE}: "{texts[0][:60]}"')
    if _numbers_the_columns(sheet):
        reasons[0] = "it numbers the columns"
    if summaries:
        rest = ~blank
        rest[list(reasons)] = False
        labelled = labelled_summaries(sheet, present, rest, levels or ())
        rest[list(labelled)] = False
        reasons |= labelled | (closing_summaries(sheet, rest, labelled) if levels is None else {})
    return blank, reasons


def _repeated_headers(sheet: Sheet) -> list[int]:
    """As at the top of each printed page, or where two files were joined. Its units may follow it."""
    named = [(h, cells) for h, cells in zip(sheet.headers, sheet.columns, strict=True) if h.name]
    if len(named) < 2 or any(cells.dtype != object for _, cells in named):
        return []
    rows = [row for row, cell in enumerate(named[0][1]) if fold(text_of(cell)) == fold(named[0][0].name)]
    rows = [row for row in rows if all(fold(text_of(cells[row])) == fold(h.name) for h, cells in named)]
    units = [(header.unit_below, cells) for header, cells in named if header.unit_below]
    below = [row + 1 for row in rows if units and row + 1 < len(sheet.rows)]
    return rows + [
        row for row in below if all(text_of(cells[row]).strip("()[]") == unit for unit, cells in units)
    ]


def _wordy_ends(sheet: Sheet, blank: Mask) -> Iterator[int]:
    """Rows before and after all data with a different word in each numeric column: symbols, signatures.

    Between data such a row may head another table, so it is left to be refused.
    """
    rows = np.flatnonzero(~blank)
    for end in (rows[:2], rows[:-20:-1]):
        for row in end.tolist():
            if any(parse_number(text_of(cells[row])) for cells in sheet.columns):
                break
            words = {text_of(cells[row]) for cells in sheet.columns if mostly_numbers(sample(cells, 20))} - {
                ""
            }
            if len(words) >= 3 and not any(map(is_failed_number, words)):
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
