"""LightGBM. It compares in float64, so its trees are saved with thresholds of that precision."""

from typing import Any

import numpy as np
from pydantic import Field

from geoml.arrays import Ints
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
from geoml.models.trees.params import MinLeaf, TreeCount
from geoml.models.trees.scaled import Nodes, Scaled
from geoml.predictors.trees import Trees
from geoml.settings import Settings

_TAKEN_FOR_ZERO = float(np.float32(1e-35))  # LightGBM's kZeroThreshold


class LightGBMParams(Settings):
    n_estimators: TreeCount = 100
    learning_rate: LearningRate = 0.1
    num_leaves: int = Field(31, ge=2, le=131_072, description="The most leaves in a tree.")
    max_depth: int = Field(
        -1, ge=-1, le=1000, description="The greatest depth of a tree, or -1 for no limit."
    )
    min_child_samples: MinLeaf = 20
    min_child_weight: LeastWeight = 1e-3
    subsample: Subsample = 1
    colsample_bytree: ColumnShare = 1
    min_split_gain: LeastGain = 0
    reg_alpha: L1 = 0
    reg_lambda: L2 = 0
    max_bin: int = Field(255, ge=2, le=65_536, description="The most thresholds tried for each input.")


class LightGBM(Booster[LightGBMParams]):
    Params = LightGBMParams
    title = "LightGBM (Ke et al. 2017)"
    libraries = ("lightgbm",)

    def tree_count(self, params: LightGBMParams) -> int:
        return params.n_estimators

    def trees(self, params: LightGBMParams, sample: Sample, seed: int) -> Trees:
        import lightgbm

        settings = params.model_dump(exclude={"n_estimators"}) | {
            "objective": "regression",
            "subsample_freq": 1,  # without it, the library ignores `subsample`
            "seed": seed,
            "num_threads": 1,
            "force_col_wise": True,  # or else it chooses by timing, and sums in another order
            "verbosity": -1,
        }
        if any(sample.trends):
            settings["monotone_constraints"] = list(sample.trends)
        booster = lightgbm.train(settings, lightgbm.Dataset(sample.X, sample.y), params.n_estimators)
        return converted(booster, sample)


def converted(booster: Any, sample: Sample) -> Trees:
    """From the model's text, which has a block of `key=numbers` lines for each tree."""
    blocks = booster.model_to_string().partition("\nend of trees")[0].split("\nTree=")[1:]
    trees = [_nodes(dict(line.split("=") for line in block.splitlines() if "=" in line)) for block in blocks]
    return Scaled.unchanged(sample.X, sample.y).predictor(trees, double=True)


def _nodes(tree: dict[str, str]) -> Nodes:
    """The splits, and then the leaves."""
    threshold = np.array(tree["threshold"].split(), float)
    leaves = np.array(tree["leaf_value"].split(), float)
    # A value as small as this one is read as 0, and so lies above it.
    threshold[threshold == -_TAKEN_FOR_ZERO] = np.nextafter(-_TAKEN_FOR_ZERO, -np.inf)

    def children(side: str) -> Ints:
        """Leaf k is written as -k - 1."""
        written = np.array(tree[side].split(), np.intp)
        places = np.where(written < 0, len(threshold) - written - 1, written)
        return np.concatenate([places, np.full(len(leaves), -1)])

    return Nodes(
        left=children("left_child"),
        right=children("right_child"),
        feature=np.pad(np.array(tree["split_feature"].split(), np.intp), (0, len(leaves))),
        threshold=np.pad(threshold, (0, len(leaves))),
        value=np.pad(leaves, (len(threshold), 0)),
        depth=len(threshold),  # at most
    )


KIND = LightGBM()
