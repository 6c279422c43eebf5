"""The kernel exp(-sum over columns of |x - c|), and its weighted sums over many centres."""

from collections.abc import Iterator

import numpy as np

from geoml.arrays import Floats, distinct_rows, unbuffered

_GAPS_AT_ONCE = 500_000
_MOST_LEVELS = 40  # beyond it, sharing a column's levels costs about as much as it saves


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
        others = np.delete(points, self._shared, axis=1)
        sums = np.concatenate([block @ self._weights for block in _blocks(others.T, self._others)])
        return np.einsum("ij,ji->i", sums, rough_correlation(self._levels, points[:, self._shared].T))


def rough_correlation(a: Floats, b: Floats) -> Floats:
    """exp(-sum of |p - q|) for each point of `a` and of `b`, which are both (columns, points)."""
    return np.concatenate(list(_blocks(a, b)))


def _blocks(a: Floats, b: Floats) -> Iterator[Floats]:
    """`rough_correlation` for a few points of `a` at a time, in few and long calls as in `distances`."""
    b = np.ascontiguousarray(b)
    count = a.shape[1]
    step = max(1, _GAPS_AT_ONCE // max(1, b.size, b.shape[1]))
    room = np.empty((len(b), min(step, count), b.shape[1]))
    for start in range(0, max(1, count), step):
        points = a[:, start : start + step]
        gaps = room[:, : points.shape[1]]
        with unbuffered():
            np.subtract(points[:, :, None], b[:, None, :], out=gaps)
        np.abs(gaps, out=gaps)
        exponent = np.tensordot(np.full(len(b), -1.0), gaps, axes=1)
        yield np.exp(exponent, out=exponent)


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
