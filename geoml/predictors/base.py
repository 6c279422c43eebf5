"""What every fitted model is."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from geoml.arrays import Floats
from geoml.records import Record

_CELLS_AT_ONCE = 500_000
_LEAST_ROWS_AT_ONCE = 16


@dataclass(frozen=True, eq=False)
class Predictor(Record, abstract=True):
    """A fitted model as plain arrays: the only prediction path, during a run and after loading.

    `predict` needs no library of machine learning, takes any number of rows in bounded memory, may be
    called from several threads at once, and ends even when the arrays are nonsense.
    """

    def predict(self, X: Floats) -> Floats:
        raise NotImplementedError


def in_blocks(function: Callable[[Floats], Floats], X: Floats, cells_per_row: int) -> Floats:
    """`function(X)`, a few rows at a time, for work that needs `cells_per_row` numbers a row."""
    step = max(_LEAST_ROWS_AT_ONCE, _CELLS_AT_ONCE // max(1, cells_per_row))
    if len(X) <= step:
        return function(X)
    return np.concatenate([function(X[start : start + step]) for start in range(0, len(X), step)])
