"""A linear model whose slopes are shrunk towards zero."""

from collections.abc import Sequence

import numpy as np
from pydantic import Field

from geoml.arrays import Floats
from geoml.evaluation.left_out import left_out_residuals
from geoml.models.base import Fit, Kind, Sample, Shape
from geoml.predictors.linear import Linear
from geoml.predictors.standard import Standard, standardised
from geoml.settings import Settings

_PENALTIES_PER_ROW = np.logspace(4, -10, 113)


class RidgeParams(Settings):
    alpha: float | None = Field(
        None, ge=0, description="The penalty on standardised slopes; null for the most probable one."
    )


class Ridge(Kind[RidgeParams]):
    Params = RidgeParams
    title = "ridge regression (Hoerl and Kennard 1970)"

    def seconds(self, group: Sequence[RidgeParams], shape: Shape) -> float:
        return 1e-3 + 1e-9 * shape.rows * shape.columns**2

    def fit_one(self, params: RidgeParams, sample: Sample) -> Fit:
        standard = Standard.of(sample.X, sample.levels)
        y, mean, unit = standardised(sample.y)
        U, singular, Vt = np.linalg.svd(standard.apply(sample.X), full_matrices=False)
        rank = np.count_nonzero(singular > 1e-10 * singular[0])
        U, singular, Vt = U[:, :rank], singular[:rank], Vt[:rank]
        along = U.T @ y
        alpha = _most_probable(singular, along, y - U @ along) if params.alpha is None else params.alpha
        kept = singular**2 / (singular**2 + alpha)
        slopes = unit * standard.factor * (Vt.T @ (kept * along / singular))
        line = Linear(slopes, float(mean - slopes @ standard.centre))
        if not sample.whole:
            return Fit(line, kept.sum() + 1)
        root = np.column_stack([np.full(len(y), len(y) ** -0.5), U * np.sqrt(kept)])
        residuals = left_out_residuals(root, sample.y - line.predict(sample.X), sample.blocks)
        return Fit(line, kept.sum() + 1, left_out=sample.y - residuals)


def _most_probable(singular: Floats, along: Floats, rest: Floats) -> float:
    """The penalty with the greatest marginal likelihood: leave-one-out fails on wide tables."""
    penalties = len(rest) * _PENALTIES_PER_ROW
    variances = 1 + singular**2 / penalties[:, None]
    misfit = (along**2 / variances).sum(axis=1) + rest @ rest + 1e-300
    return float(penalties[np.argmin((len(rest) - 1) * np.log(misfit) + np.log(variances).sum(axis=1))])


KIND = Ridge()
