"""Shallow trees for long tables, grown a level at a time from sums over binned columns, with no sorting."""

import numpy as np

from geoml.arrays import Floats, Ints
from geoml.models.trees.bins import binned
from geoml.models.trees.scaled import Nodes

_BINS = 255


class Histograms:
    """A table binned once, for any number of trees. The columns to try are drawn for each level."""

    def __init__(self, Z: Floats, mtry: int, min_leaf: int, max_depth: int, rng: np.random.Generator) -> None:
        numbers, self._edges, self._first_edge = binned(Z, _BINS)
        self._numbers = numbers.astype(np.uint8)
        self._bins = np.diff(self._first_edge) + 1
        self._mtry, self._min_leaf, self._max_depth, self._rng = mtry, min_leaf, max_depth, rng

    def grow(self, drawn: Ints, y: Floats) -> tuple[Nodes, Ints]:
        """A tree for `y` on the rows `drawn`, and the leaf of every row."""
        rows = np.arange(len(y))
        drawn = np.flatnonzero(np.bincount(drawn))  # in order, which is quicker to gather
        target = y[drawn]
        size = 2 ** (self._max_depth + 1)
        left, feature, last_bin = np.arange(size), np.zeros(size, np.intp), np.full(size, _BINS, np.uint8)
        node = np.zeros(len(y), dtype=np.intp)
        start, end, depth = 0, 1, 0  # the newest level is the nodes from start up to end
        while depth < self._max_depth:
            # Rows in leaves of earlier levels go to one spare slot, 0.
            slot = np.maximum(node.take(drawn) - (start - 1), 0)
            splits, columns, bins = self._best_splits(drawn, target, slot, end - start + 1)
            if not len(splits):
                break
            splits += start - 1
            left[splits], feature[splits], last_bin[splits] = end + 2 * np.arange(len(splits)), columns, bins
            number = self._numbers.take((feature * len(y)).take(node) + rows)
            node = left.take(node) + (number > last_bin.take(node))
            start, end, depth = end, end + 2 * len(splits), depth + 1
        counts = np.bincount(node[drawn], minlength=end)
        value = np.bincount(node[drawn], target, minlength=end) / np.maximum(counts, 1)
        is_split, threshold = counts == 0, np.zeros(end)
        threshold[is_split] = self._edges[(self._first_edge[feature] + last_bin)[:end][is_split]]
        children = np.where(is_split, [left[:end], left[:end] + 1], -1)
        return Nodes(children[0], children[1], feature[:end].copy(), threshold, value, depth), node

    def _best_splits(self, drawn: Ints, y: Floats, slot: Ints, slots: int) -> tuple[Ints, Ints, Ints]:
        """The slots worth splitting; for each, the column and the last bin that goes left."""
        best, column_of, bin_of = np.zeros(slots), np.zeros(slots, np.intp), np.zeros(slots, np.intp)
        counts = np.bincount(slot, minlength=slots)
        y = y - (np.bincount(slot, y, minlength=slots) / np.maximum(counts, 1)).take(slot)
        total, every_slot = counts[:, None].astype(float), np.arange(slots)
        varying = np.flatnonzero(self._bins > 1)
        for column in self._rng.permutation(varying)[: self._mtry]:
            bins = self._bins[column]
            cell = slot * bins + self._numbers[column].take(drawn)
            below = np.bincount(cell, minlength=slots * bins).reshape(slots, bins).cumsum(axis=1, dtype=float)
            sums = np.bincount(cell, y, minlength=slots * bins).reshape(slots, bins).cumsum(axis=1)
            # With y centred in each slot, a split lowers the squared error by this times the slot's rows.
            balance = below * (total - below)
            allowed = balance >= np.maximum(self._min_leaf * (total - self._min_leaf), 1)
            gain = sums * sums * allowed / np.maximum(balance, 1)
            cut = gain.argmax(axis=1)
            better = gain[every_slot, cut] > best
            best[better], column_of[better], bin_of[better] = gain[better, cut[better]], column, cut[better]
        splits = np.flatnonzero((best > 0) & (counts >= 2 * self._min_leaf) & (every_slot > 0))
        return splits, column_of[splits], bin_of[splits]
