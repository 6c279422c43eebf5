"""The search for nearest rows, and the model that predicts their mean target."""

from dataclasses import dataclass

import numpy as np

from geoml.arrays import Floats, Ints
from geoml.predictors.base import Predictor, in_blocks
from geoml.predictors.standard import Standard

_PAIRS_AT_ONCE = 250_000
_MOST_PICKED = 100  # up to this many neighbours, picking them one by one is quicker than sorting
# Squared distances within this of each other are equal but for rounding.
_TIE = 1e-10


def nearest_rows(points: Floats, references: Floats, count: int) -> tuple[Floats, Ints]:
    """The distances and positions of each point's `count` nearest references, nearest first."""
    count = min(count, len(references))
    squares = np.empty((len(points), count))
    positions = np.empty((len(points), count), dtype=np.intp)
    # |p - r|^2 = |p|^2 - 2 p.r + |r|^2, of which the first term does not change a point's order.
    doubled = -2 * references.T
    lengths = (references**2).sum(axis=1)
    step = max(16, _PAIRS_AT_ONCE // len(references))
    for start in range(0, len(points), step):
        block = slice(start, start + step)
        pairs = points[block] @ doubled
        pairs += lengths
        squares[block], positions[block] = _least(pairs, count)
    return np.sqrt(np.maximum(squares + (points**2).sum(axis=1, keepdims=True), 0)), positions


def _least(values: Floats, count: int) -> tuple[Floats, Ints]:
    """The `count` least values of each row, in order, and their positions. It may overwrite `values`."""
    if count > _MOST_PICKED:
        order = values.argsort(axis=1, kind="stable")[:, :count]
        return np.take_along_axis(values, order, axis=1), order
    rows = np.arange(len(values))
    least = np.empty((len(values), count))
    positions = np.empty((len(values), count), dtype=np.intp)
    for rank in range(count):
        positions[:, rank] = values.argmin(axis=1)
        least[:, rank] = values[rows, positions[:, rank]]
        values[rows, positions[:, rank]] = np.inf
    return least, positions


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
        return in_blocks(lambda block: self._mean(self.standard.apply(block), self.k + 1), X, len(self.rows))

    def _mean(self, points: Floats, count: int) -> Floats:
        """From the `count` nearest rows, and from more where even the last of them ties with the k-th."""
        distances, positions = nearest_rows(points, self.rows, count)
        squared = distances**2
        reach = squared[:, [self.k - 1]]
        within = squared <= reach + _TIE * (1 + reach)
        weights = within.astype(float)
        if self.by_distance:
            weights /= np.sqrt(np.maximum(squared, _TIE))
            same = squared <= _TIE
            weights[same[:, 0]] = same[same[:, 0]]  # rows at no distance decide alone
        means = (weights * self.targets[positions]).sum(axis=1) / weights.sum(axis=1)
        tied = within[:, -1]
        if tied.any() and count < len(self.rows):
            means[tied] = self._mean(points[tied], 4 * count)
        return means
