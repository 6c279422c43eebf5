"""Rows that sum up the others: known by a label such as Average or, in any language, by their numbers."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from geoml.arrays import Floats, Mask
from geoml.data.parsing.cells import Cells, filled, label_key, sample, text_of
from geoml.data.parsing.numbers import mostly_numbers, parse_number, read_numbers
from geoml.data.readers.sheet import Sheet

Statistic = Callable[[Floats], Any]

_COMMON = ("average", "mean", "total")
_STATISTIC = (
    r"averages?|avg|ave|means?|(?:sub-?|grand )?totals?|totaal|totale|sum|summe|somme|soma|suma|σ|"
    r"median|count|min|max|minimum|maximum|range|variance|skewness|kurtosis|st(?:d|andard)\.? error|"
    r"sd|s\.d|stdev|std|st(?:d|andard)?\.? ?dev(?:iation)?|cov|cv|"
    r"mittel(?:wert)?|durchschnitt|gesamt|moyenne|m[ée]dia|promedio|gemiddelde?|ortalama|среднее|итого|平均值?|合计"
)
_SUMMARY = re.compile(
    rf"(?:{_STATISTIC})\.?(?: values?| of .*| ?\(.*\))? ?:?"
    rf"|(?:{'|'.join(_COMMON)}) \S+|\S+(?: \S+)? (?:{'|'.join(_COMMON)}):?"
)
_FIRST_WORD = re.compile(rf"\n ?(?=[acdgkmoprstvσси平合])(?:{_STATISTIC})\b")
_LABEL_COLUMNS = 3
_LONG = 10_000
_CLOSING_ROWS = 12
_REASON = "a summary of other rows"
_SAMPLE_SD = partial(np.std, ddof=1)
_STATISTICS: list[Statistic] = [
    *(np.mean, np.sum, np.min, np.max, np.median, np.ptp, np.std, len, _SAMPLE_SD),
    lambda values: _SAMPLE_SD(values) ** 2,
    lambda values: _SAMPLE_SD(values) / np.sqrt(len(values)),
    lambda values: _SAMPLE_SD(values) / np.mean(values),
    lambda values: _SAMPLE_SD(values) / np.mean(values) * 100,
]


def has_summary_labels(sheet: Sheet) -> bool:
    return any(True for _ in _labelled(sheet))


def _labelled(sheet: Sheet) -> Iterator[tuple[Cells, list[int]]]:
    """The leading columns that hold a word such as Average, each with the rows that do.

    Summaries close a table, or recur all through it. The middle of a long one is searched only if they do.
    """
    used = (cells for cells in sheet.columns if len(cells) and (text_of(cells[0]) or filled(cells).any()))
    for cells in islice(used, _LABEL_COLUMNS):
        if cells.dtype != object:
            continue
        start = 0 if len(cells) <= _LONG or _summary_labels(cells[:500]) else len(cells) - 100
        if labels := _summary_labels(cells[start:]):
            yield cells, [row for row, cell in enumerate(cells[start:].tolist(), start) if cell in labels]


def _summary_labels(cells: Cells) -> set[str]:
    texts = [cell for cell in set(cells.tolist()) if isinstance(cell, str)]
    # One search of them all spares nearly every table a look at each.
    joined = "\n".join(["", *texts]).lower()
    if not _FIRST_WORD.search(joined) and not any(word in joined for word in _COMMON):
        return set()
    return {text for text in texts if _SUMMARY.fullmatch(text_of(text).lower())}


def labelled_summaries(sheet: Sheet, present: Mask, rest: Mask, levels: Collection[str]) -> dict[int, str]:
    known = set(map(label_key, levels))
    reasons: dict[int, str] = {}
    for cells, labelled in _labelled(sheet):
        rows = [row for row in labelled if label_key(text_of(cells[row])) not in known]
        others = rest.copy()
        others[rows] = False
        if rows and others.any() and _are_summaries(sheet, cells, rows, present, others):
            reasons |= {row: f'{_REASON}: "{text_of(cells[row])}"' for row in rows}
    return reasons


def _are_summaries(sheet: Sheet, cells: Cells, rows: list[int], present: Mask, others: Mask) -> bool:
    """Average is also a grade of rock, so in a column of categories the word alone is not enough."""
    labels = sample(cells[others])
    if not labels or len(set(labels)) > len(labels) / 2 or mostly_numbers(labels):
        return True
    always_filled = present[present[:, others].all(axis=1)]
    if not always_filled[:, rows].all(axis=0).any():
        return True
    closing = min(rows) > np.flatnonzero(others)[-1]
    return bool(closing) and any(
        np.mean([*_Numbers(sheet).agreements(row, others, statistic), False]) >= 0.5
        for row in rows
        for statistic in (np.mean, np.sum, np.min, np.max, np.median)
    )


def closing_summaries(sheet: Sheet, rest: Mask, labelled: Collection[int]) -> dict[int, str]:
    """A closing block that holds the means or sums of the rows above it, and their other statistics."""
    rows, numbers = np.flatnonzero(rest), _Numbers(sheet)
    most, labelled = (_CLOSING_ROWS, labelled) if len(rows) <= _LONG else (1, ())
    for count in range(min(most, len(rows) - 8), 0, -1):
        block, above = rows[-count:].tolist(), rest.copy()
        above[block] = False
        named = [row for row in labelled if row > rows[-count - 1]]
        anchors = [
            row
            for row in (*named, *block)
            if numbers.hold(row, above, (np.mean, np.sum)) and (row in named or _is_novel(sheet, row, above))
        ]
        if not anchors:
            continue
        texts = [cells for cells in sheet.columns if not mostly_numbers(sample(cells, 20))]
        found = [
            row
            for row in block
            if numbers.hold(row, above, _STATISTICS) or (row > min(anchors) and _has_gap(texts, row, above))
        ]
        # Among several rows, one or two may be at the centre by chance.
        telling = len(found) > 1 and not all(numbers.hold(row, above, (np.mean, np.median)) for row in found)
        if (named or count == 1 or telling) and block[0] in found:
            return dict.fromkeys(found, f"{_REASON}: it holds their means, sums or other statistics")
    return {}


def _is_novel(sheet: Sheet, row: int, others: Mask) -> bool:
    """The centre point of a design is a mean too, but of a few levels, or has been tested before."""
    above = [
        (cells[row], set(cells[others].tolist()))
        for cells in sheet.columns
        if parse_number(text_of(cells[row]))
    ]
    novel = sum(cell not in seen and len(seen) > 3 for cell, seen in above)
    return novel >= (1 if _has_gap(sheet.columns, row, others) else 2)


def _has_gap(columns: Iterable[Cells], row: int, others: Mask) -> bool:
    return any(not text_of(cells[row]) and filled(cells[others]).all() for cells in columns)


class _Numbers:
    """A sheet's numbers, each column read when first needed."""

    def __init__(self, sheet: Sheet) -> None:
        self.notation = sheet.notation
        self.columns = sorted(sheet.columns, key=lambda cells: cells.dtype == object)
        self.read: dict[int, Floats] = {}

    def hold(self, row: int, others: Mask, statistics: Collection[Statistic]) -> bool:
        """Whether the row has numbers, and all are one of these statistics of their columns."""
        each = (self.agreements(row, others, statistic) for statistic in statistics)
        return any(next(agreements, False) and all(agreements) for agreements in each)

    def agreements(self, row: int, others: Mask, statistic: Statistic) -> Iterator[bool]:
        """For each number in the row, whether it is that statistic of its column, as far as its digits go."""
        for index, cells in enumerate(self.columns):
            if not parse_number(text_of(cells[row])):
                continue
            if index not in self.read:
                self.read[index] = read_numbers(cells, self.notation, None).values
            values = self.read[index]
            known = values[others & ~np.isnan(values)]
            decimals = len(text_of(values[row]).partition(".")[2])
            rounding = min(max(0.51 * 10.0**-decimals, 1e-9 * abs(values[row])), 0.02 * abs(values[row]))
            with np.errstate(all="ignore"):
                agrees = len(known) > 1 and bool(abs(statistic(known) - values[row]) <= rounding)
            yield agrees
