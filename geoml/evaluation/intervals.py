"""Cross-conformal quantiles of a new result, from signed out-of-sample errors over their expected size."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from geoml.arrays import Floats, Ints
from geoml.evaluation.domain import Domain
from geoml.evaluation.error_scale import ErrorScale, fit_error_scale
from geoml.plain import Plain

_MOST_FOLDS = 10


@dataclass(frozen=True, eq=False)
class Calibration(Plain, tag="calibration"):
    scale: ErrorScale | None  # None without any out-of-sample prediction
    scores: Floats  # (measured - predicted) / scale, rising
    positions: Floats  # the probability that a new score falls below each
    units: int  # rows, or groups
    grouped: bool
    nonnegative: bool

    def quantiles(
        self, domain: Domain, X: Floats, predicted: Floats, probabilities: Sequence[float]
    ) -> Floats:
        """(probabilities, rows): what a new result falls below with each; NaN where there is a shortfall."""
        scores = np.array([self.score(probability) for probability in probabilities])
        return self.floored(predicted + scores[:, None] * self.scales(domain, X, predicted), predicted)

    def scales(self, domain: Domain, X: Floats, predicted: Floats) -> Floats:
        return np.ones(len(X)) if self.scale is None else self.scale.at(domain.space, X, predicted)

    def floored(self, values: Floats, predicted: Floats) -> Floats:
        """No bound is negative for a target that never is, unless the prediction itself is."""
        return np.maximum(values, np.minimum(predicted, 0)) if self.nonnegative else values

    def score(self, probability: float) -> float:
        """The quantile of the scores. A bias may widen one side, but never takes it past the prediction."""
        if self.shortfall(probability):
            return math.nan
        score = float(np.interp(probability, self.positions, self.scores))
        return min(score, 0) if probability < 0.5 else max(score, 0) if probability > 0.5 else score

    def shortfall(self, probability: float) -> str | None:
        """Why this quantile cannot be given, if it cannot."""
        tail = min(probability, 1 - probability)
        needed = math.ceil(1 / tail - 1 - 1e-6)
        if self.units >= needed:
            return None
        units = "groups" if self.grouped else "rows"
        return (
            f"Too few {units} for a bound that only {100 * tail:.6g} % of results pass: "
            f"it takes {needed} with out-of-sample predictions, and this run has {self.units}."
        )


def calibrate(
    domain: Domain,
    X: Floats,
    y: Floats,
    predicted: Floats,
    *,
    folds: Ints | None,
    groups: Ints | None,
    nonnegative: bool,
) -> Calibration:
    """From out-of-sample predictions of the rows `X`: out-of-fold ones come with their `folds`."""
    known = np.isfinite(predicted)
    if not known.any():
        return Calibration(None, np.empty(0), np.empty(0), 0, groups is not None, nonnegative)
    X, predicted, errors = X[known], predicted[known], (y - predicted)[known]
    unit = np.arange(len(X)) if groups is None else _codes(groups[known])
    units = int(unit.max()) + 1
    if folds is not None:
        blocks = _codes(folds[known])
    else:  # replicates share their error, so they must not vouch for each other
        blocks = _codes(domain.space.filled(X)) if groups is None else unit
    scale, scales = fit_error_scale(
        domain.space, X, predicted, errors, blocks % _MOST_FOLDS, units, nonnegative
    )
    order = np.argsort(errors / scales, kind="stable")
    weights = (1 / np.bincount(unit))[unit][order]
    # Each group weighs one. Without groups these are the conformal ranks i / (n + 1).
    positions = (np.cumsum(weights) - weights / 2 + 0.5) / (units + 1)
    return Calibration(scale, (errors / scales)[order], positions, units, groups is not None, nonnegative)


def _codes(values: Floats | Ints) -> Ints:
    return np.unique(values, axis=0, return_inverse=True)[1].ravel()
