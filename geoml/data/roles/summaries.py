"""Rows that sum up the others. They are known by their numbers, so their labels may be in any language.

A row *matches* if its numbers are the means, or the sums, of the rows just before it. Specimens match by
chance too, so matches count only where they are too good for that: one alone, a chain in which each starts
where the last one ended, or the rows that share a label or lack the same cell. Rows beside a summary that
hold other statistics of the same rows go with it, and so do statistics of the whole table at either end.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from math import comb, log, prod

import numpy as np

from geoml.arrays import Ints, Mask
from geoml.data.parsing.cells import filled, label_key, text_of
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

_LONGEST_SET = 60  # of rows that one in the middle of a table may sum up
LONG_TABLE = 2_000  # beyond this, the middle is searched only if the top holds a summary
_TOP = 300
_MOST_STATISTICS = 10  # in one block of rows
_MOST_BETWEEN = 4  # further statistics between one set's mean and the next set
_SAME_AGAIN = 0.8  # the prior chance that a set is laid out like the one before it
_FALSE_ALARMS = 0.002  # tables in which some row is taken for a summary by chance
_SMALL_CHANCE = 0.05  # enough for a row that stands apart already


@dataclass(frozen=True)
class _Match:
    row: int
    over: Ints  # the rows that it sums up
    chance: float


@dataclass(frozen=True)
class _Kind:
    rows: set[int]
    lack_a_cell: bool  # or else they share a label


def find_summaries(sheet: Sheet, rest: Mask) -> list[int]:
    """Among the rows in `rest`, by their positions in the sheet."""
    positions = np.flatnonzero(rest)
    if len(positions) < 3:
        return []
    with np.errstate(all="ignore"):
        table = _Table(sheet.take(rest))
        if not table.columns:
            return []
        found: set[int] = set()
        if len(positions) <= LONG_TABLE or _Table(sheet.take(positions[:_TOP])).in_the_middle():
            found = table.in_the_middle()
        found |= table.at_the_ends(found)
        if len(table.columns) == 1:  # one number is too easily the mean of others
            found = table.marked_apart(found)
        return positions[sorted(found)].tolist()


def letters_of(cell: object) -> str:
    """What the names S1-2 and S14-3 have in common."""
    return re.sub(r"[\W\d]", "", text_of(cell))


class _Table:
    def __init__(self, sheet: Sheet) -> None:
        self.sheet = sheet
        self.columns = number_columns(sheet)
        self.rows = np.arange(len(sheet.rows))

    def in_the_middle(self) -> set[int]:
        """Summaries follow their rows or, in some tables, head them."""
        return self._following(self.rows) or self._following(self.rows[::-1])

    def marked_apart(self, rows: set[int]) -> set[int]:
        """Those of the rows that lack a cell, or have a label that is none of the others' but for digits."""
        others = self.rows[~np.isin(self.rows, list(rows))]
        marked = {row for row in rows if self._lacks_a_cell(row, others)}
        for cells in self.sheet.columns if rows else ():
            words = list(map(letters_of, cells.tolist()))
            usual = {words[other] for other in others}
            marked |= {row for row in rows if words[row] not in usual}
        return marked

    def _following(self, rows: Ints) -> set[int]:
        matches = [
            _Match(int(rows[end]), rows[end - length : end], own)
            for end, length in suspects(self.columns, rows, _LONGEST_SET)
            if (own := chance(self.columns, rows[end], rows[end - length : end], CENTRAL)) is not None
        ]
        if not matches:
            return set()
        kinds = list(self._kinds())
        found: set[int] = set()
        specimens: set[int] = set()
        for match in [*_shared_by_a_kind(matches, kinds), *_in_chains(matches, int(rows[0]), len(rows))]:
            if match.row not in specimens and found.isdisjoint(match.over):
                specimens.update(match.over.tolist())
                found.update(self._with_neighbours(match))
        # An average that was not brought up to date still has the others' label.
        for kind in kinds:
            if 2 * len(found & kind.rows) > len(kind.rows) and specimens.isdisjoint(kind.rows):
                found |= kind.rows
        return found

    def _kinds(self) -> Iterator[_Kind]:
        """Sets of rows with one label, or with one cell blank, that are few enough to be summaries."""
        for cells in self.sheet.columns:
            labelled = defaultdict(list)
            for row, cell in enumerate(cells.tolist()):
                if isinstance(cell, str) and not parse_number(cell):
                    labelled[label_key(text_of(cell))].append(row)
            yield from (_Kind(set(rows), False) for rows in labelled.values() if 2 * len(rows) < len(cells))
            gaps = np.flatnonzero(~filled(cells)).tolist()
            if 0 < 2 * len(gaps) < len(cells):
                yield _Kind(set(gaps), True)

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


def _shared_by_a_kind(matches: list[_Match], kinds: list[_Kind]) -> Iterator[_Match]:
    """The matches of each kind of row that matches far too often for chance."""
    by_row = defaultdict(list)
    for match in matches:
        by_row[match.row].append(match)
    rivals = Counter(len(kind.rows) for kind in kinds)
    for kind in kinds:
        own = []
        for row in sorted(kind.rows & by_row.keys()):
            if between := [match for match in by_row[row] if kind.rows.isdisjoint(match.over)]:
                own.append(max(between, key=lambda match: len(match.over)))
        # Any of the kind's rows, over any number of others, might have been the ones to match.
        if 2 * len(own) < len(kind.rows):
            continue
        joint = prod(match.chance for match in own) * min(comb(len(kind.rows), len(own)), 10**300)
        joint *= prod({len(match.over) - 1 for match in own})
        limit = _SMALL_CHANCE if kind.lack_a_cell else _FALSE_ALARMS / rivals[len(kind.rows)]
        if joint < limit:
            yield from own


def _in_chains(matches: list[_Match], first_row: int, count: int) -> Iterator[_Match]:
    """The matches of each chain that is too good for chance, the best first.

    A chain's evidence is its log likelihood ratio: the sum over its links of ln(prior / chance), where the
    prior is that of the link's length and place. Each match's best chain is found by dynamic programming.
    """
    evidence: list[float] = []
    before: list[tuple[int, int] | None] = []  # the previous link, and the rows between the two
    ending_at: dict[int, list[int]] = defaultdict(list)
    for index, match in enumerate(matches):
        length = len(match.over)
        step = 1 if match.row > match.over[0] else -1
        of_length = 1 / length**2
        options: list[tuple[float, tuple[int, int] | None]] = [
            (log(of_length / (2 if match.over[0] == first_row else count)), None)
        ]
        for gap in range(_MOST_BETWEEN + 1):
            for last in ending_at[match.over[0] - step * (gap + 1)]:
                last_link = before[last]
                is_alike = len(matches[last].over) == length and (last_link is None or last_link[1] == gap)
                prior = _SAME_AGAIN if is_alike else (1 - _SAME_AGAIN) * of_length / (gap + 2)
                options.append((evidence[last] + log(prior), (last, gap)))
        best, link = max(options, key=lambda option: option[0])
        evidence.append(best - log(max(match.chance, 1e-300)))
        before.append(link)
        ending_at[match.row].append(index)
    taken: set[int] = set()
    for index in np.argsort(evidence)[::-1].tolist():
        chain = [index]
        while (link := before[chain[-1]]) and link[0] not in taken:
            chain.append(link[0])
        # A chain that branches off a better one has only its own evidence.
        own = evidence[index] - (evidence[link[0]] if link else 0)
        if index not in taken and own > -log(_FALSE_ALARMS):
            taken.update(chain)
            yield from (matches[each] for each in chain)
