"""The weights of a Gaussian process's posterior mean, once its hyperparameters are known."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from geoml.arrays import Floats, Ints
from geoml.errors import FitError
from geoml.models.gp.learn import Learned
from geoml.models.gp.likelihood import JITTER

_ROWS_AT_ONCE = 2000
_JITTERS = JITTER * 100.0 ** np.arange(4)  # tried in turn


class Posterior(NamedTuple):
    """With k(x) the covariances of x with the centres, the mean is k(x)' weights.

    The covariance of two points is the prior's, less k(a)' Q k(b). `explain` multiplies by Q.
    """

    weights: Floats
    explain: Callable[[Floats], Floats]


def exact_posterior(learned: Learned, X: Floats, z: Floats, blocks: Ints) -> Posterior:
    """A weight for every row: Q z, with Q = (K + noise)^-1 (Rasmussen and Williams 2006, 2.25).

    What a block's rows share counts as noise, since a new block will not share it.
    """
    from scipy.linalg import cho_solve

    K = learned.covariance.against(X, learned.covariance.points(X))
    K[blocks[:, None] == blocks] += learned.block_variance
    root = cholesky_root(K, learned.noise)

    def explain(B: Floats) -> Floats:
        return cho_solve((root, True), B, check_finite=False)

    return Posterior(explain(z), explain)


def summary_posterior(learned: Learned, X: Floats, z: Floats, blocks: Ints, centres: Floats) -> Posterior:
    """A weight for each centre, from every row at a cost linear in their number (subset of regressors).

    With L L' the centres' covariance, and F = L^-1 K(centres, rows) / deviation, the weights are
    L'^-1 (F F' + I)^-1 F (z / deviation), and Q = L'^-1 (I - (F F' + I)^-1) L^-1 (Rasmussen and Williams
    2006, 8.14 and 8.27).
    """
    from scipy.linalg import cho_solve, solve_triangular

    covariance = learned.covariance
    points = covariance.points(centres)
    root = cholesky_root(covariance.against(centres, points), np.zeros(len(centres)))
    _, block, sizes = np.unique(blocks, return_inverse=True, return_counts=True)
    # A block's shared error does not average out over its rows.
    deviation = np.sqrt(learned.noise + JITTER + learned.block_variance * sizes[block])
    gram = np.zeros_like(root)
    moment = np.zeros(len(root))
    for start in range(0, len(X), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        K = covariance.against(X[rows], points)
        features = solve_triangular(root, K.T, lower=True, overwrite_b=True, check_finite=False)
        features /= deviation[rows]
        gram += features @ features.T
        moment += features @ (z[rows] / deviation[rows])
    gram_root = cholesky_root(gram, np.ones(len(root)))

    def explain(B: Floats) -> Floats:
        whitened = solve_triangular(root, B, lower=True)
        explained = whitened - cho_solve((gram_root, True), whitened)
        return solve_triangular(root, explained, lower=True, trans="T")

    solution = cho_solve((gram_root, True), moment)
    return Posterior(solve_triangular(root, solution, lower=True, trans="T"), explain)


def cholesky_root(K: Floats, diagonal: Floats) -> Floats:
    """The Cholesky factor of K with `diagonal` added, and as little more as rounding demands."""
    from scipy.linalg.lapack import dpotrf

    own = K.diagonal() + diagonal
    for jitter in _JITTERS:
        K.flat[:: len(K) + 1] = own + jitter
        root, failed = dpotrf(K.T, lower=True)
        if not failed:
            return root
    raise FitError("The covariance of these rows is singular.")
