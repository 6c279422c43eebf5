"""`transform.detrend`: a ridge regression goes first, and the model learns what it leaves.

Trees predict a new mix by the tested ones nearest to it, and build a slope from many steps. Given the
residuals of a line they need only learn its bends (Zhang, Nettleton and Zhu 2019). Given the line's
prediction as a further column, they can also split along a combination, such as water against binder.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from geoml.arrays import Floats
from geoml.errors import FitError
from geoml.models.base import Fit, Kind, P, Sample
from geoml.models.linear.ridge import KIND as RIDGE
from geoml.models.linear.ridge import RidgeParams
from geoml.models.preprocessing import log_shift, skewness
from geoml.predictors.detrended import Detrended, LinearTrend, logged
from geoml.predictors.linear import Linear

# The marginal likelihood would take the rows of a mix for independent ones, and so shrink too little.
_PENALTY_PER_ROW = 0.02
_TREND = "linear trend"
# A model that obeys declared trends can add to their slopes, but never take from them. So wherever the law
# flattens, as strength does with age, the line's whole slope would stay too steep.
_KEPT_OF_A_DECLARED_SLOPE = 0.3


@dataclass(frozen=True)
class _Detrending:
    """The trend of one fit's rows, and the `sample` that it leaves to the model."""

    trend: LinearTrend
    sample: Sample  # its last column is the trend

    def restored(self, fit: Fit | FitError) -> Fit | FitError:
        """A fit to `sample`, as one to the target itself."""
        if isinstance(fit, FitError):
            return fit
        return replace(
            fit,
            predictor=Detrended(self.trend, fit.predictor),
            parameters=fit.parameters + len(self.trend.low),
            left_out=None if fit.left_out is None else fit.left_out + self.sample.X[:, -1],
        )


def fit_detrended(kind: Kind[P], group: Sequence[P], samples: Sequence[Sample]) -> list[list[Fit | FitError]]:
    """As `kind.fit`, with the trend of each sample taken out and put back."""
    steps = [_detrend(sample) for sample in samples]
    fits = kind.fit(group, [step.sample for step in steps])
    return [[step.restored(fit) for step, fit in zip(steps, by_sample, strict=True)] for by_sample in fits]


def _detrend(sample: Sample) -> _Detrending:
    trend = _fit_trend(sample)
    values = trend.predict(sample.X)
    left = replace(
        sample,
        X=np.column_stack([sample.X, values]),
        y=sample.y - values,
        names=(*sample.names, _TREND),
        levels=(*sample.levels, None),
        # The line obeys the declared trends, so a model that rises with it does too.
        trends=(*sample.trends, 1) if sample.trends else (),
        blank=None if sample.blank is None else np.pad(sample.blank, [(0, 0), (0, 1)]),
    )
    return _Detrending(trend, left)


def _fit_trend(sample: Sample) -> LinearTrend:
    X = sample.X
    shifts = _log_shifts(X)
    params = RidgeParams(alpha=_PENALTY_PER_ROW * len(X))
    line = RIDGE.fit_one(params, replace(sample, X=logged(X, shifts), whole=False)).predictor
    assert isinstance(line, Linear)
    if sample.trends:
        line = replace(line, slopes=np.where(sample.trends, _KEPT_OF_A_DECLARED_SLOPE, 1) * line.slopes)
    return LinearTrend(X.min(axis=0), X.max(axis=0), shifts, line)


def _log_shifts(X: Floats) -> Floats:
    """A column is logged where that makes it less skewed, as it does an age."""
    shifts = np.array([log_shift(column) for column in X.T])
    # Rounding must not decide for a column of two values, whose skewness no transform changes.
    less_skewed = np.abs(skewness(logged(X, shifts))) < np.abs(skewness(X)) - 1e-6
    return np.where(less_skewed, shifts, np.nan)
