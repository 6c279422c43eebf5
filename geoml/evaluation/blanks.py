"""How much larger a model's error is at a row that lacks some inputs.

    factor^2 = 1 + weight * extra
    extra    = V(the row's known inputs) - V(all inputs) + sum over its blanks of `beyond_line`

V is the variance that a joint normal law leaves to the target, so two inputs that stand in for each other
cost little until both are blank. That law is a line. `beyond_line` is what the model itself loses without an
input, where that is more: through a bend, or through a crude filling such as the median.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from geoml.arrays import Floats, Ints, Mask, sample_rows
from geoml.predictors.base import Predictor
from geoml.predictors.joint import JointNormal
from geoml.predictors.prepared import Encoding
from geoml.records import Record

_MOST_TRIALS = 1200  # rows that are predicted with one more blank, over all inputs
_LEAST_TRIALS = 20  # for each input
_WEIGHTS = np.geomspace(1e-2, 1e2, 61)  # to try, as multiples of 1 / the mean squared error
_PRIOR_SD = 0.5  # of ln(share of `extra` that shows in the errors), around 0
_LEAST_ERROR = 1e-8  # of the target's variance, for a model that fits exactly


@dataclass(frozen=True, eq=False)
class BlankWidening(Record, tag="blank_widening"):
    joint: JointNormal
    source: Ints  # the input behind each of its columns
    read: Mask  # the inputs that the model reads
    beyond_line: Floats  # by input
    weight: float

    def factor(self, X: Floats) -> Floats:
        """1 for a complete row."""
        return np.sqrt(1 + self.weight * self.extra(X))

    def extra(self, X: Floats) -> Floats:
        known = ~np.isnan(X) & self.read
        variances = self.joint.target_variance(np.vstack([self.read, known])[:, self.source])
        return np.maximum(variances[1:] - variances[0], 0) + ~known @ self.beyond_line


def fit_widening(
    law: Encoding,
    unused: Collection[int],
    predictor: Predictor,
    X: Floats,
    errors: Floats,
    units: int,
) -> BlankWidening:
    """From out-of-sample `errors` at the rows `X`, which count as `units` independent ones."""
    assert law.joint
    joint = law.joint
    source = law.source
    read = ~np.isin(np.arange(X.shape[1]), list(unused))
    linear = BlankWidening(joint, source, read, np.zeros(X.shape[1]), 0.0)
    beyond_line = [_beyond_line(linear, predictor, X, index) for index in range(X.shape[1])]
    widening = replace(linear, beyond_line=np.array(beyond_line))
    known = np.isfinite(errors)
    if not known.any():
        return replace(widening, weight=1 / float(joint.target_variance(read[None, source])[0]))
    squares = errors[known] ** 2 + _LEAST_ERROR * joint.target_spread**2
    return replace(widening, weight=_fit_weight(widening.extra(X[known]), squares, units))


def _beyond_line(linear: BlankWidening, predictor: Predictor, X: Floats, index: int) -> float:
    """The mean squared change of the prediction when this input is taken away, less what the line expects."""
    having = X[~np.isnan(X[:, index])]
    if not (linear.read[index] and len(having)):
        return 0.0
    having = having[sample_rows(len(having), max(_LEAST_TRIALS, _MOST_TRIALS // X.shape[1]))]
    lacking = having.copy()
    lacking[:, index] = np.nan
    before, after = np.split(predictor.predict(np.vstack([having, lacking])), 2)
    excess = (after - before) ** 2 - (linear.extra(lacking) - linear.extra(having))
    return max(0.0, float(np.nan_to_num(excess, posinf=0).mean()))


def _fit_weight(extra: Floats, squares: Floats, units: int) -> float:
    """The most probable weight, for normal errors with the variance s^2 * (1 + weight * extra).

    In theory all of `extra` adds to the error, so that weight * s^2 = 1. That is the prior, and so the answer
    where no training row has a blank.
    """
    weights = _WEIGHTS / squares.mean()
    factors = 1 + weights[:, None] * extra
    complete = (squares / factors).mean(axis=1)
    deviance = units * (np.log(complete) + np.log(factors).mean(axis=1))
    return float(weights[np.argmin(deviance + (np.log(weights * complete) / _PRIOR_SD) ** 2)])
