"""Which rows are used, and why each of the others is not."""

from collections import Counter
from collections.abc import Iterable, Mapping

import numpy as np

from geoml.arrays import Mask
from geoml.data.readers.sheet import Sheet
from geoml.errors import listed


class Selection:
    """Starts from the rows that are specimens. The first reason for leaving a row out is the one kept."""

    def __init__(self, sheet: Sheet, blank: Mask, reasons: Mapping[int, str]) -> None:
        self.reasons = {int(sheet.rows[row]): reason for row, reason in reasons.items()}  # by row of the file
        specimens = ~blank
        specimens[list(reasons)] = False
        self.sheet = sheet.take(specimens)
        self.rows: Mask = np.ones(len(self.sheet.rows), bool)
        self.notices: list[str] = []  # on rows that the user should look at

    def leave_out(self, rows: Mask, reason: str) -> None:
        self.reasons |= dict.fromkeys(self.sheet.rows[rows & self.rows].tolist(), reason)
        self.rows = self.rows & ~rows

    def summary(self) -> str:
        """As in "3 rows were left out: no UCS (2), ..."."""
        return f"{left_out(len(self.reasons), 'row')}: {tally(self.reasons.values())}."


def tally(reasons: Iterable[str]) -> str:
    counts = Counter(reason.partition(": ")[0] for reason in reasons)
    return listed(f"{reason} ({count:,})" for reason, count in counts.most_common())


def left_out(count: int, noun: str) -> str:
    return f"1 {noun} was left out" if count == 1 else f"{count:,} {noun}s were left out"
