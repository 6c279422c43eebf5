"""Averages of randomised trees: what `rf` and `extra_trees` share."""

from collections.abc import Hashable, Sequence
from typing import ClassVar, TypeVar

import numpy as np
from pydantic import Field

from geoml.errors import FitError
from geoml.models.base import Fit, Kind, Sample, Shape
from geoml.models.trees import (
    Grower,
    MaxDepth,
    MinLeaf,
    Mtry,
    MtryShare,
    Nodes,
    Scaled,
    TreeCount,
    columns_tried,
    growing,
    tree_seconds,
)
from geoml.predictors.trees import Trees
from geoml.settings import Settings


class ForestParams(Settings):
    ntree: TreeCount = 200
    mtry: Mtry = None
    mtry_share: MtryShare = 1.0
    min_leaf: MinLeaf = 1
    max_depth: MaxDepth = None
    max_rows: int = Field(10_000, ge=2, description="Rows drawn for each tree at most.")


F = TypeVar("F", bound=ForestParams)


class Forest(Kind[F]):
    """A smaller forest is the first trees of a larger one, so one fit answers every `ntree`."""

    splitter: ClassVar[str]  # as scikit-learn names it
    bootstrap: ClassVar[bool]

    def share_key(self, params: F, shape: Shape) -> Hashable:
        mtry = columns_tried(params.mtry, params.mtry_share, shape.columns)
        return mtry, params.min_leaf, params.max_depth, params.max_rows

    def seconds(self, group: Sequence[F], shape: Shape) -> float:
        params = max(group, key=lambda member: member.ntree)
        mtry = columns_tried(params.mtry, params.mtry_share, shape.columns)
        return params.ntree * tree_seconds(min(shape.rows, params.max_rows) / 2, mtry)

    def fit(self, group: Sequence[F], samples: Sequence[Sample]) -> list[list[Fit | FitError]]:
        largest = max(group, key=lambda member: member.ntree)
        forests = [self._grow(largest, sample) for sample in samples]
        parts = [[forest.first(params.ntree, 1 / params.ntree) for forest in forests] for params in group]
        return [[Fit(part, part.leaf_count) for part in row] for row in parts]

    def _grow(self, params: F, sample: Sample) -> Trees:
        scaled = Scaled.of(sample.X, sample.y)
        rng = np.random.default_rng(sample.seed)
        with growing(
            sample.seed,
            splitter=self.splitter,
            max_features=columns_tried(params.mtry, params.mtry_share, sample.X.shape[1]),
            min_samples_leaf=params.min_leaf,
            max_depth=params.max_depth,
        ) as grower:
            trees = [self._tree(grower, scaled, params.max_rows, rng) for _ in range(params.ntree)]
        return scaled.predictor(trees)

    def _tree(self, grower: Grower, scaled: Scaled, max_rows: int, rng: np.random.Generator) -> Nodes:
        rows = len(scaled.y)
        if rows <= max_rows and not self.bootstrap:
            return grower.grow(scaled.Z, scaled.y)
        size = min(rows, max_rows)
        drawn = rng.integers(rows, size=size) if self.bootstrap else rng.choice(rows, size, replace=False)
        return grower.grow(scaled.Z, scaled.y, np.bincount(drawn, minlength=rows).astype(float))
