"""One regression tree: each split lowers the squared error most, and a leaf predicts its rows' mean."""

from collections.abc import Sequence

import numpy as np
from pydantic import Field

from geoml.arrays import Floats
from geoml.models.base import Fit, Kind, Sample, Shape
from geoml.models.trees.bins import binned
from geoml.models.trees.params import MaxDepth, MinLeaf, tree_seconds
from geoml.models.trees.scaled import Nodes, Scaled
from geoml.models.trees.scikit import growing
from geoml.settings import Settings


class CartParams(Settings):
    max_depth: MaxDepth = None
    intervals: int | None = Field(
        None,
        ge=2,
        le=1_000_000,
        description="Cut each input into this many bins, and split only between them. Default: no bins.",
    )
    min_leaf: MinLeaf = 1


class Cart(Kind[CartParams]):
    Params = CartParams
    title = "classification and regression tree (Breiman et al. 1984)"
    libraries = ("sklearn.tree",)
    obeys_trends = True

    def seconds(self, group: Sequence[CartParams], shape: Shape) -> float:
        return len(group) * tree_seconds(shape.rows, shape.columns)

    def fit_one(self, params: CartParams, sample: Sample) -> Fit:
        scaled = Scaled.of(sample.X, sample.y, sample.trends)
        if params.intervals:
            nodes = _grow_on_bins(params, scaled, params.intervals, sample.seed)
        else:
            nodes = _grow(params, scaled.Z, scaled, sample.seed)
        tree = scaled.predictor([nodes])
        return Fit(tree, tree.leaf_count)


def _grow(params: CartParams, Z: Floats, scaled: Scaled, seed: int) -> Nodes:
    with growing(seed, "best", Z.shape[1], params.min_leaf, params.max_depth, scaled.trends) as grower:
        return grower.grow(Z, scaled.y)


def _grow_on_bins(params: CartParams, scaled: Scaled, bins: int, seed: int) -> Nodes:
    """Grow on bin numbers, then put each split on the edge that it stands for."""
    numbers, edges, first_edge = binned(scaled.Z, bins)
    nodes = _grow(params, numbers.astype(np.float32).T, scaled, seed)
    splits = nodes.left >= 0
    edge = first_edge[nodes.feature[splits]] + nodes.threshold[splits].astype(np.intp)
    nodes.threshold[splits] = edges[edge]
    return nodes


KIND = Cart()
