"""CatBoost. Its trees are oblivious: every node of one level asks the same question, in float32."""

import json
import tempfile
from collections.abc import Hashable
from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import Field, model_validator

from geoml.errors import FitError
from geoml.models.base import Sample, Shape
from geoml.models.boosters.kind import L2, Booster
from geoml.models.trees.scaled import Nodes, Scaled
from geoml.predictors.trees import Trees
from geoml.settings import Settings

_DEFAULT_TREES = 1000


class CatBoostParams(Settings):
    iterations: int | None = Field(None, ge=1, le=20_000, description="The number of trees. Default: 1000.")
    n_estimators: int | None = Field(None, ge=1, le=20_000, description="Another name for `iterations`.")
    learning_rate: float | None = Field(
        None, gt=0, le=1, description="The factor on each tree's contribution. Default: chosen by CatBoost."
    )
    max_depth: int | None = Field(None, ge=1, le=12, description="The depth of a tree. Default: 6.")
    depth: int | None = Field(None, ge=1, le=12, description="Another name for `max_depth`.")
    l2_leaf_reg: L2 | None = Field(None, description="The L2 penalty on a leaf's value. Default: 3.")
    subsample: float | None = Field(None, gt=0, le=1, description="The share of rows drawn for each tree.")
    bagging_temperature: float | None = Field(
        None, ge=0, description="The strength of the Bayesian bootstrap, which replaces `subsample`."
    )
    rsm: float = Field(1, gt=0, le=1, description="The share of inputs drawn for each split.")
    random_strength: float = Field(1, ge=0, description="The noise added to the splits' scores.")
    border_count: int = Field(254, ge=1, le=65_535, description="The most thresholds tried for each input.")

    @model_validator(mode="after")
    def _one_of_each(self) -> Self:
        for pair in (
            ("iterations", "n_estimators"),
            ("max_depth", "depth"),
            ("subsample", "bagging_temperature"),
        ):
            if all(getattr(self, name) is not None for name in pair):
                raise ValueError(f"Give {pair[0]} or {pair[1]}, not both")
        return self


class CatBoost(Booster[CatBoostParams]):
    Params = CatBoostParams
    title = "CatBoost (Prokhorenkova et al. 2018)"
    libraries = ("catboost",)

    def share_key(self, params: CatBoostParams, shape: Shape) -> Hashable:
        """Its default learning rate depends on the number of trees, so candidates share no fit."""
        return params.model_dump_json()

    def tree_count(self, params: CatBoostParams) -> int:
        return params.iterations or params.n_estimators or _DEFAULT_TREES

    def trees(self, params: CatBoostParams, sample: Sample, seed: int) -> Trees:
        import catboost

        settings = params.model_dump(exclude_none=True)
        if params.bagging_temperature is not None:
            settings["bootstrap_type"] = "Bayesian"  # under its default, the library ignores the temperature
        if any(sample.trends):
            settings["monotone_constraints"] = list(sample.trends)
        model = catboost.CatBoostRegressor(
            **settings, random_seed=seed, thread_count=1, logging_level="Silent", allow_writing_files=False
        )
        try:
            model.fit(sample.X, sample.y)
        except catboost.CatBoostError as error:  # such as a fold in which every input is constant
            raise FitError(str(error).rpartition(": ")[2]) from None
        return converted(model, sample)


def converted(model: Any, sample: Sample) -> Trees:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "model.json"
        model.save_model(str(file), format="json")
        saved = json.loads(file.read_bytes())
    scale, [bias] = saved["scale_and_bias"]
    trees = [_nodes(tree, scale) for tree in saved["oblivious_trees"]]
    return Scaled.unchanged(sample.X, sample.y).predictor(trees, bias)


def _nodes(tree: dict[str, Any], scale: float) -> Nodes:
    """Level by level. The last split is the highest bit of a leaf's number, and so goes at the root."""
    splits = (tree["splits"] or [])[::-1]
    leaves = scale * np.array(tree["leaf_values"], float)
    level_of_node = np.repeat(np.arange(len(splits)), 2 ** np.arange(len(splits)))
    left = 2 * np.arange(len(level_of_node)) + 1
    no_children = np.full(len(leaves), -1)
    feature = np.array([split["float_feature_index"] for split in splits], np.intp)
    border = np.array([split["border"] for split in splits], np.float32)
    return Nodes(
        left=np.concatenate([left, no_children]),
        right=np.concatenate([left + 1, no_children]),
        feature=np.pad(feature[level_of_node], (0, len(leaves))),
        threshold=np.pad(border[level_of_node], (0, len(leaves))),
        value=np.pad(leaves, (len(left), 0)),
        depth=len(splits),
    )


KIND = CatBoost()
