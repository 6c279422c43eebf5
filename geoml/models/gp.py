"""Gaussian process regression."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import Field

from geoml.models.base import Fit, Kind, Sample, Shape
from geoml.predictors.kernel import KernelSum, correlation, squared_distances
from geoml.predictors.standard import Standard, standard_target
from geoml.settings import Settings


class GaussianParams(Settings):
    kernel: Literal["matern12", "matern32", "matern52", "rbf"] = Field(
        "matern52", description="Roughest first."
    )


class GaussianProcess(Kind[GaussianParams]):
    Params = GaussianParams
    title = "Gaussian process regression (Rasmussen and Williams 2006)"

    def seconds(self, group: Sequence[GaussianParams], shape: Shape) -> float:
        return 0.05

    def fit_one(self, params: GaussianParams, sample: Sample) -> Fit:
        rows = np.random.default_rng(sample.seed).permutation(len(sample.y))[:1000]
        standard = Standard.of(sample.X, sample.levels)
        standard = Standard(standard.centre, standard.factor / np.sqrt(sample.X.shape[1]))
        Z, (y, mean, unit) = standard.apply(sample.X[rows]), standard_target(sample.y[rows])
        K = correlation(params.kernel, squared_distances(Z, Z)) + 0.05 * np.eye(len(Z))
        return Fit(KernelSum(standard, params.kernel, Z, unit * np.linalg.solve(K, y), mean), len(Z))


KIND = GaussianProcess()
