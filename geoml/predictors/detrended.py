"""A linear trend, plus a model of what it leaves unexplained."""

from dataclasses import dataclass

import numpy as np

from geoml.arrays import Floats
from geoml.predictors.base import Predictor
from geoml.predictors.linear import Linear


def logged(X: Floats, shifts: Floats) -> Floats:
    """ln(x + shift) for each column, but x itself where the shift is NaN."""
    plain = np.isnan(shifts)
    return np.where(plain, X, np.log(np.where(plain, 1.0, X + shifts)))


@dataclass(frozen=True, eq=False)
class LinearTrend(Predictor, tag="linear_trend"):
    """A straight line in the columns or their logarithms. Like a tree, it is level beyond their ranges."""

    low: Floats
    high: Floats
    log_shifts: Floats
    line: Linear

    def predict(self, X: Floats) -> Floats:
        return self.line.predict(logged(np.clip(X, self.low, self.high), self.log_shifts))


@dataclass(frozen=True, eq=False)
class Detrended(Predictor, tag="detrended"):
    """t + inner(x, t), where t is the trend's prediction."""

    trend: LinearTrend
    inner: Predictor

    def predict(self, X: Floats) -> Floats:
        trend = self.trend.predict(X)
        return trend + self.inner.predict(np.column_stack([X, trend]))
