"""Exact Shapley values of a sum of trees, against any number of background rows.

They are those of `shapley.exact_shapley` without ties, found leaf by leaf (Lundberg et al. 2020). On the way
to a leaf, say that the row fails the conditions on a set of a inputs, and a background row those on a set of
b inputs. A mixture of the two reaches the leaf only if those sets are apart, and it takes all b from the row
and none of the a. So each of the b gains (b - 1)! a! / (a + b)! of the leaf's value, and each of the a loses
(a - 1)! b! / (a + b)! of it. Sets are held as bits, so the background is needed only as a count of each set.
"""

from collections.abc import Iterator
from functools import cache
from math import factorial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from geoml.arrays import Floats, Ints
from geoml.predictors.trees import Trees, as_compared

MOST_INPUTS_ON_A_PATH = 8  # the bits of a byte; the work for a leaf grows fourfold with each
_CELLS_AT_ONCE = 1_000_000
_LEAVES_AT_ONCE = 128


class _Paths(NamedTuple):
    """The ways to some nodes."""

    nodes: Ints
    inputs: Ints  # (nodes, bits): the input that each bit stands for, or -1
    failed: NDArray[np.uint8]  # (nodes, rows): the inputs whose conditions the row fails

    def at(self, places: Ints) -> "_Paths":
        return _Paths(self.nodes[places], self.inputs[places], self.failed[places])


def tree_shapley(trees: Trees, Z: Floats, background: Ints, source: Ints, width: int) -> Floats:
    """(rows, inputs) for the model's own columns `Z`, of which the rows `background` are the background.

    Each column comes from the input `source`, so that a category's indicators count as one.
    """
    columns = np.ascontiguousarray(as_compared(Z, trees.shift, trees.scale, trees.threshold.dtype).T)
    values = np.zeros((len(Z), width))
    roots = trees.starts[:-1]
    step = max(1, _CELLS_AT_ONCE * len(roots) // (trees.leaf_count * len(Z)))
    for start in range(0, len(roots), step):
        leaves = _leaf_paths(trees, roots[start : start + step], columns, source)
        for bits, alike in _by_length(leaves):
            values += _leaf_shares(alike, trees.value[alike.nodes], background, bits, width)
    return trees.weight * values


def _leaf_paths(trees: Trees, roots: Ints, columns: Floats, source: Ints) -> _Paths:
    unused = np.full((len(roots), MOST_INPUTS_ON_A_PATH), -1)
    paths = _Paths(roots, unused, np.zeros((len(roots), columns.shape[1]), np.uint8))
    arrived = []
    while len(paths.nodes):
        is_leaf = trees.left[paths.nodes] == paths.nodes
        arrived.append(paths.at(np.flatnonzero(is_leaf)))
        nodes, inputs, failed = paths.at(np.flatnonzero(~is_leaf))
        asked = source[trees.feature[nodes]]
        place = ((inputs == asked[:, None]) | (inputs < 0)).argmax(axis=1)  # its own bit, or the next free
        inputs[np.arange(len(nodes)), place] = asked
        bit = (1 << place).astype(np.uint8)[:, None]
        above = columns[trees.feature[nodes]] > trees.threshold[nodes, None]
        paths = _Paths(
            np.concatenate([trees.left[nodes], trees.left[nodes] + 1]),
            np.concatenate([inputs, inputs]),
            np.concatenate([failed | bit * above, failed | bit * ~above]),
        )
    return _Paths._make(map(np.concatenate, zip(*arrived, strict=True)))


def _by_length(leaves: _Paths) -> Iterator[tuple[int, _Paths]]:
    """Batches of leaves with the same number of inputs on their paths."""
    lengths = (leaves.inputs >= 0).sum(axis=1)
    for bits in range(1, MOST_INPUTS_ON_A_PATH + 1):
        alike = np.flatnonzero(lengths == bits)
        for start in range(0, len(alike), _LEAVES_AT_ONCE):
            yield bits, leaves.at(alike[start : start + _LEAVES_AT_ONCE])


def _leaf_shares(leaves: _Paths, worth: Floats, background: Ints, bits: int, width: int) -> Floats:
    """(rows, inputs): what these leaves add."""
    sets = 2**bits
    cells = leaves.failed + sets * np.arange(len(worth))[:, None]  # in a table of (leaves, sets)
    counts = np.bincount(cells[:, background].ravel(), minlength=sets * len(worth)).reshape(-1, sets)
    by_set = (counts * worth[:, None] / len(background)) @ _shares(bits)
    by_row = by_set.reshape(-1, bits).take(cells.T, axis=0)  # (rows, leaves, bits)
    to_inputs = leaves.inputs[:, :bits].reshape(-1, 1) == np.arange(width)
    return by_row.reshape(len(by_row), -1) @ to_inputs.astype(float)


@cache
def _shares(bits: int) -> Floats:
    """Each input's share of a leaf, as (the background row's set, the row's set x the input)."""
    members = (np.arange(2**bits)[:, None] >> np.arange(bits)) % 2
    factorials = np.array([factorial(number) for number in range(2 * bits + 1)], dtype=float)
    in_b = members[:, None]
    in_a = members[None]
    a = in_a.sum(axis=2, keepdims=True)
    b = in_b.sum(axis=2, keepdims=True)
    gains = in_b * factorials[b - 1] * factorials[a]
    losses = in_a * factorials[a - 1] * factorials[b]
    apart = ~(in_a & in_b).any(axis=2, keepdims=True)
    return (apart * (gains - losses) / factorials[a + b]).reshape(2**bits, -1)
