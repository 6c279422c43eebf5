"""Boosting on binned columns, by scikit-learn's `HistGradientBoostingRegressor`.

It has no public way to draw rows or to read its trees. The tests of `gbm` hold the private parts used here.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn._loss import HalfSquaredError
from sklearn.ensemble import HistGradientBoostingRegressor

from geoml.arrays import Floats, Ints
from geoml.models.trees.params import BoostingParams
from geoml.models.trees.scaled import Nodes, Scaled

_LEAST_LEAF_WEIGHT = 1e-3  # scikit-learn's fixed `min_hessian_to_split`


class _SubsampledLoss(HalfSquaredError):  # type: ignore[misc]
    """Squared error on rows drawn anew for each tree. The rest get no weight."""

    def __init__(self, draw_rows: Callable[[], Ints], min_leaf: int) -> None:
        super().__init__()
        self.constant_hessian = False
        self._draw_rows = draw_rows
        # `min_samples_leaf` counts undrawn rows too. With this weight a leaf needs `min_leaf` drawn ones.
        self._weight = _LEAST_LEAF_WEIGHT / (min_leaf - 0.5)

    def gradient_hessian(self, y_true: Floats, **arguments: Any) -> Any:
        weights = np.zeros(len(y_true))
        weights[self._draw_rows()] = self._weight
        return super().gradient_hessian(y_true, **arguments | {"sample_weight": weights})


def boost_binned(
    scaled: Scaled, params: BoostingParams, mtry: int, draw_rows: Callable[[], Ints], seed: int
) -> list[Nodes]:
    """The trees that follow the mean, with values that are still to be multiplied by the learning rate."""
    booster = HistGradientBoostingRegressor(
        loss=_SubsampledLoss(draw_rows, params.min_leaf),
        learning_rate=params.learning_rate,
        max_iter=params.ntree,
        max_leaf_nodes=None,
        max_depth=params.max_depth,
        min_samples_leaf=params.min_leaf,
        max_features=(mtry - 0.5) / scaled.Z.shape[1],  # a share, which it rounds up to `mtry`
        monotonic_cst=scaled.trends or None,
        early_stopping=False,
        random_state=seed,
    ).fit(scaled.Z, scaled.y)
    return [_nodes(tree.nodes, params.learning_rate) for (tree,) in booster._predictors]


def _nodes(table: Any, learning_rate: float) -> Nodes:
    return Nodes(
        left=np.where(table["is_leaf"], -1, table["left"].astype(np.int32)),
        right=np.where(table["is_leaf"], -1, table["right"].astype(np.int32)),
        feature=table["feature_idx"],
        threshold=table["num_threshold"],
        value=table["value"] / learning_rate,
        depth=int(table["depth"].max()),
    )
