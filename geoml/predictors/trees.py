"""A sum of regression trees: one CART, a forest or a boosted model."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import DTypeLike

from geoml.arrays import Floats, Ints
from geoml.predictors.base import Predictor
from geoml.predictors.tree_tops import TreeTops

_ROWS_AT_ONCE = 4096  # with fewer, numpy's calls are so short that threads wait for the interpreter's lock
_PATHS_AT_ONCE = 32_768
_TOP_LEVELS = 6  # each doubles the work of `TreeTops`, and a seventh would cost more than it saves
_TOPS_AT_ONCE = 32
_LEAST_ROWS_FOR_TOPS = 700
_STEPS_BETWEEN_CHECKS = 3
_MOST_STILL_MOVING = 2 / 3  # below this share, dropping the paths that have arrived pays


@dataclass(frozen=True)
class Condition:
    """Column `column` of the predictor's own input is above `threshold`, or else at most that."""

    column: int
    above: bool
    threshold: float


def as_compared(X: Floats, shift: Floats, scale: Floats, precision: DTypeLike = np.float32) -> Floats:
    """The values that splits are chosen on and compared with. Overflow keeps their order."""
    with np.errstate(over="ignore"):
        return ((X - shift) * scale).astype(precision, order="C")


@dataclass(frozen=True, eq=False)
class Trees(Predictor, tag="trees"):
    """`intercept` + `weight` x the sum over trees of the `value` of the leaf that a row reaches.

    A row at a node goes to `left`, or to `left` + 1 if its `feature` is above `threshold`. A leaf
    is its own `left` with an infinite threshold, so rows that have arrived need no special case.
    """

    shift: Floats  # these two have one value a column: see `as_compared`
    scale: Floats
    starts: Ints  # tree t is the nodes from starts[t], its root, up to starts[t + 1]
    feature: Ints
    threshold: Floats  # float32 or float64, and rows are rounded to that before they are compared
    left: Ints
    value: Floats
    depth: int  # of the deepest tree
    weight: float = 1.0
    intercept: float = 0.0

    @property
    def leaf_count(self) -> int:
        """A tree of n nodes has (n + 1) / 2 leaves."""
        return (len(self.left) + len(self.starts) - 1) // 2

    def first(self, count: int, weight: float) -> "Trees":
        """The first `count` trees, sharing this one's memory."""
        end = self.starts[count]
        nodes = {name: getattr(self, name)[:end] for name in ("feature", "threshold", "left", "value")}
        return replace(self, starts=self.starts[: count + 1], weight=weight, **nodes)

    def rules(self, tree: int = 0) -> Iterator[tuple[tuple[Condition, ...], float]]:
        """Each leaf of one tree, left to right: the conditions from the root down, and its value.

        Thresholds are in the columns' own units, good to about seven digits. For a single tree
        the value is the prediction.
        """
        pending: list[tuple[int, tuple[Condition, ...]]] = [(int(self.starts[tree]), ())]
        for _ in range(len(self.left)):
            if not pending:
                return
            node, path = pending.pop()
            left = int(self.left[node])
            if left == node:
                yield path, self.intercept + self.weight * float(self.value[node])
                continue
            column = int(self.feature[node])
            cut = float(self.threshold[node] / self.scale[column] + self.shift[column])
            pending.append((left + 1, (*path, Condition(column, above=True, threshold=cut))))
            pending.append((left, (*path, Condition(column, above=False, threshold=cut))))

    def predict(self, X: Floats) -> Floats:
        total = np.zeros(len(X))
        for start in range(0, len(X), _ROWS_AT_ONCE):
            block = slice(start, start + _ROWS_AT_ONCE)
            Z = as_compared(X[block], self.shift, self.scale, self.threshold.dtype)
            for steps, nodes in self._first_steps(Z):
                values = self.value.take(self._leaves(Z, nodes.ravel(), steps)).reshape(nodes.shape)
                values[0] += total[block]  # one running sum, so that rounding is alike for any block size
                total[block] = values.sum(axis=0)
        return self.intercept + self.weight * total

    @cached_property
    def _wide_indices(self) -> tuple[Ints, Ints]:
        """`feature` and `left` are saved in few bytes, which numpy would widen at every step."""
        return self.feature.astype(np.intp), self.left.astype(np.intp)

    @cached_property
    def _tops(self) -> list[TreeTops]:
        feature, left = self._wide_indices
        levels = int(np.clip(self.depth, 1, _TOP_LEVELS))
        batches = np.split(self.starts[:-1], range(_TOPS_AT_ONCE, len(self.starts) - 1, _TOPS_AT_ONCE))
        return [TreeTops(roots, feature, self.threshold, left, levels) for roots in batches]

    def _first_steps(self, Z: Floats) -> Iterator[tuple[int, Ints]]:
        """For a few trees at a time, the steps that whole columns decide, and the (trees, rows) reached."""
        columns = np.ascontiguousarray(Z.T)
        if len(Z) >= _LEAST_ROWS_FOR_TOPS:
            yield from ((tops.levels, tops.reached(columns)) for tops in self._tops)
            return
        feature, left = self._wide_indices
        count = _PATHS_AT_ONCE // len(Z)
        for first in range(0, len(self.starts) - 1, count):
            roots = self.starts[:-1][first : first + count]
            yield 1, left[roots, None] + (columns[feature[roots]] > self.threshold[roots, None])

    def _leaves(self, Z: Floats, node: Ints, steps: int) -> Ints:
        """The leaf of each row in each tree, from its `node` after so many steps. Both go tree by tree."""
        depth = min(self.depth, len(self.left))
        if steps >= depth:
            return node
        feature, left = self._wide_indices
        cells = Z.ravel()
        row_start = np.tile(np.arange(0, Z.size, Z.shape[1]), len(node) // len(Z))
        leaves = node
        path = np.arange(len(node))  # the places in `leaves` of those still followed
        for step in range(steps + 1, depth + 1):
            asked = feature.take(node)
            asked += row_start
            above = cells.take(asked) > self.threshold.take(node)
            previous = node
            node = left.take(node)
            node += above
            if step % _STEPS_BETWEEN_CHECKS or step == depth:
                continue
            moved = node > previous
            if np.count_nonzero(moved) < _MOST_STILL_MOVING * len(node):
                leaves[path] = node
                keep = np.flatnonzero(moved)
                if not len(keep):
                    return leaves
                node = node.take(keep)
                path = path.take(keep)
                row_start = row_start.take(keep)
        if len(node) == len(leaves):
            return node
        leaves[path] = node
        return leaves
