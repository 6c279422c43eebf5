"""Gaussian process regression that learns a length scale and a power for each input."""

from collections.abc import Sequence

import numpy as np

from geoml.arrays import Floats, sample_rows
from geoml.models.base import Fit, Kind, Sample, Shape
from geoml.models.gp.learn import Learned, leading_columns, learn
from geoml.models.gp.monotone import monotone_mean
from geoml.models.gp.params import GaussianParams
from geoml.models.gp.posterior import exact_posterior, summary_posterior
from geoml.predictors.base import Predictor
from geoml.predictors.kernel import GaussianMean
from geoml.predictors.linear import Linear
from geoml.predictors.prepared import TargetScale
from geoml.predictors.standard import Standard, standardised

_SECONDS_A_ROW_STEP = 6e-6
_COLUMNS_THAT_DOUBLE_IT = 30
_SECONDS_A_PRODUCT = 5e-11


class GaussianProcessKind(Kind[GaussianParams]):
    Params = GaussianParams
    title = "Gaussian process regression (Rasmussen and Williams 2006)"
    libraries = ("scipy.optimize",)
    obeys_trends = True

    def seconds(self, group: Sequence[GaussianParams], shape: Shape) -> float:
        params = group[0]
        row_steps = params.iterations * min(shape.rows, params.search_rows)
        search = _SECONDS_A_ROW_STEP * row_steps * (1 + shape.columns / _COLUMNS_THAT_DOUBLE_IT)
        return search + _SECONDS_A_PRODUCT * shape.rows * min(shape.rows, params.centres) ** 2

    def fit_one(self, params: GaussianParams, sample: Sample) -> Fit:
        X, y = sample.X, sample.y
        search_rows = sample_rows(len(y), params.search_rows, sample.seed)
        columns = np.flatnonzero(Standard.of(X[search_rows]).factor)
        _, _, target_sd = standardised(y[search_rows])
        if not len(columns) or not target_sd:
            return Fit(Linear(np.zeros(X.shape[1]), float(y.mean())), 1)
        learned = learn(params, sample, leading_columns(params, sample, columns, search_rows), search_rows)
        centres = X[sample_rows(len(y), params.centres, sample.seed)]
        return Fit(_posterior(learned, sample, centres), learned.count)


def _posterior(learned: Learned, sample: Sample, centres: Floats) -> Predictor:
    unit = float(np.abs(sample.y).max())
    z, mean, spread = standardised(TargetScale(learned.power).forward(sample.y / unit))
    if len(centres) == len(z):
        posterior = exact_posterior(learned, sample.X, z, sample.blocks)
    else:
        posterior = summary_posterior(learned, sample.X, z, sample.blocks, centres)
    # The largest target is 1 on this scale.
    scale = TargetScale(learned.power, scatter=spread * learned.scatter, straight_above=1 + spread / 2)
    free = GaussianMean(learned.covariance, centres, spread * posterior.weights, mean, scale, unit)
    return monotone_mean(free, posterior, sample) if sample.trends else free


KIND = GaussianProcessKind()
