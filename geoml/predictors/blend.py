"""A weighted sum of predictors: an ensemble, or the average of fold models."""

from dataclasses import dataclass

import numpy as np

from geoml.arrays import Floats
from geoml.predictors.base import Predictor


@dataclass(frozen=True, eq=False)
class Blend(Predictor, tag="blend"):
    members: tuple[Predictor, ...]
    weights: Floats
    intercept: float = 0.0

    def predict(self, X: Floats) -> Floats:
        total = np.full(len(X), self.intercept)
        for member, weight in zip(self.members, self.weights, strict=True):
            if weight:
                total += weight * member.predict(X)
        return total
