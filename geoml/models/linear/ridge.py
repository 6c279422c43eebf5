"""A linear model whose slopes are shrunk towards zero: it minimises |y - X b|^2 + alpha |b|^2."""

from collections.abc import Sequence

import numpy as np
from pydantic import Field

from geoml.arrays import Floats, Mask
from geoml.evaluation.left_out import left_out_residuals
from geoml.models.base import Fit, Kind, Sample, Shape
from geoml.models.linear.ridge_path import RidgePath
from geoml.predictors.linear import Linear
from geoml.predictors.standard import Standard, standardised
from geoml.settings import Settings

_PENALTIES_PER_ROW = np.logspace(4, -10, 113)  # eight to a decade
_SECONDS_A_FIT = 1e-3
_SECONDS_A_PRODUCT = 1e-9


class RidgeParams(Settings):
    alpha: float | None = Field(
        None,
        ge=0,
        description="The penalty on the standardised slopes. Default: chosen by marginal likelihood.",
    )


class Ridge(Kind[RidgeParams]):
    Params = RidgeParams
    title = "ridge regression (Hoerl and Kennard 1970)"
    obeys_trends = True

    def seconds(self, group: Sequence[RidgeParams], shape: Shape) -> float:
        return _SECONDS_A_FIT + _SECONDS_A_PRODUCT * shape.rows * shape.columns**2

    def fit_one(self, params: RidgeParams, sample: Sample) -> Fit:
        standard = Standard.of(sample.X, sample.levels)
        y, mean, unit = standardised(sample.y)
        Z = standard.apply(sample.X)
        path = RidgePath(Z, y)
        alpha = params.alpha
        if alpha is None:  # not by leaving one out, which fails on wide tables
            alpha = path.most_probable(len(y) * _PENALTIES_PER_ROW)
        free = _free_slopes(Z, y, alpha, sample.trends)
        if not free.all():
            path = RidgePath(Z * free, y)
        slopes = unit * standard.factor * path.coefficients(alpha) * free
        line = Linear(slopes, float(mean - slopes @ standard.centre))
        parameters = path.shrinkage(alpha).sum() + 1
        if not sample.whole:
            return Fit(line, parameters)
        residuals = left_out_residuals(path.hat_root(alpha), sample.y - line.predict(sample.X), sample.blocks)
        return Fit(line, parameters, left_out=sample.y - residuals)


def _free_slopes(Z: Floats, y: Floats, alpha: float, trends: tuple[int, ...]) -> Mask:
    """The slopes that the trends do not hold at 0, by least squares within bounds."""
    if not trends:
        return np.full(Z.shape[1], True)
    from scipy.optimize import lsq_linear

    signs = np.array(trends)
    bounds = np.where(signs > 0, 0, -np.inf), np.where(signs < 0, 0, np.inf)
    penalised = np.vstack([Z, np.sqrt(alpha) * np.eye(len(signs))])
    solution = lsq_linear(penalised, np.concatenate([y, np.zeros(len(signs))]), bounds, method="bvls")
    return np.asarray(solution.active_mask == 0)


KIND = Ridge()
