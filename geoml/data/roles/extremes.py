"""A number so far from the rest of its column that it is taken for a slip of the keyboard."""

import numpy as np

from geoml.arrays import Floats, Mask

_LEAST_VALUES = 15  # different ones; a design with a few levels may well have one far level
_MOST_SHARE = 0.02
_LEAST_GAP = 3  # in ranges of the other values; a lost decimal point makes about 4
_LEAST_LOG_GAP = 0.6  # likewise, between logarithms
_LEAST_ROWS_A_LEVEL = 3  # on average, in a design
_BEYOND_ANY_LEVEL = 100  # times the next one down


def extreme_values(values: Floats) -> Mask:
    """The few values that lie beyond all the others by more than three times the range of those.

    The largest of a skewed quantity, such as a permeability, often does. So the gap must be wide between
    the logarithms of the sizes too.
    """
    ordered = np.sort(values[~np.isnan(values)])
    if np.count_nonzero(np.diff(ordered)) + 1 < _LEAST_VALUES:
        return _slip_among_levels(values)
    return np.asarray((values > _highest_usual(ordered)) | (values < -_highest_usual(-ordered[::-1])))


def _slip_among_levels(values: Floats) -> Mask:
    """One far row in a design, if it is a tested level without its decimal point, or 100 times the largest.

    Any other lone level, such as 365 days after 7 and 28, may well have been planned.
    """
    levels, counts = np.unique(values[values > 0], return_counts=True)
    rest = levels[:-1]
    is_design = len(rest) > 1 and counts[:-1].mean() >= _LEAST_ROWS_A_LEVEL
    if not is_design or counts[-1] > 1 or _is_next_in_logarithm(levels[-1], rest):
        return np.zeros(len(values), bool)
    is_moved = np.isclose(levels[-1], np.outer([10, 100], rest)).any()
    is_far = levels[-1] - rest[-1] > _LEAST_GAP * np.ptp(rest)
    is_slip = (is_moved and is_far) or levels[-1] >= _BEYOND_ANY_LEVEL * rest[-1]
    return np.asarray((values == levels[-1]) & is_slip)


def _highest_usual(ordered: Floats) -> float:
    """The largest of these sorted values that is no slip."""
    most = max(1, int(_MOST_SHARE * len(ordered)))
    highest_kept = ordered[-most - 1 : -1]
    gaps = ordered[-most:] - highest_kept
    for place in np.flatnonzero(gaps > _LEAST_GAP * (highest_kept - ordered[0])):
        rest = ordered[ordered <= highest_kept[place]]
        if not _is_tail(ordered[len(rest)], rest):
            return float(highest_kept[place])
    return float(ordered[-1])


def _is_tail(value: float, rest: Floats) -> bool:
    """Whether `value` is a likely next one on the logarithmic scale, or too few others differ to tell."""
    sizes = np.unique(rest[rest > 0])
    if len(np.unique(rest)) < _LEAST_VALUES - 1:
        return True
    return bool(len(sizes)) and _is_next_in_logarithm(value, sizes)


def _is_next_in_logarithm(value: float, sizes: Floats) -> bool:
    return bool(np.log(value / sizes[-1]) < _LEAST_LOG_GAP * np.log(sizes[-1] / sizes[0]))
