"""Convex ensemble weights. With G the mean outer product of the members' errors, RMSE^2 = w'Gw."""

import numpy as np

from geoml.arrays import Floats, derive_seed
from geoml.optimizers.record import SearchRecord, direct_record
from geoml.optimizers.search import minimize
from geoml.optimizers.settings import OptimizerSettings

# Added to every share, so that the corner where all are zero stands for equal weights.
_TINY = 1e-30


def fit_weights(grams: Floats, settings: OptimizerSettings, seed: int) -> tuple[Floats, SearchRecord]:
    """Weights (problems, members) for each of `grams`, and the record of the first."""
    weights = np.array([exact_weights(gram) for gram in grams])
    optima = _rmse(weights[:, None], grams)[:, 0].tolist()
    if settings.name == "auto":
        return weights, direct_record("weights", optima[0])
    each_run = grams.repeat(settings.repeats, axis=0)
    seeds = [derive_seed(seed, index) for index in range(len(grams))]
    search = minimize(lambda u: _rmse(u, each_run), grams.shape[1], settings, seeds)
    for index, optimum in enumerate(optima):
        if not search.falls_back(index, optimum):
            shares = search.best(index) + _TINY
            weights[index] = shares / shares.sum()
    return weights, search.record(0, "weights", optima[0])


def exact_weights(gram: Floats) -> Floats:
    """The weights, none negative and summing to one, with the least w'Gw.

    The least of u'Gu + (sum u - 1)^2 over u >= 0 is a multiple of them, which makes this a non-negative
    least-squares problem. Each member is measured in its own RMSE, so a wild one costs no precision.
    """
    from scipy.optimize import nnls

    rmse = np.sqrt(gram.diagonal())
    perfect = rmse == 0
    if perfect.any():
        return perfect / perfect.sum()
    eigenvalues, eigenvectors = np.linalg.eigh(gram / rmse / rmse[:, None])
    root = np.sqrt(eigenvalues.clip(0))[:, None] * eigenvectors.T
    # With u = unit v, u'Gu is |root v|^2 up to a constant factor, and sum u is unit.v.
    unit = rmse.min() / rmse
    wanted = np.append(np.zeros(len(gram)), 1.0)
    shares = unit * nnls(np.vstack([root, unit]), wanted)[0]
    return shares / shares.sum()


def _rmse(shares: Floats, grams: Floats) -> Floats:
    """Of the weights u / sum u, for `shares` of shape (problems, points, members)."""
    u = shares + _TINY
    squares = np.einsum("rpm,rpm->rp", u @ grams, u)  # u'Gu
    totals = u @ np.ones(u.shape[2])  # quicker than a sum along so short an axis
    return np.sqrt(squares.clip(0)) / totals
