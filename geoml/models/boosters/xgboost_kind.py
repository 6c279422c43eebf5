"""XGBoost. It compares in float32, and a row goes left if it is below the threshold, not at it."""

import json
import re
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from geoml.errors import FitError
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

_UBJSON_TYPES = {b"l": np.int32, b"L": np.int64, b"d": np.float32}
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
    stops_at = "n_estimators"

    def trees(self, params: XGBoostParams, sample: Sample, seed: int) -> Trees:
        import xgboost

        settings = params.model_dump(exclude={"n_estimators"}) | {"seed": seed, "nthread": 1, "verbosity": 0}
        if any(sample.trends):
            settings["monotone_constraints"] = sample.trends
        rows = xgboost.QuantileDMatrix(sample.X, sample.y, max_bin=params.max_bin, nthread=1)
        return converted(xgboost.train(settings, rows, params.n_estimators), sample)


def converted(booster: Any, sample: Sample) -> Trees:
    # As text, the model takes nearly as long to write and parse as it did to fit.
    raw = bytes(booster.save_raw("ubj"))
    columns = [_arrays(raw, key) for key in (b"left_children", b"right_children", b"split_indices")]
    trees = [
        # One array holds each split's threshold and each leaf's value.
        Nodes(
            left, right, feature, np.nextafter(numbers, _LOWEST), numbers.astype(float), depth=len(left) // 2
        )
        for left, right, feature, numbers in zip(*columns, _arrays(raw, b"split_conditions"), strict=True)
    ]
    if len(trees) != booster.num_boosted_rounds():
        raise FitError("this version of xgboost writes its trees in a form that geoml does not know")
    base = json.loads(booster.save_config())["learner"]["learner_model_param"]["base_score"]
    # From XGBoost 3.1 on it is written as a list.
    return Scaled.unchanged(sample.X, sample.y).predictor(trees, float(np.float32(base.strip("[]"))))


def _arrays(raw: bytes, key: bytes) -> list[NDArray[Any]]:
    """Each tree's array of that name. In UBJSON it is `[$`, a type, `#L`, a count, and big-endian numbers."""
    arrays = []
    for found in re.finditer(key + rb"\[\$(.)#L(.{8})", raw, re.DOTALL):
        dtype = np.dtype(_UBJSON_TYPES[found[1]])
        count = int.from_bytes(found[2], "big")
        arrays.append(np.frombuffer(raw, dtype.newbyteorder(">"), count, found.end()).astype(dtype))
    return arrays


KIND = XGBoost()
