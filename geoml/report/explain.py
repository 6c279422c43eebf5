"""What a model does with its inputs, found within a budget of predictions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from geoml.arrays import Floats, Ints
from geoml.columns import Column
from geoml.evaluation.ties import Tie, set_inputs, ties_with_relations
from geoml.predictors.base import Predictor
from geoml.predictors.inputs_read import inputs_read
from geoml.report.attribution import BUDGET, Attribution, attribute, ranked, spread
from geoml.report.prediction_cost import prediction_cost
from geoml.wording import joined

_WIDE_RATIO = 100  # of the greatest value to the least
_RESPONSES_SHARE = 0.25  # of the budget, on top of it
_FEWEST_ROWS = 10
_MOST_ROWS = 200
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

    shapley: Attribution
    responses: list[Response]
    tied: list[list[str]]  # the names of the inputs that move together

    @property
    def tied_text(self) -> str:
        return "; ".join(map(joined, self.tied))


def needs_log_axis(values: Floats) -> bool:
    """Whether even steps would pass over most of the values, as they do for Q or a permeability."""
    return bool(0 < _WIDE_RATIO * np.nanmin(values) <= np.nanmax(values))


def across(values: Floats, steps: int) -> Floats:
    """From the least value to the greatest."""
    space = np.geomspace if needs_log_axis(values) else np.linspace
    return space(np.nanmin(values), np.nanmax(values), steps)


def explain(
    predictor: Predictor,
    X: Floats,
    train: Ints,
    inputs: Sequence[Column],
    varied: Sequence[Column],
    specimen: int | None = None,
    cores: int = 1,
) -> Explanation:
    """Shapley values, and the responses to the inputs `varied`. The row `specimen` is always explained."""
    width = X.shape[1]
    numeric = [index for index, column in enumerate(inputs) if column.levels is None]
    ties = ties_with_relations(X[train], numeric)
    # An input that the model does not read earns no share, whatever it is tied to.
    read = inputs_read(predictor, width)
    shapley_ties = ties
    if not read.issuperset(numeric):
        shapley_ties = ties_with_relations(X[train], sorted(read.intersection(numeric)))
    affordable = _RESPONSES_SHARE * BUDGET / prediction_cost(predictor, width, ties) / _STEPS / len(varied)
    by_rank = ranked(predictor, X, train)
    sample = X[spread(by_rank, np.clip(affordable, _FEWEST_ROWS, _MOST_ROWS))]
    wanted = np.array([] if specimen is None else [specimen], dtype=int)
    return Explanation(
        shapley=attribute(predictor, X, train, by_rank, shapley_ties, wanted, cores),
        responses=[_response(predictor, sample, X[train], inputs.index(each), each, ties) for each in varied],
        tied=[[inputs[index].name for index in tie.columns] for tie in ties],
    )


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
