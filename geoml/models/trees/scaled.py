"""Rows scaled so that float32 keeps them apart, and grown trees converted to the user's units.

A tree from any library is first described as `Nodes`. `Scaled.predictor` turns those into `Trees`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from geoml.arrays import Floats, Ints
from geoml.predictors.trees import Trees, as_compared

# scikit-learn takes values within 1e-7 as equal, whatever their scale. Columns are scaled up to about
# 2^60, which leaves 25 decades above that, and by a power of two, which changes no digit.
_TOP_EXPONENT = 60
_MOST_SCALE_EXPONENT = 1000  # float64 ends at 2^1023
_FAR_FROM_ZERO = 100  # a target this many spans from zero is shifted


class Nodes(NamedTuple):
    """One tree with its root first. A row at most `threshold` goes left. A leaf's children are -1."""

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
    trends: tuple[int, ...] = ()  # as in `Sample`

    @classmethod
    def of(cls, X: Floats, y: Floats, trends: tuple[int, ...] = ()) -> "Scaled":
        """Ordinary data is only scaled by powers of two, so it gets the trees it would get unscaled."""
        shift, scale = np.array([_shift_and_scale(np.sort(column)) for column in X.T]).T.copy()
        # Impurity is a difference of sums of squares, and counts as none below an absolute 2e-16.
        span = float(np.ptp(y))
        y_shift = float(y[0]) if abs(y[0]) > _FAR_FROM_ZERO * span else 0.0
        y_unit = float(np.ldexp(0.5, np.frexp(span)[1]))  # the power of two just below the span
        Z = np.asfortranarray(as_compared(X, shift, scale))
        return cls(Z, (y - y_shift) / y_unit, shift, scale, y_shift, y_unit, trends)

    @classmethod
    def unchanged(cls, X: Floats, y: Floats) -> "Scaled":
        """For trees that were grown on the rows as they are."""
        return cls(X, y, np.zeros(X.shape[1]), np.ones(X.shape[1]), 0.0, 1.0)

    def predictor(self, trees: Sequence[Nodes], intercept: float = 0.0, double: bool = False) -> Trees:
        """The sum of `trees`, in the target's units, renumbered so that siblings are neighbours.

        With `double`, rows are compared with the thresholds in float64.
        """
        left = np.concatenate([tree.left for tree in trees])
        right = np.concatenate([tree.right for tree in trees])
        feature = np.concatenate([tree.feature for tree in trees])
        threshold = np.concatenate([tree.threshold for tree in trees])
        if not double:
            threshold = _round_down(threshold)
        value = np.concatenate([tree.value for tree in trees])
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
            threshold=np.where(is_leaf, np.float32(np.inf), threshold[old]),
            left=np.where(is_leaf, np.arange(len(old)), left[old]).astype(np.int32),
            value=value[old] * self.y_unit,
            depth=max(tree.depth for tree in trees),
            intercept=self.y_shift + intercept * self.y_unit,
        )


def _shift_and_scale(ordered: Floats) -> tuple[float, float]:
    """No shift, unless float32 tells more of the values apart when they are measured from their median."""
    shift = 0.0
    median = float(ordered[len(ordered) // 2])
    if _steps_in_float32(ordered, median) > _steps_in_float32(ordered, shift):
        shift = median
    return shift, _scale(ordered, shift)


def _scale(ordered: Floats, shift: float) -> float:
    _, exponent = np.frexp(max(shift - ordered[0], ordered[-1] - shift))
    return float(np.ldexp(1.0, min(_TOP_EXPONENT - exponent, _MOST_SCALE_EXPONENT)))


def _steps_in_float32(ordered: Floats, shift: float) -> int:
    compared = ((ordered - shift) * _scale(ordered, shift)).astype(np.float32)
    return int(np.count_nonzero(compared[1:] != compared[:-1]))


def _round_down(threshold: Floats) -> Floats:
    """The float32 thresholds that send every float32 value the same way as these do."""
    near = threshold.astype(np.float32)
    return np.where(near > threshold, np.nextafter(near, np.float32(-np.inf)), near)
