"""The search for nearest rows, and the model that predicts their mean target."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from geoml.arrays import Floats, Ints, distinct_rows, unbuffered
from geoml.predictors.base import Predictor, in_blocks
from geoml.predictors.distances import squared_distance_blocks
from geoml.predictors.standard import Standard

# Squared distances within this of each other are equal but for rounding.
_TIE = 1e-10
# A k-d tree repays its import from this many rows, and beats comparing all pairs from so many times 2^inputs.
_LEAST_TREE_ROWS = 2000
_TREE_ROWS_A_CORNER = 100
_WORK_ARRAYS = 4  # with a value for each neighbour of each row


def nearest_rows(points: Floats, references: Floats, count: int) -> tuple[Floats, Ints]:
    """The distances and positions of each point's `count` nearest references, nearest first."""
    count = min(count, len(references))
    squares = []
    positions = []
    for squared in squared_distance_blocks(points, references):
        positions.append(_places_of_least(squared, count))
        squares.append(np.take_along_axis(squared, positions[-1], axis=1))
    return np.sqrt(np.concatenate(squares)), np.concatenate(positions)


def _places_of_least(values: Floats, count: int) -> Ints:
    """The places of each row's `count` least values, which are not negative. Of equals the first leads.

    `np.argpartition` is slower, and breaks ties differently on each processor. So each value's last binary
    digits are replaced by its place, and the values themselves are partitioned. Read as integers, floats
    that are not negative keep their order.
    """
    if count == 1:
        return values.argmin(axis=1, keepdims=True)
    width = values.shape[1]
    last_digits = 2 ** width.bit_length() - 1
    keys = values.view(np.int64) & ~last_digits
    with unbuffered():
        keys |= np.arange(width)
    keys.partition(count - 1, axis=1)
    return np.sort(keys[:, :count], axis=1) & last_digits


def suits_a_tree(rows: int, inputs: int) -> bool:
    """A k-d tree (Friedman, Bentley and Finkel 1977) takes about ln(rows) steps a point in few inputs."""
    return inputs > 0 and rows >= max(_LEAST_TREE_ROWS, _TREE_ROWS_A_CORNER * 2**inputs)


def _tree_search(references: Floats) -> Callable[[Floats, int], tuple[Floats, Ints]]:
    """`nearest_rows` among these references."""
    from scipy.spatial import KDTree

    tree = KDTree(references)

    def search(points: Floats, count: int) -> tuple[Floats, Ints]:
        # The tree refuses a point that is not finite, and finds nothing near one whose squares overflow.
        usable = np.isfinite((points**2).sum(axis=1, keepdims=True))
        distances, positions = tree.query(np.where(usable, points, 0), np.arange(1, count + 1))
        return np.where(usable, distances, np.nan), positions

    return search


class _Replicates(NamedTuple):
    """The distinct training rows, each with the number of its replicates and the sum of their targets."""

    search: Callable[[Floats, int], tuple[Floats, Ints]]
    counts: Ints
    totals: Floats


@dataclass(frozen=True, eq=False)
class Neighbours(Predictor, tag="neighbours"):
    """The mean target of the k nearest rows, counted alike or by 1 / distance.

    Rows tied with the k-th all count, so that the order of a table decides nothing.
    """

    standard: Standard
    rows: Floats
    targets: Floats
    k: int
    by_distance: bool

    def predict(self, X: Floats) -> Floats:
        return self._mean(self.standard.apply(X), self.k + 1)

    @cached_property
    def _replicates(self) -> _Replicates:
        rows, position = distinct_rows(self.rows)

        def all_pairs(points: Floats, count: int) -> tuple[Floats, Ints]:
            return nearest_rows(points, rows, count)

        search = _tree_search(rows) if suits_a_tree(*rows.shape) else all_pairs
        return _Replicates(search, np.bincount(position), np.bincount(position, self.targets).astype(float))

    def _mean(self, points: Floats, count: int) -> Floats:
        """From the `count` nearest distinct rows, and from more where even the last ties with the k-th."""
        count = min(count, len(self._replicates.counts))
        return in_blocks(partial(self._mean_of_block, count=count), points, _WORK_ARRAYS * count)

    def _mean_of_block(self, points: Floats, count: int) -> Floats:
        search, counts, totals = self._replicates
        distances, positions = search(points, count)
        squared = distances**2
        kth = (counts[positions].cumsum(axis=1) >= self.k).argmax(axis=1, keepdims=True)
        reach = np.take_along_axis(squared, kth, axis=1)
        within = squared <= reach + _TIE * (1 + reach)
        weights = within.astype(float)
        if self.by_distance:
            weights /= np.sqrt(np.maximum(squared, _TIE))
            same = squared <= _TIE
            weights[same[:, 0]] = same[same[:, 0]]  # rows at no distance decide alone
        means = (weights * totals[positions]).sum(axis=1) / (weights * counts[positions]).sum(axis=1)
        tied = within[:, -1]
        if tied.any() and count < len(counts):
            means[tied] = self._mean(points[tied], 4 * count)
        return means
