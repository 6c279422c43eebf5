"""What the search for hyperparameters minimises, for rows with the target z and the covariance K."""

from typing import NamedTuple

import numpy as np

from geoml.arrays import Floats, Ints


class Solved(NamedTuple):
    inverse: Floats  # K^-1
    weights: Floats  # a = K^-1 z
    half_log_determinant: float


class Loss(NamedTuple):
    """It changes by sum(`by_covariance` * dK) / 2 + `by_target`' dz."""

    value: float
    by_covariance: Floats
    by_target: Floats


def marginal_loss(solved: Solved, z: Floats) -> Loss:
    """The negative log likelihood, (ln det K + z' K^-1 z) / 2 (Rasmussen and Williams 2006, 5.8 and 5.9).

    It overwrites the inverse.
    """
    from scipy.linalg.blas import dger

    inverse, a, half_log_determinant = solved
    by_covariance = dger(-1.0, a, a, a=inverse.T, overwrite_a=True).T  # K^-1 - a a'
    return Loss(half_log_determinant + float(a @ z) / 2, by_covariance, a)


def left_out_loss(solved: Solved, blocks_by_size: list[Ints]) -> Loss:
    """The sum over the rows of (e^2 / v + ln v) / 2, where each is predicted without its whole block.

    The likelihood gives most of its weight to the differences within a mix, such as those between its
    ages. This loss asks only what a new mix would (Rasmussen and Williams 2006, 5.11, for single rows).

    With V the inverse of a block's own square of K^-1, its errors are e = V a, and their variances v are
    the diagonal of V. The loss changes with a by r = V (e / v), and with that square by -G, where
    G = r e' + V diag(1 / v - e^2 / v^2) V / 2. The rest follows from d(K^-1) = -K^-1 dK K^-1.
    """
    inverse, a, _ = solved
    value = 0.0
    r = np.empty_like(a)
    G_times_inverse = np.empty_like(inverse)
    for rows in blocks_by_size:
        V = np.linalg.inv(inverse[rows[:, :, None], rows[:, None, :]])
        v = V.diagonal(axis1=1, axis2=2)
        e = np.vecdot(V, a[rows][:, None])
        value += float((e * e / v + np.log(v)).sum()) / 2
        r[rows] = np.vecdot(V, (e / v)[:, None])
        by_variance = (1 / v - (e / v) ** 2) / 2
        G = r[rows][:, :, None] * e[:, None] + (V * by_variance[:, None]) @ V
        G_times_inverse[rows] = G @ inverse[rows]
    by_target = inverse @ r
    half = inverse @ G_times_inverse - np.outer(by_target, a)
    return Loss(value, half + half.T, by_target)
