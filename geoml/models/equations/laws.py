"""The two laws that can be checked by hand: a sum of terms, and a product of powers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from geoml.arrays import Floats, Ints
from geoml.evaluation.left_out import left_out_residuals
from geoml.models.base import Sample
from geoml.models.equations.stepwise import FEW_GROUPS, choose_columns, without_group_effects
from geoml.models.preprocessing import log_shift
from geoml.predictors.linear import Linear
from geoml.predictors.prepared import Encoding, Prepared, TargetScale
from geoml.predictors.standard import Standard, standardised

# The scatter's variance grows as the mean to one of these powers. The first is a constant percentage.
_VARIANCE_POWERS = (2, 1, 0)
_ZERO_OFFSET = 0.05  # of the mean result: added at the start, where a result of 0 has no logarithm
_MOST_SCORING_STEPS = 40
# These three are natural logarithms of a prediction over the mean result.
_SETTLED = 1e-6
_DIVERGED = 100
_LARGEST_LEFT_OUT = 30
FLOOR_RATIO = 10  # a new input is taken as no smaller than the least one divided by this


@dataclass(frozen=True)
class Law:
    """A line in the encoding's columns, which gives the target or, for a product, its logarithm."""

    encoding: Encoding
    line: Linear
    scale: TargetScale
    left_out: Floats

    @property
    def is_product(self) -> bool:
        return self.scale.power == 0

    @property
    def predictor(self) -> Prepared:
        return Prepared(self.encoding, self.scale, self.line)


def fit_sum(sample: Sample, most: int, floored: bool) -> Law:
    """Least squares of y = a + sum of b x, with `most` terms at most."""
    encoding = _all_terms(sample, np.full(sample.X.shape[1], np.nan))
    weights = np.ones(len(sample.y))
    encoding = _chosen_terms(encoding, sample, sample.y, weights, most)
    line, left_out = _least_squares(encoding.apply(sample.X), sample.y, weights, sample)
    scale = TargetScale(1.0, floored)
    return Law(encoding, line, scale, scale.back(left_out))


def fit_products(sample: Sample, most: int) -> Iterator[Law]:
    """A product of powers for each kind of scatter. Each fits the mean, so a zero target does no harm."""
    unit = sample.y.mean()
    y = sample.y / unit
    offered = _all_terms(sample, _log_shifts(sample))
    start = y
    powers: Sequence[int] = _VARIANCE_POWERS
    if y.min() <= 0:  # which scatter of a constant percentage cannot give
        start = y + _ZERO_OFFSET
        powers = _VARIANCE_POWERS[1:]
    for power in powers:
        encoding = _chosen_terms(offered, sample, np.log(start), start ** (2 - power), most)
        if fitted := _fisher_scoring(encoding.apply(sample.X), y, start, power, sample):
            line, left_out = fitted
            line = Linear(line.slopes, line.intercept + float(np.log(unit)))
            yield Law(
                encoding, line, TargetScale(0.0), unit * np.exp(np.minimum(left_out, _LARGEST_LEFT_OUT))
            )


def fit_log_line(sample: Sample, most: int, logged: Sequence[bool]) -> Law:
    """Least squares of ln y, which predicts the median: y = c * product of x^b and exp(b x).

    Each input is offered as its logarithm for a True in `logged`, and as it is for a False.
    """
    count = sample.X.shape[1]
    shifts = _log_shifts(sample)
    terms = {(column, log and not np.isnan(shifts[column])) for column in range(count) for log in logged}
    source, is_log = map(np.array, zip(*sorted(terms), strict=True))
    offered = _all_terms(sample, np.where(is_log, shifts[source], np.nan), source)
    y = np.log(sample.y)
    weights = np.ones(len(y))
    encoding = _chosen_terms(offered, sample, y, weights, most)
    line, left_out = _least_squares(encoding.apply(sample.X), y, weights, sample)
    return Law(encoding, line, TargetScale(0.0), np.exp(left_out))


def _log_shifts(sample: Sample) -> Floats:
    """NaN for a column that has no logarithm."""
    numbers = [level is None for level in sample.levels]
    return np.where(numbers, [log_shift(column) for column in sample.X.T], np.nan)


def _fisher_scoring(
    Z: Floats, y: Floats, mean: Floats, power: int, sample: Sample
) -> tuple[Linear, Floats] | None:
    """Fisher scoring of ln E[y] = line(Z), or None if it does not settle (McCullagh and Nelder 1989).

    Each step regresses ln m + (y - m) / m on Z with the weights m^(2 - power), where m is the last mean.
    """
    fitted = np.log(mean)
    working = fitted
    for _ in range(_MOST_SCORING_STEPS):
        weights = mean ** (2 - power)
        line, _ = _weighted_line(Z, working, weights)
        previous = fitted
        fitted = line.predict(Z)
        if np.abs(fitted).max() > _DIVERGED:
            return None
        if np.abs(fitted - previous).max() < _SETTLED:
            return _least_squares(Z, working, weights, sample)
        mean = np.exp(fitted)
        working = fitted + y / mean - 1
    return None


def _least_squares(Z: Floats, y: Floats, weights: Floats, sample: Sample) -> tuple[Linear, Floats]:
    """The line, and each row predicted without its block."""
    line, root = _weighted_line(Z, y, weights)
    scale = np.sqrt(weights)
    return line, y - left_out_residuals(root, (y - line.predict(Z)) * scale, sample.blocks) / scale


def _weighted_line(Z: Floats, y: Floats, weights: Floats) -> tuple[Linear, Floats]:
    """The line, and the root of its hat matrix."""
    standard = Standard.of(Z)
    scale = np.sqrt(weights)
    root, triangle = np.linalg.qr(np.column_stack([np.ones(len(y)), standard.apply(Z)]) * scale[:, None])
    solution = np.linalg.lstsq(triangle, root.T @ (y * scale))[0]
    slopes = solution[1:] * standard.factor
    return Linear(slopes, float(solution[0] - slopes @ standard.centre)), root


def _all_terms(sample: Sample, shifts: Floats, source: Ints | None = None) -> Encoding:
    """By default, each column of the sample once."""
    if source is None:
        source = np.arange(len(shifts))
    blank = np.full(len(shifts), np.nan)
    return Encoding(source, blank, blank, shifts, (sample.X.min(axis=0)[source] + shifts) / FLOOR_RATIO)


def _chosen_terms(offered: Encoding, sample: Sample, y: Floats, weights: Floats, most: int) -> Encoding:
    """The columns that earn their place in predicting `y`."""
    Z = offered.apply(sample.X)
    Z = Standard.of(Z).apply(Z)
    # A category seen in one block would be a term that only restates that block's result.
    usable = np.flatnonzero(
        [
            column.any() and (sample.levels[source] is None or np.ptp(sample.blocks[column > 0]) > 0)
            for column, source in zip(Z.T, offered.source, strict=True)
        ]
    )
    Z = Z[:, usable]
    y = standardised(y)[0]
    units = len(np.unique(sample.blocks))
    if sample.grouped and units < FEW_GROUPS:
        units = max(units, len(np.unique(Z, axis=0)))
        Z, y = without_group_effects(Z, y, sample.blocks)
    kept = usable[choose_columns(Z, y, weights, units, most)]
    return Encoding(
        offered.source[kept],
        offered.level[kept],
        offered.fill[kept],
        offered.log_shift[kept],
        offered.log_floor[kept],
    )
