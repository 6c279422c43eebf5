"""A result that is written on several rows of one mix, as a slump is beside the strength at each age."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from geoml.arrays import Floats, Ints, Mask
from geoml.columns import Column
from geoml.data.roles.codes import combined
from geoml.data.roles.mix_results import is_mix_result
from geoml.data.roles.mixes import is_condition
from geoml.data.table import Table
from geoml.formula import parse

REPEATED = "repeats the result of a row with the same inputs"

_LEAST_SETS = 3
_LEAST_SHARE_CONSTANT = 0.9  # of the sets; the rest may be slips, or two mixes that look alike
_MOST = 0.5


def idle_inputs(table: Table, others: Sequence[Table]) -> list[str]:
    """The inputs that change from row to row of a mix while the target stays the same.

    `others` are the tables of the other targets. They show that an age is a condition of their tests,
    where a slump is written only once for each mix, on whichever row comes first.
    """
    idle = _varied_in_constant_groups(table)
    for column, values in zip(table.schema.inputs, table.X.T, strict=True):
        sets, in_series = _series(table, column.name)
        named = is_condition(column, values)
        if in_series.any():
            is_idle = (named or in_series.mean() >= _MOST) and _is_constant_in(
                sets[in_series], table.y[in_series]
            )
        else:
            is_aged = any(_series(other, column.name)[1].mean() >= _MOST for other in others)
            is_idle = named and is_aged and is_mix_result(table.schema.target.name)
        if is_idle:
            idle |= _with_derived(table.schema.inputs, column.name)
    return [column.name for column in table.schema.inputs if column.name in idle]


def repeated_rows(table: Table) -> Mask:
    """The rows that only repeat an earlier one's result. Replicates, which scatter, are none of them."""
    columns = [*table.X.T, table.groups, table.parts]
    sets = _sets([column for column in columns if column is not None], len(table.y))
    repeats = pd.DataFrame({"set": sets, "y": table.y}).duplicated().to_numpy()
    return repeats & (table.X.shape[1] > 0 and _is_constant_in(sets, table.y))


def _varied_in_constant_groups(table: Table) -> set[str]:
    """Where a group has one result, what varies within most groups has no part in it, such as a density."""
    if table.groups is None or not _is_constant_in(table.groups, table.y):
        return set()
    counts = pd.DataFrame(table.X).groupby(table.groups).transform("nunique")
    varied = (counts > 1).mean() >= _MOST
    return {column.name for column, varies in zip(table.schema.inputs, varied, strict=True) if varies}


def _series(table: Table, name: str) -> tuple[Ints, Mask]:
    """The sets of rows that agree in all other inputs, and the rows of those in which this one varies."""
    moving = _with_derived(table.schema.inputs, name)
    values = {column.name: values for column, values in zip(table.schema.inputs, table.X.T, strict=True)}
    fixed = [own for other, own in values.items() if other not in moving]
    sets = _sets(fixed, len(table.y))
    if name not in values:
        return sets, np.zeros(len(sets), bool)
    return sets, pd.Series(values[name]).groupby(sets).transform("nunique").to_numpy() > 1


def _with_derived(inputs: Sequence[Column], name: str) -> set[str]:
    names = {name}
    for column in inputs:
        if column.formula and names & set(parse(column.formula, comparisons=True).names):
            names.add(column.name)
    return names


def _sets(columns: Sequence[object], rows: int) -> Ints:
    codes = [pd.factorize(np.asarray(column), use_na_sentinel=False)[0] for column in columns]
    return combined([np.zeros(rows, np.intp), *codes])


def _is_constant_in(sets: Ints, y: Floats) -> bool:
    """Whether nearly every set of several rows has one value."""
    results = pd.Series(y).groupby(sets)
    constant = (results.nunique() == 1)[results.size() > 1]
    return len(constant) >= _LEAST_SETS and bool(constant.mean() >= _LEAST_SHARE_CONSTANT)
