"""A second opinion on any model: a Gaussian process on the training rows, which knows what it does not know.

The calibration says how large errors are at rows like those tested. It cannot say which part of an
error is the model's, which a search can exploit, nor how that part varies from setting to setting.
"""

from dataclasses import dataclass

import numpy as np

from geoml.arrays import Floats, Ints, sample_rows
from geoml.evaluation.space import Space
from geoml.predictors.base import Predictor
from geoml.predictors.kernel import correlation, squared_distances

_LENGTHS = (0.5, 1.0, 2.0, 4.0, 8.0)  # in ranges of the most influential input
_SIGNAL_TO_NOISE = np.logspace(-1, 6, 29)
_LEAST_RELEVANCE = 0.05
_SKEWED = 0.4  # a median below this share of the range


@dataclass(frozen=True, eq=False)
class ReferenceGP:
    space: Space
    stretch: Floats  # of each coordinate
    points: Floats
    whitener: Floats  # W, with W W' the inverse of the rows' covariance
    weights: Floats
    level: float
    signal: float  # variances; that of the noise is at a scale of 1
    noise: float
    left_out_error: float  # the mean square, at a scale of 1

    def opinion(self, X: Floats) -> tuple[Floats, Floats]:
        """The mean at each row, and its standard deviation."""
        cross = self._covariance(self.place(X), self.points)
        variance = self.signal - ((cross @ self.whitener) ** 2).sum(axis=1)
        return self.level + cross @ self.weights, np.sqrt(np.maximum(variance, 1e-12 * self.signal))

    def errors(self, X: Floats, count: int) -> Floats:
        """(count, rows): ways in which the mean may be wrong at these rows, all at once."""
        points = self.place(X)
        explained = self._covariance(points, self.points) @ self.whitener
        variances, shapes = np.linalg.eigh(self._covariance(points, points) - explained @ explained.T)
        draws = np.random.default_rng(0).standard_normal((count // 2, len(X)))
        half = (draws * np.sqrt(np.maximum(variances, 0))) @ shapes.T
        return np.vstack([half, -half])

    def fold_errors(self, folds: Ints) -> Floats:
        """The error at each of its rows, had that row's fold been left out."""
        errors = np.empty(len(folds))
        for fold in np.unique(folds):
            held = folds == fold
            errors[held] = np.linalg.solve(self.whitener[held] @ self.whitener[held].T, self.weights[held])
        return errors

    def place(self, X: Floats) -> Floats:
        return _coordinates(self.space, X) * self.stretch

    def _covariance(self, first: Floats, second: Floats) -> Floats:
        return self.signal * _kernel(first, second)


def fit_referee(space: Space, model: Predictor, X: Floats, y: Floats, scales: Floats) -> ReferenceGP:
    """Noise is in proportion to `scales`. One length and the noise are fitted by marginal likelihood."""
    relevance = _relevance(space, model, X[sample_rows(len(X), 100)])
    points, level = _coordinates(space, X) * relevance, float(y.mean())
    centred = (y - level) / scales
    best = None
    for length in _LENGTHS:
        values, vectors = np.linalg.eigh(_kernel(points / length, points / length) / np.outer(scales, scales))
        spectra = 1 + _SIGNAL_TO_NOISE[:, None] * np.maximum(values, 0)
        noises = ((centred @ vectors) ** 2 / spectra).mean(axis=1) + 1e-150
        losses = np.log(noises) + np.log(spectra).mean(axis=1)
        ratio = int(losses.argmin())
        if best is None or losses[ratio] < best[0]:
            best = (
                losses[ratio],
                length,
                ratio,
                noises[ratio],
                vectors / np.sqrt(spectra[ratio] * noises[ratio]),
            )
    assert best is not None
    _, length, ratio, noise, root = best
    solved = root @ (centred @ root)
    return ReferenceGP(
        space,
        relevance / length,
        points / length,
        whitener=root / scales[:, None],
        weights=solved / scales,
        level=level,
        signal=float(noise * _SIGNAL_TO_NOISE[ratio]),
        noise=float(noise),
        left_out_error=float(np.mean((solved / (root**2).sum(axis=1)) ** 2)),
    )


def _coordinates(space: Space, X: Floats) -> Floats:
    """An input tested mostly at its low end, as ages are, acts on a logarithmic scale."""
    skewed = ~space.categorical & (space.low > 0) & (space.high > 5 * space.low)
    skewed &= (space.typical - space.low) / space.span < _SKEWED
    low, high, spread = space.low[skewed], space.high[skewed], space.filled(X)
    spread[:, skewed] = low + (high - low) * np.log(spread[:, skewed].clip(low) / low) / np.log(high / low)
    return space.place(spread)


def _kernel(first: Floats, second: Floats) -> Floats:
    return correlation("matern52", squared_distances(first, second))[0]


def _relevance(space: Space, model: Predictor, X: Floats) -> Floats:
    """For each coordinate, how far the model moves when its input is shuffled, against the most it does."""
    shuffled = np.repeat(X[None], X.shape[1] + 1, axis=0)
    order = np.random.default_rng(0).permutation(len(X))
    for index in range(X.shape[1]):
        shuffled[index, :, index] = X[order, index]
    predicted = model.predict(np.concatenate(shuffled)).reshape(len(shuffled), -1)
    moves = np.sqrt((np.nan_to_num(predicted[:-1] - predicted[-1], posinf=0, neginf=0) ** 2).mean(axis=1))
    relevance = np.maximum(moves / moves.max(), _LEAST_RELEVANCE) if moves.any() else np.ones(len(moves))
    # A weak input may still bend sharply, so it is given only the root of its weakness.
    return np.sqrt(relevance)[space.owners]
