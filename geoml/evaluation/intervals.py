"""Cross-conformal quantiles of a new result, from signed out-of-sample errors over their expected size.

    bound(p) = predicted + score(p) * scale

`scale` is the size of error expected at the row (`error_scale`), and `score(p)` is the quantile p of
(measured - predicted) / scale among rows that the model was not fitted to (Vovk 2015).
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from geoml.arrays import Floats, Ints
from geoml.errors import UserError
from geoml.evaluation.blanks import BlankWidening
from geoml.evaluation.error_scale import ErrorScale, Forecast, fit_error_scale
from geoml.evaluation.space import Space
from geoml.records import Record

_MOST_FOLDS = 10
_LEAST_GROUPS = 2  # Student's t needs one degree of freedom
_GROUPS_IN_A_TAIL = 3  # the fewest beyond a bound, for the ranks alone to place it
_LEAST_UNITS_FOR_SHAPE = 3  # with fewer there is no skewness to judge
_SCORES_IN_A_TAIL = 2  # the fewest beyond a bound, for a third of the rows to place it
_LEAST_THIRD = 39  # rows or groups, which put two scores beyond a 5 % bound
_POOLED_WORTH = 19  # what all the scores count for against a third's own: the fewest for a 5 % bound
_ROUNDING = 1e-6  # so that 1 / (1 - 0.9) counts as 10


def tails(level: float) -> tuple[float, float]:
    """The probabilities at the ends of a central interval."""
    return (1 - level) / 2, (1 + level) / 2


@dataclass(frozen=True, eq=False)
class Ranks(Record, tag="ranks"):
    """The distribution of a new score, as the known ones show it."""

    scores: Floats  # rising
    positions: Floats  # the probability that a new score falls below each

    @classmethod
    def of(cls, scores: Floats, weights: Floats) -> "Ranks":
        """position = (weight below + half its own + 1/2) / (all the weight + 1).

        A new score is as likely to fall in any of the n + 1 gaps between n others, so with weights of 1
        the i-th stands at i / (n + 1). Taking i / n would leave nothing beyond the largest.
        """
        order = np.argsort(scores, kind="stable")
        weight_below = np.cumsum(weights[order]) - weights[order] / 2
        return cls(scores[order], (weight_below + 0.5) / (weights.sum() + 1))

    def at(self, probability: float) -> float:
        return float(np.interp(probability, self.positions, self.scores))


@dataclass(frozen=True, eq=False)
class Third(Record, tag="third"):
    """The rows with the lowest, the middle or the highest predictions."""

    predicted: float  # their median
    ranks: Ranks
    units: float

    def shift(self, pooled: Ranks, probability: float) -> float:
        """n / (n + 19) * (its own quantile - that of all rows), as far out as its own ranks reach."""
        reach = _SCORES_IN_A_TAIL / (self.units + 1)
        probability = float(np.clip(probability, reach, 1 - reach))
        trust = self.units / (self.units + _POOLED_WORTH)
        return trust * (self.ranks.at(probability) - pooled.at(probability))


@dataclass(frozen=True, eq=False)
class Calibration(Record, tag="calibration"):
    """A score is (measured - predicted) / scale."""

    scale: ErrorScale | None  # None without any out-of-sample prediction
    signed: Ranks
    absolute: Ranks
    units: int  # rows, or groups
    grouped: bool
    nonnegative: bool
    # The root mean square score, with each group counted alike. None where the ranks alone give the bounds.
    group_rms: float | None = None
    thirds: tuple[Third, ...] = ()  # none on a short table
    # The share of an error's variance that is left in the mean of many results. Format 1 did not record it.
    lasting_share: float | None = None
    blanks: BlankWidening | None = None  # where blanks are filled in. `scales` leaves its factor out

    def widening(self, X: Floats) -> Floats:
        """The factor on each row's scale for the inputs that it lacks."""
        return self.blanks.factor(X) if self.blanks else np.ones(len(X))

    def scales(self, space: Space, forecast: Forecast) -> Floats:
        if self.scale is None:
            return np.ones(len(forecast.X))
        return self.scale.at(space, forecast)

    def bound(self, predicted: Floats, offsets: Floats) -> Floats:
        """The values that lie `offsets`, each a score times a scale, from the predictions."""
        return self.floored(predicted + offsets, predicted)

    def quantile(self, predicted: Floats, scales: Floats, probability: float) -> Floats:
        """What a new result falls below with this probability; NaN where the rows are too few."""
        return self.bound(predicted, self.row_scores(predicted, probability) * scales)

    def mean_share(self, X: Floats, predicted: Floats) -> Floats:
        """At each row, the SD of the error of a mean over that of one result."""
        if self.lasting_share is None:
            raise UserError("This run is too old to hold what a bound of the mean needs. Run its spec again.")
        return np.full(len(X), np.sqrt(self.lasting_share))

    def mean_quantile(self, X: Floats, predicted: Floats, scales: Floats, probability: float) -> Floats:
        """What the mean of many new results at each row falls below with this probability."""
        return self.quantile(predicted, scales * self.mean_share(X, predicted), probability)

    def interval(self, predicted: Floats, scales: Floats, level: float) -> Floats:
        """The lower and the upper ends, as two rows; NaN where the rows are too few.

        Where there are too few for each side alone, the errors of both are pooled: +/- the quantile
        `level` of the absolute scores.
        """
        ends = np.array([self.row_scores(predicted, probability) for probability in tails(level)])
        tail = tails(level)[0]
        if self.shortfall(tail, one_sided=True) and not self.shortfall(tail):
            ends = self.absolute.at(level) * np.array([[-1], [1]])
        return self.bound(predicted, ends * scales)

    def row_scores(self, predicted: Floats, probability: float) -> Floats:
        """`score`, moved towards that of the rows with like predictions (Boström and Johansson 2020).

        One scale cannot follow errors whose shape changes: the lowest predictions of a permeability err
        upwards, and the highest downwards. The shift runs straight between the thirds, without steps.
        """
        score = self.score(probability)
        if not self.thirds:
            return np.full(len(predicted), score)
        shifts = [third.shift(self.signed, probability) for third in self.thirds]
        scores = score + np.interp(predicted, [third.predicted for third in self.thirds], shifts)
        if probability == 0.5:
            return scores
        return np.minimum(scores, 0) if probability < 0.5 else np.maximum(scores, 0)

    def score(self, probability: float) -> float:
        """The quantile of the scores. A bias may widen one side, but never takes it past the prediction."""
        if self.shortfall(probability, one_sided=True):
            return math.nan
        # The ranks of n units reach to n / (n + 1). Beyond it lie only the oddest rows of one group.
        reach = 1 / (self.units + 1)
        ranked = self.signed.at(float(np.clip(probability, reach, 1 - reach)))
        if probability < 0.5:
            return min(ranked, -self._least_margin(probability))
        if probability > 0.5:
            return max(ranked, self._least_margin(1 - probability))
        return ranked

    def _least_margin(self, tail: float) -> float:
        """Student's bound for a new group, where few groups lie in the tail: t(1 - tail, G - 1) * rms.

        Take G groups of one normal result each, with the sample SD s. A new result lies within
        t * s * sqrt(1 + 1/G) of their mean. Predicting each from the others gives errors whose mean
        square is s^2 * G / (G - 1), a little above s^2 * (1 + 1/G), so t * rms holds. More results in a
        group only steady the rms, so G - 1 is the fewest degrees of freedom that it can have.
        """
        if self.group_rms is None or tail * (self.units + 1) >= _GROUPS_IN_A_TAIL:
            return 0.0
        from scipy.special import stdtrit

        return float(stdtrit(self.units - 1, 1 - tail)) * self.group_rms

    def floored(self, values: Floats, predicted: Floats) -> Floats:
        """No bound is negative for a target that never is, unless the prediction itself is."""
        if not self.nonnegative:
            return values
        return np.maximum(values, np.minimum(predicted, 0))

    def assumptions(self, probability: float) -> list[str]:
        """What a reader should know of a bound at this probability. Ranks assume no law."""
        beyond_ranks = min(probability, 1 - probability) * (self.units + 1) < 1 - _ROUNDING
        if self.group_rms is not None and self.units >= _LEAST_GROUPS and beyond_ranks:
            return [
                f"With only {self.units} groups, the bounds are at least as wide as Student's, "
                "which takes the groups' errors to be normal."
            ]
        return []

    def shortfall(self, probability: float, one_sided: bool = False) -> str | None:
        """Why an interval cannot end at this probability, or a one-sided value be given at it.

        A new score passes the largest of n with the probability 1 / (n + 1), so missing a share m takes
        n >= 1/m - 1. An interval takes half the rows, because the errors of both sides can be pooled.
        """
        tail = min(probability, 1 - probability)
        missed = tail if one_sided else 2 * tail
        needed = max(1, math.ceil(1 / max(missed, np.finfo(float).eps) - 1 - _ROUNDING))
        if self.group_rms is not None:
            needed = _LEAST_GROUPS
        if self.units >= needed:
            return None
        units = "groups" if self.grouped else "rows"
        wanted = "one-sided bound" if one_sided else "interval"
        return (
            f"Too few {units} for a {100 * (1 - missed):.8g} % {wanted}: it takes {needed} with "
            f"out-of-sample predictions, and this run has {self.units}."
        )


def calibrate(
    space: Space,
    forecast: Forecast,
    y: Floats,
    *,
    folds: Ints | None,
    groups: Ints | None,
    nonnegative: bool,
    blanks: BlankWidening | None = None,
    trended: tuple[int, ...] = (),
) -> Calibration:
    """From out-of-sample predictions: out-of-fold ones come with their `folds`.

    A row weighs 1 / the size of its group, since the next result comes from a new group, and that is no
    more likely to resemble a large one than a small one.
    """
    known = np.isfinite(forecast.predicted)
    grouped = groups is not None
    if not known.any():
        nothing = Ranks(np.empty(0), np.empty(0))
        return Calibration(None, nothing, nothing, 0, grouped, nonnegative, blanks=blanks)
    forecast = forecast.take(known)
    errors = y[known] - forecast.predicted
    if blanks:
        errors /= blanks.factor(forecast.X)
    unit_of_row = np.arange(len(errors)) if groups is None else _codes(groups[known])
    units = int(unit_of_row.max()) + 1
    if folds is not None:
        blocks = _codes(folds[known])
    elif grouped:
        blocks = unit_of_row
    else:  # replicates share their error, so they must not vouch for each other
        blocks = _codes(space.filled(forecast.X))
    scale, scales = fit_error_scale(
        space, forecast, errors, blocks % _MOST_FOLDS, units, nonnegative, trended
    )
    scores = errors / scales
    weights = 1 / np.bincount(unit_of_row)[unit_of_row]
    signed = _steadied(Ranks.of(scores, weights), scores, weights, units)
    absolute = Ranks.of(np.abs(scores), weights)
    group_rms = float(np.sqrt(np.average(scores**2, weights=weights))) if grouped else None
    # The shift between thirds may fall faster than the prediction rises, and so reverse a trend.
    thirds = () if trended else _thirds(forecast.predicted, scores, weights)
    return Calibration(scale, signed, absolute, units, grouped, nonnegative, group_rms, thirds, blanks=blanks)


def _thirds(predicted: Floats, scores: Floats, weights: Floats) -> tuple[Third, ...]:
    """Rows with equal predictions stay together. There are none unless all three are large enough."""
    cuts = np.quantile(predicted, [1 / 3, 2 / 3], weights=weights, method="inverted_cdf")
    third_of_row = np.searchsorted(cuts, predicted)
    thirds = []
    for rows in (third_of_row == number for number in range(3)):
        units = float(weights[rows].sum())
        if units < _LEAST_THIRD:
            return ()
        ranks = _steadied(Ranks.of(scores[rows], weights[rows]), scores[rows], weights[rows], round(units))
        thirds.append(Third(float(np.median(predicted[rows])), ranks, units))
    return tuple(thirds)


def _steadied(ranks: Ranks, scores: Floats, weights: Floats, units: int) -> Ranks:
    """Towards Student's prediction bounds, as far as the scores look normal.

    A tail quantile of a small table rests on two or three rows; a mean and a variance rest on all. So

        quantile = w * (mean + SD * t(position, n - 1)) + (1 - w) * ranked score

    where w is the probability of the normal law against one with a skewness and a kurtosis of its own.
    Jarque and Bera's statistic JB is about twice the log-likelihood that those two would gain, and
    Schwarz's criterion charges ln n for them. From prior odds of 1 to e, logit w = ln n - JB/2 - 1.
    """
    from scipy.special import expit, stdtrit

    mean = np.average(scores, weights=weights)
    spread = np.sqrt(np.average((scores - mean) ** 2, weights=weights))
    if units < _LEAST_UNITS_FOR_SHAPE or not spread > 0:
        return ranks
    standard = (scores - mean) / spread
    skewness = np.average(standard**3, weights=weights)
    excess_kurtosis = np.average(standard**4, weights=weights) - 3
    jarque_bera = len(scores) / 6 * (skewness**2 + excess_kurtosis**2 / 4)
    normal = expit(np.log(units) - jarque_bera / 2 - 1)
    sample_sd = spread * np.sqrt(units / (units - 1))
    student = mean + sample_sd * stdtrit(units - 1, ranks.positions)
    return replace(ranks, scores=normal * student + (1 - normal) * ranks.scores)


def _codes(values: Floats | Ints) -> Ints:
    """0, 1, 2 and so on, the same for equal values or rows."""
    return np.unique(values, axis=0, return_inverse=True)[1].ravel()
