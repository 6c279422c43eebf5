"""One regression tree."""

from collections.abc import Sequence

import numpy as np
from pydantic import Field

from geoml.models.base import Fit, Kind, Sample, Shape
from geoml.models.trees import Grower, MaxDepth, MinLeaf, Nodes, Scaled, binned, growing, tree_seconds
from geoml.settings import Settings


class CartParams(Settings):
    max_depth: MaxDepth = None
    intervals: int | None = Field(
        None, ge=2, le=1_000_000, description="Bins for each input, split only between; null for no limit."
    )
    min_leaf: MinLeaf = 1


class Cart(Kind[CartParams]):
    Params = CartParams
    title = "classification and regression tree (Breiman et al. 1984)"

    def seconds(self, group: Sequence[CartParams], shape: Shape) -> float:
        return len(group) * tree_seconds(shape.rows, shape.columns)

    def fit_one(self, params: CartParams, sample: Sample) -> Fit:
        scaled = Scaled.of(sample.X, sample.y)
        with growing(sample.seed, max_depth=params.max_depth, min_samples_leaf=params.min_leaf) as grower:
            if params.intervals:
                nodes = _grow_on_bins(grower, scaled, params.intervals)
            else:
                nodes = grower.grow(scaled.Z, scaled.y)
        tree = scaled.predictor([nodes])
        return Fit(tree, tree.leaf_count)


def _grow_on_bins(grower: Grower, scaled: Scaled, bins: int) -> Nodes:
    """Grow on bin numbers, then put each split on the edge that it stands for."""
    numbers, edges, first_edge = binned(scaled.Z, bins)
    nodes = grower.grow(numbers.astype(np.float32).T, scaled.y)
    splits = nodes.left >= 0
    edge = first_edge[nodes.feature[splits]] + nodes.threshold[splits].astype(np.intp)
    nodes.threshold[splits] = edges[edge]
    return nodes


KIND = Cart()
