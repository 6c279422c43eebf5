"""Gaussian process regression that learns a length scale and a power for each input."""

from collections.abc import Sequence

import numpy as np

from geoml.arrays import Floats, sample_rows
from geoml.models.base import Fit, Kind, Sample, Shape
from geoml.models.gp.learn import Learned, leading_columns, learn
from geoml.models.gp.params import GaussianParams
from geoml.models.gp.posterior import exact_weights, summary_weights
from geoml.predictors.kernel import GaussianMean
from geoml.predictors.linear import Linear
from geoml.predictors.prepared import TargetScale
from geoml.predictors.standard import Standard, standardised


class GaussianProcess(Kind[GaussianParams]):
    Params = GaussianParams
    title = "Gaussian process regression (Rasmussen and Williams 2006)"

    def seconds(self, group: Sequence[GaussianParams], shape: Shape) -> float:
        params = group[0]
        search = 6e-6 * params.iterations * min(shape.rows, params.search_rows) * (1 + shape.columns / 30)
        return search + 5e-11 * shape.rows * min(shape.rows, params.centres) ** 2

    def fit_one(self, params: GaussianParams, sample: Sample) -> Fit:
        X, y = sample.X, sample.y
        seen = sample_rows(len(y), params.search_rows, sample.seed)
        columns = np.flatnonzero(Standard.of(X[seen]).factor)
        if not len(columns) or not standardised(y[seen])[2]:
            return Fit(Linear(np.zeros(X.shape[1]), float(y.mean())), 1)
        learned = learn(params, sample, leading_columns(params, sample, columns, seen), seen)
        centres = X[sample_rows(len(y), params.centres, sample.seed)]
        return Fit(_posterior(learned, sample, centres), learned.count)


def _posterior(learned: Learned, sample: Sample, centres: Floats) -> GaussianMean:
    unit = float(np.abs(sample.y).max())
    z, mean, spread = standardised(TargetScale(learned.power).forward(sample.y / unit))
    if len(centres) == len(z):
        weights = exact_weights(learned, sample.X, z, sample.blocks)
    else:
        weights = summary_weights(learned, sample.X, z, sample.blocks, centres)
    # The largest target is 1 on this scale.
    scale = TargetScale(learned.power, scatter=spread * learned.scatter, straight_above=1 + spread / 2)
    return GaussianMean(learned.covariance, centres, spread * weights, mean, scale, unit)


KIND = GaussianProcess()
