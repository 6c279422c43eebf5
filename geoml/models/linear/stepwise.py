"""Choosing the few columns that an equation keeps."""

import numpy as np

from geoml.arrays import Floats

# A column is redundant once the chosen ones explain all but this share of its variance.
_REDUNDANT = 1e-6
# Below this share of the target's variance, what is left is rounding.
_EXACT = 1e-13


def choose_columns(Z: Floats, y: Floats, weights: Floats, blocks: int, most: int) -> list[int]:
    """Add columns greedily, then drop them greedily, and keep the best set on the way.

    A column costs ln(blocks) in deviance, as in BIC, or if that is more 2 ln(columns), which is about what
    the luckiest of that many idle columns gains. The price rises as the blocks run out.
    """
    both = np.column_stack([Z, y])
    both = (both - np.average(both, axis=0, weights=weights)) * np.sqrt(weights)[:, None]
    both /= np.maximum(np.linalg.norm(both, axis=0), 1e-300)
    gram = both.T @ both
    price = max(np.log(blocks), 2 * np.log(Z.shape[1] or 1))

    def criterion(chosen: list[int]) -> float:
        count = len(chosen)
        left = max(_unexplained(gram, chosen), _EXACT)
        return blocks * np.log(left) + price * count * blocks / max(blocks - count - 2, 1)

    chosen = _added(gram, min(most, blocks - 2, max(1, blocks // 2)))
    sets = [chosen[:count] for count in range(len(chosen) + 1)]
    while chosen:
        chosen = _without_weakest(gram, chosen)
        sets.append(chosen)
    return sorted(min(sets, key=criterion))


def _added(gram: Floats, most: int) -> list[int]:
    """Columns in the order that each explains most of what the earlier ones left. The target comes last."""
    left = gram.copy()
    chosen: list[int] = []
    while len(chosen) < most and (usable := left.diagonal()[:-1] > _REDUNDANT).any():
        gains = np.where(usable, left[-1, :-1] ** 2 / np.maximum(left.diagonal()[:-1], _REDUNDANT), -1)
        # Equal gains, as of a category's two levels, go to the first column and not to rounding.
        best = int(np.argmax(gains >= gains.max() * (1 - 1e-9)))
        chosen.append(best)
        left = left - np.outer(left[best], left[best]) / left[best, best]
    return chosen


def _without_weakest(gram: Floats, chosen: list[int]) -> list[int]:
    inverse = np.linalg.inv(gram[np.ix_(chosen, chosen)])
    weakest = np.argmin((inverse @ gram[chosen, -1]) ** 2 / inverse.diagonal())
    return chosen[:weakest] + chosen[weakest + 1 :]


def _unexplained(gram: Floats, chosen: list[int]) -> float:
    shared = gram[chosen, -1]
    return float(gram[-1, -1] - shared @ np.linalg.solve(gram[np.ix_(chosen, chosen)], shared))
