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
        inputs = tables[0][0].shape[1]
        rows = max(len(y) for _, y in tables)
        batch = cls(
            X=np.zeros((len(tables), inputs, rows)),
            y=np.zeros((len(tables), rows)),
            present=np.zeros((len(tables), rows)),
        )
        for index, (X, y) in enumerate(tables):
            batch.X[index, :, : len(y)] = X.T
            batch.y[index, : len(y)] = y
            batch.present[index, : len(y)] = 1
        return batch

    def of(self, networks: Mask) -> "Batch":
        return Batch(self.X[networks], self.y[networks], self.present[networks])

    def run(self, architecture: Architecture, weights: Floats) -> tuple[list[Signals], Floats]:
        """The signals in each layer, and the errors."""
        signals = architecture.forward(weights, self.X)
        return signals, (signals[-1].out[:, 0] - self.y) * self.present
