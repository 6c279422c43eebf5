"""Trees grown one at a time by scikit-learn."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from geoml.arrays import Floats, Ints
from geoml.models.trees.scaled import Nodes


class Grower:
    """Grows trees one after another from one stream of random numbers."""

    def __init__(self, estimator: Any) -> None:
        self._estimator = estimator

    def grow(self, Z: Floats, y: Floats, weights: Floats | None = None) -> Nodes:
        """`Z` must be float32. A row of no weight is left out."""
        tree = self._estimator.fit(Z, y, sample_weight=weights, check_input=False).tree_
        # Copies, since a view would keep the whole of scikit-learn's much larger tree alive.
        return Nodes(
            left=tree.children_left.astype(np.int32),
            right=tree.children_right.astype(np.int32),
            feature=tree.feature.astype(np.int32),
            threshold=tree.threshold.copy(),
            value=tree.value.flatten(),
            depth=tree.max_depth,
        )

    def leaves(self, Z: Floats) -> Ints:
        """Where each row ends in the latest tree."""
        return self._estimator.tree_.apply(Z)


@contextmanager
def growing(
    seed: int, splitter: str, mtry: int, min_leaf: int, max_depth: int | None, trends: tuple[int, ...] = ()
) -> Iterator[Grower]:
    """A grower that skips scikit-learn's checks, which cost more than a small tree."""
    from sklearn import config_context
    from sklearn.tree import DecisionTreeRegressor

    estimator = DecisionTreeRegressor(
        splitter=splitter,
        max_features=mtry,
        min_samples_leaf=min_leaf,
        max_depth=max_depth,
        monotonic_cst=trends or None,
        random_state=np.random.RandomState(seed),
    )
    with config_context(skip_parameter_validation=True, assume_finite=True):
        yield Grower(estimator)
