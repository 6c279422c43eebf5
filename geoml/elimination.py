"""Regressing a column on others, and backward elimination, which drops the weakest of them at each step."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from geoml.arrays import Floats


class Regression(NamedTuple):
    columns: list[int]
    unexplained: float  # the residual sum of squares
    losses: Floats  # by how much that would grow without each column


def residuals_of(y: Floats, terms: Floats) -> Floats:
    """What a least-squares fit on the columns of `terms` leaves of y."""
    return np.asarray(y - terms @ np.linalg.lstsq(terms, y, rcond=None)[0])


def regress(gram: Floats, columns: list[int], target: int, ridge: float = 0.0) -> Regression:
    """From the centred cross-products G: the slopes are b = G^-1 g, and dropping one costs b_j² / (G^-1)_jj.

    `ridge` is added to the diagonal, for columns that may be exactly dependent.
    """
    inverse = np.linalg.inv(gram[np.ix_(columns, columns)] + ridge * np.eye(len(columns)))
    shared = gram[columns, target]
    slopes = inverse @ shared
    return Regression(columns, float(gram[target, target] - slopes @ shared), slopes**2 / inverse.diagonal())


def backward_elimination(
    gram: Floats, columns: list[int], target: int, ridge: float = 0.0
) -> Iterator[Regression]:
    """The regression on all of `columns`, then without the weakest, and so on down to one column."""
    while columns:
        regression = regress(gram, columns, target, ridge)
        yield regression
        weakest = int(regression.losses.argmin())
        columns = columns[:weakest] + columns[weakest + 1 :]
