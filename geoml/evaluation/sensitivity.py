"""How strongly each input bears on the target."""

from collections.abc import Callable

import numpy as np

from geoml.arrays import Floats

_PREDICTIONS_PER_INPUT = 500
_PREDICTIONS_IN_ALL = 30_000
_MOST_SHUFFLES = 20


def cosine_amplitude(x: Floats, y: Floats) -> float:
    """sum(x y) / sqrt(sum x^2 sum y^2), over the rows where x is known."""
    known = ~np.isnan(x)
    x, y = x[known], y[known]
    scale = np.linalg.norm(x) * np.linalg.norm(y)
    return float(x @ y / scale) if scale else np.nan


def correlation(x: Floats, y: Floats) -> float:
    """Pearson's r, over the rows where x is known."""
    known = ~np.isnan(x)
    x, y = x[known], y[known]
    if len(x) < 2 or np.ptp(x) == 0 or np.ptp(y) == 0:
        return np.nan
    return cosine_amplitude(x - x.mean(), y - y.mean())


def permutation_importance(predict: Callable[[Floats], Floats], X: Floats, y: Floats, seed: int) -> Floats:
    """The rise in RMSE, in the target's units, when one input is shuffled among the rows."""
    rng = np.random.default_rng(seed)
    budget = min(_PREDICTIONS_PER_INPUT, max(50, _PREDICTIONS_IN_ALL // X.shape[1]))
    kept = rng.permutation(len(X))[:budget]
    X, y = X[kept], y[kept]
    shuffles = min(budget // len(X), _MOST_SHUFFLES)
    donors = np.concatenate([rng.permutation(len(X)) for _ in range(shuffles)])
    stacked = np.tile(X, (shuffles, 1))

    def rmse(rows: Floats) -> float:
        errors = predict(rows).reshape(-1, len(y)) - y
        return float(np.sqrt(np.mean(errors**2, axis=1)).mean())

    def with_shuffled(column: int) -> float:
        rows = stacked.copy()
        rows[:, column] = X[donors, column]
        return rmse(rows)

    # The baseline goes through the same arithmetic, so that an unused input scores exactly 0.
    with np.errstate(all="ignore"):
        return np.array([with_shuffled(column) for column in range(X.shape[1])]) - rmse(stacked)
