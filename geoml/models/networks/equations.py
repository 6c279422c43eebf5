"""The damped least-squares equations at one set of weights, in the smaller of their two forms."""

import numpy as np
from numpy.typing import DTypeLike
from scipy.linalg import get_blas_funcs, get_lapack_funcs

from geoml.arrays import Floats
from geoml.models.networks.jacobian import jacobian
from geoml.predictors.network import Architecture, Signals

# The Jacobian is built a few rows at a time: enough for BLAS to run at full speed, few enough for the cache.
_ROWS_AT_ONCE = 1024


class Equations:
    """(J'J + (decay + damping) I) d = -(J'e + decay w), for each network of a batch.

    With more weights than rows the same step is d = -(J'(JJ' + ridge I)^-1 (e - J s) + s), where
    ridge = decay + damping and s = w decay / ridge. Only the lower triangle of either matrix
    is filled, in LAPACK's order.
    """

    def __init__(
        self,
        architecture: Architecture,
        weights: Floats,
        signals: list[Signals],
        errors: Floats,
        present: Floats,
        precision: DTypeLike = np.float64,
    ) -> None:
        networks, rows = errors.shape
        syrk = get_blas_funcs("syrk", dtype=precision)
        self._posv, self._potrf, self._trtri = get_lapack_funcs(("posv", "potrf", "trtri"), dtype=precision)
        errors = errors.astype(precision, copy=False)
        self._weights = weights
        self._errors = errors
        self._by_rows = architecture.size > rows
        if self._by_rows:
            self._jacobian = jacobian(architecture, weights, signals, present, precision)
            self._grams = [syrk(1.0, Jt.T, lower=1) for Jt in self._jacobian]
            self.gradient = (self._jacobian @ errors[:, :, None])[:, :, 0]
            return
        square = architecture.size, architecture.size
        self._grams = [np.zeros(square, precision, order="F") for _ in range(networks)]
        self.gradient = np.zeros_like(weights)
        for start in range(0, rows, _ROWS_AT_ONCE):
            some = np.s_[..., start : start + _ROWS_AT_ONCE]
            some_signals = [Signals(source[some], net[some], out[some]) for source, net, out in signals]
            part = jacobian(architecture, weights, some_signals, present[some], precision)
            self.gradient += (part @ errors[some][:, :, None])[:, :, 0]
            for gram, Jt in zip(self._grams, part, strict=True):
                syrk(1.0, Jt.T, beta=1.0, c=gram, trans=1, lower=1, overwrite_c=1)

    def trace(self) -> float:
        """The sum of the eigenvalues of J'J, for the network in which it is greatest."""
        return max(float(gram.trace()) for gram in self._grams)

    def step(self, network: int, decay: float, damping: float) -> Floats:
        """The step d; zero, which is never accepted, if rounding leaves the matrix indefinite."""
        weights = self._weights[network]
        ridge = decay + damping
        if not self._by_rows:
            right = self.gradient[network] + decay * weights
            _, solution, failed = self._posv(self._ridged(network, ridge), right, lower=1, overwrite_a=1)
            return np.zeros_like(weights) if failed else -solution
        Jt = self._jacobian[network]
        shrink = decay / ridge * weights
        right = self._errors[network] - shrink @ Jt
        _, solution, failed = self._posv(self._ridged(network, ridge), right, lower=1, overwrite_a=1)
        return np.zeros_like(weights) if failed else -(Jt @ solution + shrink)

    def effective_weights(self, network: int, decay: float) -> float:
        """The sum of l / (l + decay) over the eigenvalues l of J'J (MacKay 1992), without finding them.

        For a matrix of size m that is m - decay trace((J'J + decay I)^-1), and the trace is the sum of
        squares of the inverse of the Cholesky factor.
        """
        factor, failed = self._potrf(self._ridged(network, decay), lower=1, overwrite_a=1, clean=0)
        if failed:
            return float(len(factor))
        inverse = self._trtri(factor, lower=1, overwrite_c=1)[0].ravel(order="K")
        return max(0.0, len(factor) - decay * float(inverse @ inverse))

    def _ridged(self, network: int, ridge: float) -> Floats:
        matrix = self._grams[network].copy(order="F")
        matrix.ravel(order="K")[:: len(matrix) + 1] += ridge
        return matrix
