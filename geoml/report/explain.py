"""What the selected model does with its inputs, found within a budget of predictions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from geoml.arrays import Floats, Ints, sample_rows
from geoml.columns import Column
from geoml.evaluation.shapley import exact_shapley, sampled_shapley
from geoml.predictors.base import Predictor
from geoml.predictors.blend import Blend
from geoml.predictors.prepared import Prepared
from geoml.predictors.trees import Trees
from geoml.records import pack

# The budget comes from the model's size and never from a clock, so that a report is the same anywhere.
_NANOSECONDS = 1e9
_FEWEST_ROWS, _MOST_ROWS = 30, 200
_FEWEST_BACKGROUND, _MOST_BACKGROUND = 10, 1000
_STEPS = 25
_MOST_LEVELS = 12


@dataclass(frozen=True)
class Response:
    """Predictions as one input is set to each of `values` in a sample of training rows."""

    column: Column
    values: Floats
    mean: Floats
    low: Floats  # the 10th and 90th percentiles
    high: Floats

    @property
    def categories(self) -> list[str]:
        """The names of `values`; empty ones for a number."""
        levels = self.column.levels
        return [levels[int(value)] if levels else "" for value in self.values]


@dataclass(frozen=True)
class Explanation:
    MOST_RESPONSES: ClassVar[int] = 40

    rows: Ints
    predicted: Floats
    shapley: Floats  # (rows, inputs); with `base`, a row adds up to its prediction
    base: float  # the mean prediction of the background rows
    background: int
    exact: bool
    responses: list[Response]


def spans_decades(values: Floats) -> bool:
    """Whether even steps would pass over most of the values, as they do for Q or a permeability."""
    return bool(0 < 1000 * np.nanmin(values) <= np.nanmax(values))


def across(values: Floats, steps: int) -> Floats:
    """From the least value to the greatest."""
    space = np.geomspace if spans_decades(values) else np.linspace
    return space(np.nanmin(values), np.nanmax(values), steps)


def explain(
    predictor: Predictor, X: Floats, train: Ints, inputs: Sequence[Column], varied: Sequence[Column]
) -> Explanation:
    width = X.shape[1]
    budget = _NANOSECONDS / (_cost(predictor) + 10 * width)
    pairs = budget / min(2**width, 2 * width + 2)
    # All training rows as the background, where that leaves enough rows to explain.
    wanted = len(train) if len(train) * _FEWEST_ROWS <= pairs else np.sqrt(pairs / 2)
    ranked = _ranked(predictor, X, train, _MOST_BACKGROUND)
    background = _spread(ranked, max(wanted, _FEWEST_BACKGROUND))
    count = np.clip(pairs / len(background), _FEWEST_ROWS, _MOST_ROWS)
    rows = np.sort(_ranked(predictor, X, np.arange(len(X)), count))
    exact = width <= 3 or len(rows) * len(background) * 2**width <= budget
    with np.errstate(all="ignore"):
        if exact:
            values = exact_shapley(predictor.predict, X[rows], X[background])
        else:
            values = sampled_shapley(predictor.predict, X[rows], X[background], seed=0)
    sample = X[_spread(ranked, np.clip(budget / 4 / _STEPS / len(varied), 10, 200))]
    responses = [_response(predictor, sample, X[train], inputs.index(each), each) for each in varied]
    base = float(predictor.predict(X[background]).mean())
    return Explanation(rows, predictor.predict(X[rows]), values, base, len(background), exact, responses)


def _cost(predictor: Predictor) -> float:
    """Roughly, the nanoseconds that one prediction takes."""
    match predictor:
        case Blend():
            return sum(_cost(predictor.members[index]) for index in np.flatnonzero(predictor.weights))
        case Prepared():
            return 100 + _cost(predictor.inner)
        case Trees():
            return 8.0 * (len(predictor.starts) - 1) * min(predictor.depth, 15)
    arrays: list[Any] = []
    pack(predictor, arrays)
    return 100 + 2.0 * sum(array.size for array in arrays)


def _ranked(predictor: Predictor, X: Floats, rows: Ints, most: float) -> Ints:
    """A sample of `rows` by rising prediction, less those for which the model has no value."""
    rows = rows[sample_rows(len(rows), int(most))]
    predicted = predictor.predict(X[rows])
    order = np.argsort(predicted, kind="stable")
    return rows[order[np.isfinite(predicted[order])]]


def _spread(ranked: Ints, most: float) -> Ints:
    """Evenly through the ranks: ten such rows stand for the table far better than ten random ones."""
    count = min(int(most), len(ranked))
    return ranked[((np.arange(count) + 0.5) * len(ranked) / count).astype(int)]


def _response(predictor: Predictor, sample: Floats, training: Floats, index: int, column: Column) -> Response:
    values, counts = np.unique(training[:, index][~np.isnan(training[:, index])], return_counts=True)
    if column.levels is not None:
        values = np.sort(values[np.argsort(-counts, kind="stable")[:_MOST_LEVELS]])
    elif len(values) > 1:
        values = across(values, _STEPS)
    varied = np.tile(sample, (len(values), 1))
    varied[:, index] = values.repeat(len(sample))
    predicted = predictor.predict(varied).reshape(len(values), len(sample))
    low, high = np.quantile(predicted, [0.1, 0.9], axis=1)
    return Response(column, values, predicted.mean(axis=1), low, high)
