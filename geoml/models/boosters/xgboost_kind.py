"""XGBoost. It compares in float32, and a row goes left if it is below the threshold, not at it."""

import json
from typing import Any

import numpy as np
from pydantic import Field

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


class XGBoostParams(Settings):
    n_estimators: TreeCount = 100
    learning_rate: LearningRate = 0.3
    max_depth: int = Field(6, ge=1, le=64, description="Splits from root to leaf at most.")
    min_child_weight: LeastWeight = 1
    subsample: Subsample = 1
    colsample_bytree: ColumnShare = 1
    gamma: LeastGain = 0
    reg_alpha: L1 = 0
    reg_lambda: L2 = 1
    max_bin: int = Field(256, ge=2, le=65_536, description="Thresholds tried in a column at most.")


class XGBoost(Booster[XGBoostParams]):
    Params = XGBoostParams
    title = "XGBoost (Chen and Guestrin 2016)"
    libraries = ("xgboost",)
    stops_at = "n_estimators"

    def trees(self, params: XGBoostParams, sample: Sample, seed: int) -> Trees:
        import xgboost

        settings = params.model_dump(exclude={"n_estimators"}) | {"seed": seed, "nthread": 1, "verbosity": 0}
        if any(sample.trends):
            settings["monotone_constraints"] = sample.trends
        rows = xgboost.QuantileDMatrix(sample.X, sample.y, max_bin=params.max_bin, nthread=1)
        return converted(xgboost.train(settings, rows, params.n_estimators), sample)


def converted(booster: Any, sample: Sample) -> Trees:
    learner = json.loads(booster.save_raw("json"))["learner"]
    trees = [_nodes(tree) for tree in learner["gradient_booster"]["model"]["trees"]]
    # From XGBoost 3.1 on it is written as a list.
    base = np.float32(learner["learner_model_param"]["base_score"].strip("[]"))
    return Scaled.unchanged(sample.X, sample.y).predictor(trees, float(base))


def _nodes(tree: dict[str, Any]) -> Nodes:
    # One array holds each split's threshold and each leaf's value.
    numbers = np.array(tree["split_conditions"], np.float32)
    return Nodes(
        left=np.array(tree["left_children"]),
        right=np.array(tree["right_children"]),
        feature=np.array(tree["split_indices"]),
        threshold=np.nextafter(numbers, np.float32(-np.inf)),
        value=numbers.astype(float),
        depth=len(numbers) // 2,  # at most
    )


KIND = XGBoost()
