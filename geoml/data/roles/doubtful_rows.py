"""Rows whose names mark them as summaries, though their numbers do not prove it. The user must choose."""

import re
from collections import Counter

import numpy as np

from geoml.arrays import Mask
from geoml.data.parsing.cells import Cells
from geoml.data.readers.sheet import Sheet
from geoml.data.roles.statistics import CENTRAL, EVERY_STATISTIC, Statistic, chance, number_columns
from geoml.data.roles.summaries import LONG_TABLE, letters_of

_CALLED = re.compile(r"\n( *(?:average|mean|total)[ :]*)(?=\n)", re.IGNORECASE)


def possible_summaries(sheet: Sheet, names: Cells) -> Mask:
    """Rows that are not named like the specimens, and hold a statistic of the specimens just above them.

    Numbers as coarse as 4, 5 and 6 fit too easily to prove that, so these rows are only put to the user.
    A name counts if all of its rows fit, and only if the rows of some such name are means or sums.
    """
    possible = np.zeros(len(names), bool)
    if names.dtype != object or len(names) > LONG_TABLE:
        return possible
    letters = np.array(list(map(letters_of, names.tolist())))
    [(usual, count)] = Counter(letters).most_common(1)
    if not len(names) / 2 < count < len(names):
        return possible
    is_usual = letters == usual
    sets = np.cumsum(np.diff(is_usual, prepend=False) & is_usual)  # a new one starts after each other row

    def fits(row: int, statistics: list[Statistic]) -> bool:
        over = np.flatnonzero(is_usual & (sets == sets[row]))
        return len(over) > 1 and chance(columns, row, over, statistics) is not None

    with np.errstate(all="ignore"):
        columns = number_columns(sheet)
        kinds = [np.flatnonzero(letters == other).tolist() for other in set(letters) - {usual}]
        if any(all(fits(row, CENTRAL) for row in rows) for rows in kinds):
            for rows in kinds:
                possible[rows] = all(fits(row, EVERY_STATISTIC) for row in rows)
    return possible


def called_summaries(cells: Cells) -> Mask:
    """The names that say so. The numbers decide, and these only keep a stale average from passing unasked."""
    if cells.dtype != object:
        return np.zeros(len(cells), bool)
    # One search of them all is far quicker than one of each.
    found = _CALLED.findall("\n".join(["", *map(str, cells.tolist()), ""]))
    return np.isin(cells, found) if found else np.zeros(len(cells), bool)
