"""The keys that the tree kinds share."""

from math import log2
from typing import Annotated

from pydantic import Field

TreeCount = Annotated[int, Field(ge=1, le=20_000, description="Trees.")]
MaxDepth = Annotated[
    int | None, Field(ge=1, le=1000, description="Splits from root to leaf at most; null for no limit.")
]
MinLeaf = Annotated[int, Field(ge=1, le=1_000_000, description="Rows in a leaf at least.")]
Mtry = Annotated[
    int | None, Field(ge=1, description="Columns tried at each split; more than there are means all.")
]
MtryShare = Annotated[float, Field(gt=0, le=1, description="The share of columns tried, without `mtry`.")]


def columns_tried(mtry: int | None, share: float, columns: int) -> int:
    return min(columns, mtry or max(1, int(share * columns + 0.5)))


def tree_seconds(rows: float, columns: int) -> float:
    """A rough time for growing one full tree."""
    return 3e-5 + 2e-8 * rows * columns * log2(rows + 2)
