"""Trees that try every threshold, grown many at once and a level at a time.

The splits are scikit-learn's. One sort serves every node of a level in every tree, which is quicker
than its tree-by-tree growth, and spares a small study an import that takes longer than its fits.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from geoml.arrays import Floats, Ints, Mask
from geoml.models.trees.scaled import Nodes

CELLS_AT_ONCE = 200_000  # rows in a level x columns tried
_ANY_SPLIT = 1e-200  # a split that gains nothing still beats none: the next may gain


class _Level:
    """The rows in some nodes, node after node. A row appears once for each tree that drew it."""

    def __init__(self, rows: Ints, weights: Floats, counts: Ints) -> None:
        self.rows, self.weights, self.counts = rows, weights, counts
        self.starts = np.cumsum(counts) - counts

    def sum(self, per_row: Floats) -> Floats:
        return np.add.reduceat(per_row, self.starts)

    def max(self, per_row: Floats) -> Floats:
        return np.maximum.reduceat(per_row, self.starts)

    def spread(self, per_node: NDArray[Any]) -> NDArray[Any]:
        return per_node.repeat(self.counts, axis=-1)

    def only(self, nodes: Mask) -> "_Level":
        kept = np.flatnonzero(self.spread(nodes))
        return _Level(self.rows.take(kept), self.weights.take(kept), self.counts[nodes])

    def children(self, goes_right: Mask) -> "_Level":
        child = self.spread(2 * np.arange(len(self.counts))) + goes_right
        order = np.argsort(child, kind="stable")
        return _Level(self.rows.take(order), self.weights.take(order), np.bincount(child))


class _Splits(NamedTuple):
    """One for each node of a level."""

    gain: Floats  # 0 where none was found
    column: Ints
    threshold: Floats

    @classmethod
    def none(cls, nodes: int) -> "_Splits":
        return cls(np.zeros(nodes), np.zeros(nodes, dtype=np.intp), np.zeros(nodes))

    def improve(self, nodes: Ints, found: "_Splits") -> None:
        better = found.gain > self.gain[nodes]
        for kept, new in zip(self, found, strict=True):
            kept[nodes[better]] = new[better]


class ExactTrees:
    """A table ranked once, for any number of trees."""

    def __init__(
        self, Z: Floats, y: Floats, mtry: int, min_leaf: int, max_depth: int | None, rng: np.random.Generator
    ) -> None:
        self._values, self._y = np.ascontiguousarray(Z.T), y
        self._ranks = np.array([np.unique(column, return_inverse=True)[1] for column in self._values])
        self._mtry, self._min_leaf, self._max_depth, self._rng = mtry, min_leaf, max_depth, rng

    def grow(self, times_drawn: Ints) -> list[Nodes]:
        """A tree for each line of `times_drawn`, which has a count for each row of the table."""
        drawn = np.nonzero(times_drawn)
        level = _Level(drawn[1], times_drawn[drawn].astype(float), np.count_nonzero(times_drawn, axis=1))
        tree = np.arange(len(times_drawn))
        grown: list[tuple[NDArray[Any], ...]] = []
        while len(tree):
            splits = self._split(level) if len(grown) != self._max_depth else _Splits.none(len(tree))
            is_split = splits.gain > 0
            grown.append((tree, np.full(len(tree), len(grown)), is_split, *splits[1:], self._means(level)))
            level, tree = level.only(is_split), tree[is_split].repeat(2)
            values = self._values.take(level.spread(splits.column[is_split] * len(self._y)) + level.rows)
            level = level.children(values > level.spread(splits.threshold[is_split]))
        return _tree_by_tree(*map(np.concatenate, zip(*grown, strict=True)))

    def _means(self, level: _Level) -> Floats:
        return level.sum(self._y.take(level.rows) * level.weights) / level.sum(level.weights)

    def _split(self, level: _Level) -> _Splits:
        """Each node's best split among `mtry` random columns, and among further ones if those have none."""
        splits, y, columns = _Splits.none(len(level.counts)), self._y.take(level.rows), len(self._values)
        wanting = (level.max(y) > -level.max(-y)) & (level.counts >= 2 * self._min_leaf)
        nodes = np.arange(len(wanting))
        order = self._rng.permuted(np.tile(np.arange(columns), (int(wanting.sum()), 1)), axis=1).T
        while len(order) and wanting.any():
            level, nodes = level.only(wanting), nodes[wanting]
            tried, step = order[: self._mtry], max(1, CELLS_AT_ONCE // len(level.rows))
            for start in range(0, len(tried), step):
                splits.improve(nodes, self._best(level, tried[start : start + step]))
            wanting = splits.gain[nodes] == 0
            order = order[self._mtry :, wanting]
        return splits

    def _best(self, level: _Level, columns: Ints) -> _Splits:
        """`columns` is (tries, nodes)."""
        order, rank = self._sorted(level, columns)
        gain = self._gains(level, order)
        gain[:, :-1] *= rank[:, 1:] != rank[:, :-1]
        at_place = gain.max(axis=0)
        best = level.max(at_place)
        hits = np.flatnonzero(at_place == level.spread(best))
        place = hits[np.searchsorted(hits, level.starts)]
        attempt = gain[:, place].argmax(axis=0)
        column = columns[attempt, np.arange(len(place))]
        low, high = (self._values[column, level.rows[order[attempt, place + side]]] for side in (0, 1))
        return _Splits(best, column, (low.astype(float) + high) / 2)

    def _sorted(self, level: _Level, columns: Ints) -> tuple[Ints, Ints]:
        """For each try, the level's places in order of value within each node, and ranks that show ties."""
        # Node, rank and place are packed into one integer, since numpy sorts much faster than it argsorts.
        rows, bits = len(self._y), len(level.rows).bit_length()
        keys = self._ranks.take(level.spread(columns * rows) + level.rows)
        keys <<= bits
        keys += level.spread(np.arange(len(level.counts)) * rows << bits) + np.arange(len(level.rows))
        keys.sort(axis=1)
        order = keys & (2**bits - 1)
        keys >>= bits
        return order, keys

    def _gains(self, level: _Level, order: Ints) -> Floats:
        """The fall in squared error from a cut after each place, up to a factor for each node."""
        total = level.sum(level.weights)
        y = self._y.take(level.rows)
        y -= level.spread(y.take(level.starts))
        y -= level.spread(level.sum(level.weights * y) / total)
        y *= level.weights
        # Each node now sums to 0, so one running sum serves all. At one scale, its rounding swamps none.
        y /= level.spread(level.max(np.abs(y)))
        sums = (y + 1j * level.weights).take(order)  # two running sums in the time of one
        sums.cumsum(axis=1, out=sums)
        before = np.arange(1, len(y) + 1) - level.spread(level.starts)
        allowed = np.minimum(before, level.spread(level.counts) - before) >= self._min_leaf
        balance = sums.imag - level.spread(total.cumsum() - total)  # the weight on the left ...
        gain = np.where(allowed, level.spread(total), np.inf) - balance
        balance *= gain  # ... times that on the right, infinite where no cut may fall
        np.square(sums.real, out=gain)
        gain += _ANY_SPLIT
        gain /= balance
        return gain


def _tree_by_tree(tree: Ints, depth: Ints, *nodes: NDArray[Any]) -> list[Nodes]:
    """Sorts out nodes listed level by level. In a tree, split k's children are then 2k + 1 and 2k + 2."""
    order = np.argsort(tree, kind="stable")
    is_split, feature, threshold, value = (array[order] for array in nodes)
    sizes = np.bincount(tree)
    ends = sizes.cumsum()
    splits_before = (sizes // 2).cumsum() - sizes // 2
    right = np.where(is_split, 2 * (is_split.cumsum() - splits_before.repeat(sizes)), -1)
    left = right - is_split
    return [
        Nodes(left[own], right[own], feature[own], threshold[own], value[own], deepest)
        for own, deepest in zip(map(slice, ends - sizes, ends), depth[order[ends - 1]].tolist(), strict=True)
    ]
