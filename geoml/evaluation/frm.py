"""The final rating method: rate each candidate on each criterion, and add the rates."""

import numpy as np

from geoml.arrays import Floats
from geoml.wording import significant

_DIGITS = 6


def without_last_digits(values: Floats) -> Floats:
    """Rounded, so that converged optimizers tie instead of being ranked on noise."""
    return np.array([significant(value, _DIGITS) for value in values])


def rates(merits: Floats) -> Floats:
    """Rates for M candidates on one criterion, on which higher is better.

    The best is rated M, ties share a rate, and the next distinct value gets one less. A criterion
    that is undefined for any candidate rates none of them: every rate is NaN.
    """
    if np.isnan(merits).any():
        return np.full(len(merits), np.nan)
    _, places = np.unique(-without_last_digits(merits), return_inverse=True)
    return (len(merits) - places).astype(float)


def best_rated(frm: Floats, parameters: Floats, rmse: Floats) -> int:
    """The highest FRM; ties go to fewer fitted parameters, then lower RMSE, then the first."""
    return int(np.lexsort((without_last_digits(rmse), without_last_digits(parameters), -frm))[0])
