"""One regression tree."""

from collections.abc import Sequence

import numpy as np
from pydantic import Field

from geoml.models.base import Fit, Kind, Sample, Shape
from geoml.models.trees import Grower, MaxDepth, MinLeaf, Nodes, Scaled, bin_edges, growing, tree_seconds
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
    edges = [bin_edges(column, bins) for column in scaled.Z.T]
    numbers = [np.searchsorted(cuts, column) for cuts, column in zip(edges, scaled.Z.T, strict=True)]
    nodes = grower.grow(np.array(numbers, dtype=np.float32).T, scaled.y)
    first_edge = np.cumsum([0, *map(len, edges)])
    splits = nodes.left >= 0
    edge = first_edge[nodes.feature[splits]] + nodes.threshold[splits].astype(np.intp)
    nodes.threshold[splits] = np.concatenate(edges)[edge]
    return nodes


KIND = Cart()
