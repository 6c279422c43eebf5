"""Trees grown on bootstrap samples, each split the best among a few random columns."""

import numpy as np

from geoml.models.trees.exact import CELLS_AT_ONCE, ExactTrees
from geoml.models.trees.forest import Forest, ForestParams
from geoml.models.trees.params import MtryShare
from geoml.models.trees.scaled import Nodes, Scaled

# Trees are grown in whole batches, whatever `ntree` is. These sizes waste little on its usual values.
_BATCHES = (100, 50, 25, 10, 5, 2, 1)


class RandomForestParams(ForestParams):
    mtry_share: MtryShare = 0.6


class RandomForest(Forest[RandomForestParams]):
    Params = RandomForestParams
    title = "random forest (Breiman 2001)"

    def trees(self, params: RandomForestParams, scaled: Scaled, mtry: int, seed: int) -> list[Nodes]:
        rng = np.random.default_rng(seed)
        grower = ExactTrees(scaled.Z, scaled.y, mtry, params.min_leaf, params.max_depth, rng)
        rows = len(scaled.y)
        draws = min(rows, params.max_rows)
        batch = next((size for size in _BATCHES if size * draws * mtry <= CELLS_AT_ONCE), 1)
        trees: list[Nodes] = []
        while len(trees) < params.ntree:
            drawn = rng.integers(rows, size=(batch, draws))
            trees += grower.grow(np.array([np.bincount(line, minlength=rows) for line in drawn]))
        return trees


KIND = RandomForest()
