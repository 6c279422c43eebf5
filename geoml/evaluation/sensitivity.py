"""How strongly each input bears on the target."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from geoml.arrays import Floats, Ints
from geoml.evaluation.ties import Tie, set_inputs

_PREDICTIONS_PER_INPUT = 500
_PREDICTIONS_IN_ALL = 30_000
_LEAST_PREDICTIONS = 50
_MOST_SHUFFLES = 20


def cosine_amplitude(x: Floats, y: Floats) -> float:
    """sum(x y) / sqrt(sum x^2 sum y^2), over the rows where x is known."""
    known = ~np.isnan(x)
    x, y = x[known], y[known]
    scale = np.linalg.norm(x) * np.linalg.norm(y)
    return float(x @ y / scale) if scale else np.nan


def pearson_r(x: Floats, y: Floats) -> float:
    """Pearson's r, over the rows where x is known."""
    known = ~np.isnan(x)
    x, y = x[known], y[known]
    if len(x) < 2 or np.ptp(x) == 0 or np.ptp(y) == 0:
        return np.nan
    return cosine_amplitude(x - x.mean(), y - y.mean())


class Draw(NamedTuple):
    """Held-out rows, and for each the row that lends it an input."""

    rows: Ints
    donors: Ints


def squared_errors(
    predict: Callable[[Floats], Floats], X: Floats, y: Floats, draw: Draw, ties: Sequence[Tie]
) -> Floats:
    """Their sum over the drawn rows with nothing replaced, and then with each input replaced."""

    def squares(column: int | None) -> float:
        rows = X[draw.rows]
        if column is not None:
            own_ties = [tie for tie in ties if column in tie.columns]
            rows = set_inputs(rows, X[draw.donors], np.arange(X.shape[1]) == column, own_ties)
        return float(np.sum((predict(rows) - y[draw.rows]) ** 2))

    # The baseline goes through the same arithmetic, so that an unused input scores exactly 0.
    with np.errstate(all="ignore"):
        return np.array([squares(column) for column in (None, *range(X.shape[1]))])


class PermutationImportance:
    """The rise in RMSE when an input is replaced by its value in another row (Breiman 2001).

    Each model is added with the rows that it has not seen, `held_out` in all, and their errors are pooled.
    The other row is any of the table's, so an input that is constant within a left-out group still counts.
    Inputs that are tied to the replaced one follow it, so each of them shows about their joint importance.
    """

    def __init__(self, X: Floats, y: Floats, held_out: int, seed: int) -> None:
        self._X = X
        self._y = y
        self._rng = np.random.default_rng(seed)
        share = _PREDICTIONS_IN_ALL // max(X.shape[1], 1)
        budget = min(_PREDICTIONS_PER_INPUT, max(_LEAST_PREDICTIONS, share))
        self._draws_a_row = min(budget / max(held_out, 1), _MOST_SHUFFLES)
        self._squares = np.zeros(1 + X.shape[1])  # with nothing replaced, and then with each input
        self._count = 0

    def add(self, predict: Callable[[Floats], Floats], rows: Ints, ties: Sequence[Tie] = ()) -> None:
        draw = self.draw(rows)
        self.pool(squared_errors(predict, self._X, self._y, draw, ties), draw)

    def draw(self, rows: Ints) -> Draw:
        count = math.ceil(self._draws_a_row * len(rows))
        drawn = np.resize(self._rng.permutation(rows), count)
        return Draw(drawn, self._rng.integers(len(self._y), size=count))

    def pool(self, squares: Floats, draw: Draw) -> None:
        """Takes in the `squared_errors` of a draw."""
        with np.errstate(all="ignore"):
            self._squares += squares
        self._count += len(draw.rows)

    def rises(self) -> Floats:
        """For each input; NaN if no rows were held out."""
        with np.errstate(all="ignore"):
            rmse = np.sqrt(self._squares / self._count)
            return rmse[1:] - rmse[0]
