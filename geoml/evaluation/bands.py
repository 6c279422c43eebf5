"""The 95 % bands of a least-squares curve, from its linearisation."""

import numpy as np

from geoml.arrays import Floats, Ints
from geoml.evaluation.student import student_95


def half_widths(
    jacobian: Floats, residuals: Floats, gradients: Floats, groups: Ints | None
) -> tuple[Floats, Floats]:
    """Of the confidence band and the prediction band, at the points whose `gradients` are given.

    With `groups`, the coefficients' covariance is the sandwich that takes each group as one unit.
    """
    rows, count = jacobian.shape
    sizes = np.abs(jacobian).max(axis=0)
    sizes[sizes == 0] = 1
    influence = np.linalg.pinv(jacobian / sizes).T / sizes  # of each row on each coefficient
    variance = residuals @ residuals / (rows - count)
    if groups is None:
        shifts, freedom = influence * np.sqrt(variance), rows - count
    else:
        codes = np.unique(groups, return_inverse=True)[1]
        freedom = int(codes.max())
        if freedom < count:
            return np.full(len(gradients), np.nan), np.full(len(gradients), np.nan)
        shifts = np.zeros((freedom + 1, count))
        np.add.at(shifts, codes, influence * residuals[:, None])
        shifts *= np.sqrt((freedom + 1) / freedom * (rows - 1) / (rows - count))
    of_curve = np.sum((gradients @ np.linalg.qr(shifts).R.T) ** 2, axis=1)
    t = student_95(freedom)
    return t * np.sqrt(of_curve), t * np.sqrt(of_curve + variance)
