"""What the selected model does with its inputs, found within a budget of predictions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from geoml.arrays import Floats, Ints, sample_rows
from geoml.columns import Column
from geoml.evaluation.shapley import exact_shapley, sampled_shapley
from geoml.evaluation.ties import Tie, set_inputs, ties_with_relations
from geoml.predictors.base import Predictor
from geoml.predictors.blend import Blend
from geoml.predictors.inputs_read import inputs_read
from geoml.predictors.prepared import Prepared
from geoml.predictors.trees import Trees
from geoml.records import pack
from geoml.wording import joined

# The budget comes from the model's size and never from a clock, so that a report is the same anywhere.
_NANOSECONDS = 1e9
_NANOSECONDS_PER_INPUT = 10  # to put a row together
_NANOSECONDS_PER_TIED_PAIR = 25
_NANOSECONDS_PER_STAGE = 100  # of a predictor, such as preparing its inputs
_NANOSECONDS_PER_SPLIT = 8.0
_NANOSECONDS_PER_PARAMETER = 2.0
_DEEPEST_USUAL_LEAF = 15
_WIDE_RATIO = 1000  # of the greatest value to the least
_RESPONSES_SHARE = 0.25  # of the budget, on top of it
_FEWEST_ROWS = 30
_MOST_ROWS = 200
_FEWEST_BACKGROUND = 10
_MOST_BACKGROUND = 1000
_ALWAYS_EXACT = 3  # with so few inputs, all sets take no more predictions than an order and its reverse
_STEPS = 25
_MOST_LEVELS = 12


@dataclass(frozen=True)
class Response:
    """Predictions as one input is set to each of `values` in some training rows, and its ties follow."""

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
    tied: list[list[str]]  # the names of the inputs that move together

    @property
    def tied_text(self) -> str:
        return "; ".join(map(joined, self.tied))


def spans_decades(values: Floats) -> bool:
    """Whether even steps would pass over most of the values, as they do for Q or a permeability."""
    return bool(0 < _WIDE_RATIO * np.nanmin(values) <= np.nanmax(values))


def across(values: Floats, steps: int) -> Floats:
    """From the least value to the greatest."""
    space = np.geomspace if spans_decades(values) else np.linspace
    return space(np.nanmin(values), np.nanmax(values), steps)


def explain(
    predictor: Predictor, X: Floats, train: Ints, inputs: Sequence[Column], varied: Sequence[Column]
) -> Explanation:
    """Shapley values, and the responses to the inputs `varied`, on as many rows as the budget buys."""
    width = X.shape[1]
    numeric = [index for index, column in enumerate(inputs) if column.levels is None]
    ties = ties_with_relations(X[train], numeric)
    # An input that the model does not read earns no share, whatever it is tied to.
    read = inputs_read(predictor, width)
    shapley_ties = ties
    if not read.issuperset(numeric):
        shapley_ties = ties_with_relations(X[train], sorted(read.intersection(numeric)))
    tied_pairs = sum(len(tie.columns) ** 2 for tie in ties)
    cost = _cost(predictor) + _NANOSECONDS_PER_INPUT * width + _NANOSECONDS_PER_TIED_PAIR * tied_pairs
    predictions = _NANOSECONDS / cost
    pairs = predictions / min(2**width, 2 * width + 2)  # of a row to explain and a background row
    # All training rows as the background, where that leaves enough rows to explain.
    wanted = len(train) if len(train) * _FEWEST_ROWS <= pairs else np.sqrt(pairs / 2)
    ranked = _ranked(predictor, X, train, _MOST_BACKGROUND)
    background = _spread(ranked, max(wanted, _FEWEST_BACKGROUND))
    count = np.clip(pairs / len(background), _FEWEST_ROWS, _MOST_ROWS)
    rows = np.sort(_ranked(predictor, X, np.arange(len(X)), count))
    exact = width <= _ALWAYS_EXACT or len(rows) * len(background) * 2**width <= predictions
    with np.errstate(all="ignore"):
        if exact:
            values = exact_shapley(predictor.predict, X[rows], X[background], shapley_ties)
        else:
            values = sampled_shapley(predictor.predict, X[rows], X[background], seed=0, ties=shapley_ties)
    affordable = _RESPONSES_SHARE * predictions / _STEPS / len(varied)
    sample = X[_spread(ranked, np.clip(affordable, _FEWEST_BACKGROUND, _MOST_ROWS))]
    return Explanation(
        rows=rows,
        predicted=predictor.predict(X[rows]),
        shapley=values,
        base=float(predictor.predict(X[background]).mean()),
        background=len(background),
        exact=exact,
        responses=[_response(predictor, sample, X[train], inputs.index(each), each, ties) for each in varied],
        tied=[[inputs[index].name for index in tie.columns] for tie in ties],
    )


def _cost(predictor: Predictor) -> float:
    """Roughly, the nanoseconds that one prediction takes."""
    match predictor:
        case Blend():
            return sum(_cost(predictor.members[index]) for index in np.flatnonzero(predictor.weights))
        case Prepared():
            return _NANOSECONDS_PER_STAGE + _cost(predictor.inner)
        case Trees():
            trees = len(predictor.starts) - 1
            return _NANOSECONDS_PER_SPLIT * trees * min(predictor.depth, _DEEPEST_USUAL_LEAF)
    arrays: list[Any] = []
    pack(predictor, arrays)
    return _NANOSECONDS_PER_STAGE + _NANOSECONDS_PER_PARAMETER * sum(array.size for array in arrays)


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


def _response(
    predictor: Predictor, sample: Floats, training: Floats, index: int, column: Column, ties: Sequence[Tie]
) -> Response:
    tested = training[:, index]
    values, counts = np.unique(tested[~np.isnan(tested)], return_counts=True)
    if column.levels is not None:
        values = np.sort(values[np.argsort(-counts, kind="stable")[:_MOST_LEVELS]])
    elif len(values) > 1:
        values = across(values, _STEPS)
    if column.trend:  # what follows it could hide the trend
        ties = ()
    varied = set_inputs(sample, values[:, None, None], np.arange(sample.shape[1]) == index, ties)
    predicted = predictor.predict(varied).reshape(len(values), len(sample))
    low, high = np.quantile(predicted, [0.1, 0.9], axis=1)
    return Response(column, values, predicted.mean(axis=1), low, high)
