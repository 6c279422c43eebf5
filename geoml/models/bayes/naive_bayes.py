"""Naive Bayes for regression, with Gaussian kernel densities (Frank, Trigg, Holmes and Witten 2000).

p(y | x) is proportional to p(y) times the product of p(x_j | y). It is evaluated on a grid of y, and its mean
is the prediction. Scott's rule gives a density of d variables the bandwidth n^(-1 / (d + 4)) deviations.
"""

from collections.abc import Sequence

import numpy as np
from pydantic import Field

from geoml.models.base import Fit, Kind, Sample, Shape
from geoml.predictors.bayes import KernelBayes
from geoml.settings import Settings

# In effect a category's standard deviation: that of an indicator which is 1 in half the rows.
_INDICATOR_SPREAD = 0.5
# The grid of the target.
_CELLS_A_BANDWIDTH = 4
_LEAST_CELLS = 64
_MOST_CELLS = 512
# The time goes into predicting, and stops growing with the fitted rows once likelihoods are tabulated.
_SECONDS_A_FIT = 1e-3
_SECONDS_A_KERNEL = 1e-8
_MOST_KERNELS = 300


class NaiveBayesParams(Settings):
    input_bandwidth: float | None = Field(
        None,
        ge=1e-3,
        le=1e3,
        description="The kernel's width, in standard deviations of each input. Default: Scott's rule.",
    )
    target_bandwidth: float | None = Field(
        None,
        ge=1e-3,
        le=1e3,
        description="The kernel's width, in standard deviations of the target. Default: Scott's rule.",
    )
    max_rows: int = Field(2000, ge=2, description="The most rows used to estimate the densities.")


class NaiveBayes(Kind[NaiveBayesParams]):
    Params = NaiveBayesParams
    title = "naive Bayes regression with kernel densities (Frank, Trigg, Holmes and Witten 2000)"

    def seconds(self, group: Sequence[NaiveBayesParams], shape: Shape) -> float:
        kernels = shape.rows * min(shape.rows, _MOST_KERNELS) * shape.columns
        return _SECONDS_A_FIT + _SECONDS_A_KERNEL * kernels

    def fit_one(self, params: NaiveBayesParams, sample: Sample) -> Fit:
        rows, notices = sample.draw(params.max_rows)
        X, y = sample.X[rows], sample.y[rows]
        scott = len(y) ** (-1 / 6)  # each density is of two variables
        # A constant column says nothing at any width, but its computed spread may be rounding noise.
        spreads = np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), 1.0)
        spreads[[level is not None for level in sample.levels]] = _INDICATOR_SPREAD
        target_width = (params.target_bandwidth or scott) * (float(y.std()) or 1.0)
        cells = int(np.clip(_CELLS_A_BANDWIDTH * np.ptp(y) / target_width, _LEAST_CELLS, _MOST_CELLS))
        predictor = KernelBayes(
            X=X,
            y=y,
            input_of=np.unique(sample.names, return_inverse=True)[1],
            input_widths=(params.input_bandwidth or scott) * spreads,
            target_width=target_width,
            grid=y.min() + np.ptp(y) * (np.arange(cells) + 0.5) / cells,
        )
        return Fit(predictor, X.size + y.size, notices)


KIND = NaiveBayes()
