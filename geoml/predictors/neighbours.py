"""The mean target of the nearest training rows."""

from dataclasses import dataclass

import numpy as np

from geoml.arrays import Floats
from geoml.predictors.base import Predictor, in_blocks
from geoml.predictors.kernel import squared_distances
from geoml.predictors.standard import Standard

# Squared distances within this of each other are equal but for rounding.
_TIE = 1e-10


@dataclass(frozen=True, eq=False)
class Neighbours(Predictor, tag="neighbours"):
    """Rows tied with the k-th all count, so that the order of a table decides nothing."""

    standard: Standard
    rows: Floats
    targets: Floats
    k: int
    by_distance: bool

    def predict(self, X: Floats) -> Floats:
        return in_blocks(self._predict_block, X, len(self.rows))

    def _predict_block(self, X: Floats) -> Floats:
        squared = squared_distances(self.standard.apply(X), self.rows)
        reach = np.partition(squared, self.k - 1, axis=1)[:, self.k - 1, None]
        row, neighbour = np.divmod(np.flatnonzero(squared <= reach + _TIE * (1 + reach)), len(self.rows))
        weights, near = np.ones(len(row)), squared[row, neighbour]
        if self.by_distance:
            same = near <= _TIE
            has_same = np.bincount(row, same, len(X))[row] > 0
            weights = np.where(has_same, same, 1 / np.sqrt(np.maximum(near, _TIE)))
        return np.bincount(row, weights * self.targets[neighbour], len(X)) / np.bincount(row, weights, len(X))
