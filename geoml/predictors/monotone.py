"""The mean of a Gaussian process, in a form that cannot go against a trend."""

from dataclasses import dataclass

import numpy as np

from geoml.arrays import Floats
from geoml.predictors.base import Predictor, in_blocks
from geoml.predictors.kernel import Covariance, GaussianMean
from geoml.records import Record


def rising_features(covariance: Covariance, X: Floats) -> Floats:
    """The process's warped columns, and then those of its rough part. None falls as its column rises."""
    points = covariance.points(X)
    return points.warped if points.rough is None else np.hstack([points.warped, points.rough.T])


def with_held(X: Floats, held: Floats) -> Floats:
    return np.where(np.isnan(held), X, held)


@dataclass(frozen=True, eq=False)
class RisingUnits(Record, tag="rising_units"):
    """tanh(F inner + biases) outer + F slopes.

    No `outer` is negative, and a feature with a trend has that sign in all its `inner` and in its slope.
    """

    inner: Floats  # (features, units)
    biases: Floats
    outer: Floats
    slopes: Floats

    def at(self, features: Floats) -> Floats:
        return np.tanh(features @ self.inner + self.biases) @ self.outer + features @ self.slopes


@dataclass(frozen=True, eq=False)
class MonotoneMean(Predictor, tag="monotone_mean"):
    """`units` keeps the trends by its signs. `rest` adds kernels that see no column with a trend."""

    units: RisingUnits
    rest: GaussianMean  # its intercept, scale and unit serve the sum
    held: Floats  # what `rest` sees in each column with a trend; NaN for the others

    def predict(self, X: Floats) -> Floats:
        return in_blocks(self._predict_block, X, len(self.units.outer) + len(self.units.slopes))

    def _predict_block(self, X: Floats) -> Floats:
        rest = self.rest
        mean = self.units.at(rising_features(rest.covariance, X)) + rest.kernel_sum(with_held(X, self.held))
        return rest.unit * rest.scale.back(mean + rest.intercept)
