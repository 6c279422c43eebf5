"""A Gaussian process's mean, redrawn in a form whose signs make it obey the trends everywhere.

Constraints at points leave reversals between them, and thousands do not remove the last. So the constrained
mean is copied, at the rows and at points among them, by a network with weights of fixed sign (Archer and
Wang 1993), plus kernels of the inputs without a trend. The two are fitted together.
"""

from dataclasses import replace

import numpy as np

from geoml.arrays import Floats, Ints, sample_rows
from geoml.models.base import Sample
from geoml.models.gp.constraints import constrained_mean, points_among
from geoml.models.gp.posterior import Posterior, cholesky_root
from geoml.predictors.kernel import Covariance, GaussianMean
from geoml.predictors.monotone import MonotoneMean, RisingUnits, rising_features, with_held
from geoml.predictors.prepared import TargetScale
from geoml.predictors.standard import Standard, standardised

_MOST_ROWS = 2000
_FURTHER_POINTS = 1500
_ROW_WORTH = 8  # in further points, or more where the rows together would count for under half of those
_ROWS_A_UNIT = 12
_LEAST_UNITS = 24
_MOST_UNITS = 48
_STEPS = 1000
_FOLD_STEPS = 300  # a fold's model is only scored, and a rougher copy errs on the side of wide intervals
_DECAY = 2e-5  # on the squared weights, in variances of the process's own error
_FIRST_SHARPNESS = 1.2  # the SD of what a unit first takes in
_FIRST_OUTER = 0.03
_ROOT = 0.5
_MOST_CENTRES = 400
_NARROWING = 2.0
_KERNEL_PENALTY = 0.002  # in rows
_NUDGE = 1e-3  # of the mean's SD, for the slope of the way back to the target


def monotone_mean(free: GaussianMean, posterior: Posterior, sample: Sample) -> GaussianMean | MonotoneMean:
    signs = np.array(sample.trends)[free.covariance.columns]
    if not signs.any():  # it reads no column that has a trend
        return free
    rng = np.random.default_rng(sample.seed)
    mean = constrained_mean(free, posterior, sample, rng)
    rows = np.unique(sample.X[sample_rows(len(sample.X), _MOST_ROWS, sample.seed)], axis=0)
    points = np.vstack([rows, points_among(sample, _FURTHER_POINTS, rng)])
    wanted = mean.kernel_sum(points) + mean.intercept
    decay = _DECAY * (free.scale.scatter / (wanted.std() or 1.0)) ** 2
    scale, wanted = _as_root(free.scale, wanted) if sample.y.min() >= 0 else (free.scale, wanted)
    weights = _weights(scale, wanted, len(rows))

    covariance = _narrowed(free.covariance)
    held = np.where(sample.trends, np.median(sample.X, axis=0), np.nan)
    centres = np.unique(with_held(rows, held), axis=0)
    centres = centres[sample_rows(len(centres), _MOST_CENTRES, sample.seed)]
    ridge = _KernelRidge(covariance, centres, with_held(points, held), weights, _KERNEL_PENALTY / len(rows))

    features = rising_features(covariance, points)
    steps = _STEPS if sample.whole else _FOLD_STEPS
    units, level = _fit_units(features, np.resize(signs, features.shape[1]), wanted, ridge, decay, steps, rng)
    missed = wanted - units.at(features) - level
    rest = GaussianMean(covariance, centres, ridge.coefficients(missed), level, scale, free.unit)
    return MonotoneMean(units, rest, held)


def _as_root(scale: TargetScale, values: Floats) -> tuple[TargetScale, Floats]:
    """A scale no higher than the square root, and these values on it.

    Effects often multiply, as those of cement and age do. A sum of rising units copies a product poorly, and
    its root well.
    """
    if scale.power <= _ROOT:
        return scale, values
    root = TargetScale(_ROOT, straight_above=1.0)  # the largest target
    return root, root.forward(np.maximum(scale.back(values), 0))


def _narrowed(covariance: Covariance) -> Covariance:
    """With the declared inputs held, rows lie closer together, and narrower kernels must tell them apart."""
    spacing = covariance.spacing
    return replace(
        covariance,
        scales=_NARROWING * covariance.scales,
        directions=_NARROWING * covariance.directions,
        spacing=spacing and replace(spacing, places=_NARROWING * spacing.places),
    )


def _weights(scale: TargetScale, wanted: Floats, rows: int) -> Floats:
    """Under a root of the target, a miss costs more at a high value: so weigh by the way back's slope."""
    learned = wanted.clip(wanted[:rows].min(), wanted[:rows].max())
    nudge = _NUDGE * learned.std()
    slopes = scale.back(learned + nudge) - scale.back(learned - nudge)
    weights = np.where(np.arange(len(wanted)) < rows, max(_ROW_WORTH, _FURTHER_POINTS / rows / 2), 1.0)
    if slopes.any():
        weights *= slopes
    return weights / weights.sum()


class _KernelRidge:
    """Kernel ridge regression of any values v at the points, with the weights W.

    With K between points and centres, and L L' = K'WK + penalty K_cc, the coefficients are (L L')^-1 K'W v.
    With B = W K L'^-1, the least loss is v'(W - B B')v.
    """

    def __init__(
        self, covariance: Covariance, centres: Floats, points: Floats, weights: Floats, penalty: float
    ) -> None:
        from scipy.linalg import solve_triangular

        placed = covariance.points(centres)
        K = covariance.against(points, placed)
        weighted = K.T * weights
        gram = weighted @ K + penalty * covariance.between(placed, placed)
        self._root = cholesky_root(gram, np.zeros(len(gram)))
        self.weights = weights
        self.basis = solve_triangular(self._root, weighted, lower=True).T

    def coefficients(self, values: Floats) -> Floats:
        from scipy.linalg import solve_triangular

        return np.asarray(solve_triangular(self._root.T, values @ self.basis))


def _fit_units(
    features: Floats,
    signs: Ints,
    wanted: Floats,
    ridge: _KernelRidge,
    decay: float,
    steps: int,
    rng: np.random.Generator,
) -> tuple[RisingUnits, float]:
    """The network and its intercept, by least squares within the bounds on its signs (L-BFGS-B).

    Its loss is only what `ridge` cannot take up of its errors, so that no unit is spent on the other inputs
    alone: variable projection (Golub and Pereyra 1973).
    """
    from scipy.optimize import Bounds, minimize

    standard = Standard.of(features)
    factor = standard.factor * np.where(signs < 0, -1, 1)  # so that every trend rises
    # Single precision halves the time, and is far finer than the fit.
    F = np.column_stack([(features - standard.centre) * factor, np.ones(len(features))]).astype(np.float32)
    y, centre, spread = standardised(wanted)
    y = y.astype(np.float32)
    weights = ridge.weights.astype(np.float32)
    basis = ridge.basis.astype(np.float32)
    signed = np.append(signs != 0, False)
    count = int(np.clip((len(F) - _FURTHER_POINTS) // _ROWS_A_UNIT, _LEAST_UNITS, _MOST_UNITS))
    ends = np.cumsum([len(signed) * count, count])

    def parts(values: Floats) -> tuple[Floats, Floats, Floats]:
        inner, outer, slopes = np.split(values, ends)
        return inner.reshape(-1, count), outer, slopes

    def loss_and_gradient(values: Floats) -> tuple[float, Floats]:
        inner, outer, slopes = parts(values.astype(np.float32))
        hidden = np.tanh(F @ inner)
        errors = hidden @ outer + F @ slopes - y
        pulls = weights * errors - basis @ (errors @ basis)
        of_inner = (F * pulls[:, None]).T @ (1 - hidden * hidden) * outer
        gradient = np.concatenate([of_inner.ravel(), pulls @ hidden, pulls @ F])
        return (float(errors @ pulls) + decay * float(values @ values)) / 2, gradient + decay * values

    first_inner = rng.normal(0, _FIRST_SHARPNESS, (len(signed), count))
    first_inner[:-1] /= np.sqrt(len(signs))
    first_inner[signed] = np.abs(first_inner[signed])
    first = np.concatenate([first_inner.ravel(), np.full(count, _FIRST_OUTER), np.zeros(len(signed))])
    never_negative = np.concatenate([np.repeat(signed, count), np.full(count, True), signed])
    bounds = Bounds(np.where(never_negative, 0, -np.inf), np.inf)
    options = {"maxiter": steps, "ftol": 0, "gtol": 0}
    found = minimize(loss_and_gradient, first, jac=True, method="L-BFGS-B", bounds=bounds, options=options)

    inner, outer, slopes = parts(found.x)
    own_inner = factor[:, None] * inner[:-1]
    own_slopes = spread * factor * slopes[:-1]
    units = RisingUnits(own_inner, inner[-1] - standard.centre @ own_inner, spread * outer, own_slopes)
    return units, float(centre + spread * slopes[-1] - standard.centre @ own_slopes)
