"""How large a model's error is expected to be at a row, up to a constant factor.

The logarithm of the scale is linear in a few clues. Their slopes come from a gamma regression of
the absolute out-of-sample errors, and are shrunk to zero unless the table gives evidence for them.
"""

from dataclasses import dataclass

import numpy as np

from geoml.arrays import Floats, Ints
from geoml.evaluation.space import Space, nearest_rows, sample_rows
from geoml.plain import Plain
from geoml.predictors.base import in_blocks

_MOST_REFERENCES = 1500
_NEIGHBOURS = 10
_PRIOR_ROWS = 3  # of average error, added to the neighbours
_PRIOR_SD = 0.25  # of a slope, in log scale per standard deviation of its clue
_OUTLIER = 5.0  # an error counts as at most this many times its scale


@dataclass(frozen=True, eq=False)
class ErrorScale(Plain, tag="error_scale"):
    references: Floats  # calibration rows
    errors: Floats  # their absolute errors, with a mean of 1
    least_size: float | None  # predictions count as at least this; None where they may be negative
    least_gap: float
    widest_gap: float
    low: Floats  # the range of each clue, beyond which its slope is not trusted
    high: Floats
    slopes: Floats
    intercept: float

    def at(self, space: Space, X: Floats, predicted: Floats) -> Floats:
        references = space.place(self.references)
        gap, local = in_blocks(
            lambda rows: _surroundings(space.place(rows), references, self.errors), X, references.shape[1]
        ).T
        clues = _clues(predicted, self.least_size, gap + self.least_gap, local)
        # No error was measured farther out than the widest gap, so this growth is a convention.
        beyond = 1 + 2 * np.maximum(gap - self.widest_gap, 0)
        return np.exp(np.clip(clues, self.low, self.high) @ self.slopes + self.intercept) * beyond


def fit_error_scale(
    space: Space, X: Floats, predicted: Floats, errors: Floats, folds: Ints, units: int, nonnegative: bool
) -> tuple[ErrorScale, Floats]:
    """The scale for new rows, and that of each given row as judged from the other folds.

    `units` is the number of independent rows or groups, which limits the evidence for a slope.
    """
    sizes = np.abs(errors) / np.abs(errors).mean() if errors.any() else np.ones(len(errors))
    kept = sample_rows(len(X), _MOST_REFERENCES)
    points = space.place(X)
    held_out = [folds == fold for fold in np.unique(folds)]
    surroundings = np.ones((len(X), 2))
    for held in held_out:
        if len(others := kept[~held[kept]]):
            surroundings[held] = _surroundings(points[held], points[others], sizes[others])
    gap, local = surroundings.T
    least_size = 0.05 * float(np.abs(predicted).mean()) + 1e-300 if nonnegative else None
    least_gap = 0.5 * float(gap.mean()) + 1e-6
    clues = _clues(predicted, least_size, gap + least_gap, local)
    low, high = clues.min(axis=0), clues.max(axis=0)
    scales = np.ones(len(X))
    for held in held_out:
        slopes = _fit_slopes(clues[~held], sizes[~held], units / len(X))
        scales[held] = np.exp((clues[held] - clues.mean(axis=0)) @ slopes)
    slopes = _fit_slopes(clues, sizes, units / len(X))
    intercept = -float(clues.mean(axis=0) @ slopes)
    scale = ErrorScale(
        X[kept], sizes[kept], least_size, least_gap, float(gap.max()), low, high, slopes, intercept
    )
    return scale, scales


def _surroundings(points: Floats, references: Floats, errors: Floats) -> Floats:
    """For each point, the distance to the nearest few references and the usual error around it."""
    gaps, positions = nearest_rows(points, references, _NEIGHBOURS)
    local = (errors[positions].sum(axis=1) + _PRIOR_ROWS) / (positions.shape[1] + _PRIOR_ROWS)
    return np.column_stack([gaps[:, :3].mean(axis=1), local])


def _clues(predicted: Floats, least_size: float | None, gap: Floats, local: Floats) -> Floats:
    size = predicted if least_size is None else np.log(np.maximum(predicted, least_size))
    return np.column_stack([size, np.log(gap), np.log(local)])


def _fit_slopes(clues: Floats, sizes: Floats, row_worth: float) -> Floats:
    """Only the first clue, the size of the prediction, may lower the scale as it rises."""
    slopes = np.zeros(clues.shape[1])
    if len(sizes) < 10 or not sizes.any():
        return slopes
    spread = clues.std(axis=0)
    used = spread > 1e-9 * np.abs(clues).max(axis=0)
    while used.any():
        standard = (clues - clues.mean(axis=0))[:, used] / spread[used]
        slopes[used] = _gamma_regression(standard, sizes, row_worth) / spread[used]
        backwards = np.append(False, slopes[1:] < 0)
        if not backwards.any():
            break
        slopes[backwards], used[backwards] = 0, False
    return slopes


def _gamma_regression(clues: Floats, sizes: Floats, row_worth: float) -> Floats:
    """Slopes of log E(size) on centred clues, by Fisher scoring, then shrunk as by James and Stein."""
    information = row_worth * clues.T @ clues
    inverse = np.linalg.inv(information + np.eye(clues.shape[1]) / _PRIOR_SD**2)
    slopes, level = np.zeros(clues.shape[1]), np.log(sizes.mean())
    for _ in range(12):
        excess = np.minimum(sizes / np.exp(level + clues @ slopes), _OUTLIER) - 1
        level += 0.7 * excess.mean()
        slopes += 0.7 * inverse @ (row_worth * clues.T @ excess - slopes / _PRIOR_SD**2)
    evidence = float(slopes @ information @ slopes) / max(float(excess.var()), 1e-12)
    return slopes * max(0.0, 1 - (len(slopes) + 1) / max(evidence, 1e-12))
