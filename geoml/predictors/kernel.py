"""Weighted sums of kernels centred on training rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from geoml.arrays import Floats, Ints, distinct_rows
from geoml.predictors.base import Predictor, in_blocks
from geoml.predictors.distances import squared_distance_blocks, squared_distances
from geoml.predictors.prepared import TargetScale
from geoml.predictors.rough_kernel import RoughSum, rough_correlation
from geoml.predictors.standard import Standard
from geoml.predictors.warp import Spacing, Warp
from geoml.records import Record

TWICE_NU = {"matern12": 1, "matern32": 3, "matern52": 5}
_WORK_ARRAYS = 6  # that a step needs, of the size of its input or its result
_CUSP = 1e-6  # nearer than this, the derivative of `matern12` is taken as 0


def correlation(kernel: str, squared: Floats) -> tuple[Floats, Floats]:
    """The kernel at these squared distances d^2, and -2 times its derivative by them.

    The latter is the kernel itself for `rbf`, and exp(-r) / r for `matern12`. For the other Matern kernels it
    is nu / (nu - 1) times the kernel of the order nu - 1, at the same r. It overwrites `squared`.
    """
    if kernel == "rbf":
        value = _kernels(kernel, squared)[-1]
        return value, value
    if kernel == "matern12":
        r = np.sqrt(squared)
        value = _kernels(kernel, squared)[-1]
        return value, value / np.where(r < _CUSP, np.inf, r)
    *_, lower, value = _kernels(kernel, squared)
    lower *= TWICE_NU[kernel] / (TWICE_NU[kernel] - 2)
    return value, lower


def _kernels(kernel: str, squared: Floats) -> list[Floats]:
    """The Matern kernels of lower order that it is built on, and last the kernel itself.

    `rbf` is exp(-d^2 / 2). With r = sqrt(2 nu) d, the Matern kernels of nu = 1/2, 3/2 and 5/2 are exp(-r),
    (1 + r) exp(-r) and (1 + r + r^2 / 3) exp(-r) (Rasmussen and Williams 2006, 4.2.1).
    """
    # In place, over `squared`, since these passes are much of the time of a fit and of a prediction.
    if kernel == "rbf":
        squared *= -0.5
        return [np.exp(squared, out=squared)]
    exponent = np.sqrt(squared, out=squared)
    exponent *= -np.sqrt(TWICE_NU[kernel])
    first = np.exp(exponent)
    if kernel == "matern12":
        return [first]
    if kernel == "matern32":
        exponent *= first
        return [first, np.subtract(first, exponent, out=exponent)]
    term = exponent * first
    second = np.subtract(first, term, out=first)
    term *= exponent
    term *= 1 / 3
    return [second, np.add(second, term, out=term)]


def smooth_sum(kernel: str, points: Floats, centres: Floats, weights: Floats) -> Floats:
    """At each point x, the sum over centres c of weight * kernel(|x - c|)."""
    blocks = squared_distance_blocks(points, centres)
    return np.concatenate([_kernels(kernel, squared)[-1] @ weights for squared in blocks])


@dataclass(frozen=True, eq=False)
class RadialSum(Predictor, tag="radial_sum"):
    """Gaussian bumps of one width on standardised columns."""

    standard: Standard
    gamma: float
    centres: Floats
    weights: Floats
    intercept: float

    def predict(self, X: Floats) -> Floats:
        unit = np.sqrt(2 * self.gamma)  # makes exp(-gamma d^2) the `rbf` kernel
        points = unit * self.standard.apply(X)
        return smooth_sum("rbf", points, unit * self.centres, self.weights) + self.intercept


class Points(NamedTuple):
    """Rows as each part of a covariance sees them."""

    warped: Floats
    smooth: Floats
    rough: Floats | None  # transposed


def smooth_coordinates(warped: Floats, scales: Floats, directions: Floats) -> Floats:
    return np.hstack([warped * scales, warped @ directions])


@dataclass(frozen=True, eq=False)
class Covariance(Record, tag="covariance"):
    """A constant, a linear part, a smooth part, and a rough part that falls off along each column."""

    columns: Ints
    warp: Warp
    linear_variance: float
    kernel: str
    smooth_variance: float
    scales: Floats
    directions: Floats
    rough_variance: float
    spacing: Spacing | None

    def points(self, X: Floats) -> Points:
        X = X[:, self.columns]
        warped = self.warp.apply(X)
        smooth = smooth_coordinates(warped, self.scales, self.directions)
        rough = self.spacing.apply(X) if self.spacing else None
        return Points(warped, smooth, rough)

    def between(self, a: Points, b: Points) -> Floats:
        K = self.smooth_variance * correlation(self.kernel, squared_distances(a.smooth, b.smooth))[0]
        K += (self.linear_variance * a.warped) @ b.warped.T + 1
        if a.rough is not None and b.rough is not None:
            K += self.rough_variance * rough_correlation(a.rough, b.rough)
        return K

    def against(self, X: Floats, centres: Points) -> Floats:
        """The covariance of each row of `X` with each centre."""
        cells = _WORK_ARRAYS * len(centres.warped)
        return in_blocks(lambda rows: self.between(self.points(rows), centres), X, cells)


class CovarianceSum:
    """`covariance.between(rows, centres) @ weights`, part by part, without ever forming the matrix."""

    def __init__(self, covariance: Covariance, centres: Floats, weights: Floats) -> None:
        centres, position = distinct_rows(centres)
        weights = np.bincount(position, weights).astype(float)  # replicates act as one centre
        points = covariance.points(centres)
        self._covariance = covariance
        self._constant = weights.sum()
        self._slopes = covariance.linear_variance * weights @ points.warped
        self._centres = points.smooth
        self._weights = covariance.smooth_variance * weights
        self._rough = None
        if points.rough is not None:
            self._rough = RoughSum(points.rough.T, covariance.rough_variance * weights)

    def at(self, X: Floats) -> Floats:
        points = self._covariance.points(X)
        total = self._constant + points.warped @ self._slopes
        total += smooth_sum(self._covariance.kernel, points.smooth, self._centres, self._weights)
        if self._rough and points.rough is not None:
            total += self._rough.at(points.rough.T)
        return total


@dataclass(frozen=True, eq=False)
class GaussianMean(Predictor, tag="gaussian_mean"):
    """The posterior mean of a Gaussian process."""

    covariance: Covariance
    centres: Floats
    weights: Floats
    intercept: float
    scale: TargetScale
    unit: float

    def predict(self, X: Floats) -> Floats:
        return self.unit * self.scale.back(self.kernel_sum(X) + self.intercept)

    def kernel_sum(self, X: Floats) -> Floats:
        return in_blocks(self._sum.at, X, _WORK_ARRAYS * X.shape[1])

    @cached_property
    def _sum(self) -> CovarianceSum:
        return CovarianceSum(self.covariance, self.centres, self.weights)
