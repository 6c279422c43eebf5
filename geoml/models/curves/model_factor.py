"""The bias of a published relation, which has no coefficient to absorb it."""

import numpy as np

from geoml.arrays import Floats
from geoml.evaluation.linearised import Linearisation, LinearisedFit
from geoml.models.base import Sample


def fit_model_factor(predicted: Floats, sample: Sample) -> LinearisedFit:
    """measured = b * predicted * error, with a lognormal error: ln b is the mean of ln(measured / predicted).

    That is a fit of one coefficient, so the log of a new ratio has the error s sqrt(1 + 1/n). Where the
    relation gives 0 there is no ratio, and the row is passed over. Where a result is not positive or the
    relation is negative, ratios mean nothing, and the bias is the mean of measured - predicted.
    """
    usable = predicted > 0
    log = bool((sample.y > 0).all() and (predicted >= 0).all() and usable.sum() > 1)
    if log:
        residuals = np.log(sample.y[usable] / predicted[usable])
    else:
        usable = np.ones_like(usable)
        floor = 0 if sample.y.min() >= 0 else -np.inf  # as in what the run delivers
        residuals = sample.y - np.maximum(predicted, floor)
    constant = Linearisation("b", {"b": 1.0}, {}, log)
    groups = sample.blocks[usable] if sample.grouped else None
    return LinearisedFit.of(constant, sample.X[usable], residuals, groups, bias=float(residuals.mean()))
