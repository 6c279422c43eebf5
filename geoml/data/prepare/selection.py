"""Which rows are used, and why each of the others is not."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from geoml.arrays import Mask
from geoml.data.readers.sheet import Sheet
from geoml.errors import listed


class LeftOut(NamedTuple):
    number: int  # of its row in the file
    where: str
    reason: str
    position: int | None = None  # in the selection's sheet, if it is a specimen


class Selection:
    """Starts from a sheet of specimens. The first reason for leaving a row out is the one kept."""

    def __init__(self, sheet: Sheet, no_specimens: Sequence[LeftOut] = ()) -> None:
        self.sheet = sheet
        self.rows: Mask = np.ones(len(sheet.rows), bool)
        self.left_out = list(no_specimens)
        self.notices: list[str] = []  # on rows that the user should look at

    def leave_out(self, rows: Mask, reason: str) -> None:
        for position in np.flatnonzero(rows & self.rows).tolist():
            where = self.sheet.place(None, [position])
            self.left_out.append(LeftOut(int(self.sheet.rows[position]), where, reason, position))
        self.rows = self.rows & ~rows

    def summary(self) -> str:
        """As in "3 rows were left out: no UCS (2), ..."."""
        reasons = [row.reason for row in self.left_out]
        return f"{left_out(len(reasons), 'row')}: {tally(reasons)}."


def tally(reasons: Iterable[str], most: int = 8) -> str:
    counts = Counter(reason.partition(": ")[0] for reason in reasons)
    return listed((f"{reason} ({count:,})" for reason, count in counts.most_common()), most)


def left_out(count: int, noun: str) -> str:
    return f"1 {noun} was left out" if count == 1 else f"{count:,} {noun}s were left out"
