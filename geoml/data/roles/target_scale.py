"""The scale and the limits of a target whose spec does not state them."""

import numpy as np

from geoml.arrays import Floats

_MOST_ZEROS = 0.1  # as a share of the rows; more are a real result, not a few below the test's reach
_WIDE = 1000  # the ratio between the ends of the middle 90 % that calls for the logarithm
_WIDE_WITH_TAIL = 100  # or this ratio, with a long upper tail
_LONG_TAIL = 3  # the 95th percentile over the 75th
_CEILINGS = (100.0, 1.0)  # the whole, as a percentage and as a fraction
_LEAST_PILE = 3  # rows


def spans_decades(y: Floats) -> bool:
    """Whether least squares in the target's own units would see only its largest values.

    That is so where the middle 90 % of the results span three decades, as permeabilities do, or span two
    and stretch out at the top, as a lognormal variable of that width does. A strength with some very weak
    specimens also spans two decades, but its large values lie close together, and it is left as it is.
    Percentiles are rounded inwards, so that no single wild value decides.
    """
    if y.min() < 0 or np.mean(y == 0) > _MOST_ZEROS:
        return False
    positive = y[y > 0]
    low, upper_quartile = np.quantile(positive, [0.05, 0.75], method="higher")
    high = np.quantile(positive, 0.95, method="lower")
    has_tail = high >= _LONG_TAIL * upper_quartile
    return bool(high >= low * (_WIDE_WITH_TAIL if has_tail else _WIDE))


def natural_limits(y: Floats) -> tuple[float | None, float | None]:
    """0 for a target that is never negative, and 100 or 1 where its results pile up there."""
    if y.min() < 0:
        return None, None
    values, counts = np.unique(y, return_counts=True)
    # Results that are merely rounded thin out towards the largest. Those that meet a ceiling do not.
    piles_up = len(values) > 1 and counts[-1] >= max(_LEAST_PILE, counts[-2])
    if piles_up and values[-1] in _CEILINGS:
        return 0.0, float(values[-1])
    return 0.0, None
