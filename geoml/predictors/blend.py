"""A weighted sum of predictors: an ensemble, or the average of fold models."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from geoml.arrays import Floats
from geoml.predictors.base import Predictor
from geoml.scale import LINEAR, Scale


@dataclass(frozen=True, eq=False)
class Blend(Predictor, tag="blend"):
    members: tuple[Predictor, ...]
    weights: Floats
    intercept: float = 0.0
    nonnegative: bool = False
    scale: Scale = LINEAR  # whose limits it keeps to

    def predict(self, X: Floats) -> Floats:
        return self.combine(lambda index: self.members[index].predict(X), len(X))

    def combine(self, predictions_of: Callable[[int], Floats], rows: int) -> Floats:
        """The blend of the members' predictions. A member without weight is never asked."""
        total = np.full(rows, self.intercept)
        for index in np.flatnonzero(self.weights):
            total += self.weights[index] * predictions_of(int(index))
        return self.scale.clip(np.maximum(total, 0) if self.nonnegative else total)
