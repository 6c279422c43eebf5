"""Weighted sums of a kernel over many centres, in as few passes over the pairs as numpy allows.

Nearly all the time of predicting a long table goes here, so each step works in place on a block of pairs
that fits the processor's cache. `kernel.Covariance.between` is the plain statement of the same kernels.
"""

import numpy as np

from geoml.arrays import Floats, distinct_rows, unbuffered
from geoml.predictors.base import in_blocks

# Counting a pair as so many cells keeps a block of them in the cache. With smaller blocks, threads would
# more often wait for the interpreter's lock.
CELLS_PER_PAIR = 6
TWICE_NU = {"matern12": 1, "matern32": 3, "matern52": 5}
# A Matern kernel is exp(s) (1 + c1 s + c2 s^2) at s = -sqrt(2 nu) d. These are c1 and c2.
_MATERN_TERMS = {"matern12": (), "matern32": (-1,), "matern52": (-1, 1 / 3)}
_MOST_LEVELS = 40  # beyond it, sharing a column's levels costs about as much as it saves


class SmoothSum:
    """The sum over centres c of weight * kernel(|x - c|), for the kernels of `kernel.correlation`."""

    def __init__(self, kernel: str, centres: Floats, weights: Floats) -> None:
        self._kernel = kernel
        self._weights = weights
        # |x - c|^2 is the product of (x, |x|^2, 1) with (-2c, 1, |c|^2).
        factor = -0.5 if kernel == "rbf" else TWICE_NU[kernel]
        self._centres = factor * np.vstack([-2 * centres.T, np.ones(len(centres)), (centres**2).sum(axis=1)])

    def at(self, points: Floats) -> Floats:
        extended = np.column_stack([points, (points**2).sum(axis=1), np.ones(len(points))])
        return in_blocks(self._block, extended, CELLS_PER_PAIR * len(self._weights))

    def _block(self, extended: Floats) -> Floats:
        exponent = extended @ self._centres
        if self._kernel == "rbf":
            return np.exp(exponent, out=exponent) @ self._weights
        np.abs(exponent, out=exponent)  # rounding can leave a square just below 0
        np.sqrt(exponent, out=exponent)
        np.negative(exponent, out=exponent)
        term = np.exp(exponent)
        total = term @ self._weights
        for coefficient in _MATERN_TERMS[self._kernel]:
            term *= exponent
            total += coefficient * (term @ self._weights)
        return total


class RoughSum:
    """The sum over centres c of weight * exp(-sum over columns of |x - c|).

    The kernel is a product over the columns, and a laboratory's table repeats each mix at a few ages. So
    the columns are parted into those with few levels l and the rest m, and the kernel is worked out once
    for each distinct l and m: the sum is k(x, l)' W k(x, m), where W adds up the weights at each pair.
    """

    def __init__(self, centres: Floats, weights: Floats) -> None:
        self._shared = _columns_with_few_levels(centres)
        levels, level_of_centre = distinct_rows(centres[:, self._shared])
        others, other_of_centre = distinct_rows(np.delete(centres, self._shared, axis=1))
        self._levels = np.ascontiguousarray(levels.T)
        self._others = np.ascontiguousarray(others.T)
        self._weights = np.zeros((len(others), len(levels)))
        np.add.at(self._weights, (other_of_centre, level_of_centre), weights)

    def at(self, points: Floats) -> Floats:
        def by_level(rows: Floats) -> Floats:
            return rough_correlation(rows.T, self._others) @ self._weights

        others = np.delete(points, self._shared, axis=1)
        sums = in_blocks(by_level, others, CELLS_PER_PAIR * len(self._weights))
        return np.asarray((sums * rough_correlation(points[:, self._shared].T, self._levels)).sum(axis=1))


def rough_correlation(a: Floats, b: Floats) -> Floats:
    """exp(-sum of |p - q|) for each point of `a` and of `b`, which are both (columns, points)."""
    exponent = np.zeros((a.shape[1], b.shape[1]))
    gaps = np.empty_like(exponent)
    with unbuffered():
        for p, q in zip(a, np.ascontiguousarray(b), strict=True):
            np.subtract(p[:, None], q, out=gaps)
            exponent -= np.abs(gaps, out=gaps)
    return np.exp(exponent, out=exponent)


def _columns_with_few_levels(centres: Floats) -> list[int]:
    """As many columns as have at most `_MOST_LEVELS` distinct rows together, the plainest first."""
    counts = 1 + np.count_nonzero(np.diff(np.sort(centres, axis=0), axis=0), axis=0)
    chosen: list[int] = []
    for column in np.argsort(counts, kind="stable"):
        if counts[column] > _MOST_LEVELS:
            break
        if len(distinct_rows(centres[:, [*chosen, column]])[0]) <= _MOST_LEVELS:
            chosen.append(int(column))
    return chosen
