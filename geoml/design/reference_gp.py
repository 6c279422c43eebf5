"""A second opinion on any model: a Gaussian process on the training rows, which knows what it does not know.

The calibration says how large errors are at rows like those tested. It cannot say which part of an
error is the model's, which a search can exploit, nor how that part varies from setting to setting.
"""

from dataclasses import dataclass

import numpy as np

from geoml.arrays import Floats
from geoml.evaluation.sensitivity import permutation_importance
from geoml.evaluation.space import Space
from geoml.optimizers.gaussian_process import GaussianProcess, fit_process
from geoml.predictors.base import Predictor

_LENGTHS = np.array([0.5, 1.0, 2.0, 4.0, 8.0])  # in ranges of the most influential input
_LEAST_RELEVANCE = 0.05  # an input that the model ignores may still matter
_WIDE = 5  # the highest value over the lowest
_SKEWED = 0.4  # a median below this share of the range


@dataclass(frozen=True, eq=False)
class ReferenceGP:
    space: Space
    process: GaussianProcess

    def predict(self, X: Floats) -> tuple[Floats, Floats]:
        """The mean at each row, and its standard deviation."""
        return self.process.predict(_coordinates(self.space, X))

    def draw_errors(self, X: Floats, count: int) -> Floats:
        """(count, rows): ways in which the mean may be wrong at these rows, all at once."""
        return self.process.draw_errors(_coordinates(self.space, X), count)

    def place(self, X: Floats) -> Floats:
        """Rows as points, which are the farther apart the more their results may differ."""
        return _coordinates(self.space, X) * self.process.stretch


def fit_reference(space: Space, model: Predictor, X: Floats, y: Floats, scales: Floats) -> ReferenceGP:
    """Noise is in proportion to `scales`. One length and the noise are fitted by marginal likelihood."""
    stretches = _relevance(space, model, X) / _LENGTHS[:, None]
    return ReferenceGP(space, fit_process(_coordinates(space, X), y, stretches, scales))


def _coordinates(space: Space, X: Floats) -> Floats:
    """An input tested mostly at its low end, as ages are, acts on a logarithmic scale."""
    is_wide = ~space.categorical & (space.low > 0) & (space.high > _WIDE * space.low)
    logged = is_wide & ((space.typical - space.low) / space.span < _SKEWED)
    low = space.low[logged]
    high = space.high[logged]
    values = space.filled(X)
    values[:, logged] = low + (high - low) * np.log(values[:, logged].clip(low) / low) / np.log(high / low)
    return space.place(values)


def _relevance(space: Space, model: Predictor, X: Floats) -> Floats:
    """For each coordinate, how far the model moves when its input is shuffled, against the most it does."""
    moves = permutation_importance(model.predict, X, model.predict(X), seed=0)
    known = np.isfinite(moves)  # not so where shuffling leaves an equation without a value
    relevance = np.ones(len(moves))
    if moves[known].any():
        relevance[known] = np.maximum(moves[known] / moves[known].max(), _LEAST_RELEVANCE)
    # A weak input may still bend sharply, so it is given only the root of its weakness.
    return np.sqrt(relevance)[space.owners]
