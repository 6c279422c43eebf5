"""Which of a table's inputs a fitted model reads."""

import numpy as np

from geoml.predictors.base import Predictor
from geoml.predictors.blend import Blend
from geoml.predictors.formula import Expression
from geoml.predictors.prepared import Prepared


def inputs_read(predictor: Predictor, width: int) -> set[int]:
    """Of `width` columns: those that an equation names, and all of them for a model that learns from all."""
    match predictor:
        case Expression():
            return set(predictor.columns.values())
        case Prepared():
            sources = predictor.encoding.source
            return {int(sources[column]) for column in inputs_read(predictor.inner, len(sources))}
        case Blend():
            members = (predictor.members[index] for index in np.flatnonzero(predictor.weights))
            return {column for member in members for column in inputs_read(member, width)}
    return set(range(width))
