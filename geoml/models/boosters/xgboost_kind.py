"""XGBoost. It compares in float32, and a row goes left if it is below the threshold, not at it."""

from typing import Any

import numpy as np
from pydantic import Field
from pydantic_core import from_json

from geoml.models.base import Sample
from geoml.models.boosters.kind import (
    L1,
    L2,
    Booster,
    ColumnShare,
    LearningRate,
    LeastGain,
    LeastWeight,
    Subsample,
)
from geoml.models.trees.params import TreeCount
from geoml.models.trees.scaled import Nodes, Scaled
from geoml.predictors.trees import Trees
from geoml.settings import Settings

_LOWEST = np.float32(-np.inf)


class XGBoostParams(Settings):
    n_estimators: TreeCount = 100
    learning_rate: LearningRate = 0.3
    max_depth: int = Field(6, ge=1, le=64, description="The greatest depth of a tree.")
    min_child_weight: LeastWeight = 1
    subsample: Subsample = 1
    colsample_bytree: ColumnShare = 1
    gamma: LeastGain = 0
    reg_alpha: L1 = 0
    reg_lambda: L2 = 1
    max_bin: int = Field(256, ge=2, le=65_536, description="The most thresholds tried for each input.")


class XGBoost(Booster[XGBoostParams]):
    Params = XGBoostParams
    title = "XGBoost (Chen and Guestrin 2016)"
    libraries = ("xgboost",)

    def tree_count(self, params: XGBoostParams) -> int:
        return params.n_estimators

    def trees(self, params: XGBoostParams, sample: Sample, seed: int) -> Trees:
        import xgboost

        settings = params.model_dump(exclude={"n_estimators"}) | {"seed": seed, "nthread": 1, "verbosity": 0}
        if any(sample.trends):
            settings["monotone_constraints"] = sample.trends
        rows = xgboost.QuantileDMatrix(sample.X, sample.y, max_bin=params.max_bin, nthread=1)
        # As `xgboost.train` does, less its callbacks, which take an eighth of the time on a short table.
        booster = xgboost.Booster(settings, [rows])
        for iteration in range(params.n_estimators):
            booster.update(rows, iteration)
        return converted(booster, sample)


def converted(booster: Any, sample: Sample) -> Trees:
    learner = from_json(booster.save_raw("json"))["learner"]  # in half the time of `json`
    trees = [_nodes(tree) for tree in learner["gradient_booster"]["model"]["trees"]]
    base = learner["learner_model_param"]["base_score"].strip("[]")  # a list from XGBoost 3.1 on
    return Scaled.unchanged(sample.X, sample.y).predictor(trees, float(np.float32(base)))


def _nodes(tree: dict[str, Any]) -> Nodes:
    numbers = np.array(tree["split_conditions"], np.float32)  # each split's threshold and each leaf's value
    return Nodes(
        left=np.array(tree["left_children"]),
        right=np.array(tree["right_children"]),
        feature=np.array(tree["split_indices"]),
        threshold=np.nextafter(numbers, _LOWEST),
        value=numbers.astype(float),
        depth=len(numbers) // 2,  # at most
    )


KIND = XGBoost()
