"""How large a model's error is expected to be at a row, up to a constant factor.

The logarithm of the scale is linear in four clues: the size of the prediction, the distance to the
nearest rows, the errors made around there, and the disagreement of an ensemble's members. Their slopes
come from a gamma regression of the absolute out-of-sample errors, and are 0 without evidence for them.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from geoml.arrays import Floats, Ints, sample_rows
from geoml.evaluation.space import Space
from geoml.predictors.base import in_blocks
from geoml.predictors.neighbours import nearest_rows
from geoml.records import Record

_MOST_REFERENCES = 1500
_NEIGHBOURS = 20
_PRIOR_WEIGHT = 3  # of the average error, among the neighbours' weights of up to 1 each
_PRIOR_SD = 0.25  # of a slope, in log scale per standard deviation of its clue
_OUTLIER = 5.0  # an error counts as at most this many times its scale
# The t value that each clue needs. Scatter that grows with the result is so common that it needs less.
_EVIDENCE = np.array([1.4, 2.0, 2.0, 2.0])
_GROWTH = 3.0  # of the scale, for each range of an input beyond the data


class Forecast(NamedTuple):
    """Rows, and what a model says of them."""

    X: Floats
    predicted: Floats
    disagreement: Floats | None = None  # the standard deviation of an ensemble's members


@dataclass(frozen=True, eq=False)
class ErrorScale(Record, tag="error_scale"):
    references: Floats  # calibration rows
    errors: Floats  # their absolute errors, with a mean of 1
    nonnegative: bool
    floors: Floats  # keep each clue's logarithm finite
    low: Floats  # the range of each clue, beyond which its slope is not trusted
    high: Floats
    centre: Floats
    slopes: Floats
    widest_gap: float

    def at(self, space: Space, forecast: Forecast) -> Floats:
        references = space.place(self.references)

        def measure(rows: Floats) -> Floats:
            numbers = space.numbers(rows)
            past_range = np.linalg.norm(numbers - numbers.clip(0, 1), axis=1)
            return np.column_stack([_surroundings(space.place(rows), references, self.errors), past_range])

        gap, local, past_range = in_blocks(measure, forecast.X, references.shape[1]).T
        clues = _logarithms(_clues(forecast, gap, local), self.floors, self.nonnegative)
        # No error was measured beyond the data, so this growth is a convention.
        growth = np.hypot(1, _GROWTH * np.maximum(gap - self.widest_gap, past_range))
        if self.nonnegative:  # far above every result, an error is at least in proportion
            growth *= np.maximum(1, np.exp(clues[:, 0] - self.high[0]) / 2)
        return np.exp((clues.clip(self.low, self.high) - self.centre) @ self.slopes) * growth


def fit_error_scale(
    space: Space, forecast: Forecast, errors: Floats, folds: Ints, units: int, nonnegative: bool
) -> tuple[ErrorScale, Floats]:
    """The scale for new rows, and that of each given row as judged from the other folds.

    `units` is the number of independent rows or groups, which limits the evidence for a slope.
    """
    count = len(errors)
    sizes = np.abs(errors) / np.abs(errors).mean() if errors.any() else np.ones(count)
    points, kept = space.place(forecast.X), sample_rows(count, _MOST_REFERENCES)
    held_out = [folds == fold for fold in np.unique(folds)]
    surroundings = np.ones((count, 2))
    for held in held_out:
        if len(others := kept[~held[kept]]):
            surroundings[held] = _surroundings(points[held], points[others], sizes[others])
    gap, local = surroundings.T
    clues = _clues(forecast, gap, local)
    floors = np.abs(clues).mean(axis=0) * [0.05, 0.5, 0, 0.5] + [1e-300, 1e-6, 0, 1e-300]
    clues = _logarithms(clues, floors, nonnegative)
    low, high, centre = clues.min(axis=0), clues.max(axis=0), clues.mean(axis=0)
    scales = np.ones(count)
    for held in held_out:
        scales[held] = np.exp((clues[held] - centre) @ _fit_slopes(clues[~held], sizes[~held], units / count))
    slopes, references = _fit_slopes(clues, sizes, units / count), forecast.X[kept]
    scale = ErrorScale(references, sizes[kept], nonnegative, floors, low, high, centre, slopes, gap.max())
    return scale, scales


def _surroundings(points: Floats, references: Floats, errors: Floats) -> Floats:
    """For each point, the distance to the nearest few references and the usual error around it."""
    gaps, positions = nearest_rows(points, references, _NEIGHBOURS)
    # Weights fade to nothing at the last neighbour, so that the scale has no steps for a search to find.
    weights = (1 - (gaps / (gaps[:, -1:] + 1e-6)) ** 2) ** 2
    local = ((weights * errors[positions]).sum(axis=1) + _PRIOR_WEIGHT) / (
        weights.sum(axis=1) + _PRIOR_WEIGHT
    )
    return np.column_stack([gaps[:, :3].mean(axis=1), local])


def _clues(forecast: Forecast, gap: Floats, local: Floats) -> Floats:
    disagreement = np.zeros(len(gap)) if forecast.disagreement is None else forecast.disagreement
    return np.column_stack([forecast.predicted, gap, local, disagreement])


def _logarithms(clues: Floats, floors: Floats, nonnegative: bool) -> Floats:
    size = np.log(np.maximum(clues[:, 0], floors[0])) if nonnegative else clues[:, 0]
    return np.column_stack([size, np.log(clues[:, 1:] + floors[1:])])


def _fit_slopes(clues: Floats, sizes: Floats, row_worth: float) -> Floats:
    """The weakest clue is dropped until all have their evidence; then each is shrunk by what it needed."""
    slopes = np.zeros(clues.shape[1])
    if len(sizes) < 10 or not sizes.any():
        return slopes
    spread = clues.std(axis=0)
    used = np.flatnonzero(spread > 1e-9 * np.abs(clues).max(axis=0))
    while len(used):
        fitted, t = _gamma_regression((clues - clues.mean(axis=0))[:, used] / spread[used], sizes, row_worth)
        # Only the size of the prediction may lower the scale as it rises.
        strength = np.where(used == 0, np.abs(t), t) / _EVIDENCE[used]
        if strength.min() > 1:
            slopes[used] = fitted / spread[used] * (1 - strength**-2)
            break
        used = np.delete(used, strength.argmin())
    return slopes


def _gamma_regression(clues: Floats, sizes: Floats, row_worth: float) -> tuple[Floats, Floats]:
    """Slopes of log E(size) on standardised clues, by damped Fisher scoring, and their t values."""
    inverse = np.linalg.inv(row_worth * clues.T @ clues + np.eye(clues.shape[1]) / _PRIOR_SD**2)
    slopes, level = np.zeros(clues.shape[1]), np.log(sizes.mean())
    for _ in range(12):
        excess = np.minimum(sizes / np.exp(level + clues @ slopes), _OUTLIER) - 1
        level += 0.7 * excess.mean()
        slopes += 0.7 * inverse @ (row_worth * clues.T @ excess - slopes / _PRIOR_SD**2)
    return slopes, slopes / np.sqrt(np.diag(inverse) * (excess.var() + 1e-12))
