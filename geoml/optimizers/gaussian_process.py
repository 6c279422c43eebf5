"""A small exact Gaussian process, for the searches that need to know how sure a prediction is.

Tuning fits it to the candidates tried so far, and `solve` to the training rows. The model is

    y_i = level + f(x_i) + e_i,   cov(f(a), f(b)) = signal k(|stretch (a - b)|),   var(e_i) = noise s_i^2,

with k the Matern 5/2 correlation, `level` the mean of y, and s_i a known scale of row i's noise. Equation
numbers are those of Rasmussen and Williams (2006), Gaussian Processes for Machine Learning.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from geoml.arrays import Floats, Ints
from geoml.predictors.kernel import correlation, squared_distances

_SIGNAL_TO_NOISE = np.logspace(-1, 6, 29)  # the ratios of variances that are tried
_LEAST_NOISE = 1e-150  # keeps the logarithm finite for a constant target
_LEAST_VARIANCE_SHARE = 1e-12  # of the signal; below it a variance is rounding


@dataclass(frozen=True, eq=False)
class GaussianProcess:
    """The posterior. K is the covariance of the fitted rows, their noise included."""

    stretch: Floats  # the inverse length scale of each coordinate
    points: Floats  # the fitted rows, not stretched
    level: float
    signal: float  # variances; that of the noise is at a scale of 1
    noise: float
    whitener: Floats  # W, with W W' = K^-1
    weights: Floats  # K^-1 (y - level)
    left_out_error: float  # the mean square of a row's error when it is left out, at a scale of 1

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

    def draw_errors(self, points: Floats, count: int) -> Floats:
        """(count, points): joint draws of f less its posterior mean, always the same ones.

        They come in pairs of opposite sign, so that their average is exactly zero.
        """
        variances, axes = np.linalg.eigh(self.covariance(points, points))
        draws = np.random.default_rng(0).standard_normal((count // 2, len(points)))
        half = (draws * np.sqrt(np.maximum(variances, 0))) @ axes.T
        return np.vstack([half, -half])

    def fold_errors(self, folds: Ints) -> Floats:
        """Measured less predicted at each fitted row, had its fold been left out.

        For the rows I of a fold that is ([K^-1]_II)^-1 [K^-1 (y - level)]_I, which is 5.12 for several rows.
        The level and the hyperparameters stay those of the whole fit.
        """
        errors = np.empty(len(folds))
        for fold in np.unique(folds):
            held = folds == fold
            errors[held] = np.linalg.solve(self.whitener[held] @ self.whitener[held].T, self.weights[held])
        return errors

    def _prior_covariance(self, first: Floats, second: Floats) -> Floats:
        return self.signal * _matern(first * self.stretch, second * self.stretch)


def fit_process(
    points: Floats,
    y: Floats,
    stretches: Floats,
    noise_scales: Floats | None = None,
    penalties: Floats | float = 0.0,
) -> GaussianProcess:
    """The process with the greatest marginal likelihood, among the rows of `stretches` and all noise levels.

    `penalties` is the negative logarithm of a prior on each stretch. `noise_scales` is s, by default 1.
    """
    scales = np.ones(len(y)) if noise_scales is None else noise_scales
    level = float(y.mean())
    residuals = (y - level) / scales
    trials = (
        _try_stretch(points, residuals, scales, stretch, penalty)
        for stretch, penalty in zip(stretches, np.broadcast_to(penalties, len(stretches)), strict=True)
    )
    best = min(trials, key=lambda trial: trial.loss)
    weights = best.whitener @ (residuals @ best.whitener)
    left_out_errors = weights / (best.whitener**2).sum(axis=1)  # 5.12
    return GaussianProcess(
        stretch=best.stretch,
        points=points,
        level=level,
        signal=best.signal,
        noise=best.noise,
        whitener=best.whitener / scales[:, None],
        weights=weights / scales,
        left_out_error=float(np.mean(left_out_errors**2)),
    )


class _Trial(NamedTuple):
    loss: float
    stretch: Floats
    signal: float
    noise: float
    whitener: Floats  # of the rows divided by their noise scales


def _try_stretch(
    points: Floats, residuals: Floats, scales: Floats, stretch: Floats, penalty: float
) -> _Trial:
    """The likeliest signal and noise for one stretch, from a single eigendecomposition.

    Rows divided by their scales have the covariance noise (I + ratio C), where C = V diag(l) V' holds the
    correlations divided likewise. For each ratio the likeliest noise is mean((V' r)^2 / (1 + ratio l)), and
    the negative log likelihood (2.30) is then n (ln noise + mean ln(1 + ratio l)) / 2 plus a constant.
    """
    stretched = points * stretch
    eigenvalues, eigenvectors = np.linalg.eigh(_matern(stretched, stretched) / np.outer(scales, scales))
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
