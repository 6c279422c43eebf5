"""Sets of rows, as one code for each row: 0, 1, 2 and so on, with none skipped."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from geoml.arrays import Ints, Mask
from geoml.data.prepare.values import Values

_MOST_RUNS_A_CODE = 1.2


def count_of(codes: Ints) -> int:
    return int(codes.max()) + 1


def combined(columns: Sequence[Ints]) -> Ints:
    """A code for each combination, in order of appearance."""
    codes = np.zeros(len(columns[0]), np.intp)
    for column in columns:
        codes = pd.factorize(codes * count_of(column) + column)[0]
    return codes


def group_codes(values: Values, names: Sequence[str], rows: Mask) -> Ints:
    """The same code for rows that agree in these columns. Blanks agree with each other."""
    columns = [np.zeros(rows.sum(), np.intp)]
    for labels in map(values.labels, names):
        by_key = pd.factorize(np.array(labels.keys, object))[0]
        columns.append(by_key[labels.codes[rows]])
    return combined(columns)


def lie_in_blocks(codes: Ints) -> bool:
    """Whether rows with one code nearly always follow each other."""
    runs = 1 + np.count_nonzero(np.diff(codes))
    return bool(runs <= _MOST_RUNS_A_CODE * count_of(codes))


def divides(labels: Ints, sets: Ints, share: float = 0.0) -> bool:
    """Whether most rows lie in a set that has several labels, and over this `share` of them all."""
    labels_of_set = pd.Series(labels).groupby(sets).transform("nunique")
    return bool(labels_of_set.median() > max(1, share * count_of(labels)))
