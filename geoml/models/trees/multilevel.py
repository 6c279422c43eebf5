"""A model for rows from many sites, which is meant to hold at a new one."""

from collections.abc import Sequence

import numpy as np

from geoml.arrays import Floats
from geoml.models.base import Fit, Kind, Sample, Shape
from geoml.models.joint import fit_joint
from geoml.models.trees.params import MinLeaf, TreeCount, tree_seconds
from geoml.models.trees.scaled import Scaled
from geoml.models.trees.scikit import growing
from geoml.predictors.joint import Multilevel
from geoml.predictors.trees import Trees
from geoml.settings import Settings


class MultilevelParams(Settings):
    ntree: TreeCount = 40
    min_leaf: MinLeaf = 5


class MultilevelKind(Kind[MultilevelParams]):
    """The line of a two-level normal law (`models.joint`), with extremely randomised trees for its bends.

    For the trees a row weighs 1 / sqrt(rows of its group), midway between counting rows and counting groups.
    They are not told which cells were blank: that names the site, and says nothing of a new one.
    """

    Params = MultilevelParams
    title = "a two-level normal model with extremely randomised trees (Geurts, Ernst and Wehenkel 2006)"
    libraries = ("sklearn.tree",)

    def seconds(self, group: Sequence[MultilevelParams], shape: Shape) -> float:
        return 2 * group[0].ntree * tree_seconds(shape.rows / 2, shape.columns)

    def fit_one(self, params: MultilevelParams, sample: Sample) -> Fit:
        measured = sample.X if sample.blank is None else np.where(sample.blank, np.nan, sample.X)
        line = fit_joint(measured, sample.y, sample.blocks if sample.grouped else None)
        on_line = line.predict(sample.X)
        on_errors = _forest(params, sample, sample.X, sample.y - on_line)
        on_target = _forest(params, sample, np.column_stack([sample.X, on_line]), sample.y)
        return Fit(Multilevel(line, on_errors, on_target), on_errors.leaf_count + on_target.leaf_count)


def _forest(params: MultilevelParams, sample: Sample, X: Floats, y: Floats) -> Trees:
    weights = 1 / np.sqrt(np.bincount(sample.blocks)[sample.blocks])
    scaled = Scaled.of(X, y)
    half_the_columns = max(1, X.shape[1] // 2)
    with growing(sample.seed, "random", half_the_columns, params.min_leaf, None) as grower:
        trees = [grower.grow(scaled.Z, scaled.y, weights) for _ in range(params.ntree)]
    return scaled.predictor(trees).first(params.ntree, 1 / params.ntree)


KIND = MultilevelKind()
