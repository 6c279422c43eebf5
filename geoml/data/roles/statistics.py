"""Whether a row's numbers are a statistic of other rows, and how likely that is by chance."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np

from geoml.arrays import Floats, Ints
from geoml.data.parsing.cells import Cells, sample
from geoml.data.parsing.numbers import Notation, mostly_numbers, read_numbers
from geoml.data.readers.sheet import Sheet
from geoml.data.roles.rounding import magnitude, significant_digits

Statistic = Callable[[Floats], Any]

_SAMPLE_SD = partial(np.std, ddof=1)
CENTRAL: list[Statistic] = [np.mean, np.sum]
CENTRAL_AND_EXTREME: list[Statistic] = [*CENTRAL, np.min, np.max]
EVERY_STATISTIC: list[Statistic] = [
    *CENTRAL_AND_EXTREME,
    np.median,
    np.ptp,
    np.std,
    len,
    _SAMPLE_SD,
    lambda values: _SAMPLE_SD(values) ** 2,
    lambda values: _SAMPLE_SD(values) / np.sqrt(len(values)),
    lambda values: _SAMPLE_SD(values) / np.mean(values),
    lambda values: _SAMPLE_SD(values) / np.mean(values) * 100,
]

_TOP = 300  # rows that show how a column is rounded
_MOST_DIGITS = 10
_WIDTH_IN_SDS = 2.5  # a normal density is 1 / (2.5 SD) at its centre
_MOSTLY = 0.75  # of summaries are exact to their last digit
_HALF = 0.51  # of a last digit, and a little for the error of arithmetic


class NumberColumn:
    """Read when it is first needed: one or two columns clear most tables."""

    def __init__(self, cells: Cells, notation: Notation) -> None:
        self._cells = cells
        self._notation = notation
        self._apart: dict[NumberColumn, float] = {}

    @cached_property
    def values(self) -> Floats:
        return read_numbers(self._cells, self._notation, None).values

    @cached_property
    def top(self) -> Floats:
        return read_numbers(self._cells[:_TOP], self._notation, None).values

    @cached_property
    def step(self) -> float:
        """The least gap between its values. A dosage of 2, 4 or 6 is often the mean of two others."""
        gaps = np.diff(np.unique(self.top[~np.isnan(self.top)]))
        return float(gaps.min()) if len(gaps) else self._unit

    @cached_property
    def sd(self) -> float:
        return float(np.nanstd(self.top))

    def apart_from(self, other: "NumberColumn") -> float:
        """The share of its SD that another column does not explain."""
        if other not in self._apart:
            both = ~np.isnan(self.top + other.top)
            r = np.corrcoef(self.top[both], other.top[both])[0, 1] if both.sum() > 2 else 0
            self._apart[other] = float(np.sqrt(max(0, 1 - np.nan_to_num(r) ** 2)))
        return self._apart[other]

    @cached_property
    def _unit(self) -> float:
        return _median(_last_place(self.top))

    def tolerance(self, values: Floats) -> Floats:
        """How far rounding, of these values and of those that they sum up, can part them from a statistic."""
        return _HALF * (np.nan_to_num(_last_place(values)) + self._unit)


def number_columns(sheet: Sheet) -> list[NumberColumn]:
    """Without running numbers, which run on through summaries."""
    columns: list[NumberColumn] = []
    for cells in sorted(sheet.columns, key=lambda cells: cells.dtype == object):
        if cells.dtype == object and not mostly_numbers(sample(cells, 20)):
            continue
        column = NumberColumn(cells, sheet.notation)
        if not np.isnan(column.top).all() and not (np.diff(column.top) == 1).all():
            columns.append(column)
    return columns


def chance(
    columns: Sequence[NumberColumn], row: int, over: Ints, statistics: Sequence[Statistic]
) -> float | None:
    """The chance that a specimen would fit a statistic of the rows `over` as well as `row` does.

    It is the product, over the columns, of the rounding over the spread. A column that follows an earlier
    one has only the spread that this leaves, sqrt(1 - r^2). None if `row` fits no statistic.
    """
    compared = []  # each column that the row has a number in, with the known numbers of the others
    for column in columns:
        value = column.values[row]
        if np.isnan(value):
            continue
        known = column.values[over]
        known = known[~np.isnan(known)]
        compared.append((column, known))
        if not _is_shared(value, known):
            tolerance = column.tolerance(value)
            statistics = [
                each for each in statistics if len(known) > 1 and abs(each(known) - value) <= tolerance
            ]
        if not statistics:
            return None
    if not compared:
        return None

    joint = 1.0
    counted: list[NumberColumn] = []
    for column, known in compared:
        value = column.values[row]
        if _is_shared(value, known):
            continue
        if not any(np.array_equal(column.values[over], other.values[over]) for other in counted):
            unexplained = min(map(column.apart_from, counted), default=1.0)
            joint *= _column_chance(column, value, known, statistics[0], unexplained)
        counted.append(column)
    return joint


def _is_shared(value: float, known: Floats) -> bool:
    """What the rows share, such as their age, is copied into their summary, and proves nothing."""
    return bool(len(known) and (known == value).all())


def _column_chance(
    column: NumberColumn, value: float, known: Floats, statistic: Statistic, unexplained: float
) -> float:
    # Most summaries are exact to their last digit, and the rest were taken before the rounding.
    if abs(statistic(known) - value) <= _HALF * column.step:
        width = column.step / _MOSTLY
    else:
        width = 2 * float(column.tolerance(np.asarray(value))) / (1 - _MOSTLY)
    spread = min(float(_SAMPLE_SD(known)), column.sd) * unexplained
    if value > known.max():  # a total lies out in the tail, where specimens are rare
        spread *= 1 + float((value - np.nanmedian(column.top)) / column.sd) ** 2
    return float(np.fmin(1, np.divide(width, _WIDTH_IN_SDS * spread)))


def suspects(columns: Sequence[NumberColumn], rows: Ints, longest: int) -> list[tuple[int, int]]:
    """Each position in `rows`, and number of rows before it, of which it may be the mean or the sum."""
    ends, lengths = np.nonzero(np.arange(len(rows))[:, None] >= np.arange(2, longest + 1))
    lengths += 2
    for column in columns:
        values = column.values[rows]
        # In extended precision, so that a difference of two long sums keeps a short one's digits.
        sums = np.cumsum(np.r_[0, np.nan_to_num(values)], dtype=np.longdouble)
        counts = np.cumsum(np.r_[0, ~np.isnan(values)])
        total = (sums[ends] - sums[ends - lengths]).astype(float)
        mean = total / (counts[ends] - counts[ends - lengths])
        misses = np.fmin(np.abs(mean - values[ends]), np.abs(total - values[ends]))
        fits = ~(misses > column.tolerance(values)[ends])
        ends = ends[fits]
        lengths = lengths[fits]
        if not len(ends):
            break
    return list(zip(ends.tolist(), lengths.tolist(), strict=True))


def _last_place(values: Floats) -> Floats:
    """The unit of each number's last digit: 0.01 for 3.25, 1 for 1,200, and NaN for 0."""
    return np.minimum(10.0 ** (magnitude(values) - significant_digits(values, _MOST_DIGITS) + 1), 1)


def _median(values: Floats) -> float:
    known = values[~np.isnan(values)]
    return float(np.median(known)) if len(known) else 0.0
