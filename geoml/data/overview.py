"""A column's values in a few words."""

import numpy as np

from geoml.arrays import Floats
from geoml.columns import Column
from geoml.errors import listed


def extent(column: Column, values: Floats) -> str:
    """The range of numbers, or the categories."""
    if column.levels:
        count = f"{len(column.levels)} categor{'ies' if len(column.levels) > 1 else 'y'}"
        short = (level if len(level) < 25 else level[:21] + "..." for level in column.levels)
        short = (f'"{level}"' if "," in level else level for level in short)
        return f"{count}: {listed(short, 4 if max(map(len, column.levels)) < 15 else 2)}"
    return f"{np.nanmin(values):.6g} to {np.nanmax(values):.6g}"
