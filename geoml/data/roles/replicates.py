"""Inputs that go 1, 2, 3 again and again with no clear effect.

Such a column may number the specimens of each mix, or be a weak factor such as a number of passes. The
values cannot tell which, and need not: either way, rows that differ only in it are as good as replicates.
So it stays an input, and those rows are kept together.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from geoml.arrays import Floats
from geoml.columns import Column
from geoml.data.roles.columns import is_whole

IDLE_COUNT = "goes 1, 2, 3 again and again, with no clear effect"

_LEAST_ROWS = 20
_NEARLY_ALL = 0.8  # the other steps pass over a specimen that has no result
_SIGNIFICANCE = 0.01


def idle_counts(inputs: Sequence[Column], X: Floats, y: Floats) -> list[str]:
    if len(y) < _LEAST_ROWS:
        return []
    return [
        column.name
        for column, numbers in zip(inputs, X.T, strict=True)
        if not (column.unit or column.formula or column.levels)
        and _count_again_and_again(numbers)
        and not _differs_by_number(numbers, y)
    ]


def _count_again_and_again(numbers: Floats) -> bool:
    """Whether nearly every number is one more than the last, or starts again from 1."""
    if numbers.min() != 1 or not is_whole(numbers):
        return False
    starts_again = (numbers[1:] == 1) & (numbers[:-1] > 1)
    follows = (np.diff(numbers) == 1) | starts_again
    return bool(starts_again.sum() > 1 and follows.mean() >= _NEARLY_ALL)


def _differs_by_number(numbers: Floats, y: Floats) -> bool:
    """The F test of the numbers' effect on y, in an analysis of variance with each count as a block.

    A dose that went 1, 2, 3 would have one (Montgomery, Design and Analysis of Experiments, chapter 4).
    """
    from scipy.special import fdtrc

    blocks = np.cumsum(np.diff(numbers, prepend=np.inf) < 0)
    within = pd.Series(y) - pd.Series(y).groupby(blocks).transform("mean")
    effects = within.groupby(numbers).transform("mean")
    effect_freedom = len(np.unique(numbers)) - 1
    error_freedom = len(y) - blocks[-1] - effect_freedom
    with np.errstate(all="ignore"):
        ratio = ((effects**2).sum() / effect_freedom) / (((within - effects) ** 2).sum() / error_freedom)
    return bool(fdtrc(effect_freedom, error_freedom, ratio) < _SIGNIFICANCE)
