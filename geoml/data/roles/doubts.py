"""Columns whose values leave it open whether they are inputs. Only `features` can settle that."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from geoml.arrays import Floats, Mask
from geoml.data.parsing.labels import Labels
from geoml.data.prepare.values import Values
from geoml.data.roles.columns import NAMES, RUNNING, SOURCES, is_unrelated, is_whole
from geoml.data.roles.second_table import tables_beside
from geoml.elimination import residuals_of

IDENTIFIER = "may be an identifier"
COUNTS_ROWS = "counts the rows, yet the target follows it as it would a depth or an age"
OTHER_TABLE = "may belong to a second table, beyond an empty column"

_LEAST_ROWS = 20
_LEAST_LEVELS = 5
_FIRST_SERIAL = 100  # below it, 1, 2 and 4 are doses as often as boreholes
_FIRST_LONG_NUMBER = 100_000
_CHANCE_REPEATS = 5  # where this many are expected, none occurs in under 1 % of tables
_SHARE_EXPLAINED = 0.5


def doubtful_columns(
    values: Values, target: str, rows: Mask, inputs: Sequence[str], left_out: Mapping[str, str]
) -> dict[str, str]:
    """The doubt about each such column, be it one of the `inputs` or `left_out` as a running number."""
    places = values.rules.places
    y = values.numbers(target)[rows]
    doubts = {}
    for name in inputs:
        column = values[name]
        is_bare_number = name in places and not column.unit and not isinstance(column.data, Labels)
        if is_bare_number and _may_be_identifier(values.numbers(name)[rows], y):
            doubts[name] = IDENTIFIER
    for name, reason in left_out.items():
        is_count = reason == RUNNING and values.sheet.headers[places[name]].name
        if is_count and _explains_the_rest(values.numbers(name)[rows], y, _design(values, inputs, rows)):
            doubts[name] = COUNTS_ROWS
    if target in places:
        keys = {places[name] for name in places if left_out.get(name) in (NAMES, RUNNING, SOURCES)}
        beside = set(tables_beside(values.sheet, places[target], keys))
        doubts |= {name: OTHER_TABLE for name in inputs if places.get(name) in beside}
    return doubts


def _may_be_identifier(numbers: Floats, y: Floats) -> bool:
    """Whole numbers with no bearing on the target, which look given out rather than measured.

    They are long and all different, or rise in blocks as boreholes 101, 102 and 105 do, or never repeat
    though n measurements spread over k whole numbers would give n (n - 1) / 2k equal pairs or more.
    """
    if len(numbers) < _LEAST_ROWS or not np.isfinite(numbers + y).all() or not is_whole(numbers):
        return False
    levels = np.unique(numbers)
    if len(levels) < _LEAST_LEVELS or levels[0] < 0:
        return False
    if len(levels) == len(numbers):
        expected_repeats = len(levels) * (len(levels) - 1) / (2 * (np.ptp(levels) + 1))
        is_given_out = levels[0] >= _FIRST_LONG_NUMBER or expected_repeats >= _CHANCE_REPEATS
    else:
        steps = np.diff(numbers)
        is_given_out = levels[0] >= _FIRST_SERIAL and (steps >= 0).all() and (steps == 1).any()
    return bool(is_given_out) and is_unrelated(pd.Series(y).groupby(numbers).mean().to_numpy())


def _design(values: Values, inputs: Sequence[str], rows: Mask) -> Floats:
    """A constant and the inputs, with a column for each category and the mean in each blank."""
    columns = [pd.Series(np.ones(rows.sum()))]
    for name in inputs:
        numbers = pd.Series(values.numbers(name)[rows])
        if isinstance(values[name].data, Labels):
            columns += [dummy for _, dummy in pd.get_dummies(numbers).items()]
        else:
            columns.append(numbers.fillna(numbers.mean()))
    return np.nan_to_num(np.column_stack(columns).astype(float))


def _explains_the_rest(count: Floats, y: Floats, design: Floats) -> bool:
    """Whether a line in `count` explains half of the variance that a plane in the inputs leaves.

    Rows that were sorted by the target, and numbered afterwards, prove nothing.
    """
    known = np.isfinite(count + y)
    steps = np.diff(y[known])
    if known.sum() - design.shape[1] < _LEAST_ROWS / 2 or (steps >= 0).all() or (steps <= 0).all():
        return False

    def unexplained(columns: Floats) -> float:
        return float(np.var(residuals_of(y[known], columns[known])))

    without = unexplained(design)
    is_exact = np.isclose(without / np.var(y[known]), 0)
    return not is_exact and unexplained(np.column_stack([design, count])) < (1 - _SHARE_EXPLAINED) * without
