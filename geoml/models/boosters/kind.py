"""What the three libraries share as kinds."""

from collections.abc import Hashable, Sequence
from importlib.util import find_spec
from typing import Annotated, TypeVar

from pydantic import Field

from geoml.arrays import SIGNED_SEEDS
from geoml.columns import Column
from geoml.errors import FitError
from geoml.models.base import Fit, Kind, Sample, Shape, attempt
from geoml.models.trees.params import SECONDS_A_CELL, SECONDS_A_TREE
from geoml.predictors.trees import Trees
from geoml.settings import Settings

LearningRate = Annotated[float, Field(gt=0, le=1, description="The factor on each tree's contribution.")]
Subsample = Annotated[float, Field(gt=0, le=1, description="The share of rows drawn for each tree.")]
ColumnShare = Annotated[float, Field(gt=0, le=1, description="The share of inputs drawn for each tree.")]
L1 = Annotated[float, Field(ge=0, description="The L1 penalty on a leaf's value.")]
L2 = Annotated[float, Field(ge=0, description="The L2 penalty on a leaf's value.")]
LeastGain = Annotated[float, Field(ge=0, description="The least gain for which a split is made.")]
LeastWeight = Annotated[
    float, Field(ge=0, description="The least weight in a leaf, where each row weighs 1.")
]

P = TypeVar("P", bound=Settings)


class Booster(Kind[P]):
    """The library gets the rows unscaled, so its model is the one that a script would get."""

    obeys_trends = True

    def trees(self, params: P, sample: Sample, seed: int) -> Trees:
        raise NotImplementedError

    def tree_count(self, params: P) -> int:
        raise NotImplementedError

    def problems(self, params: P, inputs: Sequence[Column], target: Column) -> list[str]:
        [library] = self.libraries
        if find_spec(library):
            return []
        return [f"{library} is not installed. Run `pip install {library}`, or install geoml with [boosters]."]

    def share_key(self, params: P, shape: Shape) -> Hashable:
        """`n_estimators` only says where to stop adding trees, so one fit answers all of its values."""
        return params.model_dump_json(exclude={"n_estimators"})

    def seconds(self, group: Sequence[P], shape: Shape) -> float:
        trees = max(map(self.tree_count, group))
        return trees * (2 * SECONDS_A_TREE + SECONDS_A_CELL * shape.rows * shape.columns)

    def fit_one(self, params: P, sample: Sample) -> Fit:
        trees = self.trees(params, sample, sample.seed % SIGNED_SEEDS)
        return Fit(trees, trees.leaf_count)

    def fit(self, group: Sequence[P], samples: Sequence[Sample]) -> list[list[Fit | FitError]]:
        longest = max(group, key=self.tree_count)
        fits = [attempt(self.fit_one, longest, sample) for sample in samples]
        return [[_shortened(fit, self.tree_count(params)) for fit in fits] for params in group]


def _shortened(fit: Fit | FitError, count: int) -> Fit | FitError:
    if isinstance(fit, FitError):
        return fit
    assert isinstance(fit.predictor, Trees)
    # A library stops early where no split is left.
    trees = fit.predictor.first(min(count, len(fit.predictor.starts) - 1), fit.predictor.weight)
    return Fit(trees, trees.leaf_count)
