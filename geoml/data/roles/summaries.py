"""Rows that sum up the others. They are known by their numbers, so their labels may be in any language.

A row *matches* if its numbers are the means, or the sums, of the rows just before it. Specimens match by
chance too, so matches count only where they are too good for that: one alone, a chain in which each starts
where the last one ended, or the rows that share a label or lack the same cell. Rows beside a summary that
hold other statistics of the same rows go with it, and so do statistics of the whole table at either end.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from math import prod

import numpy as np

from geoml.arrays import Ints, Mask
from geoml.data.parsing.cells import Cells, filled, label_key, text_of
from geoml.data.parsing.numbers import parse_number
from geoml.data.readers.sheet import Sheet
from geoml.data.roles.statistics import (
    CENTRAL,
    CENTRAL_AND_EXTREME,
    EVERY_STATISTIC,
    chance,
    number_columns,
    suspects,
)

_CALLED = re.compile(r"\s*(?:average|mean|total)[\s:]*", re.IGNORECASE)
_LONGEST_SET = 60  # of rows that one in the middle of a table may sum up
_LONG_TABLE = 2_000  # beyond this, the middle is searched only if the top holds a summary
_TOP = 300
_MOST_STATISTICS = 10  # in one block of rows
_MOST_BETWEEN = 4  # further statistics between one set's mean and the next set
_FALSE_ALARMS = 0.002  # tables in which some row is taken for a summary by chance
_SMALL_CHANCE = 0.05  # enough for a row that stands apart already


@dataclass(frozen=True)
class _Match:
    row: int
    over: Ints  # the rows that it sums up
    chance: float


def summary_rows(sheet: Sheet, rest: Mask) -> list[int]:
    """Among the rows in `rest`, by their positions in the sheet."""
    positions = np.flatnonzero(rest)
    if len(positions) < 3:
        return []
    with np.errstate(all="ignore"):
        table = _Table(sheet.take(rest))
        if not table.columns:
            return []
        found: set[int] = set()
        if len(positions) <= _LONG_TABLE or _Table(sheet.take(positions[:_TOP])).in_the_middle():
            found = table.in_the_middle()
        return positions[sorted(found | table.at_the_ends(found))].tolist()


def called_summaries(cells: Cells) -> Mask:
    """The names that say so. The numbers decide, and these only keep a stale average from passing unasked."""
    if cells.dtype != object:
        return np.zeros(len(cells), bool)
    return np.array([isinstance(cell, str) and bool(_CALLED.fullmatch(cell)) for cell in cells.tolist()])


class _Table:
    def __init__(self, sheet: Sheet) -> None:
        self.sheet = sheet
        self.columns = number_columns(sheet)
        self.rows = np.arange(len(sheet.rows))

    def in_the_middle(self) -> set[int]:
        """Summaries follow their rows or, in some tables, head them."""
        return self._following(self.rows) or self._following(self.rows[::-1])

    def _following(self, rows: Ints) -> set[int]:
        matches = self._matches(rows)
        if not matches:
            return set()
        telling = [match for chain in self._chains(matches) for match in chain]
        kinds = list(self._kinds())
        for members, is_gap in kinds:
            own = [matches[row] for row in members if row in matches]
            limit = _SMALL_CHANCE if is_gap else _FALSE_ALARMS / len(kinds)
            if 2 * len(own) >= len(members) and prod(match.chance for match in own) < limit:
                telling += own
        found = {row for match in telling for row in self._with_neighbours(match)}
        specimens = {int(row) for match in telling for row in match.over} - found
        # An average that was not brought up to date still has the others' label.
        for members, _ in kinds:
            if 2 * len(found.intersection(members)) > len(members) and specimens.isdisjoint(members):
                found.update(members)
        return found

    def _matches(self, rows: Ints) -> dict[int, _Match]:
        """Each row's best, in the order of `rows`. A longer run has more rivals, so its chance is raised."""
        matches: dict[int, _Match] = {}
        for end, length in suspects(self.columns, rows, _LONGEST_SET):
            row, over = int(rows[end]), rows[end - length : end]
            if (own := chance(self.columns, row, over, CENTRAL)) is not None:
                match = _Match(row, over, min(1, own * (length - 1)))
                if row not in matches or match.chance < matches[row].chance:
                    matches[row] = match
        return matches

    def _chains(self, matches: dict[int, _Match]) -> Iterator[list[_Match]]:
        """Those that are too good for chance, wherever in the table they might have begun."""
        chains: list[list[_Match]] = []
        for match in (match for match in matches.values() if match.chance < 1 / _MOST_BETWEEN):
            ahead = [
                chain
                for chain in chains[-_MOST_BETWEEN:]
                if chain[-1].row not in match.over and abs(match.over[0] - chain[-1].row) <= _MOST_BETWEEN
            ]
            if ahead:
                max(ahead, key=len).append(match)
            else:
                chains.append([match])
        for chain in chains:
            if prod(_MOST_BETWEEN * match.chance for match in chain) * len(self.rows) < _FALSE_ALARMS:
                yield chain

    def _kinds(self) -> Iterator[tuple[list[int], bool]]:
        """Sets of rows with one label, or with one cell blank, that are few enough to be summaries."""
        for cells in self.sheet.columns:
            labelled = defaultdict(list)
            for row, cell in enumerate(cells.tolist()):
                if isinstance(cell, str) and not parse_number(cell):
                    labelled[label_key(text_of(cell))].append(row)
            yield from ((rows, False) for rows in labelled.values() if 2 * len(rows) < len(cells))
            gaps = np.flatnonzero(~filled(cells)).tolist()
            if 0 < 2 * len(gaps) < len(cells):
                yield gaps, True

    def _with_neighbours(self, match: _Match) -> Iterator[int]:
        """The summary, and the rows after it that hold other statistics of its rows."""
        yield match.row
        step = 1 if match.row > match.over[0] else -1
        for row in range(match.row + step, match.row + step * _MOST_STATISTICS, step):
            own = (
                chance(self.columns, row, match.over, EVERY_STATISTIC) if 0 <= row < len(self.rows) else None
            )
            if own is None or (own > _SMALL_CHANCE and self._repeats(row, match.over)):
                return
            if own > _SMALL_CHANCE and not self._lacks_a_cell(row, match.over):
                return
            yield row

    def at_the_ends(self, known: set[int]) -> set[int]:
        """Statistics of the whole table, below it or above it."""
        found: set[int] = set()
        for direction in (self.rows, self.rows[::-1]):
            free = direction[~np.isin(direction, [*known, *found])]
            sizes = range(min(_MOST_STATISTICS, len(free) - 3), 0, -1)
            found |= next(filter(None, (self._block(free[:-size], free[-size:]) for size in sizes)), set())
        return found

    def _block(self, over: Ints, block: Ints) -> set[int]:
        if chance(self.columns, block[0], over, CENTRAL_AND_EXTREME) is None or self._repeats(block[0], over):
            return set()
        chances = {int(row): chance(self.columns, row, over, EVERY_STATISTIC) for row in block}
        known = {row: own for row, own in chances.items() if own is not None}
        # A statistic that is not known here, such as a skewness, shows by what it lacks.
        lacking = {row for row in chances if row not in known and self._lacks_a_cell(row, over)}
        central, least, most = (
            any(chance(self.columns, row, over, statistics) is not None for row in known)
            for statistics in (CENTRAL, [np.min], [np.max])
        )
        if not central and not (least and most):  # the end of a sorted table is near one extreme
            return set()
        stands_apart = any(self._lacks_a_cell(row, over) for row in known)
        limit = _SMALL_CHANCE if stands_apart else _FALSE_ALARMS
        others = len(block) - len(known) - len(lacking)
        return {*known, *lacking} if prod(known.values()) < limit and others < len(known) else set()

    def _repeats(self, row: int, others: Ints) -> bool:
        """A replicate of the largest specimen is no row of maxima."""
        for column in self.columns:
            if not np.isnan(column.values[row]):
                others = others[column.values[others] == column.values[row]]
        return len(others) > 0

    def _lacks_a_cell(self, row: int, others: Ints) -> bool:
        return any(not text_of(cells[row]) and filled(cells[others]).all() for cells in self.sheet.columns)
