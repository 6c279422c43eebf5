"""The naive Bayes classifier for yes-or-no inputs, put to regression by cutting the target into classes.

An input is "yes" above its cut. In a class of n rows, m of them "yes", P(yes) = (m + alpha) / (n + 2 alpha).
The prediction is the mean of the classes' means, weighted by their posterior probabilities.
"""

from collections.abc import Sequence

import numpy as np
from pydantic import Field

from geoml.models.base import Fit, Kind, Sample, Shape
from geoml.predictors.bayes import BernoulliBayes
from geoml.settings import Settings

_SECONDS_A_FIT = 3e-4
_SECONDS_A_CELL = 2e-8


class BernoulliParams(Settings):
    alpha: float = Field(1.0, gt=0, le=1e9, description="The Laplace smoothing added to each count.")
    binarize: float = Field(
        0.0, ge=0, le=1, description="The threshold that makes each input binary, after scaling it to 0 to 1."
    )
    bins: int = Field(
        10, ge=2, le=1000, description="The number of classes into which the target is cut, at its quantiles."
    )


class BernoulliNaiveBayes(Kind[BernoulliParams]):
    Params = BernoulliParams
    title = "Bernoulli naive Bayes on quantile classes of the target"

    def seconds(self, group: Sequence[BernoulliParams], shape: Shape) -> float:
        return _SECONDS_A_FIT + _SECONDS_A_CELL * shape.rows * shape.columns

    def fit_one(self, params: BernoulliParams, sample: Sample) -> Fit:
        X, y = sample.X, sample.y
        low = X.min(axis=0)
        span = np.ptp(X, axis=0)
        span[span == 0] = 1
        labels = np.digitize(y, np.quantile(y, np.linspace(0, 1, params.bins + 1)[1:-1]))
        member = (labels[:, None] == np.unique(labels)).astype(float)  # tied quantiles leave fewer classes
        rows = member.sum(axis=0)
        above = ((X - low) / span > params.binarize).T @ member

        log_total = np.log(rows + 2 * params.alpha)
        log_yes = np.log(above + params.alpha) - log_total
        log_no = np.log(rows - above + params.alpha) - log_total
        predictor = BernoulliBayes(
            low=low,
            span=span,
            cut=params.binarize,
            log_odds=log_yes - log_no,
            log_base=np.log(rows / len(y)) + log_no.sum(axis=0),
            means=y @ member / rows,
        )
        return Fit(predictor, parameters=above.size + 2 * len(rows) - 1)


KIND = BernoulliNaiveBayes()
