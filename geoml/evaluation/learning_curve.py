"""Where a learning curve leads."""

import numpy as np

from geoml.arrays import Floats

# A model with fixed coefficients learns at the rate 1, and a flexible one in many inputs far more slowly.
_RATES = np.linspace(0.25, 1, 16)


def extrapolated_rmse(rows: Floats, rmse: Floats, train_rmse: float, wanted: Floats) -> Floats:
    """The RMSE with `wanted` rows, from those measured with three or more rising numbers of `rows`.

    MSE = a + b n^-c is fitted with b >= 0 (Cortes et al. 1994). The error on the fitted rows rises to the
    same a, so a is at least that of the largest fit, `train_rmse` squared. Points count in proportion to
    their rows, since the smallest fits are the most erratic. The curve then passes through the last point.
    """
    from scipy.optimize import nnls

    def terms(sizes: Floats, rate: float) -> Floats:
        return np.column_stack([np.ones(len(sizes)), (sizes / rows[-1]) ** -rate])

    unchanged = np.full(len(wanted), rmse[-1])
    if train_rmse >= rmse[-1] or not rmse.all():
        return unchanged
    relative = (rmse / rmse[-1]) ** 2
    floor = (train_rmse / rmse[-1]) ** 2
    weights = rows / rows[-1] / relative
    fits = {rate: nnls(terms(rows, rate) * weights[:, None], (relative - floor) * weights) for rate in _RATES}
    rate = min(fits, key=lambda rate: fits[rate][1])
    coefficients = fits[rate][0]
    if not coefficients.any():
        return unchanged
    remaining = terms(wanted, rate) @ coefficients / coefficients.sum()  # of what lies above the floor
    return rmse[-1] * np.sqrt(floor + (1 - floor) * remaining)
