"""The most probable mean of a Gaussian process among those that obey the trends at some points.

A constraint is a pair of points that differ in one input, and says f(high) - f(low) >= 0. With d those
differences in the free mean and S their posterior covariance, the most probable function that keeps them is

    f(x) = free mean(x) + sum of m * cov(f(x), f(high) - f(low)),  where m >= 0 minimises m'Sm / 2 + d'm.

So what one input may no longer explain passes to the others. Between the pairs the mean may still reverse.
"""

from dataclasses import replace

import numpy as np

from geoml.arrays import Floats
from geoml.models.base import Sample
from geoml.models.gp.posterior import Posterior, cholesky_root
from geoml.predictors.kernel import GaussianMean

_ROUNDS = 3
_TRIED_PAIRS = 600  # in a round
_NEW_PAIRS = 120  # the most reversed of them
_PAIR_LENGTH = 0.2  # as a share of the input's ranks
_SLACK = 1e-5  # a variance of the standardised target, which keeps S regular where pairs nearly coincide
_NNLS_STEPS_A_PAIR = 30
_MOVED_SHARE = 0.4  # of the numbers in a row


def points_among(sample: Sample, count: int, rng: np.random.Generator) -> Floats:
    """Rows in which some numbers have moved to those of other rows, half of them only part of the way."""
    X = sample.X
    shape = count, X.shape[1]
    rows = X[rng.integers(len(X), size=count)]
    others = np.take_along_axis(X, rng.integers(len(X), size=shape), axis=0)
    is_number = np.array([level is None for level in sample.levels])
    moves = is_number & (rng.random(shape) < _MOVED_SHARE)
    return rows + moves * np.minimum(2 * rng.random(shape), 1) * (others - rows)


def constrained_mean(
    free: GaussianMean, posterior: Posterior, sample: Sample, rng: np.random.Generator
) -> GaussianMean:
    """Each round adds the worst of some random pairs to those that still bind (Kelley 1960)."""
    mean = free
    pairs: Floats = np.empty((2, 0, sample.X.shape[1]))
    for _ in range(_ROUNDS):
        tried = _random_pairs(sample, rng)
        rises = mean.kernel_sum(tried[1]) - mean.kernel_sum(tried[0])
        worst = np.argsort(rises)[:_NEW_PAIRS]
        worst = worst[rises[worst] < 0]
        if not len(worst):
            break
        mean, pairs = _keeping(free, posterior, np.concatenate([pairs, tried[:, worst]], axis=1))
    return mean


def _random_pairs(sample: Sample, rng: np.random.Generator) -> Floats:
    """(2, pairs, columns): the points that the trends put lower, and those that they put higher."""
    pairs = np.stack([points_among(sample, _TRIED_PAIRS, rng)] * 2)
    columns = rng.choice(np.flatnonzero(sample.trends), _TRIED_PAIRS)
    for column in np.unique(columns):
        own = columns == column
        middles = rng.random(own.sum())
        half = sample.trends[column] * _PAIR_LENGTH / 2
        ranks = np.clip([middles - half, middles + half], 0, 1)
        pairs[:, own, column] = np.quantile(sample.X[:, column], ranks)
    return pairs


def _keeping(free: GaussianMean, posterior: Posterior, pairs: Floats) -> tuple[GaussianMean, Floats]:
    """The mean that keeps these pairs in order, and those of them that bind it.

    With S = L L', the multipliers m are the non-negative least squares of L'm = -L^-1 d.
    """
    from scipy.linalg import solve_triangular
    from scipy.optimize import nnls

    covariance = free.covariance
    centres = covariance.points(free.centres)
    low, high = map(covariance.points, pairs)
    with_centres = covariance.between(high, centres) - covariance.between(low, centres)
    across = covariance.between(high, low)
    prior = covariance.between(high, high) + covariance.between(low, low) - across - across.T
    explained = posterior.explain(with_centres.T)
    root = cholesky_root(prior - with_centres @ explained, np.full(len(prior), _SLACK))
    wanted = -solve_triangular(root, with_centres @ free.weights, lower=True)
    multipliers = nnls(root.T, wanted, maxiter=_NNLS_STEPS_A_PAIR * len(root))[0]
    binds = multipliers > 0
    weights = [free.weights - explained @ multipliers, -multipliers[binds], multipliers[binds]]
    mean = replace(free, centres=np.vstack([free.centres, *pairs[:, binds]]), weights=np.concatenate(weights))
    return mean, pairs[:, binds]
