"""What the tree kinds share: their keys, scaling for float32, and scikit-learn's trees as plain arrays."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import Field

from geoml.arrays import Floats, Ints
from geoml.predictors.trees import Trees, as_compared

TreeCount = Annotated[int, Field(ge=1, le=20_000, description="Trees.")]
MaxDepth = Annotated[
    int | None, Field(ge=1, le=1000, description="Splits from root to leaf at most; null for no limit.")
]
MinLeaf = Annotated[int, Field(ge=1, le=1_000_000, description="Rows in a leaf at least.")]
Mtry = Annotated[
    int | None, Field(ge=1, description="Columns tried at each split; more than there are means all.")
]
MtryShare = Annotated[float, Field(gt=0, le=1, description="The share of columns tried, without `mtry`.")]

# scikit-learn takes values within 1e-7 as equal, whatever their scale. Columns are scaled up to about
# 2^60, which leaves 25 decades above that, and by a power of two, which changes no digit.
_TOP_EXPONENT = 60


def columns_tried(mtry: int | None, share: float, columns: int) -> int:
    return min(columns, mtry or max(1, int(share * columns + 0.5)))


class Nodes(NamedTuple):
    """One tree with its root first. A leaf's children are -1."""

    left: Ints
    right: Ints
    feature: Ints
    threshold: Floats
    value: Floats
    depth: int


@dataclass(frozen=True)
class Scaled:
    """The rows as trees are grown on them, and the way back."""

    Z: Floats
    y: Floats
    shift: Floats
    scale: Floats
    y_shift: float
    y_unit: float

    @classmethod
    def of(cls, X: Floats, y: Floats) -> "Scaled":
        """Ordinary data is only scaled by powers of two, so it gets the trees it would get unscaled."""
        shift, scale = np.array([_shift_and_scale(np.sort(column)) for column in X.T]).T.copy()
        # Impurity is a difference of sums of squares, and counts as none below an absolute 2e-16.
        span = float(np.ptp(y))
        y_shift = float(y[0]) if abs(y[0]) > 100 * span else 0.0
        y_unit = float(np.ldexp(0.5, np.frexp(span)[1]))
        Z = np.asfortranarray(as_compared(X, shift, scale))
        return cls(Z, (y - y_shift) / y_unit, shift, scale, y_shift, y_unit)

    def predictor(self, trees: Sequence[Nodes], intercept: float = 0.0) -> Trees:
        """The sum of `trees`, in the target's units, renumbered so that siblings are neighbours."""
        left, right, feature, threshold, value = (np.concatenate([t[k] for t in trees]) for k in range(5))
        starts = np.cumsum([0, *(len(tree.left) for tree in trees)])
        splits = np.flatnonzero(left >= 0)
        tree_of = np.searchsorted(starts, splits, side="right") - 1
        new_left = 2 * np.arange(len(splits)) + tree_of + 1  # before it: earlier pairs, and the roots so far
        old = np.arange(len(left))  # the node that each new place holds; roots stay where they are
        old[new_left] = left[splits] + starts[tree_of]
        old[new_left + 1] = right[splits] + starts[tree_of]
        left[splits] = new_left
        is_leaf = left[old] < 0
        return Trees(
            self.shift,
            self.scale,
            starts,
            feature=np.where(is_leaf, 0, feature[old]).astype(np.min_scalar_type(len(self.shift))),
            threshold=np.where(is_leaf, np.float32(np.inf), _round_down(threshold)[old]),
            left=np.where(is_leaf, np.arange(len(old)), left[old]).astype(np.int32),
            value=value[old] * self.y_unit,
            depth=max(tree.depth for tree in trees),
            intercept=self.y_shift + intercept * self.y_unit,
        )


def _shift_and_scale(ordered: Floats) -> tuple[float, float]:
    """No shift, unless float32 tells more of the values apart when they are measured from their median."""
    options = []
    for shift in (0.0, float(ordered[len(ordered) // 2])):
        exponent = np.frexp(max(shift - ordered[0], ordered[-1] - shift))[1]
        scale = float(np.ldexp(1.0, min(_TOP_EXPONENT - exponent, 1000)))
        compared = ((ordered - shift) * scale).astype(np.float32)
        options.append((np.count_nonzero(compared[1:] != compared[:-1]), shift, scale))
    return max(options, key=lambda option: option[0])[1:]


def _round_down(threshold: Floats) -> Floats:
    """The float32 thresholds that send every float32 value the same way as these do."""
    near = threshold.astype(np.float32)
    return np.where(near > threshold, np.nextafter(near, np.float32(-np.inf)), near)


def binned(Z: Floats, bins: int) -> tuple[Ints, Floats, Ints]:
    """Bin numbers (columns, rows), all columns' edges end to end, and where each column's edges start."""
    edges = [_bin_edges(column, bins) for column in Z.T]
    numbers = np.array([np.searchsorted(cuts, column) for cuts, column in zip(edges, Z.T, strict=True)])
    return numbers, np.concatenate(edges), np.cumsum([0, *map(len, edges)])


def _bin_edges(column: Floats, bins: int) -> Floats:
    """At most `bins` - 1 thresholds, each midway between two values, for bins of about equal counts."""
    values, counts = np.unique(column, return_counts=True)
    middles = (values[:-1].astype(float) + values[1:]) / 2
    if len(values) <= bins:
        return middles
    below = np.cumsum(counts)[:-1]
    wanted = np.arange(1, bins) * len(column) / bins
    nearest = np.searchsorted((below[:-1] + below[1:]) / 2, wanted)
    return middles[np.unique(nearest)]


class Grower:
    """Grows trees one after another from one stream of random numbers."""

    def __init__(self, estimator: Any) -> None:
        self._estimator = estimator

    def grow(self, Z: Floats, y: Floats, weights: Floats | None = None) -> Nodes:
        tree = self._estimator.fit(Z, y, sample_weight=weights, check_input=False).tree_
        # Copies, since a view would keep the whole of scikit-learn's much larger tree alive.
        return Nodes(
            tree.children_left.astype(np.int32),
            tree.children_right.astype(np.int32),
            tree.feature.astype(np.int32),
            tree.threshold.copy(),
            tree.value.flatten(),
            tree.max_depth,
        )

    def leaves(self, Z: Floats) -> Ints:
        """Where each row ends in the latest tree."""
        return self._estimator.tree_.apply(Z)


@contextmanager
def growing(seed: int, **settings: Any) -> Iterator[Grower]:
    """A grower with `DecisionTreeRegressor`'s `settings`, without checks that cost more than a small tree."""
    from sklearn import config_context
    from sklearn.tree import DecisionTreeRegressor

    with config_context(assume_finite=True, skip_parameter_validation=True):
        yield Grower(DecisionTreeRegressor(random_state=np.random.RandomState(seed), **settings))


def tree_seconds(rows: float, columns: int) -> float:
    """A rough time for growing one full tree."""
    return 1.5e-4 + 4e-9 * rows * columns * np.log2(rows + 2) ** 2
