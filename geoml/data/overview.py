"""A column's values in a few words."""

import numpy as np

from geoml.arrays import Floats
from geoml.columns import Column
from geoml.errors import listed

_SHORT_LEVEL = 14
_LONGEST_LEVEL = 24


def extent(column: Column, values: Floats) -> str:
    """The range of numbers, or the categories."""
    if column.levels:
        return _categories(column.levels)
    return f"{np.nanmin(values):.6g} to {np.nanmax(values):.6g}"


def _categories(levels: tuple[str, ...]) -> str:
    count = "1 category" if len(levels) == 1 else f"{len(levels)} categories"
    shown = 4 if max(map(len, levels)) <= _SHORT_LEVEL else 2
    return f"{count}: {listed(map(_shortened, levels), shown)}"


def _shortened(level: str) -> str:
    if len(level) > _LONGEST_LEVEL:
        level = level[: _LONGEST_LEVEL - len("...")] + "..."
    return f'"{level}"' if "," in level else level
