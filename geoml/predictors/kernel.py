"""A weighted sum of kernels centred on training rows."""

from dataclasses import dataclass

import numpy as np

from geoml.arrays import Floats
from geoml.predictors.base import Predictor, in_blocks
from geoml.predictors.standard import Standard


def squared_distances(A: Floats, B: Floats) -> Floats:
    squared = A @ (-2 * B.T)
    squared += np.einsum("ij,ij->i", A, A)[:, None]
    squared += np.einsum("ij,ij->i", B, B)
    return np.maximum(squared, 0, out=squared)


def correlation(kernel: str, squared: Floats) -> Floats:
    if kernel == "rbf":
        return np.exp(-squared / 2)
    r = np.sqrt({"matern12": 1, "matern32": 3, "matern52": 5}[kernel] * squared)
    return np.exp(-r) * (1 + r * (kernel != "matern12") + r * r / 3 * (kernel == "matern52"))


@dataclass(frozen=True, eq=False)
class KernelSum(Predictor, tag="kernel_sum"):
    standard: Standard
    kernel: str
    centres: Floats
    weights: Floats
    intercept: float

    def predict(self, X: Floats) -> Floats:
        return in_blocks(self._predict_block, X, len(self.centres))

    def _predict_block(self, X: Floats) -> Floats:
        squared = squared_distances(self.standard.apply(X), self.centres)
        return correlation(self.kernel, squared) @ self.weights + self.intercept
