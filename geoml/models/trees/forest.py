"""Averages of randomised trees: what `rf` and `extra_trees` share."""

from collections.abc import Hashable, Sequence
from typing import TypeVar

from pydantic import Field

from geoml.errors import FitError
from geoml.models.base import Fit, Kind, Sample, Shape
from geoml.models.trees.params import (
    MaxDepth,
    MinLeaf,
    Mtry,
    MtryShare,
    TreeCount,
    columns_tried,
    tree_seconds,
)
from geoml.models.trees.scaled import Nodes, Scaled
from geoml.predictors.trees import Trees
from geoml.settings import Settings


class ForestParams(Settings):
    ntree: TreeCount = 200
    mtry: Mtry = None
    mtry_share: MtryShare = 1.0
    min_leaf: MinLeaf = 1
    max_depth: MaxDepth = None
    max_rows: int = Field(10_000, ge=2, description="The most rows drawn for each tree.")


F = TypeVar("F", bound=ForestParams)


class Forest(Kind[F]):
    """A smaller forest is the first trees of a larger one, so one fit answers every `ntree`."""

    def trees(self, params: F, scaled: Scaled, mtry: int, seed: int) -> list[Nodes]:
        """`ntree` trees, of which none depends on `ntree`."""
        raise NotImplementedError

    def share_key(self, params: F, shape: Shape) -> Hashable:
        mtry = columns_tried(params.mtry, params.mtry_share, shape.columns)
        return mtry, params.min_leaf, params.max_depth, params.max_rows

    def seconds(self, group: Sequence[F], shape: Shape) -> float:
        params = max(group, key=lambda member: member.ntree)
        mtry = columns_tried(params.mtry, params.mtry_share, shape.columns)
        rows = min(shape.rows, params.max_rows) / 2  # a resampled or random tree takes about half the work
        return params.ntree * tree_seconds(rows, mtry)

    def fit(self, group: Sequence[F], samples: Sequence[Sample]) -> list[list[Fit | FitError]]:
        largest = max(group, key=lambda member: member.ntree)
        forests = [self._grow(largest, sample) for sample in samples]
        parts = [[forest.first(params.ntree, 1 / params.ntree) for forest in forests] for params in group]
        return [[Fit(part, part.leaf_count) for part in row] for row in parts]

    def _grow(self, params: F, sample: Sample) -> Trees:
        scaled = Scaled.of(sample.X, sample.y, sample.trends)
        mtry = columns_tried(params.mtry, params.mtry_share, sample.X.shape[1])
        return scaled.predictor(self.trees(params, scaled, mtry, sample.seed))
