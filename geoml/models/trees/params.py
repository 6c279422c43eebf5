"""The keys of the tree kinds that more than one file needs, and what a tree costs."""

from math import log2
from typing import Annotated, Literal

from pydantic import Field

from geoml.settings import Settings

SECONDS_A_TREE = 2e-4
SECONDS_A_CELL = 2e-8

TreeCount = Annotated[int, Field(ge=1, le=20_000, description="The number of trees.")]
MaxDepth = Annotated[
    int | None, Field(ge=1, le=1000, description="The greatest depth of a tree. Default: no limit.")
]
MinLeaf = Annotated[int, Field(ge=1, le=1_000_000, description="The fewest rows in a leaf.")]
Mtry = Annotated[
    int | None, Field(ge=1, description="The number of inputs tried at each split. It replaces `mtry_share`.")
]
MtryShare = Annotated[float, Field(gt=0, le=1, description="The share of inputs tried at each split.")]


class BoostingParams(Settings):
    ntree: TreeCount = 300
    learning_rate: float = Field(0.06, gt=0, le=1, description="The factor on each tree's contribution.")
    max_depth: int = Field(6, ge=1, le=12, description="The greatest depth of a tree.")
    min_leaf: MinLeaf = 2
    subsample: float = Field(0.7, gt=0, le=1, description="The share of rows drawn for each tree.")
    mtry: Mtry = None
    mtry_share: MtryShare = 0.6
    splits: Literal["auto", "random", "best", "histogram"] = Field(
        "auto",
        description="Try one `random` threshold for each input, the `best` of all, or a `histogram` of 254."
        " `auto` is `random` up to 10,000 rows.",
    )


def columns_tried(mtry: int | None, share: float, columns: int) -> int:
    """`mtry`, or else the nearest count to `share`, from one column to all."""
    if mtry is None:
        mtry = max(1, int(share * columns + 0.5))
    return min(columns, mtry)


def tree_seconds(rows: float, columns: int) -> float:
    """A rough time for growing one full tree."""
    return SECONDS_A_TREE + SECONDS_A_CELL * rows * columns * log2(rows + 2)
