"""Nearest neighbours on standardised inputs.

The prediction is sum of w_i y_i / sum of w_i over the k nearest rows, with w_i = 1 or 1 / distance.
"""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from geoml.models.base import Fit, Kind, Sample, Shape
from geoml.predictors.neighbours import Neighbours, suits_a_tree
from geoml.predictors.standard import Standard
from geoml.settings import Settings

_SECONDS_A_FIT = 1e-3
_SECONDS_A_PAIR = 1e-8
_SECONDS_A_TREE_SEARCH = 2e-5


class NeighbourParams(Settings):
    k: int = Field(5, ge=1, description="The number of neighbours.")
    weights: Literal["uniform", "distance"] = Field(
        "distance", description="Weight the neighbours equally, or by the inverse of their distance."
    )


class NearestNeighbours(Kind[NeighbourParams]):
    Params = NeighbourParams
    title = "k-nearest neighbours"

    def seconds(self, group: Sequence[NeighbourParams], shape: Shape) -> float:
        if suits_a_tree(shape.rows, shape.columns):
            return _SECONDS_A_FIT + _SECONDS_A_TREE_SEARCH * shape.rows
        return _SECONDS_A_FIT + _SECONDS_A_PAIR * shape.rows**2

    def fit_one(self, params: NeighbourParams, sample: Sample) -> Fit:
        standard = Standard.of(sample.X, sample.levels)
        k = min(params.k, len(sample.y))
        model = Neighbours(standard, standard.apply(sample.X), sample.y, k, params.weights == "distance")
        return Fit(model, parameters=len(sample.y) / k)


KIND = NearestNeighbours()
