"""Gradient boosting: small trees, each fitted to what the earlier ones left unexplained."""

from collections.abc import Callable, Hashable, Sequence
from typing import Literal

import numpy as np
from pydantic import Field

from geoml.arrays import Floats, Ints
from geoml.errors import FitError
from geoml.models.base import Fit, Kind, Sample, Shape
from geoml.models.trees.histograms import Histograms
from geoml.models.trees.params import MinLeaf, Mtry, MtryShare, TreeCount, columns_tried
from geoml.models.trees.scaled import Nodes, Scaled
from geoml.models.trees.scikit import growing
from geoml.predictors.trees import Trees
from geoml.settings import Settings

# Random thresholds smooth the steps between few rows. With many rows, choosing them well counts for more.
_MOST_ROWS_RANDOM = 10_000


class BoostingParams(Settings):
    ntree: TreeCount = 300
    learning_rate: float = Field(0.06, gt=0, le=1, description="The share of each tree that is added.")
    max_depth: int = Field(6, ge=1, le=12, description="Splits from root to leaf at most.")
    min_leaf: MinLeaf = 2
    subsample: float = Field(0.7, gt=0, le=1, description="The share of rows drawn for each tree.")
    mtry: Mtry = None
    mtry_share: MtryShare = 0.6
    splits: Literal["auto", "random", "best", "histogram"] = Field(
        "auto", description="Thresholds tried: one a column, all, or 254; `auto` goes by the number of rows."
    )


class Boosting(Kind[BoostingParams]):
    """A shorter model is the first trees of a longer one, so one fit answers every `ntree`."""

    Params = BoostingParams
    title = "stochastic gradient boosting (Friedman 2002)"

    def share_key(self, params: BoostingParams, shape: Shape) -> Hashable:
        mtry = columns_tried(params.mtry, params.mtry_share, shape.columns)
        return mtry, params.model_dump_json(exclude={"ntree", "mtry", "mtry_share"})

    def seconds(self, group: Sequence[BoostingParams], shape: Shape) -> float:
        return max(params.ntree for params in group) * (2e-4 + 2e-8 * shape.rows * shape.columns)

    def fit(self, group: Sequence[BoostingParams], samples: Sequence[Sample]) -> list[list[Fit | FitError]]:
        longest = max(group, key=lambda member: member.ntree)
        models = [_boost(longest, sample) for sample in samples]
        parts = [[model.first(params.ntree, params.learning_rate) for model in models] for params in group]
        return [[Fit(part, part.leaf_count) for part in row] for row in parts]


def _boost(params: BoostingParams, sample: Sample) -> Trees:
    scaled = Scaled.of(sample.X, sample.y)
    rows, columns = sample.X.shape
    mtry = columns_tried(params.mtry, params.mtry_share, columns)
    rng = np.random.default_rng(sample.seed)
    splits = params.splits
    if splits == "auto":
        splits = "histogram" if rows > _MOST_ROWS_RANDOM else "random"
    if splits == "histogram":
        binned = Histograms(scaled.Z, mtry, params.min_leaf, params.max_depth, rng)
        return _add_trees(params, scaled, binned.grow, rng)
    with growing(sample.seed, splits, mtry, params.min_leaf, params.max_depth) as grower:

        def grow(drawn: Ints, residual: Floats) -> tuple[Nodes, Ints]:
            return grower.grow(scaled.Z[drawn], residual[drawn]), grower.leaves(scaled.Z)

        return _add_trees(params, scaled, grow, rng)


def _add_trees(
    params: BoostingParams,
    scaled: Scaled,
    grow: Callable[[Ints, Floats], tuple[Nodes, Ints]],
    rng: np.random.Generator,
) -> Trees:
    """`grow` fits a tree to the residuals of the rows drawn, and gives the leaf of every row."""
    rows, mean = len(scaled.y), float(scaled.y.mean())
    residual = scaled.y - mean
    trees = []
    for _ in range(params.ntree):
        tree, leaves = grow(rng.permutation(rows)[: max(1, round(params.subsample * rows))], residual)
        residual -= params.learning_rate * tree.value[leaves]
        trees.append(tree)
    return scaled.predictor(trees, mean)


KIND = Boosting()
