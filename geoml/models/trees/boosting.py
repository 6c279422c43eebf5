"""Gradient boosting: small trees, each fitted to what the earlier ones left unexplained.

From the mean on, each tree is fitted to the residuals of a fresh sample of rows, and `learning_rate` times
its prediction is added to the model (Friedman 2002).
"""

from collections.abc import Hashable, Sequence

import numpy as np

from geoml.arrays import Ints
from geoml.errors import FitError
from geoml.models.base import Fit, Kind, Sample, Shape
from geoml.models.trees.params import SECONDS_A_CELL, SECONDS_A_TREE, BoostingParams, columns_tried
from geoml.models.trees.scaled import Scaled
from geoml.models.trees.scikit import growing
from geoml.predictors.trees import Trees

# Random thresholds smooth the steps between few rows. With many rows, choosing them well counts for more.
_MOST_ROWS_RANDOM = 10_000


class Boosting(Kind[BoostingParams]):
    """A shorter model is the first trees of a longer one, so one fit answers every `ntree`."""

    Params = BoostingParams
    title = "stochastic gradient boosting (Friedman 2002)"
    libraries = ("sklearn.tree",)
    obeys_trends = True

    def share_key(self, params: BoostingParams, shape: Shape) -> Hashable:
        mtry = columns_tried(params.mtry, params.mtry_share, shape.columns)
        return mtry, params.model_dump_json(exclude={"ntree", "mtry", "mtry_share"})

    def seconds(self, group: Sequence[BoostingParams], shape: Shape) -> float:
        trees = max(params.ntree for params in group)
        return trees * (SECONDS_A_TREE + SECONDS_A_CELL * shape.rows * shape.columns)

    def fit(self, group: Sequence[BoostingParams], samples: Sequence[Sample]) -> list[list[Fit | FitError]]:
        longest = max(group, key=lambda member: member.ntree)
        models = [_boost(longest, sample) for sample in samples]
        parts = [[model.first(params.ntree, params.learning_rate) for model in models] for params in group]
        return [[Fit(part, part.leaf_count) for part in row] for row in parts]


def _boost(params: BoostingParams, sample: Sample) -> Trees:
    scaled = Scaled.of(sample.X, sample.y, sample.trends)
    rows, columns = sample.X.shape
    mtry = columns_tried(params.mtry, params.mtry_share, columns)
    rng = np.random.default_rng(sample.seed)
    mean = float(scaled.y.mean())

    def draw_rows() -> Ints:
        return rng.permutation(rows)[: max(1, round(params.subsample * rows))]

    splits = params.splits
    if splits == "auto":
        splits = "histogram" if rows > _MOST_ROWS_RANDOM else "random"
    if splits == "histogram":
        from geoml.models.trees.binned_boosting import boost_binned  # imports scikit-learn

        return scaled.predictor(boost_binned(scaled, params, mtry, draw_rows, sample.seed), mean)

    residual = scaled.y - mean
    trees = []
    with growing(sample.seed, splits, mtry, params.min_leaf, params.max_depth, scaled.trends) as grower:
        for _ in range(params.ntree):
            drawn = draw_rows()
            tree = grower.grow(scaled.Z[drawn], residual[drawn])
            residual -= params.learning_rate * tree.value[grower.leaves(scaled.Z)]
            trees.append(tree)
    return scaled.predictor(trees, mean)


KIND = Boosting()
