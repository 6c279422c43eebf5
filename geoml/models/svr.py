"""Support vector regression with a Gaussian kernel, on standardised inputs and target.

f(x) = intercept + sum of w_i exp(-gamma |x - x_i|^2), the flattest such function when each error costs
C max(|error| - epsilon, 0) (Drucker et al. 1997).
"""

from collections.abc import Sequence

import numpy as np
from pydantic import Field

from geoml.models.base import Fit, Kind, Sample, Shape
from geoml.predictors.kernel import RadialSum
from geoml.predictors.standard import Standard, standardised
from geoml.settings import Settings

_SECONDS_A_FIT = 2e-3
_SECONDS_A_PAIR = 1e-7


class SupportParams(Settings):
    C: float = Field(10.0, gt=0, le=1e6, description="The penalty on errors larger than `epsilon`.")
    epsilon: float = Field(
        0.1, ge=0, description="Errors up to this many standard deviations of the target are not penalised."
    )
    gamma: float | None = Field(
        None, gt=0, description="The kernel is exp(-gamma × distance²). Default: 1 / the number of inputs."
    )
    max_rows: int = Field(5000, ge=2, description="The most rows used in the fit.")


class SupportVectors(Kind[SupportParams]):
    Params = SupportParams
    title = "support vector regression (Drucker et al. 1997)"
    libraries = ("sklearn.svm",)

    def seconds(self, group: Sequence[SupportParams], shape: Shape) -> float:
        return _SECONDS_A_FIT + _SECONDS_A_PAIR * min(shape.rows, group[0].max_rows) ** 2

    def fit_one(self, params: SupportParams, sample: Sample) -> Fit:
        from sklearn.svm import SVR

        rows, notices = sample.draw(params.max_rows)
        standard = Standard.of(sample.X, sample.levels)
        y, mean, unit = standardised(sample.y)
        gamma = params.gamma or 1 / max(1, int(np.count_nonzero(standard.factor)))
        machine = SVR(C=params.C, epsilon=params.epsilon, gamma=gamma)
        machine.fit(standard.apply(sample.X[rows]), y[rows])
        weights = unit * machine.dual_coef_[0]
        intercept = mean + unit * float(machine.intercept_[0])
        predictor = RadialSum(standard, gamma, machine.support_vectors_, weights, intercept)
        return Fit(predictor, len(weights) + 1, notices)


KIND = SupportVectors()
