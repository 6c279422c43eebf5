"""Trees grown on every row, each split the best of one random threshold a column."""

from geoml.models.forest import Forest, ForestParams


class ExtraTrees(Forest[ForestParams]):
    Params = ForestParams
    title = "extremely randomised trees (Geurts, Ernst and Wehenkel 2006)"
    splitter = "random"
    bootstrap = False


KIND = ExtraTrees()
