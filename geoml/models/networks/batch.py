"""The rows of several fits as one array."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from geoml.arrays import Floats, Mask
from geoml.predictors.network import Architecture, Signals


class Batch(NamedTuple):
    """Shorter tables are padded with rows that count for nothing."""

    X: Floats  # (networks, inputs, rows)
    y: Floats  # (networks, rows)
    present: Floats  # 1 for a real row, 0 for padding

    @classmethod
    def stack(cls, tables: Sequence[tuple[Floats, Floats]]) -> "Batch":
        shape = len(tables), max(len(y) for _, y in tables)
        rows = cls(np.zeros((shape[0], tables[0][0].shape[1], shape[1])), np.zeros(shape), np.zeros(shape))
        for index, (X, y) in enumerate(tables):
            rows.X[index, :, : len(y)] = X.T
            rows.y[index, : len(y)] = y
            rows.present[index, : len(y)] = 1
        return rows

    def of(self, networks: Mask) -> "Batch":
        return Batch(self.X[networks], self.y[networks], self.present[networks])

    def run(self, wiring: Architecture, weights: Floats) -> tuple[list[Signals], Floats]:
        """The signals in each layer, and the errors."""
        passed = wiring.forward(weights, self.X)
        return passed, (passed[-1].out[:, 0] - self.y) * self.present
