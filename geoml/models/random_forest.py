"""Trees grown on bootstrap samples, each split the best among a few random columns."""

from geoml.models.forest import Forest, ForestParams
from geoml.models.trees import MtryShare


class RandomForestParams(ForestParams):
    mtry_share: MtryShare = 0.6


class RandomForest(Forest[RandomForestParams]):
    Params = RandomForestParams
    title = "random forest (Breiman 2001)"
    splitter = "best"
    bootstrap = True


KIND = RandomForest()
