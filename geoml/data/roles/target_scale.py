"""The scale and the limits of a target whose spec does not state them."""

import numpy as np

from geoml.arrays import Floats

_MOST_ZEROS = 0.1  # as a share of the rows; more are a real result, not a few below the test's reach
_WIDE = 1000  # the ratio between the ends of the middle 80 % that calls for the logarithm
_WIDE_WITH_TAIL = 100  # or between those of the middle 90 %, with a long upper tail
_LONG_TAIL = 3  # the 95th percentile over the 75th
_CEILINGS = (100.0, 1.0)  # the whole, as a percentage and as a fraction
_LEAST_PILE = 3  # rows
_NEAR_CEILING = 0.1  # of the way down to the least result
_LEAST_CROWD = 8  # rows
_LEAST_SHARE_CROWDED = 0.25


def spans_decades(y: Floats) -> bool:
    """Whether least squares in the target's own units would see only its largest values.

    That is so where the middle 80 % of the results span three decades, as permeabilities do. It is also
    so where the middle 90 % span two and stretch out at the top, as a lognormal variable of that width
    does. A strength with some very weak specimens spans two decades too, but its large values lie close
    together, and it is left as it is. Percentiles are rounded inwards, so that no wild value decides.
    """
    if y.min() < 0 or np.mean(y == 0) > _MOST_ZEROS:
        return False
    positive = y[y > 0]

    def ratio(low: float, high: float) -> float:
        upper = np.quantile(positive, high, method="lower")
        return float(upper / np.quantile(positive, low, method="higher"))

    has_tail = ratio(0.75, 0.95) >= _LONG_TAIL
    return bool(ratio(0.1, 0.9) >= _WIDE or (has_tail and ratio(0.05, 0.95) >= _WIDE_WITH_TAIL))


def spans_a_decade(y: Floats) -> bool:
    """Whether the results are positive, and their middle 90 % differ tenfold."""
    low, high = np.quantile(y, [0.05, 0.95])
    return bool(y.min() > 0 and high >= 10 * low)


def natural_limits(y: Floats) -> tuple[float | None, float | None]:
    """0 for a target that is never negative, and 100 or 1 where its results pile up there."""
    if y.min() < 0:
        return None, None
    values, counts = np.unique(y, return_counts=True)
    # Results that are merely rounded thin out towards the largest. Those that meet a ceiling do not.
    piles_up = len(values) > 1 and counts[-1] >= max(_LEAST_PILE, counts[-2])
    if piles_up and values[-1] in _CEILINGS:
        return 0.0, float(values[-1])
    return 0.0, next((ceiling for ceiling in _CEILINGS if _crowd_under(y, ceiling)), None)


def _crowd_under(y: Floats, ceiling: float) -> bool:
    """Whether a quarter of the results lie just under the ceiling and none above, as saturations do."""
    near = y >= ceiling - _NEAR_CEILING * (ceiling - y.min())
    return bool(y.max() <= ceiling and near.sum() >= max(_LEAST_CROWD, _LEAST_SHARE_CROWDED * len(y)))
