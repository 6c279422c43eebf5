"""Euclidean distances between the rows of two tables.

Most of the time of predicting a long table goes to passes over its pairs with the training rows. They are
taken a block at a time, in few and long calls, since each call may have to wait for the interpreter's lock.
"""

from collections.abc import Iterator

import numpy as np

from geoml.arrays import Floats

_PAIRS_AT_ONCE = 120_000  # under a megabyte, which fits a core's cache
_LEAST_ROWS_AT_ONCE = 16


def squared_distances(A: Floats, B: Floats) -> Floats:
    """|a - b|^2 for each row a of `A` and b of `B`."""
    return _product(*_factors(A, B))


def squared_distance_blocks(A: Floats, B: Floats) -> Iterator[Floats]:
    """The same for a few rows of `A` at a time. Without any rows there is one empty block."""
    left, right = _factors(A, B)
    step = max(_LEAST_ROWS_AT_ONCE, _PAIRS_AT_ONCE // max(1, len(B)))
    for start in range(0, max(1, len(A)), step):
        yield _product(left[start : start + step], right)


def _factors(A: Floats, B: Floats) -> tuple[Floats, Floats]:
    """|a - b|^2 = -2 a.b + |b|^2 + |a|^2, which is the product of (a, 1, |a|^2) with (-2b, |b|^2, 1)."""
    left = np.column_stack([A, np.ones(len(A)), np.einsum("ij,ij->i", A, A)])
    right = np.vstack([-2 * B.T, np.einsum("ij,ij->i", B, B), np.ones(len(B))])
    return left, np.ascontiguousarray(right)


def _product(left: Floats, right: Floats) -> Floats:
    squared = left @ right
    return np.abs(squared, out=squared)  # rounding can leave one just below 0
