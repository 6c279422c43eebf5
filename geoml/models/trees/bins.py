"""Columns cut into bins of about equal counts."""

import numpy as np

from geoml.arrays import Floats, Ints


def binned(Z: Floats, bins: int) -> tuple[Ints, Floats, Ints]:
    """Bin numbers (columns, rows), all columns' edges end to end, and where each column's edges start."""
    edges = [_bin_edges(column, bins) for column in Z.T]
    numbers = np.array([np.searchsorted(cuts, column) for cuts, column in zip(edges, Z.T, strict=True)])
    first_edge = np.cumsum([0, *map(len, edges)])
    return numbers, np.concatenate(edges), first_edge


def _bin_edges(column: Floats, bins: int) -> Floats:
    """At most `bins` - 1 thresholds, each midway between two values, for bins of about equal counts."""
    values, counts = np.unique(column, return_counts=True)
    middles = (values[:-1].astype(float) + values[1:]) / 2
    if len(values) <= bins:
        return middles
    below = np.cumsum(counts)[:-1]  # the rows below each middle
    wanted = np.arange(1, bins) * len(column) / bins
    nearest = np.searchsorted((below[:-1] + below[1:]) / 2, wanted)
    return middles[np.unique(nearest)]
