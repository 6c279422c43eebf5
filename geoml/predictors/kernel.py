"""Weighted sums of kernels centred on training rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from geoml.arrays import Floats, Ints, distinct_rows
from geoml.predictors.base import Predictor, in_blocks
from geoml.predictors.kernel_sums import CELLS_PER_PAIR, TWICE_NU, RoughSum, SmoothSum, rough_correlation
from geoml.predictors.prepared import TargetScale
from geoml.predictors.standard import Standard
from geoml.predictors.warp import Spacing, Warp
from geoml.records import Record

_CUSP = 1e-6  # nearer than this, the derivative of `matern12` is taken as 0


def squared_distances(A: Floats, B: Floats) -> Floats:
    """|a - b|^2 = |a|^2 - 2 a.b + |b|^2, for each row a of `A` and b of `B`."""
    left = np.column_stack([A, np.einsum("ij,ij->i", A, A), np.ones(len(A))])
    right = np.column_stack([-2 * B, np.ones(len(B)), np.einsum("ij,ij->i", B, B)])
    squared = left @ right.T
    return np.abs(squared, out=squared)  # rounding can leave one just below 0


def correlation(kernel: str, squared: Floats) -> tuple[Floats, Floats]:
    """The kernel at these squared distances d^2, and -2 times its derivative by them.

    `rbf` is exp(-d^2 / 2). With r = sqrt(2 nu) d, the Matern kernels of nu = 1/2, 3/2 and 5/2 are exp(-r),
    (1 + r) exp(-r) and (1 + r + r^2 / 3) exp(-r) (Rasmussen and Williams 2006, 4.2.1).
    """
    # In place where it can be, since these passes are much of a fit's time.
    if kernel == "rbf":
        value = -0.5 * squared
        np.exp(value, out=value)
        return value, value
    r = TWICE_NU[kernel] * squared
    np.sqrt(r, out=r)
    decay = np.negative(r)
    np.exp(decay, out=decay)
    if kernel == "matern12":
        return decay, decay / np.where(r < _CUSP, np.inf, r)
    value = np.multiply(r, decay, out=r)
    value += decay
    if kernel == "matern32":
        decay *= 3
        return value, decay
    decay *= squared
    decay *= 5 / 3
    return np.add(value, decay, out=decay), np.multiply(value, 5 / 3, out=value)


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
        bumps = SmoothSum("rbf", unit * self.centres, self.weights)
        return bumps.at(unit * self.standard.apply(X)) + self.intercept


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
        cells = CELLS_PER_PAIR * len(centres.warped)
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
        self._smooth = SmoothSum(covariance.kernel, points.smooth, covariance.smooth_variance * weights)
        self._rough = None
        if points.rough is not None:
            self._rough = RoughSum(points.rough.T, covariance.rough_variance * weights)

    def at(self, X: Floats) -> Floats:
        points = self._covariance.points(X)
        total = self._constant + points.warped @ self._slopes + self._smooth.at(points.smooth)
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
        return in_blocks(self._sum.at, X, CELLS_PER_PAIR * X.shape[1])

    @cached_property
    def _sum(self) -> CovarianceSum:
        return CovarianceSum(self.covariance, self.centres, self.weights)
