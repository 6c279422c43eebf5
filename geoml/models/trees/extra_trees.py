"""Trees grown on every row, each split the best of one random threshold a column."""

import numpy as np

from geoml.models.trees.forest import Forest, ForestParams
from geoml.models.trees.scaled import Nodes, Scaled
from geoml.models.trees.scikit import growing


class ExtraTrees(Forest[ForestParams]):
    Params = ForestParams
    title = "extremely randomised trees (Geurts, Ernst and Wehenkel 2006)"
    libraries = ("sklearn.tree",)
    obeys_trends = True

    def trees(self, params: ForestParams, scaled: Scaled, mtry: int, seed: int) -> list[Nodes]:
        rng = np.random.default_rng(seed)
        rows = len(scaled.y)
        with growing(seed, "random", mtry, params.min_leaf, params.max_depth, scaled.trends) as grower:
            if rows <= params.max_rows:
                return [grower.grow(scaled.Z, scaled.y) for _ in range(params.ntree)]
            draws = (rng.choice(rows, params.max_rows, replace=False) for _ in range(params.ntree))
            return [grower.grow(scaled.Z[drawn], scaled.y[drawn]) for drawn in draws]


KIND = ExtraTrees()
