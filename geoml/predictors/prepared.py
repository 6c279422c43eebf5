"""The wrapper that holds imputing, encoding and transforms around any predictor."""

from dataclasses import dataclass

import numpy as np

from geoml.arrays import Floats, Ints
from geoml.plain import Plain
from geoml.predictors.base import Predictor, in_blocks


@dataclass(frozen=True, eq=False)
class Encoding(Plain, tag="encoding"):
    """The table's inputs to a model's columns. Each array has one value a model column."""

    source: Ints  # the input it comes from
    level: Floats  # the category that it indicates; NaN for a number
    fill: Floats  # stands in for a blank
    log_shift: Floats  # the column is ln(x + shift); NaN to leave it as it is
    log_floor: Floats  # x + shift is raised to this first, so that a new zero has a logarithm

    def apply(self, X: Floats) -> Floats:
        Z = X[:, self.source]
        Z = np.where(np.isnan(Z), self.fill, Z)
        indicator, logged = ~np.isnan(self.level), ~np.isnan(self.log_shift)
        Z[:, indicator] = Z[:, indicator] == self.level[indicator]
        Z[:, logged] = np.log(np.maximum(Z[:, logged] + self.log_shift[logged], self.log_floor[logged]))
        return np.ascontiguousarray(Z)


@dataclass(frozen=True, eq=False)
class TargetScale(Plain, tag="target_scale"):
    """The model learns y^power, or ln y for power 0."""

    power: float = 1.0
    nonnegative: bool = False

    def forward(self, y: Floats) -> Floats:
        return y**self.power if self.power else np.log(y)

    def back(self, z: Floats) -> Floats:
        if self.power == 1:
            return np.maximum(z, 0) if self.nonnegative else z
        return np.maximum(z, 0) ** (1 / self.power) if self.power else np.exp(z)


@dataclass(frozen=True, eq=False)
class Prepared(Predictor, tag="prepared"):
    encoding: Encoding
    scale: TargetScale
    inner: Predictor

    def predict(self, X: Floats) -> Floats:
        with np.errstate(all="ignore"):
            return in_blocks(self._predict_block, X, len(self.encoding.source))

    def _predict_block(self, X: Floats) -> Floats:
        return self.scale.back(self.inner.predict(self.encoding.apply(X)))
