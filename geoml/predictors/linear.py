"""A straight line in several columns."""

from dataclasses import dataclass

from geoml.arrays import Floats
from geoml.predictors.base import Predictor


@dataclass(frozen=True, eq=False)
class Linear(Predictor, tag="linear"):
    slopes: Floats
    intercept: float

    def predict(self, X: Floats) -> Floats:
        return X @ self.slopes + self.intercept
