"""The first levels of several trees, for many rows at once.

Following a row down a tree takes four look-ups a level, while comparing a whole column with a threshold
costs almost nothing a row. So every split of the first levels is put to every row, the answers are packed
eight rows to a byte, and each row's way through them is found by logic on those bits.
"""

import math

import numpy as np

from geoml.arrays import Floats, Ints, unbuffered

_ROWS_A_BYTE = 8


class TreeTops:
    """Of the trees with these roots, whose nodes are laid out as in `Trees`. `levels` is from 1 to 8."""

    def __init__(self, roots: Ints, feature: Ints, threshold: Floats, left: Ints, levels: int) -> None:
        self.levels = levels
        nodes, ends = _full_trees(roots, left, levels)
        self._shape = nodes.shape
        self._ends = ends.T.ravel()
        self._first_ends = len(ends) * np.arange(len(roots))[:, None]
        nodes = nodes.ravel()
        is_split = left[nodes] != nodes
        self._splits = []  # each column, the places among `nodes` that ask about it, and their thresholds
        for column in np.unique(feature[nodes[is_split]]):
            places = np.flatnonzero(is_split & (feature[nodes] == column))
            self._splits.append((column, places, threshold[nodes[places], None]))

    def reached(self, columns: Floats) -> Ints:
        """(trees, rows): where each row is after `levels` steps. `columns` is (columns, rows)."""
        rows = columns.shape[1]
        above = np.zeros((math.prod(self._shape), math.ceil(rows / _ROWS_A_BYTE)), np.uint8)
        with unbuffered():
            for column, places, thresholds in self._splits:
                above[places] = np.packbits(columns[column] > thresholds, axis=1)
        above = above.reshape(*self._shape, -1)
        turns = np.zeros((len(self._first_ends), rows), np.uint8)  # a binary digit for each level
        for _ in range(self.levels):
            goes_right = above[0]
            turns *= 2
            turns += np.unpackbits(goes_right, axis=1, count=rows)
            # Each row keeps the answers of the subtree that it enters.
            on_left, on_right = above[1:].reshape(2, -1, *goes_right.shape)
            above = on_left ^ (goes_right & (on_left ^ on_right))
        return self._ends.take(turns + self._first_ends)


def _full_trees(roots: Ints, left: Ints, levels: int) -> tuple[Ints, Ints]:
    """The nodes of these levels, and those just below them from left to right, with a column for each tree.

    A node is followed by its left subtree, and then by its right one. A leaf stands for all below it.
    """
    if not levels:
        return np.empty((0, len(roots)), np.intp), roots[None]
    on_left = left[roots]
    on_right = on_left + (on_left != roots)
    nodes, ends = _full_trees(np.concatenate([on_left, on_right]), left, levels - 1)
    return np.vstack([roots, *np.hsplit(nodes, 2)]), np.vstack(np.hsplit(ends, 2))
