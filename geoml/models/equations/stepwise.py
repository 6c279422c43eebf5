"""Choosing the few columns that an equation keeps."""

import numpy as np

from geoml.arrays import Floats, Ints
from geoml.elimination import Regression, backward_elimination, regress

# Counted as single observations, fewer groups would leave no room for terms that their rows show plainly.
FEW_GROUPS = 10
# A column is redundant once the chosen ones explain all but this share of its variance.
_REDUNDANT = 1e-6
# Below this share of the target's variance, what is left is rounding.
_EXACT = 1e-13
_TIE = 1e-9
_TINY = 1e-300
_TARGET = -1  # its place among the columns


def choose_columns(Z: Floats, y: Floats, weights: Floats, blocks: int, most: int) -> list[int]:
    """Add columns greedily, then drop them greedily, and keep the best set on the way.

    With n blocks and k columns, the best has the least n ln(RSS) + price * k * n / (n - k - 2).
    A column costs ln(n) in deviance, as in BIC (Schwarz 1978), or if that is more 2 ln(columns), which is
    about what the luckiest of that many idle columns gains. The last factor is that of AICc: the price
    rises as the blocks run out.
    """
    both = np.column_stack([Z, y])
    both = (both - np.average(both, axis=0, weights=weights)) * np.sqrt(weights)[:, None]
    both /= np.maximum(np.linalg.norm(both, axis=0), _TINY)
    gram = both.T @ both
    price = max(np.log(blocks), 2 * np.log(Z.shape[1] or 1))

    def criterion(regression: Regression) -> float:
        count = len(regression.columns)
        left = max(regression.unexplained, _EXACT)
        return blocks * np.log(left) + price * count * blocks / max(blocks - count - 2, 1)

    chosen = forward_selection(gram, min(most, blocks - 2, max(1, blocks // 2)))
    forward = [regress(gram, chosen[:count], _TARGET) for count in range(len(chosen) + 1)]
    return sorted(min([*forward, *backward_elimination(gram, chosen, _TARGET)], key=criterion).columns)


def without_group_effects(Z: Floats, y: Floats, groups: Ints) -> tuple[Floats, Floats]:
    """The columns and the target, changed so that the rows of a group count as independent ones.

    This is the random-effects transformation: each value loses the share 1 - sqrt(s2 / (s2 + n t2)) of its
    group's mean. There n is the group's size, s2 the variance about a fit within the groups, and t2 that
    of the groups' offsets from this fit. A column that varies within groups keeps the evidence of all its
    rows, and one that varies only between them keeps that of the groups.
    """
    codes = np.unique(groups, return_inverse=True)[1]
    sizes = np.bincount(codes)
    both = np.column_stack([Z, y])
    means = np.array([both[codes == code].mean(axis=0) for code in range(len(sizes))])
    within = both - means[codes]
    varies = within[:, :_TARGET].var(axis=0) > _REDUNDANT
    slopes = np.zeros(Z.shape[1])
    slopes[varies] = np.linalg.lstsq(within[:, :_TARGET][:, varies], within[:, _TARGET])[0]
    residuals = within[:, _TARGET] - within[:, :_TARGET] @ slopes
    freedom = len(y) - len(sizes) - varies.sum()
    if freedom < 1 or len(sizes) < 2:
        return Z, y
    scatter = max(residuals @ residuals / freedom, _EXACT)
    offsets = means[:, _TARGET] - means[:, :_TARGET] @ slopes
    shares = 1 - np.sqrt(scatter / (scatter + sizes * offsets.var(ddof=1)))
    changed = both - (shares[:, None] * means)[codes]
    return changed[:, :_TARGET], changed[:, _TARGET]


def forward_selection(gram: Floats, most: int) -> list[int]:
    """Columns in the order that each explains most of what the earlier ones left. The target comes last."""
    left = gram.copy()
    chosen: list[int] = []
    while len(chosen) < most and (usable := left.diagonal()[:-1] > _REDUNDANT).any():
        gains = np.where(usable, left[-1, :-1] ** 2 / np.maximum(left.diagonal()[:-1], _REDUNDANT), -1)
        # Equal gains, as of a category's two levels, go to the first column and not to rounding.
        best = int(np.argmax(gains >= gains.max() * (1 - _TIE)))
        chosen.append(best)
        left = left - np.outer(left[best], left[best]) / left[best, best]
    return chosen
