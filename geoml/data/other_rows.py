"""Rows under the header that are not specimens: blank ones, notes, the header again, averages and totals."""

import re
from collections.abc import Callable, Collection, Iterator
from itertools import islice
from typing import Any

import numpy as np

from geoml.arrays import Floats, Mask
from geoml.data.cells import Cells, filled, label_key, sample, text_of
from geoml.data.names import fold
from geoml.data.numbers import mostly_numbers, parse_number, read_numbers
from geoml.data.sheet import Sheet

_COMMON = ("average", "mean", "total")
_STATISTIC = (
    r"averages?|avg|ave|means?|(?:sub-?|grand )?totals?|totaal|totale|sum|summe|somme|soma|suma|σ|"
    r"median|count|min|max|minimum|maximum|range|variance|"
    r"sd|s\.d|stdev|std|st(?:d|andard)?\.? ?dev(?:iation)?|cov|cv|"
    r"mittel(?:wert)?|durchschnitt|gesamt|moyenne|m[ée]dia|promedio|gemiddelde?|ortalama|среднее|итого|平均值?|合计"
)
_SUMMARY = re.compile(
    rf"(?:{_STATISTIC})\.?(?: values?| of .*| ?\(.*\))? ?:?"
    rf"|(?:{'|'.join(_COMMON)}) \S+|\S+(?: \S+)? (?:{'|'.join(_COMMON)}):?"
)
_FIRST_WORD = re.compile(rf"\n ?(?=[acdgmoprstvσси平合])(?:{_STATISTIC})\b")
_LABEL_COLUMNS = 3
_LONG = 10_000
SUMMARY = "a summary of other rows"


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
    for row in np.flatnonzero(~blank & (counts <= 2) & (2 * counts < len(present))).tolist():
        texts = [text for cells in sheet.columns if (text := text_of(cells[row]))]
        if not texts:
            blank[row] = True
        elif not any(map(parse_number, texts)):
            reasons[row] = f'a note, with no numbers: "{texts[0][:60]}"'
    if summaries:
        rest = ~blank
        rest[list(reasons)] = False
        reasons |= _summaries(sheet, present, rest, set(map(label_key, levels or ())))
        rest[list(reasons)] = False
        if levels is None:
            reasons |= _closing_means(sheet, rest)
    return blank, reasons


def has_summary_labels(sheet: Sheet) -> bool:
    return any(True for _ in _labelled(sheet))


def _repeated_headers(sheet: Sheet) -> list[int]:
    """As at the top of each printed page, or where two files were joined."""
    named = [(h.name, cells) for h, cells in zip(sheet.headers, sheet.columns, strict=True) if h.name]
    if len(named) < 2 or any(cells.dtype != object for _, cells in named):
        return []
    rows = [row for row, cell in enumerate(named[0][1]) if fold(text_of(cell)) == fold(named[0][0])]
    return [row for row in rows if all(fold(text_of(cells[row])) == fold(name) for name, cells in named)]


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


def _summaries(sheet: Sheet, present: Mask, rest: Mask, known: set[str]) -> dict[int, str]:
    reasons: dict[int, str] = {}
    for cells, labelled in _labelled(sheet):
        rows = [row for row in labelled if label_key(text_of(cells[row])) not in known]
        others = rest.copy()
        others[rows] = False
        if rows and others.any() and _are_summaries(sheet, cells, rows, present, others):
            reasons |= {row: f'{SUMMARY}: "{text_of(cells[row])}"' for row in rows}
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
        np.mean([*_agreements(sheet, row, others, statistic), False]) >= 0.5
        for row in rows
        for statistic in (np.mean, np.sum, np.min, np.max, np.median)
    )


def _closing_means(sheet: Sheet, rest: Mask) -> dict[int, str]:
    """A last row without a label, each of whose numbers is its column's mean or sum."""
    if np.count_nonzero(rest) <= 8:
        return {}
    row = len(rest) - 1 - int(rest[::-1].argmax())
    others = rest & (np.arange(len(rest)) != row)
    if not any(all(_agreements(sheet, row, others, statistic)) for statistic in (np.mean, np.sum)):
        return {}
    # The centre point of a design is a mean too, but of a few levels, or has been tested before.
    above = [
        (cells[row], set(cells[others].tolist()))
        for cells in sheet.columns
        if parse_number(text_of(cells[row]))
    ]
    novel = sum(cell not in seen and len(seen) > 3 for cell, seen in above)
    gaps = any(not text_of(cells[row]) and filled(cells[others]).all() for cells in sheet.columns)
    return {row: f"{SUMMARY}: it holds their means or sums"} if novel >= (1 if gaps else 2) else {}


def _agreements(sheet: Sheet, row: int, others: Mask, statistic: Callable[[Floats], Any]) -> Iterator[bool]:
    """For each number in the row, whether it is that statistic of its column, as far as its digits go."""
    for cells in sorted(sheet.columns, key=lambda cells: cells.dtype == object):
        if not parse_number(text_of(cells[row])):
            continue
        values = read_numbers(cells, sheet.notation, None).values
        known = values[others & ~np.isnan(values)]
        decimals = len(text_of(values[row]).partition(".")[2])
        rounding = min(max(0.51 * 10.0**-decimals, 1e-9 * abs(values[row])), 0.02 * abs(values[row]))
        with np.errstate(all="ignore"):
            agrees = len(known) > 0 and bool(abs(statistic(known) - values[row]) <= rounding)
        yield agrees
