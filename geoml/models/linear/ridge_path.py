"""Ridge regression at any penalty, from one singular value decomposition."""

import numpy as np

from geoml.arrays import Floats

_LEAST_SINGULAR_SHARE = 1e-10  # of the largest; a smaller one is rounding
_LEAST_MISFIT = 1e-300  # keeps the logarithm finite for a constant target


class RidgePath:
    """The b that minimises |y - X b|^2 + penalty |b|^2, where y and the columns of X are centred.

    With X = U diag(s) V', b = V diag(s / (s^2 + penalty)) U'y (Hastie, Tibshirani and Friedman 2009, 3.4.1).
    """

    def __init__(self, X: Floats, y: Floats) -> None:
        U, singular, Vt = np.linalg.svd(X, full_matrices=False)
        rank = np.count_nonzero(singular > _LEAST_SINGULAR_SHARE * singular[0])
        self._U = U[:, :rank]
        self._singular = singular[:rank]
        self._V = Vt[:rank].T
        self._y = y
        self._projected = self._U.T @ y

    def shrinkage(self, penalty: float) -> Floats:
        """The share kept along each principal axis. Their sum is the effective number of coefficients."""
        return self._singular**2 / (self._singular**2 + penalty)

    def coefficients(self, penalty: float) -> Floats:
        return self._V @ (self.shrinkage(penalty) * self._projected / self._singular)

    def hat_root(self, penalty: float) -> Floats:
        """R, such that R R' turns a target into its fitted values, the mean included."""
        rows = len(self._y)
        return np.column_stack([np.full(rows, rows**-0.5), self._U * np.sqrt(self.shrinkage(penalty))])

    def left_out_error(self, penalty: float) -> float:
        """The sum of squared errors of rows left out one at a time: each is residual / (1 - leverage)."""
        root = self.hat_root(penalty)
        residuals = self._y - root @ (self._y @ root)
        return float(np.sum((residuals / (1 - (root**2).sum(axis=1))) ** 2))

    def most_probable(self, penalties: Floats) -> float:
        """The penalty with the greatest marginal likelihood.

        Under b ~ N(0, noise / penalty), y has the variance noise v along each axis, v = 1 + s^2 / penalty.
        At the likeliest noise, -2 ln likelihood = (n - 1) ln(sum y_axis^2 / v) + sum ln v plus a constant.
        """
        variances = 1 + self._singular**2 / penalties[:, None]
        rest = self._y - self._U @ self._projected
        misfit = (self._projected**2 / variances).sum(axis=1) + rest @ rest + _LEAST_MISFIT
        losses = (len(rest) - 1) * np.log(misfit) + np.log(variances).sum(axis=1)
        return float(penalties[losses.argmin()])
