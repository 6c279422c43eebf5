"""Trees grown on bootstrap samples, each split the best among a few random columns."""

import numpy as np

from geoml.models.trees.forest import Forest, ForestParams
from geoml.models.trees.params import MtryShare
from geoml.models.trees.scaled import Nodes, Scaled
from geoml.models.trees.scikit import growing


class RandomForestParams(ForestParams):
    mtry_share: MtryShare = 0.6


class RandomForest(Forest[RandomForestParams]):
    Params = RandomForestParams
    title = "random forest (Breiman 2001)"
    libraries = ("sklearn.tree",)
    obeys_trends = True

    def trees(self, params: RandomForestParams, scaled: Scaled, mtry: int, seed: int) -> list[Nodes]:
        rng = np.random.default_rng(seed)
        rows = len(scaled.y)
        trees = []
        with growing(seed, "best", mtry, params.min_leaf, params.max_depth, scaled.trends) as grower:
            for _ in range(params.ntree):
                drawn = rng.integers(rows, size=min(rows, params.max_rows))
                times_drawn = np.bincount(drawn, minlength=rows).astype(float)
                trees.append(grower.grow(scaled.Z, scaled.y, times_drawn))
        return trees


KIND = RandomForest()
