"""Gradient boosting: small trees, each fitted to what the earlier ones left unexplained."""

from collections.abc import Hashable, Sequence
from typing import Literal

import numpy as np
from pydantic import Field

from geoml.errors import FitError
from geoml.models.base import Fit, Kind, Sample, Shape
from geoml.models.trees import MinLeaf, Mtry, MtryShare, Scaled, TreeCount, columns_tried, growing
from geoml.predictors.trees import Trees
from geoml.settings import Settings


class BoostingParams(Settings):
    ntree: TreeCount = 300
    learning_rate: float = Field(0.06, gt=0, le=1, description="The share of each tree that is added.")
    max_depth: int = Field(5, ge=1, le=12, description="Splits from root to leaf at most.")
    min_leaf: MinLeaf = 2
    subsample: float = Field(0.7, gt=0, le=1, description="The share of rows drawn for each tree.")
    mtry: Mtry = None
    mtry_share: MtryShare = 0.6
    splits: Literal["best", "random"] = Field("random", description="Try every threshold, or one a column.")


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
    rng = np.random.default_rng(sample.seed)
    mean = float(scaled.y.mean())
    residual = scaled.y - mean
    trees = []
    with growing(
        sample.seed,
        splitter=params.splits,
        max_features=columns_tried(params.mtry, params.mtry_share, columns),
        min_samples_leaf=params.min_leaf,
        max_depth=params.max_depth,
    ) as grower:
        for _ in range(params.ntree):
            drawn = rng.permutation(rows)[: max(1, round(params.subsample * rows))]
            trees.append(grower.grow(scaled.Z[drawn], residual[drawn]))
            residual -= params.learning_rate * trees[-1].value[grower.leaves(scaled.Z)]
    return scaled.predictor(trees, mean)


KIND = Boosting()
