"""A small exact Gaussian process, for a search that needs to know how sure a prediction is.

Tuning fits it to the candidates tried so far. The model is

    y_i = level + f(x_i) + e_i,   cov(f(a), f(b)) = signal k(|stretch (a - b)|),   var(e_i) = noise,

with k the Matern 5/2 correlation and `level` the mean of y. Equation numbers are those of
Rasmussen and Williams (2006), Gaussian Processes for Machine Learning.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from geoml.arrays import Floats
from geoml.predictors.distances import squared_distances
from geoml.predictors.kernel import correlation

_SIGNAL_TO_NOISE = np.logspace(-1, 6, 29)  # the ratios of variances that are tried
_LEAST_NOISE = 1e-150  # keeps the logarithm finite for a constant target
_LEAST_VARIANCE_SHARE = 1e-12  # of the signal; below it a variance is rounding


@dataclass(frozen=True, eq=False)
class GaussianProcess:
    """The posterior. K is the covariance of the fitted rows, their noise included."""

    stretch: Floats  # the inverse length scale of each coordinate
    points: Floats  # the fitted rows, not stretched
    level: float
    signal: float  # variances
    noise: float
    whitener: Floats  # W, with W W' = K^-1
    weights: Floats  # K^-1 (y - level)

    def predict(self, points: Floats) -> tuple[Floats, Floats]:
        """The mean of level + f at each point, and its standard deviation, without noise.

        With c the prior covariance of a point with the fitted rows, the mean is level + c' K^-1 (y - level)
        and the variance is signal - c' K^-1 c (2.25 and 2.26).
        """
        cross = self._prior_covariance(points, self.points)
        variance = self.signal - ((cross @ self.whitener) ** 2).sum(axis=1)
        variance = np.maximum(variance, _LEAST_VARIANCE_SHARE * self.signal)
        return self.level + cross @ self.weights, np.sqrt(variance)

    def covariance(self, first: Floats, second: Floats) -> Floats:
        """The posterior covariance of f between two sets of points: the prior's less c' K^-1 c (2.24)."""
        solved = self._prior_covariance(first, self.points) @ self.whitener @ self.whitener.T
        return self._prior_covariance(first, second) - solved @ self._prior_covariance(self.points, second)

    def _prior_covariance(self, first: Floats, second: Floats) -> Floats:
        return self.signal * _matern(first * self.stretch, second * self.stretch)


def fit_gaussian_process(
    points: Floats,
    y: Floats,
    stretches: Floats,
    penalties: Floats | float = 0.0,
) -> GaussianProcess:
    """The process with the greatest marginal likelihood, among the rows of `stretches` and all noise levels.

    `penalties` is the negative logarithm of a prior on each stretch.
    """
    level = float(y.mean())
    residuals = y - level
    trials = (
        _try_stretch(points, residuals, stretch, penalty)
        for stretch, penalty in zip(stretches, np.broadcast_to(penalties, len(stretches)), strict=True)
    )
    best = min(trials, key=lambda trial: trial.loss)
    weights = best.whitener @ (residuals @ best.whitener)
    return GaussianProcess(
        stretch=best.stretch,
        points=points,
        level=level,
        signal=best.signal,
        noise=best.noise,
        whitener=best.whitener,
        weights=weights,
    )


class _Trial(NamedTuple):
    loss: float
    stretch: Floats
    signal: float
    noise: float
    whitener: Floats


def _try_stretch(points: Floats, residuals: Floats, stretch: Floats, penalty: float) -> _Trial:
    """The likeliest signal and noise for one stretch, from a single eigendecomposition.

    The rows have the covariance noise (I + ratio C), where C = V diag(l) V' holds the correlations.
    For each ratio the likeliest noise is mean((V' r)^2 / (1 + ratio l)), and
    the negative log likelihood (2.30) is then n (ln noise + mean ln(1 + ratio l)) / 2 plus a constant.
    """
    stretched = points * stretch
    eigenvalues, eigenvectors = np.linalg.eigh(_matern(stretched, stretched))
    spectra = 1 + _SIGNAL_TO_NOISE[:, None] * np.maximum(eigenvalues, 0)
    noises = ((residuals @ eigenvectors) ** 2 / spectra).mean(axis=1) + _LEAST_NOISE
    losses = len(residuals) / 2 * (np.log(noises) + np.log(spectra).mean(axis=1))
    best = int(losses.argmin())
    return _Trial(
        loss=float(losses[best] + penalty),
        stretch=stretch,
        signal=float(noises[best] * _SIGNAL_TO_NOISE[best]),
        noise=float(noises[best]),
        whitener=eigenvectors / np.sqrt(spectra[best] * noises[best]),
    )


def _matern(first: Floats, second: Floats) -> Floats:
    return correlation("matern52", squared_distances(first, second))[0]
