"""How large a model's error is expected to be at a row, up to a constant factor.

    ln scale = sum of slope * (covariate - its mean)

The four covariates are the size of the prediction, the distance to the nearest rows, the errors made
around there, and the disagreement of an ensemble's members. Their slopes come from a gamma regression of
the absolute out-of-sample errors, and stay at their prior without evidence. A poor scale makes intervals
too wide here and too narrow there, but leaves their average coverage to the calibration.

Under declared trends a bound must rise with the prediction, and have no other cause to move with a declared
input. So distances leave those inputs out, disagreement is not used, and the scale goes as a power b of
the prediction from 0 to 1: p - c p^b then rises wherever it is above 0, where bounds stop. For a target
that may be negative nothing stops them, so the prediction has no say.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from geoml.arrays import Floats, Ints, Mask, root_mean_square, sample_rows
from geoml.evaluation.space import Space, blanked
from geoml.predictors.base import in_blocks
from geoml.predictors.neighbours import nearest_rows
from geoml.records import Record


class _Covariate(NamedTuple):
    least_t: float  # the t value that its slope needs
    # Its logarithm has a floor of this share of its mean, plus `least_floor` in case that mean is 0.
    floor_share: float
    least_floor: float


_COVARIATES = (
    # Size. Scatter that grows with the result is so common that it needs less evidence.
    _Covariate(least_t=1.4, floor_share=0.05, least_floor=1e-300),
    # Distance, which is 0 at a replicate.
    _Covariate(least_t=2.0, floor_share=0.5, least_floor=1e-6),
    # Local error, which its prior weight keeps above 0.
    _Covariate(least_t=2.0, floor_share=0.0, least_floor=0.0),
    # Disagreement, which is 0 for a single model.
    _Covariate(least_t=2.0, floor_share=0.5, least_floor=1e-300),
)
_LEAST_T, _FLOOR_SHARES, _LEAST_FLOORS = np.array(_COVARIATES).T
_SIZE = 0  # its place among them

_MOST_REFERENCES = 1500
_NEIGHBOURS = 20  # for the local error
_CLOSEST = 3  # for the distance
_SAME_PLACE = 1e-6  # a distance
_PRIOR_WEIGHT = 3  # of the average error, among the neighbours' weights of up to 1 each
_PRIOR_SD = 0.25  # of a slope, in ln scale per standard deviation of its covariate
_GROUPED_SIZE_SLOPE = 0.5  # midway between constant scatter and a constant percentage
_OUTLIER = 5.0  # an error counts as at most this many times its scale
_LEAST_ROWS = 10  # for any slope to be fitted
_CONSTANT = 1e-9  # a covariate whose SD is a smaller share of its size does not vary
_SCORING_STEPS = 12
_DAMPING = 0.7
_LEAST_DISPERSION = 1e-12
_GROWTH = 3.0  # of the scale, for each range of an input beyond the data
_FAR_ABOVE = 2.0  # times the largest prediction seen
_NORMAL_MARGIN = 1.645  # of a 90 % interval, in standard deviations


class Forecast(NamedTuple):
    """Rows, and what a model says of them."""

    X: Floats
    predicted: Floats
    disagreement: Floats | None = None  # the standard deviation of an ensemble's members

    def take(self, rows: Mask) -> "Forecast":
        disagreement = None if self.disagreement is None else self.disagreement[rows]
        return Forecast(self.X[rows], self.predicted[rows], disagreement)


@dataclass(frozen=True, eq=False)
class PowerLimit(Record, tag="power_limit"):
    """Limits the growth of an error of ln y, where seven times the margin turns a factor of 3 into 2,000.

    Take the power law that crosses the whole range R of ln y over an input's range. At x above that range it
    has risen by R ln(x / high) / ln(high / low), and the 90 % margin need grow by no more. This matters
    for scattered results and an input that spans decades, whose largest values lie far apart.
    """

    rises: Floats  # R / ln(high / low) of each input, or 0 where the usual growth is the slower at `high`
    rate: float  # the usual growth of the margin, for each range of an input

    def excused(self, space: Space, X: Floats, runaway: Floats) -> Floats:
        """The part of each row's distance past the ranges that does not count.

        A model may itself run away faster than any power. So what it predicts beyond all of its earlier
        predictions, `runaway`, counts again.
        """
        is_limited = (self.rises > 0) & (space.high < X)
        with np.errstate(all="ignore"):
            counted = space.high + space.span * self.rises * np.log(X / space.high) / self.rate
        excess = _past_range(space, X) - _past_range(space, np.where(is_limited, counted, X))
        return np.maximum(excess - runaway / self.rate, 0)


@dataclass(frozen=True, eq=False)
class ErrorScale(Record, tag="error_scale"):
    references: Floats  # calibration rows
    errors: Floats  # their absolute errors, with a mean of 1
    nonnegative: bool
    floors: Floats  # keep each covariate's logarithm finite
    low: Floats  # the range of each covariate, beyond which its slope is not trusted
    high: Floats
    centre: Floats
    slopes: Floats
    widest_gap: float
    trended: tuple[int, ...] = ()  # the inputs that have a trend
    limit: PowerLimit | None = None

    def for_logarithms(self, space: Space, y: Floats, errors: Floats) -> "ErrorScale":
        """With a limit, if any input needs one. It goes by the prediction, and so could reverse a trend."""
        known = np.isfinite(errors)
        rate = _GROWTH * _NORMAL_MARGIN * root_mean_square(errors[known])
        with np.errstate(all="ignore"):
            rises = np.ptp(y[known]) / np.log(space.high / space.low)
            is_limited = (space.low > 0) & ~space.categorical & (rises / space.high < rate / space.span)
        if self.trended or not is_limited.any():
            return self
        return replace(self, limit=PowerLimit(np.where(is_limited, rises, 0), rate))

    def at(self, space: Space, forecast: Forecast) -> Floats:
        """The fitted scale, times sqrt(1 + (3 d)^2) at d ranges of an input beyond the data.

        That is how the standard error of a straight line grows away from its data. No error was measured
        there, so the rate is a convention. So is the last factor: for a target that is never negative,
        the error of a prediction over twice the largest seen grows in proportion to it.
        """
        references = space.place(blanked(self.references, self.trended))

        def measure(rows: Floats) -> Floats:
            points = space.place(blanked(rows, self.trended))
            surroundings = _surroundings(points, references, self.errors, self.trended)
            return np.column_stack([surroundings, _past_range(space, rows)])

        gap, local, past_range = in_blocks(measure, forecast.X, references.shape[1]).T
        covariates = _logarithms(_covariates(forecast, gap, local), self.floors, self.nonnegative)
        beyond = np.maximum(gap - self.widest_gap, past_range)
        if self.limit:
            runaway = np.abs(covariates - covariates.clip(self.low, self.high))[:, _SIZE]
            beyond -= self.limit.excused(space, forecast.X, runaway)
        growth = np.hypot(1, _GROWTH * beyond)
        if self.nonnegative:
            times_largest = np.exp(covariates[:, _SIZE] - self.high[_SIZE])
            growth *= np.maximum(1, times_largest / _FAR_ABOVE)
        return np.exp((covariates.clip(self.low, self.high) - self.centre) @ self.slopes) * growth

    def usual(self, predicted: Floats) -> Floats:
        """The scale at these predictions, inside the data, where all other covariates are at their means."""
        ones = np.ones(len(predicted))
        covariates = _covariates(Forecast(ones, predicted), ones, ones)
        size = _logarithms(covariates, self.floors, self.nonnegative).clip(self.low, self.high)[:, _SIZE]
        return np.exp((size - self.centre[_SIZE]) * self.slopes[_SIZE])


def fit_error_scale(
    space: Space,
    forecast: Forecast,
    errors: Floats,
    folds: Ints,
    units: int,
    nonnegative: bool,
    trended: tuple[int, ...] = (),
) -> tuple[ErrorScale, Floats]:
    """The scale for new rows, and that of each given row as judged from the other folds.

    A scale that had seen a row's own error would shrink that row's score, and so every interval.
    `units` is the number of independent rows or groups, which limits the evidence for a slope. Groups
    seldom give enough of it, so there the scatter of a target that is never negative is taken to grow
    as the root of the prediction until the errors say otherwise.
    """
    count = len(errors)
    sizes = np.abs(errors) / np.abs(errors).mean() if errors.any() else np.ones(count)
    points = space.place(blanked(forecast.X, trended))
    if trended:
        forecast = forecast._replace(disagreement=None)
    kept = sample_rows(count, _MOST_REFERENCES)
    held_out = [folds == fold for fold in np.unique(folds)]
    surroundings = np.ones((count, 2))
    for held in held_out:
        if len(others := kept[~held[kept]]):
            surroundings[held] = _surroundings(points[held], points[others], sizes[others], trended)
    gap, local = surroundings.T
    plain = _covariates(forecast, gap, local)
    floors = np.abs(plain).mean(axis=0) * _FLOOR_SHARES + _LEAST_FLOORS
    covariates = _logarithms(plain, floors, nonnegative)
    centre = covariates.mean(axis=0)
    prior = np.zeros(len(_COVARIATES))
    if nonnegative and units < count:
        prior[_SIZE] = _GROUPED_SIZE_SLOPE
    unexplained = sizes / np.exp((covariates - centre) @ prior)

    def slopes_from(rows: Mask) -> Floats:
        slopes = prior + _fit_slopes(covariates[rows], unexplained[rows], units / count)
        if trended:
            slopes[_SIZE] = slopes[_SIZE].clip(0, 1) if nonnegative else 0
        return slopes

    scales = np.ones(count)
    for held in held_out:
        scales[held] = np.exp((covariates[held] - centre) @ slopes_from(~held))
    scale = ErrorScale(
        references=forecast.X[kept],
        errors=sizes[kept],
        nonnegative=nonnegative,
        floors=floors,
        low=covariates.min(axis=0),
        high=covariates.max(axis=0),
        centre=centre,
        slopes=slopes_from(np.full(count, True)),
        widest_gap=gap.max(),
        trended=trended,
    )
    return scale, scales


def _past_range(space: Space, X: Floats) -> Floats:
    numbers = space.numbers(X)
    return np.asarray(np.linalg.norm(numbers - numbers.clip(0, 1), axis=1))


def _surroundings(points: Floats, references: Floats, errors: Floats, trended: tuple[int, ...]) -> Floats:
    """For each point, the mean distance to the closest references, and the usual error around it.

    local error = (sum of w * error + 3) / (sum of w + 3), with w = (1 - (distance / farthest)^2)^2.
    The 3 draws it to the average error, which is 1. Tukey's weights fade to nothing at the last
    neighbour, so that the scale has no steps for a search to find.
    """
    gaps, positions = nearest_rows(points, references, _NEIGHBOURS)
    if trended:
        # A replicate's distance is the root of a rounding error, about 1e-8, and differs from row to row.
        # Where the prediction is level, that alone would turn a bound against the trend.
        gaps[gaps < _SAME_PLACE] = 0
    farthest = gaps[:, -1:] + _SAME_PLACE
    weights = (1 - (gaps / farthest) ** 2) ** 2
    total = (weights * errors[positions]).sum(axis=1) + _PRIOR_WEIGHT
    local = total / (weights.sum(axis=1) + _PRIOR_WEIGHT)
    return np.column_stack([gaps[:, :_CLOSEST].mean(axis=1), local])


def _covariates(forecast: Forecast, gap: Floats, local: Floats) -> Floats:
    disagreement = np.zeros(len(gap)) if forecast.disagreement is None else forecast.disagreement
    return np.column_stack([forecast.predicted, gap, local, disagreement])


def _logarithms(covariates: Floats, floors: Floats, nonnegative: bool) -> Floats:
    """So that the scale is a power of each. A prediction that may be negative is left as it is."""
    size = covariates[:, _SIZE]
    if nonnegative:
        size = np.log(np.maximum(size, floors[_SIZE]))
    return np.column_stack([size, np.log(covariates[:, 1:] + floors[1:])])


def _fit_slopes(covariates: Floats, sizes: Floats, row_worth: float) -> Floats:
    """The weakest covariate is dropped until all have their t value. Then each is shrunk.

    slope = fitted * (1 - (needed / t)^2), the garrote (Breiman 1995): it starts from 0 where the
    evidence does, so that a slope found by chance stays small.
    """
    slopes = np.zeros(covariates.shape[1])
    if len(sizes) < _LEAST_ROWS or not sizes.any():
        return slopes
    spread = covariates.std(axis=0)
    centred = covariates - covariates.mean(axis=0)
    used = np.flatnonzero(spread > _CONSTANT * np.abs(covariates).max(axis=0))
    while len(used):
        fitted, t = _gamma_regression(centred[:, used] / spread[used], sizes, row_worth)
        # Only the size of the prediction may lower the scale as it rises.
        strength = np.where(used == _SIZE, np.abs(t), t) / _LEAST_T[used]
        if strength.min() > 1:
            slopes[used] = fitted / spread[used] * (1 - strength**-2)
            break
        used = np.delete(used, strength.argmin())
    return slopes


def _gamma_regression(Z: Floats, sizes: Floats, row_worth: float) -> tuple[Floats, Floats]:
    """The slopes b of ln E(size) = level + Z b, and their t values, by damped Fisher scoring.

    The gamma law suits sizes whose scatter is in proportion to their mean. With r = size / E(size) - 1,
    the score is w Z'r - b / SD^2 and the information w Z'Z + I / SD^2, where SD is that of the prior and
    w, `row_worth`, makes all the rows count as many as their groups. The variance of r is the dispersion.
    """
    count = Z.shape[1]
    covariance = np.linalg.inv(row_worth * Z.T @ Z + np.eye(count) / _PRIOR_SD**2)
    slopes = np.zeros(count)
    level = np.log(sizes.mean())
    for _ in range(_SCORING_STEPS):
        excess = np.minimum(sizes / np.exp(level + Z @ slopes), _OUTLIER) - 1
        level += _DAMPING * excess.mean()
        slopes += _DAMPING * covariance @ (row_worth * Z.T @ excess - slopes / _PRIOR_SD**2)
    dispersion = excess.var() + _LEAST_DISPERSION
    return slopes, slopes / np.sqrt(np.diag(covariance) * dispersion)
