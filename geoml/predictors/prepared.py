"""The wrapper that holds imputing, encoding and transforms around any predictor."""

from dataclasses import dataclass

import numpy as np

from geoml.arrays import Floats, Ints
from geoml.predictors.base import Predictor, in_blocks
from geoml.predictors.joint import JointNormal
from geoml.records import Record
from geoml.scale import LINEAR, Scale


@dataclass(frozen=True, eq=False)
class Encoding(Record, tag="encoding"):
    """The table's inputs to a model's columns. Each array has one value a model column."""

    source: Ints  # the input it comes from
    level: Floats  # the category that it indicates; NaN for a number
    fill: Floats  # stands in for a blank
    log_shift: Floats  # the column is ln(x + shift); NaN to leave it as it is
    log_floor: Floats  # x + shift is raised to this first, so that a new zero has a logarithm
    joint: JointNormal | None = None  # fills a blank from the rest of its row, where `fill` is NaN
    # The columns of inputs with a declared trend. Whatever followed from them could reverse it.
    withheld: tuple[int, ...] = ()

    def columns(self, X: Floats) -> Floats:
        """Before any filling or logarithm. The indicators of a blank category are NaN."""
        Z = X.take(self.source, axis=1)
        indicators = ~np.isnan(self.level)
        codes = Z[:, indicators]
        Z[:, indicators] = np.where(np.isnan(codes), np.nan, codes == self.level[indicators])
        return Z

    def evidence(self, X: Floats) -> Floats:
        """The columns that the joint law may go by."""
        Z = self.columns(X)
        Z[:, self.withheld] = np.nan
        return Z

    def apply(self, X: Floats) -> Floats:
        Z = self.columns(X)
        if np.isnan(Z).any():
            Z = self._filled(Z, X)
        logged = ~np.isnan(self.log_shift)
        Z[:, logged] = np.log(np.maximum(Z[:, logged] + self.log_shift[logged], self.log_floor[logged]))
        return Z

    def _filled(self, Z: Floats, X: Floats) -> Floats:
        Z = np.where(np.isnan(Z), self.fill, Z)
        rows = np.isnan(Z).any(axis=1)
        if self.joint and rows.any():
            Z[rows] = np.where(np.isnan(Z[rows]), self.joint.filled(self.evidence(X[rows])), Z[rows])
        Z[np.isnan(Z) & ~np.isnan(self.level)] = 0
        return Z


@dataclass(frozen=True, eq=False)
class TargetScale(Record, tag="target_scale"):
    """The model learns y^power, or ln y for power 0."""

    power: float = 1.0
    nonnegative: bool = False
    # The typical error on the model's scale. Undoing a root gives the median; allowing for this, the mean.
    scatter: float = 0.0
    # Above this value on the model's scale the way back is a straight line, which tames extrapolation.
    straight_above: float | None = None
    centre: float = 0.0  # is taken off y first

    def forward(self, y: Floats) -> Floats:
        y = y - self.centre
        return y**self.power if self.power else np.log(y)

    def back(self, z: Floats) -> Floats:
        return self._expected(z) + self.centre

    def _expected(self, z: Floats) -> Floats:
        """The mean of y: the average of the way back from z - scatter and from z + scatter.

        That is two-point Gauss-Hermite quadrature over a normal error, which is exact for a square root.
        """
        if self.power == 1:
            return np.maximum(z, 0) if self.nonnegative else z
        if not self.scatter:
            return self._undo(z)
        return (self._undo(z - self.scatter) + self._undo(z + self.scatter)) / 2

    def _undo(self, z: Floats) -> Floats:
        if not self.power:
            return np.exp(z)
        top = self.straight_above
        if top is None:
            return np.maximum(z, 0) ** (1 / self.power)
        slope = top ** (1 / self.power - 1) / self.power
        return np.clip(z, 0, top) ** (1 / self.power) + slope * np.maximum(z - top, 0)


@dataclass(frozen=True, eq=False)
class Prepared(Predictor, tag="prepared"):
    encoding: Encoding
    scale: TargetScale
    inner: Predictor
    study_scale: Scale = LINEAR  # which its predictions are on, and within the limits of
    in_units: bool = False  # `inner` is an equation for the target itself, whatever the study's scale

    def predict(self, X: Floats) -> Floats:
        with np.errstate(all="ignore"):
            return in_blocks(self._predict_block, X, len(self.encoding.source))

    def _predict_block(self, X: Floats) -> Floats:
        return self.to_study_scale(self.inner.predict(self.encoding.apply(X)))

    def to_study_scale(self, learned: Floats) -> Floats:
        """What `inner` gives, as a prediction."""
        values = self.scale.back(learned)
        if self.in_units:
            values = self.study_scale.forward(values)
        return self.study_scale.clip(values)
