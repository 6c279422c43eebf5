"""Bayesian optimization for a few costly evaluations.

A Latin hypercube comes first. Each later batch is chosen by expected improvement under a Gaussian
process (Jones, Schonlau and Welch 1998), every pick being taken as known before the next.
"""

from math import ceil

import numpy as np

from geoml.arrays import Floats
from geoml.optimizers.gaussian_process import GaussianProcess, fit_gaussian_process
from geoml.optimizers.state import SearchState

# Length scales, in sides of the box. Each round tries random steps from the last round's, in logarithms.
_FIRST_LENGTH = 0.4
_SHORTEST_LENGTH = 0.03
_LONGEST_LENGTH = 10.0
_LENGTHS_TRIED = 16
_LENGTH_STEP = 0.5
# A weak normal prior on the logarithm of each length.
_USUAL_LENGTH = 0.5
_LENGTH_PRIOR_VARIANCE = 2.0

# The points among which a batch is chosen: this many around the best, and half as many anywhere.
_CANDIDATES = 600
_WIDEST_RADIUS = 0.4
_NARROWEST_SHARE = 0.01  # of the widest

_LOGISTIC_SCALE = 1.702  # 1 / (1 + exp(-1.702 z)) is within 0.01 of the normal distribution function
_LEAST_EXPONENT = -700  # exp underflows soon below it


def search(state: SearchState) -> None:
    x = _latin_hypercube(state)
    values = state.evaluate(x)
    lengths = np.full((len(x), state.dimensions), _FIRST_LENGTH)
    for _ in state.rounds():
        candidates = _candidates(state)
        steps = _LENGTH_STEP * state.normal(_LENGTHS_TRIED, state.dimensions)
        batch = np.empty((len(x), state.population, state.dimensions))
        for run in state.runs:
            y = _warp(values[run])
            process = _fit(x[run], y, lengths[run], steps[run])
            lengths[run] = 1 / process.stretch
            batch[run] = _most_promising(process, y.min(), candidates[run], state.population)
        values = np.concatenate([values, state.evaluate(batch)], axis=1)
        x = np.concatenate([x, batch], axis=1)


def _latin_hypercube(state: SearchState) -> Floats:
    """A quarter of the budget in whole batches, with one point in each slice of every dimension."""
    count = max(2 * state.dimensions + 2, state.budget // 4)
    count = min(state.budget, state.population * ceil(count / state.population))
    slices = state.uniform(count, state.dimensions).argsort(axis=1)
    return (slices + state.uniform(count, state.dimensions)) / count


def _candidates(state: SearchState) -> Floats:
    """Points from the whole box, and at every distance from the best."""
    count = max(_CANDIDATES, 2 * state.population)
    radius = _WIDEST_RADIUS * _NARROWEST_SHARE ** state.uniform(count, 1)
    near = state.best + radius * state.normal(count, state.dimensions)
    return np.concatenate([state.uniform(count // 2, state.dimensions), near.clip(0, 1)], axis=1)


def _warp(values: Floats) -> Floats:
    """Standardised, with failures as the worst value and a long tail of bad values drawn in."""
    finite = values[np.isfinite(values)]
    if len(finite) == 0 or finite.min() == finite.max():
        return np.isinf(values).astype(float)
    excess = np.minimum(values, finite.max()) - finite.min()
    y = np.log(excess + np.median(excess[excess > 0]))
    return (y - y.mean()) / y.std()


def _fit(x: Floats, y: Floats, lengths: Floats, steps: Floats) -> GaussianProcess:
    """The most probable process, with `lengths` as they are or after one of the `steps`."""
    tried = np.vstack([lengths, lengths * np.exp(steps)]).clip(_SHORTEST_LENGTH, _LONGEST_LENGTH)
    penalties = (np.log(tried / _USUAL_LENGTH) ** 2).sum(axis=1) / (2 * _LENGTH_PRIOR_VARIANCE)
    return fit_gaussian_process(x, y, 1 / tried, penalties=penalties)


def _most_promising(process: GaussianProcess, best: float, candidates: Floats, count: int) -> Floats:
    """Picks one at a time, each believed to turn out as predicted (Ginsbourger, Le Riche and Carraro 2010).

    That leaves the means as they are, and takes c c' / (variance + noise) from the covariance, with c the
    covariance with the pick. So the next pick lies elsewhere.
    """
    mean, sd = process.predict(candidates)
    variance = sd**2
    explained = np.empty((0, len(candidates)))  # c / sqrt(variance + noise) of each pick so far
    picks: list[int] = []
    for _ in range(count):
        gain = _log_expected_improvement(best - mean, np.sqrt(variance))
        gain[picks] = -np.inf
        pick = int(gain.argmax())
        picks.append(pick)
        best = min(best, mean[pick])
        shared = process.covariance(candidates[[pick]], candidates)[0] - explained[:, pick] @ explained
        explained = np.vstack([explained, shared / np.sqrt(variance[pick] + process.noise)])
        variance = np.maximum(variance - explained[-1] ** 2, np.finfo(float).eps * process.signal)
    return candidates[picks]


def _log_expected_improvement(margin: Floats, sd: Floats) -> Floats:
    """ln E[max(margin + sd z, 0)], with a logistic z for the normal one: s ln(1 + exp(margin / s))."""
    scale = sd / _LOGISTIC_SCALE
    return np.log(scale * np.logaddexp(0, np.maximum(margin / scale, _LEAST_EXPONENT)))
