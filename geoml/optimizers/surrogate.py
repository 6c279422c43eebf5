"""Bayesian optimization for a few costly evaluations.

A Latin hypercube comes first. Each later batch is chosen by expected improvement under a Gaussian
process (Jones, Schonlau and Welch 1998), every pick being taken as known before the next.
"""

from dataclasses import dataclass

import numpy as np

from geoml.arrays import Floats
from geoml.optimizers.state import SearchState

_KERNELS_TRIED = 32
_CANDIDATES = 600


def search(arena: SearchState) -> None:
    d = arena.dimensions
    start = max(2 * d + 2, arena.budget // 4)
    start = min(arena.budget, start + -start % arena.population)
    x = (arena.uniform(start, d).argsort(axis=1) + arena.uniform(start, d)) / start
    values = arena.evaluate(x)
    # For each run, the logarithms of a length for each dimension and of the noise.
    kernels = np.tile(np.log([0.4] * d + [1e-3]), (len(x), 1))
    for _ in arena.rounds():
        candidates, nudges = _candidates(arena), arena.normal(_KERNELS_TRIED, d + 1)
        batch = np.empty((len(x), arena.population, d))
        for run in arena.runs:
            y = _warp(values[run])
            kernels[run] = _likeliest(kernels[run], nudges[run], x[run], y)
            batch[run] = _Process(x[run], y, kernels[run]).most_promising(candidates[run], arena.population)
        values = np.concatenate([values, arena.evaluate(batch)], axis=1)
        x = np.concatenate([x, batch], axis=1)


def _candidates(arena: SearchState) -> Floats:
    """Points from the whole box, and at every distance from the best."""
    count = max(_CANDIDATES, 2 * arena.population)
    radius = 0.4 * 0.01 ** arena.uniform(count, 1)
    near = arena.best + radius * arena.normal(count, arena.dimensions)
    return np.concatenate([arena.uniform(count // 2, arena.dimensions), near.clip(0, 1)], axis=1)


def _warp(values: Floats) -> Floats:
    """Standardised, with failures as the worst value and a long tail of bad values drawn in."""
    finite = values[np.isfinite(values)]
    if len(finite) == 0 or finite.min() == finite.max():
        return np.isinf(values).astype(float)
    excess = np.minimum(values, finite.max()) - finite.min()
    y = np.log(excess + np.median(excess[excess > 0]))
    return (y - y.mean()) / y.std()


def _matern(squared_distance: Floats) -> Floats:
    r = np.sqrt(5 * squared_distance)
    return (1 + r + r * r / 3) * np.exp(-r)


def _likeliest(kernel: Floats, nudges: Floats, x: Floats, y: Floats) -> Floats:
    """The best of `kernel` and some neighbours, by marginal likelihood under a weak prior on the lengths."""
    n, d = x.shape
    tried = np.vstack([kernel, kernel + nudges * ([0.5] * d + [2.0])])
    tried = tried.clip(np.log([0.03] * d + [1e-7]), np.log([10.0] * d + [0.5]))
    gaps = (x[:, None] - x) ** 2
    losses = []
    for logs in tried:
        factor = np.linalg.cholesky(_matern(gaps @ np.exp(-2 * logs[:d])) + np.exp(logs[d]) * np.eye(n))
        misfit = np.sum(np.linalg.solve(factor, y) ** 2) + 1e-12
        prior = np.sum((logs[:d] - np.log(0.5)) ** 2) / 4
        losses.append(n / 2 * np.log(misfit) + np.log(factor.diagonal()).sum() + prior)
    return tried[np.argmin(losses)]


@dataclass(frozen=True)
class _Process:
    x: Floats
    y: Floats
    kernel: Floats

    def most_promising(self, candidates: Floats, count: int) -> Floats:
        noise = np.exp(self.kernel[-1])
        factor = np.linalg.cholesky(self._covariance(self.x, self.x) + noise * np.eye(len(self.x)))
        whitened = np.linalg.solve(factor, np.column_stack([self.y, self._covariance(self.x, candidates)]))
        residuals, explained = whitened[:, 0], whitened[:, 1:]
        mean, amplitude = residuals @ explained, np.mean(residuals**2) + 1e-12
        best, picks = self.y.min(), list[int]()
        for _ in range(count):
            variance = np.maximum(1 - np.sum(explained**2, axis=0), 1e-12)
            gain = _log_expected_improvement(best - mean, np.sqrt(amplitude * variance))
            gain[picks] = -np.inf
            picks.append(pick := int(gain.argmax()))
            shared = self._covariance(candidates[[pick]], candidates)[0] - explained[:, pick] @ explained
            explained = np.vstack([explained, shared / np.sqrt(variance[pick] + noise)])
            best = min(best, mean[pick])
        return candidates[picks]

    def _covariance(self, a: Floats, b: Floats) -> Floats:
        return _matern((a[:, None] - b) ** 2 @ np.exp(-2 * self.kernel[:-1]))


def _log_expected_improvement(margin: Floats, spread: Floats) -> Floats:
    """With a logistic in place of the normal distribution, whose integral is a softplus."""
    scale = spread / 1.702
    return np.log(scale * np.logaddexp(0, np.maximum(margin / scale, -700)))
