"""Views of measured and predicted values that go beyond one score. An undefined value is NaN."""

from typing import NamedTuple

import numpy as np

from geoml.arrays import Floats
from geoml.evaluation.sensitivity import pearson_r


class Taylor(NamedTuple):
    """A point of the diagram of Taylor (2001). The deviations are the population's."""

    sd: float
    correlation: float
    centred_rms: float


class ModelFactor(NamedTuple):
    """Of measured over predicted."""

    rows: int
    mean: float
    cov: float  # the coefficient of variation: SD / mean


def taylor(measured: Floats, predicted: Floats) -> Taylor:
    return Taylor(float(predicted.std()), pearson_r(measured, predicted), float((predicted - measured).std()))


def rec_curve(errors: Floats, limit: float) -> tuple[Floats, Floats]:
    """Tolerances from 0 to `limit`, which no error exceeds, and the share of rows within each, as steps."""
    tolerances = np.concatenate([[0], np.sort(np.abs(errors)), [limit]])
    return tolerances, np.minimum(np.arange(len(tolerances)) / len(errors), 1)


def rec_area(errors: Floats, limit: float) -> float:
    """The area under `rec_curve` (Bi and Bennett 2003). That above it is the mean absolute error."""
    return limit - float(np.abs(errors).mean())


def model_factor(measured: Floats, predicted: Floats) -> ModelFactor:
    """Over the rows with a positive prediction and a measured value that is not negative."""
    usable = (predicted > 0) & (measured >= 0)
    ratios = measured[usable] / predicted[usable]
    if not len(ratios):
        return ModelFactor(0, np.nan, np.nan)
    mean = float(ratios.mean())
    if len(ratios) == 1 or not mean:
        return ModelFactor(len(ratios), mean, np.nan)
    return ModelFactor(len(ratios), mean, float(ratios.std(ddof=1)) / mean)


def percentage_errors(measured: Floats, predicted: Floats) -> Floats:
    """100 (predicted - measured) / |measured|, for the rows whose measured value is not 0."""
    usable = measured != 0
    return 100 * (predicted - measured)[usable] / np.abs(measured[usable])
