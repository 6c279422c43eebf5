"""Where a learning curve leads."""

import numpy as np

from geoml.arrays import Floats

# A model with fixed coefficients learns at the rate 1, and a flexible one in many inputs far more slowly.
_RATES = np.linspace(0.25, 1, 16)


def extrapolated_rmse(rows: Floats, rmse: Floats, wanted: Floats) -> Floats:
    """The RMSE with `wanted` rows, from those measured with three or more rising numbers of `rows`.

    MSE = a + b n^-c is fitted (Cortes et al. 1994), where a >= 0 is what no number of rows would remove and
    b >= 0. Points count in proportion to their rows, since the smallest fits are the most erratic. The curve
    is then scaled to pass through the last point.
    """
    from scipy.optimize import nnls

    weights = rows / rows[-1]

    def terms(sizes: Floats, rate: float) -> Floats:
        return np.column_stack([np.ones(len(sizes)), (sizes / rows[-1]) ** -rate])

    if not rmse.all():  # an exact fit has nothing to learn
        return np.full(len(wanted), rmse[-1])
    relative = (rmse / rmse[-1]) ** 2
    fits = {rate: nnls(terms(rows, rate) * (weights / relative)[:, None], weights) for rate in _RATES}
    rate = min(fits, key=lambda rate: fits[rate][1])
    coefficients = fits[rate][0]
    return rmse[-1] * np.sqrt(terms(wanted, rate) @ coefficients / coefficients.sum())
