"""Distances between rows, with each input measured against its training range."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from geoml.arrays import Floats, Ints, Mask
from geoml.columns import Column
from geoml.records import Record

_CATEGORY_GAP = 0.5  # two categories are as far apart as half of a number's range
_LAST_BITS = 1e-12  # by which a derived input may differ when it is computed again
_FARTHEST = 1e6  # in ranges, so that squares stay finite
# A number is tested at levels if it has at most so many values, with at least so many rows for each.
_LEVELS_AND_ROWS = ((8, 3), (15, 10))


@dataclass(frozen=True, eq=False)
class Space(Record, tag="space"):
    low: Floats
    high: Floats
    typical: Floats  # stands in for a blank
    categorical: Mask
    levels: tuple[Floats | None, ...]  # the values seen, of a category or of a number tested at a few levels

    @property
    def span(self) -> Floats:
        return np.where(self.high > self.low, self.high - self.low, 1.0)

    @property
    def owners(self) -> Ints:
        """The input behind each coordinate of `place`."""
        flags = [np.full(len(seen), index) for index, seen in self._categories()]
        return np.concatenate([np.flatnonzero(~self.categorical), *flags])

    def filled(self, X: Floats) -> Floats:
        return np.where(np.isnan(X), self.typical, X)

    def strays(self, X: Floats) -> Mask:
        """The cells outside their input's range, or of a category not seen."""
        slack = _LAST_BITS * np.maximum(np.abs(self.low), np.abs(self.high))
        strays = (self.low - slack > X) | (self.high + slack < X)
        for index, seen in self._categories():
            strays[:, index] = ~np.isin(X[:, index], seen) & ~np.isnan(X[:, index])
        return strays

    def numbers(self, X: Floats) -> Floats:
        """The numeric inputs, 0 to 1 over the training range."""
        return np.clip((self.filled(X) - self.low) / self.span, -_FARTHEST, _FARTHEST)[:, ~self.categorical]

    def place(self, X: Floats) -> Floats:
        """Rows as points, between which the Euclidean distance is meaningful."""
        step = _CATEGORY_GAP / 2**0.5  # two categories differ in two coordinates
        flags = [np.where(X[:, [index]] == seen, step, 0.0) for index, seen in self._categories()]
        return np.hstack([self.numbers(X), *flags])

    def snap(self, X: Floats) -> Floats:
        """Each number tested at a few levels moved to the nearest: between two tested ages is not far."""
        snapped = self.filled(X)
        for index, levels in enumerate(self.levels):
            if levels is not None and not self.categorical[index]:
                snapped[:, index] = nearest_level(snapped[:, index], levels)
        return snapped

    def _categories(self) -> list[tuple[int, Floats]]:
        return [(i, seen) for i, seen in enumerate(self.levels) if seen is not None and self.categorical[i]]


def fit_space(X: Floats, inputs: Sequence[Column]) -> Space:
    categorical = np.array([column.levels is not None for column in inputs], dtype=bool)
    low, high, typical = np.zeros((3, len(inputs)))
    levels: list[Floats | None] = []
    for index, cells in enumerate(X.T):
        known = cells[~np.isnan(cells)]
        values, counts = np.unique(known, return_counts=True)
        if len(known):
            low[index] = values[0]
            high[index] = values[-1]
            typical[index] = values[counts.argmax()] if categorical[index] else np.median(known)
        few = any(0 < len(values) <= min(most, len(known) / rows) for most, rows in _LEVELS_AND_ROWS)
        levels.append(values if few or categorical[index] else None)
    return Space(low, high, typical, categorical, tuple(levels))


def nearest_level(values: Floats, levels: Floats) -> Floats:
    midpoints = (levels[1:] + levels[:-1]) / 2
    return levels[np.searchsorted(midpoints, values)]


def blanked(X: Floats, columns: Sequence[int]) -> Floats:
    """Blanks all stand at one place, so these columns then add nothing to a distance."""
    return np.where(np.isin(np.arange(X.shape[1]), columns), np.nan, X)
