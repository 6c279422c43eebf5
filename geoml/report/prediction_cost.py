"""How long a model takes to predict a row, from its size and never from a clock.

The report spends a budget of such time, and so is the same on any machine.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from geoml.evaluation.ties import Tie
from geoml.predictors.base import Predictor
from geoml.predictors.blend import Blend
from geoml.predictors.detrended import Detrended
from geoml.predictors.prepared import Prepared
from geoml.predictors.trees import Trees
from geoml.records import pack

_NANOSECONDS_PER_INPUT = 10  # to put a row together
_NANOSECONDS_PER_TIED_PAIR = 25
_NANOSECONDS_PER_STAGE = 100  # of a predictor, such as preparing its inputs
_NANOSECONDS_PER_SPLIT = 8.0
_NANOSECONDS_PER_PARAMETER = 2.0
_DEEPEST_USUAL_LEAF = 15


def prediction_cost(predictor: Predictor, width: int, ties: Sequence[Tie]) -> float:
    """Roughly, the nanoseconds that it takes to put one row together and predict it."""
    tied_pairs = sum(len(tie.columns) ** 2 for tie in ties)
    return _cost(predictor) + _NANOSECONDS_PER_INPUT * width + _NANOSECONDS_PER_TIED_PAIR * tied_pairs


def _cost(predictor: Predictor) -> float:
    match predictor:
        case Blend():
            return sum(_cost(predictor.members[index]) for index in np.flatnonzero(predictor.weights))
        case Prepared() | Detrended():
            return _NANOSECONDS_PER_STAGE + _cost(predictor.inner)
        case Trees():
            trees = len(predictor.starts) - 1
            return _NANOSECONDS_PER_SPLIT * trees * min(predictor.depth, _DEEPEST_USUAL_LEAF)
    arrays: list[Any] = []
    pack(predictor, arrays)
    return _NANOSECONDS_PER_STAGE + _NANOSECONDS_PER_PARAMETER * sum(array.size for array in arrays)
