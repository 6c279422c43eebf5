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
        weights = (squared <= reach + _TIE * (1 + reach)).astype(float)
        if self.by_distance:
            same = squared <= _TIE
            weights = np.where(
                same.any(axis=1, keepdims=True), same, weights / np.sqrt(np.maximum(squared, _TIE))
            )
        return weights @ self.targets / weights.sum(axis=1)
