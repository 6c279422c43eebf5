"""Naive Bayes for regression, with Gaussian kernel densities."""

from collections.abc import Sequence

import numpy as np
from pydantic import Field

from geoml.models.base import Fit, Kind, Sample, Shape
from geoml.predictors.bayes import KernelBayes
from geoml.settings import Settings

# In effect a category's standard deviation: that of an indicator which is 1 in half the rows.
_INDICATOR_SPREAD = 0.5


class NaiveBayesParams(Settings):
    input_bandwidth: float | None = Field(
        None, ge=1e-3, le=1e3, description="In standard deviations of each input; null for Scott's rule."
    )
    target_bandwidth: float | None = Field(
        None, ge=1e-3, le=1e3, description="In standard deviations of the target; null for Scott's rule."
    )
    max_rows: int = Field(2000, ge=2, description="Rows drawn for the densities at most.")


class NaiveBayes(Kind[NaiveBayesParams]):
    Params = NaiveBayesParams
    title = "naive Bayes regression with kernel densities (Frank, Trigg, Holmes and Witten 2000)"

    def seconds(self, group: Sequence[NaiveBayesParams], shape: Shape) -> float:
        # All of it in predicting.
        return 1e-3 + 1e-8 * shape.rows * min(shape.rows, 300) * shape.columns

    def fit_one(self, params: NaiveBayesParams, sample: Sample) -> Fit:
        rows, notices = sample.draw(params.max_rows)
        X, y = sample.X[rows], sample.y[rows]
        scott = len(y) ** (-1 / 6)  # each density is of two variables
        # A constant column says nothing at any width, but its computed spread may be rounding noise.
        spreads = np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), 1.0)
        spreads[[level is not None for level in sample.levels]] = _INDICATOR_SPREAD
        target_width = (params.target_bandwidth or scott) * (float(y.std()) or 1.0)
        cells = int(np.clip(4 * np.ptp(y) / target_width, 64, 512))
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
