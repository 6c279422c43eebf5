"""Cross-conformal quantiles of a new result, from signed out-of-sample errors over their expected size."""

import math
from dataclasses import dataclass, replace

import numpy as np

from geoml.arrays import Floats, Ints
from geoml.evaluation.error_scale import ErrorScale, Forecast, fit_error_scale
from geoml.evaluation.space import Space
from geoml.records import Record

_MOST_FOLDS = 10


def tails(level: float) -> tuple[float, float]:
    """The probabilities at the ends of a central interval."""
    return (1 - level) / 2, (1 + level) / 2


@dataclass(frozen=True, eq=False)
class Ranks(Record, tag="ranks"):
    scores: Floats  # rising
    positions: Floats  # the probability that a new score falls below each

    @classmethod
    def of(cls, scores: Floats, weights: Floats) -> "Ranks":
        """With weights of 1, the positions are the conformal i / (n + 1)."""
        order = np.argsort(scores, kind="stable")
        return cls(
            scores[order], (np.cumsum(weights[order]) - weights[order] / 2 + 0.5) / (weights.sum() + 1)
        )

    def at(self, probability: float) -> float:
        return float(np.interp(probability, self.positions, self.scores))


@dataclass(frozen=True, eq=False)
class Calibration(Record, tag="calibration"):
    """A score is (measured - predicted) / scale."""

    scale: ErrorScale | None  # None without any out-of-sample prediction
    signed: Ranks
    absolute: Ranks
    units: int  # rows, or groups
    grouped: bool
    nonnegative: bool

    def scales(self, space: Space, forecast: Forecast) -> Floats:
        return np.ones(len(forecast.X)) if self.scale is None else self.scale.at(space, forecast)

    def quantile(self, predicted: Floats, scales: Floats, probability: float) -> Floats:
        """What a new result falls below with this probability; NaN where the rows are too few."""
        return self.floored(predicted + self.score(probability) * scales, predicted)

    def interval(self, predicted: Floats, scales: Floats, level: float) -> Floats:
        """The lower and the upper ends, as two rows; NaN where the rows are too few."""
        ends = np.array([self.score(probability) for probability in tails(level)])
        if np.isnan(ends).any() and not self.shortfall(tails(level)[0]):
            ends = self.absolute.at(level) * np.array([-1, 1])
        return self.floored(predicted + ends[:, None] * scales, predicted)

    def score(self, probability: float) -> float:
        """The quantile of the scores. A bias may widen one side, but never takes it past the prediction."""
        if self.shortfall(probability, one_sided=True):
            return math.nan
        score = self.signed.at(probability)
        return min(score, 0) if probability < 0.5 else max(score, 0) if probability > 0.5 else score

    def floored(self, values: Floats, predicted: Floats) -> Floats:
        """No bound is negative for a target that never is, unless the prediction itself is."""
        return np.maximum(values, np.minimum(predicted, 0)) if self.nonnegative else values

    def shortfall(self, probability: float, one_sided: bool = False) -> str | None:
        """Why an interval cannot end at this probability, or a one-sided value be given at it.

        An interval takes half the rows, because the errors of both sides can be pooled for it.
        """
        missed = min(probability, 1 - probability) * (1 if one_sided else 2)
        needed = max(1, math.ceil(1 / max(missed, 1e-17) - 1 - 1e-6))
        if self.units >= needed:
            return None
        units = "groups" if self.grouped else "rows"
        wanted = f"a {100 * (1 - missed):.8g} % {'one-sided bound' if one_sided else 'interval'}"
        return (
            f"Too few {units} for {wanted}: it takes {needed} with out-of-sample predictions, "
            f"and this run has {self.units}."
        )


def calibrate(
    space: Space, forecast: Forecast, y: Floats, *, folds: Ints | None, groups: Ints | None, nonnegative: bool
) -> Calibration:
    """From out-of-sample predictions: out-of-fold ones come with their `folds`."""
    known, grouped = np.isfinite(forecast.predicted), groups is not None
    if not known.any():
        nothing = Ranks(np.empty(0), np.empty(0))
        return Calibration(None, nothing, nothing, 0, grouped, nonnegative)
    X, predicted, disagreement = forecast
    forecast = Forecast(X[known], predicted[known], None if disagreement is None else disagreement[known])
    errors = y[known] - forecast.predicted
    unit = np.arange(len(errors)) if groups is None else _codes(groups[known])
    units = int(unit.max()) + 1
    if folds is not None:
        blocks = _codes(folds[known])
    else:  # replicates share their error, so they must not vouch for each other
        blocks = unit if grouped else _codes(space.filled(forecast.X))
    scale, scales = fit_error_scale(space, forecast, errors, blocks % _MOST_FOLDS, units, nonnegative)
    scores, weights = errors / scales, (1 / np.bincount(unit))[unit]  # each group weighs 1
    signed = _steadied(Ranks.of(scores, weights), scores, weights, units)
    return Calibration(scale, signed, Ranks.of(np.abs(scores), weights), units, grouped, nonnegative)


def _steadied(ranks: Ranks, scores: Floats, weights: Floats, units: int) -> Ranks:
    """Towards Student's prediction bounds, as far as the scores look normal.

    A tail quantile of a small table rests on two or three rows; a mean and a variance rest on all.
    """
    from scipy.special import expit, stdtrit

    mean = np.average(scores, weights=weights)
    spread = np.sqrt(np.average((scores - mean) ** 2, weights=weights))
    if units < 3 or not spread > 0:
        return ranks
    skewness, kurtosis = (np.average(((scores - mean) / spread) ** k, weights=weights) for k in (3, 4))
    jarque_bera = len(scores) / 6 * (skewness**2 + (kurtosis - 3) ** 2 / 4)
    # Schwarz's odds for the normal law against one with two more parameters, from prior odds of 1 to e.
    normal = expit(np.log(units) - jarque_bera / 2 - 1)
    student = mean + spread * np.sqrt(units / (units - 1)) * stdtrit(units - 1, ranks.positions)
    return replace(ranks, scores=normal * student + (1 - normal) * ranks.scores)


def _codes(values: Floats | Ints) -> Ints:
    return np.unique(values, axis=0, return_inverse=True)[1].ravel()
