"""XGBoost. It compares in float32, and a row goes left if it is below the threshold, not at it."""

import json
import re
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from geoml.arrays import Floats, Ints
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
_UBJSON_TYPES = {b"l": ">i4", b"d": ">f4"}  # by their markers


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
    """From the binary form of the model. Writing and parsing it as JSON takes a fifth as long as the fit."""
    model = booster.save_raw("ubj")
    trees = map(
        _nodes,
        _arrays(model, b"left_children", b"l"),
        _arrays(model, b"right_children", b"l"),
        _arrays(model, b"split_indices", b"l"),
        _arrays(model, b"split_conditions", b"d"),
    )
    base = json.loads(booster.save_config())["learner"]["learner_model_param"]["base_score"]
    intercept = float(np.float32(base.strip("[]")))  # a list from XGBoost 3.1 on
    return Scaled.unchanged(sample.X, sample.y).predictor(list(trees), intercept)


def _arrays(model: bytearray, key: bytes, marker: bytes) -> Iterator[NDArray[Any]]:
    """Each tree's array of that name. UBJSON writes key[$marker#L, the length in 8 bytes, and the values."""
    for found in re.finditer(key + rb"\[\$" + marker + rb"#L(.{8})", model, re.DOTALL):
        yield np.frombuffer(model, _UBJSON_TYPES[marker], int.from_bytes(found[1]), found.end())


def _nodes(left: Ints, right: Ints, feature: Ints, numbers: Floats) -> Nodes:
    """`numbers` holds each split's threshold and each leaf's value."""
    most_levels = len(numbers) // 2
    return Nodes(left, right, feature, np.nextafter(numbers, _LOWEST), numbers.astype(float), most_levels)


KIND = XGBoost()
